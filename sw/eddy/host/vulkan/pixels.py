"""Boxes of texels, and the kernels that fill, convert and scale them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from eddy.base.sizes import ceil_div, round_up
from eddy.runtime import images
from eddy.runtime.arguments import Encoded
from eddy.runtime.driver import Driver

from ..gpu import Gpu
from .codes import require
from .layouts import pack

_KERNELS = Path(__file__).with_name("kernels")
_MOST_THREADS = 256


class Box(NamedTuple):
    """Texels of so many `bytes` in device memory."""

    address: int
    row_pitch: int
    slice_pitch: int
    bytes: int
    sides: Sequence[int]

    @classmethod
    def of(
        cls, image: images.Image, corner: Iterable[int] = (0, 0, 0), sides: Sequence[int] = ()
    ) -> "Box":
        """It must lie in the image, and by default is all of it."""
        whole, corner = (image.width, image.height, image.depth), tuple(corner)
        spans = zip(corner, sides := tuple(sides) or whole, whole, strict=True)
        fits = all(0 <= first <= first + count <= side for first, count, side in spans)
        require(fits, f"{sides} texels from {corner} on are not in an image of {whole}")
        pitches = image.row_pitch, image.slice_pitch
        return cls(image.address_of(*corner), *pitches, image.format.bytes, sides)

    @property
    def rows(self) -> Encoded:
        """The `Rows` of rows.cu."""
        return Encoded(pack("u32", self.address, self.row_pitch, self.slice_pitch, self.sides[0]))


def copy(driver: Driver, target: Box, source: Box) -> None:
    """Rows and slices that have no gaps between them go as one."""
    size, height, depth = source.sides[0] * source.bytes, *source.sides[1:]
    if target.row_pitch == source.row_pitch == size:
        size, height = size * height, 1
    if height == 1 and target.slice_pitch == source.slice_pitch == size:
        size, depth = size * depth, 1
    for z in range(depth):
        for y in range(height):
            to, at = (x.address + z * x.slice_pitch + y * x.row_pitch for x in (target, source))
            driver.copy(to, at, size)


def launch(gpu: Gpu, file: str, name: str, sides: Sequence[int], *arguments: object) -> None:
    """A thread for each texel of a box."""
    width, height, depth = sides
    if width and height and depth:
        block = min(round_up(width, gpu.config.lanes), gpu.config.threads, _MOST_THREADS)
        kernel = gpu.library_kernel(_KERNELS / file, name, {})
        kernel((ceil_div(width, block), height, depth), block, arguments)


def fill(gpu: Gpu, target: Box, texel: bytes) -> None:
    given = target.rows, target.bytes, Encoded(texel.ljust(16, b"\0"))
    launch(gpu, "rows.cu", "fill", target.sides, *given)


def convert_depth(gpu: Gpu, target: Box, source: Box, to_float: bool) -> None:
    launch(gpu, "rows.cu", "convert_depth", target.sides, target.rows, source.rows, to_float)
