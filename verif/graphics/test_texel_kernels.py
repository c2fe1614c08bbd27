"""`eddy::copy_texels_async` in whole kernels, against NumPy; and what its mistakes are told."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

import eddy
from eddy.runtime import images
from eddy.verify.checks import runner
from eddy.verify.functional.plan import SHARED_SAMPLER
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.generator import generate
from eddy_arch.faults import Fault
from eddy_arch.formats import Format
from eddy_arch.table import ISA
from eddy_arch.textures import Encoding
from verif.fast.test_random import compare
from verif.graphics.elements import converted, hard_floats
from verif.tiers import WITH_GRAPHICS

SOURCE = """#include <eddy/matrix.h>
#include <eddy/images.h>
using namespace eddy;
template <class T, int components> __device__ void window(T* out, unsigned texture, int4 at) {
    __shared__ T texels[5][24 * components];
    copy_texels_async<components>(tile(texels), texture, at.x, at.y, at.z, at.w);
    wait_copies();
    copy_async(tile(out, 5, 24 * components), tile(texels));
}
#define WINDOW(name, T, components) \\
    __global__ void name(void* out, unsigned texture, int x, int y, int layer, int level) \\
    { window<T, components>((T*)out, texture, {x, y, layer, level}); }
WINDOW(FP16, _Float16, 4) WINDOW(BF16, __bf16, 4) WINDOW(TF32, float, 2) WINDOW(INT8, int8_t, 1)

// Each block filters a row of 8 pixels with 3 x 3 x 4 weights, and samples beside the copy.
__global__ void convolve(float* out, unsigned texture, const _Float16* weights) {
    __shared__ _Float16 texels[3][10 * 4], w[36][8];
    __accumulator__ float sums[8][8];
    copy_async(tile(w), tile(weights, 36, 8));
    copy_texels_async(tile(texels), texture, -1, int(blockIdx.x) - 1);
    float red = Image{texture}.fetch<1>(threadIdx.x, blockIdx.x)[0];
    wait_copies();
    auto c = accumulators(sums);
    multiply(c, tile(texels[0], 8, 12, 4), tile(w[0], 12, 8));
    for (int row = 1; row < 3; row++)
        multiply_add(c, tile(texels[row], 8, 12, 4), tile(w[12 * row], 12, 8));
    wait_multiplies();
    for (int x = 0; x < 8; x++) out[(blockIdx.x * 8 + x) * 8 + threadIdx.x] = c.load(x, 0) + red;
}

__global__ void for_ever(unsigned texture) {
    __shared__ float texels[64];
    while (true) copy_texels_async(tile(texels, 20, 64, 0), texture, 0, 0);
}
"""
COMPONENTS = {Format.FP16: 4, Format.BF16: 4, Format.TF32: 2, Format.INT8: 1}
DENSE = "copy_texels", "texture", "copy", "multiply", "matrix_wait", "access"


@pytest.fixture(scope="module", params=["model", "fast", "rtl"])
def gpu(request):
    with eddy.Device(request.param, WITH_GRAPHICS, check=request.param == "rtl") as device:
        yield device


@pytest.fixture(scope="module")
def kernels(gpu):
    return gpu.compile(SOURCE)


def upload(gpu, texels, encoding, border=(0, 0, 0, 0), **fields):
    """The texture's descriptor, whose `ptr` is its handle, and the texels that it needs."""
    memory, fields = gpu.asarray(texels), {"width": texels.shape[-2], **fields}
    image = images.Image(memory.ptr, images.Format(encoding), height=texels.shape[-3], **fields)
    descriptor = images.describe(image, images.Sampler(border=border))
    return gpu.asarray(np.frombuffer(descriptor, np.uint8)), memory


def window(gpu, kernels, format, descriptor, *place):
    out = gpu.empty((5, 24, COMPONENTS[format]), f"u{format.bits // 8}")
    run = kernels.get_function(format.name)(1, 8, (out, descriptor.ptr, *place))
    assert run.counters["texture_lookups"] == 5 * 24
    return out.get()


@pytest.mark.slow
@pytest.mark.parametrize("format", COMPONENTS, ids=lambda each: each.name)
def test_a_window_is_converted_and_padded_with_the_border(gpu, kernels, format):
    words, border = hard_floats(3 * 21 * 4).reshape(3, 21, 4), (0.1, -2, 3, 7e4)
    descriptor, _texels = upload(gpu, words, Encoding.FLOAT32, border)
    expected = np.tile(np.float32(border).view(np.uint32), (5, 24, 1))
    for far in (-(2**15), 2**15 - 1):
        got = window(gpu, kernels, format, descriptor, far, far, 0, 0)
        np.testing.assert_array_equal(got, converted(expected, format)[..., : got.shape[2]])
    expected[1:4, 2:23] = words
    got = window(gpu, kernels, format, descriptor, -2, -1, 0, 0)
    np.testing.assert_array_equal(got, converted(expected, format)[..., : got.shape[2]])


