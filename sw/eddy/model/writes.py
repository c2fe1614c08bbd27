"""The register writes that the model has made and the RTL has yet to report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import numpy as np

from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.isa import FLOAT_BASE

from .difference import Difference
from .lanes import lanes_of
from .warp import Warp

_NAMES = (*REGISTER_NAMES, *(f"the high half of {each}" for each in REGISTER_NAMES[FLOAT_BASE:]))


@lru_cache(4096)
def _active(mask: int) -> Callable[[Sequence[int]], object]:
    return itemgetter(*lanes_of(mask))


def same_lanes(mask: int, one: Sequence[int], other: Sequence[int]) -> bool:
    return one == other or _active(mask)(one) == _active(mask)(other)


@dataclass(slots=True, eq=False)
class Write:
    """`values` is None if they depend on timing, and so are the RTL's to choose."""

    pc: int
    mask: int
    values: list[int] | None
    flags: list[int]


class Writes:
    """Those of one warp. Each lane of a register is written in program order."""

    def __init__(self, warp: Warp) -> None:
        self._warp = warp
        self._owed: defaultdict[int, list[Write]] = defaultdict(list)
        self.unknown: dict[int, int] = {}
        """By register, the lanes whose value even the model does not have yet."""

    def expect(self, register: int, write: Write) -> None:
        self._owed[register].append(write)

    def forget(self, register: int, mask: int) -> None:
        if register != 0:
            self.unknown[register] = self.unknown.get(register, 0) | mask

    def learn(self, register: int, mask: int) -> None:
        if rest := self.unknown.pop(register, 0) & ~mask:
            self.unknown[register] = rest

    def check(self, register: int, mask: int, values: list[int], flags: list[int]) -> None:
        """Matches a row of `trace.WRITE`."""
        owed = self._owed[register]
        if (
            owed
            and (oldest := owed[0]).mask & mask == mask
            and oldest.values is not None
            and same_lanes(mask, oldest.values, values)
            and same_lanes(mask, oldest.flags, flags)
        ):
            oldest.mask &= ~mask
            if not oldest.mask:
                del owed[0]
        else:
            for lane in lanes_of(mask):
                self._check_lane(register, lane, values, flags[lane])

    def _check_lane(self, register: int, lane: int, values: list[int], flags: int) -> None:
        warp, name, owed = self._warp, _NAMES[register], self._owed[register]
        candidates = [write for write in owed if write.mask >> lane & 1]
        if not candidates:
            pc = owed[0].pc if owed else None
            what = f"a write to {name} that no instruction has made"
            raise Difference(what, values[lane], "no write", warp, pc, lane)
        write = candidates[0]
        if register == 0:
            # Nothing waits for x0, so its writes come in any order, and only their flags count.
            write = next((each for each in candidates if each.flags[lane] == flags), write)
        elif write.values is None:
            warp.write(register, 1 << lane, np.array(values, np.uint32))
            self.learn(register, 1 << lane)
        elif write.values[lane] != values[lane]:
            what = f"the value written to {name}"
            raise Difference(what, values[lane], write.values[lane], warp, write.pc, lane)
        if write.flags[lane] != flags:
            raise Difference("the flags raised", flags, write.flags[lane], warp, write.pc, lane)
        write.mask &= ~(1 << lane)
        if not write.mask:
            owed.remove(write)

    def check_none_owed(self) -> None:
        for register, owed in self._owed.items():
            for write in owed:
                lane = lanes_of(write.mask)[0]
                value = write.values[lane] if write.values else "a write"
                what = f"{_NAMES[register]} was never written"
                raise Difference(what, "no write", value, self._warp, write.pc, lane)
