"""The card, with a mock of QEMU: what a driver may count on, and what a bad one cannot do."""

import os
import random
import struct
from pathlib import Path

import pytest

import eddy
from eddy.base.errors import ToolError
from eddy.host.qemu.card import Card
from eddy.host.qemu.guest_ram import Region
from eddy.host.qemu.registers import register_header
from eddy_arch.faults import Fault
from eddy_arch.registers import Command, Register, Status
from eddy_arch.table import ISA
from verif.qemu import mock
from verif.qemu.mock import (
    BASE,
    DATA,
    HIGH_RAM,
    LOW_RAM,
    MEMORY,
    PATIENCE,
    RAM_BYTES,
    REGISTERS,
    TO_DEVICE,
    TO_GUEST,
    plugged,
)

MEMORY_BYTES = eddy.Config.preset("tiny").memory_bytes


@pytest.fixture
def pc(model):
    with plugged(model) as machine:
        yield machine


@pytest.fixture(params=["model", "fast", "rtl"])
def each_pc(request):
    with eddy.Device(request.param, "tiny", check=True) as device, plugged(device) as machine:
        yield machine
        assert machine.card.record.failures == []


def test_the_configuration_space_is_that_of_an_express_accelerator_with_two_bars(pc):
    assert (pc.config_read(0), pc.config_read(8) >> 8) == (0xEDD1_1234, 0x120000)
    assert pc.config_read(6, 2) & 0x10 and pc.config_read(pc.config_read(0x34, 1), 2) == 0x10
    sizes = []
    for bar in range(0x10, 0x28, 4):
        pc.config_write(bar, 0xFFFF_FFFF)
        sizes.append(-pc.config_read(bar) % 2**32)
    assert sizes == [8192, MEMORY_BYTES, 0, 0, 0, 0]
    for offset in (0, 0xFE, 0x1000):
        pc.config_write(offset, 0x5555_5555)
    assert [pc.config_read(each) for each in (0, 0xFE, 0x1000)] == [
        0xEDD1_1234,
        0xFFFF_0000,
        0xFFFF_FFFF,
    ]


def test_the_header_still_has_every_line_of_version_1():
    released = Path(__file__).parents[1] / "formats/host/eddy_pci_registers-1.h"
    defines = {line for line in released.read_text().splitlines() if line.startswith("#define")}
    assert len(defines) > 30 and defines <= set(register_header().splitlines())


def test_a_kernel_runs_and_a_fault_is_the_gpus_to_report(each_pc):
    each_pc.check_works()
    each_pc.start("triple", pointer=0)
    assert Status.FAULTED in each_pc.finish()
    assert each_pc.get(Register.FAULT) == Fault.OUT_OF_RANGE.value
    each_pc.check_works()


def test_the_window_and_dma_reach_the_same_memory_and_lockstep_sees_both(rtl):
    with plugged(rtl) as pc:
        pc.put(DATA, bytes(range(64)))
        for offset, size, value in (0, 8, 5 << 32 | 4), (8, 4, 6), (12, 2, 7), (14, 1, 0):
            pc.store(MEMORY + DATA + offset, value, size)
        pc.start("triple")
        assert pc.finish() == Status.DONE
        assert struct.unpack("<4I", pc.fetch(DATA, 16)) == (12, 15, 18, 3 * (15 << 24 | 7))
        assert pc.load(MEMORY + DATA, 8) == 15 << 32 | 12
        assert pc.load(MEMORY + MEMORY_BYTES - 1, 1) == 0
        assert pc.take_error() == "NONE"


def test_a_transfer_may_run_from_one_region_of_ram_into_the_next(pc, seed):
    file, data = pc.ram_file, random.Random(seed).randbytes(2 * RAM_BYTES)
    pc.share((0, RAM_BYTES, 3 * RAM_BYTES, file), (RAM_BYTES, RAM_BYTES, 0, file))
    pc.ram[3 * RAM_BYTES :], pc.ram[:RAM_BYTES] = data[:RAM_BYTES], data[RAM_BYTES:]
    assert pc.dma(TO_DEVICE, 3, 1, len(data) - 3) == "NONE"
    assert pc.dma(TO_GUEST, 0, 1, len(data) - 3) == "NONE"
    assert pc.ram[3 * RAM_BYTES :] + pc.ram[:RAM_BYTES] == data[3:] + data[-3:]


