"""Compares what the probe shows of a stopped launch with the model."""

from collections.abc import Iterator

from eddy.model.csr import thread_position
from eddy.model.machine import Machine
from eddy.runtime.control import Control
from eddy_arch.registers import WarpState
from eddy_arch.simt import LaneState


def differences(machine: Machine, control: Control, settled: bool) -> Iterator[str]:
    """What is wrong, as text. Unless the warps had `settled`, some may have been about to go on."""
    live = [warp for core in machine.cores for warp in core.live_warps()]
    probes = control.live_warps()
    if machine.launch.bare and not settled:
        # The model starts all the warps of a `wspawn` at once.
        live = [w for w in live if (w.core, w.number) in {(p.core, p.warp) for p in probes}]
    rtl = [(p.core, p.warp, p.block, p.pc, settled and p.state) for p in probes]
    model = [(w.core, w.number, w.block.position, w.pc, settled and w.state) for w in live]
    if rtl != model:
        yield f"the probe shows the warps {rtl}, not {model}"
        return
    for warp, probe in zip(live, probes, strict=True):
        lanes = [lane for lane in range(warp.lanes) if warp.live >> lane & 1]
        for lane in lanes:
            yield from identity(machine, control, warp.first_hart + lane)
        shown = {p.lane: (p.state, p.pc) for p in probe.parked}
        if warp.state in (WarpState.RUNNING, WarpState.DEADLOCKED):
            # Lanes of the mask are left out, and a waiting lane cannot be one of those.
            places = {lane: warp.lane(lane) for lane in lanes}
            places = {
                n: at for n, at in places.items() if n in shown or at[0] != LaneState.RUNNABLE
            }
            if shown != places:
                yield f"the probe shows the lanes {shown}, not {places}"


def identity(machine: Machine, control: Control, hart: int) -> Iterator[str]:
    """The same for the block and thread of one hart, as the report of a fault names them."""
    core, thread = divmod(hart, machine.config.threads)
    number, lane = divmod(thread, machine.config.lanes)
    warp = machine.cores[core].warps[number]
    model = warp.block.position, tuple(thread_position(machine, warp, lane))
    if (rtl := control.identify(hart)) != model:
        yield f"the probe says that hart {hart} is block and thread {rtl}, not {model}"
