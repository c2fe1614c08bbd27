"""Instructions on images. `spirv/sampling.h` and `spirv/storage.h` do their work."""

import re
from collections.abc import Callable, Container, Sequence

from .arithmetic import derivatives
from .code import Code
from .errors import require, unsupported
from .interface import Stage
from .shader import Step, as_a, expression, statement
from .spaces import Pointer, Space
from .types import FLOAT, INTEGER, Image, PointerType, SampledImage, Sampler
from .values import Value

_AXES = {"1D": 1, "Buffer": 1, "2D": 2, "SubpassData": 2, "3D": 3, "Cube": 3}
_SHAPES = {"1D": "line", "2D": "plane", "3D": "volume", "Cube": "cube"}
# The optional operands, in the order of their bits, and how many ids each has.
_OPTIONS = {"Bias": 1, "Lod": 1, "Grad": 2, "ConstOffset": 1, "Offset": 1, "ConstOffsets": 1}
_OPTIONS |= {"Sample": 1, "MinLod": 1}
_ENCODINGS = {"f": "FLOAT", "": "UNORM", "Snorm": "SNORM", "i": "SINT", "ui": "UINT"}


class _Access:
    """What the instructions share: an image, a coordinate, and options from `mask_at` on."""

    def __init__(
        self, step: Step, mask_at: int, is_sampled: bool = False, image: Value | None = None
    ) -> None:
        self.step, (type_, parts) = step, image or step.value(0)
        self.type = as_a(SampledImage, type_).image if is_sampled else as_a(Image, type_)
        require(not is_sampled or self.type.takes_a_sampler, "this image cannot be sampled")
        handle = " + ".join(each for each in parts if each != "0u")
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

    def lookup(
        self, divide: Callable[[str], str] = str, has_layer: bool = True
    ) -> tuple[str, list[str]]:
        """A C++ `Lookup`, and its coordinates."""
        has_layer &= self.type.is_arrayed
        point = self.coordinates(FLOAT, self.axes + has_layer)
        layer = point.pop() if has_layer else ""
        point = [divide(each) for each in point]
        type_ = f"Lookup<{_SHAPES[self.type.dimension]}>"
        text = f"{type_}{{{self.image}, {_braced(point)}}}" + (
            f".in_layer({layer})" if layer else ""
        )
        return self.step.shader.code.let(type_, text), point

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


def _braced(parts: Sequence[str]) -> str:
    return f"{{{', '.join(parts)}}}"


def _steps(access: _Access, point: Sequence[str]) -> str:
    """How the coordinates change from one pixel to the next, across and down."""
    step = access.step
    if "Grad" in access.options:
        steps = [step.parts(access.options["Grad"] + n, FLOAT, access.axes) for n in (0, 1)]
    else:
        step.needs(Stage.FRAGMENT)
        step.shader.quads.meet()
        steps = [derivatives(each, point) for each in ("DPdx", "DPdy")]
    return ", ".join(map(_braced, steps))


def _detail(access: _Access, lookup: str, point: Sequence[str]) -> str:
    detail = access.option("Lod", FLOAT, "") or f"{lookup}.detail({_steps(access, point)})"
    if "Bias" in access.options:
        detail += f" + {access.option('Bias', FLOAT)}"
    if "MinLod" in access.options:
        detail = f"fmaxf({detail}, {access.option('MinLod', FLOAT)} - {access.image}.bias())"
    if "Lod" in access.options:
        return detail
    return access.step.let(FLOAT, f"{access.image}.needs_detail() ? {detail} : 0")


@expression("SampledImage")
def _join(step: Step) -> Sequence[str]:
    image, sampler = step.value(0), step.value(1)
    as_a(Image, image.type), as_a(Sampler, sampler.type), as_a(SampledImage, step.type)
    if image.parts[0] not in step.shader.resources.rows:
        unsupported("OpSampledImage of any image but a separate sampled one")
    return [*image.parts, *sampler.parts]


@expression("Image")
def _image_of(step: Step) -> Sequence[str]:
    as_a(Image, step.type), as_a(SampledImage, step.value(0).type)
    return step.value(0).parts[:1]


@expression(
    *(
        f"ImageSample{projects}{compares}{detail}plicitLod"
        for projects in ("", "Proj")
        for compares in ("", "Dref")
        for detail in ("Im", "Ex")
    )
)
def _sample(step: Step) -> Sequence[str]:
    compares = "Dref" in step.name
    access = _Access(step, 2 + compares, is_sampled=True)
    divide: Callable[[str], str] = str
    if "Proj" in step.name:
        scale = step.let(FLOAT, f"divided(1, {access.coordinates(FLOAT, access.axes + 1)[-1]})")
        divide = lambda each: step.let(FLOAT, f"{each} * {scale}")  # noqa: E731
    lookup, point = access.lookup(divide)
    is_explicit = access.options.keys() & {"Lod", "Grad"}
    require(bool(is_explicit) == ("Explicit" in step.name), "just an explicit one has Lod or Grad")
    filters = str(access.type.kind == FLOAT).lower()
    is_plain = (access.type.dimension, access.type.kind) == ("2D", FLOAT) and not compares
    if is_plain and access.options.keys() <= {"Bias", "Grad"}:
        between = (
            f"sample_between<COMPONENTS>({_steps(access, point)}, {access.option('Bias', FLOAT)})"
        )
        return access.components(
            f"{access.image}.needs_detail() ? {lookup}.{between} : {lookup}.sample<COMPONENTS, true>(0)"
        )
    operands = _detail(access, lookup, point)
    operands += f", {_braced(access.offset())}" if "Offset" in access.options else ""
    if not compares:
        return access.components(f"{lookup}.sample<COMPONENTS, {filters}>({operands})")
    step.gives(FLOAT)
    return [step.let(FLOAT, f"{lookup}.compare({divide(step.scalar(2, FLOAT))}, {operands})")]