@pytest.mark.parametrize("command", [TO_DEVICE, TO_GUEST])
def test_a_bad_transfer_is_an_error_and_moves_nothing(pc, command):
    pc.ram[:] = before = b"\x5a" * len(pc.ram)
    for address, offset, size, error in (
        (LOW_RAM, 0, 0, "BAD_LENGTH"),
        (LOW_RAM, 0, 2**32 - 1, "BAD_LENGTH"),
        (LOW_RAM, MEMORY_BYTES - 3, 4, "BAD_DEVICE_ADDRESS"),
        (LOW_RAM, 2**32 - 1, 2, "BAD_DEVICE_ADDRESS"),
        (LOW_RAM - 1, 0, 2, "BAD_GUEST_ADDRESS"),
        (LOW_RAM, 0, RAM_BYTES + 1, "BAD_GUEST_ADDRESS"),
        (HIGH_RAM + RAM_BYTES - 1, 0, 2, "BAD_GUEST_ADDRESS"),
        (2**64 - 1, 0, LOW_RAM + 2, "BAD_GUEST_ADDRESS"),
        (MEMORY, 0, 4, "BAD_GUEST_ADDRESS"),
    ):
        assert pc.dma(command, address, offset, size) == error
    pc.config_write(4, 0b010, 2)
    assert pc.dma(command, LOW_RAM, 0, 4) == "NOT_BUS_MASTER"
    assert pc.ram[:] == before and pc.load(MEMORY, 8) == 0
    pc.assign_bars()
    pc.check_works()


def test_dma_reaches_no_file_and_nothing_past_the_end_of_the_ram(pc, tmp_path):
    (tmp_path / "image").write_bytes(b"\x5a" * 4096)
    with (tmp_path / "image").open("r+b") as file:
        pc.share((0, 4096, 0, file.fileno()), (LOW_RAM, RAM_BYTES, 4 * RAM_BYTES - 4, pc.ram_file))
    for command in (TO_DEVICE, TO_GUEST):
        assert {pc.dma(command, address, 0, 64) for address in (0, LOW_RAM)} == {
            "BAD_GUEST_ADDRESS"
        }
    assert (tmp_path / "image").read_bytes() == b"\x5a" * 4096


def test_a_transfer_stops_when_its_ram_or_its_right_to_the_bus_goes(model):
    # With no server, so that the test decides when the card steps.
    card, ram = Card(model), os.memfd_create("ram")
    os.ftruncate(ram, RAM_BYTES)
    card.config_space.write(0x10, 4, REGISTERS)
    model.driver.transport.write_memory(0, b"\x5a" * RAM_BYTES)
    for error, change in (
        ("BAD_GUEST_ADDRESS", card.ram.close),
        ("NOT_BUS_MASTER", lambda: card.config_space.write(4, 2, 0b010)),
        ("NONE", lambda: card.write(REGISTERS + mock.COMMAND, 4, mock.RESET)),
    ):
        card.ram.replace([Region(0, RAM_BYTES, 0, os.dup(ram))])
        card.config_space.write(4, 2, 0b110)
        card.write(REGISTERS + mock.DMA_BYTES, 4, RAM_BYTES)
        card.write(REGISTERS + mock.COMMAND, 4, TO_GUEST)
        card.step()
        card.write(REGISTERS + mock.COMMAND, 4, TO_GUEST)
        assert mock.ERRORS[card.read(REGISTERS + mock.ERROR, 4)] == "BUSY"
        card.write(REGISTERS + mock.ACKNOWLEDGE, 4, mock.HAS_ERROR)
        change()
        card.step()
        assert mock.ERRORS[card.read(REGISTERS + mock.ERROR, 4)] == error and not card.has_work
        assert not card.read(REGISTERS + mock.STATUS, 4) & mock.DMA_DONE
        assert os.pread(ram, 1, 0) + os.pread(ram, 1, RAM_BYTES - 1) == b"\x5a\0"
        card.write(REGISTERS + mock.ACKNOWLEDGE, 4, mock.HAS_ERROR)
    card.ram.close()
    os.close(ram)


