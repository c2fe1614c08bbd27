"""Joins the matrix unit to a core's pipeline."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config
from eddy_arch.matrix import COMMANDS, WAITS
from eddy_arch.operations import Unit

from ..lib import sets
from ..matrix import EVENTS, MatrixUnit
from ..matrix import layouts as matrix_layouts
from ..ports import layouts, payloads
from ..ports.fields import ticket_of
from ..ports.layouts import pulses

PARKING = (*COMMANDS, *WAITS)
"""These steer, as control instructions do, so that nothing of their warp is fetched behind them."""


class MatrixLink(wiring.Component):
    """Hands the unit its share of each `outcome`, and keeps the set of warps that it `parked`.

    Without a unit, every output says that there is nothing to wait for, and `memory` and `records`
    are not there. `texels` is there only beside a texture unit.
    """

    outcome: stream.Interface
    launch: data.View
    core: Signal
    accessing: Signal
    halt: Signal
    dropped: Signal
    parked: Signal
    busy: Signal
    quiet: Signal
    fault: data.View
    result: stream.Interface
    events: data.View
    memory: Any
    records: Any
    texels: Any

    def __init__(self, config: Config, array: type | None) -> None:
        self._config = config
        self._unit = MatrixUnit(config, array) if config.matrix_dim else None
        members = {
            "outcome": In(pulses(payloads.outcome(config))),
            "launch": In(payloads.launch(config)),
            "core": In(range(config.cores)),
            "accessing": In(1),  # A load or store has been found sound.
            "halt": In(1),  # Drops every command.
            "dropped": In(config.warps),
            "parked": Out(config.warps),  # Warps that wait for a command.
            "busy": Out(config.warps),  # Warps that have a command in flight.
            "quiet": Out(1, init=1),
            "fault": Out(payloads.fault(config)),
            # Of a load from the accumulators.
            "result": Out(stream.Signature(layouts.result(config))),
            "events": Out(data.StructLayout(dict.fromkeys(EVENTS, 1))),
        }
        self._passed_on = ["memory", "records", *["texels"] * config.has_texel_copies]
        if self._unit:
            members |= {name: self._unit.signature.members[name] for name in self._passed_on}
        super().__init__(members)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        if not (unit := self._unit):
            return m
        m.submodules.unit = unit
        for name in *self._passed_on, "result":
            connect(m, getattr(unit, name), flipped(getattr(self, name)))
        m.d.comb += [
            unit.accessing.eq(self.accessing),
            unit.stop.eq(self.halt),
            self.busy.eq(unit.busy),
            self.quiet.eq(unit.quiet),
            self.events.eq(unit.events),
        ]

        outcome, form = self.outcome.p, self.outcome.p.context.instruction.form
        origin = self._origin(m)
        executes = self.outcome.valid & ~outcome.step.gathers
        given, move = unit.instruction, unit.move
        m.d.comb += [
            given.valid.eq(executes & outcome.step.last & (form.unit == Unit.MATRIX)),
            given.p.op.eq(form.op),
            given.p.descriptor.eq(outcome.scalars),
            given.p.origin.eq(origin),
            move.valid.eq(executes & (form.unit == Unit.ACCUMULATOR)),
            move.p.op.eq(form.op),
            move.p.pointer.eq(outcome.scalars[0]),
            move.p.data.eq(outcome.b),
            move.p.mask.eq(outcome.step.mask),
            move.p.accumulators.eq(origin.accumulators),
            move.p.ticket.eq(ticket_of(outcome)),
        ]
        parking = form.op.matches(*matrix_layouts.built(self._config, PARKING))
        parks = sets.only(origin.warp, self._config.warps, given.valid & parking)
        m.d.sync += self.parked.eq(self.parked & ~unit.released & ~self.dropped | parks)

        with m.If(unit.fault.valid):
            self._blame(m, unit.fault.p.kind, unit.fault.p.address, unit.fault.p.origin)
        with m.Else():
            self._blame(m, sets.when(move.valid, unit.move_fault), move.p.pointer, origin)
        return m

    def _origin(self, m: Module) -> data.View:
        context, origin = self.outcome.p.context, Signal(matrix_layouts.origin(self._config))
        m.d.comb += [
            origin.pc.eq(payloads.address_of(context.instruction.pc)),
            origin.warp.eq(context.instruction.warp),
            origin.lane.eq(sets.highest(context.group.mask)),
            origin.shared_base.eq(context.place.shared_base),
            origin.shared_bytes.eq(self.launch.shared_bytes),
            origin.accumulators.base.eq(context.place.accumulator_base),
            origin.accumulators.bytes.eq(self.launch.accumulator_bytes),
        ]
        return origin

    def _blame(self, m: Module, kind: Value, address: Value, origin: data.View) -> None:
        m.d.comb += [
            self.fault.kind.eq(kind),
            self.fault.address.eq(address),
            self.fault.pc.eq(origin.pc),
            self.fault.hart.eq(Cat(origin.lane, origin.warp, self.core)),
        ]
