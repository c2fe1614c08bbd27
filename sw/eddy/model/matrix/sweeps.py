"""How many rows a multiply takes in the array. No result depends on any of this."""

from collections import Counter

import numpy as np

from eddy_arch import Config
from eddy_arch.matrix import SPARSE_GROUP, Descriptor

from .arithmetic import Array, Numbers


def count_sweeps(
    config: Config, a: Numbers, b: Numbers, target: Descriptor, integer: bool, overwrite: bool
) -> Counter[str]:
    """What a multiply adds to the counters, by the rules of docs/matrix.md."""
    dim, width = config.matrix_dim, config.sweep_tiles
    needed, dense = _survey(a, b, dim, width)
    needed[0] |= overwrite
    needed[-1] = True
    products = 2 if integer and config.has_int8_pairs else 1

    # Offer each slice's tiles to the widest sweeps first. `left` has those that none has taken.
    left = np.broadcast_to(dim * np.arange(needed.shape[1]) < target.columns, needed.shape).copy()
    counts = Counter[str]()
    for tiles in (4, 2, 1):
        sparse = tiles > products
        aligned = (target.address | target.stride) % (4 * dim * tiles) == 0
        if tiles > min(width, products * (1 + config.sparsity)) or not aligned:
            continue
        runs = len(left), -1, tiles
        filled = left.reshape(runs).sum(axis=2)
        taken = (filled > 0) & ~(dense.reshape(runs).any(axis=2) & sparse)
        left &= ~taken.repeat(tiles, axis=1)
        worked = taken & (needed.reshape(runs).any(axis=2) | (not config.skip_zeros))
        counts["skipped_sweeps"] += int((taken & ~worked).sum())
        counts["matrix_rows"] += target.rows * int(worked.sum())
        counts["sparse_rows"] += target.rows * int(worked.sum()) * sparse
        counts["paired_rows"] += target.rows * int((worked & (filled > 1 + sparse)).sum())
    return counts


def _survey(a: Numbers, b: Numbers, dim: int, width: int) -> tuple[Array, Array]:
    """By slice and tile of B: whether it is not all zeros, and whether it is not 2:4 sparse."""
    nonzero = (b.significand != 0) | (b.special != 0)
    depth, columns = nonzero.shape
    nonzero = np.pad(nonzero, [(0, -depth % dim), (0, -columns % (dim * width))])
    slices = len(nonzero) // dim
    groups = nonzero.reshape(slices, dim // SPARSE_GROUP, SPARSE_GROUP, -1, dim).sum(axis=2)
    fullest = groups.max(axis=(1, 3))

    # Zero times NaN or infinity is NaN, so then every weight counts.
    special = np.logical_or.reduceat(a.special.any(axis=0), range(0, depth, dim))[:, None]
    return (fullest > 0) | special, (fullest > SPARSE_GROUP // 2) | special
