"""The state of one translation, and `Step`, which is what the code for an instruction is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .binary import Instruction, Module
from .code import Code
from .errors import Malformed, require, unsupported
from .grammar import GLSL
from .interface import Stage
from .quads import Quads
from .resources import Resources
from .spaces import Pointer
from .stages import Interface
from .types import C_TYPES, KIND_NAMES, PointerType, Type
from .values import Value

Result = Value | Pointer
T = TypeVar("T", bound=Type)


@dataclass
class Frame:
    """One inlined call. A block is a bit, and a result is known only where its block dominates."""

    results: dict[int, tuple[Result, int]] = field(default_factory=dict)
    block: int = 1
    dominators: int = 1


class Shader:
    def __init__(
        self, module: Module, stage: Stage, constants: Mapping[int, bytes], first_word: int
    ) -> None:
        self.module, self.stage, self.specialisation = module, stage, constants
        self.code = code = Code()
        is_compute = stage is Stage.COMPUTE
        table = "eddy::pointer_at<unsigned>(resources)" if is_compute else "stage.resources()"
        self.resources = Resources(code, table, first_word)
        self.interface = Interface(code, stage)
        self.quads = Quads(code)

        self.types: dict[int, Type] = {}
        self.frame = self.outermost = Frame()
        self.unused: dict[int, Callable[[], Pointer]] = {}
        """The module's variables, each of which is made at its first use."""
        self.variables: dict[int, Pointer] = {}
        """Those of functions. No function is entered twice at once, so all calls share them."""
        self.only_values: Mapping[int, int] = {}
        """For each variable that is set as a whole and only once, the id of its value."""
        self.callers: list[int] = []
        self.shared_bytes = 0
        self.discards = self.writes_memory = self.is_anisotropic = False

    def type(self, id_: int) -> Type:
        if id_ not in self.types:
            raise Malformed(f"%{id_} is no type")
        return self.types[id_]

    def result(self, id_: int) -> Result:
        if id_ in self.frame.results:
            result, block = self.frame.results[id_]
            if not block & self.frame.dominators:
                raise Malformed(f"%{id_} is used where its definition does not dominate")
            return result
        if id_ in self.unused:
            self.outermost.results[id_] = self.unused.pop(id_)(), 1
        if id_ not in self.outermost.results:
            raise Malformed(f"%{id_} is no value or pointer here")
        return self.outermost.results[id_][0]

    def value(self, id_: int, like: Type | None = None) -> Value:
        value = self.result(id_)
        if not isinstance(value, Value):
            unsupported("pointers as values, which need VariablePointers")
        if like and like.kinds != value.type.kinds:
            raise Malformed(f"%{id_} has the wrong type")
        self.code.spend(len(value.parts) // 4)
        return value

    def define(self, id_: int, result: Result) -> None:
        if id_ in self.frame.results or id_ in self.outermost.results or id_ in self.unused:
            raise Malformed(f"%{id_} is defined twice")
        self.frame.results[id_] = result, self.frame.block

    def may_write(self) -> str:
        """Notes a write that outlives the shader. Gives its condition, or nothing."""
        self.writes_memory = True
        return "!(stage.is_helper | stage.discarded)" if self.stage is Stage.FRAGMENT else ""

    def run(self, instruction: Instruction) -> None:
        self.code.spend(1 + len(instruction.words) // 4)
        try:
            if instruction.name in _STATEMENTS:
                _STATEMENTS[instruction.name](Step(self, instruction.name, instruction.words))
                return
            name, operands = instruction.name, instruction.words[2:]
            if name == "ExtInst":
                name, operands = self._extended(instruction), operands[2:]
            if name not in _EXPRESSIONS:
                unsupported(f"instruction {name if '.' in name else 'Op' + name}")
            type_, id_ = self.type(instruction.word(0)), instruction.word(1)
            self.define(id_, Step(self, name, operands, type_, id_).evaluate())
        except Malformed as error:
            raise instruction.blamed(error) from None

    def _extended(self, instruction: Instruction) -> str:
        library = self.module.imports.get(instruction.word(2))
        require(library is not None, f"%{instruction.word(2)} is no set of instructions")
        if library != "GLSL.std.450":
            unsupported(f"instruction set {library!r:.80}")
        return f"GLSL.{GLSL[instruction.word(3)]}"


@dataclass
class Step:
    """One instruction. Its operands are numbered from the first after the result's id."""

    shader: Shader
    name: str
    operands: Sequence[int]
    type: Type = field(default_factory=Type)  # Of its result.
    id: int = 0

    def evaluate(self) -> Result:
        result = _EXPRESSIONS[self.name](self)
        if isinstance(result, Pointer):
            require(isinstance(self.type, PointerType), "its result must be a pointer")
            return result
        require(len(result) == self.type.size, "its result has the wrong type")
        self.shader.code.spend(len(result) // 4)
        return Value(self.type, result)

    def literal(self, number: int) -> int:
        require(number < len(self.operands), "it has too few operands")
        return self.operands[number]

    def value(self, number: int, like: Type | None = None) -> Value:
        return self.shader.value(self.literal(number), like)

    def parts(self, number: int, kind: str, count: int | None = None) -> Sequence[str]:
        """The scalars of an operand, which must all be of one kind."""
        type_, parts = self.value(number)
        if type_.has != {kind} or count not in (None, len(parts)):
            wanted = f"{KIND_NAMES[kind]}{f', {count} of them' if count else ''}"
            raise Malformed(f"%{self.operands[number]} must hold {wanted}")
        return parts

    def scalar(self, number: int, kind: str) -> str:
        return self.parts(number, kind, 1)[0]

    def pointer(self, number: int) -> Pointer:
        pointer = self.shader.result(self.literal(number))
        if not isinstance(pointer, Pointer):
            raise Malformed(f"%{self.operands[number]} is no pointer")
        return pointer

    def gives(self, kinds: str) -> None:
        require(self.type.kinds == kinds, "its result has the wrong type")

    def gives_no_handle(self) -> None:
        """A handle that is not from the table could lead anywhere."""
        if self.type.has_handles or isinstance(self.type, PointerType):
            unsupported(f"Op{self.name} of images, samplers or pointers")

    def let(self, kind: str, expression: str) -> str:
        return self.shader.code.let(C_TYPES[kind], expression)

    def needs(self, stage: Stage) -> None:
        require(self.shader.stage is stage, f"only a {stage.name.lower()} shader may have it")


def as_a(kind: type[T], type_: Type) -> T:
    if not isinstance(type_, kind):
        raise Malformed(f"a type here must be of the form {kind.__name__}")
    return type_


Expression = Callable[[Step], Sequence[str] | Pointer]
Statement = Callable[[Step], None]
_EXPRESSIONS: dict[str, Expression] = {}
_STATEMENTS: dict[str, Statement] = {}


def expression(*names: str) -> Callable[[Expression], Expression]:
    """Marks the translation of instructions with a result. It gives its scalars, or a pointer."""

    def mark(function: Expression) -> Expression:
        _EXPRESSIONS.update(dict.fromkeys(names, function))
        return function

    return mark


def statement(*names: str) -> Callable[[Statement], Statement]:
    """Marks that of instructions without a result's type."""

    def mark(function: Statement) -> Statement:
        _STATEMENTS.update(dict.fromkeys(names, function))
        return function

    return mark
