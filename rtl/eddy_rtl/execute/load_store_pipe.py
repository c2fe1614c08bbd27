"""The load-store pipe: from a beat's operands to a request for the memory system."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import MemoryOp

from ..lib import sets
from ..lib.words import registered
from ..ports import layouts, payloads
from ..ports.fields import ticket_of
from ..ports.layouts import pulses
from .address import AddressUnit


class LoadStorePipe(wiring.Component):
    """Adds the immediate in one cycle, and translates and checks the pointers in the next.

    An instruction that faults must have no effect in any lane. So its beats wait in a queue until
    the last of them has been checked, and are then all sent, or all dropped.
    """

    work: stream.Interface
    launch: data.View
    request: stream.Interface
    returned: Signal
    accessing: Signal
    contended: Signal
    verdict: stream.Interface
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "work": In(pulses(payloads.work(config))),
                "launch": In(payloads.launch(config)),
                "request": Out(stream.Signature(layouts.memory_request(config))),
                "returned": Out(1),  # A beat leaves the queue.
                "accessing": Out(1),  # An instruction has been found sound.
                "contended": Out(config.warps),  # It is an atomic whose result is kept.
                "verdict": Out(pulses(payloads.verdict(config))),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, verdict = self._config, self.verdict.p
        added = Signal.like(self.work.p)
        m.d.comb += added.eq(self.work.p)
        for pointer, base in zip(added.a, self.work.p.a, strict=True):
            m.d.comb += pointer.eq(base + self.work.p.context.immediate)
        checking, work = Signal(), registered(m, added, self.work.valid)
        m.d.sync += checking.eq(self.work.valid)

        m.submodules.address = address = AddressUnit(config)
        instruction, step = work.context.instruction, work.step
        m.d.comb += [
            address.work.eq(work),
            address.launch.eq(self.launch),
            self.verdict.valid.eq(checking),
            verdict.addresses.eq(work.a),
            verdict.kinds.eq(address.faults),
            verdict.mask.eq(step.mask),
            verdict.beat.eq(step.beat),
            verdict.warp.eq(instruction.warp),
            verdict.pc.eq(instruction.pc),
        ]
        faulty = (step.mask & Cat(fault.any() for fault in address.faults)).any()
        was_faulty = Signal()
        with m.If(checking):
            m.d.sync += was_faulty.eq((was_faulty | faulty) & ~step.last)

        request, depth = Signal.like(address.request), layouts.queue_beats(config)
        m.submodules.requests = requests = SyncFIFO(width=request.shape().size, depth=depth)
        m.submodules.soundness = soundness = SyncFIFO(width=1, depth=depth)
        kept = checking & (request.op >= MemoryOp.LR) & request.ticket.register.any()
        m.d.comb += [
            request.eq(address.request),
            request.ticket.eq(ticket_of(work)),
            request.serial.eq(work.context.serial),
            requests.w_en.eq(checking),
            requests.w_data.eq(request),
            soundness.w_en.eq(checking & step.last),
            soundness.w_data.eq(~faulty & ~was_faulty),
            self.accessing.eq(soundness.w_en & soundness.w_data),
            self.contended.eq(sets.only(instruction.warp, config.warps, kept)),
        ]

        sound = soundness.r_data
        m.d.comb += [
            self.request.valid.eq(soundness.r_rdy & sound),
            self.request.p.eq(requests.r_data),
            self.returned.eq(soundness.r_rdy & (self.request.ready | ~sound)),
            requests.r_en.eq(self.returned),
            soundness.r_en.eq(self.returned & ~self.request.p.ticket.more),
            self.busy.eq(checking | requests.r_rdy),
        ]
        return m
