"""The objects of `eddy.texture`, as the arguments for an OpenCL kernel's images and samplers."""

from weakref import WeakKeyDictionary

from eddy.base.errors import BadValue
from eddy.compiler import Kind, Parameter
from eddy.compiler.opencl.images import Sampling
from eddy_arch.textures import MAX_SIDE, Addressing, Shape

from .allocator import Allocation
from .images import Image, Sampler
from .opencl_images import NUMBERS, table_of
from .tasks import Action
from .texture_handles import Handle

_tables = WeakKeyDictionary[Handle, Allocation]()


def opencl_argument(parameter: Parameter, handle: Handle) -> int:
    """A `BadValue` says why it does not suit."""
    assert handle.description
    image, driver = handle.description.image, handle.driver
    if parameter.kind is Kind.SAMPLER:
        return _sampling(handle.description.sampler, image.shape + 1).offset
    if parameter.type_name.split()[-1] not in (types := _types(image)):
        raise BadValue(f"its texels suit {' or '.join(types)}")
    if image.format not in NUMBERS:
        raise BadValue("OpenCL 1.2 has no sRGB")
    if handle not in _tables:
        table = table_of(image)
        memory = driver.allocator.low(len(table), "an image's descriptors")
        driver.queue.execute(Action(lambda: driver.write(memory.address, table)), overtake=True)
        _tables[handle] = memory
    return driver.reveal(_tables[handle])


def _types(image: Image) -> list[str]:
    """One layer is as good as none."""
    if image.shape is Shape.VOLUME:
        return ["image3d_t"]
    is_single, can_be_sampled = image.depth == 1, image.width <= MAX_SIDE
    suits = {
        "": is_single and can_be_sampled,
        "_array": can_be_sampled,
        "_buffer": is_single and image.shape is Shape.LINE,
    }
    return [f"image{image.shape + 1}d{kind}_t" for kind in suits if suits[kind]]


def _sampling(sampler: Sampler, dimensions: int) -> Sampling:
    mode, *others = set(sampler.addressing[:dimensions])
    if others:
        raise BadValue("a sampler has one address mode; give the same for every axis")
    if mode is Addressing.BORDER and any(sampler.border):
        raise BadValue("a sampler has no border colour; leave out borderColors")
    return Sampling(sampler.magnify_linear, sampler.normalised, mode)
