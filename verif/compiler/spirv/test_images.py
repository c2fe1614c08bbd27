"""Images in compute shaders. `test_stages` has the implicit levels of detail."""

import numpy as np
import pytest

from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Addressing, Encoding, Shape
from verif.compiler.spirv.textures import Texture, sampler
from verif.compiler.spirv.tools import dispatch, glsl

pytestmark = pytest.mark.slow

THREADS = 64
LESS, GREATER_OR_EQUAL = 1, 6
SAMPLERS = {
    "wrap": sampler(Addressing.WRAP, bias=0.25),
    "mirror": sampler(Addressing.MIRROR, levels_linear=False, least_detail=0.25, most_detail=2),
    "border": sampler(Addressing.BORDER, magnify_linear=False, border=(1, 0, 0.5, 1)),
    "nearest": sampler(linear=False),
}


def check(device, rng, declarations, given, table):
    """`table` has expressions of `p`, `q` and `d`, and functions of the same for their values.

    `p` is a place in and around the image, `q` a small step, and `d` a level of detail.
    """
    p = rng.uniform(-1.5, 2.5, (THREADS, 4))
    cases = np.stack([p, rng.uniform(-0.4, 0.4, p.shape), rng.uniform(-1, 3.5, p.shape)], 1)
    cases, out = cases.astype(np.float32), np.zeros((THREADS, len(table), 4), np.float32)
    stores = "".join(f"y[i][{n}] = vec4({each});\n" for n, each in enumerate(table))
    source = f"""
        layout(local_size_x = {THREADS}) in;
        layout(binding = 8) readonly buffer X {{ vec4 x[][3]; }};
        layout(binding = 9) buffer Y {{ vec4 y[][{len(table)}]; }};
        {"".join(f"layout(binding = {n}) uniform {x};" for n, x in enumerate(declarations))}
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            vec4 p = x[i][0], q = x[i][1];
            float d = x[i][2].x;
            {stores}
        }}"""
    dispatch(device, glsl(source), {**dict(enumerate(given)), 8: cases, 9: out})
    for n, (text, function) in enumerate(table.items()):
        wanted = [np.broadcast_to(function(p, q, d[0]), 4) for p, q, d in cases.astype(float)]
        # The unit's weights have 8 bits.
        np.testing.assert_allclose(out[:, n], wanted, atol=0.01, err_msg=text)


@pytest.mark.parametrize("s", SAMPLERS.values(), ids=SAMPLERS)
def test_planes_are_sampled_as_vulkan_says(device, rng, s):
    flat, layers = Texture(device, rng, (12, 7), 4), Texture(device, rng, (8, 8, 3), 3)
    offsets = [(1, 2), (-3, 0), (7, -8), (0, 0)]
    table = {
        "textureLod(flat_, p.xy, d)": lambda p, q, d: flat.sample(s, p[:2], d),
        "textureLod(flat_, p.xy, d).g": lambda p, q, d: flat.sample(s, p[:2], d)[1],
        "textureGrad(flat_, p.xy, q.xy, q.zw)": lambda p, q, d: flat.sample(
            s, p[:2], flat.detail(p, q[:2], q[2:])
        ),
        "textureProjLod(flat_, vec3(p.xy, 2 + q.x), d)": lambda p, q, d: flat.sample(
            s, p[:2] / (2 + q[0]), d
        ),
        "textureLodOffset(layers, p.xyz, d, ivec2(-3, 2))": lambda p, q, d: layers.sample(
            s, p[:2], d, p[2], (-3, 2)
        ),
        "textureGather(layers, p.xyz, 2)": lambda p, q, d: layers.gather(s, p[:2], p[2])[:, 2],
        "textureGatherOffset(flat_, p.xy, ivec2(q * 20))": lambda p, q, d: flat.gather(
            s, p[:2], 0, np.trunc(q[:2] * 20)
        )[:, 0],
        f"textureGatherOffsets(flat_, p.xy, ivec2[]({', '.join(f'ivec2{x}' for x in offsets)}))": (
            lambda p, q, d: [flat.gather(s, p[:2], 0, each)[3, 0] for each in offsets]
        ),
        "textureLodOffset(shadow, vec3(p.xy, q.x + 0.5), d, ivec2(1, 0))": lambda p, q, d: (
            flat.sample(s, p[:2], d, 0, (1, 0), lambda texel: q[0] + 0.5 < texel[0])
        ),
        "textureGather(shadow, p.xy, q.x + 0.5)": lambda p, q, d: (
            q[0] + 0.5 < flat.gather(s, p[:2])[:, 0]
        ),
    }
    declarations = "sampler2D flat_", "sampler2DArray layers", "sampler2DShadow shadow"
    check(device, rng, declarations, [x.descriptor(s, LESS) for x in (flat, layers, flat)], table)


