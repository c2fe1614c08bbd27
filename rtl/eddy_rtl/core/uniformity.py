"""Finds the values that are the same in every thread of a warp, with no help from the compiler."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.csrs import Csr
from eddy_arch.isa import OPERANDS
from eddy_arch.operations import Rounding, Unit
from eddy_arch.simt import STACK_POINTER

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..lib.words import named
from ..ports import layouts, payloads
from ..ports.fields import destination, extract, is_vote, sources, uses_sources, writes_csr
from ..ports.layouts import pulses


class Uniformity(wiring.Component):
    """Follows each warp's instructions in order, and knows where every register is. Combinational.

    A register has a word for each lane in the banks, and one more in the scalar registers. A table
    says which lanes find it in the scalar: all after a `scalar_result`, less those that have been
    written since. So a write to some lanes of a uniform value needs no copy of it for the others.

    An instruction is `uniform` if its active lanes find all its operands in the scalar registers,
    and must do the same with them. If it has a result, that must be for the whole warp.
    """

    decoded: stream.Interface
    mask: Signal
    launched: Signal
    vector_lanes: data.View
    scalar_sources: Signal
    vector_sources: Signal
    uniform: Signal
    scalar_result: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "decoded": In(pulses(payloads.instruction(config))),
                "mask": In(config.lanes),
                "launched": In(config.warps),
                "vector_lanes": Out(payloads.vector_lanes(config)),  # As in `payloads.plan`.
                "scalar_sources": Out(3),
                "vector_sources": Out(3),
                "uniform": Out(1),
                "scalar_result": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, instruction, form = self._config, self.decoded.p, self.decoded.p.form
        table = WarpTable(config.lanes, config.warps << layouts.register_bits(config))
        m.submodules.table = table

        def row(register: Value) -> Value:
            return Cat(register[: layouts.register_bits(config)], instruction.warp)

        used = uses_sources(instruction)
        for index, register in enumerate(sources(instruction)):
            in_scalar = named(m, Mux(register.any(), table.read(row(register)), -1))
            readers = sets.when(used[index], self.mask)
            m.d.comb += [
                self.vector_lanes[index].eq(readers & ~in_scalar),
                self.vector_sources[index].eq(self.vector_lanes[index].any()),
                self.scalar_sources[index].eq((readers & in_scalar).any()),
            ]

        written, whole = destination(instruction), self.mask.all()
        # Each lane's `sp` is checked against a stack of its own.
        fits = ~instruction.has_result | whole & (written != STACK_POINTER)
        agrees = form.lanewise & ~self.vector_sources.any() & ~self._may_round_differently(m)
        m.d.comb += [
            self.uniform.eq(agrees & fits),
            self.scalar_result.eq(instruction.has_result & fits & (agrees | is_vote(form))),
        ]
        left = named(m, Mux(self.scalar_result, -1, table.read(row(written)) & ~self.mask))
        table.write(row(written), left, self.decoded.valid & instruction.has_result)
        return m

    def _may_round_differently(self, m: Module) -> Value:
        """Each lane has its own `frm`. They are all zero until the warp writes one."""
        instruction, warps = self.decoded.p, self._config.warps
        word, form = instruction.word, instruction.form
        sets_mode = (form.unit == Unit.CSR) & writes_csr(word, form)
        sets_mode &= extract(word, OPERANDS["csr"]).matches(Csr.FRM, Csr.FCSR)
        have_set = Signal(warps)
        m.d.sync += have_set.eq(
            have_set & ~self.launched
            | sets.only(instruction.warp, warps, self.decoded.valid & sets_mode)
        )
        is_dynamic = form.rounds & (extract(word, OPERANDS["rm"]) == Rounding.DYN)
        return is_dynamic & sets.has(have_set, instruction.warp)
