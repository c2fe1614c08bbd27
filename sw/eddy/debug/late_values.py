"""What the RTL's loads and clocks gave, so that a replay takes the same path.

A replay performs each access as it issues. On the RTL, another core or the matrix unit may have
come between the two. A value is noted just before its register is written again, since by then it
is sure to have arrived.
"""

from collections import defaultdict

from eddy.model.decode import Decoded
from eddy.model.lanes import Words
from eddy.model.warp import Warp
from eddy_arch.csrs import TIMING_DEPENDENT
from eddy_arch.operations import Unit
from eddy_arch.simt import STACK_POINTER

_ACCESSES = (Unit.LOAD_STORE, Unit.ACCUMULATOR)


class LateValues:
    def __init__(self) -> None:
        # By warp and register, the times of the instructions whose lanes still hold their values.
        self._held = defaultdict[tuple[Warp, int], dict[int, int]](dict)
        self._values = defaultdict[int, list[tuple[int, Words, Words | None]]](list)

    def issued(self, time: int, warp: Warp, mask: int, decoded: Decoded | None) -> None:
        """Just before the instruction executes."""
        if decoded is None or not decoded.rd:
            return
        if (warp, decoded.rd) in self._held:
            self._note(warp, decoded.rd, mask)
        is_load = decoded.unit in _ACCESSES and decoded.sources[0] != STACK_POINTER
        if is_load or decoded.csr in TIMING_DEPENDENT:
            self._held[warp, decoded.rd][time] = mask

    def finish(self) -> None:
        for warp, register in list(self._held):
            self._note(warp, register, warp.all_lanes)

    def apply(self, time: int, warp: Warp, register: int) -> None:
        """Just after the instruction has been replayed."""
        for mask, low, high in self._values.get(time, ()):
            warp.write(register, mask, low)
            if high is not None:
                warp.write_high(register, mask, high)

    def _note(self, warp: Warp, register: int, mask: int) -> None:
        for time, lanes in self._held.pop((warp, register)).items():
            if lanes & mask:
                value = warp.registers[register], warp.high_halves.get(register)
                self._values[time].append((lanes & mask, *value))
            if lanes & ~mask:
                self._held[warp, register][time] = lanes & ~mask
