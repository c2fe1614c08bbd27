"""Pipelines. One for compute is compiled at once, and one for graphics when a subpass draws it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

from eddy import graphics
from eddy.compiler.spirv import Binding, Stage, Translation
from eddy.graphics import BlendOp, Compare, Factor, StencilOp
from eddy.graphics.state import MAX_BUFFERS
from eddy.runtime import Kernel

from .codes import (
    UNUSED,
    DynamicState,
    FormatFeature,
    ImageAspect,
    PipelineBindPoint,
    ShaderStage,
    known,
    refuse_if,
    require,
)
from .devices import Device
from .entry import destroyed, entry
from .formats import require_format
from .layouts import Record
from .limits import MAX_ATTRIBUTES
from .passes import rectangle
from .session import Object, Session
from .shaders import translator

State = dict[DynamicState, Any]
"""What a draw takes from its pipeline, or else from commands. Stencil has a value for each face."""

STENCIL_VALUES = {
    DynamicState.STENCIL_REFERENCE: "reference",
    DynamicState.STENCIL_COMPARE_MASK: "compareMask",
    DynamicState.STENCIL_WRITE_MASK: "writeMask",
}
"""In the order of `graphics.StencilValues`."""

# A pixel has one sample, which is covered if the first colour is more opaque than not.
_ALPHA_TO_COVERAGE = """
namespace own { %s }
template <class Stage> __device__ void shade(Stage& stage) {
    own::shade(stage);
    stage.discarded |= stage.colours[0][3] <= 0.5f;
}"""


class Pipeline(Object):
    bind_point: PipelineBindPoint
    bindings: list[Binding]


class ComputePipeline(Pipeline):
    bind_point = PipelineBindPoint.COMPUTE

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        shader, config = translator(info.stage, Stage.COMPUTE, info.layout)(False), device.config
        self.bindings, self.block = [*shader.bindings], shader.block
        refuse_if(
            math.prod(self.block) > config.threads,
            f"a workgroup of {self.block} on this device, which runs {config.threads} threads "
            f"({config.warps} warps x {config.lanes} lanes); raise warps or lanes with --set",
        )
        refuse_if(
            shader.shared_bytes > config.shared_bytes,
            f"{shader.shared_bytes:,} bytes of shared memory with shared_kib={config.shared_kib}",
        )
        module = device.gpu.compile(
            shader.prelude + shader.source, options=["-w", "--use_fast_math"]
        )
        self.kernel: Kernel = module.get_function("compute")


class GraphicsPipeline(Pipeline):
    bind_point = PipelineBindPoint.GRAPHICS

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        raster, assembly = info.pRasterizationState, info.pInputAssemblyState
        listed = info.pDynamicState.pDynamicStates if info.pDynamicState else ()
        self._dynamic = {known(DynamicState, each) for each in listed}
        self.fixed: State = {}
        self._tests_alpha = False
        self.has_fragments = not raster.rasterizerDiscardEnable and self._covers_samples(info)
        self.compiled = graphics.Pipeline(
            *self._shaders(info),
            tuple(self._attributes(info.pVertexInputState, device)),
            known(graphics.Topology, assembly.topology, "topology"),
            restarts=bool(assembly.primitiveRestartEnable),
            cull=graphics.Cull(raster.cullMode & 3),
            front_is_clockwise=bool(raster.frontFace),
            clamps_depth=bool(raster.depthClampEnable),
            fill=known(graphics.Fill, raster.polygonMode, "polygonMode"),
        )
        if self.has_fragments:
            self._take_rasterisation(raster, info.pViewportState)
            subpasses = info.renderPass.subpasses
            require(info.subpass < len(subpasses), f"the render pass has no subpass {info.subpass}")
            colours, depth, _ = subpasses[info.subpass]
            if depth != UNUSED and info.pDepthStencilState:
                self._take_tests(info.pDepthStencilState)
            if {*colours} - {UNUSED} and info.pColorBlendState:
                self._take_blending(info.pColorBlendState)

    @cached_property
    def anisotropic(self) -> graphics.Pipeline:
        """`compiled`, for a draw that has such a sampler."""
        fragment = self._fragment_shader(True) if self.compiled.fragment else None
        return replace(self.compiled, fragment=fragment)

    def _fragment_shader(self, is_anisotropic: bool) -> graphics.Shader:
        shader = _shader(self._fragment(is_anisotropic))
        if self._tests_alpha:
            return replace(shader, source=_ALPHA_TO_COVERAGE % shader.source, discards=True)
        return shader

    def _covers_samples(self, info: Record) -> bool:
        if not (given := info.pMultisampleState):
            return True
        samples = given.rasterizationSamples
        refuse_if(samples > 1, f"multisampling ({samples} samples a pixel)")
        refuse_if(given.alphaToOneEnable, "alphaToOne")
        self._tests_alpha = given.alphaToCoverageEnable
        return given.pSampleMask is None or bool(given.pSampleMask & 1)

    def _shaders(self, info: Record) -> tuple[graphics.Shader, graphics.Shader | None]:
        stages = {each.stage: each for each in info.pStages}
        for each in stages.keys() - {ShaderStage.VERTEX, ShaderStage.FRAGMENT}:
            refuse_if(True, f"a {ShaderStage(each).name or each} shader in a graphics pipeline")
        require(ShaderStage.VERTEX in stages, "a graphics pipeline needs a vertex shader")
        vertex = translator(stages[ShaderStage.VERTEX], Stage.VERTEX, info.layout)(False)
        self.bindings = [*vertex.bindings]
        if ShaderStage.FRAGMENT not in stages or not self.has_fragments:
            return _shader(vertex), None
        given = stages[ShaderStage.FRAGMENT]
        self._fragment = translator(given, Stage.FRAGMENT, info.layout, vertex.end_word)
        self.bindings += self._fragment(False).bindings
        return _shader(vertex), self._fragment_shader(False)

    @staticmethod
    def _attributes(given: Record, device: Device) -> Iterator[graphics.Attribute]:
        buffers = {each.binding: each for each in given.pVertexBindingDescriptions}
        for location, binding, format, offset in given.pVertexAttributeDescriptions:
            require(location < MAX_ATTRIBUTES, f"a vertex has locations up to {MAX_ATTRIBUTES - 1}")
            require(binding < MAX_BUFFERS, f"a vertex has bindings up to {MAX_BUFFERS - 1}")
            require(binding in buffers, f"the vertex binding {binding} is not described")
            stored = require_format(format, device.config, FormatFeature.VERTEX_BUFFER)
            _, stride, rate = buffers[binding]
            texel = stored.planes[ImageAspect.COLOR]
            yield graphics.Attribute(
                location, texel, binding, offset, stride, bool(rate), stored.is_scaled
            )

    def _fix(self, which: DynamicState, value: Callable[[], Any]) -> None:
        """The create info may have anything for state that is dynamic, so that is not read."""
        if which not in self._dynamic:
            self.fixed[which] = value()

    def _take_rasterisation(self, raster: Record, views: Record) -> None:
        refuse_if(max(views.viewportCount, views.scissorCount) > 1, "multiViewport")
        self._fix(DynamicState.VIEWPORT, lambda: graphics.Viewport(*views.pViewports))
        self._fix(DynamicState.SCISSOR, lambda: rectangle(views.pScissors))
        self._fix(DynamicState.LINE_WIDTH, lambda: raster.lineWidth)
        bias = raster.depthBiasConstantFactor, raster.depthBiasSlopeFactor, raster.depthBiasClamp
        self._fix(DynamicState.DEPTH_BIAS, lambda: graphics.DepthBias(*bias))
        if not raster.depthBiasEnable:
            self.fixed[DynamicState.DEPTH_BIAS] = graphics.DepthBias()

    def _take_tests(self, given: Record) -> None:
        refuse_if(given.depthBoundsTestEnable, "depthBounds")
        if given.depthTestEnable:
            test, writes = known(Compare, given.depthCompareOp), bool(given.depthWriteEnable)
            self.compiled = replace(self.compiled, depth_test=test, writes_depth=writes)
        if given.stencilTestEnable:
            faces = given.front, given.back
            self.compiled = replace(self.compiled, stencil=(_stencil(faces[0]), _stencil(faces[1])))
            for which, name in STENCIL_VALUES.items():
                if which not in self._dynamic:
                    self.fixed[which] = [getattr(face, name) for face in faces]

    def _take_blending(self, given: Record) -> None:
        refuse_if(given.logicOpEnable, "logicOp")
        self.compiled = replace(self.compiled, blends=tuple(map(_blend, given.pAttachments)))
        self._fix(DynamicState.BLEND_CONSTANTS, lambda: given.blendConstants)


def _shader(translation: Translation) -> graphics.Shader:
    names = (each.name for each in fields(graphics.Shader))
    return graphics.Shader(**{x: getattr(translation, x) for x in names if hasattr(translation, x)})


def _stencil(face: Record) -> graphics.Stencil:
    ops = (known(StencilOp, each) for each in (face.failOp, face.depthFailOp, face.passOp))
    return graphics.Stencil(known(Compare, face.compareOp), *ops)


def _blend(given: Record) -> graphics.Blend:
    def equation(source: int, target: int, op: int) -> tuple[Factor, Factor, BlendOp]:
        name = "blend factor"
        return known(Factor, source, name), known(Factor, target, name), known(BlendOp, op)

    is_enabled, *numbers, components = given
    if not is_enabled:
        return graphics.Blend(components=components)
    return graphics.Blend(equation(*numbers[:3]), equation(*numbers[3:]), components)


def _add_creation(noun: str, kind: Callable[[Device, Record], Pipeline]) -> None:
    infos = f"count infos:*{noun}PipelineCreateInfo[count]"

    @entry(f"vkCreate{noun}Pipelines", f"Device PipelineCache? {infos} allocator:ptr out:ptr")
    def create(session: Session, device: Device, infos: list[Record], out: int) -> None:
        session.write(out, "u64", *[0] * len(infos))
        pipelines = [kind(device, each) for each in infos]
        session.write(out, "u64", *(each.publish() for each in pipelines))


_add_creation("Compute", ComputePipeline)
_add_creation("Graphics", GraphicsPipeline)
destroyed("Pipeline")
