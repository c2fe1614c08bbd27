"""Every combination of special operands, which random ones meet too seldom."""

import itertools
import random

import numpy as np
import pytest

from eddy.verify import programs
from eddy.verify.stimulus import values
from eddy.verify.stimulus.matrix import render
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.formats import OPERAND_FORMATS, Format
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, EXIT_STATUS, MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import Unit
from eddy_arch.registers import Register
from eddy_arch.table import ISA
from verif.corners.launching import fault_of, issue_cycles

# Zero, the least and the greatest number, one and a half, infinity, and both kinds of NaN.
MAGNITUDES = 0, 1, 0x7F7F_FFFF, 0x3FC0_0000, 0x7F80_0000, 0x7FC0_0000, 0x7F80_0001
SPECIALS = [sign << 31 | magnitude for magnitude in MAGNITUDES for sign in (0, 1)]
OPERANDS = {
    **{"xd": "a0", "xs1": "a1", "xs2": "a2", "fd": "f0", "fs1": "f1", "fs2": "f2", "fs3": "f3"},
    **{"rm": "dyn", "imm_i": "-1", "imm_u": "1"},
}


def lines(*units):
    return [
        f"{each.name} {', '.join(OPERANDS.get(name, '7') for name in each.operands)}"
        for each in ISA
        if each.unit in units
    ]


