"""What the pipeline promises about hazards, lanes and counters, in bare programs on the RTL."""

import numpy as np
import pytest

from eddy_arch.counters import STALLS

START = """
.globl _start
_start:
    li t0, -1
    tmc t0
"""
# The exit status is the OR of every lane's a0.
END = """
    sw a0, 0x88(zero)
    tmc zero
"""


def run(device, body):
    return device.compile(START + body + END, lang="asm").run()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param("li a1, 1000; li a2, 7; divu a0, a1, a2; li a0, 5", 5, id="write after write"),
        pytest.param("li a1, 84; li a2, 2; divu a0, a1, a2; li a1, 0", 42, id="write after read"),
        pytest.param(
            "li a1, 9; li a2, 3; div a0, a1, a2;" + "addi a3, a1, 1;" * 9 + "add a0, a0, a3",
            13,
            id="a slow result outlives a round of tags",
        ),
        pytest.param("li a1, 3; mul zero, a1, a1; add a0, zero, a1", 3, id="x0 stays zero"),
        pytest.param(
            "li a1, 1; fcvt.s.w f1, a1; fmv.w.x f2, zero; fdiv.s f3, f1, f2; frflags a0",
            0b01000,
            id="flags wait for the divider",
        ),
        pytest.param(
            "li a1, 0x3fc00000; fmv.w.x f1, a1; fsrmi 1; fcvt.w.s a0, f1",
            1,
            id="a new rounding mode holds at once",
        ),
    ],
)
def test_results_come_in_program_order(rtl, body, status):
    assert run(rtl, body).exit_status == status


def test_lanes_that_part_meet_again_where_their_paths_do(rtl):
    body = """
        csrr a1, 0xcc0
    1:  beqz a1, 2f
        addi a1, a1, -1
        j 1b
    2:  csrr a0, 0xcc4
        xori a0, a0, 0xf
    """
    done = run(rtl, body)
    assert done.exit_status == 0
    assert done.counters["divergences"] == rtl.config.lanes - 1


def test_a_lane_that_spins_lets_the_lane_that_it_waits_for_run(rtl):
    body = """
        li a2, 0xffff0000
        sw zero, (a2)
        csrr a1, 0xcc0
        beqz a1, 2f
    1:  lw a0, (a2)
        beqz a0, 1b
        j 3f
    2:  li a0, 9
        sw a0, (a2)
    3:  sync.warp t0
    """
    done = run(rtl, body)
    assert done.exit_status == 9
    assert done.counters["turns"] >= 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mul a0, a0, a0", "stall_dependency"),
        ("lw a2, (a2)", "stall_memory"),
        ("beqz zero, 1f; 1:", "stall_branch"),
        ("divu a3, t0, a1; divu a4, t0, a1; divu a6, t0, a1", "stall_divide"),
    ],
)
def test_every_cycle_has_one_cause_and_it_is_the_planted_one(rtl, line, cause):
    body = f"""
        li a0, 0; li a1, 3; li a5, 20
        li a2, 0xffff0000
        sw a2, (a2)
    9:  .rept 12
        {line}
        .endr
        addi a5, a5, -1
        bnez a5, 9b
    """
    done = run(rtl, body)
    stalls = {stall.name: done.counters[stall.name] for stall in STALLS}
    assert sum(stalls.values()) + done.counters["instructions"] == done.cycles
    assert max(stalls, key=stalls.get) == cause


def test_global_ids_count_through_the_grid_on_every_axis(dev):
    source = """
        template <int csr> __device__ int read() {
            int value;
            asm("csrr %0, %1" : "=r"(value) : "i"(csr));
            return value;
        }
        __global__ void mark(int* seen) {
            atomicAdd(&seen[(read<0xCE6>() * 6 + read<0xCE5>()) * 15 + read<0xCE4>()], 1);
        }"""
    seen = dev.zeros((4, 6, 15), np.int32)
    dev.compile(source).get_function("mark")((5, 3, 2), (3, 2, 2), (seen,))
    assert (seen.get() == 1).all()


@pytest.mark.parametrize(
    ("line", "cycles"),
    [
        ("sw zero, (a2)", 2),
        ("addi a0, a0, 1", 4),
        ("mul a0, a0, a0", 10),
        ("beqz zero, 1f; 1:", 9),
        ("tmc t0", 12),
    ],
)
def test_one_warp_sees_the_latencies_that_the_manual_gives(rtl, line, cycles):
    def time(trips, repeats):
        loop = f"9: .rept {repeats}\n{line}\n.endr\naddi a5, a5, -1; bnez a5, 9b"
        return run(rtl, f"li t0, -1; li a2, 0xffff0000; li a5, {trips}\n{loop}").cycles

    # Later trips find their code in the cache, and differences take the rest of the loop away.
    assert (time(3, 16) - time(2, 16)) - (time(3, 8) - time(2, 8)) == 8 * cycles
