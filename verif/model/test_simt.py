"""The SIMT rules of docs/isa.md, on the model alone."""

import pytest

from eddy.model import ModelTransport
from eddy.verify.programs import read_words, run
from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.registers import Register, Status, WarpState
from eddy_arch.simt import CALL_LEVELS

# s0 is the data, s1 the thread's number in the grid, and s2 its lane. a0 ends up in word s1.
PROLOGUE = """
    csrr s0, mscratch; csrr s2, lane_id; csrr s1, thread_x
    csrr t1, block_x; csrr t2, block_dim_x; mul t1, t1, t2; add s1, s1, t1; li a0, 0
"""
EPILOGUE = "\ndone: sh2add t1, s1, s0; sw a0, 0(t1); exit\n"
ALL_LANES = "li t1, -1; tmc t1; csrr s0, mscratch; csrr s1, mhartid; csrr s2, lane_id; li a0, 0\n"


def device(**overrides):
    return ModelTransport(Config.preset("tiny", **overrides))


def results(body, threads=4, blocks=1, functions="", shared=0, **overrides):
    model = device(**overrides)
    outcome = run(model, PROLOGUE + body + EPILOGUE + functions, blocks, threads, shared=shared)
    assert outcome.status == Status.DONE
    return read_words(model, threads * blocks)


def counter(model, name):
    return model.read_register(Register.COUNTERS + 8 * [c.name for c in COUNTERS].index(name))


def test_the_arms_of_a_branch_run_apart_and_meet_after_it():
    body = """
        andi t1, s2, 1; bnez t1, odd; csrr a0, active_lanes; j after
        odd: csrr a0, active_lanes
        after: csrr t1, active_lanes; slli t1, t1, 4; or a0, a0, t1
    """
    assert results(body) == [0xF5, 0xFA, 0xF5, 0xFA]


def test_lanes_that_leave_a_loop_early_wait_for_the_rest():
    body = "mv t1, s2; loop: addi t1, t1, -1; bge t1, zero, loop; csrr a0, active_lanes"
    assert results(body) == [0xF] * 4


def test_a_call_finishes_before_lanes_at_a_lower_pc_go_on():
    body = "beqz s2, after; call far; after: csrr a0, active_lanes"
    assert results(body, functions="far: j tail; tail: ret") == [0xF] * 4


def test_recursion_past_the_deepest_call_level_gives_the_right_result():
    body = f"csrr sp, stack_top; addi a1, s2, {CALL_LEVELS + 20}; call count"
    count = """
        count: beqz a1, out; addi sp, sp, -4; sw ra, 0(sp); addi a1, a1, -1; call count
        addi a0, a0, 1; lw ra, 0(sp); addi sp, sp, 4; out: ret
    """
    assert results(body, functions=count) == [CALL_LEVELS + 20 + lane for lane in range(4)]


def test_absent_lanes_are_live_and_outside_the_mask():
    body = "bnez s2, done; csrr a0, absent_lanes"
    assert results(body, threads=3) == [0b110, 0, 0]


@pytest.mark.parametrize("cores", [1, 3])
def test_every_thread_gets_through_a_spin_lock(cores):
    body = """
        addi t3, s0, 1024; li t2, 1
        spin: amoswap.w t1, t2, (t3); bnez t1, spin
        lw a0, 4(t3); addi t1, a0, 1; sw t1, 4(t3); sw zero, 0(t3)
    """
    assert sorted(results(body, threads=8, blocks=6, cores=cores)) == list(range(48))


def test_a_lane_that_polls_lets_a_lane_at_a_higher_pc_set_the_flag():
    body = """
        beqz s2, set; poll: lw a0, 1024(s0); beqz a0, poll; j done
        set: li a0, 7; sw a0, 1024(s0)
    """
    assert results(body) == [7] * 4


def test_a_block_that_polls_lets_a_later_block_set_the_flag():
    body = """
        csrr t1, block_x; bnez t1, set; poll: lw a0, 1024(s0); beqz a0, poll; j done
        set: li a0, 7; sw a0, 1024(s0)
    """
    assert results(body, threads=16, blocks=2, cores=2) == [7] * 32


