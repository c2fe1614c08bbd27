"""Finds the words of linked code that hold addresses, so that the C driver can move the code.

The module is linked again for another address. A word that differs is a pointer or a `lui`, and has
grown by just the distance, as long as that is a multiple of `PAGE_BYTES`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import ExportError
from eddy.compiler import Segment
from eddy.compiler.program import KernelProgram

from .recording import LinkedModule

PAGE_BYTES = 4096
"""A move by a multiple of this keeps the low 12 bits, which other instructions hold."""

_DISTANCE = 0x2357_9000
"""With many bits, so that no other change is taken for it."""


def relocations(module: LinkedModule, alignment: int) -> Iterator[int]:
    """Their addresses, for moves by multiples of `alignment`."""
    program, distance = module.program, _DISTANCE & -alignment
    assert isinstance(program, KernelProgram)
    if program.provided:  # A template's instance uses the variables of its module, which moves too.
        provided = {name: address + distance for name, address in program.provided.items()}
        program = replace(program, provided=provided)
    moved = program.link(module.address + distance)
    for here, there in zip(module.image.segments, moved.segments, strict=True):
        growth = _words(there) - _words(here)
        if np.any((growth != 0) & (growth != distance)):
            raise ExportError(
                "cannot export a module with a variable that holds an address off a word's "
                "boundary, as in a packed struct; align it, or set it in a kernel"
            )
        yield from ((here.address & ~3) + 4 * int(index) for index in np.flatnonzero(growth))


def _words(segment: Segment) -> NDArray[np.uint32]:
    data = bytes(segment.address % 4) + segment.data
    return np.frombuffer(data + bytes(-len(data) % 4), "<u4")
