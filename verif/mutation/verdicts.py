"""What became of each fault, and the share that the regression caught."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from enum import Enum

from eddy.base.errors import ConfigError

from .campaign import REASONS, WIDER
from .faults import Fault

RESULTS_TARGET, TIMING_TARGET = 0.99, 0.97
_VERSION, _KEY = 1, ("file", "code", "change")


class Kind(Enum):
    CAUGHT = "a check of the regression fails"
    MISSED = "it fails the wider stimulus, changes a value at a port, or is known to be a bug"
    TIMING = "every check passes, in other cycles"
    COUNTERS = "every check passes, and a counter reads otherwise"
    SILENT = "no port changed in any run, and no reason is recorded"
    HARMLESS = "no port changed in any run, for a recorded reason"
    UNCONNECTED = "the netlist has no path from it to a port"


@dataclass(frozen=True)
class Verdict:
    fault: Fault
    kind: Kind
    evidence: str


def read_reasons(path=REASONS):
    """By a fault's file, code and change: whether it is a bug, and why."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if table["version"] != _VERSION:
            raise ValueError(f"it is version {table['version']}")
        return {
            tuple(each[name] for name in _KEY): ("bug" in each, each.get("bug") or each["harmless"])
            for each in table.get("fault", [])
        }
    except (KeyError, ValueError) as error:
        raise ConfigError(
            f"{path} must be version {_VERSION}, with {', '.join(_KEY)} and either harmless or bug "
            f"for each fault: {error!r}"
        ) from error


def judge(fault, findings, reasons):
    """What was measured outranks what was argued, unless the argument is that it is a bug."""
    number = fault.number
    is_bug, reason = reasons.get(tuple(getattr(fault, name) for name in _KEY), (False, ""))
    if not fault.connected:
        return Verdict(fault, Kind.UNCONNECTED, "")
    if number in findings.failures:
        stage, check, message = findings.failures[number]
        said = message.strip().partition("\n")[0]
        return Verdict(fault, Kind.MISSED if stage == WIDER else Kind.CAUGHT, f"{check}: {said}")
    if number in findings.differences:
        aspect, check = findings.differences[number]
        kind = {"timing": Kind.TIMING, "counters": Kind.COUNTERS}.get(aspect, Kind.MISSED)
        seen = f"Other {aspect} in {check}."
    else:
        kind = Kind.HARMLESS if reason else Kind.SILENT
        seen = "" if number in findings.excited else "It never changed its bit."
    return Verdict(fault, Kind.MISSED if is_bug else kind, f"{seen} {reason}".strip())


@dataclass(frozen=True)
class Score:
    caught: int
    out_of: int
    target: float = 0

    @classmethod
    def of(cls, verdicts, against, target=0):
        counts = Counter(verdict.kind for verdict in verdicts)
        out_of = sum(counts[kind] for kind in (Kind.CAUGHT, *against))
        return cls(counts[Kind.CAUGHT], out_of, target)

    @property
    def meets_target(self):
        return self.caught >= self.target * self.out_of

    def __str__(self):
        share = f" ({self.caught / self.out_of:.1%})" if self.out_of else ""
        return f"{self.caught} of {self.out_of}{share}"


def scores(verdicts):
    """Of the faults that change results; with timing and counters; and with the silent ones."""
    seen = Kind.MISSED, Kind.TIMING, Kind.COUNTERS
    return (
        Score.of(verdicts, [Kind.MISSED], RESULTS_TARGET),
        Score.of(verdicts, seen, TIMING_TARGET),
        Score.of(verdicts, [*seen, Kind.SILENT]),
    )
