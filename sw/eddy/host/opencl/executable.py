"""A linked program, and its copies in the memory of the GPUs."""

import struct
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eddy import compiler
from eddy.compiler.opencl import units
from eddy.compiler.target import Target
from eddy.runtime import Kernel, Module
from eddy_arch.memory_map import MEMORY_BASE

from ..gpu import Gpu


class Executable:
    """Global offsets cost each thread a load. So code for them is made only when one is used."""

    def __init__(self, sources: Sequence[units.Unit], target: Target, sanitize: bool) -> None:
        self._sources, self._target, self._sanitize = sources, target, sanitize
        self._programs = {False: units.link_units(sources, target, gaps=sanitize)}
        self._modules: dict[tuple[Gpu, bool], Module] = {}
        self.declarations = units.declarations(sources)
        self.image = self._programs[False].link(MEMORY_BASE)
        """It describes the kernels, but is on no GPU."""

    def prepare(self, gpu: Gpu, name: str, dimensions: int, offset: Sequence[int]) -> Kernel:
        """The kernel, ready for one launch. Its arguments are bytes, as OpenCL has no others."""
        image = self._module(gpu, any(offset)).image
        if symbol := image.symbols.get(units.RANGE_SYMBOL):
            gpu.driver.write(symbol.address, struct.pack("<4I", dimensions, *offset))
        code = image.kernel(name)
        signature = replace(code.signature, parameters=(*map(_untyped, code.signature.parameters),))
        return Kernel(gpu, image, replace(code, signature=signature), (), gpu.limit)

    def _module(self, gpu: Gpu, offsets: bool) -> Module:
        if offsets not in self._programs:
            with warnings.catch_warnings(action="ignore"):  # They are in the log already.
                self._programs[offsets] = units.link_units(
                    self._sources, self._target, offsets=offsets, gaps=self._sanitize
                )
        if (gpu, offsets) not in self._modules:
            self._modules[gpu, offsets] = Module(gpu, self._programs[offsets])
        return self._modules[gpu, offsets]


def _untyped(parameter: compiler.Parameter) -> compiler.Parameter:
    if parameter.kind in (compiler.Kind.POINTER, compiler.Kind.LOCAL):
        return replace(parameter, element=None, width=1)
    raw = np.dtype((np.uint8, (parameter.dtype.itemsize,)))
    return replace(parameter, kind=compiler.Kind.STRUCT, dtype=raw, width=1)
