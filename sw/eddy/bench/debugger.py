"""How long GDB takes over a step backwards. This figure depends on the host."""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from eddy import Config, Error

from .figures import Figure, Rig

INSTRUCTIONS, STEPS = 1_000_000, 100
_KERNEL = Path(__file__).with_name("kernels") / "rotate.cu"
_FEWEST_IN_A_TURN = 20
"""Instructions in a turn of its loop, at `-O0`."""
_TIMED_STEP = (
    "python import time; began = time.perf_counter(); gdb.execute('reverse-step'); "
    "print('seconds', time.perf_counter() - began)"
)


def step_backwards(rig: Rig) -> Iterator[Figure]:
    """A step backwards in GDB, a million instructions into a launch on the model."""
    threads, usual = rig.config.threads, asdict(Config())
    turns = INSTRUCTIONS // (_FEWEST_IN_A_TURN * rig.config.warps)
    after_loop = _KERNEL.read_text().splitlines().index("    xs[i] = x;") + 1
    arguments = [str(_KERNEL), *[f"zeros:{threads}:float32"] * 2, "0.6", "0.8", str(turns)]
    arguments += [f"--block={threads}", *rig.extensions.words]
    arguments += [f"--set={name}={x}" for name, x in asdict(rig.config).items() if x != usual[name]]
    commands = [f"break {after_loop}", "continue", "monitor kernels", *[_TIMED_STEP] * STEPS]
    for_gdb = ["-nx", "-batch", *(word for each in commands for word in ("-ex", each))]
    said = subprocess.run(
        [sys.executable, "-m", "eddy", "debug", *arguments, "--", *for_gdb],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout
    seconds = sorted(map(float, re.findall(r"(?m)^seconds (.*)", said)))
    depth = re.search(r"(?m)^\* +rotate .* ([\d,]+)$", said)
    if not depth or len(seconds) < STEPS:
        raise Error(f"the debugger's benchmark failed:\n{said[-2000:]}")
    title = f"seconds for a step backwards, {depth[1]} instructions into a launch"
    note = f"the slowest of {STEPS} in a row; their median is {seconds[STEPS // 2]:.3f}"
    yield Figure("debug.reverse_step", title, seconds[-1], "{:.2f}", at_most=1, note=note)
