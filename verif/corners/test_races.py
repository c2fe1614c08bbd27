"""Warps, blocks and commands that overlap far more densely than in a random program."""

import itertools
import random
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from eddy.runtime.control import Control
from eddy.sim.native import NativeTransport
from eddy.verify import programs
from eddy.verify.stimulus.matrix import render
from eddy_arch import trace
from eddy_arch.faults import Fault
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.registers import Command, Status
from verif.corners.launching import fault_of, issues, likely_fault_of

DATA = MEMORY_BASE + programs.DATA


def delay(label, count):
    """Spins for as many rounds as the register `count` says."""
    return f"mv t1, {count}\n{label}: addi t1, t1, -1; bge t1, zero, {label}\n"


@pytest.mark.parametrize("base", [DATA, SHARED_BASE], ids=["device memory", "shared memory"])
def test_a_reservation_ends_with_a_write_to_its_word_or_with_its_warp(gpu, config, seed, base):
    rng, word = random.Random(seed), Descriptor(0, 0, 1, 4).words[2]
    pointers = "a1", "a2", "a3"
    # Three words for each thread. A new block's first `sc.w` meets what the last one reserved.
    code = f"csrr s1, mhartid; li s0, {base}; li s4, {word}; mset.a s0, zero, s4\n"
    for pointer, factor in zip(pointers, (4, 76, 372), strict=True):
        code += f"li t1, {factor}; mul t1, t1, s1; andi t1, t1, 0x3FC; add {pointer}, s0, t1\n"
    code += "sc.w a0, s1, (a1)\n"
    for n in range(60):
        first, other = rng.choice(pointers), rng.choice(pointers)
        between = rng.choice(
            [
                *("", f"sb s1, 1({other})", f"amoor.w a0, s1, ({other})", f"lr.w a0, ({other})"),
                f"mcopy {other}, zero, s4; mwait.copy zero",
            ]
        )
        some = f"andi t1, s1, {rng.choice([0, 1, 2, 3, 4])}; {rng.choice(['beqz', 'bnez'])} t1"
        code += f"lr.w a0, ({first}); {some}, skip{n}; {between}\nskip{n}: sc.w a0, s1, ({first})\n"
    for grid, block in ((2, config.threads), (3, 3)):
        assert fault_of(gpu, f"{code}lr.w a0, (a1); exit", grid, block, 1024) is Fault.NONE


@pytest.mark.parametrize("base", [DATA, SHARED_BASE], ids=["device memory", "shared memory"])
def test_no_warp_inherits_the_reservation_of_the_last_in_its_place(gpu, config, base):
    code = f"""csrr s1, mhartid; li s0, {base}; sh2add s0, s1, s0
        sc.w a0, s1, (s0); lr.w a0, (s0); sync.block; exit"""
    assert fault_of(gpu, code, 3, config.threads, config.shared_bytes) is Fault.NONE


@pytest.mark.parametrize("warps", [1, 2, 3])
def test_resident_blocks_wait_only_for_their_own_late_warps(gpu, config, warps):
    code = "csrr s1, global_x; srli s1, s1, 2; li s2, 13; mul s1, s1, s2; andi s2, s1, 15\n"
    code += f"sync.block\n{delay('one', 's2')}sync.block; andi s2, s1, 27\n{delay('two', 's2')}exit"
    assert fault_of(gpu, code, 24, warps * config.lanes, 256) is Fault.NONE


@pytest.mark.parametrize("across_cores", [0, 1])
def test_a_bar_waits_for_each_late_warp(gpu, config, across_cores):
    code = f"li a0, {config.warps}; li a1, go; wspawn a0, a1\ngo: csrr s1, warp_id\n"
    for late in range(config.warps):
        code += f"xori s2, s1, {late}; li a0, 9; czero.nez s2, a0, s2\n{delay(f'w{late}', 's2')}"
        number, count = across_cores << 31 | 9 * late, 1 if across_cores else config.warps
        code += f"li a0, {number}; li a1, {count}; bar a0, a1\n"
    assert fault_of(gpu, f"{code}exit") is Fault.NONE


