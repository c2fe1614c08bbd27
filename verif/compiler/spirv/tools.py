"""Makes SPIR-V with Khronos's tools, and runs it as a driver would."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from eddy.compiler.spirv import PUSH_WORDS, Kind, Stage, parse, translate
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

SUFFIXES = {Stage.VERTEX: "vert", Stage.FRAGMENT: "frag", Stage.COMPUTE: "comp"}


def _tool(command, given, suffix):
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, f"shader.{suffix}"), Path(folder, "result")
        source.write_bytes(given)
        done = subprocess.run([*command, source, "-o", result], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return result.read_bytes()


@cache
def glsl(text, stage=Stage.COMPUTE, *flags):
    return _tool(
        ["glslangValidator", "-V", *flags], f"#version 460\n{text}".encode(), SUFFIXES[stage]
    )


def hlsl(text, stage=Stage.COMPUTE):
    return _tool(["glslangValidator", "-V", "-D", "-e", "main"], text.encode(), SUFFIXES[stage])


def assemble(text):
    return _tool(["spirv-as", "--target-env", "spv1.0"], text.encode(), "spvasm")


def optimised(data):
    return _tool(["spirv-opt", "-O"], data, "spv")


def compute_module(declarations, body):
    """In assembly. `%out` is binding 0, an array of `%uint`, and `%u0` to `%u3` are constants."""
    return assemble(f"""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %words ArrayStride 4
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %block BufferBlock
        OpDecorate %out DescriptorSet 0
        OpDecorate %out Binding 0
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %to_block = OpTypePointer Uniform %block
        %to_word = OpTypePointer Uniform %uint
        %out = OpVariable %to_block Uniform
        {" ".join(f"%u{n} = OpConstant %uint {n}" for n in range(4))}
        {declarations}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd""")


class Resources:
    """The table of some bindings. `given` has, by binding, an element or a list of them.

    A buffer is a NumPy array, or one with the bytes of it that are bound. An image is its
    descriptors, and a sampler its number.
    """

    def __init__(self, device, bindings, given, push=b""):
        self._device, self._copies, self._kept = device, [], []
        words = np.zeros(PUSH_WORDS + sum(x.count * x.kind.words for x in bindings), np.uint32)
        words[:PUSH_WORDS] = np.frombuffer(bytes(push).ljust(4 * PUSH_WORDS, b"\0"), np.uint32)
        for each in bindings:
            elements = given[each.binding]
            elements = elements if isinstance(elements, list) else [elements]
            row = [word for x in elements for word in self._words(each.kind, x)]
            words[each.word : each.word + each.count * each.kind.words] = row
        self.address = self._place(words.tobytes())

    def _place(self, data):
        self._kept.append(self._device.asarray(np.frombuffer(data, np.uint8)))
        assert self._kept[-1].ptr % DESCRIPTOR_ALIGNMENT == 0
        return self._kept[-1].ptr % 2**32

    def _words(self, kind, element):
        if kind is Kind.SAMPLER:
            return [element * DESCRIPTOR_ALIGNMENT]
        if kind is not Kind.BUFFER:
            return [self._place(element)]
        array, size = element if isinstance(element, tuple) else (element, element.nbytes)
        self._copies.append((array, self._device.asarray(array)))
        return [self._copies[-1][1].ptr % 2**32, size]

    def copy_back(self):
        for array, copy in self._copies:
            array[...] = copy.get()


def dispatch(device, data, given, groups=1, push=b"", constants={}):  # noqa: B006
    """The buffers among `given` become what the shader leaves in them."""
    shader = translate(parse(data), "main", Stage.COMPUTE, constants)
    resources = Resources(device, shader.bindings, given, push)
    program = device.compile(shader.prelude + shader.source, options=["-w", "--use_fast_math"])
    program.get_function("compute")(groups, shader.block, (np.uint32(resources.address),))
    resources.copy_back()
    return shader
