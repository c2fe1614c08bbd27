"""C firmware for tests: built for the host or for a bare RISC-V, with a bus to a simulated GPU."""

import ctypes
from contextlib import closing, contextmanager
from io import BytesIO

import numpy as np
from elftools.elf.elffile import ELFFile

from eddy import Config
from eddy.base.toolchain import run, toolchain
from eddy.compiler.tools import zig, zig_directory
from eddy.fast import FastTransport
from eddy.sim.native import NativeTransport
from eddy_arch.registers import Register

TINY = Config.preset("tiny")
WARNINGS = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror")
DRIVER = ("eddy_driver.c", "eddy_function.c", "eddy_printf.c")
AXI_BASE = 0x4000_1000
RESET = 0xFFC
READ = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_void_p, ctypes.c_uint32)
WRITE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint32, ctypes.c_uint32)
OUTPUT = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Bus(ctypes.Structure):
    _fields_ = (
        *(("read", READ), ("write", WRITE), ("context", ctypes.c_void_p)),
        *(("memory", ctypes.c_void_p), ("base", ctypes.c_uint32), ("size", ctypes.c_uint32)),
    )


def built(folder, *files, options=(), name=None):
    """As C99, for the host. By default the library is named after the last file."""
    as_c = [word for each in files for word in ("-x", "c", each)]
    library = folder / f"{name or files[-1]}.so"
    flags = ("-std=c99", *WARNINGS, "-shared", "-fPIC")
    run([*toolchain().compiler, *flags, *options, *as_c, "-o", library], folder)
    return ctypes.CDLL(str(library))


def linked_for_risc_v(folder, level, *files):
    """With no library at all, so it fails if the compiler calls one."""
    target = ("--target=riscv32-unknown-elf", "-march=rv32im", "-ffreestanding", "-nostdinc")
    headers = ("-isystem", zig_directory() / "lib" / "include")
    for each in files:
        flags = (*target, *headers, "-std=c99", *WARNINGS, level)
        zig(["clang", *flags, "-c", each, "-o", f"{each}.o"], folder)
    objects = [f"{each}.o" for each in files]
    zig(["ld.lld", "--entry=eddy_open", *objects, "-o", "firmware.elf"], folder)
    return ELFFile(BytesIO((folder / "firmware.elf").read_bytes()))


def symbol(elf, name):
    [found] = elf.get_section_by_name(".symtab").get_symbol_by_name(name)
    return found["st_value"]


@contextmanager
def bus_to_the_rtl(base=AXI_BASE, pause=0):
    """Its memory starts at `base`, and faults anywhere else. A write to `RESET` pulses rst.

    Up to `pause` cycles pass before each look at STATUS, which spares a long launch many of those.
    """
    with closing(NativeTransport(TINY, memory_base=base)) as rtl:

        def read(context, offset):
            if pause and offset == Register.STATUS:
                rtl.wait(pause)
            return rtl.read_register(offset)

        def write(context, offset, value):
            if offset == RESET:
                rtl.reset()
                offset, value = Register.MEMORY_BASE, 0  # The transport had set it again.
            rtl.write_register(offset, value)

        write(None, RESET, 1)
        memory = ctypes.addressof(ctypes.c_char.from_buffer(rtl._memory.bytes))
        yield ctypes.pointer(Bus(READ(read), WRITE(write), None, memory, base, TINY.memory_bytes))


@contextmanager
def bus_to_fast(config=TINY):
    with closing(FastTransport(config)) as fast:

        def read(context, offset):
            if offset == Register.STATUS:
                fast.wait(1 << 20)
            return fast.read_register(offset)

        write = WRITE(lambda _, offset, value: fast.write_register(offset, value))
        memory = fast._address(0, config.memory_bytes)
        yield ctypes.pointer(Bus(READ(read), write, None, memory, 0, config.memory_bytes))


class Gpu:
    """An open `struct eddy_gpu`. `gpu.free(p)` is `eddy_free(&gpu, p)`, and so on."""

    def __init__(self, driver, bus):
        self._driver, self._bus = driver, bus
        self._as_parameter_ = ctypes.create_string_buffer(256)
        self.printed = bytearray()
        self._output = OUTPUT(lambda _, text, n: self.printed.extend(ctypes.string_at(text, n)))
        assert self.open(bus) == 0
        self.set_output(self._output, None)

    def __getattr__(self, name):
        function = getattr(self._driver, f"eddy_{name}")
        function.restype = ctypes.c_void_p if name == "memory" else ctypes.c_uint32
        return lambda *arguments: function(self, *arguments)

    def put(self, array):
        pointer = self.allocate(array.nbytes)
        self.write(pointer, array.tobytes(), array.nbytes)
        return pointer

    def get(self, pointer, like):
        data = ctypes.string_at(self.memory(pointer), like.nbytes)
        return np.frombuffer(data, like.dtype).reshape(like.shape)