def test_a_bad_access_or_command_is_an_error_and_the_first_is_kept(pc, capsys):
    for address, size in (
        *((REGISTERS + offset, 4) for offset in (2, 0x3C, 0x1FFC, 0x2000, mock.COMMAND)),
        *((REGISTERS, 1), (REGISTERS + 4, 8), (MEMORY + MEMORY_BYTES - 4, 8), (0, 4)),
    ):
        assert pc.load(address, size) == 2 ** (8 * size) - 1
        assert pc.take_error() == "BAD_ACCESS"
    for register, value, error in (
        (Register.MAGIC, 0, "BAD_ACCESS"),
        (mock.STATUS, 0, "BAD_ACCESS"),
        (Register.COMMAND, 4, "BAD_COMMAND"),
        (mock.COMMAND, 0, "BAD_COMMAND"),
        (Register.MEMORY_BASE, MEMORY, "BAD_DEVICE_ADDRESS"),
    ):
        for _ in range(2):
            pc.set(register, value)
            pc.set(Register.COMMAND, Command.START)
        assert pc.take_error() == error
    pc.check_works()
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 20 and "no more" in lines[-1] and "4 bytes at 0x2" in lines[0]


def test_a_launch_that_does_not_fit_is_refused(each_pc):
    config = each_pc.config
    for changed in (
        *({"ENTRY": value} for value in (0, BASE + 2, BASE + MEMORY_BYTES)),
        {"BARE": 1, "ENTRY": 0},
        *({"GRID_X": 0}, {"GRID_X": 2**31}, {"GRID_Z": 65536}),
        *({"BLOCK_Y": 0}, {"BLOCK_Z": 3}, {"BLOCK_X": 2**16 + 1}),
        {"BLOCK_X": 2**16, "BLOCK_Y": 2**16},
        *({"SHARED_BYTES": value} for value in (4, config.shared_bytes + 16)),
        *({"ACCUMULATOR_BYTES": value} for value in (8, config.accumulator_bytes + 256)),
    ):
        each_pc.start("triple", **changed)
        assert (each_pc.take_error(), each_pc.get(Register.STATUS)) == ("BAD_LAUNCH", 0), changed
    each_pc.start("triple", BLOCK_X=config.threads, SHARED_BYTES=config.shared_bytes)
    assert each_pc.finish() == Status.DONE


def test_a_launch_cannot_be_changed_while_it_runs_and_can_be_aborted(each_pc):
    each_pc.start("spin")
    for register, value in (Register.COMMAND, Command.START), (Register.BLOCK_X, 1000):
        each_pc.set(register, value)
        assert each_pc.take_error() == "BUSY"
    each_pc.set(Register.COMMAND, Command.ABORT)
    assert each_pc.finish() == Status.DONE | Status.ABORTED
    each_pc.check_works()


def test_the_guest_may_reboot_in_the_middle_of_a_launch(each_pc):
    each_pc.start("spin")
    each_pc.set(mock.INTERRUPT_ENABLE, mock.GPU)
    each_pc.set(mock.COMMAND, 99)
    assert each_pc.get(Register.STATUS) == Status.BUSY
    each_pc.ask(mock.DEVICE_RESET)
    assert [each_pc.config_read(offset) & 0xFFFF for offset in (4, 0x10, 0x14)] == [0, 0, 0]
    each_pc.assign_bars()
    cleared = Register.STATUS, Register.GRID_X, mock.STATUS, mock.INTERRUPT_ENABLE, mock.DMA_BYTES
    assert [each_pc.get(each) for each in cleared] == [0] * 5
    each_pc.check_works()


def test_a_launch_ends_with_no_polling_and_raises_a_level_until_it_is_acknowledged(pc):
    pc.check_works()
    assert not pc.interrupted()
    pc.set(mock.INTERRUPT_ENABLE, mock.GPU)
    pc.start("triple", GRID_X=100)
    assert pc.interrupted(PATIENCE) and pc.config_read(6, 2) & 0x08
    os.eventfd_write(pc.lowered, 1)
    assert pc.interrupted(PATIENCE)

    # As uio_pci_generic does: it silences the card, whose status still shows the interrupt.
    pc.config_write(4, 0x406, 2)
    os.eventfd_write(pc.lowered, 1)
    assert pc.config_read(6, 2) & 0x08 and not pc.interrupted()
    pc.config_write(4, 0x006, 2)
    assert pc.interrupted()
    assert pc.finish() == Status.DONE
    os.eventfd_write(pc.lowered, 1)
    assert not pc.config_read(6, 2) & 0x08 and not pc.interrupted()


