"""The programs that one GPU can be given, by their names."""

import shlex
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eddy.base.errors import ConfigError
from eddy.model.decode import function_of
from eddy_arch.isa import Instruction, InstructionSet

from .checks.runner import run
from .hardware import Hardware
from .stimulus.case import Case
from .stimulus.focus import focused
from .stimulus.generator import generate
from .stimulus.sweep import sweep

Program = int | str
"""The seed of a random program, or the mnemonic of a sweep."""


def label(program: Program) -> str:
    return f"seed {program}" if isinstance(program, int) else f"sweep of {program}"


@dataclass(frozen=True)
class Failed:
    case: Case
    error: Exception


@dataclass(frozen=True)
class Suite:
    """Its random programs favour the instructions and units that `focus` names."""

    hardware: Hardware
    focus: tuple[str, ...] = ()

    @cached_property
    def table(self) -> InstructionSet:
        """The rows that this GPU has."""
        return self.hardware.isa.built_for(self.hardware.config)

    @cached_property
    def favoured(self) -> list[Instruction]:
        return focused(self.focus, self.table, self.hardware.own_units)

    def check(self) -> None:
        """Refuses a focus that the GPU lacks, and a row that the model cannot execute."""
        for each in (*self.favoured, *self.table):
            function_of(each)

    def cases(self, program: Program, brief: bool = False) -> list[Case]:
        config, isa = self.hardware.config, self.hardware.isa
        if isinstance(program, int):
            return [generate(config, program, isa=isa, focus=self.favoured)]
        if program not in (each.name for each in self.table):
            raise ConfigError(f"this GPU has no instruction {program!r} to sweep")
        return sweep(config, isa, isa[program], brief)

    def run(self, program: Program) -> Counter[str] | Failed:
        """A tally of counters, endings and cover bins, unless it fails."""
        tally = Counter[str]()
        for case in self.cases(program):
            if isinstance(outcome := run(case, self.hardware), Exception):
                return Failed(case, outcome)
            tally += outcome
        return tally

    def replay_command(self, program: Program) -> str:
        words = [_python(), "-m", "eddy", "regress", "replay", *self.hardware.words]
        if isinstance(program, int):
            words += [word for name in self.focus for word in ("--focus", name)]
        words += ["--seed" if isinstance(program, int) else "--sweep", str(program)]
        return shlex.join([*words, "--waves", "failure.fst"])


def _python() -> str:
    """This interpreter, in few words. `make` and nox run it without activating its environment."""
    python, found = Path(sys.executable), shutil.which("python")
    if found and Path(found).parent == python.parent:
        return "python"
    return str(python.relative_to(Path.cwd()) if python.is_relative_to(Path.cwd()) else python)
