"""What a mismatch says of its cause."""

import pickle
import random
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from eddy.base.errors import Mismatch
from eddy.model import Lockstep, writers
from eddy.model.parts import Part
from eddy.model.writers import Outsider, Store, Writers
from eddy.sim.native import NativeTransport
from eddy.verify.programs import DATA, run
from eddy_arch import Config
from eddy_arch.isa import FLOAT_BASE, HIGH_HALF
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE, stack_offset
from eddy_arch.registers import Register
from eddy_arch.trace import ACCESS, CHANNELS, ISSUE, ROW, WRITE
from eddy_rtl import Components
from eddy_rtl.execute.alu import Alu
from verif.model.doctored import TINY, Doctored

A3, ADDRESS = 13, MEMORY_BASE + DATA
START = "csrr s0, mscratch; csrr a0, thread_x; sh2add s0, a0, s0;"
"""Each thread has a word at `s0`. What follows is on line 3."""


class MyAlu(Alu):
    pass


@pytest.fixture
def rtl():
    with closing(Doctored()) as transport:
        yield transport


@pytest.fixture
def device(rtl):
    return Lockstep(rtl, TINY, locate=lambda pc: f"k.cu:{(pc - MEMORY_BASE) // 4}")


@pytest.fixture
def spoil(rtl, device):
    """Runs code in which some bits of a3 come out wrong in lane 2, and gives the mismatch."""

    def spoil(code, bits=1, threads=4, warp=0, device=device, **launch):
        run(device, "exit")  # Lockstep first recovers from the last mismatch.
        rtl.doctor = lambda t: t.flip(WRITE, "value", bits, lane=2, register=A3, warp=warp)
        with pytest.raises(Mismatch) as caught:
            run(device, f"{code}; exit", 1, threads, **launch)
        return caught.value

    return spoil


def without_cycles(text):
    return re.sub(r"(?<=cycle )\d+| +\d+(?=  mask)", "#", text)


def command(name, *tile):
    address, stride, shape = Descriptor(*tile).words
    return f"li t0, {address}; li t1, {stride}; li t2, {shape}; {name} t0, t1, t2;"


def test_a_wrong_load_has_its_address_its_writers_its_unit_and_its_warps_history(spoil):
    error = spoil(START + "sw a0, 4(s0); lw a3, 0(s0); sw zero, 0(s0)")
    assert without_cycles(str(error)).splitlines()[2:14] == [
        "  0x80000010: lw a3, 0(s0)  (k.cu:4)",
        "  RTL:   0x00000000",
        "  model: 0x00000001",
        "  s0 = 0x80010008: last written at cycle # by sh2add s0, a0, s0  (k.cu:2)",
        "  address 0x80010008: last written at cycle # by thread (1, 0, 0) of block (0, 0, 0), "
        "with sw a0, 4(s0)  (k.cu:3)",
        f"  unit: {error.unit_file}",
        "  the warp's last instructions, by cycle:",
        "#  mask 0xf  0x80000000: csrrs s0, mscratch, zero  (k.cu:0)  -> 0x80010000",
        "#  mask 0xf  0x80000004: csrrs a0, thread_x, zero  (k.cu:1)  -> 0x00000002",
        "#  mask 0xf  0x80000008: sh2add s0, a0, s0  (k.cu:2)  -> 0x80010008",
        "#  mask 0xf  0x8000000c: sw a0, 4(s0)  (k.cu:3)",
        "    >#  mask 0xf  0x80000010: lw a3, 0(s0)  (k.cu:4)  -> 0x00000001",
    ]
    assert error.unit_file.endswith("eddy_rtl/memory/data_stage.py")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.address, copy.location, copy.instruction) == (ADDRESS + 8, "k.cu:4", "lw")
    assert (str(copy), copy.key, copy.history) == (str(error), error.key, error.history)