@pytest.mark.parametrize("s", SAMPLERS.values(), ids=SAMPLERS)
def test_lines_and_volumes_are_sampled_as_vulkan_says(device, rng, s):
    lines = Texture(device, rng, (16, 1, 3), 3, Shape.LINE)
    volume = Texture(device, rng, (8, 4, 6), 3, Shape.VOLUME)
    table = {
        "textureGrad(lines, p.xy, q.x, q.y)": lambda p, q, d: lines.sample(
            s, p[:1], lines.detail(p, q[:1], q[1:2]), p[1]
        ),
        "textureGrad(volume, p.xyz, q.xyz, q.wzx)": lambda p, q, d: volume.sample(
            s, p[:3], volume.detail(p, q[:3], q[[3, 2, 0]])
        ),
        "textureLodOffset(volume, p.xyz, d, ivec3(1, -1, 2))": lambda p, q, d: volume.sample(
            s, p[:3], d, 0, (1, -1, 2)
        ),
    }
    given = [lines.descriptor(s), volume.descriptor(s)]
    check(device, rng, ("sampler1DArray lines", "sampler3D volume"), given, table)


@pytest.mark.parametrize("s", [sampler(), sampler(linear=False)], ids=["linear", "nearest"])
def test_cubes_are_filtered_across_their_edges(device, rng, s):
    """They are so small that most footprints cross an edge, and many a corner."""
    cube = Texture(device, rng, (8, 8, 6), 4, is_cube=True)
    cubes = Texture(device, rng, (3, 3, 18), is_cube=True)
    table = {
        "textureLod(cube, q.xyz, d)": lambda p, q, d: cube.sample(s, q[:3], d),
        "textureGrad(cube, q.xyz, p.xyz / 20, p.wzx / 20)": lambda p, q, d: cube.sample(
            s, q[:3], cube.detail(q[:3], p[:3] / 20, p[[3, 2, 0]] / 20)
        ),
        "textureLod(cubes, vec4(q.xyz, d), 0)": lambda p, q, d: cubes.sample(s, q[:3], 0, d),
        "textureGather(cube, vec3(q.x, 0.4, q.z / 2), 1)": lambda p, q, d: cube.gather(
            s, np.array([q[0], 0.4, q[2] / 2])
        )[:, 1],
        "texture(shadow, vec4(q.x, q.y / 2, -0.4, 0), 0.5)": lambda p, q, d: cubes.sample(
            s, np.array([q[0], q[1] / 2, -0.4]), 0, change=lambda texel: texel[0] <= 0.5
        ),
        "textureSize(cubes, 0), textureQueryLevels(cube)": lambda p, q, d: [3, 3, 3, 4],
    }
    declarations = "samplerCube cube", "samplerCubeArray cubes", "samplerCubeArrayShadow shadow"
    given = [each.descriptor(s, GREATER_OR_EQUAL) for each in (cube, cubes, cubes)]
    check(device, rng, declarations, given, table)


