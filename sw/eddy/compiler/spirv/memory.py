"""Variables, and the instructions that take pointers. `spaces` knows how each memory is reached."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .binary import Instruction, Module
from .errors import Malformed, at_most, require, unsupported
from .grammar import STORAGE_CLASSES
from .interface import Stage
from .shader import Shader, Step, as_a, expression, statement
from .spaces import Buffer, Pointer, Table, Variable, all_of, words_of
from .types import FLOAT, INTEGER, Array, PointerType, Type
from .values import Literal, Value

MAX_SHARED_BYTES = 1 << 20

_CHAINS = "AccessChain", "InBoundsAccessChain"


def only_values(module: Module) -> dict[int, int]:
    """Compilers copy a constant array to a variable to index it. This finds such variables."""
    blocks = (x for function in module.functions.values() for x in function.blocks.values())
    roots: dict[int, int] = {}
    values: dict[int, set[int | None]] = defaultdict(set)  # None is any other write.
    for each in (*module.declarations, *(each for block in blocks for each in block)):
        if each.name == "Variable":
            roots[each.word(1)] = each.word(1)
            values[each.word(1)].update(each.words[3:4])
        elif each.name in _CHAINS and each.word(2) in roots:
            roots[each.word(1)] = roots[each.word(2)]
        elif each.name == "Store" and roots.get(each.word(0)) == each.word(0):
            values[each.word(0)].add(each.word(1))
        elif each.name in ("Store", "CopyMemory", "CopyObject", "FunctionCall", "ExtInst"):
            for word in filter(roots.__contains__, each.words):
                values[roots[word]].add(None)
    return {id_: x for id_, found in values.items() if len(found) == 1 and (x := found.pop())}


def declare_global(shader: Shader, variable: Instruction) -> None:
    id_ = variable.word(1)
    require(id_ not in shader.outermost.results, f"%{id_} is defined twice")
    step = Step(shader, "Variable", variable.words[2:], shader.type(variable.word(0)), id_)
    shader.unused[id_] = partial(_global, step)


def _global(step: Step) -> Pointer:
    shader, type_ = step.shader, as_a(PointerType, step.type).pointee
    decorations = shader.module.decorations(step.id)
    match storage := STORAGE_CLASSES[step.literal(0)]:
        case "UniformConstant" | "Uniform" | "StorageBuffer":
            return shader.resources.bind(type_, storage, decorations)
        case "PushConstant":
            return shader.resources.push_constants(type_)
        case "Input":
            return shader.interface.input(type_, decorations)
        case "Output":
            return shader.interface.output(type_, decorations)
        case "Private":
            return _private(step, type_)
        case "Workgroup":
            step.needs(Stage.COMPUTE)
            require(type_.is_sized and not type_.has_handles, "Workgroup memory holds plain data")
            if step.operands[1:]:
                unsupported("initial values of Workgroup memory")
            shader.shared_bytes += 4 * type_.size
            at_most(shader.shared_bytes, MAX_SHARED_BYTES, "bytes of Workgroup memory")
            return Pointer(type_, Variable(shader.code, type_, is_shared=True))
    unsupported(f"storage class {storage}")


def _private(step: Step, type_: Type) -> Pointer:
    shader = step.shader
    shader.code.spend(len(type_.kinds) // 4)
    if type_.has_handles:
        unsupported(
            "variables that hold images or samplers; spirv-opt --legalize-hlsl removes them"
        )
    value, _ = shader.outermost.results.get(shader.only_values.get(step.id, 0), (None, 0))
    if isinstance(value, Value) and value.type.kinds == type_.kinds:
        return Pointer(type_, Table(shader.code, type_, value.parts))
    return Pointer(type_, Variable(shader.code, type_))


@expression("Variable")
def _local(step: Step) -> Pointer:
    require(STORAGE_CLASSES[step.literal(0)] == "Function", "its storage class must be Function")
    variables = step.shader.variables
    if step.id not in variables:
        variables[step.id] = _private(step, as_a(PointerType, step.type).pointee)
    if step.operands[1:]:
        set_initial_value(step.shader, variables[step.id], step.literal(1))
    return variables[step.id]


def set_initial_value(shader: Shader, variable: Pointer, value: int) -> None:
    if not isinstance(variable.space, Table):
        _write(shader, variable, shader.value(value))


@expression(*_CHAINS)
def _chain(step: Step) -> Pointer:
    pointer = step.pointer(0)
    for number in range(1, len(step.operands)):
        pointer = pointer.member(step.scalar(number, INTEGER))
    return pointer


@expression("Load", *(f"GLSL.InterpolateAt{each}" for each in ("Centroid", "Sample", "Offset")))
def _load(step: Step) -> Sequence[str]:
    """Every input is interpolated at its pixel's centre."""
    step.gives(step.pointer(0).type.kinds)
    return step.pointer(0).load()


