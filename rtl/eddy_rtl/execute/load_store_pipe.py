"""The load-store pipe: from a beat's operands to a request for the memory system."""

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.operations import MemoryOp

from ..lib import sets
from ..lib.words import registered
from ..ports import layouts, payloads
from ..ports.fields import ticket_of
from ..ports.layouts import pulses
from .address import AddressUnit
from .word_pairs import Pairing, Unpairing


class LoadStorePipe(wiring.Component):
    """Adds the immediate in one cycle, and translates and checks the pointers in the next.

    An instruction that faults must have no effect in any lane. So its beats wait in a queue until
    the last of them has been checked, and are then all sent, or all dropped.
    """

    work: stream.Interface
    highs: data.View
    launch: data.View
    request: stream.Interface
    answer: stream.Interface
    result: stream.Interface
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
                "highs": In(payloads.high_operands(config)),
                "launch": In(payloads.launch(config)),
                "request": Out(stream.Signature(layouts.memory_request(config))),
                "answer": In(stream.Signature(layouts.result(config))),  # From the memory system.
                "result": Out(stream.Signature(layouts.result(config))),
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
            request.ticket.double.eq(address.is_double),
            request.serial.eq(work.context.serial),
            requests.w_en.eq(checking),
            requests.w_data.eq(request),
            soundness.w_en.eq(checking & step.last),
            soundness.w_data.eq(~faulty & ~was_faulty),
            self.accessing.eq(soundness.w_en & soundness.w_data),
            self.contended.eq(sets.only(instruction.warp, config.warps, kept)),
        ]

        sound, beat = soundness.r_data, self.request
        if config.has_fp64:
            beat = self._doubles(m, checking & address.is_double)
        else:
            connect(m, flipped(self.answer), flipped(self.result))
        m.d.comb += [
            beat.valid.eq(soundness.r_rdy & sound),
            beat.p.eq(requests.r_data),
            self.returned.eq(soundness.r_rdy & (beat.ready | ~sound)),
            requests.r_en.eq(self.returned),
            soundness.r_en.eq(self.returned & ~beat.p.ticket.more),
            self.busy.eq(checking | requests.r_rdy),
        ]
        return m

    def _doubles(self, m: Module, joins: Value) -> stream.Interface:
        """Queues the high halves of a beat that `joins` the queue. Gives the queue's way out."""
        m.submodules.pairing = pairing = Pairing(self._config)
        m.submodules.unpairing = unpairing = Unpairing(self._config)
        connect(m, pairing.request, flipped(self.request))
        connect(m, flipped(self.answer), unpairing.answer)
        connect(m, unpairing.result, flipped(self.result))
        depth = layouts.queue_beats(self._config)
        m.submodules.high_halves = queue = SyncFIFO(width=pairing.high.shape().size, depth=depth)
        m.d.comb += [
            queue.w_en.eq(joins),
            queue.w_data.eq(
                registered(m, Cat(self.highs.b, self.highs.c), self.work.valid, "highs")
            ),
            queue.r_en.eq(self.returned & pairing.beat.p.ticket.double),
            pairing.high.eq(queue.r_data),
        ]
        return pairing.beat
