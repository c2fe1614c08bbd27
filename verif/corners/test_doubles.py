"""The instructions on doubles in whole programs, on each backend."""

import random
from contextlib import closing

import numpy as np
import pytest

from eddy.fast import FastTransport
from eddy.model import Lockstep, ModelTransport
from eddy.sim.native import NativeTransport
from eddy.verify import programs
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.memory_map import EXIT_STATUS
from eddy_arch.operations import Unit
from eddy_arch.registers import Feature, Register
from eddy_arch.table import ISA
from verif.execute import doubles
from verif.tiers import WITH_DOUBLES

ROWS = [each for each in ISA if each.unit in (Unit.DOUBLE, Unit.WIDEN)]
BOX, NAN, INEXACT = 0xFFFF_FFFF << 32, 0x7FC0_0000, 1


@pytest.fixture(params=["model", "fast", pytest.param("rtl", marks=pytest.mark.slow)])
def gpu(request):
    if request.param == "rtl":
        device = Lockstep(NativeTransport(WITH_DOUBLES, trace=True), WITH_DOUBLES)
    else:
        device = {"model": ModelTransport, "fast": FastTransport}[request.param](WITH_DOUBLES)
    with closing(device):
        yield device


def run(gpu, code, rows):
    """A thread for each row of four 64-bit numbers, at s0. Gives what they become."""
    rows, start = np.uint64(rows), "csrr s0, global_x; slli s0, s0, 5; csrr s1, mscratch"
    code, blocks = f"{start}; add s0, s0, s1; {code}; exit", len(rows) // 8
    outcome = programs.run(gpu, code, blocks, 8, data=rows.tobytes(), limit=10**7)
    assert outcome.fault is Fault.NONE
    return (
        np.uint32(programs.read_words(gpu, 2 * rows.size)).view(np.uint64).reshape(-1, 4).tolist()
    )


def line(instruction):
    """It reads the row's first three numbers, and leaves its result in the first."""
    loads, names = [], {"xd": "a0", "fd": "f0", "rm": "dyn"}
    for n, source in enumerate(filter(None, instruction.sources), 1):
        kind, load = ("f", "fld" if source.is_double else "flw") if source.base else ("x", "lw")
        names[f"{kind}s{n}"] = register = f"{kind}{10 + n}"
        loads.append(f"{load} {register}, {8 * n - 8}(s0)")
    store = "fsd f0, 0(s0)" if instruction.destination.base else "sw a0, 0(s0); sw zero, 4(s0)"
    operands = ", ".join(names[each] for each in instruction.operands)
    return "; ".join([*loads, f"{instruction.name} {operands}", store])


def test_each_operation_gives_softfloats_bits_and_flags(gpu, seed):
    """Half of the lanes have the inexact flag already, which opens the fast backend's shortcut."""
    rng = random.Random(seed)
    for instruction in ROWS:
        op, rd = instruction.op, instruction.destination
        fcsrs = [
            rng.choice([0, 0, 0, 1, 2, 3, 4]) << 5 | rng.choice([0, INEXACT]) for _ in range(128)
        ]
        rows = [(*doubles.operands(rng, op), fcsr) for fcsr in fcsrs]
        code = f"""lw s1, 24(s0); csrrw zero, fcsr, s1; {line(instruction)}
            csrr s1, fcsr; sw s1, 24(s0)"""
        for (a, b, c, fcsr), found in zip(rows, run(gpu, code, rows), strict=True):
            value, flags = doubles.answer(op, fcsr >> 5, a, b, c)
            value |= BOX if rd.base and not rd.is_double else 0
            assert found == [value, b, c, fcsr | flags], instruction.name


@pytest.mark.parametrize(
    ("code", "of_double", "of_float"),
    [
        ("fadd.s f0, f1, f1, rne", BOX | NAN, BOX | 0x4000_0000),
        ("fsgnjn.s f0, f1, f1", BOX | NAN | 1 << 31, BOX | 0xBF80_0000),
        ("frcp.s f0, f1", BOX | NAN, BOX | 0x3F80_0000),
        ("fcvt.d.s f0, f1, rne", doubles.NAN, doubles.ONE),
        ("fmv.x.w a0, f1; fmv.w.x f0, a0", BOX | 0x3F80_0000, BOX | 0x3F80_0000),
        ("fsw f1, 8(s0); flw f0, 8(s0)", BOX | 0x3F80_0000, BOX | 0x3F80_0000),
        ("fadd.d f0, f1, f1, rne", 0x4000_0000_3F80_0000, doubles.NAN),
    ],
)
def test_a_float_is_boxed_in_a_nan_as_the_risc_v_manual_says(gpu, code, of_double, of_float):
    rows = [(high | 0x3F80_0000, 0, 0, 0) for high in (doubles.ONE, BOX)] * 4
    found = run(gpu, f"fld f0, 0(s0); fld f1, 0(s0); {code}; fsd f0, 0(s0)", rows)
    assert [row[0] for row in found] == [of_double, of_float] * 4


def test_lanes_that_overwrite_a_uniform_double_leave_it_to_the_others(gpu):
    code = """fld f0, 8(s1); csrr a0, lane_id; andi a0, a0, 2; beqz a0, kept; fmv.w.x f0, zero
        kept: fsd f0, 0(s0)"""
    found = run(gpu, code, [(0, doubles.ONE + 1, 0, 0)] * 8)
    assert [row[0] for row in found] == [doubles.ONE + 1, doubles.ONE + 1, BOX, BOX] * 2


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("csrr a0, mscratch; fld f0, 4(a0)", Fault.MISALIGNED_ACCESS),
        ("csrr a0, stack_top; addi a0, a0, -8; amoadd.l f0, f0, (a0)", Fault.OUT_OF_RANGE),
        (f"fsd f0, {EXIT_STATUS}(zero)", Fault.OUT_OF_RANGE),
    ],
)
def test_an_access_of_64_bits_faults_where_the_manual_says(gpu, code, fault):
    assert programs.run(gpu, f"{code}; exit").fault is fault


@pytest.mark.parametrize("transport", [ModelTransport, FastTransport])
@pytest.mark.parametrize(
    ("fields", "features", "lacks"),
    [
        ({"fp64": False}, Feature.SFU, "fadd.d f0, f0, f0, rne"),
        ({"fp64": True, "bus_bytes": 4}, Feature.SFU | Feature.FP64, "amoadd.l f0, f0, (a0)"),
    ],
)
def test_a_gpu_says_what_it_has_and_refuses_the_rest(transport, fields, features, lacks):
    with closing(transport(Config.preset("tiny", lanes=8, **fields))) as gpu:
        assert gpu.read_register(Register.FEATURES) == features | Feature.MIXED_PRODUCTS
        outcome = programs.run(gpu, f"csrr a0, mscratch; {lacks}; exit")
        assert outcome.fault is Fault.ILLEGAL_INSTRUCTION
