"""Every thread's `fcsr`."""

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.operations import Rounding

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..ports import beats, layouts
from ..ports.layouts import FLAG_BITS, MODE_BITS, per_lane, pulses
from .csr import fcsr_port


class FloatCsrs(wiring.Component):
    """Reads take no cycle. Without an FPU they give zero.

    Flags accrue from each `result` of the FPU's pipe, and a warp that starts has none.
    """

    access: wiring.PureInterface
    collecting: Signal
    reserved_modes: Signal
    executing: data.View
    modes: data.View
    result: stream.Interface
    launched: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        beat = data.StructLayout({"warp": range(config.warps), "beat": range(config.beats)})
        super().__init__(
            {
                "access": In(fcsr_port(config)),  # By a CSR instruction.
                "collecting": In(range(config.warps)),
                "reserved_modes": Out(config.lanes),  # Of the warp `collecting`.
                "executing": In(beat),
                "modes": Out(per_lane(config, MODE_BITS)),  # Of the beat `executing`.
                "result": In(pulses(layouts.result(config))),
                "launched": In(config.warps),  # Warps that have just started.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        if self._config.fpu:
            self._modes(m)
            self._reserved_modes(m)
            self._flags(m)
        return m

    def _modes(self, m: Module) -> None:
        """A row for each beat."""
        config, access = self._config, self.access
        m.submodules.modes = table = WarpTable(self.modes.shape().size, config.warps * config.beats)
        row = Cat(access.warp, access.beat)
        m.d.comb += [
            self.modes.eq(table.read(self.executing.as_value())),
            Cat(each.mode for each in access.old).eq(table.read(row)),
        ]
        table.write(row, Cat(each.mode for each in access.new), access.write)
        table.clear(self.launched.replicate(config.beats))

    def _reserved_modes(self, m: Module) -> None:
        """A row for each warp: all its modes must be valid before any of its beats may execute."""
        config, access = self._config, self.access
        m.submodules.reserved = table = WarpTable(config.lanes, config.warps)
        lanes, of_beat = Signal(config.lanes), Cat(each.mode > Rounding.RMM for each in access.new)
        m.d.comb += [
            self.reserved_modes.eq(table.read(self.collecting)),
            lanes.eq(table.read(access.warp)),
            beats.part(config, lanes, access.beat).eq(of_beat),
        ]
        table.write(access.warp, lanes, access.write)
        table.clear(self.launched)

    def _flags(self, m: Module) -> None:
        """A row for each beat."""
        config, access, result = self._config, self.access, self.result.p
        bits = per_lane(config, FLAG_BITS).size
        m.submodules.flags = table = WarpTable(bits, config.warps * config.beats)
        own, other = Cat(result.ticket.warp, result.ticket.beat), Cat(access.warp, access.beat)
        raised = Cat(map(sets.when, result.mask, result.flags))
        table.write(own, table.read(own) | raised, self.result.valid & ~result.ticket.scalar)
        table.write(other, Cat(each.flags for each in access.new), access.write)
        table.clear(self.launched.replicate(config.beats))

        flags = table.read(other)
        if config.has_scalar_registers:
            flags |= self._common_flags(m).replicate(config.beat_lanes)
        m.d.comb += Cat(each.flags for each in access.old).eq(flags)

    def _common_flags(self, m: Module) -> Value:
        """Those that scalar results raised, for all lanes of the beat that is accessed.

        A write of the beat's flags has taken them into account, and so clears them for that beat.
        """
        config, access, ticket = self._config, self.access, self.result.p.ticket
        m.submodules.common_flags = table = WarpTable(FLAG_BITS * config.beats, config.warps)
        raised = self.result.p.flags[0].replicate(config.beats)
        table.write(
            ticket.warp, table.read(ticket.warp) | raised, self.result.valid & ticket.scalar
        )

        old = table.read(access.warp)
        left = Signal.like(old)
        m.d.comb += [left.eq(old), beats.part(config, left, access.beat).eq(0)]
        table.write(access.warp, left, access.write)
        table.clear(self.launched)
        return beats.part(config, old, access.beat)
