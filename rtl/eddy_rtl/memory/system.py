"""Everything between the cores and AXI."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch import Config

from ..components import OWN_COMPONENTS, Components
from ..ports import layouts
from ..ports.axi import axi4
from ..ports.memory import (
    COMMAND_READS,
    code_port,
    command_port,
    data_port,
    matrix_port,
    shared_events,
    texture_port,
    texture_reads,
)
from .bus import CODE_READS, BusManager, Capacity
from .clients import CodeClient, CommandClient, CopyClient, TextureClient
from .l2 import L2
from .load_store import LoadStoreUnit
from .ordering import OrderingPoint

Client = LoadStoreUnit | CodeClient | CopyClient | TextureClient | CommandClient


class MemorySystem(wiring.Component):
    """Sequentially consistent memory for every core.

    `memory_base` is the AXI address of offset 0, a multiple of `bus_bytes`. `idle` says that
    nothing is queued and that every transaction has been answered. A reset of one cycle, while
    idle and `clean`, empties the caches. `bus_error` pulses for an AXI error, and work goes on
    regardless. `matrix` is there only with matrix units, and `commands` only with queues.
    """

    data: list[wiring.PureInterface]
    code: list[wiring.PureInterface]
    matrix: list[wiring.PureInterface]
    samplers: list[list[wiring.PureInterface]]
    commands: wiring.PureInterface
    io: stream.Interface
    axi: wiring.PureInterface
    memory_base: Signal
    idle: Signal
    flush: Signal
    clean: Signal
    bus_error: Signal
    events: View

    def __init__(self, config: Config, components: Components = OWN_COMPONENTS) -> None:
        self._config, self._components = config, components
        members = {
            "data": In(data_port(config)).array(config.cores),
            "code": In(code_port(config)).array(config.cores),
            "samplers": In(texture_port(config)).array(config.cores, config.samplers),
            "io": Out(stream.Signature(layouts.IO_WRITE)),
            "axi": Out(axi4(config.bus_bytes)),
            "memory_base": In(32),
            "idle": Out(1),
            "flush": In(1),  # The L2 is to write back all that is dirty.
            "clean": Out(1, init=1),  # Once it is `idle` too, memory holds every write.
            "bus_error": Out(1),
            "events": Out(shared_events(config)),
        }
        if config.matrix_dim:
            members["matrix"] = In(matrix_port(config)).array(config.cores)
        if config.queues:
            members["commands"] = In(command_port(config))
        super().__init__(members)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config = self._config
        units = [LoadStoreUnit(config, self._components) for _ in range(config.cores)]
        clients: list[Client] = [*units]

        for core, unit in enumerate(units):
            m.submodules[f"load_store{core}"] = unit
            m.submodules[f"code{core}"] = code = CodeClient(config)
            connect(m, flipped(self.data[core]), unit.core)
            connect(m, flipped(self.code[core]), code.code)
            clients.append(code)
            if config.matrix_dim:
                matrix = self.matrix[core]
                m.submodules[f"copy{core}"] = copy = CopyClient(config)
                connect(m, flipped(matrix.request), copy.request)
                connect(m, flipped(matrix.line), copy.line)
                connect(m, flipped(matrix.shared_read), unit.shared_read)
                connect(m, flipped(matrix.shared_data), unit.shared_data)
                connect(m, flipped(matrix.shared_write), unit.shared_write)
                m.d.comb += matrix.settled.eq(unit.core.settled)
                clients.append(copy)
            for number, sampler in enumerate(self.samplers[core]):
                m.submodules[f"texture{core}_{number}"] = texture = TextureClient(config)
                connect(m, flipped(sampler), texture.sampler)
                clients.append(texture)

        if config.queues:
            m.submodules.commands = commands = CommandClient(config)
            connect(m, flipped(self.commands.request), commands.request)
            connect(m, flipped(self.commands.line), commands.line)
            clients.append(commands)

        ordering, bus = self._l2(m, clients) if config.l2_kib else self._no_l2(m, len(clients))
        for number, client in enumerate(clients):
            connect(m, client.bus_request, ordering.requests[number])
            connect(m, client.transfers, bus.clients[number])
        for unit, cache in zip(units, ordering.caches, strict=True):
            connect(m, unit.coherence, cache)
        connect(m, bus.axi, flipped(self.axi))
        if config.queues:
            connect(m, flipped(self.commands.fence), bus.fence)
            m.d.comb += ordering.invalidating.eq(commands.invalidating)

        requesting = Cat(
            client.bus_request.read | client.bus_request.write for client in clients[len(units) :]
        )
        m.d.comb += [
            bus.memory_base.eq(self.memory_base),
            self.bus_error.eq(bus.error),
            self.events.bus_reads.eq(self.axi.rvalid & self.axi.rready),
            self.events.bus_writes.eq(self.axi.wvalid & self.axi.wready),
            self.idle.eq(bus.idle & Cat(unit.idle for unit in units).all() & ~requesting.any()),
        ]

        # The cores take turns at I/O, which is too rare to be worth more.
        speaker = Signal(range(config.cores))
        with m.If(self.io.ready | ~self.io.valid):
            m.d.sync += speaker.eq(speaker + 1)
        with m.Switch(speaker):
            for core, unit in enumerate(units):
                with m.Case(core):
                    connect(m, unit.io, flipped(self.io))

        return m

    def _no_l2(self, m: Module, clients: int) -> tuple[OrderingPoint, BusManager]:
        config = self._config
        m.submodules.ordering = ordering = OrderingPoint(config, clients)
        m.submodules.bus = bus = BusManager(config, clients, Capacity.without_l2(config))
        connect(m, ordering.turns, bus.turns)
        m.d.comb += [ordering.may_read.eq(bus.may_read), ordering.may_write.eq(bus.may_write)]
        return ordering, bus

    def _l2(self, m: Module, clients: list[Client]) -> tuple[L2, L2]:
        """It does the work of both."""
        most: dict[type, int] = {CodeClient: CODE_READS, CommandClient: COMMAND_READS}
        most[TextureClient] = texture_reads(self._config)
        reads = [most.get(type(each), max(2, self._config.dcache_misses)) for each in clients]
        m.submodules.l2 = l2 = L2(self._config, reads)
        # A flush among the last stores would write their lines back again and again.
        cores_are_done = Cat(x.idle for x in clients if isinstance(x, LoadStoreUnit)).all()
        m.d.comb += [
            l2.flush.eq(self.flush & cores_are_done),
            self.clean.eq(l2.clean),
            self.events.eq(l2.events),
        ]
        return l2, l2
