"""What a driver and a translated shader agree on.

A shader's resources are one table of 32-bit words. The push constants come first, and then the
bindings that it uses.
"""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

PUSH_WORDS = 64


class Stage(Enum):
    """The values are SPIR-V's execution models."""

    VERTEX = 0
    FRAGMENT = 4
    COMPUTE = 5


class Kind(Enum):
    """What the table holds for one element of a binding."""

    BUFFER = "a uniform or storage buffer's address, and its size in bytes"
    COMBINED = "the handle of an image with its sampler"
    IMAGE = "the handle of a storage image, a texel buffer or an input attachment"
    SAMPLED_IMAGE = "the handle of the first of a row of descriptors, one for each sampler"
    SAMPLER = "the distance in bytes from the first of such a row to this sampler's"

    @property
    def words(self) -> int:
        return 2 if self is Kind.BUFFER else 1


class Binding(NamedTuple):
    """Its element n starts at `word + n * kind.words` of the table."""

    set: int
    binding: int
    kind: Kind
    count: int  # type: ignore[assignment]
    word: int


@dataclass(frozen=True)
class Translation:
    """CUDA C++. The fields up to `clip_distances` are those of `eddy.graphics.Shader`.

    For a compute shader, `prelude + source` is a file with `__global__ void compute(unsigned)`,
    whose argument is the table's address.
    """

    source: str
    prelude: str
    varyings: int = 0
    colours: frozenset[int] = frozenset()
    discards: bool = False
    writes_depth: bool = False
    writes_memory: bool = False
    tests_early: bool = False
    clip_distances: int = 0
    bindings: tuple[Binding, ...] = ()
    end_word: int = PUSH_WORDS  # The first after its bindings.
    block: tuple[int, int, int] = (1, 1, 1)
    shared_bytes: int = 0
