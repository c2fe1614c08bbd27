"""The scheduler without a GPU."""

from collections.abc import Iterable
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from amaranth import Module, Mux
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .. import Attempt, Failed
from ..hardware import check_netlist, simulate, student_class

SIZES = (4, 16)
PATIENCE = 32
"""A ready warp may wait this many cycles for each warp of the core, which allows for greed."""


class _Cycle(NamedTuple):
    runnable: list[int]
    offer: int | None


class _Issue(wiring.Component):
    """What a scheduler sees of the core: every offer is taken, and its warp is busy meanwhile."""

    def __init__(self, scheduler: wiring.Component, warps: int) -> None:
        self._scheduler = scheduler
        super().__init__(
            {"ready": In(warps), "runnable": Out(warps), "valid": Out(1), "warp": Out(range(warps))}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.scheduler = scheduler = self._scheduler
        m.d.comb += [
            scheduler.choice.ready.eq(1),
            self.valid.eq(scheduler.choice.valid),
            self.warp.eq(scheduler.choice.payload),
            self.runnable.eq(self.ready & ~Mux(self.valid, 1 << self.warp, 0)),
            scheduler.runnable.eq(self.runnable),
        ]
        return m


def scheduler_class(attempt: Attempt, warps: int) -> Any:
    ports = {"runnable": In(warps), "choice": Out(stream.Signature(range(warps)))}
    kind = student_class(attempt, "scheduler.py:Scheduler", ports, warps)
    advice = "The core works out `runnable` from `choice`. So assign `choice` with `m.d.sync`."
    check_netlist(attempt, _Issue(kind(warps), warps), advice=advice)
    return kind


def _run(kind: Any, warps: int, ready: Iterable[Iterable[int]]) -> list[_Cycle]:
    inputs = ({"ready": sum(1 << int(warp) for warp in each)} for each in ready)
    return [
        _Cycle(
            [warp for warp in range(warps) if each["runnable"] >> warp & 1],
            each["warp"] if each["valid"] else None,
        )
        for each in simulate(_Issue(kind(warps), warps), inputs, ["runnable", "valid", "warp"])
    ]


def _check_offers(warps: int, cycles: list[_Cycle]) -> None:
    for number, (before, now) in enumerate(pairwise(cycles), 1):
        if now.offer in before.runnable or (now.offer is None and not before.runnable):
            continue
        offered = "nothing" if now.offer is None else f"warp {now.offer}"
        wanted = "one of those" if before.runnable else "nothing, with `valid` low"
        rows = (
            f"{at:5}  {'-' if offer is None else offer:>5}  {runnable}"
            for at, (runnable, offer) in list(enumerate(cycles))[max(0, number - 3) : number + 1]
        )
        raise Failed(
            f"With {warps} warps, runnable was {before.runnable} in cycle {number - 1}, and you "
            f"offer {offered} in cycle {number}. Offer {wanted}.\n"
            + "\n".join(["cycle  offer  runnable", *rows])
        )


def offers(attempt: Attempt) -> str:
    rng, count = attempt.rng, 600
    for warps in SIZES:
        sizes = rng.choice([0, 1, 1, 2, 3, warps], count)
        ready = [rng.permutation(warps)[:size].tolist() for size in sizes]
        _check_offers(warps, _run(scheduler_class(attempt, warps), warps, ready))
    return f"a runnable warp whenever there was one, in {count * len(SIZES):,} random cycles"


def fair(attempt: Attempt) -> str:
    longest = 0
    for warps in SIZES:
        kind, limit = scheduler_class(attempt, warps), PATIENCE * warps
        some = (sorted(attempt.rng.choice(warps, 3, replace=False).tolist()) for _ in range(2))
        for ready in (list(range(warps)), *some):
            cycles = _run(kind, warps, repeat(ready, 2 * limit))
            _check_offers(warps, cycles)
            for warp in ready:
                turns = [at for at, each in enumerate(cycles) if each.offer == warp]
                wait = max(after - before for before, after in pairwise([0, *turns, len(cycles)]))
                longest = max(longest, wait)
                if wait > limit:
                    raise Failed(
                        f"Warp {warp} starves: with warps {ready} always ready, it waits over "
                        f"{limit} cycles.\nYour offers begin {[c.offer for c in cycles[1:13]]}. "
                        "Remember who had the last turn."
                    )
    return f"no ready warp waited more than {longest} cycles"
