"""The texture unit and the rasteriser in the whole GPU."""

from dataclasses import replace

import numpy as np
import pytest

import eddy
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy.verify.checks import runner
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.generator import generate
from eddy_arch.textures import Encoding
from verif.fast.test_random import compare
from verif.tiers import WITH_GRAPHICS

DENSE = "texture", "raster", "branch", "alu", "access"
FETCH = """
    #include <eddy/images.h>
    __global__ void fetch(unsigned handle, unsigned* out) {
        out[threadIdx.x] = eddy::Image{handle}.fetch<1>(threadIdx.x).bits[0];
    }"""


@pytest.mark.slow
def test_the_fast_backend_gives_what_the_model_does(seed):
    compare(WITH_GRAPHICS, range(1000 * seed, 1000 * seed + 30), DENSE)


@pytest.mark.parametrize(
    ("config", "programs"),
    [
        pytest.param(WITH_GRAPHICS, 20, marks=pytest.mark.slow),
        pytest.param(
            replace(WITH_GRAPHICS, cores=2, l2_kib=1, simd_width=2, matrix_dim=0, bus_bytes=8),
            60,
            marks=pytest.mark.large,
        ),
    ],
)
def test_random_programs_agree_in_lockstep(config, programs, seed):
    for number in range(1000 * seed, 1000 * seed + programs):
        case = generate(config, number, DENSE, length=6)
        assert runner.failure_of(case, Hardware(config)) is None, f"seed {number}\n{case}"


@pytest.mark.slow
@pytest.mark.parametrize("queued", [False, True])
def test_each_launch_sees_the_texels_and_the_descriptor_that_came_before_it(queued):
    with eddy.Device("rtl", WITH_GRAPHICS, check=True) as dev:
        fetch, stream = dev.compile(FETCH).get_function("fetch"), eddy.Stream() if queued else None
        texels, handle, out = dev.zeros(16, np.uint32), dev.zeros(64, np.uint8), dev.zeros(8, "u4")
        for round in range(3):
            image = Image(texels.ptr + 4 * round, Format(Encoding.UINT32, 1), 8)
            handle.set(np.frombuffer(describe(image, Sampler()), np.uint8), stream)
            texels.set(values := np.arange(16, dtype=np.uint32) + 100 * round, stream)
            fetch(1, 8, (handle.ptr, out), stream=stream)
            assert (out.get(stream) == values[round : round + 8]).all()


def test_a_gpu_with_no_texture_unit_says_which_field_it_lacks(model):
    with pytest.raises(eddy.CompileError, match="texture_width"):
        model.compile(FETCH)
