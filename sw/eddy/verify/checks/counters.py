"""What the counters must read after a launch, from the instructions that the model executed."""

from collections import Counter
from collections.abc import Collection, Iterator
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from eddy.model.access import Access
from eddy.model.decode import Decoded
from eddy.model.machine import Machine
from eddy.model.units import Effect
from eddy.model.warp import Warp
from eddy_arch import trace
from eddy_arch.counters import STALLS
from eddy_arch.operations import Unit

from .accesses import SECTORS, AccessCounts
from .beats import SLOW_UNITS, BeatCounts
from .bounds import ANY, Bounds

ICACHE_LINE_BYTES = 64
"""Or `bus_bytes`, if that is more."""
COUNTED_BY_THE_MODEL = (
    *("instructions", "thread_instructions", "memory_instructions"),
    *("warps_launched", "divergences"),
    *("texture_lookups", "texture_passes", "raster_triangles", "raster_quads"),
)


class CounterCheck:
    """Is told of each instruction of one launch. `own_units` has the operations of a user's."""

    def __init__(self, machine: Machine, own_units: Collection[type[IntEnum]] = ()) -> None:
        self._machine, self._config = machine, machine.config
        self._beats = BeatCounts(machine.config, own_units)
        self._accesses = AccessCounts(machine)
        self._units = {Unit.DIVIDE} if own_units else set()

    def note(self, warp: Warp, mask: int, decoded: Decoded, effect: Effect) -> None:
        self._units.add(decoded.unit)
        is_uniform = self._beats.note(warp, mask, decoded)
        if isinstance(effect, Access):
            self._accesses.note(effect, mask & -mask if is_uniform else mask)

    def differences(
        self, counted: dict[str, int], cycles: int, rows: NDArray[np.uint32], finished: bool
    ) -> Iterator[str]:
        """What is wrong, as text. `rows` are the launch's trace.

        A launch that has not `finished` also counts what it had in its pipeline.
        """
        explained = counted["instructions"] + sum(counted[stall.name] for stall in STALLS)
        if explained != cycles * self._config.cores:
            yield f"issues and stalls add up to {explained}, not {cycles * self._config.cores}"
        if not finished:
            return
        model = sum((core.counters for core in self._machine.cores), Counter[str]())
        expected = {name: Bounds(model[name], model[name]) for name in COUNTED_BY_THE_MODEL}
        expected |= self._beats.expected() | self._accesses.expected(counted)
        expected |= self._from_trace(rows, counted) | self._stalls(counted)
        # Each selection takes the same rounds, and one starts each warp.
        selections = max(counted["rounds"] // self._config.rounds, model["warps_launched"])
        expected["rounds"] = Bounds(*[selections * self._config.rounds] * 2)
        # A pass may miss in four banks, and its lookup on a descriptor of up to 8 lines.
        passes = model["texture_passes"]
        expected["texture_misses"] = Bounds(min(passes, 2), 12 * passes)
        for name, bounds in (*expected.items(), *self._traffic(counted).items()):
            if not bounds.least <= counted[name] <= bounds.most:
                yield f"the counter {name} is {counted[name]}, not {bounds}"

    def _traffic(self, counted: dict[str, int]) -> dict[str, Bounds]:
        """What the L1s ask for arrives at the next level. So does what the copies ask for."""
        code_beats = max(1, ICACHE_LINE_BYTES // self._config.bus_bytes)
        reads = counted["dcache_misses"] + code_beats * counted["icache_misses"]
        reads += counted["texture_misses"]
        writes, copies = counted["dcache_writes"], Unit.MATRIX in self._units

        def at_least(count: int, more: int = 0) -> Bounds:
            return Bounds(count, ANY if copies else count + more)

        if not self._config.l2_kib:
            unused = {name: Bounds(0, 0) for name in counted if name.startswith("l2_")}
            return unused | {"bus_reads": at_least(reads), "bus_writes": at_least(writes)}
        misses, atomics = counted["l2_misses"], counted["l2_atomics"]
        return {
            "l2_hits": at_least(reads - misses, atomics),  # An atomic may have hit in its L1.
            "l2_writes": at_least(writes - atomics),
            "l2_write_backs": Bounds(0, counted["l2_writes"] + atomics),
            "bus_reads": Bounds(*[SECTORS * misses] * 2),
            "bus_writes": Bounds(*[SECTORS * counted["l2_write_backs"]] * 2),
        }

    def _from_trace(self, rows: NDArray[np.uint32], counted: dict[str, int]) -> dict[str, Bounds]:
        def on(channel: trace.Channel) -> NDArray[np.uint32]:
            channels = trace.channels(self._config)
            port = channels.index(channel) if channel in channels else -1
            return rows.compress(rows[:, 2] == port, axis=0)

        issues, place = on(trace.ISSUE), trace.ISSUE.fields.index
        cores, fields = issues[:, 1], issues[:, trace.HEADER_WORDS :].astype(np.int64)
        by_warp = np.lexsort((fields[:, place("warp")], cores))
        turns = int(np.count_nonzero(np.diff(fields[by_warp, place("turn")], prepend=0) > 0))
        sums, copies = len(on(trace.ROW)), len(on(trace.COPY_WRITE))
        # A row of several tiles is paired, or sparse, or both.
        columns = on(trace.ROW)[:, trace.HEADER_WORDS + trace.ROW.fields.index("columns")]
        config, wide = self._config, int(np.count_nonzero(columns > self._config.matrix_dim))
        return {
            "turns": Bounds(turns, ANY),  # The trace hides one whose lanes are the last to run.
            "icache_misses": self._code_misses(cores, fields[:, place("pc")]),
            "matrix_rows": Bounds(sums, sums),
            "paired_rows": Bounds(wide - counted["sparse_rows"], wide * config.has_int8_pairs),
            "sparse_rows": Bounds(wide - counted["paired_rows"], sums * config.sparsity),
            "skipped_sweeps": Bounds(0, ANY if sums and config.skip_zeros else 0),
            "operand_reads": Bounds(*[len(on(trace.OPERAND_READ))] * 2),
            "copy_writes": Bounds(copies, copies),
            "accumulator_conflicts": Bounds(0, len(on(trace.MOVE)) if sums else 0),
        }

    def _code_misses(self, cores: NDArray[np.uint32], pcs: NDArray[np.int64]) -> Bounds:
        """Nothing is fetched in vain, so a line misses once unless another has its place."""
        line_bytes = max(ICACHE_LINE_BYTES, self._config.bus_bytes)
        places = (self._config.icache_kib << 10) // line_bytes
        lines = set(zip(cores.tolist(), (pcs // line_bytes).tolist(), strict=True))
        apart = len({(core, line % places) for core, line in lines}) == len(lines)
        return Bounds(len(lines), len(lines) if apart else len(pcs))

    def _stalls(self, counted: dict[str, int]) -> dict[str, Bounds]:
        """No cycle goes to a unit that had no work, or to a pipe for longer than it was busy."""
        causes = {
            "stall_divide": set(SLOW_UNITS),
            "stall_memory": {Unit.LOAD_STORE},
            "stall_load_store": {Unit.LOAD_STORE},
            "stall_matrix": {Unit.MATRIX, Unit.ACCUMULATOR},
        }
        most = {name: ANY if units & self._units else 0 for name, units in causes.items()}
        later_beats = self._config.beats > 1
        most["stall_alu"] = later_beats * (counted["alu_beats"] + counted["register_conflicts"])
        most["stall_fpu"] = ANY if later_beats and counted["fpu_beats"] else 0
        most["register_conflicts"] = ANY if later_beats else 0
        return {name: Bounds(0, limit) for name, limit in most.items()}
