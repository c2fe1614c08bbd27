"""Follows the trace of one launch, in memory that does not grow with its length.

Each cycle of a core is charged to one instruction. A cycle that issues goes to what it issued.
Cycles that issue nothing go to whatever had held up the instruction that ends the gap. If that
was the instruction before it in its pipe, they count as work.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial

from eddy.model.lanes import lanes_of
from eddy_arch import Config, trace
from eddy_arch.disassemble import disassemble
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.memory_map import SHARED_BASE
from eddy_arch.operations import (
    AccumulatorOp,
    ControlOp,
    DivideOp,
    DoubleOp,
    FpuOp,
    MatrixOp,
    MemoryOp,
    Unit,
)

from .recording import Event, Period, Recording, Site
from .subject import Subject
from .systolic import ArrayFollower

MAX_EVENTS = 20_000
"""The first instructions of a launch are kept one by one."""
MAX_PERIODS = 256
"""The whole launch is kept as this many periods at most. They double in length as it goes on."""

_KEPT_MASKS = 1024
_WAKE_CYCLES = 4
"""An instruction that issues this soon after an operand was written has waited for it."""
_FLOPS: dict[tuple[Unit, int], int] = {
    **dict.fromkeys(((Unit.FPU, op) for op in (FpuOp.ADD, FpuOp.SUB, FpuOp.MUL)), 1),
    **{(Unit.FPU, op): 2 for op in (FpuOp.MADD, FpuOp.MSUB, FpuOp.NMADD, FpuOp.NMSUB)},
    **dict.fromkeys(((Unit.DIVIDE, op) for op in (DivideOp.FDIV, DivideOp.FSQRT)), 1),
    **{(Unit.DOUBLE, DoubleOp[name]): 1 for name in ("ADD", "SUB", "MUL", "DIV", "SQRT")},
    **{(Unit.DOUBLE, DoubleOp[name]): 2 for name in ("MADD", "MSUB", "NMADD", "NMSUB")},
}
_KINDS = {
    Unit.CONTROL: "branch",
    Unit.DIVIDE: "divide",
    Unit.LOAD_STORE: "memory",
    Unit.MATRIX: "matrix",
}
_ALU_UNITS = (Unit.ALU, Unit.CSR, Unit.CROSS_LANE, Unit.CONTROL, Unit.MATRIX, Unit.ACCUMULATOR)
_PIPES = {**dict.fromkeys(_ALU_UNITS, "ALU"), Unit.LOAD_STORE: "load-store unit"}
"""Every other unit is in the FPU's pipe."""


@dataclass(frozen=True, slots=True)
class _Code:
    site: Site
    rd: int | None = None
    sources: tuple[int, ...] = ()
    immediate: int = 0
    size: int = 0
    flops: int = 0
    stores: bool = False
    is_matrix: bool = False
    gathers: bool = False
    """Whether it reads its warp's other beats before it executes, as a shuffle does."""


@dataclass(slots=True)
class _Warp:
    cycle: int
    """Of its start, and then of its last instruction."""
    threads: int = 0
    mask: int = 0
    last: Site | None = None
    splitter: Site | None = None
    producers: dict[int, tuple[Site, Event]] = field(default_factory=dict)


@dataclass(slots=True)
class _Access:
    code: _Code
    event: Event
    remaining: int
    shared_lanes: int
    beat: int | None = None
    """That of its last pass over the banks."""
    bytes: int = 0
    beats: set[int] = field(default_factory=set)
    """Those that reached device memory. Lanes of different beats never share a line's access."""


def _taken_lanes(config: Config, mask: int) -> int:
    """The lanes, active or not, of the beats that an instruction with this mask takes."""
    first = (1 << config.beat_lanes) - 1
    beats = (first << start for start in range(0, config.lanes, config.beat_lanes))
    return sum(beat for beat in beats if beat & mask or not config.skip_beats)