def test_a_transfer_an_error_and_the_test_interrupt_too(pc):
    for bit, cause in (
        (mock.DMA_DONE, lambda: pc.start_dma(TO_DEVICE, LOW_RAM, 0, RAM_BYTES)),
        (mock.HAS_ERROR, lambda: pc.set(mock.COMMAND, 99)),
        (mock.TEST, lambda: pc.set(mock.COMMAND, mock.TEST_INTERRUPT)),
    ):
        pc.set(mock.INTERRUPT_ENABLE, bit)
        assert not pc.interrupted()
        cause()
        assert pc.interrupted(PATIENCE) and pc.get(mock.STATUS) == bit
        pc.set(mock.ACKNOWLEDGE, 0xFFFF_FFFF)
        assert pc.get(mock.STATUS) == 0


def test_a_mismatch_resets_the_gpu_and_the_guest_goes_on(rtl, capsys):
    with plugged(rtl) as pc:
        pc.put(DATA, bytes(64))
        # Behind lockstep's back, as a fault of the hardware's would.
        rtl.driver.connection.simulator.write_memory(DATA, b"\1")
        pc.start("triple")
        assert (pc.finish(), pc.take_error()) == (0, "SIMULATOR")
        pc.check_works()
        assert len(pc.card.record.failures) == 1
    assert "the GPU failed, and was reset: Mismatch" in capsys.readouterr().err


@pytest.mark.parametrize("kind, body", [(99, b""), (mock.BAR_READ, bytes(24)), (mock.CFGREAD, b"")])
def test_another_protocol_is_an_error_that_names_qemu(model, kind, body):
    with pytest.raises(ToolError, match="QEMU sent"), plugged(model) as pc:
        pc.send(kind, body)
        pc.serving.exception(PATIENCE)


def test_a_new_map_of_ram_closes_the_files_of_the_last(pc):
    pc.get(mock.STATUS)
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(50):
        pc.share((0, RAM_BYTES, 0, pc.ram_file))
    pc.share()
    assert pc.dma(TO_DEVICE, 0, 0, 4) == "BAD_GUEST_ADDRESS"
    assert len(list(Path("/proc/self/fd").iterdir())) <= before - 2


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["model", "fast", "rtl"])
def test_random_accesses_and_random_code_never_fail_the_simulator(backend, seed):
    rng, table = random.Random(seed), list(ISA)
    registers = [*Register, *range(0x1000, 0x1030, 4)]
    values = 0, 1, 2, 3, 16, 256, LOW_RAM, BASE, BASE + DATA, MEMORY_BYTES, 2**31 - 1, 2**32 - 1

    def instruction():
        row = rng.choice(table)
        return row.match | rng.getrandbits(32) & ~row.mask

    with eddy.Device(backend, "tiny") as device, plugged(device) as pc:
        for _ in range(100):
            pc.set(mock.COMMAND, mock.RESET)
            # Registers start with pointers near the edges of each space.
            edges = BASE, BASE + device.config.heap_bytes, 0xFFFF_0000, 0x4000_0000, 0
            code = [ISA["lui"].encode(xd=n, imm_u=rng.choice(edges)) for n in range(3, 32)]
            code += [instruction() for _ in range(32)]
            pc.put(2 * DATA, struct.pack(f"<{len(code)}I", *code))
            sizes = {"SHARED_BYTES": 1024, "ACCUMULATOR_BYTES": 256}
            pc.start("triple", ENTRY=BASE + 2 * DATA, BARE=rng.getrandbits(1), **sizes)
            for _ in range(20):
                value = rng.choice([*values, rng.getrandbits(64)])
                address = rng.choice([REGISTERS + rng.choice(registers), MEMORY + value % 2**25])
                size = rng.choice([1, 2, 4, 4, 4, 4, 8])
                pc.store(address, value, size) if rng.getrandbits(1) else pc.load(address, size)
        assert pc.card.record.failures == [] and pc.card.gpu.launches >= 100
        assert not any(pc.ram[:RAM_BYTES]) and not any(pc.ram[3 * RAM_BYTES :])
        pc.set(mock.COMMAND, mock.RESET)
        pc.check_works()
