"""Whatever is wrong with a module, the answer is a `CompileError` that names it."""

import random
import struct

import pytest

from eddy.base.errors import CompileError
from eddy.compiler.spirv import Stage, parse, translate
from verif.compiler.spirv.test_programs import BRANCHES
from verif.compiler.spirv.tools import compute_module, glsl, optimised

HEADER = 0x0723_0203, 0x1_0000, 0, 10, 0


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "too short"),
        (b"#version 450\n", "13 bytes are no whole number of words"),
        (words(*HEADER)[::-1], "starts with 0x00000000"),
        (words(HEADER[0], 0x1_0700, 0, 1, 0), "version 1.7"),
        (words(*HEADER), "no entry point"),
        (words(*HEADER, 17), r"cannot have 0 words \(OpCapability at word 5\)"),
        (words(*HEADER, 9 << 16 | 17, 1), "cannot have 9 words"),
        (words(*HEADER, 1 << 16 | 17), "too few operands"),
        (words(*HEADER, 2 << 16 | 10, 0x4141_4141), "string has no end"),
        (words(*HEADER, 5 << 16 | 54, 1, 2, 0, 3), "ends inside a function"),
        (bytes((4 << 20) + 4), "at most 4,194,304 bytes"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_module_is_refused(data, cause):
    with pytest.raises(CompileError, match=cause):
        parse(data)


def calls(count, each):
    """Function n calls function n + 1 `each` times."""
    return "".join(
        f"%f{n} = OpFunction %void None %action %l{n} = OpLabel "
        + "".join(f"%c{n}_{k} = OpFunctionCall %void %f{n + 1} " for k in range(each * (n < count)))
        + "OpReturn OpFunctionEnd\n"
        for n in range(count + 1)
    )


CALL = "%x = OpFunctionCall %void %f0"
MALFORMED = {
    "%1?\\d+ is no value": ("", "%x = OpIAdd %uint %u1 %nowhere"),
    "must hold floats": ("", "%x = OpFAdd %float %u1 %u1"),
    "defined twice": ("", "!0x30001 %uint %u1"),
    "calls itself": ("", "%x = OpFunctionCall %void %main"),
    "no member 1 among 1": ("", "%x = OpAccessChain %to_word %out %u1"),
    "only a fragment shader": ("", "OpKill %next = OpLabel"),
    "not its loop's header": ("", "OpBranch %a %a = OpLabel OpBranch %a %b = OpLabel"),
    "does not dominate": (
        "%yes = OpConstantTrue %bool",
        """OpSelectionMerge %b None OpBranchConditional %yes %a %b
        %a = OpLabel %x = OpNot %uint %u1 OpBranch %b %b = OpLabel %y = OpNot %uint %x""",
    ),
    "not structured": (
        "",
        """OpBranch %a %a = OpLabel OpSelectionMerge %c None OpBranch %b
        %c = OpLabel OpBranch %b %b = OpLabel OpBranch %c %d = OpLabel""",
    ),
    "instruction OpEmitVertex": ("", "OpEmitVertex"),
    "capability Float64": ("OpCapability Float64", ""),
    "extension 'SPV_KHR_multiview'": ('OpExtension "SPV_KHR_multiview"', ""),
    "OpUndef of images, samplers": ("%s = OpTypeSampler", "%x = OpUndef %s"),
    "at most 16,384 scalars": (
        "%n = OpConstant %uint 2000000000 %a = OpTypeArray %uint %n %x = OpConstantNull %a",
        "",
    ),
    "at most 64 types inside": (
        "%t0 = OpTypeStruct "
        + " ".join(f"%t{n + 1} = OpTypeStruct %t{n} %t{n}" for n in range(99)),
        "",
    ),
    "at most 64 calls inside": (calls(70, 1), CALL),
    "at most 250,000 scalar operations": (calls(40, 2), CALL),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", MALFORMED)
def test_a_module_is_refused_by_its_cause(cause):
    data = compute_module(*MALFORMED[cause])
    with pytest.raises(CompileError, match=cause):
        translate(parse(data), "main", Stage.COMPUTE)


@pytest.mark.slow
def test_the_callers_mistakes_are_named():
    module = parse(glsl("layout(local_size_x_id = 3) in; void main() {}"))
    with pytest.raises(CompileError, match="no vertex shader 'main'"):
        translate(module, "main", Stage.VERTEX)
    with pytest.raises(CompileError, match="constant 3 takes 4 bytes, not 8"):
        translate(module, "main", Stage.COMPUTE, {3: bytes(8)})


@pytest.mark.slow
def test_no_text_of_a_module_reaches_its_code():
    data = glsl(
        "layout(binding = 0) buffer B { int secret; }; void main() { secret++; }",
        Stage.COMPUTE,
        "-g",
    )
    assert b"secret" in data
    shader = translate(parse(data), "main", Stage.COMPUTE)
    assert "secret" not in shader.prelude + shader.source


LIT = """
    layout(binding = 0) uniform U { mat3 turn; vec4 lights[2]; };
    layout(binding = 1) uniform texture2DArray layers[2];
    layout(binding = 2) uniform samplerShadow tester;
    layout(binding = 3, r32ui) uniform uimage2D counts;
    layout(constant_id = 0) const int count = 1;
    layout(location = 0) in Block { vec3 normal; flat int layer; };
    layout(location = 0) out vec4 colour;
    void main() {
        float sums[count + 1], whole;
        sums[layer] = modf(dot(inverse(turn) * normal, lights[layer].xyz), whole);
        if (fwidth(whole) > 1) discard;
        colour = textureGatherOffset(sampler2DArrayShadow(layers[layer], tester), normal,
                                     sums[0], ivec2(1));
        colour.x += texture(sampler2DArrayShadow(layers[0], tester), colour);
        gl_FragDepth = imageAtomicAdd(counts, imageSize(counts), packHalf2x16(colour.xy));
    }"""


def mutated(data, rng):
    numbers = list(struct.unpack(f"<{len(data) // 4}I", data))
    starts = [5]
    while (after := starts[-1] + (numbers[starts[-1]] >> 16)) < len(numbers):
        starts.append(after)
    start, other = rng.choice(starts), rng.choice(starts)
    end = start + (numbers[start] >> 16)
    at = rng.randrange(start, end)
    match rng.randrange(8):
        case 0:
            del numbers[start:end]
        case 1:
            numbers[other:other] = numbers[start:end]
        case 2:
            numbers[start] = numbers[start] & ~0xFFFF | rng.choice(
                [numbers[other] & 0xFFFF, rng.randrange(256)]
            )
        case 3:
            numbers[at] = rng.choice([0, 1, 2**31, 2**32 - 1, numbers[at] ^ 1 << rng.randrange(32)])
        case 4 if at > start:
            numbers[start] -= 1 << 16
            del numbers[at]
        case _:
            numbers[at] = rng.randrange(numbers[3])  # Another id.
    return words(*numbers)


@pytest.mark.slow
def test_a_mutated_module_is_translated_or_refused(seed):
    rng, outcomes = random.Random(seed), []
    originals = {
        glsl(BRANCHES): Stage.COMPUTE,
        optimised(glsl(BRANCHES)): Stage.COMPUTE,
        glsl(LIT, Stage.FRAGMENT): Stage.FRAGMENT,
    }
    for data, stage in [*originals.items()] * 500:
        try:
            outcomes.append(bool(translate(parse(mutated(data, rng)), "main", stage).source))
        except CompileError:
            outcomes.append(False)
    assert 0.1 < sum(outcomes) / len(outcomes) < 0.9
