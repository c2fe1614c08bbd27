"""Runs a kernel on each of the GPUS: `python run.py stir`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import eddy

CONFIG = eddy.Config.preset("tiny", warps=8, lanes=8, simd_width=2, fpu=False, matrix_dim=0)
GPUS = {
    "everything on": CONFIG,
    "one bank": replace(CONFIG, register_banks=1),
    # Add one for each of the other three mechanisms.
}

if len(sys.argv) != 2:
    sys.exit(__doc__)
name = sys.argv[1]
file = Path(__file__).with_name("given.cu" if name in ("hash", "stir") else "kernels.cu")
x = np.random.default_rng(0).integers(0, 2**32, 1024, np.uint32)

print("GPU               cycles    words   ALU   FPU  load-store  skipped  saved")
for title, config in GPUS.items():
    with eddy.Device("rtl", config) as dev:
        run = dev.compile(file).get_function(name)(1, 64, (dev.asarray(x),), max_cycles=200_000)
    count = run.counters
    words = count["register_reads"] + count["register_writes"]
    alu, fpu, memory = (count[f"{x}_beats"] / run.cycles for x in ("alu", "fpu", "load_store"))
    beats = f"{count['skipped_beats']:8,} {count['saved_beats']:6,}"
    print(f"{title:16} {run.cycles:7,} {words:8,} {alu:5.0%} {fpu:5.0%} {memory:11.0%} {beats}")