COPY = command("mset.a", ADDRESS, 0, 1, 16) + command("mcopy", SHARED_BASE, 0, 1, 16)
TILES = command("mset.a", SHARED_BASE, 4, 4, 4) + command("mset.b", SHARED_BASE, 4, 4, 4)
MULTIPLY = TILES + command("mmul", ACCUMULATOR_BASE, 16, 4, 4) + "mwait.mul zero;"
SUMS = f"li s1, {ACCUMULATOR_BASE};"


@pytest.mark.parametrize(
    ("code", "bits", "writer"),
    [
        ("lw a3, 0(s0)", 1, "by the host"),
        ("lw a3, 64(s0)", 1, "never written"),
        ("sb a0, 1(s0); lw a3, 0(s0)", 0x100, r"thread \(2, 0, 0\) .* sb a0"),
        ("sb a0, 1(s0); lw a3, 0(s0)", 0x10000, "by the host"),
        ("sw a0, 0(s0); amoadd.w a3, a0, (s0)", 1, "with sw a0"),
        ("sc.w a1, a0, (s0); lw a3, 0(s0)", 1, "by the host"),
        ("csrr s1, mscratch; sw a0, 0(s1); lw a3, 0(s1)", 1, r"thread \(3, 0, 0\)"),
        (COPY + "mwait.copy zero; csrr s1, shared_base; lw a3, 4(s1)", 1, "matrix unit, for mcopy"),
        (MULTIPLY + SUMS + "mlw a3, 0(s1)", 1, "the matrix unit, for mmul"),
        (SUMS + "msw a0, 0(s1); mlw a3, 0(s1)", 1, r"thread \(2, 0, 0\) .* msw"),
    ],
    ids=lambda each: str(each)[-24:],
)
def test_the_last_writer_is_that_of_the_byte_that_differs(spoil, code, bits, writer):
    error = spoil(START + code, bits, data=bytes(16), shared=16, accumulators=256)
    assert re.search(writer, error.last_writer)


def test_a_writer_of_an_earlier_launch_has_that_launchs_name_and_line(spoil, device):
    device.name_next_launch("fill", lambda pc: "fill.cu:9")
    run(device, START + "sw a0, 0(s0); exit", (1, 2, 1), 4)
    device.name_next_launch("use", lambda pc: "use.cu:1")
    assert re.fullmatch(
        r"last written at cycle \d+ of launch 1, fill, by thread \(2, 0, 0\) of block \(0, 1, 0\), "
        r"with sw a0, 0\(s0\)  \(fill.cu:9\)",
        spoil(START + "lw a3, 0(s0)").last_writer,
    )


def test_an_operand_has_the_writer_of_its_own_lane_as_it_was_at_issue(spoil):
    arms = "andi a1, a0, 1; addi a2, a0, 5; beqz a1, on; addi a2, a0, 7; on: divu a3, a2, a0;"
    error = spoil(START + arms + "li a2, 0;" * 6)
    assert "a2 = 0x00000007: last written at cycle # by addi a2, a0, 5" in without_cycles(
        str(error)
    )
    assert error.key == "the value written to a register: divu in execute/divider.py"


def test_a_byte_of_a_stack_that_memory_lost_has_the_address_that_its_thread_used(rtl, device):
    address = SHARED_BASE - 6 * TINY.stack_bytes - 8
    rtl.doctor = lambda trace: rtl.write_memory(stack_offset(TINY, address), b"\0")
    with pytest.raises(Mismatch, match=r"by thread \(6, 0, 0\) .* sw a0, -8") as caught:
        run(device, START + "csrr s1, stack_top; sw a0, -8(s1); exit", 1, 8)
    assert caught.value.address == address


def test_one_cause_has_one_key_and_two_causes_have_two(spoil):
    load, other_load = spoil(START + "lw a3, 0(s0)"), spoil(START + "lbu a3, 9(s0)", 4, 8, warp=1)
    shared = spoil("csrr s1, shared_base; lw a3, 0(s1)", shared=16)
    add, other_add = spoil(START + "add a3, a0, a0"), spoil("add a3, s0, s1", 0x80)
    assert (load.key, add.key) == (other_load.key, other_add.key)
    assert len({each.key for each in (load, shared, add, spoil("xor a3, a0, a0"))}) == 4


