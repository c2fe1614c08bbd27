"""QEMU's side of the socket, and a driver on it. The numbers are those of docs/qemu.md.

The structs are laid out by ctypes, as C lays out those of QEMU's mpqemu-link.h.
"""

import ctypes as c
import mmap
import os
import select
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from eddy.compiler import compile_source
from eddy.host.qemu.card import Card
from eddy.host.qemu.proxy import serve
from eddy_arch.registers import Command, Register, Status

SYNC_SYSMEM, RET, CFGWRITE, CFGREAD, BAR_WRITE, BAR_READ, SET_IRQFD, DEVICE_RESET = range(8)
REGISTERS, MEMORY = 0xFEB0_0000, 0xC000_0000
LOW_RAM, HIGH_RAM, RAM_BYTES = 0x10_0000, 0x1_0000_0000, 1 << 20
"""Two regions of `RAM_BYTES`. The file has more before and after, which DMA must not reach."""

VERSION, STATUS, ERROR, ACKNOWLEDGE, INTERRUPT_ENABLE, COMMAND = range(0x1000, 0x1018, 4)
DMA_GUEST, DMA_GUEST_HIGH, DMA_OFFSET, DMA_BYTES = range(0x1020, 0x1030, 4)
TO_DEVICE, TO_GUEST, RESET, TEST_INTERRUPT = range(1, 5)
GPU, DMA_BUSY, DMA_DONE, HAS_ERROR, TEST = 1, 2, 4, 8, 16
ERRORS = (
    *("NONE", "BAD_ACCESS", "BAD_COMMAND", "BAD_LAUNCH", "BAD_LENGTH", "BAD_DEVICE_ADDRESS"),
    *("BAD_GUEST_ADDRESS", "NOT_BUS_MASTER", "BUSY", "SIMULATOR"),
)

BASE, ARGUMENTS, DATA = 0x8000_0000, 0x1_0000, 0x2_0000
KERNELS = """
__global__ void triple(unsigned* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 3; }
__global__ void spin(volatile unsigned* x) { for (;;) x[threadIdx.x] = x[threadIdx.x] + 1; }
"""
PATIENCE = 120
"""Seconds for an answer, so that a broken card fails a test and does not hang it."""


class Header(c.Structure):
    _fields_ = (("cmd", c.c_int), ("size", c.c_size_t))


class ConfigAccess(c.Structure):
    _fields_ = (("addr", c.c_uint32), ("val", c.c_uint32), ("len", c.c_int))


class BarAccess(c.Structure):
    _fields_ = (("addr", c.c_uint64), ("val", c.c_uint64), ("size", c.c_uint), ("memory", c.c_bool))


class Regions(c.Structure):
    _fields_ = (("gpas", c.c_uint64 * 8), ("sizes", c.c_uint64 * 8), ("offsets", c.c_int64 * 8))


@cache
def image_for(config):
    return compile_source(KERNELS, config).link(BASE)