@expression("ImageGather", "ImageDrefGather")
def _gather(step: Step) -> Sequence[str]:
    access = _Access(step, 3, is_sampled=True)
    require(access.type.dimension in ("2D", "Cube"), "it needs a 2D image or a cube")
    if step.name == "ImageGather":
        gather = f"{access.lookup()[0]}.gather({step.scalar(2, INTEGER)}, {{}})"
    else:
        gather = f"{access.lookup()[0]}.gather_comparisons({step.scalar(2, FLOAT)}, {{}})"
    if "Offsets" not in access.options:
        return access.components(gather.format(_braced(access.offset())))
    offsets = step.parts(access.options["Offsets"], INTEGER, 8)
    # Each offset gives the first texel of its own footprint, which a gather has last.
    texels = (f"{gather.format(_braced(offsets[n : n + 2]))}.bits[3]" for n in range(0, 8, 2))
    return access.components(f"eddy::Texel{_braced(list(texels))}")


@expression("ImageFetch", "ImageRead")
def _read(step: Step) -> Sequence[str]:
    access = _Access(step, 2)
    place = access.texel_place()
    if step.name == "ImageRead" and access.type.dimension != "SubpassData":
        return access.components(f"read_texel({access.image}, {access.format()}{place})")
    level = access.option("Lod", INTEGER)
    operands = (
        place.removesuffix(", 0")
        if place.endswith(", 0") and level in ("0", "0u")
        else f"{place}, {level}"
    )
    return access.components(f"{access.image}.fetch<COMPONENTS>({operands})")


@statement("ImageWrite")
def _write(step: Step) -> None:
    access, (type_, parts) = _Access(step, 3), step.value(2)
    require(access.type.is_storage, "it needs a storage image")
    require(type_.has in ({INTEGER}, {FLOAT}) and len(parts) <= 4, "it takes a texel")
    texel = _braced([f"as_bits({each})" for each in parts] if FLOAT in type_.has else parts)
    write = f"write_texel({access.image}, {access.format()}{texel}, {access.texel_place()});"
    allowed = step.shader.may_write()
    step.shader.code.do(f"if ({allowed}) {write}" if allowed else write)


class _Texel(Space):
    """One texel of a storage image, for an atomic."""

    is_external = True

    def __init__(self, code: Code, address: str) -> None:
        super().__init__(code)
        self._address = address

    def word(self, pointer: Pointer) -> tuple[str, str]:
        return f"({self._address} != nullptr)", self._address


@expression("ImageTexelPointer")
def _texel_pointer(step: Step) -> Pointer:
    variable, code = step.pointer(0), step.shader.code
    access = _Access(step, 3, image=Value(variable.type, variable.load()))
    require(access.type.is_storage, "it needs a storage image")
    address = code.let("unsigned*", f"texel_word({access.image}, {access.texel_place()})")
    return Pointer(as_a(PointerType, step.type).pointee, _Texel(code, address))


@expression("ImageQuerySize", "ImageQuerySizeLod", "ImageQueryLevels")
def _size(step: Step) -> Sequence[str]:
    access, level = _Access(step, 2), step.scalar(1, INTEGER) if "Lod" in step.name else ""
    is_cube = access.type.dimension == "Cube"
    sizes = [f"{side}({level})" for side in ("width", "height", "depth")[: access.axes - is_cube]]
    sizes += ["depth() / 6" if is_cube else "depth()"] * access.type.is_arrayed
    sizes = ["levels()"] if step.name == "ImageQueryLevels" else sizes
    step.gives(INTEGER * len(sizes))
    return [step.let(INTEGER, f"{access.image}.{each}") for each in sizes]


@expression("ImageQueryLod")
def _query_detail(step: Step) -> Sequence[str]:
    access = _Access(step, 2, is_sampled=True)
    step.gives(FLOAT * 2)
    lookup, point = access.lookup(has_layer=False)
    detail = step.let(FLOAT, f"{lookup}.detail({_steps(access, point)})")
    level = f"Levels({access.image}, {detail}).position()"
    return [step.let(FLOAT, level), step.let(FLOAT, f"{detail} + {access.image}.bias()")]