@pytest.mark.slow
def test_a_copy_reads_the_layer_and_the_level_that_it_names(gpu, kernels):
    texels = np.random.default_rng(0).integers(-128, 128, (3, 4, 13, 4), np.int8)
    descriptor, _texels = upload(gpu, texels, Encoding.SINT8, width=8, depth=3, levels=2)
    expected = np.zeros((5, 24), np.int8)
    expected[:2, :4] = texels[2, :2, 9:, 0]  # Level 1 starts a texel after level 0 ends.
    got = window(gpu, kernels, Format.INT8, descriptor, 0, 0, 2, 1)
    np.testing.assert_array_equal(got[..., 0].view(np.int8), expected)


@pytest.mark.slow
def test_overlapping_rows_convolve_an_image_even_after_a_launch_that_timed_out(gpu, kernels):
    rng = np.random.default_rng(1)
    texels = rng.integers(256, size=(4, 8, 4), dtype=np.uint8)
    weights = rng.normal(size=(3, 3, 4, 8)).astype(np.float16)
    descriptor, _texels = upload(gpu, texels, Encoding.UNORM8)
    if gpu.cycles is not None:
        with pytest.raises(eddy.Error, match="did not finish"):
            kernels.get_function("for_ever")(1, 8, (descriptor.ptr,), 0, 2000)
    out = gpu.empty((4, 8, 8), np.float32)
    kernels.get_function("convolve")(4, 8, (out, descriptor.ptr, gpu.asarray(weights)))
    padded = np.pad((texels / 255).astype(np.float16).astype(float), [(1, 1), (1, 1), (0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    expected = np.einsum("yxcij,ijcf->yxf", patches, weights) + texels[:, None, :, 0] / 255
    np.testing.assert_allclose(out.get(), expected, atol=1e-4)


def mistake(gpu, statement):
    return gpu.compile(f"""#include <eddy/matrix.h>
using namespace eddy;
__global__ void mistake(float* x, unsigned texture, int one) {{
    __shared__ float s[2][8];
    {statement};
}}""").get_function("mistake")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("tile(s), texture + 4 * one, 0, 0", "must be a texture's handle"),
        ("tile(x, 2, 8), texture, 0, 0", "must be in shared memory"),
        ("tile(s[0], 2, 7 * one), texture, 0, 0", "a multiple of that number"),
        ("tile(s[0], 3 * one, 8), texture, 0, 0", "leaves the block's 64 bytes"),
        ("tile(s), texture, 0, one << 15", "from -32768 to 32767"),
    ],
)
def test_a_fault_says_what_is_wrong(gpu, arguments, words):
    descriptor, texels = upload(gpu, np.zeros((4, 4, 4), np.uint8), Encoding.UNORM8)
    with pytest.raises(eddy.KernelFault, match=words):
        mistake(gpu, f"copy_texels_async({arguments})")(
            1, 8, (texels.view(np.float32), descriptor.ptr, 1)
        )


@pytest.mark.parametrize(
    ("config", "target", "words"),
    [
        ("tiny", "tile(s)", "no texture unit"),
        (WITH_GRAPHICS, "tile((e4m3*)s, 2, 8)", "convert only"),
    ],
)
def test_what_the_device_cannot_do_does_not_compile(config, target, words):
    with eddy.Device("model", config) as gpu, pytest.raises(eddy.CompileError, match=words):
        mistake(gpu, f"copy_texels_async({target}, texture, 0, 0)")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("copy_texels_async(tile(s), texture, 0, 0); wait_copies(); x[0] = s[1][7]", None),
        ("copy_texels_async(tile(s), texture + 4096, 0, 0)", "outside every array"),
        ("copy_texels_async(tile(s[0], 1, 8), texture, 0, 0); x[0] = s[one][7]", "reads"),
    ],
)
def test_the_sanitizer_sees_the_descriptor_and_the_target(statement, words):
    with eddy.Device("model", WITH_GRAPHICS, sanitize=True) as gpu:
        descriptor, texels = upload(gpu, np.zeros((4, 4, 4), np.uint8), Encoding.UNORM8)
        with pytest.raises(eddy.Error, match=words) if words else nullcontext():
            mistake(gpu, statement)(1, 1, (texels.view(np.float32), descriptor.ptr, 1))


def programs(seed, count):
    return range(1000 * seed, 1000 * seed + count)


@pytest.mark.slow
def test_the_fast_backend_copies_and_faults_as_the_model_does(seed):
    assert Fault.NONE in compare(WITH_GRAPHICS, programs(seed, 20), DENSE)
    assert len(compare(WITH_GRAPHICS, programs(seed, 30), ["matrix_fault", "alu"])) > 1


@pytest.mark.slow
def test_random_programs_agree_in_lockstep_even_if_they_are_cut_short(seed):
    tally, focus = Counter(), [ISA["mcopy.tex"]]
    for number, how in zip(programs(seed, 8), [None, "abort"] * 4, strict=True):
        case = generate(WITH_GRAPHICS, number, DENSE, focus=focus, length=8)
        case = replace(case, interruption=how and (how, 1500 + 97 * (number % 8)))
        outcome = runner.run(case, Hardware(WITH_GRAPHICS))
        assert isinstance(outcome, Counter), f"seed {number}: {outcome}\n{case}"
        tally += outcome
    assert tally[f"matrix: {SHARED_SAMPLER}"]
