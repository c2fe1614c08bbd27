"""What beats, pipes, scalar registers and latches promise, on warps of 8 lanes and units of 2."""

import numpy as np
import pytest

import eddy
from eddy.verify.campaign import run_seeds
from eddy.verify.hardware import Hardware
from eddy_arch.counters import STALLS

OUT = 0xFFFF0000
# a1 is the lane's number, and a2 a word of shared memory for it. Neither is uniform.
START = f"""
.globl _start
_start:
    li t0, -1
    tmc t0
    li t0, -1
    csrr a1, 0xcc0
    li a2, {OUT}
    sh2add a2, a1, a2
"""
# Each lane prints its a0 as a letter, on a stream that all share.
END = """
    tmc t0
    addi a0, a0, 'a'
    sb a0, 0x40(zero)
    tmc zero
"""


def run(device, body):
    return device.compile(START + body + END, lang="asm").run()


def values(device, body):
    return [ord(each) - ord("a") for each in run(device, body).stdout]


def cost(device, line, setup=""):
    """What one more `line` in a loop adds to the cycles and to each counter."""

    def measure(trips, repeats):
        loop = f"9: .rept {repeats}\n{line}\n.endr\naddi a5, a5, -1; bnez a5, 9b"
        done = run(device, f"li a5, {trips}; li a3, 1; mv a0, a1; mv a4, a1\n{setup}\n{loop}\n")
        return np.array([done.cycles, *done.counters.values()]), ["cycles", *done.counters]

    # Later trips find their code in the cache, and differences take the rest of the loop away.
    (a, names), (b, _), (c, _), (d, _) = (measure(t, r) for r in (16, 8) for t in (3, 2))
    return dict(zip(names, ((a - b) - (c - d)) / 8, strict=True))


@pytest.mark.parametrize(
    ("line", "cycles"),
    [
        ("sw zero, (a2)", 5),
        ("add a0, a0, a1", 7),
        ("mul a0, a0, a0", 13),
        ("bgez a1, 1f; 1:", 12),
        ("pred a4, t0", 15 + 4),  # This GPU selects in two rounds.
    ],
)
def test_a_warp_of_four_beats_sees_the_latencies_that_the_manual_gives(four_beats, line, cycles):
    assert cost(four_beats, line, "ori a4, a1, 1")["cycles"] == cycles


@pytest.mark.parametrize(
    "line", ["add a3, a3, a3", "mul a3, a3, a3", "csrr a3, mscratch", "lw a6, 0(s0)", "j 1f; 1:"]
)
def test_a_uniform_instruction_takes_one_beat(four_beats, line):
    spent = cost(four_beats, line, f"li s0, {OUT}")
    assert spent["alu_beats"] + spent["fpu_beats"] + spent["load_store_beats"] == 1
    assert spent["saved_beats"] == 3
    assert spent["register_reads"] <= 2 and spent["register_writes"] <= 1


@pytest.mark.parametrize(("mask", "beats"), [(0x01, 1), (0xC0, 1), (0x82, 2), (0x55, 4)])
def test_an_empty_beat_takes_no_cycle(four_beats, mask, beats):
    spent = cost(four_beats, "add a6, a1, a1", f"li a7, {mask}; tmc a7")
    assert (spent["alu_beats"], spent["skipped_beats"]) == (beats, 4 - beats)


def test_a_chain_passes_through_a_latch_and_spares_the_banks(four_beats):
    spent = cost(four_beats, "addi a0, a0, 1")
    assert (spent["latch_reads"], spent["register_reads"], spent["register_writes"]) == (8, 0, 0)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        # Words from latches, from the register file, and to it. A warp has 8 lanes.
        ("add a6, a1, a1", (0, 8, 8)),
        ("addi a0, a1, 1; sw zero, (a2); sw a0, (a2)", (8, 3 * 8 + 1, 8)),
        ("addi a0, a1, 1; mul a4, a1, a1; lw a6, (a2); add a7, a4, a6", (16, 3 * 8, 4 * 8)),
        ("addi a0, a1, 1; addi a4, a1, 2; sw a0, (a2)", (0, 4 * 8, 16)),
    ],
)
def test_each_pipe_keeps_its_last_result_and_no_register_is_read_twice(four_beats, lines, words):
    spent = cost(four_beats, lines)
    read = spent["latch_reads"], spent["register_reads"]
    assert read == words[:2] and spent["register_writes"] <= words[2]


def test_a_bank_reads_only_the_active_lanes(four_beats):
    assert cost(four_beats, "sw a1, (a2)", "li a7, 0x15; tmc a7")["register_reads"] == 2 * 3


def test_a_load_that_misses_leaves_the_latch_to_a_later_one_that_hits(four_beats):
    far = "auipc a3, 0x10; andi a3, a3, -64; sh2add a3, a1, a3"
    body = f"{far}; sw a1, (a2); lw a4, (a3); lw a6, (a2); add a4, a4, a4; add a0, a6, a4"
    assert values(four_beats, body) == list(range(8))


def test_a_selection_takes_a_cycle_for_each_round(four_beats):
    assert cost(four_beats, "pred a4, t0", "ori a4, a1, 1")["rounds"] == 2


