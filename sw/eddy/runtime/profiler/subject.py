"""The launch that a trace is of."""

from collections.abc import Callable
from dataclasses import dataclass, field

from eddy.compiler import Image, Kind
from eddy.runtime.control import Descriptor
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.memory_map import MEMORY_BASE


@dataclass(frozen=True)
class Subject:
    """What it takes to make sense of a launch's trace."""

    config: Config
    isa: InstructionSet
    image: Image
    launch: Descriptor
    pages: dict[int, bytes] = field(default_factory=dict)
    """By offset, the first pages of device memory that copies read. The trace has no such data."""
    arrays: list[int] = field(default_factory=list)
    """Where the kernel's pointer arguments lead."""

    def find_arrays(self, read_memory: Callable[[int, int], bytes]) -> None:
        kernels = (each for each in self.image.kernels if each.entry == self.launch.entry)
        for parameter in (each for kernel in kernels for each in kernel.signature.parameters):
            if parameter.kind is Kind.POINTER:
                offset = self.launch.arguments + parameter.offset - MEMORY_BASE
                self.arrays.append(int.from_bytes(read_memory(offset, 4), "little"))

    @property
    def may_multiply(self) -> bool:
        return bool(self.config.matrix_dim and (self.launch.accumulator_bytes or self.launch.bare))

    def word_at(self, pc: int) -> int:
        """Zero, which is no instruction, outside the program."""
        for segment in self.image.segments:
            if 0 <= (at := pc - segment.address) < len(segment.data):
                return int.from_bytes(segment.data[at : at + 4], "little")
        return 0
