"""Descriptor sets. They stay on the host: `tables` makes of them what a shader reads."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .codes import DescriptorType as Type
from .codes import known, refuse_if, require
from .devices import Device
from .entry import created, entry
from .images import ImageView, Sampler
from .layouts import Record
from .limits import MAX_DESCRIPTORS, MAX_SETS
from .memory import Buffer, BufferView
from .session import Object, Session

SAMPLERS = Type.SAMPLER, Type.COMBINED_IMAGE_SAMPLER
TEXEL_BUFFERS = Type.UNIFORM_TEXEL_BUFFER, Type.STORAGE_TEXEL_BUFFER
DYNAMIC = Type.UNIFORM_BUFFER_DYNAMIC, Type.STORAGE_BUFFER_DYNAMIC
BUFFERS = Type.UNIFORM_BUFFER, Type.STORAGE_BUFFER, *DYNAMIC
_PUSHED = 1  # A flag of a layout.

Place = tuple[int, int]
"""The number of a binding, and of an element in it."""


class Descriptor(NamedTuple):
    """It has the parts that its type needs, or none until it is written."""

    view: ImageView | BufferView | None = None
    sampler: Sampler | None = None
    buffer: Buffer | None = None
    offset: int = 0
    size: int = 0


@created
class DescriptorSetLayout(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        refuse_if(
            info.flags & ~_PUSHED, f"a descriptor set's layout with the flags {info.flags:#x}"
        )
        self.types: dict[int, Type] = {}
        self.immutable: dict[Place, Sampler] = {}
        self.places: list[Place] = []
        totals = Counter[Type]()
        for each in sorted(info.pBindings, key=lambda each: int(each.binding)):
            self.types[each.binding] = kind = known(Type, each.descriptorType)
            totals[kind] += each.descriptorCount
            is_few = totals[kind] <= MAX_DESCRIPTORS
            require(is_few, f"a set may have {MAX_DESCRIPTORS:,} descriptors of type {kind.name}")
            places = [(each.binding, element) for element in range(each.descriptorCount)]
            self.places += places
            if kind in SAMPLERS and each.pImmutableSamplers:
                self.immutable.update(zip(places, each.pImmutableSamplers, strict=True))
        self.dynamic = [each for each in self.places if self.types[each[0]] in DYNAMIC]
        self._numbers = {place: number for number, place in enumerate(self.places)}

    def run(self, binding: int, element: int, count: int) -> list[Place]:
        """An update that passes the end of a binding goes on in the next."""
        first = self._numbers.get((binding, 0), len(self.places)) + element
        fits = first + count <= len(self.places)
        require(
            fits, f"the set has no {count} descriptors from element {element} of binding {binding}"
        )
        return self.places[first : first + count]


@created
class PipelineLayout(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        require(info.setLayoutCount <= MAX_SETS, f"a pipeline may have {MAX_SETS} descriptor sets")
        self.sets: list[DescriptorSetLayout] = info.pSetLayouts


@created
class DescriptorPool(Object):
    """It never runs out."""

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)


class DescriptorSet(Object):
    def __init__(self, parent: Object, layout: DescriptorSetLayout) -> None:
        super().__init__(parent)
        self.layout = layout
        self.descriptors = {at: Descriptor(sampler=x) for at, x in layout.immutable.items()}

    def write(self, update: Record) -> None:
        places = self.layout.run(update.dstBinding, update.dstArrayElement, update.descriptorCount)
        self.descriptors.update(self._written(places, known(Type, update.descriptorType), update))

    def _written(
        self, places: list[Place], kind: Type, update: Record
    ) -> Iterator[tuple[Place, Descriptor]]:
        for n, place in enumerate(places):
            if kind in BUFFERS:
                yield place, Descriptor(None, None, *update.pBufferInfo[n])
            elif kind in TEXEL_BUFFERS:
                yield place, Descriptor(update.pTexelBufferView[n])
            else:
                info, sampler = update.pImageInfo[n], self.layout.immutable.get(place)
                view = None if kind is Type.SAMPLER else info.imageView
                yield (
                    place,
                    Descriptor(view, (sampler or info.sampler) if kind in SAMPLERS else None),
                )

    def copy(self, update: Record) -> None:
        count, source = update.descriptorCount, update.srcSet
        places = self.layout.run(update.dstBinding, update.dstArrayElement, count)
        origins = source.layout.run(update.srcBinding, update.srcArrayElement, count)
        for place, origin in zip(places, origins, strict=True):
            copied = source.descriptors.get(origin, Descriptor())
            sampler = self.layout.immutable.get(place, copied.sampler)
            self.descriptors[place] = copied._replace(sampler=sampler)


@entry("vkAllocateDescriptorSets", "Device info:*DescriptorSetAllocateInfo out:ptr")
def allocate(session: Session, info: Record, out: int) -> None:
    sets = [DescriptorSet(info.descriptorPool, each) for each in info.pSetLayouts]
    session.write(out, "u64", *(each.publish() for each in sets))


@entry("vkFreeDescriptorSets", "Device DescriptorPool count handles:*u64[count]")
def free(session: Session, handles: list[int]) -> None:
    for handle in filter(None, handles):
        session.look_up(handle, "DescriptorSet").destroy()


@entry("vkResetDescriptorPool", "Device pool:DescriptorPool flags")
def reset(pool: DescriptorPool) -> None:
    pool.destroy_children()


@entry(
    "vkUpdateDescriptorSets",
    "Device write_count writes:*WriteDescriptorSet[write_count] "
    "copy_count copies:*CopyDescriptorSet[copy_count]",
)
def update(writes: list[Record], copies: list[Record]) -> None:
    for each in writes:
        each.dstSet.write(each)
    for each in copies:
        each.dstSet.copy(each)
