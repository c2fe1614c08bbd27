"""Follows the trace of one launch, in memory that has a limit whatever its length.

Each cycle of a core is charged to one instruction. A cycle that issues goes to what it issued.
Cycles that issue nothing go to whatever had held up the instruction that ends the gap. If that
was the instruction before it in its pipe, they count as work. With the stages, `waits` also charges
what each warp waited for.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from eddy_arch import Config, trace
from eddy_arch.isa import FLOAT_BASE

from .accesses import Accesses, of_warp
from .boxes import Boxes
from .instructions import Code, Execution, decode
from .recording import Event, Parting, Period, Recording, Site
from .stages import CoreStages, Flight
from .subject import Subject
from .systolic import ArrayFollower
from .tables import Table
from .timeline import TimelineBuilder
from .waits import STEERING_KINDS, Waits

MAX_EVENTS = 20_000
"""The first instructions of a launch are kept one by one."""
MAX_PERIODS = 256
"""The whole launch is kept as this many periods at most. They double in length as it goes on."""

_CYCLES_AT_ONCE = 2048
_KEPT_MASKS = 1024
_WAKE_CYCLES = 4
"""An instruction that issues this soon after an operand was written has waited for it."""


@dataclass(slots=True)
class _Warp:
    cycle: int
    """Of its start, and then of its last instruction."""
    mask: int = 0
    last: Site | None = None
    last_with_line: int | None = None
    parted: dict[int, int] = field(default_factory=dict)
    """The lanes outside the mask, by the PC of the branch that parted them from it."""
    producers: dict[int, Execution] = field(default_factory=dict)


def _taken_lanes(config: Config, mask: int) -> int:
    """The lanes, active or not, of the beats that an instruction with this mask takes."""
    first = (1 << config.beat_lanes) - 1
    beats = (first << start for start in range(0, config.lanes, config.beat_lanes))
    return sum(beat for beat in beats if beat & mask or not config.skip_beats)


class Recorder:
    def __init__(self, subject: Subject) -> None:
        self._recording = Recording()
        self._subject, self._config = subject, (config := subject.config)
        # For each core, what follows its array, while anything does.
        self._arrays: list[ArrayFollower | None] = [None] * config.cores
        if subject.may_multiply:
            self._arrays[0] = follower = ArrayFollower(subject)
            self._recording.array = follower.trace
        self._code: dict[int, Code] = {}
        self._warps: dict[tuple[int, int], _Warp] = {}
        self._partings: dict[tuple[int, int], Parting] = {}
        self._next_issue = [0] * config.cores
        self._in_pipe: dict[tuple[int, str], tuple[Site, int]] = {}
        """For each core and pipe, its last instruction, and when that frees it at the latest."""
        self._taken_lanes = lru_cache(_KEPT_MASKS)(partial(_taken_lanes, config))
        self._accesses = [Accesses(config) for _ in range(config.cores)]
        self._stages = [CoreStages(config) for _ in range(config.cores)]
        self._boxes, self._timeline = Boxes(config), TimelineBuilder(config)
        self._queueing = defaultdict[str, float](float)
        changes = (each for core in self._stages for each in core.changes)
        self._waits = [Waits(*each, self._timeline, self._queueing) for each in enumerate(changes)]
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

    def follow(self, rows: Table, stages: Table) -> None:
        """Both are of the same cycles. `stages` is empty if the transport has none."""
        cycles = np.union1d(rows[:, 0], stages[:, 0])[_CYCLES_AT_ONCE::_CYCLES_AT_ONCE]
        pieces = (np.split(each, np.searchsorted(each[:, 0], cycles)) for each in (rows, stages))
        for records, shown in zip(*pieces, strict=True):
            for core in np.unique(shown[:, 1]).tolist():
                followed = self._stages[core].follow(shown[shown[:, 1] == core])
                if core == 0:
                    self._boxes.follow(followed)
            for cycle, core, channel, *record in records.tolist():
                if follower := self._followers[channel]:
                    follower(cycle, core, record)

    def finish(self) -> Recording:
        recording = self._recording
        for waits in self._waits:
            waits.finish()
        for code in self._code.values():
            code.finish()
        recording.sites = [code.site for code in self._code.values()]
        recording.partings = list(self._partings.values())
        recording.queueing = {name: round(share) for name, share in self._queueing.items()}
        recording.last_issue = max(max(self._next_issue) - 1, 0)
        recording.timeline = self._timeline.finish(self._boxes.finish())
        return recording

    def _launch(self, cycle: int, core: int, record: list[int]) -> None:
        self._warps[core, record[0]] = _Warp(cycle)
        self._accesses[core].forget(record[0])
        if core == 0:
            self._boxes.launch(cycle, record[0])
        if array := self._arrays[core]:
            array.launch(record[0], *record[5:7])

    def _issue(self, cycle: int, core: int, record: list[int]) -> None:
        serial, number, pc, mask = record[:4]
        code = self._code.get(pc) or self._code.setdefault(pc, decode(self._subject, pc))
        # Nothing reports the start of a bare program's warps.
        warp = self._warps.get((core, number)) or _Warp(cycle)
        self._warps[core, number] = warp
        execution = Execution(code, Event(cycle, cycle, core, number, pc, mask))
        beats = self._taken_lanes(mask).bit_count() // self._config.beat_lanes
        self._charge_gap(core, warp, code, cycle, beats)
        if issued := self._stages[core].issued[number]:
            flight = issued.popleft()
            flight.pc, flight.mask = pc, mask
            beats = 1 if flight.uniform else beats
            self._waits[core * self._config.warps + number].issue(execution, flight.tag)
        self._count(warp, execution, beats)
        self._follow_mask(warp, pc, mask)

        if code.size:
            self._accesses[core].issue(serial, execution, beats)
        elif code.site.kind == "barrier":
            self._accesses[core].forget(number)
        if code.rd:
            warp.producers[code.rd] = execution
        if code.is_matrix and (array := self._arrays[core]):
            array.issue(number, pc, mask)
        warp.cycle, warp.last = cycle, code.site

    def _count(self, warp: _Warp, execution: Execution, beats: int) -> None:
        code, event, recording = execution.code, execution.event, self._recording
        site, lanes, period = code.site, event.mask.bit_count(), self._period(event.cycle)
        site.issues += 1
        site.lanes += lanes
        site.beats += 2 * beats - 1 if code.gathers else beats
        period.issues += 1
        period.lanes += lanes
        recording.flops += code.flops * lanes
        recording.warp_cycles += event.cycle - warp.cycle
        if warp.last and warp.last.kind == "barrier":
            warp.last.parked += event.cycle - warp.cycle
        if code.has_line:
            warp.last_with_line = site.pc
        elif warp.last_with_line:
            code.callers[warp.last_with_line] += 1
        if len(recording.events) < MAX_EVENTS:
            recording.events.append(event)

    def _charge_gap(self, core: int, warp: _Warp, code: Code, cycle: int, beats: int) -> None:
        pipe = core, code.site.pipe
        if gap := cycle - self._next_issue[core]:
            earlier, free = self._in_pipe.get(pipe, (code.site, -1))
            if cycle <= free:
                earlier.busy += gap
            elif code.gathers and cycle - (beats - 1) <= free:
                code.site.busy += gap
            else:
                self._culprit(warp, code, cycle).waits += gap
        self._next_issue[core], self._in_pipe[pipe] = cycle + 1, (code.site, cycle + beats)

    def _culprit(self, warp: _Warp, code: Code, cycle: int) -> Site:
        """What made its last operand, or else steered or parked its warp, or else itself."""
        producers = [warp.producers[each] for each in code.sources if each in warp.producers]
        if producers:
            last = max(producers, key=lambda each: each.event.end)
            if cycle - last.event.end <= _WAKE_CYCLES:
                return last.code.site
        if warp.last and warp.last.kind in STEERING_KINDS:
            return warp.last
        return code.site

    def _follow_mask(self, warp: _Warp, pc: int, mask: int) -> None:
        if mask != warp.mask:
            # Lanes that give way to others wait because of the branch that had parted those.
            branch = next((at for at, lanes in reversed(warp.parted.items()) if lanes & mask), None)
            if warp.last and warp.last.kind == "branch" and 0 < mask & warp.mask < warp.mask:
                branch = warp.last.pc
                warp.last.splits += 1
            if branch is not None:
                warp.parted[branch] = warp.parted.pop(branch, 0) | warp.mask
            warp.parted = {at: lanes & ~mask for at, lanes in warp.parted.items() if lanes & ~mask}
            warp.mask = mask
        for branch, lanes in warp.parted.items():
            parting = self._partings.setdefault((branch, pc), Parting(branch, pc))
            in_beats = (lanes & self._taken_lanes(mask)).bit_count()
            parting.mask |= lanes
            parting.lanes += lanes.bit_count()
            parting.lanes_in_beats += in_beats
            self._code[branch].site.parted_lanes += in_beats

    def _access(self, cycle: int, core: int, record: list[int]) -> None:
        missed = self._stages[core].missed(cycle)
        if not (part := self._accesses[core].access(cycle, record, missed)):
            return
        code, event = part.execution.code, part.execution.event
        if core == 0:
            outcome = "miss" if missed else "write" if code.stores else "hit"
            flight = Flight(event.warp, pc=event.pc, mask=record[1])
            self._boxes.access(cycle, flight, None if part.is_shared else outcome)
        if part.is_shared and code.stores and (array := self._arrays[core]):
            words = record[len(trace.ACCESS.fields) :]
            fields = (of_warp(self._config, words[n:]) for n in (0, self._config.beat_lanes))
            array.store(part.places, part.size, *fields)

    def _write(self, cycle: int, core: int, record: list[int]) -> None:
        number, register, mask, *words = record
        values = of_warp(self._config, words)
        if producer := self._warps[core, number].producers.get(register):
            producer.event.end = cycle
        if register < 2 * FLOAT_BASE and (array := self._arrays[core]):
            array.write(number, register, mask, values)
        self._accesses[core].write(number, register, mask, values)

    def _copy(self, cycle: int, core: int, record: list[int]) -> None:
        # Here only the offset tells the memories apart. Arrays lie far above any shared one.
        self._recording.copied_lines += record[0] >= self._config.shared_bytes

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
            bank, word, slice_number, columns, *values = record
            array.row(cycle, bank, word, slice_number, columns, values)
            self._arrays[core] = None if array.done else array

    def _period(self, cycle: int) -> Period:
        recording, periods = self._recording, self._recording.periods
        while cycle >= len(periods) * recording.period_cycles:
            if len(periods) == MAX_PERIODS:
                periods[:] = (
                    Period(a.issues + b.issues, a.lanes + b.lanes, a.matrix_rows + b.matrix_rows)
                    for a, b in zip(periods[::2], periods[1::2], strict=True)
                )
                recording.period_cycles *= 2
            periods.append(Period())
        return periods[cycle // recording.period_cycles]
