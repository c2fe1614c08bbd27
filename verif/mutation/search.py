"""Finds what each fault does to a sequence of checks, in few runs.

Most checks notice none of the faults that are left. So those are switched on together, and only a
group that makes a difference is halved. Every finding comes from a run with one fault alone.
"""

from dataclasses import dataclass, field

from eddy.base.errors import Error

ASPECTS = ("timing", "values", "counters")
"""Of the ports: when the handshakes come, what they carry, and what the counters read."""
SLOWER, GRACE = 10, 100_000
"""A run is a hang once it has taken so many times its usual cycles, and so many more."""
SCREENED, SCREEN_CYCLES = 80, 500_000
"""With at most so many faults left, a check that takes at most so many cycles is screened."""


class BrokenCheck(Error):
    """A check fails with no fault on, so its failures would prove nothing."""


@dataclass(frozen=True)
class Observation:
    failure: str | None
    cycles: int
    excited: frozenset[int]
    ports: dict  # A sum for each of `ASPECTS`.


@dataclass
class Search:
    """Faults go by their numbers. `left` are those that no check has failed on."""

    left: set[int]
    noticed: set[int] = field(default_factory=set)  # They are known to change the ports.
    excited: set[int] = field(default_factory=set)
    failures: list = field(default_factory=list)  # A fault, the check, and what it said.
    differences: list = field(default_factory=list)  # A fault, the check, and the aspect.
    checks: int = 0
    cycles: int = 0

    def apply(self, name, run):
        """`run(faults, limit)` gives an `Observation` of the check."""
        if not self.left or self._is_uneventful(run):
            return
        clean = run((), None)
        if clean.failure:
            raise BrokenCheck(f"{name} fails with no fault on; mend that first:\n{clean.failure}")
        self.checks += bool(clean.cycles)
        self.cycles += clean.cycles
        # The others never change their bit, so each would leave the run exactly as it is.
        active = self.left & clean.excited
        self.excited |= active
        for group in (active - self.noticed, active & self.noticed):
            self._sift(name, run, clean, sorted(group))

    def _is_uneventful(self, run):
        """Late in a campaign most checks find nothing new, which two runs are enough to show.

        The faults that are known to change the ports stay on, and the run with only those stands
        in for a clean one.
        """
        known = sorted(self.left & self.noticed)
        if not known or len(self.left) > SCREENED:
            return False
        base = run(known, SCREEN_CYCLES)
        if base.failure:
            return False
        if others := sorted(self.left & base.excited - self.noticed):
            seen = run(sorted([*known, *others]), SCREEN_CYCLES)
            if seen.failure or seen.ports != base.ports:
                return False
        self.checks += bool(base.cycles)
        self.cycles += base.cycles
        self.excited |= self.left & base.excited
        return True

    def _sift(self, name, run, clean, group, suspect=False):
        """Gives whether the group made a difference. A `suspect` one is taken to, untried."""
        if not group:
            return False
        first, half = group[0], len(group) // 2
        if not (suspect and half):
            seen = run(group, SLOWER * clean.cycles + GRACE)
            changed = [each for each in ASPECTS if seen.ports[each] != clean.ports[each]]
            if not seen.failure and (not changed or first in self.noticed):
                return False
        if half:
            found = self._sift(name, run, clean, group[:half])
            self._sift(name, run, clean, group[half:], suspect=not found)
        elif seen.failure:
            self.left.remove(first)
            self.failures.append([first, name, seen.failure])
        else:
            self.noticed.add(first)
            self.differences.append([first, name, changed[0]])
        return True
