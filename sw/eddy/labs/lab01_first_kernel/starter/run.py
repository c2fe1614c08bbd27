"""Runs your saxpy on the RTL, and prints its trace. `python run.py 2` prints only warp 2's."""

import sys
from pathlib import Path

import numpy as np

import eddy
from eddy.labs import print_trace

GRID, BLOCK, N = 2, 6, 9

with eddy.Device("rtl", config="tiny", profile=True) as dev:
    saxpy = dev.compile(Path(__file__).with_name("kernels.cu")).get_function("saxpy")
    x = dev.asarray(np.arange(N, dtype=np.float32))
    y = dev.asarray(np.full(N, 100, dtype=np.float32))
    run = saxpy(GRID, BLOCK, (2.0, x, y, N), max_cycles=100_000)

    print_trace(run, warp=int(sys.argv[1]) if sys.argv[1:] else None)
    print(f"\ny = {y.get()}")
    print(f"{run.counters['instructions']} instructions in {run.cycles} cycles")
