"""Runs a kernel of walk.cu on a GPU with your scheduler: `python measure.py [walk_many]`."""

import sys
from pathlib import Path

import numpy as np
from scheduler import Scheduler

import eddy
from eddy.labs.kernels import run_on
from eddy.labs.lab03_scheduler import CONFIG, MEM_LATENCY, walk_launch
from eddy_rtl import Components

kernel = sys.argv[1] if sys.argv[1:] else "walk"
mine = Components(scheduler=Scheduler)

with eddy.Device("rtl", CONFIG, mem_latency=MEM_LATENCY, components=mine) as dev:
    module = dev.compile(Path(__file__).with_name("walk.cu"))
    print("warps   cycles   issuing   waiting for memory   for the scheduler")
    for warps in (1, 2, 4, 8, 16) if kernel == "walk" else (1, 2, 4):
        try:
            run = run_on(dev, module, walk_launch(np.random.default_rng(1), kernel, warps))
        except eddy.Error as error:
            sys.exit(str(error))
        issuing, memory, scheduler = (
            run.counters[name] / run.cycles
            for name in ("instructions", "stall_memory", "stall_scheduler")
        )
        print(f"{warps:5} {run.cycles:8,} {issuing:9.0%} {memory:20.0%} {scheduler:19.0%}")
