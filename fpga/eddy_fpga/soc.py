"""The GPU with its memory and its host link. Nothing here is particular to one FPGA."""

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch.registers import ADDRESS_BITS
from eddy_rtl import Gpu

from .link.host_link import HostLink
from .memory.arbiter import Arbiter
from .memory.axi_port import AxiPort
from .memory.block_ram import BlockRam
from .sdram.controller import SdramController
from .video.registers import share_bus
from .video.scanout import Scanout

ACTIVITY = data.StructLayout({"memory_ready": 1, "link": 1, "gpu_memory": 1, "interrupt": 1})
"""What the LEDs show. `link` and `gpu_memory` are pulses."""


class Soc(wiring.Component):
    """`gpu` is a `Gpu`, or anything else with its ports. Only `has_video` gives it `pixels`."""

    rx: Signal
    tx: Signal
    activity: data.View
    pixels: stream.Interface

    def __init__(
        self,
        gpu: Gpu,
        memory: SdramController | BlockRam,
        clock_hz: int,
        baud: int,
        has_video: bool,
    ) -> None:
        self._gpu, self._memory, self._clock_hz, self._baud = gpu, memory, clock_hz, baud
        self._scanout = Scanout(memory.words, clock_hz) if has_video else None
        ports = {"rx": In(1, init=1), "tx": Out(1, init=1), "activity": Out(ACTIVITY)}
        if self._scanout:
            ports["pixels"] = self._scanout.signature.members["pixels"]
        super().__init__(ports)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        gpu, memory, scanout = self._gpu, self._memory, self._scanout
        address_bits = ADDRESS_BITS + bool(scanout)
        port = AxiPort(memory.words, bus_bytes=len(gpu.m_axi.wstrb))
        m.submodules.link = link = HostLink(memory.words, self._clock_hz, self._baud, address_bits)
        # One register resets the GPU, which leaves a whole cycle to cross the chip.
        m.domains.gpu = domain = ClockDomain(local=True)
        resetting = Signal(init=1)
        m.d.sync += resetting.eq(link.gpu_reset)
        m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(resetting)]
        m.submodules.gpu = DomainRenamer("gpu")(gpu)
        m.submodules.axi_port = DomainRenamer("gpu")(port)
        m.submodules.arbiter = arbiter = Arbiter(memory.words, has_video=bool(scanout))
        m.submodules["block_ram" if isinstance(memory, BlockRam) else "sdram"] = memory

        if scanout:
            m.submodules.scanout = scanout
            share_bus(m, link.control, gpu.s_axil, scanout.control)
            connect(m, scanout.memory, arbiter.video)
            connect(m, scanout.pixels, flipped(self.pixels))
            m.d.comb += scanout.clear.eq(resetting)
        else:
            connect(m, link.control, gpu.s_axil)
        connect(m, link.memory, arbiter.host)
        connect(m, gpu.m_axi, port.bus)
        connect(m, port.memory, arbiter.gpu)
        connect(m, arbiter.memory, memory.port)
        m.d.comb += [link.rx.eq(self.rx), self.tx.eq(link.tx), link.irq.eq(gpu.irq)]
        m.d.sync += [
            self.activity.memory_ready.eq(memory.ready),
            self.activity.link.eq(link.served),
            self.activity.gpu_memory.eq(gpu.m_axi.rvalid | gpu.m_axi.bvalid),
            self.activity.interrupt.eq(gpu.irq),
        ]
        return m
