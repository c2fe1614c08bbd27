"""The control registers: 32-bit words on the AXI4-Lite port.

To launch, write the launch registers, then `Command.START`. The interrupt is high while `STATUS`
has `DONE`, `CONSOLE`, `RETIRED` or `STOPPED`. When the launch is over, every AXI transaction has
been answered. `Command.SERVE` is the other way to launch: see `queues`.
"""

from collections.abc import Callable
from enum import Enum, IntEnum, IntFlag

from .config import Config

MAGIC = 0x59444445  # "EDDY"
VERSION = 1
ADDRESS_BITS = 12
MAX_GRID = (2**31 - 1, 65535, 65535)


class Register(IntEnum):
    MAGIC = 0x000
    VERSION = 0x004
    COMMAND = 0x008  # Write a `Command`.
    STATUS = 0x00C  # Reads as a `Status`.
    CYCLES = 0x010  # Clock edges from START until DONE.
    CYCLES_HIGH = 0x014
    MEMORY_BASE = 0x018  # The AXI address of offset 0: a multiple of 4096.
    FEATURES = 0x01C  # Reads as a `Feature`. The first release reads zero.

    # The launch. Writes are ignored while the device is busy.
    BARE = 0x020  # 1: start lane 0 of warp 0 of every core, and no grid.
    ENTRY = 0x024
    ARGUMENTS = 0x028
    SHARED_BYTES = 0x02C  # Of each block: a multiple of `SHARED_ALIGNMENT`.
    GRID_X = 0x030
    GRID_Y = 0x034
    GRID_Z = 0x038
    BLOCK_X = 0x040
    BLOCK_Y = 0x044
    BLOCK_Z = 0x048
    ACCUMULATOR_BYTES = 0x050  # Of each block: a multiple of `ACCUMULATOR_ALIGNMENT`.

    # The first fault of the launch. Of several lanes, it names the lowest.
    FAULT = 0x060
    FAULT_HART = 0x064
    FAULT_PC = 0x068
    FAULT_ADDRESS = 0x06C

    # A bare program's output.
    CONSOLE = 0x070  # A read takes one character: `CONSOLE_VALID | stream << 8 | byte`, or zero.
    EXIT_STATUS = 0x074  # The OR of what was stored to it.

    # After a fault or an abort: write a hart's number to PROBE, then read where it stood.
    PROBE = 0x080
    PROBE_WARP_STATE = 0x084  # A `WarpState`.
    PROBE_WARP_PC = 0x088  # Of the last instruction that its warp issued.
    PROBE_MASK = 0x08C
    PROBE_LANE_STATE = 0x090  # A `simt.LaneState`.
    PROBE_LANE_PC = 0x094  # Where a live lane outside the mask goes on.
    PROBE_THREAD_X = 0x0A0
    PROBE_THREAD_Y = 0x0A4
    PROBE_THREAD_Z = 0x0A8
    PROBE_BLOCK_X = 0x0B0
    PROBE_BLOCK_Y = 0x0B4
    PROBE_BLOCK_Z = 0x0B8

    QUEUES = 0x0C0  # `Config.queues`. The first release reads zero.
    # The rest of these exist while the queues are served, and start as zero. The cycles, the fault,
    # the counters and the probe are then those of the launch of the queue that QUEUE selects.
    QUEUE = 0x0C4
    QUEUE_BASE = 0x0C8  # The address of its ring: a multiple of `queues.BUFFER_ALIGNMENT`.
    QUEUE_LENGTH = 0x0CC  # The packets that the ring holds: a power of two, up to 32,768.
    QUEUE_TAIL = 0x0D0  # The commands that the host has put there so far.
    QUEUE_BEGUN = 0x0D4
    QUEUE_RETIRED = 0x0D8
    LAUNCH_CLOCK = 0x0E0  # Clock edges at which some queue had a launch in progress.
    LAUNCH_CLOCK_HIGH = 0x0E4

    CONFIG = 0x100  # A word for each field. A size of 1/N reads as -N.
    TIMING_CONFIG = 0x180  # A word for each of `TIMING_FIELDS`. The first release reads zero.
    COUNTERS = 0x200  # Two words for each of `counters.COUNTERS`, of the core that PROBE is in.

    # A user's own counters. A design that has none reads zero here.
    USER_COUNTERS = 0x400  # Two words for each, summed over the cores.
    USER_NAMES = 0x800  # Text that ends in a zero: a line of name and meaning for each.


