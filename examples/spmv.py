"""A sparse matrix times a vector, with a tile of 8 lanes for each compressed row."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import eddy


def multiply(
    dev: eddy.Device, matrix: NDArray[np.float32], x: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Compresses the rows of `matrix`, and gives `matrix @ x`."""
    n, block, tile = len(matrix), min(64, dev.config.threads), min(8, dev.config.lanes)
    module = dev.compile(Path(__file__).with_suffix(".cu"), options=[f"-DTILE={tile}"])
    rows, columns = matrix.nonzero()
    offsets = dev.asarray(np.searchsorted(rows, np.arange(n + 1)), np.int32)
    compressed = offsets, dev.asarray(columns, np.int32), dev.asarray(matrix[rows, columns])
    y = dev.empty(n, np.float32)
    arguments = (*compressed, dev.asarray(x), y, n)
    module.get_function("spmv")(math.ceil(n * tile / block), block, arguments)
    return y.get()


def run(dev: eddy.Device, n: int = 1500, entries_per_row: int = 30) -> None:
    rng = np.random.default_rng(1)
    matrix = rng.standard_normal((n, n), np.float32) * (rng.random((n, n)) < entries_per_row / n)
    x = rng.standard_normal(n, np.float32)
    np.testing.assert_allclose(multiply(dev, matrix, x), matrix @ x.astype(float), atol=1e-4)


if __name__ == "__main__":
    from command_line import main

    main(run, __doc__)