def test_contenders_for_a_reservation_all_succeed_in_the_end():
    body = """
        addi t3, s0, 1024
        retry: lr.w a0, (t3); addi t1, a0, 1; sc.w t1, t1, (t3); bnez t1, retry
    """
    assert sorted(results(body, threads=16, blocks=2, cores=2)) == list(range(32))


def test_atomics_take_effect_lowest_lane_first():
    assert results("addi t3, s0, 1024; addi t1, s2, 1; amoadd.w a0, t1, (t3)") == [0, 1, 3, 6]


def test_a_block_barrier_waits_for_a_late_warp_and_not_for_threads_that_exit():
    body = """
        li t1, 5; beq s1, t1, done; li t1, 9; bne s1, t1, meet
        li t1, 300; delay: addi t1, t1, -1; bnez t1, delay; li t1, 42; sw t1, 1024(s0)
        sync.block; j read
        meet: sync.block
        read: lw a0, 1024(s0)
    """
    assert results(body, threads=10) == [42] * 5 + [0] + [42] * 4


def test_resident_blocks_have_shared_memory_of_their_own():
    body = "csrr t3, shared_base; csrr t1, block_x; sw t1, 12(t3); sync.block; lw a0, 12(t3)"
    assert results(body, threads=1, blocks=9, shared=16) == list(range(9))


def test_a_warp_sync_matches_arrivals_at_different_pcs():
    body = """
        li t2, 0b1111; beqz s2, late; sync.warp t2; lw a0, 1024(s0); j done
        late: li a0, 5; sw a0, 1024(s0); sync.warp t2
    """
    assert results(body, threads=3) == [5] * 3


def test_a_warp_sync_waits_only_for_its_members():
    body = """
        andi t1, s2, 2; li t2, 0b11; sll t2, t2, t1; bnez t1, high
        sync.warp t2; li t1, 1; sw t1, 1024(s0); j done
        high: lw a0, 1024(s0); sync.warp t2
    """
    assert results(body) == [0, 0, 1, 1]


def test_lanes_that_wait_for_each_other_are_deadlocked():
    model = device()
    outcome = run(model, PROLOGUE + "li t2, 3; beqz s2, a; sync.warp t2; a: sync.block; exit", 1, 2)
    assert outcome.status == Status.BUSY
    assert model.read_register(Register.PROBE_WARP_STATE) == WarpState.DEADLOCKED.value


def test_join_holds_lanes_for_deeper_ones_however_long_they_take():
    body = """
        split t4, s2; bnez s2, slow
        meet: join t4; csrr a0, active_lanes; j done
        slow: li t1, 1000; delay: addi t1, t1, -1; bnez t1, delay; j meet
    """
    assert results(body) == [0xF] * 4


def test_split_returns_the_level_that_it_raises():
    assert (
        results("split t4, s2; split a0, s2; join a0; join t4; split t4, s2; add a0, a0, t4")
        == [1] * 4
    )


