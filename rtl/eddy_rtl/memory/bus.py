"""Carries out the memory order on AXI, which by itself orders no read against any write."""

from typing import NamedTuple

from amaranth import Array, Cat, Const, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import bits_for

from eddy_arch import Config

from ..ports import axi, layouts
from ..ports.memory import COMMAND_READS, texture_reads
from . import shapes
from .hazards import COUNT_BITS, WriteHazards

UNSENT_READS = 16
CODE_READS = 16
"""Reads in flight for the instruction caches."""
NORMAL_MEMORY = 0b0010
"""AxCACHE: not bufferable, so that an answered write has reached the memory."""


class Capacity(NamedTuple):
    reads: int
    """That may be in flight."""
    writes: int
    """That may wait to be sent."""
    beats: int = 1
    """Of each transfer."""

    @classmethod
    def without_l2(cls, config: Config) -> "Capacity":
        readers = config.cores * (2 if config.matrix_dim else 1)
        others = CODE_READS + (COMMAND_READS if config.queues else 0)
        others += config.cores * config.samplers * texture_reads(config)
        return cls(readers * config.dcache_misses + others, shapes.Geometry(config).queue_depth)


class BusManager(wiring.Component):
    """Makes a transfer of each of `turns`, with one id, so reads keep their order, as do writes.

    A read waits for the answer to an earlier write of its line. A write waits for the data of all
    earlier reads, which costs latency that nothing waits for, and no bandwidth. A turn may come
    only while `may_read` or `may_write` allows it. Clients always have room for a fill.

    A `fence` is accepted once the writes that had their turn by its first cycle are answered.
    """

    turns: stream.Interface
    may_read: Signal
    may_write: Signal
    clients: list[wiring.PureInterface]
    axi: wiring.PureInterface
    memory_base: Signal
    idle: Signal
    error: Signal
    fence: stream.Interface

    def __init__(self, config: Config, clients: int, capacity: Capacity) -> None:
        self._config, self._capacity = config, capacity
        self._geometry = shapes.Geometry(config)
        super().__init__(
            {
                "turns": In(layouts.pulses(shapes.turn(config, clients))),
                "may_read": Out(1),
                "may_write": Out(1),
                "clients": In(shapes.transfers(config)).array(clients),
                "axi": Out(axi.axi4(config.bus_bytes)),
                "memory_base": In(32),
                "idle": Out(1),
                "error": Out(1),
                "fence": In(stream.Signature(0)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        capacity, geometry, bus = self._capacity, self._geometry, self.axi
        turn, valid = Signal.like(self.turns.payload, reset_less=True), Signal()
        m.d.sync += [turn.eq(self.turns.payload), valid.eq(self.turns.valid)]

        # Counts of writes: those that have had their turn, gone to the bus, and been answered.
        ordered, answered = Signal(COUNT_BITS), Signal(COUNT_BITS)
        sent = Signal(bits_for(capacity.writes))
        m.submodules.hazards = hazards = WriteHazards(geometry.line_bits)
        m.d.comb += [
            hazards.next_line.eq(self.turns.payload.line),
            hazards.record.eq(valid & turn.write),
            hazards.ordered.eq(ordered),
            hazards.answered.eq(answered),
        ]

        def queue(
            name: str, kind: type[fifo.FIFOInterface], depth: int, push: Value, **fields: Value
        ) -> tuple[fifo.FIFOInterface, data.View]:
            """A queue of `fields`, and its oldest entry."""
            layout = data.StructLayout({key: len(value) for key, value in fields.items()})
            m.submodules[name] = made = kind(width=layout.size, depth=depth)
            m.d.comb += [made.w_en.eq(valid & push), made.w_data.eq(Cat(*fields.values()))]
            return made, layout(made.r_data)

        unsent, read = queue(
            *("unsent_reads", fifo.SyncFIFO, UNSENT_READS, turn.read),
            line=turn.line,
            waits=hazards.found,
            behind=hazards.latest,
        )
        reads, oldest_read = queue(
            *("reads", fifo.SyncFIFOBuffered, capacity.reads, turn.read),
            client=turn.client,
            writes_before=ordered[: len(sent)],
        )
        writes, write = queue(
            *("unsent_writes", fifo.SyncFIFOBuffered, capacity.writes, turn.write),
            line=turn.line,
            client=turn.client,
        )

        def has_room(each: fifo.FIFOInterface) -> Value:
            """Leaves a place for the turn that is in the register."""
            return each.level < each.depth - 1

        unanswered = (ordered - answered)[:COUNT_BITS]
        m.d.comb += [
            self.may_read.eq(has_room(unsent) & has_room(reads)),
            self.may_write.eq(has_room(writes) & (unanswered[-2:] == 0)),
            self.idle.eq(~valid & (reads.level == 0) & (unanswered == 0)),
        ]

        self._address(m, "ar", read.line)
        is_answered = (read.behind - answered)[COUNT_BITS - 1]
        m.d.comb += [
            bus.arvalid.eq(unsent.r_rdy & (is_answered | ~read.waits)),
            unsent.r_en.eq(bus.arvalid & bus.arready),
            bus.rready.eq(reads.r_rdy),
            reads.r_en.eq(bus.rvalid & bus.rlast if capacity.beats > 1 else bus.rvalid),
        ]
        for number, client in enumerate(self.clients):
            m.d.comb += [
                client.fill.valid.eq(bus.rvalid & bus.rready & (oldest_read.client == number)),
                client.fill.payload.eq(bus.rdata),
            ]

        reads_are_later = (reads.level == 0) | reads.r_rdy & (oldest_read.writes_before != sent)
        self._address(m, "aw", write.line)
        send = self._write_burst if capacity.beats > 1 else self._write
        m.d.comb += writes.r_en.eq(send(m, write.client, writes.r_rdy & reads_are_later))

        read_failed = bus.rvalid & bus.rready & (bus.rresp != axi.OKAY)
        m.d.comb += bus.bready.eq(1)
        m.d.sync += [
            ordered.eq(ordered + hazards.record),
            sent.eq(sent + writes.r_en),
            answered.eq(answered + bus.bvalid),
            self.error.eq(read_failed | bus.bvalid & (bus.bresp != axi.OKAY)),
        ]
        if self._config.queues:
            granted = self.turns.valid & self.turns.payload.write
            self._fence(m, ordered + hazards.record + granted, answered)
        return m

    def _fence(self, m: Module, granted: Value, answered: Value) -> None:
        awaited, waiting = Signal(COUNT_BITS), Signal()
        m.d.sync += waiting.eq(self.fence.valid & ~self.fence.ready)
        with m.If(~waiting):
            m.d.sync += awaited.eq(granted)
        m.d.comb += self.fence.ready.eq(waiting & ~(answered - awaited)[COUNT_BITS - 1])

    def _address(self, m: Module, channel: str, line: Value) -> None:
        shift = self._geometry.line_shift
        fields = {
            "addr": self.memory_base + Cat(Const(0, shift), line),
            "len": self._capacity.beats - 1,
            "size": shift,
            "burst": axi.INCR,
            "cache": NORMAL_MEMORY,
        }
        m.d.comb += [getattr(self.axi, channel + name).eq(value) for name, value in fields.items()]

    def _write(self, m: Module, client: Value, allowed: Value) -> Value:
        """Offers the next store of `client` once it is `allowed`. Gives whether it goes now."""
        bus = self.axi
        store = Array(each.store for each in self.clients)[client]
        begun, address_gone, data_gone = Signal(), Signal(), Signal()
        offered = begun | allowed & store.valid
        finished = offered & (address_gone | bus.awready) & (data_gone | bus.wready)
        m.d.sync += [
            begun.eq(offered & ~finished),
            address_gone.eq(offered & ~finished & (address_gone | bus.awready)),
            data_gone.eq(offered & ~finished & (data_gone | bus.wready)),
        ]
        m.d.comb += [
            bus.awvalid.eq(offered & ~address_gone),
            bus.wvalid.eq(offered & ~data_gone),
            bus.wdata.eq(store.payload.data),
            bus.wstrb.eq(store.payload.strobe),
            bus.wlast.eq(1),
        ]
        for number, each in enumerate(self.clients):
            m.d.comb += each.store.ready.eq(finished & (client == number))
        return finished

    def _write_burst(self, m: Module, client: Value, allowed: Value) -> Value:
        """The same for a burst, whose beats are the next stores. They need not come in a row."""
        bus = self.axi
        store = Array(each.store for each in self.clients)[client]
        begun, address_gone, data_gone = Signal(), Signal(), Signal()
        beat = Signal(range(self._capacity.beats))
        offered = begun | allowed & store.valid
        beat_goes = bus.wvalid & bus.wready
        has_address, has_data = address_gone | bus.awready, data_gone | beat_goes & bus.wlast
        finished = offered & has_address & has_data
        m.d.sync += [
            begun.eq(offered & ~finished),
            address_gone.eq(offered & ~finished & has_address),
            data_gone.eq(offered & ~finished & has_data),
            beat.eq(beat + beat_goes),
        ]
        m.d.comb += [
            bus.awvalid.eq(offered & ~address_gone),
            bus.wvalid.eq(offered & ~data_gone & store.valid),
            bus.wdata.eq(store.payload.data),
            bus.wstrb.eq(store.payload.strobe),
            bus.wlast.eq(beat.all()),
        ]
        for number, each in enumerate(self.clients):
            m.d.comb += each.store.ready.eq(beat_goes & (client == number))
        return finished