CONSOLE_VALID = 1 << 31
MAX_USER_COUNTERS = 32
USER_NAME_BYTES = (1 << ADDRESS_BITS) - Register.USER_NAMES

CONFIG_FIELDS = (
    *("cores", "warps", "lanes", "matrix_dim", "accumulator_kib", "shared_kib", "icache_kib"),
    *("dcache_kib", "dcache_ways", "dcache_misses", "warp_loads", "stack_kib", "memory_mib"),
    *("bus_bytes", "fpu", "format_mask"),
)
TIMING_FIELDS = (
    *("simd_width", "register_banks", "skip_beats", "uniform_values", "bursts"),
    *("parallel_atomics", "select_width", "divide_width", "l2_kib", "l2_banks", "l2_ways"),
    *("weight_columns", "int8_pairs", "sparsity", "skip_zeros"),
    *("texture_width", "texture_kib", "raster_width"),
)
"""No result depends on these, so a program need not be built for them.

Whether a unit is there at all is a `Feature`.
"""


def config_words(config: Config) -> dict[str, int]:
    """What the register of each of `CONFIG_FIELDS` reads. A size of 1/N reads as -N."""
    values = {name: getattr(config, name) for name in CONFIG_FIELDS}
    return {name: int(-1 / x if 0 < x < 1 else x) % 2**32 for name, x in values.items()}


def read_config(read: Callable[[int], int]) -> dict[str, float]:
    """The inverse: each of `CONFIG_FIELDS`, from a device whose registers `read` gives."""
    words = {name: read(Register.CONFIG + 4 * index) for index, name in enumerate(CONFIG_FIELDS)}
    return {name: 1 / (2**32 - word) if word >> 31 else word for name, word in words.items()}


class Feature(IntFlag):
    """Fields of `Config` that the first release lacked. A program may need them."""

    SFU = 1
    FP64 = 2
    LONG_ATOMICS = 4  # No field of its own: see `Config.has_long_atomics`.
    FEW_COUNTERS = 8
    MIXED_PRODUCTS = 16
    TEXTURES = 32  # Likewise `Config.has_textures`, and `has_rasteriser`.
    RASTERISER = 64

    @classmethod
    def of(cls, config: Config) -> "Feature":
        chosen = sum(each for name, each in cls.fields().items() if getattr(config, name))
        return cls(chosen | sum(x for name, x in cls.derived().items() if getattr(config, name)))

    @classmethod
    def derived(cls) -> dict[str, "Feature"]:
        """Those that are a property of `Config`, by its name."""
        features = cls.LONG_ATOMICS, cls.TEXTURES, cls.RASTERISER
        return {f"has_{str(each.name).lower()}": each for each in features}

    @classmethod
    def fields(cls) -> dict[str, "Feature"]:
        features = cls.SFU, cls.FP64, cls.FEW_COUNTERS, cls.MIXED_PRODUCTS
        return {str(each.name).lower(): each for each in features}


class Command(IntEnum):
    START = 1  # Clears the caches, counters, fault and exit status. Ignored while busy.
    ABORT = 2  # Stops issuing, and ends the launch once memory is quiet.
    ACKNOWLEDGE = 3  # Clears DONE and RETIRED.
    SERVE = 4  # As START, but the device works through its queues, and is busy until ABORT.
    PAUSE = 5  # Brings the queues to rest, as a fault does.
    DROP = 6  # While STOPPED: ends the selected queue's launch and fault, and skips to its tail.
    RESUME = 7  # While STOPPED.


class Status(IntFlag):
    BUSY = 1
    DONE = 2
    FAULTED = 4
    ABORTED = 8
    CONSOLE = 16  # A character is waiting. A program stalls while the console is full.
    RETIRED = 32  # A queue has retired a command.
    STOPPED = 64  # The queues are paused and at rest, and memory holds every write.


class WarpState(Enum):
    IDLE = 0
    RUNNING = 1
    AT_BLOCK_SYNC = 2
    AT_BAR = 3
    AT_WSPAWN = 4
    DEADLOCKED = 5  # Its lanes wait for each other.
