"""What lockstep compares when a launch ends: all of memory, and the fault that an abort hid."""

from contextlib import closing

import pytest

from eddy.base.errors import Mismatch
from eddy.model import Lockstep
from eddy.sim.native import NativeTransport
from eddy.verify.programs import finish, run, start
from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.matrix import QUEUE_DEPTH, Descriptor
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.registers import Command, Register, Status

TINY = Config.preset("tiny")
FAR = 0x50_0000


class Strays:
    """Hands on only what every traced transport has. Its launches write a byte too many."""

    def __init__(self, rtl):
        self._rtl = rtl
        for name in ("read_memory", "write_memory", "read_register", "write_register"):
            setattr(self, name, getattr(rtl, name))
        self.take_trace, self.reset = rtl.take_trace, rtl.reset

    def wait(self, limit):
        self._rtl.write_memory(FAR + 3, b"\7")
        return self._rtl.wait(limit)


@pytest.fixture
def rtl():
    with closing(NativeTransport(TINY, trace=True)) as transport:
        yield transport


@pytest.mark.parametrize("knows_its_pages", [True, False])
def test_a_write_to_a_page_that_the_model_never_wrote_fails_its_launch(rtl, knows_its_pages):
    faulty = Strays(rtl)
    if knows_its_pages:
        faulty.take_written_pages = rtl.take_written_pages
    with pytest.raises(Mismatch, match=r"(?s)memory at offset 0x500003.*0x00000007"):
        run(Lockstep(faulty, TINY), "exit")


def open_cocotb():
    from eddy.sim.cocotb_transport import CocotbTransport

    return CocotbTransport(TINY)


@pytest.mark.parametrize(
    "opened", [lambda: NativeTransport(TINY), pytest.param(open_cocotb, marks=pytest.mark.slow)]
)
def test_memory_knows_the_pages_that_the_gpu_and_the_host_wrote(opened):
    with closing(opened()) as rtl:
        start(rtl, f"li s0, {MEMORY_BASE + FAR}; sw s0, -4(s0); lw a0, 0(s0); exit")
        finish(rtl)
        rtl.write_memory(0x7FFF, b"ab")
        assert rtl.take_written_pages() == [0, 7, 8, FAR // 4096 - 1]
        assert rtl.take_written_pages() == []


def command(name, tile):
    address, stride, shape = tile.words
    return f"li a0, {address}; li a1, {stride}; li a2, {shape}; {name} a0, a1, a2;"


BAD_COPY = command("mcopy", Descriptor(0, 4, 4, 4))
LONG_COPY = command("mcopy", Descriptor(SHARED_BASE, 0, 4000, 4))


class BlindToTiles(NativeTransport):
    """Seems to go on after a faulty command, with its warp parked, until it is aborted."""

    def __init__(self):
        super().__init__(TINY, trace=True)
        self._cycles, self._aborted = 0, False

    def wait(self, limit):
        super().wait(limit)
        self._cycles += 0 if self._aborted else limit
        return self._aborted

    def write_register(self, address, value):
        self._aborted |= (address, value) == (Register.COMMAND, Command.ABORT)
        super().write_register(address, value)

    def read_register(self, address):
        status = Status.DONE | Status.ABORTED if self._aborted else Status.BUSY
        shown = {Register.STATUS: status.value, Register.CYCLES: self._cycles, Register.FAULT: 0}
        return shown[address] if address in shown else super().read_register(address)


def abort_after(device, cycles, code):
    start(device, code, 1, 1, shared=16)
    device.wait(cycles)
    device.write_register(Register.COMMAND, Command.ABORT)
    return finish(device)


def test_an_abort_long_after_a_faulty_command_does_not_excuse_its_missing_fault():
    with closing(BlindToTiles()) as rtl, pytest.raises(Mismatch, match=r"no fault\n.*TILE_OUT"):
        abort_after(Lockstep(rtl, TINY), 2000, BAD_COPY)


def test_an_abort_soon_after_a_faulty_command_may_overtake_it():
    with closing(BlindToTiles()) as rtl:
        assert Status.ABORTED in abort_after(Lockstep(rtl, TINY), 200, BAD_COPY).status


def test_a_faulty_command_may_wait_for_room_in_its_queue_for_as_long_as_that_takes(rtl):
    device = Lockstep(rtl, TINY)
    source = command("mset.a", Descriptor(MEMORY_BASE, 0, 4000, 4))
    outcome = abort_after(device, 2500, source + LONG_COPY * QUEUE_DEPTH + BAD_COPY)
    [fault] = device.machine.faults
    assert (outcome.fault, fault.kind) == (Fault.NONE, Fault.TILE_OUT_OF_RANGE)
