"""Types and constants. Specialisation constants have their values by now, so all are literals."""

from collections.abc import Sequence
from dataclasses import replace

from eddy.base.errors import CompileError

from . import types
from .arithmetic import FOLDED
from .errors import require, unsupported
from .grammar import DIMENSIONS, IMAGE_FORMATS, OPCODES
from .shader import Step, as_a, expression, statement
from .spaces import Pointer
from .types import BOOL, FLOAT, INTEGER, Type
from .values import Literal, known, zeros

_REARRANGING = ("Select", "VectorShuffle", "CompositeExtract", "CompositeInsert", "Bitcast")
_TYPES = ("Void", "Function", "Bool", "Int", "Float", "Vector", "Matrix", "Array", "RuntimeArray")
_MORE_TYPES = ("Struct", "Pointer", "Image", "Sampler", "SampledImage")


@statement(*(f"Type{each}" for each in (*_TYPES, *_MORE_TYPES)))
def _declare_type(step: Step) -> None:
    require(step.literal(0) not in step.shader.types, f"%{step.literal(0)} is defined twice")
    step.shader.types[step.literal(0)] = _type(step)


def _type(step: Step) -> Type:
    shader, id_ = step.shader, step.literal(0)
    decorations = shader.module.decorations(id_)

    def operand(number: int) -> Type:
        return shader.type(step.literal(number))

    match step.name.removeprefix("Type"):
        case "Bool":
            return types.Scalar(BOOL)
        case "Int" | "Float" as name:
            if step.literal(1) != 32:
                unsupported(f"type {name}{step.literal(1)}")
            return types.Scalar(INTEGER if name == "Int" else FLOAT)
        case "Vector" | "Matrix" as name:
            require(2 <= step.literal(2) <= 4, "it must have 2 to 4 elements")
            if name == "Vector":
                return types.Vector(as_a(types.Scalar, operand(1)), step.literal(2))
            require(operand(1).has == {FLOAT}, "a matrix holds floats")
            return types.Matrix(as_a(types.Vector, operand(1)), step.literal(2))
        case "Array":
            count = known(step.scalar(2, INTEGER), "an array's length")
            require(0 < count < 2**31, "an array's length must be above 0")
            return types.Array(operand(1), count, decorations.get("ArrayStride"))
        case "RuntimeArray":
            return types.Array(operand(1), 0, decorations.get("ArrayStride"))
        case "Struct":
            numbers = range(len(step.operands) - 1)
            members = [
                types.Member(operand(n + 1), shader.module.decorations(id_, n)) for n in numbers
            ]
            return types.Struct(members, decorations)
        case "Pointer":
            return types.PointerType(operand(2))
        case "Image":
            return _image(step, as_a(types.Scalar, operand(1)).kinds)
        case "Sampler":
            return types.Sampler()
        case "SampledImage":
            return types.SampledImage(as_a(types.Image, operand(1)))
    return Type()


def _image(step: Step, kind: str) -> types.Image:
    dimension, _, is_arrayed, is_multisampled, use, format = map(step.literal, range(2, 8))
    require(kind != BOOL, "an image holds integers or floats")
    if is_multisampled:
        unsupported("multisampled images")
    if dimension not in DIMENSIONS or DIMENSIONS[dimension] == "Rect":
        unsupported(f"images of the dimension {DIMENSIONS[dimension]}")
    name = DIMENSIONS[dimension]
    require(not is_arrayed or name in ("1D", "2D", "Cube"), f"a {name} image has no layers")
    return types.Image(kind, name, bool(is_arrayed), use == 2, IMAGE_FORMATS[format])


@expression("Constant", "SpecConstant")
def _number(step: Step) -> Sequence[str]:
    require(step.type.kinds in (INTEGER, FLOAT), "it must be an integer or a float")
    return [_specialised(step, step.literal(0))]


@expression("ConstantTrue", "ConstantFalse", "SpecConstantTrue", "SpecConstantFalse")
def _truth(step: Step) -> Sequence[str]:
    step.gives(BOOL)
    return [_specialised(step, step.name.endswith("True"))]


def _specialised(step: Step, bits: int) -> Literal:
    number = step.shader.module.decorations(step.id).get("SpecId", -1)
    if number in step.shader.specialisation and step.name.startswith("Spec"):
        data = step.shader.specialisation[number]
        # Programs often give a `bool` of C++ where Vulkan asks for a `VkBool32`.
        if len(data) != 4 and (len(data), step.type.kinds) != (1, BOOL):
            raise CompileError(f"specialisation constant {number} takes 4 bytes, not {len(data)}")
        bits = int.from_bytes(data, "little")
    return Literal.of(step.type.kinds, bits)


@expression("ConstantNull", "Undef")
def _null(step: Step) -> Sequence[str]:
    step.gives_no_handle()
    return zeros(step.type) if step.type.size else []


@expression("SpecConstantOp")
def _computed(step: Step) -> Sequence[str]:
    name = OPCODES[step.literal(0)]
    if name not in FOLDED and name not in _REARRANGING:
        unsupported(f"Op{name} in a specialisation constant")
    result = replace(step, name=name, operands=step.operands[1:]).evaluate()
    parts = [] if isinstance(result, Pointer) else result.parts
    for each in parts:
        known(each, "each operand")
    return parts