def test_a_result_in_a_latch_reaches_its_bank_too_unless_it_is_overwritten(four_beats):
    body = "addi a3, a1, 1; add a4, a3, a3; addi a4, a4, 1; nop; nop; add a0, a3, a4"
    assert values(four_beats, body) == [3 * lane + 4 for lane in range(8)]


def test_the_lanes_that_a_write_leaves_out_keep_their_uniform_value(four_beats):
    body = "li a0, 9; li a7, 0x26; tmc a7; mv a0, a1; tmc t0; addi a0, a0, 1"
    assert values(four_beats, body) == [10, 2, 3, 10, 10, 6, 10, 10]


def test_lanes_with_other_rounding_modes_round_a_uniform_value_apart(four_beats):
    # 2.5 to nearest even, towards zero, down and up.
    body = "li a3, 0x40200000; fmv.w.x f1, a3; andi a4, a1, 3; fsrm a4; fcvt.w.s a0, f1"
    assert values(four_beats, body) == [2, 2, 2, 3] * 2


def test_the_flags_of_a_uniform_instruction_accrue_in_every_lane(four_beats):
    body = "li a3, 1; fcvt.s.w f1, a3; fmv.w.x f2, zero; fdiv.s f3, f1, f2; frflags a0"
    assert values(four_beats, body) == [0b01000] * 8


def test_clearing_the_flags_of_some_lanes_leaves_those_of_a_uniform_instruction_in_the_rest(
    four_beats,
):
    divides = "li a3, 1; fcvt.s.w f1, a3; fmv.w.x f2, zero; fdiv.s f3, f1, f2"
    body = f"{divides}; li a7, 0x0d; tmc a7; fsflags zero; tmc t0; frflags a0"
    assert values(four_beats, body) == [0, 8, 0, 0, 8, 8, 8, 8]


@pytest.mark.parametrize("shift", [0, 1, 2])
def test_an_indirect_jump_takes_each_lane_to_its_own_target(four_beats, shift):
    # The targets differ within a beat, only between beats, or only between rounds.
    table = "; ".join(f"li a0, {7 - entry}; j 2f" for entry in range(8))
    body = f"la a3, 1f; srli a4, a1, {shift}; sh3add a3, a4, a3; jr a3; 1: {table}; 2:"
    assert values(four_beats, body) == [7 - (lane >> shift) for lane in range(8)]


def test_a_shuffle_reads_every_beat_before_it_writes_any(four_beats):
    body = "mv a0, a1; li a3, 7 << 6 | 5; shfl.bfly a0, a0, a3"
    assert values(four_beats, body) == [lane ^ 5 for lane in range(8)]


def test_every_beat_of_a_store_comes_before_any_of_the_next_load(four_beats):
    body = "sw zero, (a2); sw a1, (a2); xori a3, a2, 28; lw a0, (a3)"
    assert values(four_beats, body) == [7, 6, 5, 4, 3, 2, 1, 0]


def test_every_beat_reads_the_same_clock(four_beats):
    body = "li a7, 0xfe; tmc a7; rdcycle a3; li a4, 7 << 6 | 1; shfl.idx a4, a3, a4; sub a0, a3, a4"
    assert values(four_beats, "li a0, 0;" + body) == [0] * 8


def test_a_store_whose_last_lane_faults_stores_in_no_lane(four_beats):
    x = four_beats.zeros(8, np.int32)
    kernel = four_beats.compile("""__global__ void mark(int* x) {
        *(threadIdx.x == 7 ? nullptr : x + threadIdx.x) = 1;
    }""").get_function("mark")
    with pytest.raises(eddy.KernelFault, match=r"thread \(7, 0, 0\)"):
        kernel(1, 8, (x,)).wait()
    assert not x.get().any()
    kernel(1, 7, (x,))
    assert x.get().tolist() == [1] * 7 + [0]


def test_the_pipes_work_side_by_side(four_beats):
    body = """
        li a3, 4; la a4, 1f; wspawn a3, a4
    1:  li t0, -1; tmc t0; li t0, -1
        csrr a1, 0xcc0; slli a2, a1, 2; li a3, 0xffff0000; add a2, a2, a3; li a5, 40
    2:  .rept 4
        add a6, a1, a1; mul a7, a1, a1; sw a1, (a2)
        .endr
        addi a5, a5, -1; bnez a5, 2b
        li a0, 0
    """
    done = run(four_beats, body)
    counters = done.counters
    assert sum(counters[f"{pipe}_beats"] for pipe in ("alu", "fpu", "load_store")) > 2 * done.cycles
    assert counters["instructions"] + sum(counters[each.name] for each in STALLS) == done.cycles


@pytest.mark.slow
@pytest.mark.parametrize(
    "fields",
    [
        {"simd_width": 1, "register_banks": 1, "skip_beats": False, "select_width": 1},
        {"simd_width": 4, "register_banks": 2, "uniform_values": False, "bursts": False},
    ],
    ids=["eight beats in one bank", "two beats"],
)
def test_no_result_depends_on_the_width_or_the_mechanisms(fields, seed):
    config = eddy.Config.preset("tiny", lanes=8, matrix_dim=0, **fields)
    assert run_seeds(Hardware(config), range(1000 * seed, 1000 * seed + 40))["finished"]
