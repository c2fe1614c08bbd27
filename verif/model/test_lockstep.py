"""Lockstep against the real RTL, whose reports are doctored as a bug would change them."""

import tracemalloc
from contextlib import closing, nullcontext

import pytest

from eddy.base.errors import Mismatch
from eddy.model import Lockstep
from eddy.verify.programs import DATA, assemble, finish, read_words, run, start
from eddy_arch.faults import Fault
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.registers import Command, Register, Status
from eddy_arch.trace import ACCESS, HEADER_WORDS, ISSUE, LAUNCH, WRITE
from verif.model.doctored import TINY, Doctored

KERNEL = """
    csrr s0, mscratch; csrr a0, thread_x; sh2add s0, a0, s0; andi a1, a0, 1
    beqz a1, even
    xori a2, a0, 0x70
    even: lw a3, 0(s0); fcvt.s.w fa0, a3, rne; fdiv.s fa1, fa0, fa0, rne
    sync.block
    sw a0, 64(s0); exit
"""
XORI, EVEN, CONVERT, SYNC, STORE, EXIT = (MEMORY_BASE + 4 * at for at in (5, 6, 7, 9, 10, 11))
A2, A3, FA1 = 12, 13, 43


@pytest.fixture
def rtl():
    with closing(Doctored()) as transport:
        yield transport


@pytest.fixture
def device(rtl):
    return Lockstep(rtl, TINY, locate=lambda pc: f"kernel.cu:{(pc - MEMORY_BASE) // 4}")


def launch(device):
    return run(device, KERNEL, 2, 8, shared=32)


def test_a_mismatch_shows_cycle_warp_lane_instruction_line_and_both_values(rtl, device):
    def doctor(trace):
        trace.flip(WRITE, "value", 0x100, lane=3, warp=1, register=A2)
        trace.rows[trace.find(WRITE, warp=1, register=A2)[0]][0] = 1234

    rtl.doctor = doctor
    with pytest.raises(Mismatch) as caught:
        launch(device)
    assert str(caught.value).splitlines()[:5] == [
        "the RTL and the model disagree at cycle 1234: the value written to a2",
        "  core 0, warp 1, lane 3, in block (0, 0, 0)",
        "  0x80000014: xori a2, a0, 112  (kernel.cu:5)",
        "  RTL:   0x00000177",
        "  model: 0x00000077",
    ]


def release_early(trace):
    first, *_, last = trace.find(ISSUE, pc=SYNC, warp=0) + trace.find(ISSUE, pc=SYNC, warp=1)
    early = 0 if first < last else 1
    trace.move(trace.find(ISSUE, pc=STORE, warp=early)[0], before=max(first, last))


def use_before_the_load(trace):
    load = trace.find(ISSUE, pc=EVEN, warp=0)[0]
    trace.move(trace.find(ISSUE, pc=CONVERT, warp=0)[0], before=load + 1)


def swap_accesses(trace):
    first, second, *_ = trace.find(ACCESS)
    trace.move(second, before=first)


def lose_a_block(trace):
    """Block 1 has warps 2 and 3."""
    theirs = {
        trace.rows[at][HEADER_WORDS] for warp in (2, 3) for at in trace.find(ISSUE, warp=warp)
    }
    lost = [at for serial in theirs for at in trace.find(ACCESS, serial=serial)]
    lost += [at for c in (LAUNCH, ISSUE, WRITE) for w in (2, 3) for at in trace.find(c, warp=w)]
    trace.rows = [row for at, row in enumerate(trace.rows) if at not in lost]


