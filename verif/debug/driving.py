"""`eddy debug` as its users drive it, with a real GDB."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

KERNEL = Path(__file__).with_name("kernel.cu")
EDDY = sys.executable, "-m", "eddy"
N = 38
BLEND = (
    *("kernel.cu", "2", "x.npy", "zeros:40:float32", str(N)),
    *("--grid", "5", "--block", "8", "--shared-mem", "32", "--config", "tiny"),
)
"""Blocks of two warps, of which two run at once. `x[i]` is `i`."""
_PROMPT = "\n(next command)\n"


def line(name, text=None):
    """The number of the line that ends in this comment."""
    lines = (text or KERNEL.read_text()).splitlines()
    [number] = (n for n, each in enumerate(lines, 1) if each.endswith(f"// {name}"))
    return number


def blended(i):
    """What `blend` stores in `y[i]`, for a thread of a whole block."""
    first, total = i - i % 8, 0
    for j in range(4):
        if (part := (first + (i + j) % 8) * j) > 100:
            break
        total += part
    return total + (2 if i % 2 else -2)


@dataclass
class Transcript:
    status: int
    text: str


def debug(arguments, *steps):
    """A step is a command, or a command and patterns that what it prints must hold."""
    steps = [(each,) if isinstance(each, str) else each for each in steps]
    prompt = "-ex", "echo " + _PROMPT.replace("\n", r"\n")
    commands = (word for command, *_ in steps for word in (*prompt, "-ex", command))
    done = subprocess.run(
        [*EDDY, "debug", *map(str, arguments), "--", "-nx", "-batch", *commands],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    _, *answers = done.stdout.split(_PROMPT)
    assert "internal-error" not in done.stdout and "Python Exception" not in done.stdout, (
        done.stdout
    )
    assert len(answers) == len(steps), done.stdout
    for (command, *patterns), answer in zip(steps, answers, strict=True):
        for pattern in patterns:
            assert re.search(pattern, answer, re.MULTILINE), f"{command} gave:\n{answer}"
    return Transcript(done.returncode, done.stdout)


def at(name, text=None):
    """A pattern for GDB's listing of that line."""
    return rf"^(0x\w+\t)?{line(name, text)}\t"


def value(expression, shown):
    return f"print {expression}", rf"^\$\d+ = {re.escape(str(shown))}$"
