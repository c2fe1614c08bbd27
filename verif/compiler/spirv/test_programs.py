"""Control flow, specialisation, the layouts of buffers, and the bounds of every memory."""

import struct

import numpy as np
import pytest

from eddy.compiler.spirv import Binding, Kind, Stage, parse, translate
from verif.compiler.spirv.tools import compute_module, dispatch, glsl, hlsl, optimised

pytestmark = pytest.mark.slow

BRANCHES = """
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Out { ivec4 results[]; };
    struct Pair { int count; float sum[2]; bool seen; };
    const int primes[] = {2, 3, 5, 7, 11};
    int calls = 100;

    int steps(int n) {
        calls++;
        for (int count = 0;; count++) {
            if (n == 1) return count;
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        }
    }
    void note(inout Pair pair, int n, out bool is_odd) {
        is_odd = n % 2 == 1;
        pair.count++, pair.sum[n % 2] += n, pair.seen = pair.seen || n == 7 && steps(n) > 3;
    }
    void main() {
        int i = int(gl_GlobalInvocationID.x), chosen = 0;
        switch (i % 7) {
        case 0: chosen += 1;
        case 3: chosen += 10; break;
        case 1: case 2: if (i > 20) break; chosen = primes[i % 5]; break;
        default: chosen = -1;
        }
        Pair pair = Pair(0, float[](0, 0), false);
        int n = 0;
        do {
            bool is_odd;
            if (n % 3 == 0) continue;
            note(pair, n, is_odd);
            if (is_odd && n > 18) break;
        } while (++n < i);
        results[i].xyz = ivec3(steps(i + 1), chosen, pair.count + 100 * pair.sum[1]);
        results[i].w = calls + 1000 * int(pair.seen);
    }"""


def branches_in_python(i):
    n, steps = i + 1, 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    chosen = {0: 11, 3: 10, **dict.fromkeys((1, 2), [2, 3, 5, 7, 11][i % 5] * (i <= 20))}
    noted = [n for n in range(min(i, 20)) if n % 3]
    odd = sum(n for n in noted if n % 2)
    return [steps, chosen.get(i % 7, -1), len(noted) + 100 * odd, 101 + 1001 * (7 in noted)]


@pytest.mark.parametrize(
    "build",
    [
        lambda: glsl(BRANCHES),
        lambda: optimised(glsl(BRANCHES)),
        lambda: glsl(BRANCHES, Stage.COMPUTE, "--target-env", "vulkan1.3", "-gVS"),
    ],
    ids=["plain", "optimised", "1.6 with debug information"],
)
def test_loops_switches_and_calls_run_as_in_python(device, build):
    out = np.zeros((32, 4), np.int32)
    dispatch(device, build(), {0: out})
    assert out.tolist() == [branches_in_python(i) for i in range(32)]


def test_the_phis_of_a_block_all_take_their_values_at_once(device):
    body = """
        OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %uint %u1 %entry %b %loop
        %b = OpPhi %uint %u2 %entry %a %loop
        %n = OpPhi %uint %u0 %entry %next %loop
        %next = OpIAdd %uint %n %u1
        %more = OpULessThan %bool %n %u3
        OpLoopMerge %after %loop None
        OpBranchConditional %more %loop %after
        %after = OpLabel
        %p = OpAccessChain %to_word %out %u0 %a
        OpStore %p %n"""
    out = np.zeros(3, np.uint32)
    dispatch(device, compute_module("", body), {0: out})
    assert out.tolist() == [0, 0, 3]  # After three swaps.


def test_specialisation_sets_lengths_and_the_block(device):
    source = """
        layout(local_size_x_id = 0, local_size_y = 2) in;
        layout(constant_id = 1) const int length = 2;
        layout(constant_id = 2) const float scale = 1;
        layout(constant_id = 3) const bool negates = false;
        layout(constant_id = 4) const int left_alone = -9;
        const int longer = negates ? length * 2 + left_alone / 4 : 1;
        layout(binding = 0) buffer Out { float y[]; };
        shared float all[gl_WorkGroupSize.x * 2][longer];
        void main() {
            uint i = gl_LocalInvocationIndex;
            all[i][longer - 1] = i;
            barrier();
            y[i] = all[all.length() - 1 - i][longer - 1] * scale + all[0].length();
        }"""
    constants = {0: struct.pack("I", 20), 1: struct.pack("i", 5), 2: struct.pack("f", 0.5)}
    out = np.zeros(40, np.float32)
    shader = dispatch(device, glsl(source), {0: out}, constants=constants | {3: b"\1\0\0\0"})
    assert (shader.block, shader.shared_bytes) == ((20, 2, 1), 40 * 8 * 4)
    assert out.tolist() == (np.arange(40)[::-1] * 0.5 + 8).tolist()


