"""Runs the kernels on the RTL. Name some to run only those: `python run.py tree fold`."""

import sys
from pathlib import Path

import numpy as np

import eddy

SHARES = {"tree": 128, "fold": 128, "fast": 8192}  # The numbers that one block adds.
numbers = np.random.default_rng(0).integers(-1000, 1000, 16384, np.int32)

config = eddy.Config.preset("default", lanes=8, texture_width=0, raster_width=0)
with eddy.Device("rtl", config) as dev:
    module = dev.compile(Path(__file__).with_name("kernels.cu"))
    print("kernel  result   cycles  instructions  passes  of them conflicts")
    for name in sys.argv[1:] or SHARES:
        kernel, shares = module.get_function(name), numbers.reshape(-1, SHARES[name])
        sums = dev.zeros(len(shares), np.int32)
        arguments = (dev.asarray(numbers), sums, *([SHARES[name]] if name == "fast" else []))
        run = kernel(len(shares), 128, arguments, max_cycles=500_000)

        result = "right" if np.array_equal(sums.get(), shares.sum(axis=1)) else "WRONG"
        count = run.counters
        shared = f"{count['shared_accesses']:7,} {count['bank_conflicts']:18,}"
        print(f"{name:7} {result:6} {run.cycles:8,} {count['instructions']:13,} {shared}")
