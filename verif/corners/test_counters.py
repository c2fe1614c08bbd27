"""Each counter, on a program whose count follows from the counter's meaning."""

import numpy as np
import pytest

from eddy.runtime.control import Control
from eddy.verify import programs
from eddy.verify.stimulus.matrix import render
from eddy_arch import Config
from eddy_arch.counters import STALLS
from eddy_arch.faults import Fault
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_rtl.ports.memory import icache_line_bytes
from verif.corners.launching import fault_of, issues

DATA = MEMORY_BASE + programs.DATA
# Through s0 each lane has a line of its own, through s1 a bank, and through s2 all share a bank.
START = """csrr a0, lane_id; slli a1, a0, 4; csrr s0, mscratch; add s0, s0, a1
    csrr s2, shared_base; sh2add s1, a0, s2; add s2, s2, a1"""
MEMORY = "dcache_hits", "dcache_misses", "dcache_writes", "shared_accesses", "bank_conflicts"
MATRIX = "matrix_rows", "copy_writes", "accumulator_conflicts"


def copy(target, rows):
    source = Descriptor(DATA + 8192, 0, rows, 32)
    return render([("mset.a", source), ("mcopy", Descriptor(target, 32, rows, 32))])


def multiply(m, n, k):
    a, b = Descriptor(SHARED_BASE, 0, m, k), Descriptor(SHARED_BASE, 0, k, n)
    return render([("mset.a", a), ("mset.b", b), ("mmul", Descriptor(ACCUMULATOR_BASE, 64, m, n))])


def repeat(line, rounds=10):
    return f"li s3, {rounds}\ntop: {f'{line};' * 12} addi s3, s3, -1; bnez s3, top"


def count(gpu, config, body, warps=1):
    code = f"{START}\n{body}\nexit"
    assert fault_of(gpu, code, 1, warps * config.lanes, 4096, accumulators=4096) is Fault.NONE
    return Control(gpu, config).counters()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("lw a2, 0(s0); lw a3, 4(s0); lw a4, 64(s0)", {"dcache_misses": 8, "dcache_hits": 4}),
        ("sw a0, 0(s0); sb a0, 4(s0)", {"dcache_writes": 8}),
        ("sc.w a2, a0, (s0)", {}),
        ("lw a2, 0(s1); sw a0, 0(s1)", {"shared_accesses": 2}),
        ("lw a2, 0(s2); amoadd.w a3, a0, (s2)", {"shared_accesses": 8, "bank_conflicts": 6}),
        (copy(SHARED_BASE, 5), {"copy_writes": 10}),
        (copy(DATA, 3), {"copy_writes": 6}),
        (multiply(7, 5, 9), {"matrix_rows": 7 * 2 * 3}),
    ],
    ids=["loads", "stores", "failed sc", "banks", "conflicts", "copy in", "copy out", "multiply"],
)
@pytest.mark.parametrize("config", [Config.preset("tiny")], ids=["1 beat"])
def test_a_unit_counts_its_own_work_and_no_other(gpu, config, body, expected):
    counters = count(gpu, config, body)
    assert {name: counters[name] for name in MEMORY + MATRIX if counters[name]} == expected


def test_special_functions_count_their_beats_and_atomics_their_rounds(gpu, config):
    apart, together = "amoadd.w a3, a0, (s1)", "csrr a2, shared_base; amoadd.w a4, a0, (a2)"
    body = f"frcp.s f0, f1; fmin.s f2, f0, f0; fsinpi.s f3, f2; lw a2, 0(s1); {apart}; {together}"
    counters = count(gpu, config, body)
    assert (counters["sfu_beats"], counters["atomic_cycles"]) == (
        2 * config.beats,
        config.beats + config.lanes,
    )


def test_straight_code_misses_once_for_each_line(gpu, config):
    counters = count(gpu, config, "addi a2, a0, 1;" * 100, warps=2)
    size = 4 * counters["instructions"] // 2
    assert counters["icache_misses"] == -(-size // icache_line_bytes(config))


def test_a_turn_is_counted_once(open_gpu, config):
    gpu, chunks = open_gpu()
    spin = "beqz a0, other; li a2, 500\ntop: addi a2, a2, -1; bnez a2, top; exit\nother: "
    turns = count(gpu, config, spin + "li a2, 500\nagain: addi a2, a2, -1; bnez a2, again")["turns"]
    assert turns == np.count_nonzero(np.diff(issues(chunks, "turn")) > 0) > 1


@pytest.mark.parametrize(
    ("cause", "body", "warps", "latency"),
    [
        ("stall_icache", "addi a2, a0, 1;" * 60, 1, 100),
        ("stall_fetch", repeat("addi zero, zero, 1"), 1, 1),
        ("stall_load_store", repeat("sw a0, 0(s2)"), 4, 1),
        ("stall_matrix", f"{multiply(64, 16, 16)}; mwait.mul zero", 1, 1),
        ("stall_matrix", multiply(64, 16, 16), 1, 1),
    ],
    ids=["icache", "fetch", "load_store", "matrix, awaited", "matrix, left running"],
)
def test_a_planted_stall_gets_the_most_cycles_and_an_idle_unit_none(
    open_gpu, config, cause, body, warps, latency
):
    counters = count(open_gpu(mem_latency=latency)[0], config, body, warps)
    assert max(STALLS, key=lambda stall: counters[stall.name]).name == cause
    idle = {"stall_divide", "stall_memory", "stall_load_store", "stall_matrix"} - {cause}
    assert [name for name in idle if counters[name]] == []


def test_waiting_lanes_stall_on_the_barrier(gpu, config):
    programs.start(
        gpu, "csrr a0, lane_id; beqz a0, one; sync.block\none: li a0, 3; sync.warp a0", 1, 2
    )
    gpu.wait(1000)
    assert Control(gpu, config).counters()["stall_barrier"] > 800