def test_fetches_queries_and_separate_samplers(device, rng):
    first, second = (Texture(device, rng, (12, 6, 2), 3) for _ in range(2))
    row, volume = (
        Texture(device, rng, (9,), 1, Shape.LINE),
        Texture(device, rng, (8, 4, 6), 2, Shape.VOLUME),
    )
    numbers = device.asarray(np.int8([[-5, 7]]))
    integers = describe(Image(numbers.ptr, Format(Encoding.SINT8, 2), 1), Sampler(normalised=True))
    samplers = SAMPLERS["nearest"], SAMPLERS["wrap"]
    rows = [b"".join(map(each.descriptor, samplers)) for each in (first, second)]

    def fetched(texels, *index):
        index = tuple(map(int, index))
        return (
            texels[index]
            if all(0 <= x < n for x, n in zip(index, texels.shape, strict=False))
            else 0
        )

    image = "sampler2DArray(images[int(d > 1)], samplers[int(q.x > 0)])"
    table = {
        f"textureLod({image}, p.xyz, 1)": lambda p, q, d: [first, second][int(d > 1)].sample(
            samplers[int(q[0] > 0)], p[:2], 1, p[2]
        ),
        f"texelFetchOffset({image}, ivec3(p * 2), 1, ivec2(1, 0))": lambda p, q, d: fetched(
            [first, second][int(d > 1)].levels[1], p[2] * 2, p[1] * 2, int(p[0] * 2) + 1
        ),
        f"textureSize({image}, 2), 0": lambda p, q, d: [3, 1, 2, 0],
        "texelFetch(row, int(p.x * 5))": lambda p, q, d: fetched(row.levels[0], 0, 0, p[0] * 5),
        "texelFetch(volume, ivec3(p * 2), 0)": lambda p, q, d: fetched(
            volume.levels[0], *p[2::-1] * 2
        ),
        "textureSize(volume, 1), textureSize(row)": lambda p, q, d: [4, 2, 3, 9],
        "textureLod(integers, p.xy, 0)": lambda p, q, d: [-5, 7, 0, 1],
    }
    declarations = "texture2DArray images[2]", "sampler samplers[2]", "samplerBuffer row"
    given = [rows, [0, 1], row.descriptor(Sampler()), volume.descriptor(Sampler()), integers]
    check(device, rng, [*declarations, "sampler3D volume", "isampler2D integers"], given, table)


def test_storage_images_have_their_descriptors_format_and_bounds(device, rng):
    source = """
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0, rgba8) readonly uniform image2D bytes;
        layout(binding = 1, rgba32f) uniform image2D misdeclared;
        layout(binding = 2) writeonly uniform image1DArray undeclared;
        layout(binding = 3, r32i) uniform iimageBuffer counts;
        layout(binding = 4, rg16ui) uniform uimageCube faces;
        void main() {
            ivec2 at = ivec2(gl_LocalInvocationID) - 2;
            vec4 texel = imageLoad(bytes, at);
            imageStore(misdeclared, at, imageLoad(misdeclared, at) + texel);
            imageStore(undeclared, at, texel * imageSize(bytes).x);
            imageAtomicAdd(counts, at.x, at.y);
            imageStore(faces, ivec3(0, 0, at.x + 1), uvec4(at.x + 9, imageSize(faces).x, 0, 0));
        }"""
    given = rng.integers(0, 200, (3, 4, 4), np.uint8)
    formats = (
        (given, Format(Encoding.UNORM8), (4, 3), Shape.PLANE),
        (np.ones_like(given), Format(Encoding.UNORM8, 4, "2103"), (4, 3), Shape.PLANE),
        (np.zeros((3, 4), np.float16), Format(Encoding.FLOAT16, 1), (4, 1, 3), Shape.LINE),
        (np.zeros(3, np.int32), Format(Encoding.SINT32, 1), (3,), Shape.LINE),
        (np.zeros((6, 2), np.uint16), Format(Encoding.UINT16, 2), (1, 1, 6), Shape.PLANE),
    )
    # Each lies between two others of zeros.
    arrays = [device.asarray(np.stack([0 * x[0], x[0], 0 * x[0]])) for x in formats]
    descriptors = (
        describe(Image(array.ptr + texels.nbytes, format, *sides, shape=shape), Sampler())
        for array, (texels, format, sides, shape) in zip(arrays, formats, strict=True)
    )
    dispatch(device, glsl(source), dict(enumerate(descriptors)))
    _, misdeclared, undeclared, counts, faces = (each.get()[1] for each in arrays)
    assert not any(each.get()[::2].any() for each in arrays)
    assert misdeclared.tolist() == (given[..., [2, 1, 0, 3]] + 1).tolist()
    np.testing.assert_allclose(undeclared, given[..., 0] / 255 * 4, 1e-3)
    assert counts.tolist() == [sum(range(-2, 6))] * 3
    assert faces.tolist() == [[8 + n, 1] for n in range(6)]
