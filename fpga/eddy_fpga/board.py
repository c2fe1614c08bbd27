"""What Eddy needs to know about a board."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

from eddy_arch import Config, ConfigError

from . import families
from .families.family import Area, Family
from .families.floorplan import Region
from .families.pll import Setting
from .link.protocol import BAUD
from .link.uart import MIN_CYCLES_PER_BIT
from .sdram.chip import SdramChip
from .video.mode import LEAST_CLOCK_MHZ, SERIAL_HZ

CLOCK_MHZ = (10, 70)
"""Past the upper end, an SDRAM's data would miss the edge that `pll.SDRAM_LAG` aims it at."""

FTDI_BAUDS = (3_000_000, 2_000_000, *(24_000_000 // eighths for eighths in range(16, 2501)))
"""Down to 9600. The chip divides 3 MHz by 1, by 1.5, or by any number of eighths from 2 on."""
BAUD_TOLERANCE = 0.02
"""How far the host's rate may be from the board's. The UART is tested at 3%."""

BLOCK_RAM_KIB = tuple(64 << doublings for doublings in range(5))
_AS_THE_PLATFORM = SdramChip()

VIDEO_RESOURCE = "hdmi"
"""As amaranth-boards has it: the pair `clk`, and the three pairs `d` of blue, green and red."""


@dataclass(frozen=True, kw_only=True)
class Board:
    """A file of one's own sets `BOARD` to one of these."""

    name: str
    platform: Any
    """A class of Amaranth's platforms, with a default clock and a `uart`. Any `led`s are used."""
    preset: str
    """`config` is made from this."""
    programmer: tuple[str, ...] = ()
    """The options that tell openFPGALoader which board or cable this is."""
    description: str = ""
    family: type[Family] | None = None
    """One of your own. Otherwise it is the one in `families` that has the platform's device."""
    sdram: SdramChip | None = _AS_THE_PLATFORM
    """None for block RAM. Unless it is given, the usual chip if the platform has an `sdram`."""
    block_ram_kib: int = BLOCK_RAM_KIB[0]
    """The device memory of `config`, if there is no SDRAM."""
    floorplan: tuple[Region, ...] = ()
    """Followed on an ECP5 85F, for a design that takes over half of its LUTs."""
    clock_mhz: float = 50
    other_presets: Mapping[str, float] = field(default_factory=dict, hash=False)
    """More presets that suit the board, each with the `clock_mhz` that `--config` then brings."""
    video: bool | None = None
    """Whether to build video out. By default, if the board allows and the GPU has a rasteriser."""
    baud: int = BAUD
    reset_button: str | None = None
    """The name of a resource."""
    held_high: tuple[str, ...] = ()
    """Pins that must not float. They get pull-ups, so another chip may still drive them."""
    ftdi: bool = False
    """Whether the UART leads to an FTDI chip of the R or X series, which has only some rates."""

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.replace("-", "_").isidentifier()):
            raise ConfigError(f"a board's name must be like 'ulx3s-85f', not {self.name!r}")
        self._check_resources()
        if self.block_ram_kib not in BLOCK_RAM_KIB:
            raise ConfigError(
                f"block_ram_kib must be one of {BLOCK_RAM_KIB}, not {self.block_ram_kib!r}"
            )
        low, high = CLOCK_MHZ
        if not (isinstance(self.clock_mhz, Real) and low <= self.clock_mhz <= high):
            raise ConfigError(f"the clock must be {low} to {high} MHz, not {self.clock_mhz!r}")
        _ = self.pll_setting
        if self.video and (reason := self._why_no_video()):
            raise ConfigError(f"{self.name} cannot have video out: {reason}")
        fastest = self.clock_hz // MIN_CYCLES_PER_BIT
        if not (isinstance(self.baud, int) and 9600 <= self.baud <= fastest):
            raise ConfigError(
                f"baud must be 9600 to {fastest} at {self.clock_mhz:g} MHz, not {self.baud!r}"
            )

    def _check_resources(self) -> None:
        platform = self.fpga.platform
        resources = {
            name: each for (name, number), each in platform.resources.items() if not number
        }
        if self.sdram is _AS_THE_PLATFORM:
            object.__setattr__(self, "sdram", SdramChip() if "sdram" in resources else None)
        chip, clock = self.sdram, platform.default_clk or "default clock"
        for name in filter(None, [clock, "uart", chip and "sdram", self.reset_button]):
            if name not in resources:
                raise ConfigError(f"the platform of {self.name} has no resource {name!r}")
        if chip is None:
            return
        has = {each.name: len(each.ios[0]) for each in resources["sdram"].ios}
        needs = {"dq": chip.data_bits, "dqm": chip.words.bytes}
        for name, width in (needs | {"ba": chip.bank_bits, "a": chip.row_bits}).items():
            if has.get(name) != width:
                raise ConfigError(
                    f"the SDRAM of {self.name} must have {width} {name} pins, "
                    f"not {has.get(name, 0)}; describe the chip with sdram=SdramChip(...), or use "
                    "block RAM with sdram=None"
                )

    @cached_property
    def fpga(self) -> Family:
        choices = [self.family] if self.family else families.known()
        is_class = isinstance(self.platform, type)
        for family in choices if is_class else ():
            if issubclass(self.platform, family.platforms):
                fpga = family(self.platform())
                if fpga.capacity:
                    return fpga
        devices = " or ".join(f"{each.name} ({', '.join(each.capacities)})" for each in choices)
        raise ConfigError(
            f"the platform of {self.name} must be a class of Amaranth's with an {devices}, "
            f"not {self.platform!r}; another FPGA needs a family= of your own"
        )

    @property
    def capacity(self) -> Area:
        assert self.fpga.capacity
        return self.fpga.capacity

    @property
    def clock_hz(self) -> int:
        return math.floor(self.clock_mhz * 1e6 + 0.5)

    @property
    def pll_setting(self) -> Setting:
        return self._setting_for(self.clock_hz)

    @property
    def video_pll_setting(self) -> Setting:
        return self._setting_for(SERIAL_HZ)

    def _setting_for(self, output_hz: int) -> Setting:
        oscillator_hz = round(float(self.fpga.platform.default_clk_frequency))
        return self.fpga.pll.find(oscillator_hz, output_hz)

    def has_video(self, config: Config) -> bool:
        if self.video is None:
            return config.has_rasteriser and not self._why_no_video()
        return self.video

    def _why_no_video(self) -> str | None:
        socket = self.fpga.platform.resources.get((VIDEO_RESOURCE, 0))
        pairs = {each.name: each.ios[0] for each in socket.ios} if socket else {}
        if not self.fpga.has_video:
            return f"Eddy has none for the {self.fpga.name}, only for the ECP5"
        if [len(pairs.get(name, ())) for name in ("clk", "d")] != [1, 3]:
            return f"its platform has no resource {VIDEO_RESOURCE!r} with one clk and three d"
        try:
            _ = self.video_pll_setting
        except ConfigError:
            return f"its PLL cannot make {SERIAL_HZ / 1e6:g} MHz from its oscillator"
        return None

    @property
    def config(self) -> Config:
        """What is built unless another is asked for: the preset, in the board's memory."""
        preset = Config.preset(self.preset)
        if self.sdram:
            return preset
        return Config.preset(self.preset, **_shrunk(preset, self.block_ram_kib << 10))

    def check(self, config: Config) -> None:
        """Refuses a GPU that expects more memory than there is, or that needs bursts."""
        if self.has_video(config) and self.clock_mhz < LEAST_CLOCK_MHZ:
            raise ConfigError(
                f"video out needs a clock of at least {LEAST_CLOCK_MHZ} MHz, not "
                f"{self.clock_mhz:g}; raise --clock, or use --no-video"
            )
        if config.l2_kib:
            raise ConfigError(
                f"l2_kib={config.l2_kib} needs AXI bursts, and the memory of {self.name} serves "
                "only single beats; use --set l2_kib=0"
            )
        if self.sdram:
            most, advised = self.sdram.size, self.sdram.size
            has = f"{most >> 20} MiB of SDRAM"
        else:
            most, advised = self.capacity.rams * self.fpga.ram_kib << 10, self.block_ram_kib << 10
            has = f"no SDRAM, and {most >> 10} KiB of block RAM"
        if config.memory_bytes > most:
            settings = " ".join(f"--set {k}={v}" for k, v in _shrunk(config, advised).items())
            raise ConfigError(
                f"memory_mib={config.memory_mib} does not fit: {self.name} has {has}; "
                f"lower memory_mib, as with {settings}"
            )

    def check_baud(self) -> None:
        """Refuses a rate that the board's USB chip cannot make. A simulated board has any."""
        nearest = sorted(FTDI_BAUDS, key=lambda each: abs(each - self.baud))[:2]
        if self.ftdi and abs(nearest[0] - self.baud) > BAUD_TOLERANCE * self.baud:
            raise ConfigError(
                f"the FTDI chip of {self.name} cannot make {self.baud} baud; its nearest rates "
                f"are {min(nearest)} and {max(nearest)}"
            )


def _shrunk(config: Config, memory_bytes: int) -> dict[str, float]:
    """The fields that give `config` this much memory, with at most a quarter of it for stacks."""
    sizes = {"memory_mib": memory_bytes / 2**20}
    room_kib = (memory_bytes >> 12) / (1 << (config.harts - 1).bit_length())
    if config.stack_kib > room_kib:
        sizes["stack_kib"] = max(room_kib, 1 / 8)
    return {name: int(size) if size >= 1 else size for name, size in sizes.items()}
