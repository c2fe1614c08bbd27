"""Runs kernels on the RTL: `python run.py naive coalesced`."""

import sys
from pathlib import Path

import numpy as np

import eddy

M, N, K = 32, 32, 256
rng = np.random.default_rng(0)
a, b = (rng.integers(-8, 9, shape).astype(np.float32) for shape in [(M, K), (K, N)])

if not sys.argv[1:]:
    sys.exit(__doc__)
config = eddy.Config.preset("default", lanes=8, texture_width=0, raster_width=0)
with eddy.Device("rtl", config) as dev:
    module = dev.compile(Path(__file__).with_name("kernels.cu"))
    print("kernel     result   cycles  instructions  operations a cycle")
    for name in sys.argv[1:]:
        side = 8 if name in ("naive", "coalesced", "shared") else 32
        c = dev.zeros((M, N), np.float32)
        arguments = (dev.asarray(a), dev.asarray(b), c, M, N, K)
        run = module.get_function(name)((N // side, M // side), (8, 8), arguments, max_cycles=10**6)

        result = "right" if np.array_equal(c.get(), a @ b) else "WRONG"
        figures = f"{run.cycles:8,} {run.counters['instructions']:13,}"
        print(f"{name:10} {result:6} {figures} {2 * M * N * K / run.cycles:19.1f}")
