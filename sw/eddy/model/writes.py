"""The register writes that the model has made and the RTL has yet to report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import numpy as np

from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.isa import FLOAT_BASE, HIGH_HALF

from .difference import Difference
from .history import Step
from .lanes import lanes_of
from .parts import Part
from .warp import Warp
from .writers import Read

_NAMES = (*REGISTER_NAMES, *(f"the high half of {each}" for each in REGISTER_NAMES[FLOAT_BASE:]))


@lru_cache(4096)
def _active(mask: int) -> Callable[[Sequence[int]], object]:
    return itemgetter(*lanes_of(mask))


def same_lanes(mask: int, one: Sequence[int], other: Sequence[int]) -> bool:
    return one == other or _active(mask)(one) == _active(mask)(other)


def _words(data: bytes) -> Sequence[int]:
    return memoryview(data).cast("I")


def _agree(mask: int, of_warp: bytes, of_beat: bytes) -> bool:
    repeated = of_beat * (len(of_warp) // len(of_beat))
    return repeated == of_warp or _active(mask)(_words(repeated)) == _active(mask)(_words(of_warp))


@dataclass(slots=True, eq=False)
class Write:
    """`values` and `flags` have a word for each lane, as bytes, which compare fastest.

    `values` is None if they depend on timing, and so are the RTL's to choose.
    """

    step: Step
    mask: int
    values: bytes | None
    flags: bytes
    read: Read | None = None

    def differs(
        self, what: str, rtl: int | str, model: int | str, lane: int, part: Part | None = None
    ) -> Difference:
        warp, pc = self.step.issued.warp, self.step.issued.pc
        return Difference(
            what, rtl, model, warp, pc, lane, part=part, step=self.step, read=self.read
        )


class Writes:
    """Those of one warp. Each lane of a register is written in program order."""

    def __init__(self, warp: Warp, beat_lanes: int) -> None:
        self._warp = warp
        # The bytes of each beat, by their mask.
        self._beats = {
            (1 << beat_lanes) - 1 << first: slice(4 * first, 4 * (first + beat_lanes))
            for first in range(0, warp.lanes, beat_lanes)
        }
        self.no_flags = bytes(4 * warp.lanes)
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

    def check(self, register: int, mask: int, values: bytes, flags: bytes) -> None:
        """Matches a row of `trace.WRITE`, which has the words of one beat."""
        owed, beat = self._owed[register], self._beats.get(mask)
        if owed and (oldest := owed[0]).mask & mask == mask and oldest.values is not None:
            if beat:
                agrees = oldest.values[beat] == values and oldest.flags[beat] == flags
            else:
                agrees = _agree(mask, oldest.values, values) and _agree(mask, oldest.flags, flags)
            if agrees:
                oldest.mask ^= mask
                if not oldest.mask:
                    del owed[0]
                return
        of_lanes, raised = (_words(each * len(self._beats)) for each in (values, flags))
        for lane in lanes_of(mask):
            self._check_lane(register, lane, of_lanes, raised[lane])

    def _check_lane(self, register: int, lane: int, values: Sequence[int], flags: int) -> None:
        warp, name, owed = self._warp, _NAMES[register], self._owed[register]
        candidates = [write for write in owed if write.mask >> lane & 1]
        if not candidates:
            pc = owed[0].step.issued.pc if owed else None
            what = f"a write to {name} that no instruction has made"
            low = register if register < len(REGISTER_NAMES) else register - HIGH_HALF
            found = values[lane], "no write", warp, pc, lane
            raise Difference(what, *found, part=Part.COMMIT, register=low)
        write = candidates[0]
        if register == 0:
            # Nothing waits for x0, so its writes come in any order, and only their flags count.
            write = next((each for each in candidates if _words(each.flags)[lane] == flags), write)
        elif write.values is None:
            warp.write(register, 1 << lane, np.array(values, np.uint32))
            self.learn(register, 1 << lane)
        elif (value := _words(write.values)[lane]) != values[lane]:
            what = f"the value written to {name}"
            raise write.differs(what, values[lane], value, lane)
        if (raised := _words(write.flags)[lane]) != flags:
            raise write.differs("the flags raised", flags, raised, lane)
        write.mask &= ~(1 << lane)
        if not write.mask:
            owed.remove(write)

    def check_none_owed(self) -> None:
        for register, owed in self._owed.items():
            for write in owed:
                lane = lanes_of(write.mask)[0]
                value = _words(write.values)[lane] if write.values else "a write"
                what = f"{_NAMES[register]} was never written"
                raise write.differs(what, "no write", value, lane, Part.COMMIT)
