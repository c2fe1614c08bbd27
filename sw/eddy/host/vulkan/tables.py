"""The table of words through which shaders reach their resources. `compiler.spirv` defines it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from eddy.base.sizes import round_up
from eddy.compiler.spirv import Binding, Kind
from eddy.runtime import images
from eddy.runtime.allocator import Allocation
from eddy.runtime.driver import Driver
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT, Encoding

from .codes import DescriptorType as Type
from .codes import require
from .descriptors import Descriptor, DescriptorSet, Place
from .images import ImageView, Sampler
from .layouts import pack

_CHUNK_BYTES = 8192
_WRITTEN = {each for each in Type if each.name.startswith("STORAGE")}


class Bound(NamedTuple):
    """A descriptor set, with the offsets of its dynamic buffers."""

    set: DescriptorSet
    offsets: dict[Place, int]


class Arena:
    """Device memory for small things, which lasts as long as the arena."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._chunks: list[Allocation] = []
        self._next = self._end = 0
        self._constants: dict[bytes, int] = {}

    def variable(self, data: bytes) -> int:
        size = round_up(len(data), DESCRIPTOR_ALIGNMENT)
        if self._next + size > self._end:
            chunk = self._driver.allocator.low(max(size, _CHUNK_BYTES), "a draw's descriptors")
            self._chunks.append(chunk)
            self._next, self._end = chunk.address, chunk.address + chunk.size
        address, self._next = self._next, self._next + size
        self._driver.write(address, data)
        return address

    def constant(self, data: bytes) -> int:
        """Equal bytes are kept once, and so the caches keep them once too."""
        if data not in self._constants:
            self._constants[data] = self.variable(data)
        return self._constants[data]


class Table:
    """That of one draw or dispatch, at an `address` of the arena."""

    def __init__(
        self,
        arena: Arena,
        bindings: Sequence[Binding],
        sets: Mapping[int, Bound],
        push_constants: bytes,
    ) -> None:
        for each in bindings:
            require(
                each.set in sets, f"a shader uses descriptor set {each.set}, which is not bound"
            )
        self._arena, self._bindings, self._sets = arena, bindings, sets
        self._dummy = b""
        self.is_anisotropic = False
        """Whether any of its samplers is."""
        separate = (
            x for each in bindings if each.kind is Kind.SAMPLER for x in self._elements(each)
        )
        samplers = dict.fromkeys(each.sampler for each in separate if each.sampler)
        self._samplers = {sampler: number for number, sampler in enumerate(samplers)}
        self.address = self._store(push_constants)

    def _store(self, push_constants: bytes) -> int:
        table = bytearray(push_constants)
        for binding in sorted(self._bindings, key=lambda each: each.word):
            writes = self._sets[binding.set].set.layout.types.get(binding.binding) in _WRITTEN
            elements = self._elements(binding)
            words = [word for x in elements for word in self._words(binding.kind, x, writes)]
            table = table.ljust(4 * binding.word, b"\0") + pack("u32", *words)
        return self._arena.constant(bytes(table))

    def _elements(self, binding: Binding) -> Iterator[Descriptor]:
        bound = self._sets[binding.set]
        for element in range(binding.count):
            found = bound.set.descriptors.get(place := (binding.binding, element), Descriptor())
            yield found._replace(offset=found.offset + bound.offsets.get(place, 0))

    def _words(self, kind: Kind, element: Descriptor, writes: bool) -> Sequence[int]:
        if kind is Kind.BUFFER:
            if not element.buffer:
                return self._arena.constant(self._nothing()), 0
            return element.buffer.part(element.offset, element.size, writes)
        if kind is Kind.SAMPLER:
            return [
                DESCRIPTOR_ALIGNMENT * self._samplers[element.sampler] if element.sampler else 0
            ]
        samplers = [*self._samplers] if kind is Kind.SAMPLED_IMAGE else [element.sampler]
        described = (self._describe(element, each, writes) for each in samplers or [None])
        return [self._arena.constant(b"".join(described))]

    def _describe(self, element: Descriptor, sampler: Sampler | None, writes: bool) -> bytes:
        if sampler and isinstance(element.view, ImageView):
            self.is_anisotropic |= bool(sampler.is_anisotropic)
            return sampler.describe(element.view)
        if element.view:
            return images.describe(element.view.texels(writes), images.Sampler())
        return self._nothing()

    def _nothing(self) -> bytes:
        """The descriptor of one texel, which stands in for those that were never written."""
        if not self._dummy:
            texel = images.Image(self._arena.variable(bytes(16)), images.Format(Encoding.UINT32), 1)
            self._dummy = images.describe(texel, images.Sampler())
        return self._dummy
