"""A linked program, and its copies in the memory of the GPUs."""

import struct
import warnings
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from eddy import compiler
from eddy.compiler.opencl import units
from eddy.compiler.target import Target
from eddy.runtime import Kernel, Module
from eddy.runtime.tasks import State, Task
from eddy_arch.memory_map import MEMORY_BASE

from ..gpu import Gpu

MOST_COPIES = 8
"""Of a program on one GPU. Launches of different ranges need one each while they are pending."""


class Range(NamedTuple):
    grid: Sequence[int]
    group: Sequence[int]
    dimensions: int
    offset: Sequence[int]


@dataclass
class _Copy:
    """Its kernels read their dimensions and offsets from one variable, which holds `words`."""

    module: Module
    words: bytes = b""
    users: deque[Task] = field(default_factory=deque)


class Executable:
    """Global offsets cost each thread a load. So code for them is made only when one is used."""

    def __init__(self, sources: Sequence[units.Unit], target: Target, sanitize: bool) -> None:
        self._sources, self._target, self._sanitize = sources, target, sanitize
        self._programs = {False: units.link_units(sources, target, gaps=sanitize)}
        self._copies: dict[tuple[Gpu, bool], list[_Copy]] = {}
        self.declarations = units.declarations(sources)
        self.image = self._programs[False].link(MEMORY_BASE)
        """It describes the kernels, but is on no GPU."""

    def job(self, gpu: Gpu, name: str, at: Range, values: Sequence[object], alone: bool) -> Task:
        """One launch. Its arguments are bytes, as OpenCL has no others."""
        words = struct.pack("<4I", at.dimensions, *at.offset)
        copy = self._copy_for(gpu, any(at.offset), words, 1 if alone else MOST_COPIES)
        image = copy.module.image
        if (symbol := image.symbols.get(units.RANGE_SYMBOL)) and copy.words != words:
            gpu.driver.write(symbol.address, words)
            copy.words = words
        code = image.kernel(name)
        signature = replace(code.signature, parameters=(*map(_untyped, code.signature.parameters),))
        kernel = Kernel(gpu, image, replace(code, signature=signature), (), gpu.limit)
        job = kernel.job(at.grid, at.group, values, 0, None)
        if symbol:
            copy.users.append(job)
        return job

    def _copy_for(self, gpu: Gpu, offsets: bool, words: bytes, most: int) -> _Copy:
        """One whose range no pending launch needs to be other than `words`."""
        if offsets not in self._programs:
            with warnings.catch_warnings(action="ignore"):  # They are in the log already.
                self._programs[offsets] = units.link_units(
                    self._sources, self._target, offsets=offsets, gaps=self._sanitize
                )
        copies = self._copies.setdefault((gpu, offsets), [])
        for each in copies:
            while each.users and each.users[0].state is not State.PENDING:
                each.users.popleft()
        fitting = [x for x in copies if x.words == words] or [x for x in copies if not x.users]
        if fitting:
            return fitting[0]
        if len(copies) < most:
            copies.append(_Copy(Module(gpu, self._programs[offsets])))
        else:
            gpu.wait(copies[0].users)
            copies.append(copies.pop(0))
        return copies[-1]


def _untyped(parameter: compiler.Parameter) -> compiler.Parameter:
    if parameter.kind is compiler.Kind.IMAGE:
        return replace(parameter, kind=compiler.Kind.POINTER)
    if parameter.kind in (compiler.Kind.POINTER, compiler.Kind.LOCAL):
        return replace(parameter, element=None, width=1)
    raw = np.dtype((np.uint8, (parameter.dtype.itemsize,)))
    return replace(parameter, kind=compiler.Kind.STRUCT, dtype=raw, width=1)
