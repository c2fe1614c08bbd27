"""The operands that instructions on images share, and the components of their results."""

import re
from collections.abc import Callable, Container, Sequence

from .errors import require, unsupported
from .interface import Stage
from .shader import Step, as_a
from .types import FLOAT, INTEGER, Image, SampledImage
from .values import Value

_AXES = {"1D": 1, "Buffer": 1, "2D": 2, "SubpassData": 2, "3D": 3, "Cube": 3}
_SHAPES = {"1D": "line", "2D": "plane", "3D": "volume", "Cube": "cube"}
# The optional operands, in the order of their bits, and how many ids each has.
_OPTIONS = {"Bias": 1, "Lod": 1, "Grad": 2, "ConstOffset": 1, "Offset": 1, "ConstOffsets": 1}
_OPTIONS |= {"Sample": 1, "MinLod": 1}
_ENCODINGS = {"f": "FLOAT", "": "UNORM", "Snorm": "SNORM", "i": "SINT", "ui": "UINT"}


class Access:
    """An image, a coordinate, and options from `mask_at` on."""

    def __init__(
        self, step: Step, mask_at: int, is_sampled: bool = False, image: Value | None = None
    ) -> None:
        self.step, (type_, parts) = step, image or step.value(0)
        self.type = as_a(SampledImage, type_).image if is_sampled else as_a(Image, type_)
        require(not is_sampled or self.type.takes_a_sampler, "this image cannot be sampled")
        handle = " + ".join(each for each in parts if each != "0u")
        if handle != parts[0] and parts[0] not in step.shader.resources.rows:
            unsupported("OpSampledImage of any image but a separate sampled one")
        self.image = step.shader.code.let("eddy::Image", f"eddy::Image{{{handle}}}")
        self.axes = _AXES[self.type.dimension]
        self.options: dict[str, int] = {}  # The number of each one's first operand.
        mask, number = sum(step.operands[mask_at:][:1]), mask_at + 1
        for bit, (name, count) in enumerate(_OPTIONS.items()):
            if mask >> bit & 1:
                self.options[name.replace("ConstOffset", "Offset")] = number
                number += count

    def option(self, name: str, kind: str, default: str = "0") -> str:
        return self.step.scalar(self.options[name], kind) if name in self.options else default

    def offset(self) -> Sequence[str]:
        if "Offset" not in self.options:
            return []
        return self.step.parts(self.options["Offset"], INTEGER, self.axes)

    def coordinates(self, kind: str, count: int) -> list[str]:
        parts = self.step.parts(1, kind)
        require(len(parts) >= count, f"its coordinate needs {count} components")
        return list(parts[:count])

    def texel_place(self) -> str:
        """x, y, and the slice or layer. A cube's faces are layers."""
        has_layer = self.type.is_arrayed and self.type.dimension != "Cube"
        place = self.coordinates(INTEGER, self.axes + has_layer)
        offset = self.offset()
        if self.type.dimension == "SubpassData":
            self.step.needs(Stage.FRAGMENT)
            offset = ["stage.x", "stage.y"]
        place[: len(offset)] = (f"{a} + {b}" for a, b in zip(place, offset, strict=False))
        if self.axes == 1:
            place.insert(1, "0")
        return ", ".join([*place, "0"][:3])

    def lookup(self, divide: Callable[[str], str] = str, has_layer: bool = True) -> str:
        """A C++ `Lookup`. `divide` projects a coordinate."""
        has_layer &= self.type.is_arrayed
        point = self.coordinates(FLOAT, self.axes + has_layer)
        layer = point.pop() if has_layer else ""
        point = [divide(each) for each in point]
        type_ = f"Lookup<{_SHAPES[self.type.dimension]}>"
        text = f"{type_}{{{self.image}, {braced(point)}}}" + (
            f".in_layer({layer})" if layer else ""
        )
        return self.step.shader.code.let(type_, text)

    def format(self) -> str:
        """The `eddy::Format` that a storage image is declared with, and a comma."""
        if self.type.format == "Unknown":
            return ""
        if not (found := re.fullmatch(r"(R|Rg|Rgba)(8|16|32)(f|Snorm|i|ui|)", self.type.format)):
            unsupported(f"image format {self.type.format}")
        channels, bits, suffix = found.groups()
        return f"plain_format(EDDY_ENCODING_{_ENCODINGS[suffix]}{bits}, {len(channels)}), "

    def components(self, texel: str) -> list[str]:
        """Of a C++ `Texel`. `COMPONENTS` in its text becomes the number of those that are used."""
        step, names = self.step, list[str]()
        require(step.type.kinds in (k * n for k in "uf" for n in (1, 2, 3, 4)), "it gives a texel")

        def text(used: Container[str]) -> str:
            count = max((n for n, name in enumerate(names, 1) if name in used), default=1)
            return texel.replace("COMPONENTS", str(count))

        whole = step.shader.code.let("eddy::Texel", text if "COMPONENTS" in texel else texel)
        for n, kind in enumerate(step.type.kinds):
            names.append(step.let(kind, f"{whole}{'' if kind == FLOAT else '.bits'}[{n}]"))
        return names


def braced(parts: Sequence[str]) -> str:
    return f"{{{', '.join(parts)}}}"
