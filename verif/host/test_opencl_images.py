"""OpenCL's images and samplers, through PyOpenCL. PoCL must pass every test here too."""

import numpy as np
import pyopencl as cl
import pytest

from verif.host.inside import inside
from verif.host.opencl import MEM, buffer, kernel, open_queue, read, refused, start_worker
from verif.host.opencl_images import FILTER, MODE, ORDER, SHAPES, TYPE, contents, create

INTEGERS = cl.ImageFormat(ORDER.RGBA, TYPE.SIGNED_INT32)


@pytest.fixture(scope="module", params=["eddy", pytest.param("pocl", marks=pytest.mark.slow)])
def worker(request):
    with start_worker(request.param) as started:
        yield started


def numbered(*sides):
    return np.arange(np.prod(sides) * 4, dtype=np.int32).reshape(*sides[::-1], 4)


@inside
def test_a_sampler_may_be_an_argument_a_constant_or_a_local_and_may_be_passed_on():
    context, queue = open_queue()
    source = """
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        float red(image2d_t from, sampler_t how, float x) {
            return read_imagef(from, how, (float2)(x, 0.5f)).x;
        }
        kernel void k(global int* out, image2d_t from, sampler_t given) {
            const sampler_t repeat =
                CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
            out[0] = red(from, given, 1.25f), out[1] = red(from, border, -1);
            out[2] = red(from, repeat, -0.25f), out[3] = __IMAGE_SUPPORT__;
        }"""
    texels = np.float32([[10] * 4, [50] * 4])
    image = create(context, cl.ImageFormat(ORDER.RGBA, TYPE.FLOAT), "image2d_t", (2, 1), texels)
    sampler = cl.Sampler(context, False, MODE.CLAMP_TO_EDGE, FILTER.LINEAR)
    k = kernel(context, source, ["-cl-kernel-arg-info"])
    k(queue, (1,), None, out := buffer(context, [9] * 4), image, sampler)
    assert read(queue, out) == [40, 0, 50, 1]

    access, info = cl.kernel_arg_access_qualifier, cl.kernel_arg_info
    accesses = [k.get_arg_info(n, info.ACCESS_QUALIFIER) for n in range(3)]
    assert accesses == [access.NONE, access.READ_ONLY, access.NONE]
    assert [k.get_arg_info(n, info.TYPE_NAME) for n in (1, 2)] == ["image2d_t", "sampler_t"]
    settings = sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode
    assert settings == (False, MODE.CLAMP_TO_EDGE, FILTER.LINEAR)


@inside
def test_a_kernel_can_ask_an_image_for_its_sides_and_its_format():
    context, queue = open_queue()
    source = """
        kernel void k(global int4* out, image1d_t a, image1d_array_t b, write_only image2d_t c,
                      image2d_array_t d, image3d_t e) {
            out[0] = (int4)(get_image_width(a), get_image_array_size(b), get_image_dim(c));
            out[1] = (int4)(get_image_dim(d), get_image_array_size(d), get_image_height(e));
            out[2] = get_image_dim(e);
            out[3] = (int4)(get_image_depth(e), get_image_channel_order(c) - CLK_RGBA,
                            get_image_channel_data_type(d) - CLK_SIGNED_INT32, 0);
        }"""
    images = [create(context, INTEGERS, *each) for each in SHAPES.items()]
    kernel(context, source)(queue, (1,), None, out := buffer(context, [9] * 16), *images)
    assert read(queue, out) == [5, 3, 5, 4, 5, 4, 3, 4, 5, 4, 3, 0, 3, 0, 0, 0]
    volume = images[-1]
    assert (volume.width, volume.height, volume.depth, volume.element_size) == (5, 4, 3, 16)
    assert (volume.row_pitch, volume.slice_pitch, volume.size) == (80, 320, 960)
    assert volume.type == cl.mem_object_type.IMAGE3D and images[3].array_size == 3


@inside
def test_regions_are_written_copied_and_filled():
    context, queue = open_queue()
    texels, expected = numbered(5, 4, 3), np.zeros((3, 4, 5, 4), np.int32)
    source = create(context, INTEGERS, "image3d_t", (5, 4, 3), texels)
    target = create(context, INTEGERS, "image2d_array_t", (5, 4, 3), expected)

    cl.enqueue_fill_image(queue, target, np.int32([-1, 2, -3, 4]), (1, 0, 0), (3, 4, 3))
    expected[:, :, 1:4] = -1, 2, -3, 4
    places = {"src_origin": (3, 1, 0), "dest_origin": (0, 2, 1), "region": (2, 2, 2)}
    cl.enqueue_copy(queue, target, source, **places)
    expected[1:, 2:, :2] = texels[:2, 1:3, 3:]
    cl.enqueue_copy(queue, target, texels, origin=(4, 0, 0), region=(1, 2, 2), pitches=(80, 320))
    expected[:2, :2, 4:] = texels[:2, :2, :1]
    between = buffer(context, [0] * 20)
    cl.enqueue_copy(queue, between, source, offset=16, origin=(1, 1, 2), region=(2, 2, 1))
    assert read(queue, between) == [0] * 4 + texels[2, 1:3, 1:3].ravel().tolist()
    cl.enqueue_copy(queue, target, between, offset=16, origin=(2, 0, 2), region=(1, 4, 1))
    expected[2, :, 2] = texels[2, 1:3, 1:3].reshape(4, 4)
    np.testing.assert_array_equal(contents(queue, target, (5, 4, 3)), expected)

    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, source, source, **places | {"dest_origin": (2, 2, 1)})
    floats = create(context, cl.ImageFormat(ORDER.RGBA, TYPE.FLOAT), "image3d_t", (5, 4, 3))
    with refused("IMAGE_FORMAT_MISMATCH"):
        cl.enqueue_copy(queue, floats, source, **places)


@inside
def test_an_image_on_the_programs_memory_is_mapped_there_with_its_pitch():
    context, queue = open_queue()
    padded = numbered(5, 4)
    image = create(context, INTEGERS, "image2d_t", (3, 4), padded, MEM.USE_HOST_PTR, (80, 0))
    np.testing.assert_array_equal(contents(queue, image, (3, 4)), padded[:, :3])
    cl.enqueue_fill_image(queue, image, np.int32([7] * 4), (1, 2, 0), (1, 1, 1))
    access = cl.map_flags.READ | cl.map_flags.WRITE
    mapped, _, pitch, _ = cl.enqueue_map_image(queue, image, access, (1, 1), (2, 2), 4, np.int32)
    assert (mapped.ctypes.data, pitch) == (padded[1, 1].ctypes.data, 80)
    assert padded[2, 1].tolist() == [7] * 4
    mapped[:] = -1
    mapped.base.release(queue)
    expected = numbered(5, 4)
    expected[1, 1], expected[2, 1] = -1, 7
    np.testing.assert_array_equal(contents(queue, image, (3, 4)), expected[:, :3])
    np.testing.assert_array_equal(padded, expected)
