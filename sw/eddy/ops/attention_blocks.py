"""What a block of an attention kernel takes at a time: whether that fits, and what it costs."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from eddy.base.sizes import ceil_div, round_up
from eddy.runtime.layouts import Layout
from eddy_arch import Config
from eddy_arch.matrix import MAX_ROWS

from .elements import Dtype
from .pipeline import Pipeline

_SIZES = tuple(1 << bits for bits in range(MAX_ROWS.bit_length()))
_SCORE_INSTRUCTIONS, _WITHOUT_SFU, _WITH_MASK = 10, 8, 4
_STEP_INSTRUCTIONS, _STEP_CYCLES = 100, 400
"""Roughly what a step's commands, waits and barriers take."""
_PADDING_BYTES = 256
"""Shared memory that the alignment of a block's arrays, and its vote, may cost."""
_DECODING_QUERIES, _DECODING_RESIDENTS = 4, 3

Array = tuple[Layout, Dtype]


class Work(NamedTuple):
    """`heads` counts those of all sequences. `mask_bytes` are of an element, and 0 for no mask."""

    heads: int
    queries: int
    keys: int
    size: int
    values: int
    element_bytes: int
    mask_bytes: int
    mask_for_each_query: bool

    @classmethod
    def of(cls, q: Array, v: Array, mask: Array | None = None) -> "Work":
        (sequences, heads, queries, size), (keys, values) = q[0].shape, v[0].shape[2:]
        varies = bool(mask and queries > 1 and mask[0].strides[2])
        sizes = q[1].itemsize, mask[1].itemsize if mask else 0
        return cls(sequences * heads, queries, keys, size, values, *sizes, varies)


@dataclass(frozen=True)
class Block:
    config: Config
    work: Work
    queries: int
    keys: int
    values: int

    def __str__(self) -> str:
        return f"{self.queries} queries, {self.keys} keys, {self.values} values"

    @property
    def grid(self) -> tuple[int, int]:
        work = self.work
        return work.heads * ceil_div(work.queries, self.queries), ceil_div(work.values, self.values)

    @property
    def threads(self) -> int:
        return max(self.queries, self.config.lanes)

    @property
    def overlaps(self) -> bool:
        """Whether the array adds one step's values during the next one's softmax."""
        return self.queries <= self.config.lanes

    @property
    def mask_rows(self) -> int:
        return self.queries if self.work.mask_for_each_query else 1

    @property
    def mask_pitch(self) -> int:
        """An odd number of words, so that the rows of a beat lie in different banks."""
        size = self.work.mask_bytes
        return (ceil_div(self.keys * size, 4) | 1) * 4 // size if size else self.keys

    @property
    def residents(self) -> int:
        """How many fit in a core."""
        config, work = self.config, self.work
        granule = Pipeline(config).granule
        columns, values = round_up(self.queries, granule), round_up(self.values, granule)
        sums = round_up(4 * self.keys * columns, 128) + 4 * self.queries * values
        elements = (self.queries + self.keys) * work.size + self.keys * self.values
        weights = 2 * self.keys * columns * (1 + self.overlaps)
        shared = elements * work.element_bytes + weights + _PADDING_BYTES
        shared += self.mask_rows * self.mask_pitch * work.mask_bytes + 4 * columns
        return min(
            config.shared_bytes // shared,
            config.accumulator_bytes // round_up(sums, 256),
            config.threads // self.threads,
        )

    @property
    def cycles(self) -> float:
        """An estimate, for the whole launch."""
        config, work, pipeline = self.config, self.work, Pipeline(self.config)
        warps, queries = self.threads // config.lanes, min(self.queries, work.queries)
        scoring = pipeline.cycles(self.keys, queries, work.size)
        array = scoring + pipeline.cycles(queries, self.values, self.keys)
        more = _WITHOUT_SFU * (not config.has_sfu) + _WITH_MASK * bool(work.mask_bytes)
        instructions = (_SCORE_INSTRUCTIONS + more) * self.keys
        slots = instructions * warps * config.beats + _STEP_INSTRUCTIONS
        # A warp's instruction starts about two cycles after the last beat of the one before.
        lanes = max(slots, (config.beats + 2) * instructions) + _STEP_CYCLES
        alone = lanes + (scoring if self.overlaps else array)
        blocks = ceil_div(self.grid[0] * self.grid[1], config.cores)
        # Blocks also wait for each other where neither bound is reached.
        step = math.hypot(max(array, slots), alone / min(self.residents, blocks))
        return blocks * ceil_div(work.keys, self.keys) * step


class DecodingBlock(NamedTuple):
    """Of `kernels/attention_decoding.cu`."""

    queries: int
    keys: int

    def __str__(self) -> str:
        return f"{self.queries} queries, {self.keys} keys"


def decoding_blocks(config: Config, work: Work) -> list[DecodingBlock]:
    """The most promising first: long steps, if enough blocks then fit to keep the bus busy."""
    queries = max(n for n in range(1, _DECODING_QUERIES + 1) if work.queries % n == 0)
    granule = Pipeline(config).granule
    wanted = min(_DECODING_RESIDENTS, ceil_div(work.heads * work.queries // queries, config.cores))

    def residents(keys: int) -> int:
        elements = (queries + keys) * work.size + keys * work.values
        shared = elements * work.element_bytes + 2 * queries * keys + _PADDING_BYTES
        sums = round_up(4 * queries * keys, 128) + 4 * queries * round_up(work.values, granule)
        return min(config.shared_bytes // shared, config.accumulator_bytes // round_up(sums, 256))

    steps = [granule, *(n * granule for n in (2, 4) if n * granule < 2 * work.keys)]
    steps.sort(key=lambda keys: (min(residents(keys), wanted), keys), reverse=True)
    return [DecodingBlock(queries, keys) for keys in steps if residents(keys)]


@lru_cache(maxsize=256)
def fitting_blocks(config: Config, work: Work) -> tuple[Block, ...]:
    """The most promising first. There may be none."""
    slices = dict.fromkeys(min(each, work.values) for each in _SIZES)
    query_counts = (each for each in _SIZES if each < 2 * work.queries)
    blocks = (Block(config, work, *each) for each in product(query_counts, _SIZES, slices))
    return tuple(sorted((each for each in blocks if each.residents), key=lambda each: each.cycles))