@pytest.mark.parametrize(
    ("doctor", "file"),
    [
        (lambda t: t.flip(ACCESS, "offset", 4), "execute/address.py"),
        (lambda t: t.flip(ISSUE, "mask", 2), "core/reconvergence.py"),
        (lambda t: t.repeat(WRITE, register=A3), "core/commit.py"),
        (lambda t: t.rows[t.find(ROW)[0]].__setitem__(7, 1), "matrix/array.py"),
    ],
)
def test_a_difference_points_at_the_part_that_decides_it(rtl, device, doctor, file):
    rtl.doctor = doctor
    with pytest.raises(Mismatch) as caught:
        run(device, START + MULTIPLY + "lw a3, 0(s0); exit", 1, 4, shared=16, accumulators=256)
    assert caught.value.unit_file.endswith(file)


@pytest.mark.parametrize(
    ("code", "file"),
    [("ebreak", "resolve.py"), ("lw a0, 1(zero)", "address.py"), (".word 0", "decode.py")],
)
def test_a_fault_that_the_rtl_missed_points_at_the_part_that_raises_it(rtl, device, code, file):
    rtl.registers = {Register.FAULT: 0}
    with pytest.raises(Mismatch, match=f"unit: .*{file}"):
        run(device, code, 1, 1)


def test_a_users_component_is_named_for_what_it_ran_and_for_nothing_else(spoil, rtl):
    device = Lockstep(rtl, TINY, components=Components(alu=MyAlu))
    error = spoil("add a3, a0, a0", device=device)
    assert (error.unit_file, error.scopes[0]) == (__file__, "core_0.alu.alu_2")
    assert spoil("mul a3, a0, a0", device=device).unit_file.endswith("multiply_add.py")


def test_each_part_has_its_file():
    folder = Path(__file__).parents[2] / "rtl" / "eddy_rtl"
    assert [part for part in Part if not (folder / part.value[0]).is_file()] == []


def test_writers_agree_with_a_list_of_every_bytes_writer(seed):
    rng, table, plain = random.Random(seed), Writers(64), [Outsider.NOBODY] * 64
    for number in range(400):
        size = rng.choice([1, 2, 4, rng.randrange(40)])
        start, kind = rng.randrange(24), rng.choice(["thread", "command", "host"])
        if kind == "thread" and size in (1, 2, 4):
            start -= start % size
            table.stored(Store(number, 1, [start], size))
        elif kind == "command":
            table.commanded(number, start, size)
        else:
            table.overwritten(number := Outsider.HOST, start, size)
        plain[start : start + size] = [number] * size
        found = [getattr(each, "issued", each) for each in map(table.last, range(64))]
        assert list(map(repr, found)) == list(map(repr, plain))


def test_past_their_limit_writers_are_forgotten_and_not_mistaken(monkeypatch):
    monkeypatch.setattr(writers, "REMEMBERED_WORDS", 8)
    table = Writers(64)
    table.overwritten(Outsider.HOST, 0, 64)
    table.commanded("copy", 0, 36)
    assert (table.last(0), table.last(35).issued) == (Outsider.FORGOTTEN, "copy")


@pytest.mark.slow
def test_a_wrong_high_half_of_a_double_names_the_writer_of_its_own_word():
    class WrongHighHalf(NativeTransport):
        def take_trace(self):
            rows = super().take_trace()
            writes = np.isin(rows[:, 2], [n for n, c in enumerate(CHANNELS) if c is WRITE])
            rows[writes & (rows[:, 4] == FLOAT_BASE + 10 + HIGH_HALF), 6] ^= 1
            return rows

    code = START + "sh2add s0, a0, s0; fsd fa1, 0(s0); sw a0, 4(s0); fld fa0, 0(s0); exit"
    config = Config.preset("default")
    with closing(WrongHighHalf(config, trace=True)) as rtl, pytest.raises(Mismatch) as caught:
        run(Lockstep(rtl, config), code, 1, 32)
    assert "the high half of fa0" in str(caught.value)
    assert caught.value.last_writer.endswith("with sw a0, 4(s0)")
