"""The table of resources: a binding gets its words when the shader first uses it."""

from .binary import Decorations
from .code import Code
from .errors import Malformed, at_most, require, unsupported
from .interface import PUSH_WORDS, Binding, Kind
from .spaces import Buffer, Pointer, Space
from .types import Array, Image, SampledImage, Sampler, Struct, Type, innermost
from .values import Literal

MAX_DESCRIPTORS = 65536


class Resources:
    def __init__(self, code: Code, table: str, first_word: int) -> None:
        self.code = code
        self.table = code.declare("const unsigned*", f" = {table}")
        self.bindings: dict[tuple[int, int, Kind, int], Binding] = {}
        self.end_word = first_word
        self.rows: set[str] = set()
        """The names of the handles to which a sampler's distance may be added."""
        self._descriptors = 0

    def push_constants(self, type_: Type) -> Pointer:
        buffer = f"Buffer::at({self.table}, {PUSH_WORDS})"
        return Pointer(type_, Buffer(self.code, buffer, False, True, False))

    def bind(self, type_: Type, storage: str, decorations: Decorations) -> Pointer:
        element, count = innermost(type_)
        if not count:
            unsupported("runtime arrays of descriptors")
        require("Binding" in decorations, "a resource lacks the decoration Binding")
        kind = _kind(element, storage)
        key = decorations.get("DescriptorSet", 0), decorations["Binding"], kind, count
        if key not in self.bindings:
            self._descriptors += count
            at_most(self._descriptors, MAX_DESCRIPTORS, "descriptors")
            self.bindings[key] = Binding(*key, self.end_word)
            self.end_word += count * kind.words
        space = _Descriptors(self, kind, storage, decorations)
        return space.opened(Pointer(type_, space, self.bindings[key].word))


def _kind(type_: Type, storage: str) -> Kind:
    if storage != "UniformConstant":
        require(isinstance(type_, Struct), "a buffer must be a struct")
        return Kind.BUFFER
    if isinstance(type_, SampledImage):
        return Kind.COMBINED if type_.image.takes_a_sampler else Kind.IMAGE
    if isinstance(type_, Image):
        return Kind.SAMPLED_IMAGE if type_.takes_a_sampler else Kind.IMAGE
    if isinstance(type_, Sampler):
        return Kind.SAMPLER
    raise Malformed("a variable of UniformConstant must hold images or samplers")


class _Descriptors(Space):
    """One binding's words of the table."""

    def __init__(
        self, resources: Resources, kind: Kind, storage: str, decorations: Decorations
    ) -> None:
        super().__init__(resources.code)
        self._resources, self._kind = resources, kind
        self._storage, self._decorations = storage, decorations

    def member(self, pointer: Pointer, index: str) -> Pointer:
        array = pointer.type
        if not isinstance(array, Array):
            return super().member(pointer, index)
        stride = innermost(array.element)[1] * self._kind.words
        return self.opened(self._clamped(pointer, array, index, stride))

    def opened(self, pointer: Pointer) -> Pointer:
        """A pointer to a buffer's descriptor is one to its contents."""
        block = pointer.type
        if not isinstance(block, Struct):
            return pointer
        said = {*self._decorations, *block.of_any_member}
        is_storage = self._storage == "StorageBuffer" or "BufferBlock" in block.decorations
        # Another binding may write the memory of one that is only NonWritable.
        promises = {"NonWritable", "Restrict"} - set(self._decorations)
        self.code.spend(len(block.members))
        is_constant = not is_storage or all(promises <= set(x.decorations) for x in block.members)
        buffer = f"Buffer::bound({self._resources.table}, {pointer.at()})"
        is_volatile = bool(said & {"Volatile", "Coherent"})
        return Pointer(block, Buffer(self.code, buffer, is_storage, is_constant, is_volatile))

    def load(self, pointer: Pointer) -> list[str]:
        if self._kind is Kind.BUFFER:
            return super().load(pointer)
        (element, count), parts = innermost(pointer.type), []
        for n in range(count):
            word = f"constant<unsigned>({self._resources.table}, {pointer.at(n)})"
            parts.append(self.code.let("unsigned", word))
            if self._kind is Kind.SAMPLED_IMAGE:
                self._resources.rows.add(parts[-1])
            if isinstance(element, SampledImage):
                parts.append(Literal.of("u", 0))
        return parts
