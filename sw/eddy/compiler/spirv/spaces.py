"""Where pointers lead. Every call is inlined, so a pointer is a known `Space` and a word in it.

No access leaves its space: an index into a variable is clamped, and a buffer tests its size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .code import Code
from .errors import Malformed, require, unsupported
from .types import BOOL, C_TYPES, Array, Matrix, Struct, Type, Vector
from .values import Literal, known

_ZERO_WORDS = 64
"""As in `spirv/memory.h`: the most that one test of a buffer's size may cover."""


class Space:
    """As it stands, its scalars lie side by side, and it can be neither read nor written."""

    def __init__(self, code: Code) -> None:
        self.code = code

    def member(self, pointer: "Pointer", index: str) -> "Pointer":
        type_ = pointer.type
        if not isinstance(type_, Array):
            member, start = type_.member(known(index, "the index of a member"))
            return replace(pointer, type=member, offset=pointer.offset + start)
        return self._clamped(pointer, type_, index, type_.element.size)

    def _clamped(self, pointer: "Pointer", array: Array, index: str, stride: int) -> "Pointer":
        if isinstance(index, Literal):
            index = Literal.of("u", min(index.bits, array.count - 1))
        else:
            index = f"min({index}, {array.count - 1}u)"
        return pointer.advanced(array.element, index, stride)

    def load(self, pointer: "Pointer") -> list[str]:
        raise Malformed("this pointer cannot be loaded from")

    def store(self, pointer: "Pointer", parts: Sequence[str], allowed: str) -> None:
        """Memory that others see is written only if `allowed` holds, unless that is empty."""
        raise Malformed("this pointer cannot be stored to")

    def word(self, pointer: "Pointer") -> tuple[str, str]:
        """For an atomic: a condition that the word exists, or nothing, and its `unsigned*`."""
        raise Malformed("an atomic needs a storage buffer, a storage image or Workgroup memory")

    is_external = False
    """Whether what is written here outlives the shader."""


@dataclass(frozen=True)
class Pointer:
    """It is `offset + dynamic` words into its space. The strides are of a matrix in a buffer."""

    type: Type
    space: Space
    offset: int = 0
    dynamic: str = ""
    column_stride: int | None = None
    row_stride: int = 1

    def member(self, index: str) -> "Pointer":
        self.space.code.spend(1)
        return self.space.member(self, index)

    def load(self) -> list[str]:
        self.space.code.spend(len(self.type.kinds))
        return self.space.load(self)

    def advanced(self, element: Type, index: str, stride: int) -> "Pointer":
        if isinstance(index, Literal):
            return replace(self, type=element, offset=self.offset + index.bits * stride)
        term = index if stride == 1 else f"{index} * {stride % 2**32}u"
        dynamic = self.space.code.let("unsigned", " + ".join(filter(None, (self.dynamic, term))))
        return replace(self, type=element, dynamic=dynamic)

    def at(self, further: int = 0) -> str:
        offset = (self.offset + further) % 2**32
        return (
            f"{self.dynamic} + {offset}u"
            if self.dynamic and offset
            else self.dynamic or f"{offset}"
        )


class Variable(Space):
    """An array of C++. The optimiser keeps it in registers unless an index varies."""

    def __init__(self, code: Code, type_: Type, is_shared: bool = False) -> None:
        super().__init__(code)
        self._is_shared = is_shared
        self._is_mixed = len(type_.has) != 1 or (is_shared and BOOL in type_.has)
        element = "unsigned" if self._is_mixed else C_TYPES[min(type_.has)]
        self.name = code.declare("__shared__ " * is_shared + element, f"[{max(type_.size, 1)}]")
        self._written: set[int] = set()
        self._is_written_anywhere = False

    def element(self, kind: str, index: str) -> str:
        if self._is_mixed and kind == "f":
            return f"at<float>({self.name}, {index})"
        return f"{self.name}[{index}]"

    def may_have_written(self, word: int) -> bool:
        return self._is_written_anywhere or word in self._written

    def load(self, pointer: Pointer) -> list[str]:
        kinds = enumerate(pointer.type.kinds)
        return [self.code.let(C_TYPES[x], self.element(x, pointer.at(n))) for n, x in kinds]

    def store(self, pointer: Pointer, parts: Sequence[str], allowed: str = "") -> None:
        for n, (kind, part) in enumerate(zip(pointer.type.kinds, parts, strict=True)):
            self.code.assign(self.name, f"{self.element(kind, pointer.at(n))} = {part};")
            self._written.add(pointer.offset + n)
        self._is_written_anywhere |= bool(pointer.dynamic)

    def word(self, pointer: Pointer) -> tuple[str, str]:
        if not self._is_shared:
            return super().word(pointer)
        return "", f"&at<unsigned>({self.name}, {pointer.at()})"


