"""The texture unit, as the FPU's pipe sees it."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO, SyncFIFOBuffered
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.operations import TextureOp
from eddy_arch.trace import ARITHMETIC_TAGS

from ...execute.unit import ExecutionUnit
from ...lib import sets
from ...lib.pipeline import pipeline
from ...lib.ram import block_ram
from ...lib.words import named, registered
from ...ports import layouts
from ...ports.memory import texel_port, texture_port
from . import shapes
from .sampler import EVENTS, Sampler
from .sharer import SamplerSharer

FETCHES = TextureOp.FETCH, TextureOp.FETCH_FULL
FULL = TextureOp.SAMPLE_FULL, TextureOp.FETCH_FULL
LOOKUPS = TextureOp.SAMPLE, TextureOp.SAMPLE_FULL, *FETCHES
MOST_BEATS = 64
"""In the unit at once: enough to keep the samplers busy while they wait for memory."""


class TextureUnit(ExecutionUnit):
    """Each sampler has its share of a beat's lanes, and takes an active one in every cycle.

    The other instructions take a cycle a beat. They wait their turn in `order`, so a thread's
    operands are set before its lookup begins, and its components are read after that has ended.

    Beside a matrix unit, the first sampler also serves the copy engine, by the port `texels`.
    """

    operations = (TextureOp,)
    credits = 4
    sleeps = True

    memory: list[wiring.PureInterface]
    events: data.View
    texels: wiring.PureInterface

    @staticmethod
    def is_built(config: Config) -> bool:
        return config.has_textures

    def __init__(self, config: Config) -> None:
        events = data.StructLayout(dict.fromkeys(EVENTS, range(config.samplers + 1)))
        memory = Out(texture_port(config)).array(config.samplers)
        copies = {"texels": In(texel_port(config))} if config.has_texel_copies else {}
        super().__init__(config, memory=memory, events=Out(events), **copies)
        self.woken_by = [self.texels.waiting] if copies else []
        self._share = len(shapes.lane(config))
        self._rows = config.warps * config.beats
        self._waiting = data.StructLayout(
            {
                "ticket": layouts.ticket(config),
                "mask": config.beat_lanes,
                "op": len(self.request.p.op),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        samplers = [Sampler(self.config) for _ in self.memory]
        for number, sampler in enumerate(samplers):
            m.submodules[f"sampler_{number}"] = sampler
            connect(m, sampler.memory, flipped(self.memory[number]))
            m.d.comb += sampler.invalidate.eq(self.launch_begins)
        m.d.comb += [self.events[x].eq(sum(each.events[x] for each in samplers)) for x in EVENTS]

        depth = min(MOST_BEATS, ARITHMETIC_TAGS * self._rows)
        m.submodules.order = order = SyncFIFOBuffered(width=self._waiting.size, depth=depth)
        ports: list[Any] = [*samplers]
        if self.config.has_texel_copies:
            m.submodules.sharer = ports[0] = sharer = SamplerSharer(self.config)
            connect(m, flipped(self.texels), sharer.texels)
            connect(m, sharer.sampler_lookup, samplers[0].lookup)
            connect(m, samplers[0].answer, sharer.sampler_answer)
        self._deal(m, ports, order)
        self._answer(m, self._collect(m, ports), order)
        return m

    def _deal(self, m: Module, samplers: list[Sampler], order: Any) -> None:
        """Holds a lookup's beat until the samplers have taken all its lanes."""
        request = self.request.p
        left, taken = Signal.like(request.mask), Signal.like(request.mask)
        is_lookup, enters = request.op.matches(*LOOKUPS), self.request.valid & self.request.ready
        loads = named(m, enters & is_lookup)
        m.d.comb += [
            self.request.ready.eq(order.w_rdy & (~is_lookup | (left == taken))),
            order.w_en.eq(enters),
            order.w_data.eq(Cat(request.ticket, request.mask, request.op)),
        ]
        m.d.sync += left.eq(Mux(loads, request.mask, left & ~taken))

        held, row, operands = registered(m, request, loads, "held"), _row(request.ticket), []
        for lane, active in enumerate(request.mask):
            write, more = block_ram(m, f"operands_{lane}", 64, self._rows, row, loads)
            m.d.comb += [
                write.en.eq(enters & active & (request.op == TextureOp.SET)),
                write.addr.eq(row),
                write.data.eq(Cat(request.a[lane], request.b[lane])),
            ]
            operands.append(
                Cat(held.b[lane], held.c[lane], sets.when(held.op.matches(*FULL), more))
            )

        for number, lookup in enumerate(each.lookup for each in samplers):
            own = slice(number * self._share, (number + 1) * self._share)
            m.d.comb += [
                lookup.valid.eq(left[own].any()),
                lookup.p.lane.eq(sets.lowest(left[own])),
                lookup.p.operands.eq(Array(operands[own])[lookup.p.lane]),
                lookup.p.handle.eq(Array([*held.a][own])[lookup.p.lane] >> shapes.HANDLE_SHIFT),
                lookup.p.fetches.eq(held.op.matches(*FETCHES)),
                taken[own].eq(sets.when(lookup.ready, sets.only_lowest(left[own]))),
            ]

    def _collect(self, m: Module, samplers: list[Sampler]) -> list[SyncFIFO]:
        """A queue of answers for each lane. The samplers go on while other beats are answered."""
        queues: list[SyncFIFO] = []
        for answer in (each.answer for each in samplers):
            own = [SyncFIFO(width=128, depth=max(2, self.config.beats)) for _ in range(self._share)]
            m.d.comb += answer.ready.eq(Array(each.w_rdy for each in own)[answer.p.lane])
            for lane, queue in enumerate(own):
                m.submodules[f"answers_{len(queues)}"] = queue
                m.d.comb += [
                    queue.w_en.eq(answer.valid & (answer.p.lane == lane)),
                    queue.w_data.eq(answer.p.components),
                ]
                queues.append(queue)
        return queues

    def _answer(self, m: Module, answers: list[SyncFIFO], order: Any) -> None:
        """A lookup gives red, and keeps the other components for later instructions."""
        oldest, complete = self._waiting(order.r_data), stream.Signature(0).create()
        awaited = named(m, sets.when(oldest.op.matches(*LOOKUPS), oldest.mask))
        moves = pipeline(m, complete, self.result, stages=1)
        leaving, result = registered(m, oldest, moves, "leaving"), self.result.p
        m.d.comb += [
            complete.valid.eq(order.r_rdy & ~(awaited & ~Cat(x.r_rdy for x in answers)).any()),
            order.r_en.eq(complete.valid & complete.ready),
            result.ticket.eq(leaving.ticket),
            result.mask.eq(leaving.mask),
            result.last.eq(1),
        ]
        row = _row(oldest.ticket)
        for lane, (queue, value) in enumerate(zip(answers, result.value, strict=True)):
            write, others = block_ram(m, f"components_{lane}", 96, self._rows, row, moves)
            red = registered(m, queue.r_data[:32], moves, f"red_{lane}")
            m.d.comb += [
                queue.r_en.eq(order.r_en & awaited[lane]),
                write.en.eq(queue.r_en),
                write.addr.eq(row),
                write.data.eq(queue.r_data[32:]),
            ]
            with m.Switch(leaving.op):
                with m.Case(*LOOKUPS):
                    m.d.comb += value.eq(red)
                for number, op in enumerate((TextureOp.GREEN, TextureOp.BLUE, TextureOp.ALPHA)):
                    with m.Case(op):
                        m.d.comb += value.eq(others.word_select(number, 32))


def _row(ticket: data.View) -> Value:
    """Of a beat's threads, in the unit's RAMs."""
    return Cat(ticket.beat, ticket.warp)
