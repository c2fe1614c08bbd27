"""Instructions that rearrange or pack scalars. Those that only rearrange them need no code."""

from collections.abc import Sequence

from .errors import require
from .shader import Step, as_a, expression
from .spaces import Pointer
from .types import FLOAT, INTEGER, Type, Vector
from .values import Literal

_UNDEFINED_COMPONENT = 0xFFFF_FFFF


@expression("CompositeConstruct", "ConstantComposite", "SpecConstantComposite")
def _construct(step: Step) -> Sequence[str]:
    values = [step.value(n) for n in range(len(step.operands))]
    step.gives("".join(each.type.kinds for each in values))
    return [part for each in values for part in each.parts]


@expression("CopyObject", "CopyLogical")
def _copy(step: Step) -> Sequence[str] | Pointer:
    original = step.shader.result(step.literal(0))
    return original if isinstance(original, Pointer) else step.value(0, step.type).parts


def _member(type_: Type, indices: Sequence[int]) -> tuple[Type, slice]:
    first = 0
    for index in indices:
        type_, start = type_.member(index)
        first += start
    return type_, slice(first, first + type_.size)


@expression("CompositeExtract")
def _extract(step: Step) -> Sequence[str]:
    whole = step.value(0)
    type_, place = _member(whole.type, step.operands[1:])
    step.gives(type_.kinds)
    return whole.parts[place]


@expression("CompositeInsert")
def _insert(step: Step) -> Sequence[str]:
    parts = list(step.value(1, step.type).parts)
    type_, place = _member(step.type, step.operands[2:])
    parts[place] = step.value(0, type_).parts
    return parts


def _component_kind(step: Step) -> str:
    return as_a(Vector, step.type).kinds[0]


@expression("VectorShuffle")
def _shuffle(step: Step) -> Sequence[str]:
    kind = _component_kind(step)
    choices = dict(enumerate([*step.parts(0, kind), *step.parts(1, kind)]))
    choices[_UNDEFINED_COMPONENT] = Literal.of(kind, 0)
    require(all(n in choices for n in step.operands[2:]), "it picks a component that is not there")
    return [choices[n] for n in step.operands[2:]]


@expression("VectorExtractDynamic")
def _extract_any(step: Step) -> Sequence[str]:
    type_, (*others, last) = as_a(Vector, step.value(0).type), step.value(0).parts
    step.gives(type_.element.kinds)
    index = step.scalar(1, INTEGER)
    choices = "".join(f"{index} == {n} ? {each} : " for n, each in enumerate(others))
    return [step.let(step.type.kinds, choices + last)]


@expression("VectorInsertDynamic")
def _insert_any(step: Step) -> Sequence[str]:
    kind = _component_kind(step)
    old, new, index = step.value(0, step.type).parts, step.scalar(1, kind), step.scalar(2, INTEGER)
    return [step.let(kind, f"{index} == {n} ? {new} : {each}") for n, each in enumerate(old)]


# A packed word is a texel: of this encoding, with so many channels.
_PACKINGS = {
    "Snorm4x8": ("SNORM8", 4),
    "Unorm4x8": ("UNORM8", 4),
    "Snorm2x16": ("SNORM16", 2),
    "Unorm2x16": ("UNORM16", 2),
    "Half2x16": ("FLOAT16", 2),
}


@expression(*(f"GLSL.Pack{each}" for each in _PACKINGS))
def _pack(step: Step) -> Sequence[str]:
    encoding, count = _PACKINGS[step.name.removeprefix("GLSL.Pack")]
    step.gives(INTEGER)
    channels = (
        f"eddy::encode_channel(EDDY_ENCODING_{encoding}, as_bits({each}), 0) << {32 // count * n}"
        for n, each in enumerate(step.parts(0, FLOAT, count))
    )
    return [step.let(INTEGER, " | ".join(channels))]


@expression(*(f"GLSL.Unpack{each}" for each in _PACKINGS))
def _unpack(step: Step) -> Sequence[str]:
    encoding, count = _PACKINGS[step.name.removeprefix("GLSL.Unpack")]
    step.gives(FLOAT * count)
    word, bits = step.scalar(0, INTEGER), 32 // count
    channels = (f"uint{bits}_t({word} >> {bits * n})" for n in range(count))
    decode = f"as_float(eddy::decode_channel(EDDY_ENCODING_{encoding}, {{}}, 0))"
    return [step.let(FLOAT, decode.format(each)) for each in channels]