def test_pred_drops_lanes_and_then_restores_the_mask():
    body = """
        csrr t4, active_lanes; addi t2, s2, 1
        loop: addi a0, a0, 1; addi t2, t2, -1; sltu t1, zero, t2; pred t1, t4; bnez t1, loop
    """
    assert results(body) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "offset", "clamp", "segment", "sources"),
    [
        ("up", 1, 0, 0, [0, 0, 1, 2, 3, 4, 5, 6]),
        ("up", 2, 0, 4, [0, 1, 0, 1, 4, 5, 4, 5]),
        ("down", 3, 7, 0, [3, 4, 5, 6, 7, 5, 6, 7]),
        ("down", 1, 63, 4, [1, 2, 3, 4, 5, 6, 7, 7]),
        ("down", 1, 7, 4, [1, 2, 3, 3, 5, 6, 7, 7]),
        ("bfly", 5, 7, 0, [5, 4, 7, 6, 1, 0, 3, 2]),
        ("bfly", 4, 7, 4, [0, 1, 2, 3, 0, 1, 2, 3]),
        ("idx", 6, 7, 4, [2, 2, 2, 2, 6, 6, 6, 6]),
        ("idx", 9, 63, 0, [0, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_a_shuffle_reads_the_lane_that_its_fields_select(name, offset, clamp, segment, sources):
    body = f"li t1, {offset | clamp << 6 | segment << 12}; shfl.{name} a0, s2, t1"
    assert results(body, threads=8, lanes=8) == sources


def test_a_shuffle_from_an_inactive_lane_gives_the_lanes_own_value():
    assert results("beqz s2, done; li t1, 1; shfl.up a0, s2, t1") == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("odd", "votes"), [(0b1110, [1, 1, 1, 14]), (0b0101, [0, 1, 0, 4]), (0b0001, [0, 0, 1, 0])]
)
def test_votes_count_only_active_lanes(odd, votes):
    for name, vote in zip(("all", "any", "uni", "ballot"), votes, strict=True):
        body = f"beqz s2, done; li t1, {odd}; srl t1, t1, s2; vote.{name} a0, t1"
        assert results(body) == [0, vote, vote, vote]


def test_every_thread_of_a_ragged_three_dimensional_grid_starts_once():
    code = "csrr s0, mscratch; li t3, 0\n"
    for size, index in [("grid_dim", "block"), ("block_dim", "thread")]:
        for axis in "zyx":
            code += (
                f"csrr t1, {size}_{axis}; csrr t2, {index}_{axis}; mul t3, t3, t1; add t3, t3, t2\n"
            )
    model = device(cores=2)
    run(
        model,
        code + "sh2add t3, t3, s0; li t1, 1; amoadd.w zero, t1, (t3); exit",
        (3, 2, 2),
        (1, 5, 3),
    )
    assert read_words(model, 181) == [1] * 180 + [0]


def test_wspawn_starts_lane_0_of_other_warps_and_then_waits_for_them():
    code = f"""
        li t1, 3; li t2, worker; wspawn t1, t2; li t1, 1; wspawn t1, zero
        {ALL_LANES} lw a0, 32(s0); j done
        worker: csrr t3, active_lanes; csrr s0, mscratch; csrr s1, mhartid; add a0, s1, t3
    """
    model = device()
    assert run(model, code + EPILOGUE).status == Status.DONE
    assert read_words(model, 13) == [9, 9, 9, 9, 5, 0, 0, 0, 9, 0, 0, 0, 0]


@pytest.mark.parametrize(("cores", "barrier", "count"), [(1, 3, 4), (2, 1 << 31, 2)])
def test_bar_holds_warps_until_the_last_arrives(cores, barrier, count):
    threads = 16 * cores
    code = f"""
        li t1, 4; li t2, worker; wspawn t1, t2
        worker: {ALL_LANES} slli t1, s1, 3; delay: addi t1, t1, -1; bge t1, zero, delay
        addi t3, s0, 1024; li t1, 1; amoadd.w zero, t1, (t3)
        li t1, {barrier}; li t2, {count}; bar t1, t2; lw a0, 0(t3)
    """
    model = device(cores=cores)
    assert run(model, code + EPILOGUE).status == Status.DONE
    assert read_words(model, threads) == [threads] * threads


def test_tmc_zero_ends_a_bare_programs_whole_warp_but_only_a_kernels_issuing_lanes():
    body = "bnez s2, other; exit; other: li a0, 1"
    model = device()
    run(model, ALL_LANES + body + EPILOGUE)
    assert read_words(model, 4) == [0] * 4
    assert results(body) == [0, 1, 1, 1]


def test_counters_count_instructions_lanes_and_divergences():
    model = device()
    run(model, "csrr t1, lane_id; beqz t1, end; lw t1, 0(zero); end: exit", 1, 4)
    assert model.read_register(Register.FAULT_PC) == MEMORY_BASE + 8
    names = "instructions", "thread_instructions", "divergences", "warps_launched"
    assert [counter(model, name) for name in names] == [3, 11, 1, 1]