DOCTORS = {
    "the flags raised": lambda t: t.flip(WRITE, "flags", 1, register=FA1),
    "the value written to a3": lambda t: t.flip(WRITE, "value", 1, register=A3),
    "a write to a2 that no instruction": lambda t: t.flip(WRITE, "mask", 1, register=A2),
    "a write to a3 that no instruction": lambda t: t.repeat(WRITE, register=A3),
    "fa1 was never written": lambda t: t.drop(WRITE, register=FA1),
    "the PC after this instruction.*\n.*\n.*beq": lambda t: t.flip(ISSUE, "pc", 12, pc=XORI),
    "the mask": lambda t: t.flip(ISSUE, "mask", 2, pc=EVEN),
    "issued while it was AT_BLOCK_SYNC": release_early,
    "issued while it was IDLE": lambda t: t.repeat(ISSUE, pc=EXIT),
    "ended with a live thread": lambda t: t.drop(ISSUE, pc=EXIT),
    "before an earlier result had reached a3": use_before_the_load,
    "the offset accessed": lambda t: t.flip(ACCESS, "offset", 4),
    "the data stored": lambda t: t.flip(ACCESS, "data", 1, which=-1),
    "the lanes of an access": lambda t: t.flip(ACCESS, "mask", 0x10),
    "the next access in order": swap_accesses,
    "an access never took effect": lambda t: t.drop(ACCESS),
    "an access that no instruction asked for": lambda t: t.repeat(ACCESS),
    "starts a second time": lambda t: t.repeat(LAUNCH),
    "outside the grid": lambda t: t.flip(LAUNCH, "block_y", 1),
    "no warp 0 left to start": lambda t: t.flip(LAUNCH, "index", 1, index=1),
    "starts in a warp that is live": lambda t: t.flip(LAUNCH, "warp", 1, index=1),
    "overlaps that of block": lambda t: t.flip(LAUNCH, "shared_base", 48, block_x=1),
    r"block \(1, 0, 0\) never started": lose_a_block,
}


@pytest.mark.parametrize("complaint", DOCTORS)
def test_a_doctored_trace_is_a_mismatch(rtl, device, complaint):
    rtl.doctor = DOCTORS[complaint]
    with pytest.raises(Mismatch, match=complaint):
        launch(device)


def test_lanes_outside_a_mask_and_late_writes_are_no_mismatch(rtl, device):
    def doctor(trace):
        trace.flip(WRITE, "value", 0xFF, lane=0, register=A2)
        trace.move(trace.find(WRITE, register=A2)[0], before=len(trace.rows))

    rtl.doctor = doctor
    assert launch(device).status == Status.DONE


@pytest.mark.parametrize("forced", [False, True])
def test_passed_over_lanes_may_go_first_only_in_a_forced_turn(rtl, device, forced):
    def doctor(trace):
        low, high = (trace.find(ISSUE, pc=MEMORY_BASE + offset)[0] for offset in (8, 12))
        trace.flip(ISSUE, "turn", forced, pc=MEMORY_BASE + 12)
        trace.move(high, before=low)

    rtl.doctor = doctor
    code = "csrr a0, lane_id; bnez a0, other; exit; other: exit"
    if forced:
        assert run(device, code, 1, 2).status == Status.DONE
    else:
        with pytest.raises(Mismatch, match="the PC after"):
            run(device, code, 1, 2)


@pytest.mark.parametrize(
    ("between", "fails"),
    [
        ("lw a0, 0(s0); sw s0, 4(s0)", 0),
        ("sb s0, 3(s0)", 1),
        ("mv a0, s0; amocas.w a0, s0, (s0)", 1),
        ("sc.w zero, zero, (s0)", 1),
    ],
)
def test_sc_fails_exactly_when_its_reservation_is_lost(rtl, device, between, fails):
    code = f"csrr s0, mscratch; lr.w a0, (s0); {between}; sc.w a0, zero, (s0); sw a0, 8(s0); exit"
    run(device, code, 1, 1)
    assert read_words(device, 1, at=8) == [fails]
    rtl.doctor = lambda trace: trace.flip(ACCESS, "failed", 1, which=-2)
    with pytest.raises(Mismatch, match=r"the outcome of sc\.w"):
        run(device, code, 1, 1)


@pytest.mark.parametrize(
    ("code", "excused"),
    [("ebreak", False), ("msw zero, 2(zero)", False), ("mmul zero, zero, zero", True)],
)
def test_an_abort_may_overtake_no_fault_but_that_of_a_matrix_command(rtl, device, code, excused):
    start(device, code, 1, 1)
    rtl.wait(1000)
    rtl.registers = {Register.FAULT: 0, Register.STATUS: (Status.DONE | Status.ABORTED).value}
    with nullcontext() if excused else pytest.raises(Mismatch, match="no fault"):
        device.read_register(Register.STATUS)


