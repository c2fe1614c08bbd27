"""The control registers, large grids, and the clocks that lockstep takes on trust."""

import numpy as np
import pytest

from eddy.runtime.control import Control
from eddy.verify import programs
from eddy_arch import trace
from eddy_arch.faults import Fault
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.registers import MAX_GRID, Command, Register, Status
from verif.corners.launching import fault_of, likely_fault_of


def along(axis, size):
    return tuple(size if each == axis else 1 for each in range(3))


def legal_values(config, pattern):
    """The bits of `pattern` that each register can be given."""
    values = {
        Register.BARE: pattern & 1,
        Register.ENTRY: MEMORY_BASE + (pattern % config.memory_bytes & -4),
        Register.ARGUMENTS: pattern,
        Register.SHARED_BYTES: pattern % config.shared_bytes & -16,
        Register.ACCUMULATOR_BYTES: pattern % config.accumulator_bytes & -256,
        Register.MEMORY_BASE: pattern & -4096,
    }
    for axis in range(3):
        values[Register.GRID_X + 4 * axis] = pattern >> axis & MAX_GRID[axis]
        values[Register.BLOCK_X + 4 * axis] = (pattern >> axis) % config.threads
    return values


@pytest.mark.parametrize("pattern", [0x5555_5555, 0xAAAA_AAAA], ids=hex)
def test_registers_read_back_and_the_rest_of_the_page_reads_zero(gpu, config, pattern):
    values = legal_values(config, pattern) | {Register.PROBE: pattern % config.harts}
    unused = sorted(set(range(0, Register.CONFIG, 4)) - set(Register))
    unused += [address | 1 << bit for address in Register for bit in (10, 11)]
    for address, value in (values | dict.fromkeys(unused, 0xFFFF_FFFF)).items():
        gpu.write_register(address, value)
    assert {address: gpu.read_register(address) for address in values} == values
    assert [address for address in unused if gpu.read_register(address)] == []
    Control(gpu, config).check_identity()


def test_a_busy_device_ignores_all_but_an_abort(gpu, config):
    control, others = Control(gpu, config), legal_values(config, 0x5555_5555)
    programs.start(gpu, "top: j top", 1)
    before = {address: gpu.read_register(address) for address in others}
    for address, value in others.items():
        gpu.write_register(address, value)
    cycles = control.cycles()
    for command in (Command.START, *(Command.ABORT ^ 1 << bit for bit in range(32))):
        gpu.write_register(Register.COMMAND, command)
    assert (control.status(), control.cycles() > cycles) == (Status.BUSY, True)
    assert {address: gpu.read_register(address) for address in others} == before
    control.command(Command.ABORT)
    assert programs.finish(gpu).status == Status.DONE | Status.ABORTED
    assert (control.status(), gpu.wait(1)) == (Status.ABORTED, False)


@pytest.mark.parametrize("axis", range(3))
def test_every_bit_of_a_grid_counts(gpu, axis):
    name = "xyz"[axis]
    code = f"csrr a0, grid_dim_{name}; csrr a0, block_{name}; beqz a0, out; ebreak\nout: exit"
    for bit in range(MAX_GRID[axis].bit_length()):
        for size in {max(1 << bit, 2), 1 + (1 << bit)}:
            assert likely_fault_of(gpu, code, along(axis, size)) is Fault.TRAP


@pytest.mark.parametrize("axis", range(3))
def test_block_numbers_count_past_a_thousand(gpu, config, axis):
    name, last = "xyz"[axis], 1029
    code = f"""csrr a0, global_{name}; csrr a0, block_{name}; addi a0, a0, {-last}
        bnez a0, out; ebreak\nout: exit"""
    assert fault_of(gpu, code, along(axis, last + 1), along(axis, 3)) is Fault.TRAP
    control = Control(gpu, config)
    assert control.identify(control.fault().hart)[0][axis] == last


def test_the_clocks_count_cycles_and_thread_instructions(open_gpu, config):
    gpu, chunks = open_gpu(mem_latency=100)
    rounds, body = 70, 11
    code = f"""csrr s0, mscratch; li s1, {rounds}
        top: csrr a0, mcycle; csrr a1, minstret; csrr a2, mcycleh; csrr a3, minstreth
        or a2, a2, a3; sw a0, 0(s0); sw a1, 4(s0); amoswap.w a3, a2, (s0)
        addi s0, s0, 16; addi s1, s1, -1; bnez s1, top; exit"""
    lanes = min(3, config.beat_lanes)
    assert fault_of(gpu, code, 1, lanes) is Fault.NONE
    rows = np.concatenate(chunks).astype(int)
    writes = rows[rows[:, 2] == trace.CHANNELS.index(trace.WRITE)]
    register, value = trace.HEADER_WORDS + 1, trace.HEADER_WORDS + len(trace.WRITE.fields)
    cycles, threads, high = (writes[writes[:, register] == n] for n in (10, 11, 12))
    # A value is read a few cycles before it is written.
    assert set(cycles[:, 0] - cycles[:, value]) <= set(range(1, 16))
    behind = lanes * (4 + body * np.arange(rounds)) - threads[:, value]
    assert set(behind) <= {0, lanes, 2 * lanes}
    assert not high[:, value].any()


def test_active_warps_shows_each_warp_that_has_started_and_not_ended(gpu, config):
    code = "sync.block; csrr a0, active_warps; csrr a1, mscratch; sw a0, 0(a1); sync.block; exit"
    for warps in range(1, config.warps + 1):
        assert fault_of(gpu, code, 1, warps * config.lanes) is Fault.NONE
        assert programs.read_words(gpu, 1) == [2**warps - 1]
