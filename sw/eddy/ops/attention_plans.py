"""The launches of attention, for operands that have been checked."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import ml_dtypes
import numpy as np

from eddy.base.errors import LaunchError
from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray
from eddy.runtime.layouts import Layout

from .attention_blocks import Block, DecodingBlock, Work, decoding_blocks, fitting_blocks
from .elements import Dtype
from .epilogue import Epilogue
from .functions import c_name
from .generator import words
from .launches import Launch, first_element, tuned
from .operands import operand_of

MIN_SCALE, MAX_SCALE = 1e-30, 1e30
MASK_TYPES = (np.bool_, np.float16, ml_dtypes.bfloat16, np.float32)


def has_whole_rows(layout: Layout) -> bool:
    """Whether the kernels can read an operand where it lies."""
    return min(layout.strides) >= 0 and (layout.strides[-1] == 1 or layout.shape[-1] == 1)


@dataclass(frozen=True)
class Operands:
    """Each array is (sequence, head, row, column) with whole rows. `lengths` has one in a head.

    `k` and `v` may have fewer heads than the others.
    """

    q: DeviceArray
    k: DeviceArray
    v: DeviceArray
    mask: DeviceArray | None
    lengths: DeviceArray | None
    scale: float
    causal: bool

    @property
    def macros(self) -> dict[str, int | str]:
        return {
            "MASK_TYPE": "bool" if self.mask is None else c_name(self.mask.dtype),
            "MASKED": self.mask is not None,
            "HAS_LENGTHS": self.lengths is not None,
            "CAUSAL": self.causal,
        }

    @property
    def arguments(self) -> tuple[Any, ...]:
        """For `OPERAND_PARAMETERS`."""
        (_, heads, queries, size), (_, shared, keys, values) = self.q.shape, self.v.shape
        arrays = self.q, self.k, self.v, self.mask, self.lengths
        pitches = [(0, 0, 0) if each is None else each.layout.strides[:3] for each in arrays]
        sides = heads, heads // shared, queries, keys, size, values
        pointers = (None if each is None else first_element(each) for each in arrays)
        return words([*sides, *(x for each in pitches for x in each)]), *pointers, self.scale

    @property
    def work(self) -> Work:
        arrays = self.q, self.v, *([] if self.mask is None else [self.mask])
        return Work.of(*((each.layout, each.dtype) for each in arrays))

    def folded(self) -> Self | None:
        """In decoding, a group of heads becomes the queries of one, so keys are read once."""
        (sequences, heads, queries, _), shared = self.q.shape, self.k.shape[1]
        lengths = self.lengths
        # The one query is the last of its sequence, and then the causal mask hides nothing.
        sees_all = not self.causal if lengths is None else not lengths.layout.strides[1]
        if queries > 1 or heads == shared or not sees_all:
            return None
        q, mask = (
            None if each is None else each.reshape(sequences, shared, heads // shared, -1)
            for each in (self.q, self.mask)
        )
        assert q is not None
        return replace(self, q=q, mask=mask, causal=False)


def on_lanes(operands: Operands, out: DeviceArray) -> Launch:
    """For `float32`, into a contiguous array."""
    rows, lanes = math.prod(operands.q.shape[:-1]), out.device.config.lanes
    macros, arguments = operands.macros | {"TYPE": "float"}, (*operands.arguments, out, rows)
    source, grid = '#include "attention_lanes.cu"\n', ceil_div(rows, lanes)
    return Launch(out.device, source, "attention_lanes", macros, grid, lanes, arguments)


def on_array(given: Operands, epilogue: Epilogue) -> Launch:
    """The result is (head of any sequence, query, value), and not empty."""
    operands, device = given.folded() or given, epilogue.out.device
    work, q = operands.work, operand_of("q", operands.q)
    if given.q.shape[2] == 1 and work.keys and (choices := decoding_blocks(device.config, work)):
        return _decoding(operands, epilogue, choices)
    if not (blocks := fitting_blocks(device.config, work)):
        raise LaunchError(
            f"attention: one query and one key with a head size of {work.size} do not fit in "
            f"shared_kib={device.config.shared_kib}; raise it, or use a smaller head size"
        )
    macros = operands.macros | _not_finite(operands.v.dtype)
    macros |= {"TYPE": q.c_type, "HEAD": work.size, "FOLDED": operands is not given}
    multiply_adds = work.heads * _scores(operands) * (work.size + work.values)

    def plan(block: Block) -> Launch:
        sides = {"QUERIES": block.queries, "KEYS": block.keys, "VALUES": block.values}
        sides |= {"MASK_ROWS": block.mask_rows, "MASK_PITCH": block.mask_pitch}
        threads, arguments = (block.grid, block.threads), operands.arguments
        along = 1 if operands is given else 0
        return epilogue.launch(
            "attention", macros | sides, threads, arguments, multiply_adds, along
        )

    return tuned(device, f"attention {_problem(operands)}", blocks[0], lambda: blocks, plan)


def _decoding(operands: Operands, epilogue: Epilogue, blocks: list[DecodingBlock]) -> Launch:
    device, work = epilogue.out.device, operands.work
    macros = operands.macros | {"TYPE": operand_of("q", operands.q).c_type}
    macros |= {"HEAD": work.size, "VALUES": work.values}
    multiply_adds = work.heads * _scores(operands) * (work.size + work.values)

    def plan(block: DecodingBlock) -> Launch:
        sides = {"QUERIES": block.queries, "KEYS": block.keys}
        threads = (work.heads, work.queries // block.queries), device.config.lanes
        return epilogue.launch(
            "attention_decoding", macros | sides, threads, operands.arguments, multiply_adds, 2
        )

    return tuned(device, f"decoding {_problem(operands)}", blocks[0], lambda: blocks, plan)


def _problem(operands: Operands) -> str:
    """As a tuning file names it."""
    work, format = operands.work, operand_of("q", operands.q).format
    problem = f"{work.heads}x{work.queries}x{work.size} {format.name.lower()}"
    problem += f" on {work.keys}x{work.values}" + ", causal" * operands.causal
    if operands.mask is not None:
        problem += f", {operands.mask.dtype} mask" + " for each query" * work.mask_for_each_query
    return problem


def _scores(operands: Operands) -> int:
    """Those of a head that the causal mask leaves, if each sequence fills its cache."""
    queries, keys = operands.q.shape[2], operands.k.shape[2]
    if not operands.causal:
        return queries * keys
    past = 0 if operands.lengths is None else keys - queries
    return int(np.clip(np.arange(queries) + past + 1, 0, keys).sum())


def _not_finite(dtype: Dtype) -> dict[str, int | str]:
    """The macros of `kernels/not_finite.h`. A type without infinity may make a NaN of it."""
    special = np.array(np.inf, np.float32).astype(dtype)
    bits = 0 if np.isfinite(special) else int(special.view(f"u{dtype.itemsize}"))
    return {"NOT_FINITE": bits, "HAS_INFINITY": bool(np.isinf(special))}
