"""A GPU: simulated RTL, a functional simulator, or a board."""

import math
import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from eddy.base.errors import LaunchError, OutOfMemoryError
from eddy.compiler import compile_source
from eddy.sim.dram import FIXED, MemoryLike, resolve_memory
from eddy.transport import Transport
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA

from . import library, watchers
from .array_methods import operations
from .arrays import DeviceArray
from .backends import Request
from .checks import shown
from .configuration import ConfigLike, resolve
from .driver import Driver
from .energy import TableLike, use_table
from .energy import load as load_table
from .kernel import Kernel
from .launch import UNLIMITED
from .module import Module
from .shapes import ShapeLike, device_dtype, device_shape, host_array, least_bytes
from .tuning import Tuning, TuningLike, resolve_tuning
from .witness import witness

if TYPE_CHECKING:
    from eddy_rtl.components import Components


class _Omitted(str):
    """A default that can be told from the same text given on purpose."""


_DEFAULT = _Omitted("default")
_devices: "weakref.WeakKeyDictionary[Driver, weakref.ref[Device]]" = weakref.WeakKeyDictionary()


class Device:
    """Compiles kernels, holds arrays and runs one on the other. Threads may share it.

    backend      `"rtl"`, `"fast"`, `"model"`, `"serial:PORT"` for a board, or your own transport
    config       a preset's name, a `Config`, or the path of a TOML file; a board knows its own
    check        compare every instruction of the RTL with the model
    mem_latency  cycles that the simulated memory takes to answer
    memory       `"fixed"` for that latency, `"sdram"`, `"ddr4"`, `"hbm2"`, or a file of timings
    energy       a TOML file of picojoules for `Run.energy`, in place of Eddy's
    tuning       a file of `eddy tune`, whose tilings its products then use
    waves        an FST file to write; `wave_cycles=(start, end)` keeps it to a window
    isa          an instruction table with instructions of your own
    components   replacements for parts of the RTL
    profile      record each launch as it runs, so that `Run.profile` has no limit of length
    sanitize     on the model: report races, unwritten or stray accesses, and divergent barriers
    """

    def __init__(
        self,
        backend: str | Transport = "rtl",
        config: ConfigLike = _DEFAULT,
        check: bool = False,
        mem_latency: int = 20,
        waves: str | os.PathLike[str] | None = None,
        wave_cycles: tuple[int, int] | None = None,
        *,
        memory: MemoryLike = FIXED,
        energy: TableLike = None,
        tuning: TuningLike = None,
        isa: InstructionSet = ISA,
        components: "Components | None" = None,
        profile: bool = False,
        sanitize: bool = False,
    ) -> None:
        request = Request(
            backend,
            resolve(config),
            isa,
            components,
            check,
            mem_latency,
            waves,
            wave_cycles,
            profile,
            sanitize,
            resolve_memory(memory),
            None if energy is None else load_table(energy),
            resolve_tuning(tuning),
        )
        for watcher in watchers.active:
            request = watcher.adjust(request)
        if config is _DEFAULT and (built := request.backend.own_config()):
            request = replace(request, config=built)
        if request.tuning:
            request.tuning.require(request.config)
        self._request = request
        usual = request.dram.usual_latency if request.dram else int(request.mem_latency)
        latency = usual if request.backend.clocked else None
        callbacks = watchers.announce, partial(witness, request)
        self.driver = Driver(request.config, latency, request.backend.connect, *callbacks)
        self._library: dict[tuple[Path | str, tuple[str, ...]], Module] = {}
        if request.energy:
            use_table(self.driver, request.energy)
        _devices[self.driver] = weakref.ref(self)

    @staticmethod
    def current() -> "Device":
        """The last one opened that is still open. `eddy.zeros` and the like put arrays there."""
        if (device := _devices[Driver.current()]()) is None:
            raise LaunchError("the device that was opened last has been dropped; keep it in a name")
        return device

    @property
    def config(self) -> Config:
        return self.driver.config

    @property
    def isa(self) -> InstructionSet:
        return self._request.isa

    @property
    def tuning(self) -> Tuning | None:
        return self._request.tuning

    @property
    def is_profiled(self) -> bool:
        """Whether it was opened with `profile=True`, or under `eddy profile`."""
        return self._request.profile

    @property
    def cycles(self) -> int | None:
        """The cycles so far in which a launch, even one that failed, ran. None on the model."""
        return self.driver.cycles

    @property
    def copy_cycles(self) -> int | None:
        """The cycles of all copies that its command queues have made. None on the model."""
        return None if self.cycles is None else self.driver.copy_cycles

    @property
    def counters(self) -> dict[str, int]:
        """The counters of all launches that have ended, added up."""
        return dict(self.driver.counters)

    @property
    def mem_info(self) -> tuple[int, int]:
        """The free and the total bytes of device memory."""
        return self.driver.allocator.free_bytes, self.config.memory_bytes

    @property
    def heap_size(self) -> int:
        """The bytes that kernels have for `malloc` and `new`. Set it before the first such runs."""
        return self.driver.heap.size

    @heap_size.setter
    def heap_size(self, size: int) -> None:
        self.driver.heap.size = size

    def compile(
        self, source: str | Path, lang: str | None = None, options: Sequence[str] = ()
    ) -> Module:
        """Compiles text, or the file at a `Path`, and loads it."""
        self.driver.check_open()
        config, gaps = self.config, self._request.sanitize
        return Module(
            self,
            compile_source(source, config, lang=lang, options=options, isa=self.isa, gaps=gaps),
        )

    def library_kernel(
        self,
        source: Path | str,
        name: str,
        macros: Mapping[str, int | str],
        include: Path | None = None,
    ) -> Kernel:
        """One of Eddy's own, which stays loaded. It is known to end, so it has no limit of time.

        `source` is a file, or text whose headers are in the folder `include`.
        """
        self.driver.check_open()
        key = source, (*library.definitions(macros), *([f"-I{include}"] if include else []))
        if key not in self._library:
            program = library.program(*key, self.config, self.isa)
            self._library[key] = Module(self, program, UNLIMITED)
        return self._library[key].get_function(name)

    def empty(self, shape: ShapeLike, dtype: DTypeLike = float) -> DeviceArray:
        """An array that holds whatever its memory held before."""
        self.driver.check_open()
        element = device_dtype(dtype)
        sides = device_shape(shape, element.itemsize)
        size = math.prod(sides) * element.itemsize
        memory = self.driver.allocator.high(size, f"an array of {element} and shape {sides}")
        return DeviceArray(self, memory, sides, element)

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = float) -> DeviceArray:
        array = self.empty(shape, dtype)
        array.fill(np.zeros((), array.dtype))
        return array

    def ones(self, shape: ShapeLike, dtype: DTypeLike = float) -> DeviceArray:
        array = self.empty(shape, dtype)
        array.fill(np.ones((), array.dtype))
        return array

    def full(self, shape: ShapeLike, fill_value: Any, dtype: DTypeLike | None = None) -> Any:
        """As NumPy's, as are the next three."""
        return operations().creation.full(self, shape, fill_value, dtype)

    def arange(self, *args: Any, **options: Any) -> Any:
        return operations().creation.arange(self, *args, **options)

    def linspace(self, *args: Any, **options: Any) -> Any:
        return operations().creation.linspace(self, *args, **options)

    def eye(self, *args: Any, **options: Any) -> Any:
        return operations().creation.eye(self, *args, **options)

    def array(self, a: ArrayLike | DeviceArray, dtype: DTypeLike | None = None) -> DeviceArray:
        """As `asarray`, but always a new array."""
        array = self.asarray(a, dtype)
        return array.copy() if array is a else array

    def asarray(self, a: ArrayLike | DeviceArray, dtype: DTypeLike | None = None) -> DeviceArray:
        """A copy of a host array on the device. An array that is there already is kept."""
        if isinstance(a, DeviceArray):
            if a.device is not self:
                raise LaunchError("this array is on another device; pass its get() instead")
            return a if dtype is None else a.astype(dtype, copy=False)
        if isinstance(a, list | tuple) and a and isinstance(a[0], DeviceArray):
            rows: DeviceArray = operations().stack([self.asarray(each, dtype) for each in a])
            return rows
        if (size := least_bytes(a, dtype)) > (total := self.config.memory_bytes):
            raise OutOfMemoryError(
                f"out of device memory: this {type(a).__name__} needs {shown(size)} bytes, but the "
                f"device has {total:,} in all; use a smaller one, or raise memory_mib"
            )
        host = host_array(a, dtype)
        array = self.empty(np.shape(host), host.dtype)
        array.set(host)
        return array

    def synchronize(self) -> None:
        """Waits for every stream, and raises the error of a launch that failed."""
        self.driver.check_open()
        self.driver.queue.drain(all_errors=True)

    def close(self) -> None:
        """Waits for every stream, finishes the wave file, and frees the backend."""
        try:
            self.driver.queue.drain(all_errors=True)
        finally:
            self.driver.close()

    def __enter__(self) -> Self:
        self.driver.check_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:
            self.driver.close()

    def __repr__(self) -> str:
        config = self.config
        shape = f"{config.cores} x {config.warps} x {config.lanes}"
        return f"<eddy.Device {self._request.kind}, {shape} (cores x warps x lanes)>"
