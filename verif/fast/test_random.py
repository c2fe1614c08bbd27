"""Random programs give the same on the fast backend as on the model, races included.

Both issue in one order, so they are compared whole: after some instructions, and at the end.
"""

import random
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from eddy.fast import FastTransport
from eddy.model import ModelTransport
from eddy.model.memory import PAGE_BYTES
from eddy.verify import programs
from eddy.verify.checks import runner
from eddy.verify.stimulus.control import MATRIX
from eddy.verify.stimulus.generator import generate
from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.faults import Fault
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.memory_map import ACCUMULATOR_BASE, SHARED_BASE
from eddy_arch.registers import Command, Register, Status

TINY = Config.preset("tiny")
WIDE = replace(TINY, lanes=32, warps=2, matrix_dim=8)
LIMIT = 30_000
"""Warp instructions of a program that are compared. Few have more."""
PROBED = [each for each in Register if Register.PROBE < each < Register.CONFIG]
COUNTED = range(Register.COUNTERS, Register.COUNTERS + 8 * len(COUNTERS), 4)


def observe(device, config):
    """Every register of the control port, for every hart. Takes what the console holds."""
    seen = {each.name: device.read_register(each) for each in Register if each < Register.PROBE}
    seen["printed"] = list(iter(lambda: device.read_register(Register.CONSOLE), 0))
    for hart in range(config.harts):
        device.write_register(Register.PROBE, hart)
        if hart % config.threads == 0:
            seen[f"counters of hart {hart}"] = list(map(device.read_register, COUNTED))
        if hart % config.lanes in (0, hart // config.lanes % config.lanes, config.lanes - 1):
            seen[f"hart {hart}"] = list(map(device.read_register, PROBED))
    return seen


def run(device, case):
    """What was seen on the way."""
    runner.start(device, case)
    device.wait(random.Random(case.seed).randrange(500))
    seen, issued = [observe(device, case.config)], 0
    while issued < LIMIT and device.read_register(Register.STATUS) & Status.BUSY:
        printed = device.wait(1000) and device.read_register(Register.CONSOLE)
        seen += [printed, *iter(lambda: device.read_register(Register.CONSOLE), 0)]
        issued += 1 if printed else 1000
    seen.append(observe(device, case.config))
    device.write_register(Register.COMMAND, Command.ABORT)
    return seen


def dump(device, case):
    """Runs a kernel that stores what only a program can read: registers and a core's memories."""
    config, step = case.config, 4 * case.config.lanes
    lines = ["csrr t0, mhartid", "slli t0, t0, 8", "csrr t1, mscratch", "add t0, t0, t1"]
    for number, name in enumerate(REGISTER_NAMES[: FLOAT_BASE * (1 + config.fpu)]):
        lines.append(f"{'sw' if number < FLOAT_BASE else 'fsw'} {name}, {4 * number}(t0)")
    size = 256 * config.harts
    for load, base, length in (
        ("add a2, a0, a3; lw", SHARED_BASE, min(config.shared_bytes, 4096)),
        ("mv a2, a0; mlw", ACCUMULATOR_BASE, min(config.accumulator_bytes, 4096)),
    ):
        if length:
            lines += [
                "csrr a3, warp_id; bnez a3, end; csrr a3, lane_id; slli a3, a3, 2",
                f"csrr a1, core_id; slli a1, a1, 12; add a1, a1, t1; li a0, {size}; add a1, a1, a0",
                f"add a1, a1, a3; li a0, {base}; li a4, {base + length & 0xFFFFFFFF}",
                f"top{base}: {load} a2, 0(a2); sw a2, 0(a1); addi a1, a1, {step}",
                f"addi a0, a0, {step}; bne a0, a4, top{base}",
            ]
            size += 4096 * config.cores
    own = {"shared": config.shared_bytes, "accumulators": config.accumulator_bytes}
    code = "\n".join([*lines, "end: exit"])
    assert programs.run(device, code, config.cores, config.threads, **own).fault is Fault.NONE
    return np.array(programs.read_words(device, size // 4))


def compare(config, seeds, only=None):
    """Gives the ways in which the programs ended."""
    endings = set()
    for seed in seeds:
        case, model = generate(config, seed, only), ModelTransport(config)
        with closing(FastTransport(config)) as fast:
            expected = run(model, case)
            assert run(fast, case) == expected, f"seed {seed}\n{case}"
            for page in model.machine.memory.written_pages:
                if (at := page * PAGE_BYTES) < config.memory_bytes:
                    same = fast.read_memory(at, PAGE_BYTES) == model.read_memory(at, PAGE_BYTES)
                    assert same, f"seed {seed}, offset {at:#x}\n{case}"
            differing = np.flatnonzero(dump(fast, case) != dump(model, case))
            assert not differing.size, f"seed {seed}, words {differing}\n{case}"
        endings.add(Fault(expected[-1]["FAULT"]))
    return endings


@pytest.mark.parametrize(
    ("config", "count"),
    [(TINY, 16), (replace(TINY, cores=2), 8), (WIDE, 10), (replace(TINY, fp64=True), 10)],
    ids=range(4),
)
def test_random_programs_give_what_they_give_on_the_model(config, count, seed):
    assert Fault.NONE in compare(config, range(1000 * seed, 1000 * seed + count))


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"lanes": 1, "warps": 1, "matrix_dim": 0},
        {"lanes": 4, "warps": 8, "cores": 3, "fpu": False, "matrix_formats": "int8,fp16"},
        {"lanes": 8, "warps": 64, "stack_kib": 1},
        {"lanes": 8, "fp64": True},
        {"lanes": 32, "warps": 4, "cores": 2, "matrix_dim": 16},
    ],
    ids=str,
)
def test_random_programs_agree_on_odd_shapes(changes, seed):
    assert Fault.NONE in compare(replace(TINY, **changes), range(1000 * seed, 1000 * seed + 25))


@pytest.mark.slow
@pytest.mark.parametrize("only", [[*MATRIX, "alu"], ["fault", "matrix_fault", "alu"]], ids=str)
def test_the_matrix_unit_and_faults_agree_where_they_are_dense(only, seed):
    assert len(compare(TINY, range(1000 * seed, 1000 * seed + 100), only)) > 4
