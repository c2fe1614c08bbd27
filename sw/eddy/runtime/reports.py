"""Turns a launch that went wrong into an error in the user's terms."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from eddy.base.errors import Error, KernelFault, KernelTimeout, StuckHardware
from eddy.base.text import quoted
from eddy.compiler import Image
from eddy_arch import Config
from eddy_arch.faults import Fault, Trap
from eddy_arch.memory_map import ACCUMULATOR_BASE, IO_END
from eddy_arch.registers import WarpState
from eddy_arch.simt import LaneState
from eddy_arch.table import ISA

from .control import Descriptor, FaultRecord, WarpProbe
from .launch import Ending, Outcome
from .matrix_faults import (
    TEXELS_TOO_FAR,
    TILE_TOO_LARGE,
    explain_matrix_fault,
    explain_texels_fault,
)
from .watchdog import DEFAULT_CYCLES, DEFAULT_SECONDS

OUTPUT_LINES = 8
"""A fault's message ends with this many of the last lines printed."""

_WARP_STATES = {
    WarpState.RUNNING: "running",
    WarpState.AT_BLOCK_SYNC: "waiting at a block barrier",
    WarpState.AT_BAR: "waiting at a bar",
    WarpState.AT_WSPAWN: "waiting at a wspawn for the other warps to end",
    WarpState.DEADLOCKED: "deadlocked",
}
_LANE_STATES = {
    LaneState.RUNNABLE: "ready to go on",
    LaneState.AT_JOIN: "waiting at a join",
    LaneState.AT_WARP_SYNC: "waiting at a warp sync",
    LaneState.AT_BLOCK_SYNC: "waiting at a block barrier",
}


