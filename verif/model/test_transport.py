"""The model as a host sees it: control registers, faults, and instructions of a user's own."""

from enum import IntEnum

import numpy as np
import pytest

from eddy.base.errors import ConfigError
from eddy.model import ModelTransport, defines
from eddy.verify.programs import DATA, assemble, finish, read_words, run, start
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.isa import Instruction, encoding
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.registers import CONFIG_FIELDS, MAGIC, Command, Register, Status, WarpState
from eddy_arch.simt import LaneState
from eddy_arch.table import CUSTOM_3, ISA

TINY = Config.preset("tiny")
STACK_OF_HART_6 = SHARED_BASE - 6 * TINY.stack_bytes


@pytest.fixture
def model():
    return ModelTransport(TINY)


def test_a_host_can_discover_the_configuration(model):
    assert model.read_register(Register.MAGIC) == MAGIC
    found = [model.read_register(Register.CONFIG + 4 * at) for at in range(len(CONFIG_FIELDS))]
    assert found == [getattr(TINY, name) for name in CONFIG_FIELDS]


def test_wait_counts_warp_instructions(model):
    start(model, "addi a0, a0, 1; addi a0, a0, 1; exit", 1, 8)
    assert not model.wait(5)
    assert model.read_register(Register.COUNTERS) == 5
    assert model.wait(1)
    assert model.read_register(Register.STATUS) == Status.DONE


def test_a_bare_program_prints_and_leaves_its_status(model):
    code = "li a0, 104; sb a0, 0x41(zero); li a0, 3; sw a0, 0x88(zero); sb a0, 0x40(zero); exit"
    assert run(model, code).console == [(1, 104), (0, 3)]
    assert model.read_register(Register.EXIT_STATUS) == 3


