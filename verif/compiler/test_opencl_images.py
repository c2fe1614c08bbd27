"""OpenCL's images and samplers in a launch from Python, which passes `eddy.texture`'s objects."""

import numpy as np
import pytest

import eddy
from eddy import texture

SOURCE = """kernel void k(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, how, convert_float2(at) + (float2)(1, 0.5f)));
}"""
BORDER, CLAMP = texture.cudaAddressModeBorder, texture.cudaAddressModeClamp


@pytest.fixture(scope="module")
def device():
    with eddy.Device("model", eddy.Config.preset("tiny", texture_width=1)) as opened:
        yield opened


def floats(device, *sides):
    channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, texture.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(channels, *sides, device=device)
    return texture.ResourceDescriptor(texture.cudaResourceTypeArray, cuArr=array)


def filtered(resource, modes=(BORDER, BORDER), **more):
    how = texture.TextureDescriptor(modes, texture.cudaFilterModeLinear, **more)
    return texture.TextureObject(resource, how)


@pytest.mark.parametrize("options", [[], ["-cl-opt-disable"]])
def test_a_texture_is_an_image_and_a_sampler_and_a_surface_an_image(device, options):
    source, target, pixels = floats(device, 3, 2), floats(device, 3, 2), np.zeros((2, 3), "f4")
    source.cuArr.copy_from(np.float32([[0, 10, 30], [2, 4, 8]]))
    k = device.compile(SOURCE, lang="opencl", options=options).get_function("k")
    k(1, (3, 2), (filtered(source), filtered(source), texture.SurfaceObject(target)))
    target.cuArr.copy_to(pixels)
    assert pixels.tolist() == [[5, 20, 15], [3, 6, 4]]


def test_any_other_argument_is_refused_with_what_to_do(device):
    k = device.compile(SOURCE, lang="opencl").get_function("k")
    good = filtered(plane := floats(device, 3, 2))
    for image, sampler, cause in [
        (device.zeros(6, np.float32), good, "read_only image2d_t in.*eddy.texture.TextureObject"),
        (good, 0x10, "sampler_t how.*eddy.texture.TextureObject"),
        (filtered(floats(device, 2, 2, 2)), good, "suit image3d_t"),
        (good, filtered(plane, (BORDER, CLAMP)), "the same for every axis"),
        (good, filtered(plane, borderColors=(1,)), "leave out borderColors"),
    ]:
        with pytest.raises(eddy.LaunchError, match=cause):
            k(1, 1, (image, sampler, good))