@dataclass(frozen=True)
class Report:
    name: str
    image: Image
    config: Config
    descriptor: Descriptor
    outcome: Outcome

    def error(self, limit: int | None, stdout: str) -> Error:
        if self.outcome.fault:
            return self._fault(self.outcome.fault, stdout)
        if self.outcome.ending is Ending.STUCK:
            return self._stuck()
        timeout = KernelTimeout("\n".join([self._why_timed_out(limit), *self._warps()]))
        timeout.stdout = stdout
        return timeout

    def _fault(self, fault: FaultRecord, stdout: str) -> KernelFault:
        if fault.kind is Fault.BUS_ERROR:
            error = KernelFault(f"{self.name}: memory answered an access with an AXI error")
            error.stdout = stdout
            return error
        lines = [f"{self.name}: {self._cause(fault)}", f"  in {self._culprit(fault)}"]
        lines.append(f"  at {self._place(fault.pc)}")
        if (line := self.image.source_line(fault.pc)) and line.text:
            lines.append(f"    {quoted(line.text)}")
        if stdout:
            lines += [
                "  after printing:",
                *(f"    {x}" for x in stdout.splitlines()[-OUTPUT_LINES:]),
            ]
        error = KernelFault("\n".join(lines))
        error.pc, error.location, error.stdout = fault.pc, self.image.locate(fault.pc), stdout
        if fault.kind not in (Fault.ILLEGAL_INSTRUCTION, Fault.TRAP, Fault.TILE_FORMAT):
            error.address = fault.address
        if self.outcome.culprit and not self.descriptor.bare:
            error.block, error.thread = self.outcome.culprit
        return error

    def _cause(self, fault: FaultRecord) -> str:
        address, word = f"address {fault.address:#010x}", self._word_at(fault.pc)
        match fault.kind:
            case Fault.MISALIGNED_ACCESS:
                return f"misaligned access to {address}; it must be a multiple of the access's size"
            case Fault.OUT_OF_RANGE if fault.address in self._accumulators:
                return (
                    f"load or store at {address}, which is in the accumulators; reach them only "
                    "through eddy::accumulators(array).load() and .store()"
                )
            case Fault.OUT_OF_RANGE:
                null = " (a null pointer?)" if fault.address < IO_END else ""
                return f"out-of-range access to {address}{null}"
            case Fault.SHARED_OUT_OF_RANGE if not self.descriptor.bare:
                return (
                    f"out-of-range access to {address}, past the block's "
                    f"{self.descriptor.shared_bytes} bytes of shared memory; check the index "
                    "and shared_mem"
                )
            case Fault.SHARED_OUT_OF_RANGE:
                return f"out-of-range access to {address}, past the end of shared memory"
            case Fault.STACK_OVERFLOW:
                return (
                    f"stack overflow at {address}: a thread has {self.config.stack_kib} KiB; "
                    "recurse less deeply, use smaller local arrays or raise stack_kib"
                )
            case Fault.BAD_JUMP:
                return f"jump to {address}, which is misaligned or out of range"
            case Fault.TRAP:
                return self._trap(self.image.trap_reason(fault.pc))
            case Fault.ILLEGAL_INSTRUCTION:
                return "illegal instruction" + ("" if word is None else f" {word:#010x}")
        if word is not None and ISA.find(word) is ISA["mcopy.tex"]:
            return explain_texels_fault(fault, self.descriptor, self.config)
        return explain_matrix_fault(fault, self.descriptor, self.config)

    @property
    def _accumulators(self) -> range:
        return range(ACCUMULATOR_BASE, ACCUMULATOR_BASE + self.descriptor.accumulator_bytes)

    def _trap(self, reason: Trap) -> str:
        if reason is Trap.SHUFFLE_TOO_WIDE:
            return (
                f"a shuffle's offset or width exceeds warpSize, which is {self.config.lanes} here; "
                'code that assumes 32 needs config="default", or lanes=32'
            )
        return {
            Trap.ASSERTION: "assertion failed",
            Trap.TILE_TOO_LARGE: TILE_TOO_LARGE,
            Trap.TEXELS_TOO_FAR: TEXELS_TOO_FAR,
            Trap.BAD_HANDLE: (
                "bad texture or surface: it is null, destroyed, not bound or of the other kind, or "
                "its array has been freed"
            ),
            Trap.OUTSIDE_SURFACE: (
                "access outside a surface; its x counts bytes, and cudaBoundaryModeClamp or "
                "cudaBoundaryModeZero allows any place"
            ),
        }.get(reason, "trap (ebreak or ecall)")

    def _word_at(self, pc: int) -> int | None:
        for segment in self.image.segments:
            if 0 <= (start := pc - segment.address) < len(segment.data):
                return int.from_bytes(segment.data[start : start + 4], "little")
        return None

    def _culprit(self, fault: FaultRecord) -> str:
        core, thread = divmod(fault.hart, self.config.threads)
        warp, lane = divmod(thread, self.config.lanes)
        hardware = f"core {core}, warp {warp}, lane {lane}"
        if self.descriptor.bare or not self.outcome.culprit:
            return f"thread {fault.hart} ({hardware})"
        return "block {}, thread {}, on {}".format(*self.outcome.culprit, hardware)

    def _place(self, pc: int) -> str:
        location = self.image.locate(pc)
        return f"{location} (pc {pc:#010x})" if location else f"pc {pc:#010x}"

    def _why_timed_out(self, limit: int | None) -> str:
        unit = "warp instructions" if self.outcome.cycles is None else "cycles"
        spent = f"{self.outcome.duration:,} {unit}"
        if self.outcome.ending is Ending.DEADLOCKED:
            return f"{self.name} is deadlocked after {spent}: its threads wait for each other"
        if limit is not None:
            return f"{self.name} did not finish within max_cycles={limit} ({spent} ran)"
        return (
            f"{self.name} was stopped after {spent}, at the default limit: no block started in "
            f"{DEFAULT_CYCLES * self.outcome.pace:,} {unit} or {DEFAULT_SECONDS} seconds of "
            "simulation; pass max_cycles if it needs longer"
        )

    def _stuck(self) -> StuckHardware:
        if stall := self.outcome.stall:
            what = (
                f"core {stall.core} stalled in the {stall.cause.stage} stage, and no instruction "
                f"issued for {stall.cycles:,} cycles ({stall.cause.name}: {stall.cause.meaning})"
            )
        else:
            what = "it did not obey an abort"
        summary = f"the hardware is stuck while running {self.name}: {what}"
        advice = "This is a fault of the RTL, not of the kernel. The device has been reset."
        error = StuckHardware("\n".join([summary, *self._warps(), advice]))
        error.stage = stall.cause.stage if stall else None
        return error

    def _warps(self) -> list[str]:
        """A line for the warps of a block that are in the same place."""
        groups = defaultdict[tuple[str, str], list[int]](list)
        for warp in self.outcome.warps:
            block = "" if self.descriptor.bare else f"block {warp.block} on "
            groups[f"{block}core {warp.core}", self._position(warp)].append(warp.warp)
        return [
            f"  {owner}, {numbered('warp', warps)}: {position}"
            for (owner, position), warps in groups.items()
        ]

    def _position(self, warp: WarpProbe) -> str:
        lanes = defaultdict[str, list[int]](list)
        for lane in warp.parked:
            if not lane.state.name == warp.state.name == "AT_BLOCK_SYNC" or lane.pc != warp.pc + 4:
                # A waiting lane goes on after the instruction that it waits at.
                pc = lane.pc if lane.state is LaneState.RUNNABLE else lane.pc - 4
                lanes[f"{_LANE_STATES[lane.state]} at {self._place(pc)}"].append(lane.lane)
        parts = [f"{_WARP_STATES[warp.state]} at {self._place(warp.pc)}"]
        parts += [f"    {numbered('lane', which)}: {where}" for where, which in lanes.items()]
        return "\n".join(parts)


def numbered(noun: str, numbers: list[int]) -> str:
    """Such as `warps 0-3, 7`."""
    return f"{noun}{'s' if len(numbers) > 1 else ''} {', '.join(_ranges(numbers))}"


def _ranges(numbers: list[int]) -> Iterable[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in run)
        yield f"{first}-{others[-1]}" if others else str(first)
