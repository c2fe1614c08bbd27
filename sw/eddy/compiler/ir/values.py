"""Operands, and the instructions that use them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from .tokens import quote, spell, unquote
from .types import I1, POINTER, VOID, Array, Struct, Type, Vector, member

BINARY = {
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"),
    *("and", "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"),
}
CASTS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast"),
}
NAMING_A_TYPE = {"alloca", "load", "getelementptr"}
CALLS = {"call", "callbr"}


@dataclass(frozen=True, slots=True)
class Value:
    """`str` gives it as most instructions spell it: with its type."""

    type: Type

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def number(self) -> int | None:
        """Its value, if it is an integer constant."""
        return (
            int(self.text)
            if isinstance(self, Literal) and self.text.lstrip("-").isdigit()
            else None
        )

    def leaves(self) -> Iterator["Value"]:
        """The names and literals that it is made of."""
        yield self

    def map(self, change: "Change") -> "Value":
        """With each of the `leaves` changed."""
        return change(self)

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


Change = Callable[[Value], Value]


@dataclass(frozen=True, slots=True)
class Local(Value):
    """A parameter, an instruction's result, or a block's label."""

    name: str

    @property
    def text(self) -> str:
        return f"%{spell(self.name)}"


@dataclass(frozen=True, slots=True)
class Global(Value):
    """The address of a function or a variable. `name` is what the linker calls it."""

    name: str

    @property
    def text(self) -> str:
        return f"@{spell(self.name)}"


@dataclass(frozen=True, slots=True)
class Literal(Value):
    """A number, a string, or a word such as `null` or `poison`."""

    spelling: str

    @property
    def text(self) -> str:
        return self.spelling

    @property
    def string(self) -> bytes | None:
        """Up to the first zero byte, if it is a string."""
        return unquote(self.spelling).partition(b"\0")[0] if self.spelling[:2] == 'c"' else None


@dataclass(frozen=True, slots=True)
class Assembly(Value):
    """What a call of inline assembly has in place of a function."""

    template: bytes
    constraints: str
    flags: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f'asm {" ".join(self.flags)} {quote(self.template)}, "{self.constraints}"'


@dataclass(frozen=True, slots=True)
class Aggregate(Value):
    """A constant array, vector or struct."""

    elements: tuple[Value, ...]

    @property
    def text(self) -> str:
        inside = ", ".join(map(str, self.elements))
        if isinstance(self.type, Struct):
            return f"<{{ {inside} }}>" if self.type.packed else f"{{ {inside} }}"
        return f"[{inside}]" if isinstance(self.type, Array) else f"<{inside}>"

    def leaves(self) -> Iterator[Value]:
        return (leaf for each in self.elements for leaf in each.leaves())

    def map(self, change: Change) -> Value:
        return Aggregate(self.type, tuple(each.map(change) for each in self.elements))


@dataclass(frozen=True, slots=True)
class Expression(Value):
    """A constant that is computed from others, such as the address of an array's element."""

    opcode: str
    operands: tuple[Value, ...]
    flags: tuple[str, ...] = ()
    indexed: Type | None = None
    """The type that a `getelementptr` steps through."""

    @property
    def text(self) -> str:
        inside = ", ".join(map(str, filter(None, (self.indexed, *self.operands))))
        if self.opcode == "blockaddress":
            inside = ", ".join(each.text for each in self.operands)
        target = f" to {self.type}" if self.opcode in CASTS else ""
        return f"{' '.join((self.opcode, *self.flags))} ({inside}{target})"

    def leaves(self) -> Iterator[Value]:
        return (leaf for each in self.operands for leaf in each.leaves())

    def map(self, change: Change) -> Value:
        return replace(self, operands=tuple(each.map(change) for each in self.operands))


