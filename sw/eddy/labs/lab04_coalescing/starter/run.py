"""Runs the kernels on the RTL. Name some to run only those: `python run.py copy tiled`."""

import sys
from pathlib import Path

import numpy as np

import eddy

matrix = np.arange(128 * 128, dtype=np.float32).reshape(128, 128)

config = eddy.Config.preset("default", lanes=8, texture_width=0, raster_width=0)
with eddy.Device("rtl", config) as dev:
    module = dev.compile(Path(__file__).with_name("kernels.cu"))
    print("kernel       result   cycles  lines read  lines written  bank conflicts")
    for name in sys.argv[1:] or ["copy", "by_rows", "by_columns", "tiled"]:
        out = dev.zeros(matrix.shape, np.float32)
        run = module.get_function(name)((4, 4), 32, (dev.asarray(matrix), out), max_cycles=500_000)

        right = np.array_equal(out.get(), matrix if name == "copy" else matrix.T)
        count = run.counters
        read, written = count["dcache_hits"] + count["dcache_misses"], count["dcache_writes"]
        figures = f"{run.cycles:8,} {read:11,} {written:14,} {count['bank_conflicts']:15,}"
        print(f"{name:12} {'right' if right else 'WRONG':6} {figures}")
