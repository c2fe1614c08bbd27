"""Matrix commands beside the lanes: waits, and ports that both want in the same cycle."""

import pytest

from eddy.verify import programs
from eddy.verify.stimulus.matrix import render
from eddy_arch.faults import Fault
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_rtl.matrix.queue import QUEUE_DEPTH
from verif.corners.launching import fault_of
from verif.corners.test_addresses import PATTERNS

DATA, ONES = MEMORY_BASE + programs.DATA, 0x0101_0101


def product(rows, k, at=ACCUMULATOR_BASE):
    """Every row of A, and every column of B, is the start of shared memory."""
    a, b = Descriptor(SHARED_BASE, 0, rows, k), Descriptor(SHARED_BASE, 0, 4, k, transposed=1)
    return render([("mset.a", a), ("mset.b", b), ("mmul", Descriptor(at, 16, rows, 4))])


def copy(target, rows):
    source = Descriptor(SHARED_BASE, 0, rows, 4)
    return render([("mset.a", source), ("mcopy", Descriptor(target, 4, rows, 4))])


@pytest.mark.parametrize("kind", ["mul", "copy"])
def test_each_warp_waits_for_its_command_at_each_place_in_the_queue(gpu, config, kind):
    last_rows = ACCUMULATOR_BASE + 4096 - 8 * config.lanes
    slow, quick, look, expected = {
        "mul": (
            *(product(255, 16), product(1, 4, ACCUMULATOR_BASE + 4080)),
            *(f"li s0, {last_rows}; mlw a0, 0(s0); msw zero, 0(s0)", 16),
        ),
        "copy": (
            *(copy(DATA + 4, 1000), copy(DATA + 4096, 1)),
            *(f"li s0, {DATA + 4000}; lw a0, 0(s0); sw zero, 0(s0)", ONES),
        ),
    }[kind]
    for warp in range(config.warps):
        for younger in range(QUEUE_DEPTH):
            code = f"""csrr s1, lane_id; li s0, {SHARED_BASE}; sh2add s0, s1, s0
                li a0, {ONES}; sw a0, 0(s0); csrr s1, warp_id; xori s1, s1, {warp}; sync.block
                bnez s1, other; {slow}
                sync.block; sync.block; mwait.{kind} zero; {look}
                csrr s0, mscratch; sw a0, 0(s0); exit
                other: sync.block; addi s1, s1, -1; bnez s1, out; {f"{quick};" * younger}
                out: sync.block; exit"""
            assert fault_of(gpu, code, 1, config.threads, 32, accumulators=4096) is Fault.NONE
            assert programs.read_words(gpu, 1) == [expected], (warp, younger)


@pytest.mark.parametrize("pattern", PATTERNS, ids=hex)
@pytest.mark.parametrize("atomic", ["", "amoadd.w t1, s3, (s0);"], ids=["loads", "an atomic too"])
def test_an_access_right_behind_a_copy_to_its_line_sees_the_new_word(gpu, config, pattern, atomic):
    address = MEMORY_BASE + pattern % config.memory_bytes
    # An atomic competes with the copy for its turn, and so stands in the lookup when it loses.
    loads = "".join(f"lw a{n}, 0(s0); " for n in range(8)) + atomic
    code = f"""li s0, {address}; li s2, {SHARED_BASE}; li s3, 60; csrr s1, warp_id; bnez s1, read
        write: sw s3, 0(s2); {copy(address, 1)}
        mwait.copy zero; addi s3, s3, -1; bnez s3, write; exit
        read: {loads * 3} addi s3, s3, -1; bnez s3, read; exit"""
    assert fault_of(gpu, code, config.warps, 1, 16) is Fault.NONE


def test_atomics_keep_their_operands_while_a_multiply_reads_the_same_banks(gpu, config):
    code = f"""csrr s1, mhartid; li s0, {SHARED_BASE + 256}; sh2add s0, s1, s0; li s3, 40
        sw s1, 0(s0); sw s1, -256(s0); fcvt.s.w f1, s1, rne; sync.block
        csrr s2, warp_id; bnez s2, add
        {f"{product(4, 64)};" * 10} exit
        add: amoadd.w a0, s1, (s0); amoadd.s f0, f1, (s0); addi s3, s3, -1; bnez s3, add; exit"""
    assert fault_of(gpu, code, 1, config.threads, 512, accumulators=256) is Fault.NONE
