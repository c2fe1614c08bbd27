"""Shader modules, and their translation for one stage of a pipeline."""

from collections.abc import Callable
from functools import cache, partial

from eddy.compiler import spirv
from eddy.compiler.spirv import Kind
from eddy.runtime.images import require_textures

from .codes import DescriptorType as Type
from .codes import Refusal, Result, require
from .descriptors import BUFFERS, SAMPLERS, TEXEL_BUFFERS, PipelineLayout
from .devices import Device
from .entry import created, entry
from .instances import CACHE_UUID
from .layouts import Record, pack, size_of
from .limits import MAX_DESCRIPTORS
from .session import Object, Session

_SERVED_BY = {
    Kind.BUFFER: BUFFERS,
    Kind.COMBINED: (Type.COMBINED_IMAGE_SAMPLER, *TEXEL_BUFFERS),
    Kind.IMAGE: (Type.STORAGE_IMAGE, Type.INPUT_ATTACHMENT, *TEXEL_BUFFERS),
    Kind.SAMPLED_IMAGE: (Type.SAMPLED_IMAGE, Type.COMBINED_IMAGE_SAMPLER),
    Kind.SAMPLER: SAMPLERS,
}


@created
class ShaderModule(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        self.code = spirv.parse(info.pCode)


def translator(
    info: Record, stage: spirv.Stage, layout: PipelineLayout, first_word: int = spirv.PUSH_WORDS
) -> Callable[[bool], spirv.Translation]:
    """Translates a `VkPipelineShaderStageCreateInfo`, for anisotropic samplers or not.

    The layout must have all that the shader uses.
    """
    constants, given = {}, info.pSpecializationInfo
    for number, offset, size in given.pMapEntries if given else ():
        require(
            offset + size <= given.dataSize, f"specialisation constant {number} is past its data"
        )
        constants[number] = given.pData[offset : offset + size]
    code, name = info.module.code, info.pName
    translate = cache(partial(spirv.translate, code, name, stage, constants, first_word))
    for each in translate(False).bindings:
        where = f"the {stage.name.lower()} shader's binding {each.binding} of set {each.set}"
        kind = (
            layout.sets[each.set].types.get(each.binding) if each.set < len(layout.sets) else None
        )
        if kind is None:
            raise Refusal(f"{where} is not in the pipeline's layout")
        require(kind in _SERVED_BY[each.kind], f"{where} cannot be a {kind.name}")
        require(each.count <= MAX_DESCRIPTORS, f"{where} has over {MAX_DESCRIPTORS:,} elements")
        if each.kind is not Kind.BUFFER:
            require_textures(layout.session.process.config)
    return translate


@created
class PipelineCache(Object):
    """It holds only a header, since Eddy's compiler keeps every kernel on disk anyway."""

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)


@entry("vkGetPipelineCacheData", "Device cache:PipelineCache size:ptr out:ptr")
def cache_data(session: Session, cache: PipelineCache, size: int, out: int) -> Result:
    kind = "PipelineCacheHeaderVersionOne"
    data = pack(kind, size_of(kind), 1, pipelineCacheUUID=CACHE_UUID)
    if out:
        data = data if session.read(size, "u64") >= len(data) else b""
        session.memory.write(out, data)
    session.write(size, "u64", len(data))
    return Result.SUCCESS if data else Result.INCOMPLETE


@entry("vkMergePipelineCaches", "Device cache:PipelineCache count others:*PipelineCache[count]")
def merge_caches(cache: PipelineCache, others: list[PipelineCache]) -> None:
    """There is nothing in them to merge."""