def run_on_each(gpu, config, rows, body):
    """A thread for each row of three words, which it has in a1 to a3 and in f1 to f3."""
    loads = "; ".join(f"lw a{n + 1}, {4 * n}(s0); fmv.w.x f{n + 1}, a{n + 1}" for n in range(3))
    start = "csrr s1, global_x; csrr s0, mscratch; sh1add s2, s1, s1; sh2add s0, s2, s0"
    code, data = "\n".join([start, loads, *body, "exit"]), np.array(rows, "<u4").tobytes()
    blocks = -(-len(rows) // config.lanes)
    assert fault_of(gpu, code, blocks, config.lanes, data=data) is Fault.NONE


def test_each_pair_of_special_numbers_gives_the_right_value_and_its_own_flags(gpu, config, seed):
    rng, units = random.Random(seed), (Unit.FPU, Unit.MULTIPLY, Unit.DIVIDE)
    rows = [(a, b, rng.choice(SPECIALS)) for a, b in itertools.product(SPECIALS, repeat=2)]
    rng.shuffle(rows)
    body = (f"{line}; csrrw a4, fflags, zero" for line in lines(*units))
    run_on_each(gpu, config, rows, ["andi a4, s1, 3; csrrw zero, frm, a4", *body])


def test_each_triple_of_special_numbers_is_fused_rightly(gpu, config):
    rows = list(itertools.product(SPECIALS[::2], SPECIALS[::2], SPECIALS))
    run_on_each(gpu, config, rows, ["fmadd.s f0, f1, f2, f3, rne; fnmsub.s f0, f1, f2, f3, rdn"])


def test_any_one_bit_of_a_fraction_makes_a_nan_or_a_subnormal(gpu, config):
    numbers = [exponent << 23 | 1 << bit for exponent in (0, 255) for bit in range(23)]
    rows = [row for x in numbers for row in ((x, 1, 1), (1, x, 1), (1, 1, x))]
    atomic = "amoadd.s f0, f2, (s0); lw a4, 0(s0)"
    body = [atomic, "fmadd.s f0, f1, f2, f3, rup; fdiv.s f0, f1, f2, rup; fclass.s a0, f1"]
    run_on_each(gpu, config, rows, body)


@pytest.mark.parametrize("csr", ["fflags", "frm", "fcsr"])
def test_each_lane_sets_and_clears_each_bit_of_a_floating_point_csr(gpu, config, csr):
    rows = [(1 << bit, ~(1 << bit) % 256, 0) for bit in range(8) for _ in range(config.lanes)]
    writes = ("csrrw", "a1"), ("csrrs", "a2"), ("csrrc", "a1"), ("csrrs", "a1"), ("csrrc", "a2")
    body = (f"{write} a0, {csr}, {value}; csrr a0, fcsr" for write, value in writes)
    run_on_each(gpu, config, rows, body)


@pytest.mark.parametrize("config", [Config.preset("tiny")], ids=["1 beat"])
def test_one_lane_with_one_bit_decides_how_long_a_division_takes(open_gpu, config):
    rows, quotient_bits, ones = [], [], 2**32 - 1
    for bit, lane in itertools.product(range(32), range(config.lanes)):
        # The other lanes would let the divider skip every step, or all those past this bit.
        slower = (ones, 1 << bit | 1)
        for own, others in ((1 << bit, 1), (0, 1)), ((ones, 1), slower), (slower, (ones, ones)):
            rows += [own if each == lane else others for each in range(config.lanes)]
            quotient_bits.append(own[0].bit_length() - own[1].bit_length() + 1)
    code = f"""csrr a0, lane_id; csrr s0, mscratch; sh3add s0, a0, s0; li s1, {len(quotient_bits)}
        top: lw a1, 0(s0); lw a2, 4(s0); divu a0, a1, a2; mv a3, a0
        addi s0, s0, {8 * config.lanes}; addi s1, s1, -1; bnez s1, top; exit"""
    gpu, chunks = open_gpu(mem_latency=2)
    assert fault_of(gpu, code, 1, config.lanes, data=np.array(rows, "<u4").tobytes()) is Fault.NONE

    # From each division to the instruction that waits for it: a cycle for two bits of quotient.
    trips = issue_cycles(chunks)[-1 - 7 * len(quotient_bits) : -1].reshape(-1, 7)
    waits, steps = trips[:, 3] - trips[:, 2], (np.array(quotient_bits) + 1) // 2
    assert (waits - waits.min()).tolist() == (steps - 1).tolist()


def test_each_shuffle_takes_every_offset_clamp_and_segment(gpu, config):
    fields = itertools.product(range(config.lanes + 1), range(config.lanes), range(config.lanes))
    controls = [offset | clamp << 6 | segment << 12 for offset, clamp, segment in fields]
    rows = [(lane + 1, control, 0) for control in controls for lane in range(config.lanes)]
    run_on_each(gpu, config, rows, lines(Unit.CROSS_LANE))


@pytest.mark.parametrize("mode", [5, 6, 7])
def test_a_reserved_rounding_mode_faults_only_where_it_is_used(gpu, config, mode):
    exact = [line for line in lines(Unit.ALU, Unit.MULTIPLY, Unit.FPU) if "dyn" not in line]
    for lane in range(config.lanes):
        start = f"csrr a1, lane_id; xori a1, a1, {lane}; li a2, {mode}; czero.nez a2, a2, a1"
        code = "\n".join([start, "csrrw zero, frm, a2", *exact, "fadd.s f0, f1, f2, rmm", "{}exit"])
        assert fault_of(gpu, code.format(""), 1, config.lanes) is Fault.NONE
        rounds = code.format("fadd.s f0, f1, f2, dyn; ")
        assert fault_of(gpu, rounds, 1, config.lanes) is Fault.ILLEGAL_INSTRUCTION


@pytest.mark.parametrize(("store", "bits"), [("sb", 8), ("sh", 16), ("sw", 32)])
def test_the_exit_status_gets_as_many_bits_as_are_stored(gpu, store, bits):
    for value in (0x5555_5555, 0xAAAA_AAAA):
        assert fault_of(gpu, f"li a0, {value}; {store} a0, {EXIT_STATUS}(zero); exit") is Fault.NONE
        assert gpu.read_register(Register.EXIT_STATUS) == value % 2**bits


def corner_codes(rng, format, count):
    """The high bits are often all the same, which makes zeros, subnormals, infinities and NaNs."""
    bits = max(format.bits, 8)

    def code():
        low = rng.randrange(bits)
        high = rng.choice([0, -1, rng.getrandbits(bits), rng.getrandbits(bits), 1 << bits - 2])
        tail = rng.choice([0, 1 << low >> 1, rng.getrandbits(low)])
        return (high & -1 << low | tail) % 2**bits ^ rng.getrandbits(1) << bits - 1

    return b"".join(code().to_bytes(bits // 8, "little") for _ in range(count))


@pytest.mark.parametrize("format", OPERAND_FORMATS, ids=lambda each: each.name)
def test_the_array_adds_corner_codes_to_corner_sums(gpu, config, seed, format):
    rng, size, side, data = random.Random(seed), 4096, 16, MEMORY_BASE + programs.DATA
    sums = np.array([values.single(rng) for _ in range(size // 4)], "<u4").tobytes()
    codes = corner_codes(rng, format, 8 * size // max(format.bits, 8))
    whole = Descriptor(data + size, 0, 1, size)
    code = f"""csrr a0, lane_id; csrr s0, mscratch; sh2add s0, a0, s0
        li s1, {ACCUMULATOR_BASE}; li s2, {ACCUMULATOR_BASE + size}
        top: lw a0, 0(s0); msw a0, 0(s1); addi s0, s0, {4 * config.lanes}
        addi s1, s1, {4 * config.lanes}; bne s1, s2, top
        {render([("mset.a", whole), ("mcopy", Descriptor(SHARED_BASE, 0, 1, size))])}
        mwait.copy zero\n"""
    # A short K, since one NaN hides all the other terms of its sum.
    for number, k in enumerate([1, 1, 2, 3]):
        steps, start = [], SHARED_BASE + number * size // 4
        for name, at, turned in (("a", start, 0), ("b", start + 512, 1)):
            steps += [
                (f"mset.{name}", Descriptor(at, 16, side, k, format, turned)),
                (f"mset.{name}s", Descriptor(at + 256, 1, side, 1, Format.E8M0, turned)),
            ]
        target = Descriptor(ACCUMULATOR_BASE + number * size // 4, 4 * side, side, side)
        code += render([*steps, ("mmadd", target)]) + "\n"
    launch = 1, config.lanes, size, sums + codes, size
    assert fault_of(gpu, f"{code}exit", *launch) is Fault.NONE
