"""Where each lane's pointer leads, as `eddy_arch.memory_map` says."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.memory_map import IO_BASE, IO_END, MEMORY_BASE, SHARED_BASE, Space
from eddy_arch.operations import MemoryOp

from ..ports import layouts, payloads
from ..ports.layouts import per_lane

PAGE_BITS = 16
"""Shared memory and I/O each lie in one page of this size."""


class AddressUnit(wiring.Component):
    """Translates and checks the pointers of a load, store or atomic. Combinational.

    The pointers are `work.a`. It fills in all of `request` but the ticket and the serial number.
    """

    work: data.View
    launch: data.View
    request: data.View
    is_double: Signal
    faults: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "work": In(payloads.work(config)),
                "launch": In(payloads.launch(config)),
                "request": Out(layouts.memory_request(config)),
                "is_double": Out(1),
                "faults": Out(per_lane(config, Fault)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, work, request = self._config, self.work, self.request
        form = work.context.instruction.form
        op, is_double = form.op, self.is_double
        m.d.comb += [
            request.op.eq(op),
            request.mask.eq(work.step.mask),
            request.data.eq(work.b),
            request.compare.eq(work.c),
        ]
        must_be_zero, may_use_io = Signal(3), Signal()
        if config.has_fp64:
            m.d.comb += is_double.eq(form.gives_double | form.doubles.any())
        m.d.comb += [
            must_be_zero[0].eq(~op.matches(*(each for each in MemoryOp if each.size == 1))),
            must_be_zero[1].eq(~op.matches(*(each for each in MemoryOp if each.size < 4))),
            must_be_zero[2].eq(is_double),
            may_use_io.eq(self.launch.bare & (op < MemoryOp.LR) & ~is_double),
        ]

        for lane, pointer in enumerate(work.a):
            space, offset, fault = request.space[lane], request.offset[lane], self.faults[lane]
            within, page = pointer[:PAGE_BITS], pointer[PAGE_BITS:]
            m.d.comb += offset.eq(pointer)
            with m.If(page == SHARED_BASE >> PAGE_BITS):
                m.d.comb += [
                    space.eq(Space.SHARED),
                    offset.eq(within + work.context.place.shared_base),
                    fault.eq(Mux(within < self.launch.shared_bytes, 0, Fault.SHARED_OUT_OF_RANGE)),
                ]
            with m.Elif(pointer >= SHARED_BASE - config.stack_area_bytes):
                m.d.comb += offset.eq(self._stack_offset(page, within))
                with m.If(is_double & (op >= MemoryOp.LR)):  # Its two words lie apart.
                    m.d.comb += fault.eq(Fault.OUT_OF_RANGE)
            with m.Elif(may_use_io & (pointer >= IO_BASE) & (pointer < IO_END)):
                m.d.comb += space.eq(Space.IO)
            with m.Elif((pointer < MEMORY_BASE) | (pointer >= MEMORY_BASE + config.heap_bytes)):
                m.d.comb += fault.eq(Fault.OUT_OF_RANGE)
            with m.If((pointer[:3] & must_be_zero).any()):
                m.d.comb += fault.eq(Fault.MISALIGNED_ACCESS)
        return m

    def _stack_offset(self, page: Value, within: Value) -> Value:
        """The stacks end where memory does, and the lane's bits move below the word's."""
        below_top = Cat(within, page + 1)
        stack = exact_log2(self._config.stack_bytes)
        warp = stack + exact_log2(self._config.lanes)
        return Cat(below_top[:2], below_top[stack:warp], below_top[2:stack], below_top[warp:])
