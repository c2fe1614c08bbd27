"""Addresses that differ in one bit must never be taken for each other."""

import numpy as np
import pytest

from eddy.verify import programs
from eddy_arch.faults import Fault
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, EXIT_STATUS, MEMORY_BASE, SHARED_BASE
from verif.corners.launching import fault_of, likely_fault_of

PATTERNS = 0x5555_5550, 0xAAAA_AAA0


def place(gpu, offset, code):
    gpu.write_memory(offset, np.array(programs.assemble(code, origin=offset), "<u4").tobytes())


@pytest.mark.parametrize("pattern", PATTERNS, ids=hex)
def test_words_of_memory_are_told_apart_by_every_bit(open_gpu, config, pattern):
    # The caches hash their index. So a second, low bit brings the two words into one set.
    gpu, _ = open_gpu(mem_latency=5, stall=0.2, memory_base=pattern & -4096)
    word = Descriptor(0, 0, 1, 4).words[2]
    code = f"""
        li s0, {MEMORY_BASE + pattern % config.memory_bytes}; li s4, {word}
        csrr s1, lane_id; andi s1, s1, 1; csrr a0, mhartid; li s2, {config.memory_bytes // 2}
        high: li s3, 0x800
        low: andi t1, s3, -16; xor t1, t1, s2; xor a1, s0, t1; czero.eqz t1, t1, s1; xor a2, s0, t1
        addi a0, a0, 5; sw a0, 0(a2); lw a3, 0(s0); lw a4, 0(a1); lw a5, 0(a2)
        srli s3, s3, 1; andi t1, s3, -8; bnez t1, low
        lr.w a3, (s0); sw a0, 0(a1); sc.w a4, a0, (s0); lr.w a3, (s0); sc.w a4, a0, (a1)
        amoadd.w a3, a0, (a2); lr.w a3, (a2)
        mset.a s0, zero, s4; mcopy a1, zero, s4; mwait.copy zero
        sc.w a4, a0, (a2); lw a3, 0(s0); lw a4, 0(a1)
        srli s2, s2, 1; andi t1, s2, -4; bnez t1, high
        exit"""
    assert fault_of(gpu, code, 1, config.lanes) is Fault.NONE


@pytest.mark.parametrize("pattern", PATTERNS, ids=hex)
def test_each_way_of_the_data_cache_keeps_every_bit_of_its_tag(gpu, config, pattern):
    # A stretch as long as the cache fills every way. Its twin, one bit away, then meets each.
    size, step = config.dcache_kib << 10, config.lanes * config.bus_bytes

    def sweep(label, access):
        return f"""mv a0, s0; {label}: xor a1, a0, s2; {access}
            addi a0, a0, {step}; bltu a0, s1, {label}"""

    code = f"""
        li s1, {MEMORY_BASE + pattern % config.memory_bytes & -size}; li t1, {config.bus_bytes}
        csrr s0, lane_id; mul s0, s0, t1; add s0, s0, s1; li t1, {size}; add s1, s1, t1
        li s2, {config.memory_bytes // 2}; li s3, {size // config.dcache_ways}
        {sweep("mark", "sw a0, 0(a0)")}
        bit: {sweep("fill", "lw a2, 0(a0)")}
        {sweep("probe", "lw a2, 0(a1)")}
        srli s2, s2, 1; bgeu s2, s3, bit
        exit"""
    assert fault_of(gpu, code, 1, config.lanes) is Fault.NONE


@pytest.mark.parametrize("pattern", PATTERNS, ids=hex)
def test_routines_are_told_apart_by_every_bit(gpu, config, pattern):
    first, calls = pattern % config.memory_bytes, ""
    place(gpu, first, "addi a0, a0, 1; ret")
    for bit in range(3, config.offset_bits):
        place(gpu, first ^ 1 << bit, f"addi a0, a0, {bit}; ret")
        calls += f"""li t1, {1 << bit}; xor a1, s0, t1; czero.eqz t1, t1, s1; xor a2, s0, t1
            jalr ra, 0(s0); jalr ra, 0(a1); jalr ra, 0(a2)\n"""
    start = f"li s0, {MEMORY_BASE + first}; csrr s1, lane_id; li a0, 0"
    code = f"{start}\n{calls}csrr t1, mscratch; sw a0, 0(t1); exit"
    assert fault_of(gpu, code, 1, 2) is Fault.NONE
    bits = range(3, config.offset_bits)
    assert programs.read_words(gpu, 1) == [sum(1 + 2 * bit for bit in bits)]


def test_a_launch_finds_nothing_that_the_last_one_left_in_a_cache(gpu, config, seed):
    rng, size = np.random.default_rng(seed), config.dcache_kib << 10
    for number in range(3):
        loop = f"top: lw a0, 0(s0); addi s0, s0, {config.bus_bytes}; bne s0, s1, top"
        filler = f"addi a0, a0, {number}; " * ((config.icache_kib << 10) // 4 - 16)
        code = f"csrr s0, mscratch; li s1, {size}; add s1, s1, s0\n{loop}\n{filler}exit"
        assert fault_of(gpu, code, 1, data=rng.bytes(size)) is Fault.NONE


def test_code_runs_and_branches_across_every_power_of_two(gpu, config):
    loop = "addi a0, zero, 2; top: addi a0, a0, -1; auipc a1, 0; jal a2, on; on: bnez a0, top; ret"
    edges = [1 << bit for bit in range(12, config.offset_bits)]
    for before in (4, 8, 16, 20):
        for edge in edges:
            place(gpu, edge - before, loop)
        calls = "".join(f"li t1, {MEMORY_BASE + e - before}; jalr ra, 0(t1)\n" for e in edges)
        assert fault_of(gpu, f"{calls}exit", 1, 1) is Fault.NONE


@pytest.mark.parametrize(
    ("valid", "use", "fault"),
    [
        (MEMORY_BASE + programs.DATA, "lb a1, 0(a0)", Fault.OUT_OF_RANGE),
        (SHARED_BASE, "lb a1, 0(a0)", Fault.SHARED_OUT_OF_RANGE),
        (SHARED_BASE - 4, "lw a1, 0(a0)", Fault.MISALIGNED_ACCESS),
        (SHARED_BASE - 4, "mv sp, a0", Fault.STACK_OVERFLOW),
        (MEMORY_BASE + 3 * programs.DATA, "jalr ra, 0(a0)", Fault.ILLEGAL_INSTRUCTION),
        (ACCUMULATOR_BASE, "mlw a1, 0(a0)", Fault.ACCUMULATOR_OUT_OF_RANGE),
    ],
    ids=lambda each: hex(each) if isinstance(each, int) else str(each),
)
def test_a_pointer_one_bit_from_a_valid_one_faults_as_on_the_model(gpu, valid, use, fault):
    codes = (f"li a0, {valid ^ 1 << bit}; {use}; exit" for bit in range(32))
    faults = {likely_fault_of(gpu, code, 1, 1, 256, accumulators=256) for code in codes}
    assert fault in faults


def test_only_its_own_address_sets_the_exit_status_or_prints(gpu):
    near = [address ^ 1 << bit for address in (0x40, EXIT_STATUS) for bit in range(16)]
    stores = (f"li a0, {address}; sb a1, 0(a0)" for address in near if address >= 0x40)
    outcome = programs.run(gpu, "\n".join(["li a1, 7", *stores, "exit"]))
    assert outcome.console == [(1 << bit, 7) for bit in range(6)]