def test_bars_whose_numbers_differ_in_one_bit_keep_their_warps_apart(gpu, config):
    # Warps arrive in order, and the first two must each wait for another.
    code = f"li a0, {config.warps}; li a1, go; wspawn a0, a1\ngo: csrr s1, warp_id; li a1, 2\n"
    for bit in range(5):
        code += f"andi a0, s1, 1; slli a0, a0, {bit}; slli s2, s1, 3; sync.block\n"
        code += f"{delay(f'w{bit}', 's2')}bar a0, a1\n"
    assert fault_of(gpu, f"{code}exit") is Fault.NONE


def test_a_wspawn_of_each_warp_waits_for_each_other_warp_to_end(gpu, config):
    for spawner, late in itertools.permutations(range(config.warps), 2):
        code = f"""li a0, {config.warps}; li a1, go; wspawn a0, a1
            go: csrr s1, warp_id; xori a2, s1, {spawner}; beqz a2, spawn
            xori a2, s1, {late}; bnez a2, out; li s2, 20; {delay("wait", "s2")}out: exit
            spawn: li a0, {config.warps}; li a1, out; wspawn a0, a1; exit"""
        assert fault_of(gpu, code) is Fault.NONE


def test_a_wspawn_to_a_bad_address_faults_only_if_it_would_start_a_warp(gpu, config):
    for lane in range(config.lanes):
        for count, fault in ((1, Fault.NONE), (2, Fault.BAD_JUMP), (1 << 31, Fault.BAD_JUMP)):
            code = f"li a0, {1 << lane}; tmc a0; li a0, {count}; li a1, 0x5555; wspawn a0, a1; exit"
            assert likely_fault_of(gpu, code) is fault


