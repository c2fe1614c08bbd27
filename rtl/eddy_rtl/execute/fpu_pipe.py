"""The FPU's pipe: hands each beat to its unit, and merges the units' results."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.isa import OPERANDS
from eddy_arch.operations import Rounding
from eddy_arch.trace import ARITHMETIC_TAGS

from ..lib import sets
from ..lib.sleep import may_sleep
from ..lib.words import named
from ..ports import beats, layouts, payloads
from ..ports.fields import extract, ticket_of
from ..ports.layouts import MODE_BITS, per_lane, pulses
from .multiply_add import MultiplyAdd
from .unit import ExecutionUnit

PATIENCE = 8
"""Cycles that a slower unit's result yields to multiply-adds before it asks for a gap in them."""


class FpuPipe(wiring.Component):
    """Takes a beat every cycle, and gives at most one `result`, which commit cannot refuse.

    The first of `units` is the multiply-add unit. Each other one has a queue in front of it.
    """

    work: stream.Interface
    highs: data.View
    modes: data.View
    due: stream.Interface
    result: stream.Interface
    returned: Signal
    pause: Signal
    verdict: stream.Interface
    launch_begins: Signal
    busy: Signal

    def __init__(self, config: Config, units: Sequence[type[ExecutionUnit]]) -> None:
        self._config, self.units = config, [kind(config) for kind in units]
        super().__init__(
            {
                "work": In(pulses(payloads.work(config))),
                "highs": In(payloads.high_operands(config)),
                "modes": In(per_lane(config, MODE_BITS)),  # The `frm` of each lane of `work`.
                "due": Out(pulses(layouts.ticket(config))),  # Of the next cycle's `result`.
                "result": Out(pulses(layouts.result(config))),
                "returned": Out(len(units)),  # The units that take a beat from their queue.
                "pause": Out(1),  # Asks for a cycle with no `work`.
                # Lanes whose rounding mode is invalid.
                "verdict": Out(pulses(payloads.verdict(config))),
                "launch_begins": In(1),  # In a queue. One by `START` is a reset.
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, work = self._config, self.work.p
        form = work.context.instruction.form
        request = Signal(layouts.arithmetic(config))
        sends = named(m, self.work.valid & self._rounding(m, request.rounding))
        m.d.comb += [
            request.ticket.eq(ticket_of(work)),
            request.unit.eq(form.unit),
            request.op.eq(form.op),
            request.mask.eq(work.step.mask),
            *(request[name].eq(work[name]) for name in "abc"),
        ]

        first, *others = units = self.units
        assert isinstance(first, MultiplyAdd)
        names = [_name(type(unit), index) for index, unit in enumerate(units)]
        begins = Signal(init=1)  # A unit that sleeps misses a reset, and so is told of it.
        m.d.sync += begins.eq(self.launch_begins)
        for name, unit in zip(names, units, strict=True):
            m.submodules[name] = unit
            m.d.comb += unit.launch_begins.eq(begins)
            if unit.sleeps:
                works = begins | unit.request.valid | self._owes(m, unit)
                may_sleep(m, name, awake=reduce(or_, unit.woken_by, works))
        m.d.comb += [
            first.request.valid.eq(sends & (form.fpu_unit == 0)),
            first.request.p.eq(request),
        ]
        for index, unit in enumerate(others, 1):
            own = request if unit.operand_bits == 32 else self._with_highs(m, request)
            queue = SyncFIFO(width=own.shape().size, depth=unit.credits * config.beats)
            m.submodules[f"{names[index]}_queue"] = queue
            m.d.comb += [
                queue.w_en.eq(sends & (form.fpu_unit == index)),
                queue.w_data.eq(own),
                unit.request.valid.eq(queue.r_rdy),
                unit.request.p.eq(queue.r_data),
                queue.r_en.eq(unit.request.ready),
                self.returned[index].eq(unit.request.valid & unit.request.ready),
            ]
        self._merge(m, first, others)

        in_flight = Signal(range(config.warps * ARITHMETIC_TAGS * config.beats + 1))
        ticket = self.result.p.ticket
        finishes = self.result.valid & (ticket.double == ticket.second)
        m.d.sync += in_flight.eq(in_flight + sends - finishes)
        m.d.comb += self.busy.eq(in_flight.any())
        return m

    def _owes(self, m: Module, unit: ExecutionUnit) -> Value:
        config, request, result = self._config, unit.request, unit.result
        owed = Signal(range(config.warps * ARITHMETIC_TAGS * config.beats + 1))
        m.d.sync += owed.eq(owed + (request.valid & request.ready) - (result.valid & result.ready))
        return owed.any()

    def _with_highs(self, m: Module, request: data.View) -> data.View:
        """The `request` for a unit that takes doubles."""
        wide = Signal(layouts.arithmetic(self._config, 64))
        for name, _ in wide.shape():
            if name in self.highs.shape().members:
                m.d.comb += wide[name].eq(Cat(zip(request[name], self.highs[name], strict=True)))
            else:
                m.d.comb += wide[name].eq(request[name])
        return wide

    def _rounding(self, m: Module, modes: Value) -> Value:
        """Gives each lane its mode. Says whether all active lanes of the warp have a valid one."""
        config, context, step = self._config, self.work.p.context, self.work.p.step
        instruction, verdict = context.instruction, self.verdict.p
        field = extract(instruction.word, OPERANDS["rm"])
        asked = Mux(instruction.form.rounds, field, Rounding.RNE)
        is_dynamic = asked == Rounding.DYN
        is_reserved = (asked > Rounding.RMM).replicate(config.lanes)
        wrong = Mux(is_dynamic, context.reserved_modes, is_reserved)
        invalid = named(m, context.group.mask & wrong)
        m.d.comb += [
            modes.eq(Mux(is_dynamic, self.modes, asked.replicate(config.beat_lanes))),
            self.verdict.valid.eq(self.work.valid),
            *(kind.eq(Fault.ILLEGAL_INSTRUCTION) for kind in verdict.kinds),
            verdict.mask.eq(beats.part(config, invalid, step.beat)),
            verdict.beat.eq(step.beat),
            verdict.warp.eq(instruction.warp),
            verdict.pc.eq(instruction.pc),
        ]
        return ~invalid.any()

    def _merge(self, m: Module, first: MultiplyAdd, others: Sequence[ExecutionUnit]) -> None:
        """The `others` take turns in the cycles for which `first` has nothing due."""
        taken = Signal(layouts.result(self._config), reset_less=True)
        turn = Signal(range(len(others)))
        offered = Cat(unit.result.valid for unit in others)
        m.d.comb += [self.due.valid.eq(first.due.valid), self.due.p.eq(first.due.p)]
        for index, unit in enumerate(others):
            m.d.comb += unit.result.ready.eq(~first.due.valid & (turn == index))
            with m.If(unit.result.valid & unit.result.ready):
                m.d.comb += [self.due.valid.eq(1), self.due.p.eq(unit.result.p.ticket)]
                m.d.sync += taken.eq(unit.result.p)
        with m.If(offered.any() & ~(first.due.valid & sets.has(offered, turn))):
            m.d.sync += turn.eq(sets.next_after(offered, turn))

        m.d.sync += self.result.valid.eq(self.due.valid)
        m.d.comb += self.result.p.eq(Mux(first.result.valid, first.result.p, taken))

        yielded = Signal(range(PATIENCE))
        m.d.sync += [
            yielded.eq(Mux(first.due.valid & offered.any(), yielded + 1, 0)),
            self.pause.eq(yielded == PATIENCE - 1),
        ]


def _name(kind: type, index: int) -> str:
    """`Divider` is `divider_1` in waves and reports."""
    return f"{re.sub(r'(?<=[a-z])(?=[A-Z])', '_', kind.__name__).lower()}_{index}"