def _write(shader: Shader, pointer: Pointer, value: Value) -> None:
    require(value.type.kinds == pointer.type.kinds, "the value and the pointer differ in type")
    allowed = shader.may_write() if pointer.space.is_external else ""
    pointer.space.store(pointer, value.parts, allowed)


@statement("Store")
def _store(step: Step) -> None:
    pointer = step.pointer(0)
    is_its_only_value = step.shader.only_values.get(step.literal(0)) == step.literal(1)
    if not (is_its_only_value and isinstance(pointer.space, Table)):
        _write(step.shader, pointer, step.value(1))


@statement("CopyMemory")
def _copy(step: Step) -> None:
    source = step.pointer(1)
    _write(step.shader, step.pointer(0), Value(source.type, source.load()))


@expression("ArrayLength")
def _array_length(step: Step) -> Sequence[str]:
    step.gives(INTEGER)
    array = step.pointer(0).member(Literal.of(INTEGER, step.literal(1)))
    if not isinstance(array.space, Buffer):
        raise Malformed("the array must be in a buffer")
    stride = words_of(as_a(Array, array.type).stride, "ArrayStride")
    require(stride, "the array's stride is 0")
    return [step.let(INTEGER, f"{array.space.buffer}.words_from({array.at()}) / {stride}u")]


@expression("GLSL.Modf", "GLSL.ModfStruct", "GLSL.Frexp", "GLSL.FrexpStruct")
def _in_two(step: Step) -> Sequence[str]:
    """The second half is stored, or else follows the first in a struct."""
    parts, kind = step.parts(0, FLOAT), FLOAT if "Modf" in step.name else INTEGER
    texts = (
        ("{0} - truncf({0})", "truncf({})")
        if kind == FLOAT
        else ("fraction_of({})", "exponent_of({})")
    )
    first = [step.let(FLOAT, texts[0].format(each)) for each in parts]
    second = [step.let(kind, texts[1].format(each)) for each in parts]
    if step.name.endswith("Struct"):
        step.gives(FLOAT * len(parts) + kind * len(parts))
        return first + second
    pointer = step.pointer(1)
    step.gives(FLOAT * len(parts))
    require(pointer.type.kinds == kind * len(parts), "its pointer has the wrong type")
    _write(step.shader, pointer, Value(pointer.type, second))
    return first


# The number of each one's first value among its operands, and its C++ for a pointer and the values.
_ATOMICS = {
    "AtomicLoad": (3, "*(volatile unsigned*){}"),
    "AtomicExchange": (3, "atomicExch({}, {})"),
    "AtomicCompareExchange": (4, "atomicCAS({0}, {2}, {1})"),
    "AtomicIIncrement": (3, "atomicAdd({}, 1u)"),
    "AtomicIDecrement": (3, "atomicSub({}, 1u)"),
    "AtomicIAdd": (3, "atomicAdd({}, {})"),
    "AtomicISub": (3, "atomicSub({}, {})"),
    **{f"AtomicS{x}": (3, f"atomic{x}((int*){{}}, int({{}}))") for x in ("Min", "Max")},
    **{f"AtomicU{x}": (3, f"atomic{x}({{}}, {{}})") for x in ("Min", "Max")},
    **{f"Atomic{x}": (3, f"atomic{x}({{}}, {{}})") for x in ("And", "Or", "Xor")},
}


@expression(*_ATOMICS)
def _atomic(step: Step) -> Sequence[str]:
    (first, text), pointer, kind = _ATOMICS[step.name], step.pointer(0), step.type.kinds
    kinds = (INTEGER, FLOAT) if step.name in ("AtomicLoad", "AtomicExchange") else (INTEGER,)
    require(kind in kinds and pointer.type.kinds == kind, "it has the wrong type")
    values = [step.scalar(first + n, kind) for n in range(text.count("{") - 1)]
    values = [f"as_bits({each})" for each in values] if kind == FLOAT else values
    exists, word = pointer.space.word(pointer)
    writes = pointer.space.is_external and step.name != "AtomicLoad"
    text = text.format(word, *values)
    if condition := all_of(step.shader.may_write() if writes else "", exists):
        # An exchange that is left out seems to succeed, so that no loop waits for it for ever.
        text = f"{condition} ? {text} : {values[1] if values[1:] else '0u'}"
    old = step.shader.code.let("unsigned", text, has_effect=True)
    return [step.let(FLOAT, f"as_float({old})") if kind == FLOAT else old]


@statement("AtomicStore")
def _atomic_store(step: Step) -> None:
    _atomic(replace(step, name="AtomicExchange", type=step.pointer(0).type))


@statement("ControlBarrier")
def _barrier(step: Step) -> None:
    step.needs(Stage.COMPUTE)
    step.shader.code.do("__syncthreads();")


@statement("MemoryBarrier")
def _fence(step: Step) -> None:
    step.shader.code.do("__threadfence();")