class Table(Space):
    """Scalars that never change: constants or inputs. They need memory only if an index varies."""

    def __init__(self, code: Code, type_: Type, parts: Sequence[str]) -> None:
        super().__init__(code)
        self._type, self._parts, self._name = type_, parts, ""

    def load(self, pointer: Pointer) -> list[str]:
        kinds, parts = (
            pointer.type.kinds,
            self._parts[pointer.offset : pointer.offset + pointer.type.size],
        )
        if pointer.dynamic:
            parts = [self._element(kind, pointer.at(n)) for n, kind in enumerate(kinds)]
        pairs = zip(kinds, parts, strict=True)
        return [x if isinstance(x, Literal) else self.code.let(C_TYPES[k], x) for k, x in pairs]

    def _element(self, kind: str, index: str) -> str:
        is_mixed = len(self._type.has) > 1
        if not self._name:
            pairs = zip(self._type.kinds, self._parts, strict=True)
            words = ", ".join(f"as_bits({x})" if is_mixed and k == "f" else x for k, x in pairs)
            is_constant = all(isinstance(each, Literal) for each in self._parts)
            qualifier = "static constexpr" if is_constant else "const"
            element = "unsigned" if is_mixed else C_TYPES[kind]
            self._name = self.code.declare(f"{qualifier} {element}", f"[] = {{{words}}}")
        element = f"{self._name}[{index}]"
        return f"as_float({element})" if is_mixed and kind == "f" else element


class Buffer(Space):
    """Memory with the layout that the decorations give. `buffer` is a C++ `Buffer`."""

    is_external = True

    def __init__(
        self, code: Code, buffer: str, is_writable: bool, is_constant: bool, is_volatile: bool
    ) -> None:
        super().__init__(code)
        self.buffer, self._is_writable = buffer, is_writable
        self._is_constant, self._qualifier = is_constant, "volatile " * is_volatile

    def member(self, pointer: Pointer, index: str) -> Pointer:
        type_ = pointer.type
        if isinstance(type_, Struct):
            number = known(index, "the index of a member")
            member, decorations = type_.member(number)[0], type_.members[number].decorations
            start = pointer.offset + words_of(decorations.get("Offset"), "Offset")
            strides: tuple[int | None, int] = None, 1
            if "MatrixStride" in decorations:
                stride = words_of(decorations["MatrixStride"], "MatrixStride")
                strides = (1, stride) if "RowMajor" in decorations else (stride, 1)
            return Pointer(member, self, start, pointer.dynamic, *strides)
        if not isinstance(type_, Array):
            return super().member(pointer, index)
        if isinstance(type_, Vector):
            return pointer.advanced(type_.element, index, pointer.row_stride)
        if not isinstance(type_, Matrix):
            return pointer.advanced(type_.element, index, words_of(type_.stride, "ArrayStride"))
        if pointer.column_stride is None:
            raise Malformed("a matrix in a buffer needs the decoration MatrixStride")
        return pointer.advanced(type_.element, index, pointer.column_stride)

    def _runs(self, pointer: Pointer) -> Iterator[list[Pointer]]:
        """Its scalars in order. Those of a vector or a matrix share one test, and come together."""
        type_ = pointer.type
        if not isinstance(type_, Array | Struct):
            require(type_.kinds in ("u", "f"), "a buffer holds only integers and floats")
            yield [pointer]
        elif type_.size:
            count = type_.count if isinstance(type_, Array) else len(type_.members)
            members = (pointer.member(Literal.of("u", n)) for n in range(count))
            runs = [run for each in members for run in self._runs(each)]
            is_short = runs[-1][-1].offset - pointer.offset < _ZERO_WORDS
            if isinstance(type_, Vector | Matrix) and is_short:
                runs = [[each for run in runs for each in run]]
            yield from runs

    def load(self, pointer: Pointer) -> list[str]:
        parts = []
        for run in self._runs(pointer):
            words = self.code.let("const unsigned*", f"{self.buffer}.to_read({_span(run)})")
            for each in run:
                type_, at = C_TYPES[each.type.kinds], each.offset - run[0].offset
                read = (
                    f"constant<{type_}>" if self._is_constant else f"at<{self._qualifier}{type_}>"
                )
                parts.append(self.code.let(type_, f"{read}({words}, {at})"))
        return parts

    def store(self, pointer: Pointer, parts: Sequence[str], allowed: str) -> None:
        require(self._is_writable, "a uniform buffer or a push constant cannot be written")
        remaining = iter(parts)
        for run in self._runs(pointer):
            words = self.code.let("unsigned*", f"{self.buffer}.word({run[0].at()})")
            stores = (
                f"at<{self._qualifier}{C_TYPES[each.type.kinds]}>"
                f"({words}, {each.offset - run[0].offset}) = {next(remaining)}"
                for each in run
            )
            condition = all_of(allowed, f"{self.buffer}.has({_span(run)})")
            self.code.do(f"if ({condition}) {', '.join(stores)};")

    def word(self, pointer: Pointer) -> tuple[str, str]:
        if not self._is_writable:
            return super().word(pointer)
        return f"{self.buffer}.has({_span([pointer])})", f"{self.buffer}.word({pointer.at()})"


def all_of(*conditions: str) -> str:
    """An empty one holds."""
    return " & ".join(filter(None, conditions))


def words_of(bytes_: int | None, decoration: str) -> int:
    if bytes_ is None:
        raise Malformed(f"a type in a buffer lacks the decoration {decoration}")
    if bytes_ % 4:
        unsupported(f"{decoration} of {bytes_}, which is no multiple of 4")
    return bytes_ // 4


def _span(run: list[Pointer]) -> str:
    return f"{run[0].at()}, {max(each.offset for each in run) - run[0].offset + 1}"
