"""Runs one kernel on your own data: `python run.py scan`, or `python run.py tally`."""

import sys
from pathlib import Path

import numpy as np

import eddy

here = Path(__file__).parent

with eddy.Device("rtl", "tiny") as dev:
    module = dev.compile(here / "kernels.cu")
    if sys.argv[1:] == ["tally"]:
        marks = np.loadtxt(here / "marks.txt", np.int32)
        module.get_function("tally")(-(-len(marks) // 16), 16, (dev.asarray(marks), len(marks)))
        *counts, invalid = module.get_global("report", np.int32).get().tolist()
        print("counts  ", counts, "and", invalid, "invalid")
        print("expected", np.histogram(marks, 8, (0, 100))[0].tolist(), "and 0 invalid")
    else:
        numbers, totals = np.loadtxt(here / "numbers.txt", np.int32), dev.zeros(16, np.int32)
        module.get_function("scan")(1, 16, (dev.asarray(numbers), totals))
        print("totals  ", totals.get().tolist())
        print("expected", numbers.cumsum().tolist())
