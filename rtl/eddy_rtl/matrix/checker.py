"""Decides whether a command may use a descriptor."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import MAX_ROWS, TEXEL_COMPONENTS, TEXEL_FORMATS, Slot
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

from ..lib.words import registered
from . import layouts
from .walker import bytes_of, format_is


class Checker(wiring.Component):
    """Once its inputs have stood still for `latency` cycles, the outputs hold.

    `so_far` is the multiply as the descriptors before `slot` have made it. `offset` counts from the
    start of the tile's memory, and so includes the block's base in shared memory. If a command
    `copies_texels`, its A names a texture, and each texel gives 2 ** `log_components` elements.
    """

    tile: data.View
    slot: Signal
    is_copy: Signal
    origin: data.View
    so_far: data.View
    copies_texels: Signal
    log_components: Signal
    fault: Signal
    offset: Signal
    shared: Signal
    row_bytes: Signal

    latency = 2

    def __init__(self, config: Config) -> None:
        self._config = config
        texels = {"copies_texels": In(1), "log_components": In(2)}
        super().__init__(
            {
                "tile": In(layouts.DESCRIPTOR),
                "slot": In(Slot),
                "is_copy": In(1),
                "origin": In(layouts.origin(config)),
                "so_far": In(layouts.multiply(config)),
                **(texels if config.has_texel_copies else {}),
                "fault": Out(Fault),
                "offset": Out(config.offset_bits),
                "shared": Out(1),
                "row_bytes": Out(layouts.ROW_BYTES_BITS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, tile, origin = self._config, self.tile, self.origin
        accumulators = ~self.is_copy & (self.slot == Slot.TARGET)
        shared = ~accumulators & (~self.is_copy | (tile.address >= SHARED_BASE))
        if config.has_texel_copies:
            shared = Mux(self.copies_texels, self.slot == Slot.TARGET, shared)

        start = Mux(accumulators, ACCUMULATOR_BASE, Mux(shared, SHARED_BASE, MEMORY_BASE))
        size = Mux(shared, origin.shared_bytes, config.heap_bytes)
        size = registered(m, Mux(accumulators, origin.accumulators.bytes, size))
        within = registered(m, (tile.address - start)[:32])
        row_bytes = Mux(accumulators, 4 * tile.columns, bytes_of(tile.columns, tile.format, Format))
        to_last_row = registered(m, (tile.rows - 1)[: len(tile.rows)] * tile.stride)
        m.d.sync += [
            self.row_bytes.eq(row_bytes),
            self.shared.eq(shared),
            self.offset.eq(within + Mux(self.shared, origin.shared_base, 0)),
        ]
        empty = (tile.rows == 0) | (tile.columns == 0)
        outside = (within + self.row_bytes + to_last_row > size) & ~empty
        if config.has_texel_copies:
            is_no_handle = (within >= size) | (tile.address & DESCRIPTOR_ALIGNMENT - 1).any()
            outside = Mux(self.copies_texels & (self.slot == Slot.A), is_no_handle, outside)
        misaligned = ((tile.address | tile.stride) & (4 * config.matrix_dim - 1)).any()

        good_format, good_shape = self._judge(m, empty)
        with m.If(~good_format):
            m.d.sync += self.fault.eq(Fault.TILE_FORMAT)
        with m.Elif(~good_shape):
            m.d.sync += self.fault.eq(Fault.TILE_SHAPE)
        with m.Elif(accumulators & misaligned):
            m.d.sync += self.fault.eq(Fault.ACCUMULATOR_MISALIGNED)
        with m.Elif(accumulators & outside):
            m.d.sync += self.fault.eq(Fault.ACCUMULATOR_OUT_OF_RANGE)
        with m.Elif(outside):
            m.d.sync += self.fault.eq(Fault.TILE_OUT_OF_RANGE)
        with m.Else():
            m.d.sync += self.fault.eq(Fault.NONE)
        return m

    def _judge(self, m: Module, empty: Value) -> tuple[Signal, Signal]:
        """Whether the tile's format and shape suit its part in the command."""
        tile, a, b, depth = self.tile, self.so_far.a, self.so_far.b, self.so_far.depth
        formats = self._config.formats
        good_format, good_shape = Signal(init=1), Signal(init=1)
        built = tile.format.matches(*formats)
        rows = Mux(tile.transposed, tile.columns, tile.rows)

        def is_integer(value: Value) -> Value:
            return format_is(value, formats, lambda each: each.is_integer)

        def scales_of(operand: data.View) -> None:
            blocks = (depth + SCALE_BLOCK - 1) >> SCALE_BLOCK.bit_length() - 1
            m.d.comb += [
                good_format.eq(tile.format == Format.E8M0),
                good_shape.eq(
                    (tile.rows == Mux(operand.across, blocks, operand.length))
                    & (tile.columns == Mux(operand.across, operand.length, blocks))
                ),
            ]

        with m.If(self.is_copy):
            m.d.comb += good_format.eq(tile.format.matches(*Format))
        with m.Elif(self.slot == Slot.A):
            m.d.comb += [good_format.eq(built), good_shape.eq(~empty & (rows <= MAX_ROWS))]
        with m.Elif(self.slot == Slot.B):
            alike = is_integer(tile.format) == is_integer(a.format)
            m.d.comb += [
                good_format.eq(built & (alike | self._config.mixed_products)),
                good_shape.eq(~empty & (rows == depth)),
            ]
        with m.Elif(self.slot == Slot.TARGET):
            fits = (tile.rows == a.length) & (tile.columns == b.length)
            m.d.comb += good_shape.eq(fits & ~tile.transposed & (tile.stride[2:] >= tile.columns))
        if any(each.is_scaled for each in formats):
            for slot, operand in ((Slot.A_SCALES, a), (Slot.B_SCALES, b)):
                with m.Elif(self.slot == slot):
                    scales_of(operand)
        if self._config.has_texel_copies:
            with m.If(self.copies_texels & (self.slot == Slot.A)):
                m.d.comb += [
                    good_format.eq(1),
                    good_shape.eq(tile.columns.matches(*TEXEL_COMPONENTS)),
                ]
            with m.Elif(self.copies_texels):
                left_over = tile.columns[:2] & (1 << self.log_components) - 1
                m.d.comb += [
                    good_format.eq(tile.format.matches(*TEXEL_FORMATS)),
                    good_shape.eq(left_over == 0),
                ]
        return good_format, good_shape
