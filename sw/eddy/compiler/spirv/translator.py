"""One entry point of a module, from its capabilities to the text of its function."""

from collections.abc import Mapping

from eddy.base.errors import CompileError

from . import algebra, composites, declarations, flow, images, memory  # noqa: F401
from .binary import Module
from .code import END
from .errors import Malformed, require, unsupported
from .grammar import BUILT_INS
from .interface import PUSH_WORDS, Stage, Translation
from .shader import Shader, Step
from .types import INTEGER, Type
from .values import known


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


CAPABILITIES = _names(
    """Matrix Shader ImageGatherExtended UniformBufferArrayDynamicIndexing
    SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing
    StorageImageArrayDynamicIndexing ImageCubeArray SampleRateShading InputAttachment MinLod
    Sampled1D Image1D SampledCubeArray SampledBuffer ImageBuffer StorageImageExtendedFormats
    ImageQuery DerivativeControl InterpolationFunction StorageImageReadWithoutFormat
    StorageImageWriteWithoutFormat ClipDistance DrawParameters DemoteToHelperInvocation"""
)
EXTENSIONS = _names(
    """SPV_KHR_storage_buffer_storage_class SPV_KHR_non_semantic_info SPV_KHR_shader_draw_parameters
    SPV_KHR_no_integer_wrap_decoration SPV_KHR_relaxed_extended_instruction
    SPV_KHR_terminate_invocation SPV_EXT_demote_to_helper_invocation SPV_GOOGLE_decorate_string
    SPV_GOOGLE_hlsl_functionality1 SPV_GOOGLE_user_type"""
)
_MODES = {
    *("OriginUpperLeft", "EarlyFragmentTests", "LocalSize", "LocalSizeId"),
    *("DepthReplacing", "DepthGreater", "DepthLess", "DepthUnchanged"),
}
_HEADS = {
    Stage.VERTEX: "template <class Stage> __device__ void shade(Stage& stage)",
    Stage.FRAGMENT: "template <class Stage> __device__ void shade(Stage& stage)",
    Stage.COMPUTE: "__global__ void compute(unsigned resources)",
}


def translate(
    module: Module,
    entry: str,
    stage: Stage,
    constants: Mapping[int, bytes] = {},
    first_word: int = PUSH_WORDS,
    is_anisotropic: bool = True,
) -> Translation:
    """`constants` has the bytes of each specialisation constant. Bindings start at `first_word`.

    The code is shorter if it need not heed a sampler that `is_anisotropic`.
    """
    function = _entry_point(module, entry, stage)
    modes = module.modes.get(function, {})
    shader = Shader(module, stage, constants, first_word)
    shader.is_anisotropic = is_anisotropic
    _declare(shader)
    block = _block(shader, modes) if stage is Stage.COMPUTE else (1, 1, 1)
    flow.call(shader, function, Type(), [])
    shader.code.place(END)
    shader.quads.finish()
    interface = shader.interface
    interface.finish()
    return Translation(
        f"{_HEADS[stage]} {{\n    using namespace eddy::spirv;\n{shader.code.text()}}}\n",
        "#include <eddy/spirv/shader.h>\n",
        varyings=interface.varyings,
        colours=frozenset(interface.colours),
        discards=shader.discards or "SampleMask" in interface.written_built_ins,
        writes_depth="FragDepth" in interface.written_built_ins,
        writes_memory=shader.writes_memory,
        tests_early="EarlyFragmentTests" in modes,
        clip_distances=interface.clip_distances,
        bindings=tuple(shader.resources.bindings.values()),
        end_word=shader.resources.end_word,
        block=block,
        shared_bytes=shader.shared_bytes,
    )


def _entry_point(module: Module, entry: str, stage: Stage) -> int:
    if (entry, stage.value) not in module.entries:
        raise CompileError(f"the SPIR-V module has no {stage.name.lower()} shader {entry!r}")
    function = module.entries[entry, stage.value]
    for what, given, supported in (
        ("capability {}", module.capabilities, CAPABILITIES),
        ("extension {!r:.80}", module.extensions, EXTENSIONS),
        ("execution mode {}", module.modes.get(function, {}), _MODES),
    ):
        for each in given:
            if each not in supported:
                unsupported(what.format(each))
    return function


def _declare(shader: Shader) -> None:
    shader.only_values = memory.only_values(shader.module)
    variables = []
    for each in shader.module.declarations:
        if each.name == "Variable":
            variables.append(each)
        elif each.name.startswith(("Type", "Constant", "SpecConstant", "Undef", "#")):
            shader.run(each)
        else:
            raise each.blamed(Malformed("it stands outside any function"))
    for each in variables:
        memory.declare_global(shader, each)
    for each in variables:
        if each.words[3:]:
            variable = Step(shader, each.name, each.words).pointer(1)
            memory.set_initial_value(shader, variable, each.word(3))


def _block(shader: Shader, modes: Mapping[str, tuple[int, ...]]) -> tuple[int, int, int]:
    """A constant that is the built-in WorkgroupSize overrides the execution modes."""
    sides = list(modes.get("LocalSize", ()))
    ids = Step(shader, "ExecutionModeId", modes.get("LocalSizeId", ()))
    parts = [ids.scalar(n, INTEGER) for n in range(len(ids.operands))]
    for id_ in list(shader.outermost.results):
        if BUILT_INS.get(shader.module.decorations(id_).get("BuiltIn", -1)) == "WorkgroupSize":
            parts = list(Step(shader, "Decorate", [id_]).parts(0, INTEGER))
    sides = [known(each, "the size of a workgroup") for each in parts] or sides
    require(
        len(sides) == 3 and all(sides), "a compute shader needs a size of three numbers above 0"
    )
    x, y, z = sides
    return x, y, z
