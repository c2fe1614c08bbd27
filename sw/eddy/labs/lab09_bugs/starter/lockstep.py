"""Runs workout.cu on a GPU with your ALU, and compares every instruction with the model."""

import sys
from pathlib import Path

import numpy as np
from alu import Alu

import eddy
from eddy.labs.lab09_bugs import CONFIG, work_out
from eddy_rtl import Components

with eddy.Device("rtl", CONFIG, check=True, components=Components(alu=Alu)) as dev:
    try:
        run = work_out(dev, Path(__file__).with_name("workout.cu"), np.random.default_rng(1))
    except eddy.Mismatch as mismatch:
        sys.exit(str(mismatch))
    print(f"The RTL and the model agree on all {run.counters['instructions']:,} instructions.")
