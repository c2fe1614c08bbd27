"""The values that a counter may have."""

from typing import NamedTuple

from eddy_arch.counters import COUNTER_BITS

ANY = 1 << COUNTER_BITS


class Bounds(NamedTuple):
    least: int
    most: int

    def __str__(self) -> str:
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"