def test_the_model_takes_a_clock_from_the_rtl_and_computes_with_it(device):
    run(device, "csrr s0, mscratch; csrr a0, mcycle; addi a0, a0, 1; sw a0, 0(s0); exit", 1, 1)
    assert 20 < read_words(device, 1)[0] < device.read_register(Register.CYCLES)


@pytest.mark.parametrize(
    ("code", "registers", "complaint"),
    [
        ("ebreak", {Register.FAULT: Fault.NONE.value}, "no fault\n.*TRAP"),
        ("exit", {Register.FAULT: Fault.TRAP.value}, "TRAP.*\n.*no fault"),
        ("lw a0, 1(zero)", {Register.FAULT_ADDRESS: 0}, "address 0x0\n.*address 0x1"),
        ("exit", {Register.EXIT_STATUS: 1}, "the exit status"),
        ("sb zero, 0x40(zero); exit", {Register.CONSOLE: 0x8000_0001}, "console stream 0"),
    ],
)
def test_a_wrong_outcome_is_a_mismatch(rtl, device, code, registers, complaint):
    rtl.registers = registers
    with pytest.raises(Mismatch, match=complaint):
        run(device, code)


def test_a_store_that_never_reaches_memory_is_a_mismatch(rtl, device):
    rtl.doctor = lambda trace: rtl.write_memory(DATA + 68, b"\0")
    with pytest.raises(Mismatch, match=f"memory at offset {DATA + 68:#x}"):
        launch(device)


def test_a_stray_store_is_a_mismatch_when_the_host_reads_it(rtl, device):
    launch(device)
    rtl.write_memory(0x50_0003, b"\1")
    with pytest.raises(Mismatch, match="memory at offset 0x500003"):
        device.read_memory(0x50_0000, 16)


# Every thread keeps changing a register, shared memory and device memory.
ENDLESS = """
    csrr s0, mscratch; csrr s1, shared_base; csrr a0, thread_x; slli a0, a0, 2
    add s0, s0, a0; add s1, s1, a0
    spin: addi a4, a4, 1; fcvt.s.w fa4, a4, rne; sw a4, 0(s1); sw a4, 256(s0); j spin
"""
LEFTOVERS = "csrr s0, mscratch; csrr s1, shared_base; lw a0, 8(s1); lw a1, 260(s0); add a0, a0, a4"


@pytest.mark.parametrize("ending", ["mismatch", "reset", "abort", "bus error"])
def test_a_kernel_may_read_what_a_launch_that_was_cut_short_left_behind(rtl, device, ending):
    device.write_memory(0x20_0000, b"kept")
    if ending == "bus error":
        rtl.fail_memory(range(DATA + 256, DATA + 320))
    start(device, ENDLESS, 1, 16, shared=64)
    rtl.wait(300)
    if ending == "reset":
        device.reset()
    elif ending == "mismatch":
        rtl.write_register(Register.COMMAND, Command.ABORT)
        rtl.doctor = lambda trace: trace.flip(WRITE, "value", 1)
        with pytest.raises(Mismatch):
            finish(device)
    else:
        device.write_register(Register.COMMAND, Command.ABORT)
        assert finish(device).fault is (Fault.NONE if ending == "abort" else Fault.BUS_ERROR)
        rtl.fail_memory(range(0))
    code = assemble(f"{LEFTOVERS}; fsw fa4, 0(s0); exit")
    assert run(device, code, 1, 16, shared=64).status == Status.DONE
    assert device.read_memory(0x20_0000, 4) == b"kept"
    assert device.read_memory(0, 4) == code[0].to_bytes(4, "little")


def test_the_host_may_write_memory_while_a_kernel_runs(device):
    start(device, "csrr s0, mscratch; spin: addi a0, a0, 1; j spin", 1, 4)
    device.wait(100)
    device.write_memory(DATA, b"late")
    device.write_register(Register.COMMAND, Command.ABORT)
    finish(device)
    assert device.read_memory(DATA, 4) == b"late"


def test_memory_does_not_grow_with_the_length_of_a_run(device):
    start(device, "csrr s0, mscratch; lw a0, 0(s0); sw a0, 4(s0); mul zero, a0, a0; exit", 10**6, 4)
    tracemalloc.start()
    try:
        device.wait(2000)
        before, _ = tracemalloc.get_traced_memory()
        device.wait(10_000)
        after, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert after - before < 50_000
