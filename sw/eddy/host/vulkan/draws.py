"""The commands that draw and dispatch, and those that set their state."""

from collections.abc import Iterator
from copy import copy
from typing import Any, TypeVar

from eddy import graphics
from eddy.runtime.arguments import Encoded

from .codes import DynamicState, PipelineBindPoint, Refusal, known, refuse_if, require
from .commands import Command, Run, command, recorded
from .descriptors import DescriptorSet
from .layouts import Record, pack, size_of, unpack
from .limits import PUSH_BYTES
from .memory import Buffer
from .passes import OpenPass, rectangle
from .pipelines import STENCIL_VALUES, ComputePipeline, GraphicsPipeline, Pipeline
from .tables import Bound, Table

Kind = TypeVar("Kind", bound=Pipeline)

_FIELDS = {
    DynamicState.VIEWPORT: "viewport",
    DynamicState.SCISSOR: "scissor",
    DynamicState.LINE_WIDTH: "line_width",
    DynamicState.DEPTH_BIAS: "depth_bias",
    DynamicState.BLEND_CONSTANTS: "blend_constant",
}
"""Those of `graphics.Draw`."""


@command("vkCmdBeginRenderPass", "info:*RenderPassBeginInfo contents")
def begin_pass(run: Run, info: Record) -> None:
    require(not run.open_pass, "the render pass before it has not ended")
    run.open_pass = OpenPass(run.device, info)


@command("vkCmdNextSubpass", "contents")
def next_subpass(run: Run) -> None:
    run.in_pass.next_subpass()


@command("vkCmdEndRenderPass")
def end_pass(run: Run) -> None:
    run.in_pass.flush(is_end=True)
    run.open_pass = None


@command("vkCmdBindPipeline", "point Pipeline")
def bind_pipeline(run: Run, pipeline: Pipeline) -> None:
    run.pipelines[pipeline.bind_point] = pipeline


@command(
    "vkCmdBindDescriptorSets",
    "point PipelineLayout first count sets:*DescriptorSet[count] dynamic offsets:*u32[dynamic]",
)
def bind_sets(
    run: Run, point: int, first: int, sets: list[DescriptorSet], offsets: list[int]
) -> None:
    needed, left = sum(len(each.layout.dynamic) for each in sets), iter(offsets)
    require(len(offsets) >= needed, f"the sets need {needed} dynamic offsets, not {len(offsets)}")
    for number, each in enumerate(sets, first):
        own = {place: next(left) for place in each.layout.dynamic}
        run.sets[known(PipelineBindPoint, point)][number] = Bound(each, own)


def _push_descriptors(run: Run, point: int, number: int, pushed: DescriptorSet) -> None:
    """Those that were pushed before stay, where these do not replace them."""
    sets, joined = run.sets[known(PipelineBindPoint, point)], copy(pushed)
    if number in sets:
        joined.descriptors = sets[number].set.descriptors | pushed.descriptors
    sets[number] = Bound(joined, {})


def _read_pushed(given: Record) -> list[Command]:
    require(given.number < len(given.layout.sets), f"the layout has no set {given.number}")
    pushed = DescriptorSet(given.layout, given.layout.sets[given.number])
    for each in given.writes:
        pushed.write(each)
    return [Command(_PUSH, _push_descriptors, [given.point, given.number, pushed])]


_PUSH = "vkCmdPushDescriptorSetKHR"
recorded(
    _PUSH,
    "point layout:PipelineLayout number count writes:*WriteDescriptorSet[count]",
    _read_pushed,
)


@command("vkCmdPushConstants", "PipelineLayout stages offset size data:*char[size]")
def push_constants(run: Run, offset: int, data: bytes) -> None:
    require(offset + len(data) <= PUSH_BYTES, f"there are {PUSH_BYTES} bytes of push constants")
    run.push_constants[offset : offset + len(data)] = data


@command("vkCmdBindVertexBuffers", "first count buffers:*Buffer[count] offsets:*u64[count]")
def bind_vertex_buffers(run: Run, first: int, buffers: list[Buffer], offsets: list[int]) -> None:
    run.vertex_buffers.update(enumerate(zip(buffers, offsets, strict=True), first))


@command("vkCmdBindIndexBuffer", "Buffer offset:u64 type")
def bind_indices(run: Run, buffer: Buffer, offset: int, type: int) -> None:
    refuse_if(type > 1, f"the indexType {type}")
    run.indices = lambda added: graphics.Indices(buffer.part(offset), 2 << type, added)


@command("vkCmdSetViewport", "first count viewport:*Viewport")
def set_viewport(run: Run, first: int, count: int, viewport: Record) -> None:
    refuse_if(first + count > 1, "multiViewport")
    run.dynamic[DynamicState.VIEWPORT] = graphics.Viewport(*viewport)


@command("vkCmdSetScissor", "first count scissor:*Rect2D")
def set_scissor(run: Run, first: int, count: int, scissor: Record) -> None:
    refuse_if(first + count > 1, "multiViewport")
    run.dynamic[DynamicState.SCISSOR] = rectangle(scissor)


@command("vkCmdSetLineWidth", "width:f32")
def set_line_width(run: Run, width: float) -> None:
    run.dynamic[DynamicState.LINE_WIDTH] = width


