"""The parameters of a device."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self

from .errors import ConfigError
from .formats import OPERAND_FORMATS, Format
from .matrix import MAX_SWEEP_COLUMNS
from .raster import QUAD_LANES

PARTS = {
    "scheduler": ("rr", "gto"),
    "replacement": ("plru", "fifo"),
    "prefetcher": ("none", "next"),
}
"""The fields that name a part, and Eddy's own for each. They also take `"file.py:Class"`."""
SCHEDULERS = PARTS["scheduler"]

PLAIN_ARRAY: Mapping[str, Any] = {
    "weight_columns": 1,
    "int8_pairs": False,
    "sparsity": False,
    "skip_zeros": False,
}
"""The fields that only make the array faster, each turned off."""

NO_GRAPHICS: Mapping[str, Any] = {"texture_width": 0, "raster_width": 0}

_ULX3S: Mapping[str, Any] = {
    "queues": 0,
    "warps": 8,
    "lanes": 32,
    "simd_width": 4,
    "register_banks": 1,
    "uniform_values": False,
    "bursts": False,
    "select_width": 4,
    "divide_width": 1,
    **PLAIN_ARRAY,
    "shared_kib": 32,
    "icache_kib": 8,
    "dcache_kib": 16,
    "dcache_ways": 2,
    "dcache_misses": 8,
    "warp_loads": 2,
    "memory_mib": 32,
    "bus_bytes": 16,
    "sfu": False,
    "parallel_atomics": False,
    "fp64": False,
}
"""What the two presets for an ECP5-85F start from."""

PRESETS: Mapping[str, Mapping[str, Any]] = {
    "default": {},
    "tiny": {
        "warps": 4,
        "lanes": 4,
        "simd_width": 4,
        "matrix_dim": 4,
        **PLAIN_ARRAY,
        "accumulator_kib": 16,
        "shared_kib": 16,
        "icache_kib": 4,
        "dcache_kib": 4,
        "dcache_misses": 16,
        "bus_bytes": 16,
        "fp64": False,
        **NO_GRAPHICS,
    },
    "warp32": {
        "lanes": 32,
        "simd_width": 32,
        "matrix_dim": 16,
        "accumulator_kib": 64,
        "dcache_kib": 32,
        "bus_bytes": 128,
    },
    "quad": {"cores": 4, "l2_kib": 256},
    "ulx3s": {
        **_ULX3S,
        "matrix_dim": 4,
        "matrix_formats": "uint8,int8,fp16",
        "skip_zeros": True,
        "accumulator_kib": 16,
        **NO_GRAPHICS,
    },
    "ulx3s-graphics": {
        **_ULX3S,
        # The graphics units are larger than the array, so the rest is half the size.
        "warps": 4,
        "simd_width": 2,
        "select_width": 2,
        "bus_bytes": 8,
        "matrix_dim": 0,
        "mixed_products": False,
        "texture_width": 1,
        "texture_kib": 2,
        "raster_width": 1,
    },
    "nano": {
        "queues": 0,
        "warps": 8,
        "lanes": 2,
        "simd_width": 2,
        "matrix_dim": 0,
        "mixed_products": False,
        **PLAIN_ARRAY,
        "fpu": False,
        "shared_kib": 8,
        "icache_kib": 8,
        "dcache_kib": 4,
        "dcache_ways": 1,
        "dcache_misses": 8,
        "warp_loads": 2,
        "memory_mib": 32,
        "bus_bytes": 8,
        "sfu": False,
        "parallel_atomics": False,
        "fp64": False,
        **NO_GRAPHICS,
    },
    "pico": {
        "queues": 0,
        "warps": 4,
        "lanes": 2,
        "simd_width": 1,
        "register_banks": 1,
        "skip_beats": False,
        "uniform_values": False,
        "bursts": False,
        "matrix_dim": 0,
        "mixed_products": False,
        **PLAIN_ARRAY,
        "fpu": False,
        "shared_kib": 8,
        "icache_kib": 8,
        "dcache_kib": 4,
        "dcache_ways": 1,
        "dcache_misses": 2,
        "warp_loads": 1,
        "memory_mib": 8,
        "few_counters": True,
        "bus_bytes": 4,
        "sfu": False,
        "parallel_atomics": False,
        "fp64": False,
        **NO_GRAPHICS,
    },
}


def _powers_of_two(low: float, high: int) -> tuple[float, ...]:
    """Those from 1 on are of type `int`."""
    return tuple(2**bits for bits in range(int(math.log2(low)), high.bit_length()))


def _parameter(default: Any, allowed: Sequence[Any] | None, meaning: str) -> Any:
    return field(default=default, metadata={"allowed": allowed, "meaning": meaning})


