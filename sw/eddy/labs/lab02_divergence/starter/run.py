"""Runs one kernel on the RTL, and prints the trace of its first warp: `python run.py masks`."""

import sys
from pathlib import Path

import numpy as np

import eddy
from eddy.labs import print_trace

rng = np.random.default_rng(0)
numbers = rng.integers(1, 2**32, 256, np.uint32)
chosen = rng.permuted(np.tile(np.arange(64) < 8, (32, 1)), axis=1)
rows = rng.integers(1, 2**32, (32, 64), np.uint32) * chosen

with eddy.Device("rtl", config="tiny", profile=True) as dev:
    out, more = dev.zeros(256, np.int32), dev.zeros(8, np.int32)
    launches = {  # The file, the grid, the block and the arguments.
        "masks": ("masks.cu", 1, 4, (dev.asarray(np.int32([3, 0, 6, 1])), out, more)),
        "regroup": ("kernels.cu", 16, 16, (dev.asarray(numbers), out)),
        "sparse": ("kernels.cu", 2, 16, (dev.asarray(rows), out, 64)),
        "compact": ("kernels.cu", 1, 4, (dev.asarray(np.int32([5, -1, 7, 2] * 2)), out, more, 8)),
    }
    if len(sys.argv) != 2 or (name := sys.argv[1]) not in launches:
        sys.exit(f"usage: python run.py {'|'.join(launches)}")
    file, grid, block, arguments = launches[name]
    kernel = dev.compile(Path(__file__).with_name(file)).get_function(name)
    run = kernel(grid, block, arguments, max_cycles=200_000)

    print_trace(run, warp=0, limit=80)
    lanes = run.counters["thread_instructions"] / run.counters["instructions"]
    print(f"\nThe output starts with {out.get()[:8]}")
    print(f"{run.cycles:,} cycles, and {lanes:.1f} of 4 lanes in an average instruction")
