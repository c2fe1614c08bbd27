"""What passes between the stages of a sampler."""

from collections.abc import Callable

from amaranth import Value, signed
from amaranth.lib import data
from amaranth.utils import exact_log2

from eddy_arch import Config
from eddy_arch.textures import (
    COORDINATE_BITS,
    DESCRIPTOR_ALIGNMENT,
    DESCRIPTOR_BYTES,
    FIELD_AT,
    FIELD_BITS,
    WEIGHT_BITS,
    Addressing,
    Encoding,
)

DESCRIPTOR = data.FlexibleLayout(
    8 * DESCRIPTOR_BYTES, {name: data.Field(n, FIELD_AT[name]) for name, n in FIELD_BITS.items()}
)
HANDLE_SHIFT = exact_log2(DESCRIPTOR_ALIGNMENT)
SIDE_BITS = {"x": FIELD_BITS["width"], "y": FIELD_BITS["height"], "z": FIELD_BITS["depth"]}
COORDINATE = signed(max(COORDINATE_BITS, *SIDE_BITS.values()) + 2)


def encoding_is(encoding: Value, test: Callable[[Encoding], object]) -> Value:
    return encoding.matches(*(each for each in Encoding if test(each)))


def lane(config: Config) -> range:
    """Of a lookup, among those of its sampler."""
    return range(config.beat_lanes // config.samplers)


def lookup(config: Config) -> data.StructLayout:
    """`operands` are three coordinates and the level of detail, as the instructions give them."""
    return data.StructLayout(
        {
            "operands": data.ArrayLayout(32, 4),
            "handle": config.offset_bits - HANDLE_SHIFT,
            "fetches": 1,
            "lane": lane(config),
        }
    )


def described(config: Config) -> data.StructLayout:
    return data.StructLayout({"lookup": lookup(config), "texture": DESCRIPTOR})


STEP = data.StructLayout({"weight": WEIGHT_BITS, "is_second": 1})
"""Of two slices, or two levels. With no weight there is no second."""


def recipe(config: Config) -> data.StructLayout:
    """What the filter is to do with a pass."""
    return data.StructLayout(
        {
            **dict.fromkeys(("x_weight", "y_weight"), WEIGHT_BITS),
            **dict.fromkeys(("slice", "level"), STEP),
            "encoding": FIELD_BITS["encoding"],
            "word": 2,  # Of the texels.
            "is_last_word": 1,
            "sources": data.ArrayLayout(FIELD_BITS["red"], 4),
            "lane": lane(config),
        }
    )


def level_memory(config: Config) -> data.StructLayout:
    """Where one level lies. It starts `column` texels from `offset`."""
    return data.StructLayout(
        {
            **dict.fromkeys(("offset", "row_pitch", "slice_pitch", "column"), config.offset_bits),
            "log_texel_bytes": 3,
            "handle": config.offset_bits - HANDLE_SHIFT,
        }
    )


def axis(name: str) -> data.StructLayout:
    """A `coordinate` in fixed point, or if it `is_index`, the number of a texel."""
    return data.StructLayout(
        {"coordinate": COORDINATE, "side": SIDE_BITS[name], "addressing": Addressing, "is_index": 1}
    )


def level_pass(config: Config) -> data.StructLayout:
    """One word of the texels of one level."""
    return data.StructLayout(
        {
            **{name: axis(name) for name in SIDE_BITS},
            "normalised": 1,
            "linear": 1,
            "memory": level_memory(config),
            "recipe": recipe(config),
        }
    )


def index(name: str) -> data.StructLayout:
    return data.StructLayout({"texel": SIDE_BITS[name], "is_border": 1})


def footprint(config: Config) -> data.StructLayout:
    """Two columns of two rows of one slice."""
    return data.StructLayout(
        {
            **{name: data.ArrayLayout(index(name), 2) for name in "xy"},
            "z": index("z"),
            "memory": level_memory(config),
            "recipe": recipe(config),
        }
    )


def _square(bits: int) -> data.ArrayLayout:
    """By row, and then by column."""
    return data.ArrayLayout(data.ArrayLayout(bits, 2), 2)


def located(config: Config) -> data.StructLayout:
    return data.StructLayout(
        {"offsets": _square(config.offset_bits), "starts_odd": 1, "recipe": recipe(config)}
    )


def texels(config: Config) -> data.StructLayout:
    """Each texel starts at bit 0 of its word. One that has no weight may be anything."""
    return data.StructLayout({"words": _square(32), "recipe": recipe(config)})


def answer(config: Config) -> data.StructLayout:
    return data.StructLayout({"components": data.ArrayLayout(32, 4), "lane": lane(config)})