def _part(name: str) -> Any:
    own = ", ".join(f'`"{each}"`' for each in PARTS[name])
    return _parameter(PARTS[name][0], None, f'{own} or `"file.py:Class"`')


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def describe_allowed(allowed: Sequence[Any]) -> str:
    """Words for the values that a field accepts."""
    if isinstance(allowed, range):
        return f"{allowed[0]} to {allowed[-1]}"
    *others, last = (str(value).lower() for value in allowed)
    return f"{', '.join(others)} or {last}" if others else last


def _spell_formats(given: Any) -> str:
    """One spelling for each choice of formats, from a list or from names between commas."""
    known = [each.name.lower() for each in OPERAND_FORMATS]
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set | frozenset) or not names:
        raise ConfigError(f'matrix_formats must be "all" or some of {known}, not {given!r}')
    chosen = {str(name).strip().lower() for name in names}
    if unknown := sorted(chosen - {"all", *known}):
        raise ConfigError(
            f"matrix_formats has the unknown {unknown[0]!r}: {_suggestion(unknown[0], known)}"
        )
    if "all" in chosen or len(chosen) == len(known):
        return "all"
    return ",".join(name for name in known if name in chosen)


@dataclass(frozen=True, kw_only=True)
class Config:
    """The shape of a device. Whatever the constructor accepts can be built."""

    cores: int = _parameter(1, range(1, 9), "cores")
    warps: int = _parameter(32, _powers_of_two(1, 64), "warps resident in a core")
    lanes: int = _parameter(32, _powers_of_two(1, 32), "threads in a warp: `warpSize`")
    simd_width: int = _parameter(8, _powers_of_two(1, 32), "most lanes that a unit serves at once")
    register_banks: int = _parameter(4, (1, 2, 4), "banks of registers; with 1, units take turns")
    skip_beats: bool = _parameter(True, (True, False), "whether empty beats take no time")
    uniform_values: bool = _parameter(
        True, (True, False), "whether a value that all threads share is handled once"
    )
    bursts: bool = _parameter(True, (True, False), "whether a result can pass on through a latch")
    parallel_atomics: bool = _parameter(
        True, (True, False), "whether an atomic's lanes on different words work at once"
    )
    select_width: int = _parameter(
        32, _powers_of_two(1, 32), "most lanes whose PCs are compared at once; at least a beat is"
    )
    divide_width: int = _parameter(32, _powers_of_two(1, 32), "most lanes that divide at once")
    matrix_dim: int = _parameter(8, (0, 4, 8, 16), "side of the systolic array; 0 for none")
    matrix_formats: str = _parameter("all", None, '`"all"`, or some, as in `"int8,fp16"`')
    mixed_products: bool = _parameter(
        True, (True, False), "whether the array multiplies floats by 8-bit integers"
    )
    weight_columns: int = _parameter(8, (1, 2, 4, 8), "most columns of weights loaded in a cycle")
    int8_pairs: bool = _parameter(True, (True, False), "whether a cell makes two 8-bit products")
    sparsity: bool = _parameter(
        True, (True, False), "whether 2:4 sparse weights take half the time"
    )
    skip_zeros: bool = _parameter(True, (True, False), "whether weights of all zeros are skipped")
    accumulator_kib: int = _parameter(32, _powers_of_two(1, 128), "the array's accumulator RAM")
    shared_kib: int = _parameter(64, _powers_of_two(1, 64), "shared memory of a core")
    icache_kib: int = _parameter(16, _powers_of_two(1, 64), "instruction cache of a core")
    dcache_kib: int = _parameter(16, _powers_of_two(1, 128), "data cache of a core")
    dcache_ways: int = _parameter(4, _powers_of_two(1, 8), "ways of the data cache")
    dcache_misses: int = _parameter(128, _powers_of_two(1, 256), "misses in flight in a core")
    l2_kib: int = _parameter(0, (0, *_powers_of_two(1, 2048)), "shared L2 cache; 0 for none")
    l2_banks: int = _parameter(4, _powers_of_two(1, 8), "most banks of the L2")
    l2_ways: int = _parameter(4, _powers_of_two(1, 8), "most ways of the L2")
    queues: int = _parameter(4, range(9), "command queues, and so launches at once; 0 for none")
    warp_loads: int = _parameter(8, _powers_of_two(1, 16), "loads in flight in a warp")
    stack_kib: float = _parameter(8, _powers_of_two(1 / 8, 256), "stack of a thread")
    memory_mib: float = _parameter(
        256, _powers_of_two(1 / 16, 1024), "device memory, stacks included"
    )
    bus_bytes: int = _parameter(32, _powers_of_two(4, 128), "AXI data width and data cache line")
    fpu: bool = _parameter(True, (True, False), "whether lanes have floating-point hardware")
    sfu: bool = _parameter(True, (True, False), "whether the FPU has a special-function unit")
    fp64: bool = _parameter(True, (True, False), "whether the FPU has `double`")
    texture_width: int = _parameter(
        2, (0, 1, 2, 4), "most lanes that sample a texture at once; 0 for no texture unit"
    )
    texture_kib: int = _parameter(8, _powers_of_two(1, 32), "texture cache of each such lane")
    raster_width: int = _parameter(
        8, (0, 1, 2, 4, 8), "quads that the rasteriser tests at once; 0 for none"
    )
    few_counters: bool = _parameter(
        False, (True, False), "whether a core has only the counters that a launch needs"
    )
    scheduler: str = _part("scheduler")
    replacement: str = _part("replacement")
    prefetcher: str = _part("prefetcher")

    def __new__(cls, /, *args: Any, **values: Any) -> Self:
        known = [each.name for each in fields(cls)]
        for name in values:
            if name not in known:
                raise ConfigError(f"unknown field {name!r}: {_suggestion(name, known)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, allowed = getattr(self, each.name), each.metadata["allowed"]
            if isinstance(value, Integral) and not isinstance(value, bool):
                object.__setattr__(self, each.name, value := int(value))
            elif isinstance(value, Real) and 0 < float(value) < 1:
                object.__setattr__(self, each.name, value := float(value))
            if allowed is not None and (type(value), value) not in ((type(x), x) for x in allowed):
                raise ConfigError(f"{each.name} must be {describe_allowed(allowed)}, not {value!r}")
        self._check_parts()
        object.__setattr__(self, "matrix_formats", _spell_formats(self.matrix_formats))
        self._check_memory()

    def _check_memory(self) -> None:
        if self.stack_area_bytes > self.memory_bytes // 2:
            raise ConfigError(
                f"{self.harts} stacks of stack_kib={self.stack_kib} take over half of "
                f"memory_mib={self.memory_mib}; lower stack_kib or raise memory_mib"
            )
        # An offset into device memory has to reach all of each, and leave a cache a tag.
        for name, kib in self.on_chip_kib.items():
            if kib << 10 > self.memory_bytes // 2:
                raise ConfigError(
                    f"{name}={kib} is over half of memory_mib={self.memory_mib}; "
                    f"lower {name} or raise memory_mib"
                )

    def _check_parts(self) -> None:
        for part, value in self.own_parts.items():
            path, _, name = str(value).rpartition(":")
            if not (isinstance(value, str) and path.endswith(".py") and name.isidentifier()):
                own = ", ".join(f'"{each}"' for each in PARTS[part])
                raise ConfigError(f'{part} must be {own} or "file.py:Class", not {value!r}')

    @classmethod
    def preset(cls, name: str, /, **overrides: Any) -> Self:
        """A named configuration, with some fields replaced."""
        if not isinstance(name, str) or name not in PRESETS:
            raise ConfigError(f"unknown preset {name!r}: {_suggestion(str(name), PRESETS)}")
        return cls(**{**PRESETS[name], **overrides})

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Self:
        """What a record or a board describes. A field that it lacks is as version 1 was built."""
        switches = "sfu", "fp64", "parallel_atomics", "mixed_products"
        absent = {**dict.fromkeys(switches, False), **PLAIN_ARRAY, **NO_GRAPHICS}
        return cls(**{"simd_width": values.get("lanes"), "queues": 0, **absent, **values})

    @property
    def own_parts(self) -> dict[str, str]:
        """The fields of `PARTS` that name a user's class, each with its `"file.py:Class"`."""
        chosen = {name: getattr(self, name) for name in PARTS}
        return {name: value for name, value in chosen.items() if value not in PARTS[name]}

    @property
    def launches(self) -> int:
        """Launches that may be in progress at once."""
        return max(1, self.queues)

    @property
    def beat_lanes(self) -> int:
        """Lanes in a beat: those that a unit serves in one cycle."""
        return min(self.simd_width, self.lanes)

    @property
    def beats(self) -> int:
        """Beats in a warp."""
        return self.lanes // self.beat_lanes

    @property
    def read_delay(self) -> int:
        """Cycles that a request takes to reach the register file.

        A bank of eight beats or more is spread over much of an FPGA, and a cycle is little to so
        long a warp.
        """
        return int(self.beats >= 8 * self.register_banks)

    @property
    def round_lanes(self) -> int:
        """Lanes in a round: those that reconvergence looks at in one cycle."""
        return max(self.beat_lanes, min(self.select_width, self.lanes))

    @property
    def rounds(self) -> int:
        """Rounds in a warp."""
        return self.lanes // self.round_lanes

    @property
    def has_scalar_registers(self) -> bool:
        """A warp of one beat would gain no time from them."""
        return self.uniform_values and self.beats > 1

    @property
    def has_latches(self) -> bool:
        """Warps of one beat issue too soon after they are fetched to gain from them."""
        return self.bursts and self.beats > 1

    @property
    def has_sfu(self) -> bool:
        return self.sfu and self.fpu

    @property
    def has_fp64(self) -> bool:
        return self.fp64 and self.fpu

    @property
    def has_textures(self) -> bool:
        return bool(self.texture_width) and self.fpu

    @property
    def has_texel_copies(self) -> bool:
        """Whether the matrix unit's copy engine can read through the texture unit."""
        return self.has_textures and bool(self.matrix_dim)

    @property
    def samplers(self) -> int:
        """Of a core's texture unit. Each serves its share of a beat's lanes in turn."""
        return min(self.texture_width, self.beat_lanes) * self.has_textures

    @property
    def has_rasteriser(self) -> bool:
        """A warp must hold a quad."""
        return bool(self.raster_width) and self.fpu and self.lanes >= QUAD_LANES

    @property
    def has_long_atomics(self) -> bool:
        """Whether memory takes 64 bits in one piece: a line and a beat must each hold two words."""
        return self.has_fp64 and self.bus_bytes >= 8 and self.beat_lanes >= 2

    @property
    def double_lanes(self) -> int:
        """Lanes that compute in `double`. Each serves up to four lanes of a beat in turn."""
        return max(1, self.beat_lanes // 4)

    @property
    def threads(self) -> int:
        """Threads resident in one core, which is also the largest block."""
        return self.warps * self.lanes

    @property
    def harts(self) -> int:
        """Threads resident in the device."""
        return self.cores * self.threads

    @property
    def shared_bytes(self) -> int:
        return self.shared_kib << 10

    @property
    def accumulator_bytes(self) -> int:
        return self.accumulator_kib << 10 if self.matrix_dim else 0

    @property
    def on_chip_kib(self) -> dict[str, int]:
        """The RAMs of a core that have a field of their own."""
        names = ["shared_kib", "dcache_kib", "icache_kib"]
        names += ["accumulator_kib"] if self.matrix_dim else []
        names += ["texture_kib"] if self.has_textures else []
        return {name: getattr(self, name) for name in names}

    @property
    def formats(self) -> tuple[Format, ...]:
        """What the matrix unit can multiply."""
        if not self.matrix_dim:
            return ()
        if self.matrix_formats == "all":
            return OPERAND_FORMATS
        return tuple(Format[name.upper()] for name in self.matrix_formats.split(","))

    @property
    def format_mask(self) -> int:
        """A bit for each of `formats`."""
        return sum(1 << each for each in self.formats)

    @property
    def has_int8_pairs(self) -> bool:
        return self.int8_pairs and any(each.is_integer for each in self.formats)

    @property
    def sweep_tiles(self) -> int:
        """The most tiles of B, side by side, that the array multiplies a row of A by at once."""
        tiles = (1 + self.has_int8_pairs) * (1 + self.sparsity)
        return min(tiles, MAX_SWEEP_COLUMNS // self.matrix_dim) if self.matrix_dim else 1

    @property
    def has_wide_array(self) -> bool:
        """Whether the array holds more than one tile, or loads more than one column at once."""
        return any(max(self.sweep_tiles, self.line_tiles(each)) > 1 for each in self.formats)

    def line_tiles(self, format: Format) -> int:
        """The tiles of B that one read of shared memory reaches into, if B has this format."""
        in_a_row = 32 * self.beat_lanes // (self.matrix_dim * format.bits)
        return max(1, min(in_a_row, self.weight_columns, self.matrix_dim))

    @property
    def stack_bytes(self) -> int:
        return int(self.stack_kib * 2**10)

    @property
    def stack_area_bytes(self) -> int:
        return self.harts * self.stack_bytes

    @property
    def memory_bytes(self) -> int:
        return int(self.memory_mib * 2**20)

    @property
    def heap_bytes(self) -> int:
        """Memory left for code and data, below the stacks."""
        return self.memory_bytes - self.stack_area_bytes

    @property
    def offset_bits(self) -> int:
        """Width of a byte offset into device memory."""
        return self.memory_bytes.bit_length() - 1