class Recorder:
    def __init__(self, subject: Subject) -> None:
        self.recording = Recording()
        self._subject, config = subject, subject.config
        self._config, self._isa = config, subject.isa
        # For each core, what follows its array, while anything does.
        self._arrays: list[ArrayFollower | None] = [None] * config.cores
        if subject.may_multiply:
            self._arrays[0] = follower = ArrayFollower(subject)
            self.recording.array = follower.trace
        self._code: dict[int, _Code] = {}
        self._warps: dict[tuple[int, int], _Warp] = {}
        self._accesses: dict[tuple[int, int], _Access] = {}
        self._next_issue = [0] * config.cores
        self._in_pipe: dict[tuple[int, str], tuple[Site, int]] = {}
        """For each core and pipe, its last instruction, and when that frees it at the latest."""
        self._taken_lanes = lru_cache(_KEPT_MASKS)(partial(_taken_lanes, config))
        # An access's record does not say which memory it is in, but its pointer does.
        self._registers: defaultdict[tuple[int, int, int], list[int]] = defaultdict(
            lambda: [0] * config.lanes
        )
        followers = {
            trace.LAUNCH: self._launch,
            trace.ISSUE: self._issue,
            trace.ACCESS: self._access,
            trace.WRITE: self._write,
            trace.COPY_READ: self._copy,
            trace.MOVE: self._move,
            trace.COPY_WRITE: self._copy_write,
            trace.ROW: self._row,
        }
        self._followers = [followers.get(channel) for channel in trace.channels(config)]

    def follow(self, rows: list[list[int]]) -> None:
        for row in rows:
            cycle, core, channel = row[: trace.HEADER_WORDS]
            if follower := self._followers[channel]:
                follower(cycle, core, row[trace.HEADER_WORDS :])

    def _launch(self, cycle: int, core: int, record: list[int]) -> None:
        self._warps[core, record[0]] = _Warp(cycle)
        if array := self._arrays[core]:
            array.launch(record[0], *record[5:7])

    def _issue(self, cycle: int, core: int, record: list[int]) -> None:
        serial, number, pc, mask = record[:4]
        code = self._code.get(pc) or self._decode(pc)
        warp = self._warps.get((core, number))
        if warp is None:  # Nothing reports the start of a bare program's warps.
            warp = self._warps[core, number] = _Warp(cycle)
        site, lanes, recording = code.site, mask.bit_count(), self.recording
        site.issues += 1
        site.lanes += lanes
        self._charge_gap(core, warp, code, cycle, mask)
        self._follow_mask(warp, mask)

        period = self._period(cycle)
        period.issues += 1
        period.lanes += lanes
        recording.flops += code.flops * lanes
        recording.warp_cycles += cycle - warp.cycle
        if warp.last and warp.last.kind == "barrier":
            warp.last.parked += cycle - warp.cycle
        event = Event(cycle, cycle, core, number, pc, mask)
        if len(recording.events) < MAX_EVENTS:
            recording.events.append(event)

        if code.size:
            bases = self._registers[core, number, code.sources[0]]
            pointers = ((base + code.immediate) % 2**32 for base in bases)
            shared = sum(1 << lane for lane, at in enumerate(pointers) if at >= SHARED_BASE)
            self._accesses[core, serial] = _Access(code, event, mask, shared)
        if code.rd:
            warp.producers[code.rd] = site, event
        if code.is_matrix and (array := self._arrays[core]):
            array.issue(number, pc, mask)
        warp.cycle, warp.last = cycle, site

    def _charge_gap(self, core: int, warp: _Warp, code: _Code, cycle: int, mask: int) -> None:
        pipe = core, code.site.pipe
        beats = self._taken_lanes(mask).bit_count() // self._config.beat_lanes
        if gap := cycle - self._next_issue[core]:
            earlier, free = self._in_pipe.get(pipe, (code.site, -1))
            if cycle <= free:
                earlier.busy += gap
            elif code.gathers and cycle - (beats - 1) <= free:
                code.site.busy += gap
            else:
                self._culprit(warp, code, cycle).waits += gap
        self._next_issue[core], self._in_pipe[pipe] = cycle + 1, (code.site, cycle + beats)

    def _culprit(self, warp: _Warp, code: _Code, cycle: int) -> Site:
        """What made its last operand, or else steered or parked its warp, or else itself."""
        producers = [warp.producers[each] for each in code.sources if each in warp.producers]
        if producers:
            site, event = max(producers, key=lambda each: each[1].end)
            if cycle - event.end <= _WAKE_CYCLES:
                return site
        if warp.last and warp.last.kind in ("branch", "barrier", "matrix"):
            return warp.last
        return code.site

    def _follow_mask(self, warp: _Warp, mask: int) -> None:
        if warp.last and warp.last.kind == "branch" and 0 < mask & warp.mask < warp.mask:
            warp.splitter = warp.last
            warp.splitter.splits += 1
        warp.mask = mask
        warp.threads |= mask
        if warp.splitter:
            idle = warp.threads & self._taken_lanes(mask) & ~mask
            warp.splitter.parted_lanes += idle.bit_count()

    def _access(self, cycle: int, core: int, record: list[int]) -> None:
        serial, mask, _, lows, highs, *words = record
        offsets, data = self._of_warp(words), self._of_warp(words[self._config.beat_lanes :])
        if (access := self._accesses.get((core, serial))) is None:  # Code outside the program.
            return
        site, access.event.end = access.code.site, cycle
        size, finished, width = access.code.size, mask, self._config.beat_lanes
        places = mask  # In `offsets` and `data`.
        if size == 8:
            size, finished, width = 4, highs, max(width // 2, 1)
            halves = (
                (lane, h) for h, lanes in enumerate((lows, highs)) for lane in lanes_of(lanes)
            )
            places = sum({1 << (2 * lane + half) % self._config.lanes for lane, half in halves})
        if mask & access.shared_lanes:
            site.passes += 1
            beat = (mask.bit_length() - 1) // width
            site.conflicts += beat == access.beat
            access.beat = beat
            if access.code.stores and (array := self._arrays[core]):
                array.store(places, size, offsets, data)
        else:
            site.parts += 1
            access.beats.add((mask.bit_length() - 1) // width)
            access.bytes += len({offsets[place] for place in lanes_of(places)}) * size
        access.remaining &= ~finished
        if not access.remaining:
            site.needed_parts += max(-(-access.bytes // self._config.bus_bytes), len(access.beats))
            del self._accesses[core, serial]

    def _write(self, cycle: int, core: int, record: list[int]) -> None:
        number, register, mask, *words = record
        values = self._of_warp(words)
        if producer := self._warps[core, number].producers.get(register):
            producer[1].end = cycle
        if register < 2 * FLOAT_BASE and (array := self._arrays[core]):
            array.write(number, register, mask, values)
        if 0 < register < FLOAT_BASE:
            held = self._registers[core, number, register]
            if mask.bit_count() == len(held):
                held[:] = values
            else:
                held[:] = (values[n] if mask >> n & 1 else old for n, old in enumerate(held))

    def _of_warp(self, words: list[int]) -> list[int]:
        """A word for each lane of the warp, from the lane field that `words` start with."""
        return words[: self._config.beat_lanes] * self._config.beats

    def _copy(self, cycle: int, core: int, record: list[int]) -> None:
        # Here only the offset tells the memories apart. Arrays lie far above any shared one.
        self.recording.copied_lines += record[0] >= self._config.shared_bytes

    def _copy_write(self, cycle: int, core: int, record: list[int]) -> None:
        self._copy(cycle, core, record)
        if array := self._arrays[core]:
            array.copy_write(record[1])

    def _move(self, cycle: int, core: int, record: list[int]) -> None:
        if array := self._arrays[core]:
            array.move(record[1])

    def _row(self, cycle: int, core: int, record: list[int]) -> None:
        self._period(cycle).matrix_rows += 1
        if array := self._arrays[core]:
            array.row(cycle, record[2:])
            self._arrays[core] = None if array.done else array

    def _period(self, cycle: int) -> Period:
        recording, periods = self.recording, self.recording.periods
        while cycle >= len(periods) * recording.period_cycles:
            if len(periods) == MAX_PERIODS:
                periods[:] = (
                    Period(a.issues + b.issues, a.lanes + b.lanes, a.matrix_rows + b.matrix_rows)
                    for a, b in zip(periods[::2], periods[1::2], strict=True)
                )
                recording.period_cycles *= 2
            periods.append(Period())
        return periods[cycle // recording.period_cycles]

    def _decode(self, pc: int) -> _Code:
        word = self._subject.word_at(pc)
        site = Site(pc, disassemble(word, pc, self._isa))
        self.recording.sites.append(site)
        code = _Code(site)
        if instruction := self._isa.find(word):
            op, rd, immediate = instruction.op, instruction.destination, instruction.immediate
            site.kind = _KINDS.get(instruction.unit, site.kind)
            site.pipe = _PIPES.get(instruction.unit, "FPU")
            if op is ControlOp.SYNC_BLOCK or op is ControlOp.BAR:
                site.kind = "barrier"
            elif isinstance(op, MemoryOp) and op.is_atomic:
                site.kind = "atomic"
            code = _Code(
                site,
                rd.base + rd.field.extract(word) if rd else None,
                tuple(rs.base + rs.field.extract(word) for rs in instruction.sources if rs),
                immediate.extract(word) if immediate else 0,
                instruction.access_bytes if isinstance(op, MemoryOp) else 0,
                _FLOPS.get((instruction.unit, op), 0),
                isinstance(op, MemoryOp) and op.is_store,
                isinstance(op, MatrixOp | AccumulatorOp),
                instruction.unit is Unit.CROSS_LANE,
            )
        self._code[pc] = code
        return code