@pytest.mark.parametrize("share", [1, 2])
def test_a_block_keeps_its_memories_until_its_last_command_ends(gpu, config, share):
    tile = Descriptor(SHARED_BASE, 0, 8, 8)
    steps = [("mset.a", tile), ("mset.b", tile), ("mmadd", Descriptor(ACCUMULATOR_BASE, 32, 8, 8))]
    sizes = {"shared": config.shared_bytes // share, "accumulators": 256}
    for warps in (1, 2, config.warps):
        for last in range(warps):
            code = f"csrr a0, thread_x; andi a0, a0, {-config.lanes}\n"
            code += f"xori a0, a0, {last * config.lanes}; bnez a0, out\n"
            code += f"{render(steps)}\nout: exit"
            assert fault_of(gpu, code, 4, warps * config.lanes, **sizes) is Fault.NONE


FAR, NEAR = Descriptor(DATA, 64, 3, 64), Descriptor(SHARED_BASE, 64, 3, 64)
BUSY_LOOPS = {
    "copies": render([("mset.a", FAR), ("mcopy", NEAR), ("mset.a", NEAR), ("mcopy", FAR)]),
    "multiplies": render(
        [
            *(("mset.a", NEAR), ("mset.b", replace(NEAR, transposed=1))),
            ("mmul", Descriptor(ACCUMULATOR_BASE, 16, 3, 3)),
        ]
    ),
    "each unit in turn": f"""li s0, {ACCUMULATOR_BASE}; mlw a0, 0(s0); msw a0, 0(s0)
        csrr s0, mscratch; amoadd.w a0, a0, (s0); mul a0, a0, a0; div a0, a0, s0; sw a0, 0(s0)""",
}


@pytest.mark.parametrize("work", BUSY_LOOPS)
def test_nothing_happens_once_an_aborted_launch_is_done(config, work):
    words = programs.assemble(f"top: {BUSY_LOOPS[work]}; j top")
    with closing(NativeTransport(config, trace=True, mem_latency=10)) as rtl:
        control = Control(rtl, config)
        for cycles in range(200, 300):
            programs.start(rtl, words, 1, 1, 256, accumulators=256)
            rtl.wait(cycles)
            control.command(Command.ABORT)
            assert rtl.wait(5000) and rtl.memory_is_idle
            rtl.take_trace()
            assert control.status() == Status.DONE | Status.ABORTED
            control.command(Command.ACKNOWLEDGE)
            rtl.wait(30)
            assert len(rtl.take_trace()) == 0, f"aborted after {cycles} cycles"


def test_a_bus_error_that_comes_after_a_fault_does_not_replace_it(config):
    with closing(NativeTransport(config, mem_latency=200)) as rtl:
        rtl.fail_memory(range(programs.DATA, config.memory_bytes))
        store = "csrr s0, mscratch; sw s0, 0(s0)"
        assert fault_of(rtl, f"{store}; exit", 1) is Fault.BUS_ERROR
        assert fault_of(rtl, f"{store}; ebreak", 1) is Fault.TRAP


@pytest.mark.parametrize(("latency", "stall"), [(200, 0), (20, 0.7)])
def test_memory_keeps_its_order_with_every_queue_full(open_gpu, config, seed, latency, stall):
    gpu, rng = open_gpu(mem_latency=latency, stall=stall, seed=seed)[0], random.Random(seed)
    code = "csrr s1, mhartid; csrr s2, mscratch; slli a0, s1, 7; add s0, s2, a0\n"
    for n in range(12):
        kinds = f"lw a{n % 8}, {{}}(s0)", "sw s1, {}(s0)", "amoadd.w t1, s1, (s2)"
        for burst in rng.sample(range(8), 8):
            kind = f"lw a{burst}, {{}}(s0)" if n % 2 else rng.choice(kinds)
            code += kind.format(16 * burst) + "\n"
        code += "addi s0, s0, 2032\n" * (n % 3)
    data = rng.randbytes(1 << 15)
    assert fault_of(gpu, f"{code}exit", 1, config.threads, data=data) is Fault.NONE


def test_each_lane_can_be_the_one_that_faults(gpu, config):
    uses = {
        Fault.MISALIGNED_ACCESS: (DATA, DATA + 1, "lh a1, 0(a0)"),
        Fault.OUT_OF_RANGE: (DATA, 0, "sw a1, 0(a0)"),
        Fault.SHARED_OUT_OF_RANGE: (SHARED_BASE, SHARED_BASE + 16, "lw a1, 0(a0)"),
        Fault.BAD_JUMP: ("out", 0, "jalr zero, 0(a0)"),
        Fault.STACK_OVERFLOW: (0, 1, "csrr a1, stack_top; add sp, a1, a0"),
    }
    for fault, (good, bad, use) in uses.items():
        for thread in range(0, config.threads, config.lanes + 1):
            code = f"""csrr a0, thread_x; xori a0, a0, {thread}; li a1, {good}; li a2, {bad}
                czero.eqz a1, a1, a0; czero.nez a2, a2, a0; or a0, a1, a2; {use}\nout: exit"""
            assert fault_of(gpu, code, 1, config.threads, 16) is fault
            assert Control(gpu, config).fault().hart == thread


def test_serial_numbers_count_through_a_long_launch(open_gpu, config):
    gpu, chunks = open_gpu()
    rounds = 2 ** (trace.SERIAL_BITS - 1) // (config.warps * 32) + 2
    body = "addi zero, zero, 0; " * 29 + "lw a1, 0(s0); addi a0, a0, -1; bnez a0, top"
    code = f"csrr s0, mscratch; li a0, {rounds}\ntop: {body}; exit"
    assert fault_of(gpu, code, 1, config.threads) is Fault.NONE
    serials = issues(chunks, "serial")
    assert np.array_equal(serials, np.arange(len(serials)))
