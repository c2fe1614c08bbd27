"""Each arithmetic row of the table gives the model's bits and flags, at the corners too."""

import random

import numpy as np
import pytest

from eddy.fast import FastTransport
from eddy.model import ModelTransport
from eddy.verify import programs
from eddy.verify.stimulus.values import operands
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.operations import Unit
from eddy_arch.table import ISA

CONFIG = Config.preset("tiny", lanes=32, warps=2)
UNITS = Unit.ALU, Unit.MULTIPLY, Unit.DIVIDE, Unit.FPU, Unit.SFU, Unit.CROSS_LANE
ROWS = [each for each in ISA if each.unit in UNITS and each.destination and each.sources[0]]
NAMES = {"d": "a3", "s1": "a0", "s2": "a1", "s3": "a2"}


def results(device, instruction, rows, immediate):
    """A thread for each row of three operands and a rounding mode. It leaves result and flags."""
    words = {kind + role: kind.strip("x") + NAMES[role] for kind in "xf" for role in NAMES}
    words |= {"rm": "dyn", "shamt": str(immediate & 31), "imm_i": str(immediate)}
    loads = "; ".join(f"lw a{n}, {4 * n}(s0); flw fa{n}, {4 * n}(s0)" for n in range(3))
    code = f"""csrr s0, global_x; slli s0, s0, 4; csrr s1, mscratch; add s0, s0, s1; {loads}
        lw s1, 12(s0); csrrw zero, frm, s1
        {instruction.name} {", ".join(words[each] for each in instruction.operands)}
        {"fsw fa3" if instruction.destination.base else "sw a3"}, 0(s0)
        csrr s1, fflags; sw s1, 4(s0); exit"""
    outcome = programs.run(device, code, len(rows) // 64, 64, data=rows.tobytes(), limit=10**9)
    assert outcome.fault is Fault.NONE
    return np.reshape(programs.read_words(device, rows.size), rows.shape)[:, :2]


@pytest.mark.parametrize("count", [256, pytest.param(8192, marks=pytest.mark.slow)])
def test_each_operation_gives_the_models_bits_and_flags(count, seed):
    rng, fast, model = random.Random(seed), FastTransport(CONFIG), ModelTransport(CONFIG)
    for instruction in ROWS:
        floating, modes = bool(instruction.sources[0].base), (0, 0, 0, 1, 2, 3, 4)
        rows = np.uint32([(*operands(rng, floating), rng.choice(modes)) for _ in range(count)])
        if instruction.name == "fcvt.s.h":
            rows[1:, 0] = rows[1:, 0] >> 16 | 0xFFFF0000
        immediate = rng.randrange(-2048, 2048)
        found, expected = (results(each, instruction, rows, immediate) for each in (fast, model))
        for row in np.flatnonzero((found != expected).any(axis=1)):
            pytest.fail(f"{instruction.name} of {rows[row]} is {found[row]}, not {expected[row]}")
