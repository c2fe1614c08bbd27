"""The commands that clear: by a kernel outside a render pass, and by a draw inside one."""

from eddy import graphics
from eddy.graphics import Compare, StencilOp
from eddy.graphics.state import MAX_COLOURS

from . import pixels
from .codes import WHOLE_SIZE, ImageAspect, require
from .commands import Run, command
from .formats import clear_colour
from .images import Image
from .layouts import Record, pack
from .memory import Buffer, placed
from .passes import rectangle
from .pixels import Box

# One triangle covers the viewport. Its resources are a `VkClearValue`, which starts with the depth.
_COVER = graphics.Shader("""
template <class Stage> __device__ void shade(Stage& vertex) {
    vertex.position[0] = vertex.index == 1 ? 3 : -1;
    vertex.position[1] = vertex.index == 2 ? 3 : -1;
    vertex.position[2] = eddy::clamped(*vertex.template resources<float>(), 0, 1);
}""")
_PAINT = """
template <class Stage> __device__ void shade(Stage& fragment) {
    for (auto& colour : fragment.colours) colour = *fragment.template resources<eddy::Texel>();
}"""
_REPLACE = graphics.Stencil(success=StencilOp.REPLACE)
_RANGES = "count ranges:*ImageSubresourceRange[count]"


@command("vkCmdFillBuffer", "Buffer offset:u64 size:u64 word")
def fill_buffer(run: Run, buffer: Buffer, offset: int, size: int, word: int) -> None:
    size = max(0, buffer.size - offset) if size == WHOLE_SIZE else size
    require(offset % 4 == 0, f"the offset {offset:,} is no multiple of 4")
    row = Box(buffer.span(offset, size, writes=True), 0, 0, 4, (size // 4, 1, 1))
    pixels.fill(run.gpu, row, pack("u32", word))


@command("vkCmdClearColorImage", f"Image layout value:*char[16] {_RANGES}")
@command("vkCmdClearDepthStencilImage", f"Image layout value:*char[8] {_RANGES}")
def clear_image(run: Run, image: Image, value: bytes, ranges: list[Record]) -> None:
    for each in ranges:
        for aspect in image.aspects(each.aspectMask):
            format = image.planes[aspect].format
            texel = format.pack(clear_colour(value.ljust(16, b"\0"), aspect, format)).tobytes()
            for number in image.levels_of(each):
                level = image.level(aspect, number, each.baseArrayLayer, each.layerCount)
                pixels.fill(run.gpu, Box.of(placed(level, image.use(writes=True))), texel)


def _clearing_pipeline(attachment: Record) -> graphics.Pipeline:
    if attachment.aspectMask & ImageAspect.COLOR:
        number = attachment.colorAttachment
        require(number < MAX_COLOURS, f"there is no colour attachment {number}")
        return graphics.Pipeline(_COVER, graphics.Shader(_PAINT, colours=frozenset({number})))
    face = _REPLACE if attachment.aspectMask & ImageAspect.STENCIL else graphics.Stencil()
    writes = bool(attachment.aspectMask & ImageAspect.DEPTH)
    return graphics.Pipeline(
        _COVER, depth_test=Compare.ALWAYS, writes_depth=writes, stencil=(face, face)
    )


@command(
    "vkCmdClearAttachments",
    "count attachments:*ClearAttachment[count] area_count areas:*ClearRect[area_count]",
)
def clear_attachments(run: Run, attachments: list[Record], areas: list[Record]) -> None:
    for each in attachments:
        pipeline, value = _clearing_pipeline(each), each.clearValue.color
        resources, stencil = run.arena.constant(value), graphics.StencilValues(value[4])
        for rect, first, count in areas:
            draw = graphics.Draw(
                pipeline,
                3,
                resources=resources,
                scissor=rectangle(rect),
                stencil=(stencil, stencil),
            )
            for layer in run.in_pass.layers[first : first + count]:
                run.in_pass.add(draw, layer)
