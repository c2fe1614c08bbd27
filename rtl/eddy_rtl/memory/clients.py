"""How instruction caches, samplers, copy engines and commands reach the ordering point."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.words import registered
from ..ports.memory import (
    LineOp,
    code_port,
    command_port,
    icache_line_bytes,
    matrix_port,
    texture_port,
)
from . import shapes

COPY_DEPTH = 8
"""Lines that a copy engine may have written before the first reaches the bus."""


class CodeClient(wiring.Component):
    """Requests the bus for each beat of an instruction cache's line."""

    code: wiring.PureInterface
    bus_request: wiring.PureInterface
    transfers: wiring.PureInterface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "code": In(code_port(config)),
                "bus_request": Out(shapes.bus_request(config)),
                "transfers": Out(shapes.transfers(config)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        request = self.code.request
        beats = icache_line_bytes(self._config) // self._config.bus_bytes
        beat = Signal(range(beats))
        shift = shapes.Geometry(self._config).line_shift + len(beat)
        m.d.comb += [
            self.bus_request.read.eq(request.valid),
            self.bus_request.line.eq(Cat(beat, request.payload[shift:])),
            request.ready.eq(self.bus_request.may_read & (beat == beats - 1)),
        ]
        with m.If(request.valid & self.bus_request.may_read):
            m.d.sync += beat.eq(beat + 1)
        wiring.connect(m, wiring.flipped(self.transfers.fill), wiring.flipped(self.code.beat))
        return m


class TextureClient(wiring.Component):
    """Requests the bus for a sampler. It is told of no write, so its cache may go stale."""

    sampler: wiring.PureInterface
    bus_request: wiring.PureInterface
    transfers: wiring.PureInterface

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "sampler": In(texture_port(config)),
                "bus_request": Out(shapes.bus_request(config)),
                "transfers": Out(shapes.transfers(config)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        request = self.sampler.request
        m.d.comb += [
            self.bus_request.read.eq(request.valid),
            self.bus_request.line.eq(request.payload),
            request.ready.eq(self.bus_request.may_read),
        ]
        wiring.connect(m, wiring.flipped(self.transfers.fill), wiring.flipped(self.sampler.line))
        return m


class CopyClient(wiring.Component):
    """Requests the bus for a copy engine, and keeps the lines that it writes until they leave."""

    request: stream.Interface
    line: stream.Interface
    bus_request: wiring.PureInterface
    transfers: wiring.PureInterface

    def __init__(self, config: Config) -> None:
        self._config = config
        matrix = matrix_port(config).members
        super().__init__(
            {
                "request": matrix["request"].flip(),
                "line": matrix["line"].flip(),
                "bus_request": Out(shapes.bus_request(config)),
                "transfers": Out(shapes.transfers(config)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        request, bus = self.request.payload, self.bus_request
        granted, written = bus.write & bus.may_write, Cat(request.data, request.mask)
        if self._config.l2_kib:  # It takes the data with the grant.
            m.d.comb += self.transfers.store.payload.eq(written)
            has_room: Value = Const(1)
        else:
            has_room = self._keep(m, granted, written)
        m.d.comb += [
            bus.read.eq(self.request.valid & ~request.write),
            bus.write.eq(self.request.valid & request.write & has_room),
            bus.line.eq(request.line),
            bus.words.eq(shapes.words_of(request.mask)),
            self.request.ready.eq(bus.read & bus.may_read | granted),
        ]
        wiring.connect(m, wiring.flipped(self.transfers.fill), wiring.flipped(self.line))
        return m

    def _keep(self, m: Module, granted: Value, written: Value) -> Value:
        """Queues what is `written` for the bus. Gives whether there is room for more."""
        store = self.transfers.store
        m.submodules.stores = stores = fifo.SyncFIFO(width=len(written), depth=COPY_DEPTH)
        # A line joins the queue a cycle after its grant, and still before the bus can want it.
        m.d.sync += stores.w_en.eq(granted)
        m.d.comb += [
            stores.w_data.eq(registered(m, written)),
            store.payload.eq(stores.r_data),
            store.valid.eq(stores.r_rdy),
            stores.r_en.eq(store.ready),
        ]
        return stores.level < COPY_DEPTH - 1


class CommandClient(wiring.Component):
    """Reads and writes as a copy engine does. While `invalidating`, its write is only a snoop."""

    request: stream.Interface
    line: stream.Interface
    invalidating: Signal
    bus_request: wiring.PureInterface
    transfers: wiring.PureInterface

    def __init__(self, config: Config) -> None:
        self._config = config
        commands = command_port(config).members
        super().__init__(
            {
                "request": commands["request"].flip(),
                "line": commands["line"].flip(),
                "invalidating": Out(1),
                "bus_request": Out(shapes.bus_request(config)),
                "transfers": Out(shapes.transfers(config)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.copy = copy = CopyClient(self._config)
        wiring.connect(m, copy.bus_request, wiring.flipped(self.bus_request))
        wiring.connect(m, copy.transfers, wiring.flipped(self.transfers))
        wiring.connect(m, copy.line, wiring.flipped(self.line))

        request = self.request.payload
        m.d.comb += [
            self.invalidating.eq(self.request.valid & (request.op == LineOp.INVALIDATE)),
            copy.request.valid.eq(self.request.valid & ~self.invalidating),
            copy.request.payload.data.eq(request.data),
            copy.request.payload.mask.eq(request.mask),
            copy.request.payload.line.eq(request.line),
            copy.request.payload.write.eq(request.op == LineOp.WRITE),
            self.request.ready.eq(copy.request.ready),
        ]
        with m.If(self.invalidating):
            m.d.comb += [
                self.bus_request.write.eq(1),
                self.bus_request.words.eq(0),
                self.request.ready.eq(self.bus_request.may_write),
            ]
        return m