@command("vkCmdSetDepthBias", "constant,limit,slope:f32")
def set_depth_bias(run: Run, constant: float, slope: float, limit: float) -> None:
    run.dynamic[DynamicState.DEPTH_BIAS] = graphics.DepthBias(constant, slope, limit)


@command("vkCmdSetBlendConstants", "colour:*f32[4]")
def set_blend_constants(run: Run, colour: list[float]) -> None:
    run.dynamic[DynamicState.BLEND_CONSTANTS] = colour


@command("vkCmdSetDepthBounds", "least,most:f32")
def set_depth_bounds(run: Run) -> None:
    """No pipeline can enable their test."""


def _add_stencil_command(noun: str, which: DynamicState) -> None:
    @command(f"vkCmdSetStencil{noun}", "faces value")
    def set_stencil(run: Run, faces: int, value: int) -> None:
        before = enumerate(run.dynamic.get(which, (0, 0)))
        run.dynamic[which] = [value if faces >> face & 1 else old for face, old in before]


for _which, _name in STENCIL_VALUES.items():
    _add_stencil_command(_name[0].upper() + _name[1:], _which)


def _bound(run: Run, kind: type[Kind]) -> tuple[Kind, Table]:
    if not isinstance(pipeline := run.pipelines.get(kind.bind_point), kind):
        raise Refusal(f"no {kind.bind_point.name.lower()} pipeline is bound")
    sets = run.sets[kind.bind_point]
    return pipeline, Table(run.arena, pipeline.bindings, sets, bytes(run.push_constants))


def _vertex_buffers(run: Run, pipeline: graphics.Pipeline) -> list[graphics.Buffer]:
    used = {each.buffer for each in pipeline.attributes}
    buffers = [graphics.Buffer(0, 0)] * (max(used, default=-1) + 1)
    for number in used & run.vertex_buffers.keys():
        buffer, offset = run.vertex_buffers[number]
        buffers[number] = buffer.part(offset)
    return buffers


@command("vkCmdDraw", "count instances first first_instance")
def draw(run: Run, count: int, instances: int, first: int, first_instance: int) -> None:
    _draw(run, None, count, first, instances, first_instance)


@command("vkCmdDrawIndexed", "count instances first added:i32 first_instance")
def draw_indexed(
    run: Run, count: int, instances: int, first: int, added: int, first_instance: int
) -> None:
    if not run.indices:
        raise Refusal("no index buffer is bound")
    _draw(run, run.indices(added), count, first, instances, first_instance)


def _draw(run: Run, indices: graphics.Indices | None, *numbers: int) -> None:
    count, first, instances, first_instance = numbers
    open_pass, (pipeline, table) = run.in_pass, _bound(run, GraphicsPipeline)
    compiled = pipeline.anisotropic if table.is_anisotropic else pipeline.compiled
    state = run.dynamic | pipeline.fixed if pipeline.has_fragments else {}
    settings: dict[str, Any] = {name: state[x] for x, name in _FIELDS.items() if x in state}
    faces = zip(*(state.get(each, (0, 0)) for each in STENCIL_VALUES), strict=True)
    front, back = (graphics.StencilValues(*each) for each in faces)
    open_pass.add(
        graphics.Draw(
            *(compiled, count, first, instances, first_instance),
            *(_vertex_buffers(run, compiled), indices, table.address),
            stencil=(front, back),
            query=run.occlusion if pipeline.has_fragments else 0,
            **settings,
        )
    )


@command("vkCmdDispatch", "x y z")
def dispatch(run: Run, x: int, y: int, z: int) -> None:
    pipeline, table = _bound(run, ComputePipeline)
    if x and y and z:
        given = [Encoded(pack("u32", table.address))]
        pipeline.kernel((x, y, z), pipeline.block, given, 0, run.gpu.limit)


def _indirect(
    run: Run, kind: str, buffer: Buffer, offset: int, count: int = 1, stride: int = 0
) -> Iterator[Record]:
    """The host reads the numbers from the device, once the commands before have written them."""
    size = size_of(kind)
    require(count < 2 or stride >= size, f"the stride must be at least {size}, not {stride}")
    for number in range(count):
        data = run.driver.read(buffer.span(offset + number * stride, size), size)
        yield from unpack(kind, data, run.device.session)


@command("vkCmdDrawIndirect", "Buffer offset:u64 count stride")
def draw_indirect(run: Run, buffer: Buffer, offset: int, count: int, stride: int) -> None:
    for each in _indirect(run, "DrawIndirectCommand", buffer, offset, count, stride):
        draw(run, *each)


@command("vkCmdDrawIndexedIndirect", "Buffer offset:u64 count stride")
def draw_indexed_indirect(run: Run, buffer: Buffer, offset: int, count: int, stride: int) -> None:
    for each in _indirect(run, "DrawIndexedIndirectCommand", buffer, offset, count, stride):
        draw_indexed(run, *each)


@command("vkCmdDispatchIndirect", "Buffer offset:u64")
def dispatch_indirect(run: Run, buffer: Buffer, offset: int) -> None:
    for each in _indirect(run, "DispatchIndirectCommand", buffer, offset):
        dispatch(run, *each)