def test_an_abort_shows_where_each_lane_stood(model):
    start(model, "csrr a0, thread_y; bnez a0, spin; sync.block; exit; spin: j spin", 1, (2, 2, 1))
    assert not model.wait(1000)
    model.write_register(Register.ENTRY, 0)
    model.write_register(Register.COMMAND, Command.ABORT)
    assert finish(model).status == Status.DONE | Status.ABORTED
    model.write_register(Register.PROBE, 1)
    expected = {
        Register.ENTRY: MEMORY_BASE,
        Register.PROBE_WARP_STATE: WarpState.RUNNING.value,
        Register.PROBE_WARP_PC: MEMORY_BASE + 16,
        Register.PROBE_MASK: 0b1100,
        Register.PROBE_LANE_STATE: LaneState.AT_BLOCK_SYNC.value,
        Register.PROBE_LANE_PC: MEMORY_BASE + 12,
        Register.PROBE_THREAD_X: 1,
    }
    assert {name: model.read_register(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("pointer", "culprit", "kind", "address"),
    [
        (0, ".word 0", Fault.ILLEGAL_INSTRUCTION, 0),
        (0, "csrr a0, 0x7C0", Fault.ILLEGAL_INSTRUCTION, 0),
        (0, "csrrw a0, lane_id, zero", Fault.ILLEGAL_INSTRUCTION, 0),
        (0, "fadd.s f0, f0, f0, 5", Fault.ILLEGAL_INSTRUCTION, 0),
        (0, "wspawn zero, zero", Fault.ILLEGAL_INSTRUCTION, 0),
        (0, "ebreak", Fault.TRAP, 0),
        (0, "lh a0, 1(a1)", Fault.MISALIGNED_ACCESS, 1),
        (0x40, "sb a0, 0(a1)", Fault.OUT_OF_RANGE, 0x40),
        (MEMORY_BASE + TINY.heap_bytes, "lw a0, 0(a1)", Fault.OUT_OF_RANGE, None),
        (SHARED_BASE + 16, "lw a0, 0(a1)", Fault.SHARED_OUT_OF_RANGE, None),
        (STACK_OF_HART_6 - TINY.stack_bytes, "mv sp, a1", Fault.STACK_OVERFLOW, None),
        (STACK_OF_HART_6 + 4, "mv sp, a1", Fault.STACK_OVERFLOW, None),
        (MEMORY_BASE + 2, "jalr ra, 0(a1)", Fault.BAD_JUMP, None),
        (0, "jalr ra, 0(a1)", Fault.BAD_JUMP, 0),
    ],
)
def test_a_fault_names_its_lowest_lane_and_leaves_a_device_that_works(
    model, pointer, culprit, kind, address
):
    code = f"csrr a0, thread_x; li a1, 6; blt a0, a1, out; li a1, {pointer}; {culprit}; out: exit"
    assert run(model, code, 1, 8, shared=16).status == Status.DONE | Status.FAULTED
    record = Register.FAULT, Register.FAULT_HART, Register.FAULT_PC, Register.FAULT_ADDRESS
    expected = [kind.value, 6, MEMORY_BASE + 24, pointer if address is None else address]
    assert list(map(model.read_register, record)) == expected
    assert run(model, "exit", 1, 8).fault is Fault.NONE


def test_a_store_that_faults_in_one_lane_stores_in_none(model):
    run(model, "csrr a0, mscratch; csrr a1, lane_id; sh1add a0, a1, a0; sw a0, 0(a0); exit", 1, 2)
    assert read_words(model, 1) == [0]


@pytest.mark.parametrize("code", ["fmv.w.x f0, zero", "flw f0, 0x40(zero)", "csrr a0, fcsr"])
def test_floating_point_is_illegal_without_an_fpu(code):
    model = ModelTransport(Config.preset("tiny", fpu=False))
    assert run(model, f"{code}; exit").fault is Fault.ILLEGAL_INSTRUCTION


def test_a_launch_keeps_registers_and_shared_memory_but_clears_fcsr(model):
    run(model, "li a0, 5; csrr a1, shared_base; sw a1, 0(a1); csrrwi zero, fcsr, 3; exit")
    code = (
        "csrr s0, mscratch; sw a0, 0(s0); lw a0, 0(a1); sw a0, 4(s0); csrr a0, fcsr; sw a0, 8(s0)"
    )
    run(model, f"{code}; exit")
    assert read_words(model, 3) == [5, SHARED_BASE, 0]


def test_a_pointer_into_a_stack_means_the_same_byte_to_every_lane(model):
    code = """
        csrr sp, stack_top; csrr a0, lane_id; addi a1, a0, 10; sw a1, -4(sp)
        li a1, 0x1C1; shfl.bfly a1, sp, a1; lw a1, -4(a1)
        csrr s0, mscratch; sh2add s0, a0, s0; sw a1, 0(s0); exit
    """
    run(model, code, 1, 4)
    assert read_words(model, 4) == [11, 10, 13, 12]


def test_the_host_cannot_reach_past_device_memory(model):
    with pytest.raises(ValueError, match="do not lie in"):
        model.write_memory(TINY.memory_bytes - 2, bytes(4))


def extended(op):
    return ISA.extended(Instruction("absdiff", "xd, xs1, xs2", encoding(CUSTOM_3, 7), op, "Mine"))


def test_an_added_instruction_runs_the_function_that_defines_it():
    op = IntEnum("MyOp", {"ABSDIFF": 60}).ABSDIFF
    defines(op)(lambda a, b: np.maximum(a, b) - np.minimum(a, b))
    isa = extended(op)
    code = f"csrr a0, lane_id; li s0, {MEMORY_BASE + DATA}; sh2add s0, a0, s0; li a1, 2\n"
    model = ModelTransport(TINY, isa)
    run(model, assemble(code + "absdiff a0, a0, a1; sw a0, 0(s0); exit", isa), 1, 4)
    assert read_words(model, 4) == [2, 1, 0, 1]


def test_an_added_instruction_with_no_function_is_refused_at_once():
    with pytest.raises(ConfigError, match=r"absdiff.*defines\(Undefined.ABSDIFF\)"):
        ModelTransport(TINY, extended(IntEnum("Undefined", {"ABSDIFF": 60}).ABSDIFF))
