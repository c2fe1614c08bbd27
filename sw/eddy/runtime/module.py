"""Compiled code in device memory."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eddy.base.errors import CompileError, LaunchError, OutOfMemoryError
from eddy.compiler import Program
from eddy_arch.memory_map import MEMORY_BASE

from .allocator import Allocation
from .arrays import DeviceArray, Owner
from .checks import shown
from .kernel import Kernel, checked_limit
from .run import BareJob, Run


class Module:
    """Kernels and their variables, or a bare program. `Device.compile` makes one.

    `limit` is that of its kernels, for launches without `max_cycles`.
    """

    def __init__(self, device: Owner, program: Program, limit: int | None = None) -> None:
        self._limit = limit
        self._instantiating = threading.Lock()
        self._device = device
        self._program = program
        self._instances: dict[str, Kernel] = {}
        self._memory: Allocation | None = None
        if not program.bare:
            self._memory, self.image = device.driver.load(program)
        elif program.size > device.config.heap_bytes:
            raise OutOfMemoryError(
                f"the program needs {program.size:,} bytes, but the device has "
                f"{device.config.heap_bytes:,} below its stacks; raise memory_mib"
            )
        else:
            self.image = program.link(MEMORY_BASE)

    @property
    def bare(self) -> bool:
        """Whether this is a program for `run`, and not a set of kernels."""
        return self._program.bare

    @property
    def kernel_names(self) -> tuple[str, ...]:
        return tuple(kernel.signature.name for kernel in self.image.kernels)

    def get_function(self, name: str) -> Kernel:
        """The kernel of this source name. `"reduce<int, 64>"` instantiates a template."""
        if not isinstance(name, str):
            raise CompileError(f"a kernel's name is a string, not {shown(name)}")
        if self._memory is None:
            raise CompileError(f"a bare program has no kernel {name!r}; start it with run()")
        try:
            code = self.image.kernel(name)
            return Kernel(self._device, self.image, code, (self._memory,), self._limit)
        except CompileError:
            if "<" not in name:
                raise
        with self._instantiating:
            if name not in self._instances:
                instance = self._program.instantiate(name, self.image)
                memory, image = self._device.driver.load(instance)
                [code], both = image.kernels, (self._memory, memory)
                self._instances[name] = Kernel(self._device, image, code, both, self._limit)
        return self._instances[name]

    def kernel_at(self, entry: int) -> Kernel | None:
        """The kernel that starts at this address of `image`."""
        code = next((each for each in self.image.kernels if each.entry == entry), None)
        if code is None or self._memory is None:
            return None
        return Kernel(self._device, self.image, code, (self._memory,), self._limit)

    def memory_of(self, symbol: str) -> Allocation:
        """The bytes of one of `image.symbols`."""
        assert self._memory
        found = self.image.symbols[symbol]
        return self._memory.part(found.address, found.size)

    def get_global(self, name: str, dtype: DTypeLike | None = None) -> DeviceArray:
        """A `__device__` or `__constant__` variable, as an array that shares its memory.

        It has the declared type and shape, or is a row of `dtype` if that is given.
        """
        if self._memory is None:
            raise CompileError("a bare program is in memory only while it runs, with its variables")
        symbol = self.image.symbols.get(str(name))
        if symbol is None or symbol.dtype is None:
            known = ", ".join(n for n, each in self.image.symbols.items() if each.dtype is not None)
            raise CompileError(
                f"there is no __device__ or __constant__ variable {name!r}; "
                f"this module has: {known or 'none'}"
            )
        memory = self._memory.part(symbol.address, symbol.size)
        array = DeviceArray(self._device, memory, *_shape_and_element(symbol.dtype))
        return array if dtype is None else array.reshape(-1).view(dtype)

    def get_texref(self, name: str) -> DeviceArray:
        """The handle in a `texture<...>` variable, for `eddy.texture.TextureReference` to bind."""
        variable = self.get_global(name)
        if "__read_mode" not in str(variable.dtype):
            raise CompileError(f"the variable {name!r} is no texture<...>")
        handle: DeviceArray = self.get_global(name, np.uint32)[-1:].reshape(())
        return handle

    def run(
        self, max_cycles: int | None = None, echo: Callable[[str], object] | None = None
    ) -> Run:
        """Runs a bare program from its start. `echo` gets each line as it is printed."""
        if not self.bare:
            raise LaunchError("only a bare program has run(); call a kernel from get_function()")
        if echo is not None and not callable(echo):
            raise LaunchError(f"echo must be a function, such as print, not {shown(echo)}")
        driver = self._device.driver
        job = BareJob(driver, self.image, checked_limit(max_cycles), echo)
        driver.check_open()
        # Alone: it borrows memory that a copy of another stream or thread might want.
        with driver.queue.lock:
            driver.queue.execute(job)
        return Run(job)


def _shape_and_element(dtype: np.dtype[Any]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    shape: tuple[int, ...] = ()
    while dtype.subdtype:
        shape, dtype = shape + dtype.shape, dtype.base
    return shape, dtype