class Machine:
    def __init__(self, link, card, config, serving):
        self.link, self.card, self.config, self.serving = link, card, config, serving
        self.ram_file = os.memfd_create("ram")
        os.ftruncate(self.ram_file, 4 * RAM_BYTES)
        self.ram = mmap.mmap(self.ram_file, 0)
        self.raised, self.lowered = (os.eventfd(0, os.EFD_NONBLOCK) for _ in range(2))

    def close(self):
        self.ram.close()
        for each in (self.ram_file, self.raised, self.lowered):
            os.close(each)

    def send(self, kind, body=b"", files=()):
        message = bytes(Header(kind, len(bytes(body)))) + bytes(body)
        socket.send_fds(self.link, [message], files) if files else self.link.sendall(message)

    def ask(self, kind, body=b""):
        self.send(kind, body)
        answer = self.link.recv(24)
        assert answer[:16] == bytes(Header(RET, 8))
        return int.from_bytes(answer[16:], "little")

    def share(self, *regions):
        """Each is an address, a size, an offset and a file."""
        body = Regions()
        for n, region in enumerate(regions):
            body.gpas[n], body.sizes[n], body.offsets[n] = region[:3]
        self.send(SYNC_SYSMEM, body, [region[3] for region in regions])

    def config_read(self, offset, size=4):
        return self.ask(CFGREAD, ConfigAccess(offset, 0, size))

    def config_write(self, offset, value, size=4):
        self.ask(CFGWRITE, ConfigAccess(offset, value, size))

    def load(self, address, size=4):
        return self.ask(BAR_READ, BarAccess(address, 0, size, True))

    def store(self, address, value, size=4):
        self.ask(BAR_WRITE, BarAccess(address, value, size, True))

    def power_on(self):
        low = LOW_RAM, RAM_BYTES, RAM_BYTES, self.ram_file
        self.share(low, (HIGH_RAM, RAM_BYTES, 2 * RAM_BYTES, self.ram_file))
        self.send(SET_IRQFD, files=[self.raised, self.lowered])
        self.ask(DEVICE_RESET)
        self.assign_bars()

    def assign_bars(self):
        self.config_write(0x10, REGISTERS)
        self.config_write(0x14, MEMORY)
        self.config_write(0x04, 0b110, 2)

    def interrupted(self, seconds=0):
        """Whether the card has raised its line since the last call."""
        if not select.select([self.raised], [], [], seconds)[0]:
            return False
        return bool(os.eventfd_read(self.raised))

    def get(self, register):
        return self.load(REGISTERS + register)

    def set(self, register, value):
        self.store(REGISTERS + register, value)

    def take_error(self):
        error = self.get(ERROR)
        assert bool(self.get(STATUS) & HAS_ERROR) == bool(error)
        self.set(ACKNOWLEDGE, HAS_ERROR)
        return ERRORS[error]

    def start_dma(self, command, address, offset, size):
        self.store(REGISTERS + DMA_GUEST, address, 8)
        self.set(DMA_OFFSET, offset)
        self.set(DMA_BYTES, size)
        self.set(COMMAND, command)

    def dma(self, *transfer):
        self.start_dma(*transfer)
        while (status := self.get(STATUS)) & DMA_BUSY:
            pass
        assert bool(status & DMA_DONE) != bool(status & HAS_ERROR)
        return self.take_error()

    def put(self, offset, data):
        self.ram[RAM_BYTES : RAM_BYTES + len(data)] = data
        assert self.dma(TO_DEVICE, LOW_RAM, offset, len(data)) == "NONE"

    def fetch(self, offset, size):
        assert self.dma(TO_GUEST, HIGH_RAM, offset, size) == "NONE"
        return self.ram[2 * RAM_BYTES : 2 * RAM_BYTES + size]

    def start(self, kernel, pointer=BASE + DATA, **changed):
        """Loads it, and starts two blocks of eight threads. `changed` are launch registers."""
        image = image_for(self.config)
        for segment in image.segments:
            self.put(segment.address - BASE, segment.data)
        self.put(ARGUMENTS, struct.pack("<Q", pointer))
        [entry] = (each.entry for each in image.kernels if each.signature.name == kernel)
        registers = {"BARE": 0, "ENTRY": entry, "ARGUMENTS": BASE + ARGUMENTS}
        registers |= {"SHARED_BYTES": 0, "ACCUMULATOR_BYTES": 0}
        registers |= {f"{name}_{axis}": 1 for name in ("GRID", "BLOCK") for axis in "XYZ"}
        for name, value in (registers | {"GRID_X": 2, "BLOCK_X": 8} | changed).items():
            self.set(Register[name], value)
        self.set(Register.COMMAND, Command.START)

    def finish(self):
        for _ in range(10_000):
            if not (status := Status(self.get(Register.STATUS))) & Status.BUSY:
                self.set(Register.COMMAND, Command.ACKNOWLEDGE)
                return status
        raise AssertionError("the launch does not end")

    def check_works(self):
        self.put(DATA, struct.pack("<16I", *range(16)))
        self.start("triple")
        assert self.finish() == Status.DONE
        assert struct.unpack("<16I", self.fetch(DATA, 64)) == tuple(range(0, 48, 3))
        assert self.take_error() == "NONE"


@contextmanager
def plugged(device):
    """A machine that is on, with `device` on its card. An exception in the card is raised here."""
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE)
    card = Card(device)

    def run():
        with theirs:
            serve(theirs, card)

    with ThreadPoolExecutor(1) as pool:
        machine = Machine(ours, card, device.config, pool.submit(run))
        try:
            with ours:
                machine.power_on()
                yield machine
        finally:
            machine.close()
            machine.serving.result()
