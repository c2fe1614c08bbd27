"""A device's control registers, as typed reads and commands."""

from collections.abc import Iterable
from dataclasses import dataclass

from eddy.base.errors import ConfigError
from eddy.transport import Transport
from eddy_arch import Config
from eddy_arch.counters import COUNTERS, Counter, counters_of, unpack_names
from eddy_arch.faults import Fault
from eddy_arch.registers import (
    CONSOLE_VALID,
    MAGIC,
    USER_NAME_BYTES,
    VERSION,
    Command,
    Feature,
    Register,
    Status,
    WarpState,
    read_config,
)
from eddy_arch.simt import LaneState

Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Descriptor:
    """The launch registers."""

    entry: int
    arguments: int = 0
    shared_bytes: int = 0
    grid: Dim3 = (1, 1, 1)
    block: Dim3 = (1, 1, 1)
    bare: bool = False
    accumulator_bytes: int = 0


@dataclass(frozen=True)
class FaultRecord:
    kind: Fault
    hart: int
    pc: int
    address: int


@dataclass(frozen=True)
class LaneProbe:
    """Where a live lane outside its warp's mask goes on."""

    lane: int
    state: LaneState
    pc: int


@dataclass(frozen=True)
class WarpProbe:
    """Where a live warp stood when its launch was stopped."""

    core: int
    warp: int
    block: Dim3
    state: WarpState
    pc: int
    parked: tuple[LaneProbe, ...]


class Control:
    def __init__(self, transport: Transport, config: Config) -> None:
        self._read = transport.read_register
        self._write = transport.write_register
        self._config = config

    def check_identity(self) -> None:
        """Refuses a device other than the one that the configuration describes."""
        if (self._read(Register.MAGIC), self._read(Register.VERSION)) != (MAGIC, VERSION):
            raise ConfigError(f"the backend does not answer as an Eddy device of version {VERSION}")
        values = read_config(self._read)
        features = self._read(Register.FEATURES)
        switches = Feature.fields() | Feature.derived()
        values |= {name: bool(features & each) for name, each in switches.items()}
        for name, built in values.items():
            if built != (wanted := getattr(self._config, name)):
                raise ConfigError(
                    f"the backend was built with {name}={built}, but config has {name}={wanted}"
                )

    def start(self, descriptor: Descriptor) -> None:
        self._write(Register.BARE, int(descriptor.bare))
        self._write(Register.ENTRY, descriptor.entry)
        self._write(Register.ARGUMENTS, descriptor.arguments)
        self._write(Register.SHARED_BYTES, descriptor.shared_bytes)
        self._write(Register.ACCUMULATOR_BYTES, descriptor.accumulator_bytes)
        for axis in range(3):
            self._write(Register.GRID_X + 4 * axis, descriptor.grid[axis])
            self._write(Register.BLOCK_X + 4 * axis, descriptor.block[axis])
        self.command(Command.START)

    def command(self, command: Command) -> None:
        self._write(Register.COMMAND, int(command))

    def status(self) -> Status:
        return Status(self._read(Register.STATUS))

    def cycles(self) -> int:
        return self._read_wide(Register.CYCLES)

    def launch_clock(self) -> int:
        return self._read_wide(Register.LAUNCH_CLOCK)

    def queues(self) -> int:
        return self._read(Register.QUEUES)

    def exit_status(self) -> int:
        return self._read(Register.EXIT_STATUS)

    def take_character(self) -> tuple[int, int] | None:
        """The stream and the byte that wait in a bare program's console, if any."""
        word = self._read(Register.CONSOLE)
        return divmod(word & ~CONSOLE_VALID, 256) if word & CONSOLE_VALID else None

    def core_counters(self, core: int, which: Iterable[Counter]) -> dict[str, int]:
        self._write(Register.PROBE, core * self._config.threads)
        return {
            each.name: self._read_wide(Register.COUNTERS + 8 * COUNTERS.index(each))
            for each in which
        }

    def counters(self, which: tuple[Counter, ...] = ()) -> dict[str, int]:
        """Counters summed over the cores: by default, all that they have."""
        which = which or counters_of(self._config)
        cores = [self.core_counters(core, which) for core in range(self._config.cores)]
        return {each.name: sum(core[each.name] for core in cores) for each in which}

    def user_counters(self) -> tuple[Counter, ...]:
        """Those that the design declares with `eddy_rtl.count`."""
        packed = b""
        while len(packed) < USER_NAME_BYTES and 0 not in packed:
            packed += self._read(Register.USER_NAMES + len(packed)).to_bytes(4, "little")
        return unpack_names(packed)

    def user_counts(self, declared: Iterable[Counter]) -> dict[str, int]:
        return {
            each.name: self._read_wide(Register.USER_COUNTERS + 8 * index)
            for index, each in enumerate(declared)
        }

    def fault(self) -> FaultRecord:
        return FaultRecord(
            kind=Fault(self._read(Register.FAULT)),
            hart=self._read(Register.FAULT_HART),
            pc=self._read(Register.FAULT_PC),
            address=self._read(Register.FAULT_ADDRESS),
        )

    def identify(self, hart: int) -> tuple[Dim3, Dim3]:
        """The block and the thread that a hart was running."""
        self._write(Register.PROBE, hart)
        return self._read_dim3(Register.PROBE_BLOCK_X), self._read_dim3(Register.PROBE_THREAD_X)

    def live_warps(self) -> list[WarpProbe]:
        """The warps of a launch that was stopped."""
        config = self._config
        every = (self._probe(c, w) for c in range(config.cores) for w in range(config.warps))
        return [warp for warp in every if warp is not None]

    def _probe(self, core: int, warp: int) -> WarpProbe | None:
        first_hart = core * self._config.threads + warp * self._config.lanes
        self._write(Register.PROBE, first_hart)
        state = WarpState(self._read(Register.PROBE_WARP_STATE))
        if state is WarpState.IDLE:
            return None
        block = self._read_dim3(Register.PROBE_BLOCK_X)
        pc, mask = self._read(Register.PROBE_WARP_PC), self._read(Register.PROBE_MASK)
        parked = []
        for lane in range(self._config.lanes):
            self._write(Register.PROBE, first_hart + lane)
            lane_state = LaneState(self._read(Register.PROBE_LANE_STATE))
            in_mask = lane_state is LaneState.RUNNABLE and mask >> lane & 1
            if lane_state is not LaneState.IDLE and not in_mask:
                parked.append(LaneProbe(lane, lane_state, self._read(Register.PROBE_LANE_PC)))
        return WarpProbe(core, warp, block, state, pc, tuple(parked))

    def _read_dim3(self, x: Register) -> Dim3:
        return self._read(x), self._read(x + 4), self._read(x + 8)

    def _read_wide(self, low: int) -> int:
        # The counter may be running, and carry between the reads of its two words.
        while True:
            high, value = self._read(low + 4), self._read(low)
            if self._read(low + 4) == high:
                return high << 32 | value
