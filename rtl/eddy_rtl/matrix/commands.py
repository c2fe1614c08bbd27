"""From a warp's descriptors to a checked command."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.matrix import COMMANDS, COPIES, ORIGIN_BITS, SLOTS, TEXEL_FORMATS, Slot
from eddy_arch.operations import MatrixOp

from ..lib import sets
from ..lib.ram import block_ram
from ..lib.words import registered
from ..ports.layouts import pulses
from . import layouts
from .checker import Checker
from .walker import format_is

SLOT_BITS = max(Slot).bit_length()
ACCESS_BITS = 8
"""Counts more memory instructions than a core's queues hold."""


class Commands(wiring.Component):
    """Keeps every warp's descriptors, and builds one command at a time from them.

    A warp that gives a command stands in line, parked, until its queue has room. Its descriptors
    are then checked in turn, four cycles each, and it is `released` or the command is a `fault`.

    `accessing` pulses as the core executes a load, store or atomic, and `settled` as one has taken
    effect. A command is held until those that came before it have.
    """

    instruction: stream.Interface
    accessing: Signal
    settled: Signal
    copy: stream.Interface
    multiply: stream.Interface
    owner: Signal
    released: Signal
    fault: stream.Interface
    idle: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "instruction": In(pulses(layouts.instruction(config))),
                "accessing": In(1),
                "settled": In(1),
                "copy": Out(stream.Signature(layouts.copy(config))),
                "multiply": Out(stream.Signature(layouts.multiply(config))),
                "owner": Out(range(config.warps)),
                "released": Out(config.warps),
                "fault": Out(pulses(layouts.fault(config))),
                "idle": Out(1),  # No warp stands in line.
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, multiply = self._config, self.multiply.payload
        is_copy, slot = Signal(), Signal(Slot)
        copiers, multipliers = self._line(m, "copiers", True), self._line(m, "multipliers", False)
        next_slot = Signal(Slot)
        tile, origin, is_variant = self._storage(m, next_slot)
        m.d.comb += next_slot.eq(slot)
        m.d.sync += slot.eq(next_slot)

        m.submodules.checker = checker = Checker(config)
        m.d.comb += [
            checker.tile.eq(tile),
            checker.slot.eq(slot),
            checker.is_copy.eq(is_copy),
            checker.origin.eq(origin),
            checker.so_far.eq(multiply),
            self.fault.payload.kind.eq(checker.fault),
            self.fault.payload.origin.eq(origin),
            self.fault.payload.address.eq(
                Mux(checker.fault == Fault.TILE_FORMAT, tile.format, tile.address)
            ),
        ]
        if config.has_texel_copies:
            m.d.comb += checker.copies_texels.eq(is_copy & is_variant)

        accesses, earlier = Signal(ACCESS_BITS), Signal(ACCESS_BITS)
        m.d.sync += [
            accesses.eq(accesses + self.accessing - self.settled),
            earlier.eq(earlier - (self.settled & earlier.any())),
            multiply.accumulators.eq(origin.accumulators),
            multiply.overwrite.eq(is_variant),
            self.released.eq(0),
        ]
        waited = Signal(range(Checker.latency + 2))

        with m.FSM():
            with m.State("choose"):
                may_copy = copiers.r_rdy & self.copy.ready
                may_multiply = multipliers.r_rdy & self.multiply.ready
                copies = may_copy & (~may_multiply | ~is_copy)
                m.d.comb += [
                    copiers.r_en.eq(copies),
                    multipliers.r_en.eq(may_multiply & ~copies),
                    next_slot.eq(Slot.A),
                    self.idle.eq(~copiers.r_rdy & ~multipliers.r_rdy),
                ]
                with m.If(may_copy | may_multiply):
                    m.d.sync += [
                        self.owner.eq(Mux(copies, copiers.r_data, multipliers.r_data)),
                        is_copy.eq(copies),
                        earlier.eq(accesses - self.settled),
                    ]
                    m.next = "fetch"

            with m.State("fetch"):
                m.next = "check"

            with m.State("check"):
                m.d.sync += waited.eq(waited + 1)
                with m.If(waited == Checker.latency + 1):
                    m.d.sync += waited.eq(0)
                    self._keep(m, slot, tile, checker)
                    if config.has_texel_copies:
                        self._keep_texels(m, slot, tile, checker)
                    scaled = format_is(tile.format, config.formats, lambda each: each.is_scaled)
                    following = slot + Mux(scaled | ~slot.matches(Slot.A, Slot.B), 1, 2)
                    m.d.comb += next_slot.eq(Mux(is_copy, Slot.TARGET, following))
                    with m.If(checker.fault != Fault.NONE):
                        m.d.comb += self.fault.valid.eq(1)
                        m.next = "choose"
                    with m.Elif(slot == Slot.TARGET):
                        m.next = "queue"

            with m.State("queue"), m.If(earlier == 0):
                m.d.comb += [self.copy.valid.eq(is_copy), self.multiply.valid.eq(~is_copy)]
                m.d.sync += self.released.eq(sets.only(self.owner, config.warps))
                m.next = "choose"
        return m

    def _line(self, m: Module, name: str, for_copy: bool) -> fifo.SyncFIFO:
        """The warps that wait for room in one queue. A warp is there at most once."""
        given = self.instruction.payload
        line = fifo.SyncFIFO(width=max(len(self.owner), 1), depth=self._config.warps)
        m.submodules[name] = line
        commands = layouts.built(self._config, COMMANDS)
        joins = given.op.matches(*(op for op in commands if (op in COPIES) == for_copy))
        m.d.comb += [
            line.w_en.eq(self.instruction.valid & joins),
            line.w_data.eq(given.origin.warp),
        ]
        return line

    def _storage(self, m: Module, slot: Signal) -> tuple[data.View, data.View, Value]:
        """Stores what instructions give. The owner's descriptor follows `slot` by two cycles.

        Each queue takes two commands. The last value tells them apart: it is set for a multiply
        that overwrites, and for a copy of texels.
        """
        config, given = self._config, self.instruction.payload
        width, depth = layouts.DESCRIPTOR.size, config.warps << SLOT_BITS
        write, word = block_ram(m, "descriptors", width, depth, Cat(slot, self.owner))
        with m.Switch(given.op):
            for op in layouts.built(config, SLOTS):
                with m.Case(op):
                    m.d.comb += write.en.eq(self.instruction.valid)
                    m.d.comb += write.addr.eq(given.origin.warp << SLOT_BITS | SLOTS[op])
        m.d.comb += write.data.eq(given.descriptor)
        tile = registered(m, layouts.DESCRIPTOR(word))

        origin = layouts.origin(config)
        variants = layouts.built(config, (MatrixOp.MULTIPLY, MatrixOp.COPY_TEXELS))
        write, word = block_ram(m, "origins", origin.size + 1, config.warps, self.owner)
        m.d.comb += [
            write.en.eq(self.instruction.valid),
            write.addr.eq(given.origin.warp),
            write.data.eq(Cat(given.origin, given.op.matches(*variants))),
        ]
        return tile, origin(word[:-1]), word[-1]

    def _keep(self, m: Module, slot: Signal, tile: data.View, checker: Checker) -> None:
        """Puts a descriptor in its place in both kinds of command."""
        copy, multiply = self.copy.payload, self.multiply.payload

        def keep_side(side: data.View) -> None:
            m.d.sync += [
                side.offset.eq(checker.offset),
                side.stride.eq(tile.stride),
                side.rows.eq(tile.rows),
                side.bytes.eq(checker.row_bytes),
                side.shared.eq(checker.shared),
            ]

        def keep_operand(operand: data.View, across: Value) -> None:
            m.d.sync += [
                operand.offset.eq(checker.offset),
                operand.stride.eq(tile.stride),
                operand.length.eq(Mux(across, tile.columns, tile.rows)),
                operand.format.eq(tile.format),
                operand.across.eq(across),
            ]

        with m.Switch(slot):
            with m.Case(Slot.A):
                keep_side(copy.source)
                keep_operand(multiply.a, tile.transposed)
                m.d.sync += multiply.depth.eq(Mux(tile.transposed, tile.rows, tile.columns))
            with m.Case(Slot.B):
                keep_operand(multiply.b, ~tile.transposed)
            for scales, operand in ((Slot.A_SCALES, multiply.a), (Slot.B_SCALES, multiply.b)):
                with m.Case(scales):
                    m.d.sync += operand.scales_offset.eq(checker.offset)
                    m.d.sync += operand.scales_stride.eq(tile.stride)
            with m.Case(Slot.TARGET):
                keep_side(copy.target)
                group_bits = (4 * self._config.matrix_dim).bit_length() - 1
                m.d.sync += multiply.target.eq(checker.offset[group_bits:])
                m.d.sync += multiply.stride.eq(tile.stride[group_bits:])

    def _keep_texels(self, m: Module, slot: Signal, tile: data.View, checker: Checker) -> None:
        """Reads A as `eddy_arch.matrix.TexelSource` does, and overrules `_keep` for such a copy."""
        source, texel = self.copy.payload.source, self.copy.payload.texel
        with m.If(slot == Slot.A):
            m.d.sync += [
                texel.wanted.eq(checker.copies_texels),
                texel.place.handle.eq(checker.offset),
                texel.place.x.eq(tile.stride[:ORIGIN_BITS].as_signed()),
                texel.place.y.eq(tile.stride[ORIGIN_BITS:].as_signed()),
                texel.place.layer.eq(tile.rows),
                texel.place.level.eq(tile.format),
                checker.log_components.eq(tile.columns[1:3]),
            ]
        with m.Elif(checker.copies_texels):
            sizes = ([x for x in TEXEL_FORMATS if x.bits > n] for n in (8, 16))
            wider = (tile.format.matches(*each) for each in sizes)
            m.d.sync += [
                texel.conversion.format.eq(tile.format),
                texel.conversion.log_bytes.eq(checker.log_components + sum(wider)),
                source.offset.eq(0),
                source.stride.eq(0),
                source.rows.eq(tile.rows),
                source.bytes.eq(checker.row_bytes),
            ]
