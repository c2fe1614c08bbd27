"""Instructions on images. `spirv/sampling.h` and `spirv/storage.h` do their work."""

from collections.abc import Callable, Sequence

from .code import Code
from .errors import require
from .image_access import Access, braced
from .interface import Stage
from .shader import Step, as_a, expression, statement
from .spaces import Pointer, Space
from .types import FLOAT, IMAGE, INTEGER, SAMPLER, Image, PointerType, SampledImage
from .values import Value


def _steps(access: Access, lookup: str) -> str:
    """How the coordinates change from one pixel to the next, across and down."""
    step, first = access.step, access.options.get("Grad")
    if first is not None:
        return braced([braced(step.parts(first + n, FLOAT, access.axes)) for n in (0, 1)])
    step.needs(Stage.FRAGMENT)
    step.shader.quads.meet()
    return f"{lookup}.steps_in_quad()"


def _detail(access: Access, lookup: str) -> str:
    detail = access.option("Lod", FLOAT, "") or f"{lookup}.detail({_steps(access, lookup)})"
    if "Bias" in access.options:
        detail += f" + {access.option('Bias', FLOAT)}"
    if "MinLod" in access.options:
        detail = f"fmaxf({detail}, {access.option('MinLod', FLOAT)} - {access.image}.bias())"
    if "Lod" in access.options:
        return detail
    return access.step.let(FLOAT, f"{access.image}.needs_detail() ? {detail} : 0")


@expression("SampledImage")
def _join(step: Step) -> Sequence[str]:
    image = step.value(0)
    step.gives(IMAGE + SAMPLER)
    require(step.value(1).type.kinds == SAMPLER, "it needs a sampler")
    takes_it = as_a(Image, image.type).takes_a_sampler  # A texel buffer does not.
    return [*image.parts, *(step.value(1).parts if takes_it else ["0u"])]


@expression("Image")
def _image_of(step: Step) -> Sequence[str]:
    step.gives(IMAGE)
    as_a(SampledImage, step.value(0).type)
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
    access = Access(step, 2 + compares, is_sampled=True)
    divide: Callable[[str], str] = str
    if "Proj" in step.name:
        scale = step.let(FLOAT, f"1 / {access.coordinates(FLOAT, access.axes + 1)[-1]}")
        divide = lambda each: step.let(FLOAT, f"{each} * {scale}")  # noqa: E731
    lookup = access.lookup(divide)
    is_explicit = access.options.keys() & {"Lod", "Grad"}
    require(bool(is_explicit) == ("Explicit" in step.name), "just an explicit one has Lod or Grad")
    filters = str(access.type.kind == FLOAT).lower()
    is_plain = access.type.dimension in ("2D", "Cube") and filters == "true" and not compares
    if step.shader.is_anisotropic and is_plain and access.options.keys() <= {"Bias", "Grad"}:
        operands = f"{_steps(access, lookup)}, {access.option('Bias', FLOAT)}"
        return access.components(f"{lookup}.sample_between<COMPONENTS>({operands})")
    operands = _detail(access, lookup)
    operands += f", {braced(access.offset())}" if "Offset" in access.options else ""
    if not compares:
        return access.components(f"{lookup}.sample<COMPONENTS, {filters}>({operands})")
    step.gives(FLOAT)
    return [step.let(FLOAT, f"{lookup}.compare({divide(step.scalar(2, FLOAT))}, {operands})")]


@expression("ImageGather", "ImageDrefGather")
def _gather(step: Step) -> Sequence[str]:
    access = Access(step, 3, is_sampled=True)
    require(access.type.dimension in ("2D", "Cube"), "it needs a 2D image or a cube")
    if step.name == "ImageGather":
        gather = f"{access.lookup()}.gather({step.scalar(2, INTEGER)}, {{}})"
    else:
        gather = f"{access.lookup()}.gather_comparisons({step.scalar(2, FLOAT)}, {{}})"
    if "Offsets" not in access.options:
        return access.components(gather.format(braced(access.offset())))
    offsets = step.parts(access.options["Offsets"], INTEGER, 8)
    # Each offset gives the first texel of its own footprint, which a gather has last.
    texels = (f"{gather.format(braced(offsets[n : n + 2]))}.bits[3]" for n in range(0, 8, 2))
    return access.components(f"eddy::Texel{braced(list(texels))}")


@expression("ImageFetch", "ImageRead")
def _read(step: Step) -> Sequence[str]:
    access = Access(step, 2)
    place = access.texel_place()
    if step.name == "ImageRead" and access.type.dimension != "SubpassData":
        return access.components(f"read_texel({access.image}, {access.format()}{place})")
    level = access.option("Lod", INTEGER)
    is_plain = place.endswith(", 0") and level in ("0", "0u")  # That takes one instruction less.
    operands = place.removesuffix(", 0") if is_plain else f"{place}, {level}"
    return access.components(f"{access.image}.fetch<COMPONENTS>({operands})")


@statement("ImageWrite")
def _write(step: Step) -> None:
    access, (type_, parts) = Access(step, 3), step.value(2)
    require(access.type.is_storage, "it needs a storage image")
    require(type_.has in ({INTEGER}, {FLOAT}) and len(parts) <= 4, "it takes a texel")
    texel = braced([f"as_bits({each})" for each in parts] if FLOAT in type_.has else parts)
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
    access = Access(step, 3, image=Value(variable.type, variable.load()))
    require(access.type.is_storage, "it needs a storage image")
    address = code.let("unsigned*", f"texel_word({access.image}, {access.texel_place()})")
    return Pointer(as_a(PointerType, step.type).pointee, _Texel(code, address))


@expression("ImageQuerySize", "ImageQuerySizeLod", "ImageQueryLevels")
def _size(step: Step) -> Sequence[str]:
    access, level = Access(step, 2), step.scalar(1, INTEGER) if "Lod" in step.name else ""
    is_cube = access.type.dimension == "Cube"
    sizes = [f"{side}({level})" for side in ("width", "height", "depth")[: access.axes - is_cube]]
    sizes += ["depth() / 6" if is_cube else "depth()"] * access.type.is_arrayed
    sizes = ["levels()"] if step.name == "ImageQueryLevels" else sizes
    step.gives(INTEGER * len(sizes))
    return [step.let(INTEGER, f"{access.image}.{each}") for each in sizes]


@expression("ImageQueryLod")
def _query_detail(step: Step) -> Sequence[str]:
    access = Access(step, 2, is_sampled=True)
    step.gives(FLOAT * 2)
    lookup = access.lookup(has_layer=False)
    detail = step.let(FLOAT, f"{lookup}.detail({_steps(access, lookup)})")
    level = f"Levels({access.image}, {detail}).position()"
    return [step.let(FLOAT, level), step.let(FLOAT, f"{detail} + {access.image}.bias()")]
