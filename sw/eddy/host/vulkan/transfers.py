"""The commands that copy and blit. A plain copy goes through the transport, as CUDA's do."""

from dataclasses import replace

from eddy.runtime import images
from eddy.runtime.arguments import Encoded
from eddy_arch.textures import Shape

from . import pixels
from .codes import Filter, ImageAspect, known, refuse_if, require
from .commands import Run, command
from .images import Image
from .layouts import Record, pack
from .memory import Buffer
from .pixels import Box

_IMAGES = "source:Image source_layout target:Image target_layout count"


@command("vkCmdCopyBuffer", "source:Buffer target:Buffer count regions:*BufferCopy[count]")
def copy_buffer(run: Run, source: Buffer, target: Buffer, regions: list[Record]) -> None:
    for start, to, size in regions:
        run.driver.copy(target.span(to, size, writes=True), source.span(start, size), size)


@command("vkCmdUpdateBuffer", "Buffer offset:u64 size:u64 data:*char[size]")
def update_buffer(run: Run, buffer: Buffer, offset: int, data: bytes) -> None:
    run.driver.write(buffer.span(offset, len(data), writes=True), data)


def _sides(image: Image, layers: images.Image, extent: Record) -> tuple[int, int, int]:
    """Layers count as slices."""
    width, height, depth = extent
    return width, height, depth if image.shape is Shape.VOLUME else layers.depth


def _copy_between(run: Run, image: Image, buffer: Buffer, region: Record, to_image: bool) -> None:
    aspect = image.aspects(region.imageSubresource.aspectMask)[0]
    layers = image.texels(aspect, region.imageSubresource, writes=to_image)
    width, height, depth = sides = _sides(image, layers, region.imageExtent)
    in_image = Box.of(layers, region.imageOffset, sides)
    if not (width and height and depth):
        return
    row_pitch = (region.bufferRowLength or width) * in_image.bytes
    slice_pitch = (region.bufferImageHeight or height) * row_pitch
    size = (depth - 1) * slice_pitch + (height - 1) * row_pitch + width * in_image.bytes
    address = buffer.span(region.bufferOffset, size, writes=not to_image)
    # The pitch along a side of one is never used, and may be too large for a kernel's word.
    in_buffer = Box(address, min(row_pitch, size), min(slice_pitch, size), in_image.bytes, sides)
    target, source = (in_image, in_buffer) if to_image else (in_buffer, in_image)
    if aspect is ImageAspect.DEPTH and image.format.has_24_bits:
        pixels.convert_depth(run.gpu, target, source, to_float=to_image)
    else:
        pixels.copy(run.driver, target, source)


@command("vkCmdCopyBufferToImage", "Buffer Image layout count regions:*BufferImageCopy[count]")
def copy_to_image(run: Run, buffer: Buffer, image: Image, regions: list[Record]) -> None:
    for each in regions:
        _copy_between(run, image, buffer, each, to_image=True)


@command("vkCmdCopyImageToBuffer", "Image layout Buffer count regions:*BufferImageCopy[count]")
def copy_to_buffer(run: Run, image: Image, buffer: Buffer, regions: list[Record]) -> None:
    for each in regions:
        _copy_between(run, image, buffer, each, to_image=False)


def _planes(
    target: Image, source: Image, region: Record
) -> list[tuple[images.Image, images.Image]]:
    """Those of the target and the source, for each aspect of a region."""
    return [
        (
            target.texels(target.aspects(aspect)[0], region.dstSubresource, writes=True),
            source.texels(aspect, region.srcSubresource),
        )
        for aspect in source.aspects(region.srcSubresource.aspectMask)
    ]


@command("vkCmdCopyImage", f"{_IMAGES} regions:*ImageCopy[count]")
def copy_image(run: Run, source: Image, target: Image, regions: list[Record]) -> None:
    for region in regions:
        for to, start in _planes(target, source, region):
            is_alike = to.format.bytes == start.format.bytes
            require(is_alike, f"{source.format.name} and {target.format.name} differ in size")
            sides = _sides(source, start, region.extent)
            boxes = Box.of(to, region.dstOffset, sides), Box.of(start, region.srcOffset, sides)
            pixels.copy(run.driver, *boxes)


@command("vkCmdBlitImage", f"{_IMAGES} regions:*ImageBlit[count] filter")
def blit(run: Run, source: Image, target: Image, regions: list[Record], filter: int) -> None:
    images.require_textures(run.gpu.config)
    is_linear = known(Filter, filter) is Filter.LINEAR
    sampler = images.Sampler(magnify_linear=is_linear, minify_linear=is_linear)
    for region in regions:
        for to, start in _planes(target, source, region):
            spans = _spans(to, region.dstOffsets), _spans(start, region.srcOffsets)
            first, sides = [min(x) for x in spans[0]], [abs(b - a) for a, b in spans[0]]
            Box.of(to, first, sides)
            if not all(sides):
                continue
            axes = [*zip(*spans, strict=True)]
            steps = [(d - c) / (b - a) for (a, b), (c, d) in axes]
            starts = [c + (min(a, b) + 0.5 - a) * (d - c) / (b - a) for (a, b), (c, d) in axes]
            scaling = Encoded(pack("i32", *first, sides[0]) + pack("f32", *starts, *steps))
            # With a filter, the descriptor of the target names its true encoding.
            descriptors = (
                images.describe(to, replace(sampler, magnify_linear=True)),
                images.describe(start, sampler),
            )
            given = *map(run.arena.constant, descriptors), scaling, start.shape is Shape.VOLUME
            pixels.launch(run.gpu, "blit.cu", "blit", sides, *given)


def _spans(image: images.Image, corners: list[Record]) -> list[tuple[int, int]]:
    """From where to where a blit runs along each axis. One that runs backwards mirrors."""
    x, y, z = zip(*corners, strict=True)
    return [x, y, z if image.shape is Shape.VOLUME else (0, image.depth)]


@command("vkCmdResolveImage", f"{_IMAGES} regions:ptr")
def resolve(run: Run) -> None:
    refuse_if(True, "multisampling")
