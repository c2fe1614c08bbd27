"""Writes the ALU of a seed."""

import random
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

from eddy_arch.operations import AluOp

from .. import alus

TOOLS = ("random", "corners", "lockstep")
"""Every student gets one bug for each."""
TELLING = alus.operands(np.random.default_rng(0), 12)
"""Operands on which every wrong spelling is wrong."""


class Place(NamedTuple):
    name: str
    tool: str
    ops: tuple[AluOp, ...]
    spellings: tuple[str, ...]


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def places() -> tuple[Place, ...]:
    return tuple(
        Place(name, each["tool"], tuple(AluOp[op] for op in each["ops"]), tuple(each["spellings"]))
        for name, each in tomllib.loads(_read("places.toml")).items()
    )


def planted(seed: int) -> dict[str, Place]:
    """Where the bug for each tool is."""
    rng = random.Random(seed)
    return {tool: rng.choice([each for each in places() if each.tool == tool]) for tool in TOOLS}


def source(chosen: Mapping[Place, str]) -> str:
    return Template(_read("alu.py.in")).substitute({p.name: text for p, text in chosen.items()})


def build(chosen: Mapping[Place, str]) -> Any:
    names: dict[str, Any] = {}
    exec(source(chosen), names)
    return names["Alu"]()


@cache
def wrong_spellings() -> frozenset[tuple[Place, str]]:
    """No two places share an operation, so one ALU tries a spelling of each."""
    wrong = set()
    ops = [op for place in places() for op in place.ops]
    for spellings in zip(*(place.spellings for place in places()), strict=True):
        chosen = dict(zip(places(), spellings, strict=True))
        broken = {each.op for each in alus.mistakes(build(chosen), ops, TELLING)}
        wrong |= {(place, text) for place, text in chosen.items() if broken & set(place.ops)}
    return frozenset(wrong)


def choose(seed: int, faulty: Sequence[Place]) -> dict[Place, str]:
    """A spelling for each place: a wrong one at those that are to be `faulty`."""
    chosen = {}
    for place in places():
        fitting = [
            text
            for text in place.spellings
            if ((place, text) in wrong_spellings()) == (place in faulty)
        ]
        chosen[place] = random.Random(f"{seed} {place.name}").choice(fitting)
    return chosen


def generate(seed: int) -> dict[str, str]:
    return {"alu.py": source(choose(seed, list(planted(seed).values())))}