@dataclass(eq=False, slots=True)
class Instruction:
    """`%result = opcode flags type operands options, metadata`

    `type` is the one that the instruction names: what it loads, allocates or steps through, casts
    to, returns, or computes with. A call's first operand is what it calls. Those of a `phi` are
    values and labels in turn, and so are those of a `switch`.
    """

    opcode: str
    type: Type = VOID
    operands: list[Value] = field(default_factory=list)
    result: str | None = None
    flags: list[str] = field(default_factory=list)
    """Words such as `nsw`, `volatile` or `eq`, and the attributes of a call's result."""
    options: list[str] = field(default_factory=list)
    """What follows the operands, as tokens: an ordering, an alignment, a call's attributes."""
    metadata: dict[str, str] = field(default_factory=dict)
    attributes: dict[int, list[str]] = field(default_factory=dict)
    """Those of a call's arguments, by their place in `operands`."""
    tail: str = ""
    """`tail`, `musttail` or `notail`, on a call."""
    prototype: str = ""
    """The parameters' types, on a call of a variadic function."""

    @property
    def value(self) -> Local:
        """Its result, as an operand."""
        return Local(self._result_type(), self.result or "")

    def _result_type(self) -> Type:
        opcode, type_ = self.opcode, self.type
        if opcode in ("alloca", "getelementptr"):
            return POINTER
        if opcode in ("icmp", "fcmp"):
            return Vector(type_.count, I1) if isinstance(type_, Vector) else I1
        if opcode in ("select", "atomicrmw"):
            return self.operands[1].type
        if opcode == "cmpxchg":
            return Struct((self.operands[1].type, I1))
        if opcode in ("extractelement", "shufflevector") and isinstance(type_, Vector):
            mask = self.operands[-1].type
            return Vector(mask.count, type_.element) if isinstance(mask, Vector) else type_.element
        if opcode == "extractvalue":
            for index in self.options[1::2]:
                type_ = member(type_, int(index))
        return type_

    @property
    def callee(self) -> str:
        """The function that this calls by name, if any."""
        named = self.opcode in CALLS and self.operands[0]
        return named.name if isinstance(named, Global) else ""

    @property
    def assembly(self) -> Assembly | None:
        called = self.opcode in CALLS and self.operands[0]
        return called if isinstance(called, Assembly) else None

    @property
    def arguments(self) -> list[Value]:
        return self.operands[1:]

    @property
    def address(self) -> Value:
        """Where a `load` or a `store` leads."""
        return self.operands[-1]

    @property
    def alignment(self) -> int:
        """That which a `load` or a `store` counts on."""
        return int(self.options[self.options.index("align") + 1])

    def _operand_text(self) -> str:
        opcode, operands = self.opcode, self.operands
        if opcode in CALLS:
            arguments = (
                " ".join((str(each.type), *self.attributes.get(place, ()), each.text))
                for place, each in enumerate(self.arguments, start=1)
            )
            return f"{self.type} {self.prototype} {operands[0].text}({', '.join(arguments)})"
        if opcode in BINARY:
            return f"{operands[0]}, {operands[1].text}"
        if opcode in CASTS:
            return f"{operands[0]} to {self.type}"
        if opcode in NAMING_A_TYPE:
            return ", ".join(map(str, (self.type, *operands)))
        if opcode in ("phi", "switch"):
            pairs = list(zip(operands[::2], operands[1::2], strict=True))
            if opcode == "phi":
                return f"{self.type} " + ", ".join(f"[{a.text}, {b.text}]" for a, b in pairs)
            default, *cases = (f"{value}, {label}" for value, label in pairs)
            return f"{default} [{' '.join(cases)}]"
        return ", ".join(map(str, operands)) or "void" * (opcode == "ret")

    def __str__(self) -> str:
        result = "" if self.result is None else f"%{spell(self.result)} ="
        words = (result, self.tail, self.opcode, *self.flags, self._operand_text(), *self.options)
        metadata = (f", !{kind} {node}" for kind, node in self.metadata.items())
        return " ".join(filter(None, words)) + "".join(metadata)
