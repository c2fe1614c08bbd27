"""The top level of a board."""

from amaranth import Cat, ClockDomain, ClockSignal, Elaboratable, Module, ResetSignal, Signal, Value
from amaranth.build import Pins, Platform, Resource
from amaranth.lib import cdc, io, wiring

from eddy_rtl import Gpu

from .board import VIDEO_RESOURCE, Board
from .memory.block_ram import BlockRam
from .sdram.controller import SdramController
from .soc import Soc
from .video.dvi import Dvi

GLOW_SECONDS = 0.04
"""A pulse keeps its LED on this long."""


class Top(Elaboratable):
    """Ties a `Soc` to the board's pins. Every pin of the SDRAM has a register in its pad."""

    def __init__(self, board: Board, gpu: Gpu) -> None:
        self._board, self._has_video = board, board.has_video(gpu.config)
        self._memory = (
            SdramController(board.sdram, board.clock_hz)
            if board.sdram
            else BlockRam(gpu.config.memory_bytes)
        )
        self._soc = Soc(gpu, self._memory, board.clock_hz, board.baud, self._has_video)

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        board, soc = self._board, self._soc
        m.domains += [ClockDomain("sync"), ClockDomain("sdram", reset_less=True)]
        oscillator, reset = Signal(), Signal()
        m.submodules.clocks = self._clocks(oscillator, reset)
        m.submodules.soc = soc
        m.submodules.pads = pads = Module()

        def pad(name: str, direction: str, port: io.PortLike) -> io.Buffer:
            pads.submodules[name] = buffer = io.Buffer(direction, port)
            return buffer

        uart = platform.request("uart", dir="-")
        m.d.comb += [
            oscillator.eq(
                pad("oscillator", "i", platform.request(platform.default_clk, dir="-")).i
            ),
            soc.rx.eq(pad("rx", "i", uart.rx).i),
            pad("tx", "o", uart.tx).o.eq(soc.tx),
        ]
        if board.reset_button:
            button = platform.request(board.reset_button, dir="-")
            m.d.comb += reset.eq(pad("reset", "i", button).i)
        if board.held_high:
            pins = Pins(" ".join(board.held_high), dir="i")
            platform.add_resources([Resource("held_high", 0, pins, board.fpga.pulled_up)])
            pad("held_high", "i", platform.request("held_high", dir="-"))
        for number, light in enumerate(self._lights(m)):
            if ("led", number) in platform.resources:
                led = platform.request("led", number, dir="-")
                m.d.comb += pad(f"led_{number}", "o", led).o.eq(light)
        if board.sdram:
            self._connect_sdram(pads, platform)
        if self._has_video:
            m.submodules.video = self._video(oscillator, platform)
        return m

    def _video(self, oscillator: Value, platform: Platform) -> Module:
        """A second PLL, and all that runs on its two clocks."""
        m, board = Module(), self._board
        pixel = ClockDomain("pixel", local=True)
        serial = ClockDomain("serial", reset_less=True, local=True)
        m.domains += [pixel, serial]
        setting = board.video_pll_setting
        locked = board.fpga.make_video_clocks(m, setting, oscillator, serial.clk, pixel.clk)
        m.submodules.reset = cdc.ResetSynchronizer(ResetSignal() | ~locked, domain="pixel")
        m.submodules.dvi = dvi = Dvi()
        wiring.connect(m, self._soc.pixels, dvi.pixels)
        socket = platform.request(VIDEO_RESOURCE, dir="-")
        m.submodules.pads = pads = io.DDRBuffer("o", socket.d + socket.clk, o_domain="serial")
        m.d.comb += pads.o.eq(Cat(dvi.first, dvi.second))
        return m

    def _clocks(self, oscillator: Value, reset: Value) -> Module:
        """Drives both domains. `sync` is in reset until the PLL has locked."""
        m, board = Module(), self._board
        clocks = ClockSignal("sync"), ClockSignal("sdram")
        locked = board.fpga.make_clocks(m, board.pll_setting, oscillator, *clocks)
        m.submodules.reset = cdc.ResetSynchronizer(reset | ~locked, stages=4)
        return m

    def _lights(self, m: Module) -> list[Value]:
        clock_hz, activity = self._board.clock_hz, self._soc.activity
        time = Signal(range(clock_hz))
        m.d.sync += time.eq(time + 1)
        # Sharing one timer, a pulse shows for between one and two of its periods.
        fades = time[: int(GLOW_SECONDS * clock_hz).bit_length()] == 0

        def glow(pulse: Value, name: str) -> Value:
            recent = Signal(2, name=name)
            with m.If(pulse):
                m.d.sync += recent.eq(-1)
            with m.Elif(fades):
                m.d.sync += recent.eq(recent >> 1)
            return recent[0]

        return [
            time[-1],
            activity.memory_ready,
            glow(activity.link, "link_glow"),
            glow(activity.gpu_memory, "memory_glow"),
            glow(activity.interrupt, "interrupt_glow"),
        ]

    def _connect_sdram(self, m: Module, platform: Platform) -> None:
        chip, ours = platform.request("sdram", dir="-"), self._memory.pins
        registered_pad = self._board.fpga.registered_pad
        we, cas, ras = Value.cast(ours.command)
        outputs = {"we": we, "cas": cas, "ras": ras, "ba": ours.bank, "a": ours.address}
        outputs |= {"dqm": ours.masked, "cs": 1, "clk_en": 1}
        for name, value in outputs.items():
            # Some boards tie the last two on the board itself.
            if hasattr(chip, name):
                m.submodules[name] = buffer = registered_pad("o", getattr(chip, name))
                m.d.comb += buffer.o.eq(value)
        m.submodules.dq = dq = registered_pad("io", chip.dq)
        m.submodules.clk = clock = io.DDRBuffer("o", chip.clk, o_domain="sdram")
        m.d.comb += [
            dq.o.eq(ours.data_out),
            dq.oe.eq(ours.drive),
            ours.data_in.eq(dq.i),
            clock.o.eq(Cat(1, 0)),
        ]