def test_ids_and_atomics_count_every_thread(device):
    source = """
        layout(local_size_x = 4, local_size_y = 3, local_size_z = 5) in;
        layout(binding = 0) buffer Out { int least; uint most, bits, winners, lock; uvec4 ids[]; };
        shared uint sum;
        void main() {
            uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, at = gl_GlobalInvocationID;
            uint i = (at.z * size.y + at.y) * size.x + at.x;
            if (gl_LocalInvocationIndex == 0) sum = 0;
            barrier();
            atomicAdd(sum, gl_LocalInvocationIndex);
            memoryBarrierShared(), barrier();
            ids[i] = uvec4(gl_WorkGroupID * 100 + gl_LocalInvocationID, sum);
            atomicMin(least, 7 - int(i)), atomicMax(most, i << 23), atomicXor(bits, i * i);
            if (atomicCompSwap(lock, 0, 9) == 0) atomicAdd(winners, 1);
        }"""
    out = np.zeros(8 + 4 * 360, np.uint32)
    dispatch(device, glsl(source), {0: out}, groups=(3, 2, 1))
    bits = np.bitwise_xor.reduce(np.arange(360) ** 2)
    assert out[:5].tolist() == [2**32 + 7 - 359, 359 << 23, bits, 1, 9]
    ids = [
        [x // 4 * 100 + x % 4, y // 3 * 100 + y % 3, z, 1770] for z, y, x in np.ndindex(5, 6, 12)
    ]
    assert out[8:].reshape(-1, 4).tolist() == ids


def test_buffers_have_the_layout_that_their_decorations_give(device):
    """Word n of the input is n, so the results are offsets by the rules std140 and std430."""
    source = """
        struct Inner { float a; vec3 b; float c[2]; };
        layout(binding = 0, std140) uniform In {
            float first; Inner inner[2]; layout(row_major) mat2x3 rows; mat3x2 columns;
        };
        layout(push_constant) uniform Push { layout(offset = 8) int one; vec2 pairs[2]; };
        layout(binding = 1, std430) buffer Out {
            Inner copy; layout(row_major) mat3x2 turned; vec4 picked; vec3 rest[];
        };
        void main() {
            copy = inner[one];
            turned = columns;
            picked = vec4(rows[one][2], inner[0].c[one], pairs[one].y, rest.length());
            rest[one] = rows[0];
        }"""
    out, push = np.full(37, -1, np.float32), struct.pack("8xi4x4f", 1, 0, 0, 0, 77)
    dispatch(device, glsl(source), {0: np.arange(60, dtype=np.float32), 1: out}, push=push)
    assert out[:12].tolist() == [20, -1, -1, -1, 24, 25, 26, 28, 32, -1, -1, -1]
    assert out[12:20].tolist() == [48, 52, 56, -1, 49, 53, 57, -1]
    assert out[20:32].tolist() == [45, 16, 77, 3, -1, -1, -1, -1, 36, 40, 44, -1]


def test_hlsl_runs_too(device):
    source = """
        struct Particle { float3 place; uint hits; };
        [[vk::binding(0)]] RWStructuredBuffer<Particle> particles;
        [[vk::binding(1)]] cbuffer Constants { float3x3 turn; };
        [numthreads(8, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            uint count, stride;
            particles.GetDimensions(count, stride);
            particles[id.x].place = mul(turn, particles[id.x].place);
            InterlockedAdd(particles[0].hits, count);
        }"""
    particles, turn = np.zeros((8, 4), np.float32), np.arange(12, dtype=np.float32).reshape(3, 4)
    particles[:, :3] = places = np.arange(24).reshape(8, 3)
    dispatch(device, hlsl(source), {0: particles, 1: turn})
    assert particles[:, :3].tolist() == (places @ turn[:, :3]).tolist()
    assert particles.view(np.uint32)[0, 3] == 64


INDICES = [0, 1, 2, 3, 4, 5, 64, 1000, 2**28, 2**30, 2**31 - 1, -1, -2, -4, -(2**31), -1000]


@pytest.mark.parametrize("bound", [0, 20, 56])
def test_an_index_out_of_range_reaches_nothing_past_a_buffers_size(device, bound):
    source = """
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Cases { ivec4 cases[]; };
        layout(binding = 1) uniform Read { ivec4 fixed_size[4]; };
        layout(binding = 2) buffer Written { ivec2 head; ivec2 pairs[]; };
        void main() {
            int i = cases[gl_LocalInvocationIndex].x;
            cases[gl_LocalInvocationIndex].yzw =
                ivec3(fixed_size[i].w, fixed_size[1].x, pairs.length());
            pairs[i] = ivec2(5), head.y = 5;
            atomicOr(pairs[i * 3].x, 5);
        }"""
    cases = np.repeat(np.int32(INDICES)[:, None], 4, 1)
    read, written = np.arange(1, 2000, dtype=np.int32), np.zeros(4000, np.int32)
    dispatch(device, glsl(source), {0: cases, 1: (read, bound), 2: (written, bound)})
    words = bound // 4
    assert set(cases[:, 1]) <= {0, *read[:words]}
    assert cases[:4, 1].tolist() == [x * (x <= words) for x in (4, 8, 12, 16)]
    assert set(map(tuple, cases[:, 2:])) == {(5 * (words > 4), max(words - 2, 0) // 2)}
    assert not written[words:].any()
    assert (written[1 : words & ~1] == 5).all()


def test_an_index_out_of_range_stays_inside_its_array(device):
    source = """
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Cases { int cases[16][8]; };
        layout(binding = 1) uniform Each { int value; } buffers[3];
        layout(binding = 2) uniform Secret { int secret; };
        layout(push_constant) uniform Push { int pushed[4]; };
        const int table[] = {7, 7, 7};
        shared int before[4], common_[4], after[4];
        struct Guarded { int before, middle[20], after; } guarded;
        void main() {
            uint t = gl_LocalInvocationIndex;
            int i = cases[t][0];
            before[t % 4] = after[t % 4] = guarded.before = guarded.after = secret;
            common_[t % 4] = 7;
            for (int n = 0; n < 20; n++) guarded.middle[n] = 7;
            ivec3 vector = ivec3(7);
            barrier();
            common_[i] = guarded.middle[i] = vector[i] = 7;
            barrier();
            cases[t] = int[](
                buffers[i].value, table[i], common_[-i], guarded.middle[-i], vector[-i],
                pushed[i], before[t % 4] + after[t % 4], guarded.before + guarded.after);
        }"""
    cases, sevens = np.repeat(np.int32(INDICES)[:, None], 8, 1), [np.int32([7]) for _ in range(3)]
    dispatch(
        device,
        glsl(source),
        {0: cases, 1: sevens, 2: np.int32([50])},
        push=np.full(64, 7, np.int32),
    )
    assert (cases[:, :5] == 7).all()
    assert set(cases[:, 5]) <= {0, 7}
    assert (cases[:, 6:] == 100).all()


def test_only_the_bindings_that_are_used_get_words():
    source = """
        layout(set = 2, binding = 5) buffer Out { vec4 y; } outs[3];
        layout(binding = 0) uniform Unused { vec4 unused; };
        layout(binding = 1) uniform texture2D images[2];
        layout(binding = 2) uniform sampler nearest;
        void main() { outs[1].y = textureLod(sampler2D(images[1], nearest), vec2(0), 0); }"""
    shader = translate(parse(glsl(source)), "main", Stage.COMPUTE, first_word=70)
    assert shader.bindings == (
        Binding(0, 1, Kind.SAMPLED_IMAGE, 2, 70),
        Binding(0, 2, Kind.SAMPLER, 1, 72),
        Binding(2, 5, Kind.BUFFER, 3, 73),
    )
    assert shader.end_word == 79
