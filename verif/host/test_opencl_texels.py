"""What kernels read from images and write to them, and what Eddy's driver refuses of images."""

from functools import cache
from itertools import product

import numpy as np
import pyopencl as cl
import pytest

from verif.host.inside import inside
from verif.host.opencl import MEM, buffer, kernel, open_queue, read, refused, start_worker
from verif.host.opencl_images import (
    COMPONENTS,
    FILTER,
    MODE,
    ORDER,
    SAMPLERS,
    SHAPES,
    TYPE,
    colours,
    component_type,
    contents,
    create,
    random_texels,
    sampled,
    stored,
    suffix,
)

WORDS = cl.ImageFormat(ORDER.R, TYPE.SIGNED_INT32)
KERNELS = """
    kernel void sample_{name}_{f}(global {T}4* out, {name} in, sampler_t how, global float4* at) {{
        out[get_global_id(0)] = read_image{f}(in, how, at[get_global_id(0)].{axes});
    }}
    kernel void index_{name}_{f}(global {T}4* out, {name} in, sampler_t how, global int4* at) {{
        out[get_global_id(0)] = read_image{f}(in, how, at[get_global_id(0)].{axes});
    }}
    kernel void fetch_{name}_{f}(global {T}4* out, {name} in, global int4* at) {{
        out[get_global_id(0)] = read_image{f}(in, at[get_global_id(0)].{axes});
    }}
    kernel void write_{name}_{f}(global {T}4* in, write_only {name} out, global int4* at) {{
        write_image{f}(out, at[get_global_id(0)].{axes}, in[get_global_id(0)]);
    }}"""


@pytest.fixture(scope="module")
def worker():
    with start_worker("eddy", "--gpus", 2) as started:
        yield started


@cache
def built():
    context, queue = open_queue()
    source = "".join(
        KERNELS.format(name=name, axes=("x", "xy", "xyzw")[len(sides) - 1], f=f, T=T)
        for (name, sides), (f, T) in product(SHAPES.items(), COMPONENTS.items())
    )
    return queue, {x.function_name: x for x in cl.Program(context, source).build().all_kernels()}


def launch(verb, name, image, values, *sampler, at):
    """Gives what `values` become."""
    queue, kernels = built()
    at = np.pad(at, [(0, 0), (0, 4 - at.shape[1])])
    data, places = (buffer(queue.context, each.view(np.int32)) for each in (values, at))
    samplers = (cl.Sampler(queue.context, *each) for each in sampler)
    k = kernels[f"{verb}_{name}_{suffix(image.format)}"]
    k(queue, (len(at),), None, data, image, *samplers, places)
    return np.int32(read(queue, data)).view(values.dtype).reshape(-1, 4)


def cases():
    """Every format as a plane, and each of the other types with every seventh format."""
    context = built()[0].context
    formats = cl.get_supported_image_formats(context, MEM.READ_WRITE, cl.mem_object_type.IMAGE2D)
    assert len(formats) == 5 * 12 + 2 * 4 + 2 * 6  # BGRA and ARGB have 8 bits; grey, no integers.
    for first, (name, sides) in enumerate(SHAPES.items()):
        for form in formats if name == "image2d_t" else formats[first::7]:
            yield form, name, sides


def every_texel(sides):
    return np.int32([*np.ndindex(sides[::-1])])[:, ::-1]


def check_reads(form, name, sides, random):
    texels, count = random_texels(random, form, sides), 32
    image = create(built()[0].context, form, name, sides, texels)
    out, bound = np.zeros((count, 4), component_type(form)), 2e-6 * (suffix(form) == "f")
    for sampler in SAMPLERS:
        normalised, _, filtering = sampler
        if filtering == FILTER.LINEAR and suffix(form) != "f":
            continue
        # The weights are exact. Only a side of 4 can be normalised exactly, so it alone has ties.
        at = (random.integers(-128 * 6, 128 * 11, (count, len(sides))) * 2 + 1) / 256
        at[::2] = np.where(np.equal(sides, 4), np.rint(at[::2]), at[::2])
        scale = (*sides[:-1], 1) if "array" in name else sides
        at = np.float32(at / scale if normalised else at)
        got, why = launch("sample", name, image, out, sampler, at=at), f"{form} {name} {sampler}"
        np.testing.assert_allclose(got, sampled(form, name, texels, sampler, at), 0, bound * 4, why)
        if not normalised and filtering == FILTER.NEAREST:
            at = random.choice([-(2**31), -1, 0, 1, 2, 3, 4, 5, 2**31 - 1], at.shape)
            got = launch("index", name, image, out, sampler, at=np.int32(at))
            np.testing.assert_allclose(got, sampled(form, name, texels, sampler, at), 0, bound, why)
    at = every_texel(sides)
    got = launch("fetch", name, image, np.zeros((len(at), 4), out.dtype), at=at)
    np.testing.assert_allclose(got, colours(form, texels).reshape(-1, 4), 0, bound, why)


@pytest.mark.slow
@inside
def test_every_format_is_read_with_every_sampler_as_the_specification_says():
    random = np.random.default_rng(0)
    for case in cases():
        check_reads(*case, random)


@pytest.mark.slow
@inside
def test_writes_and_fills_round_and_saturate_and_stay_inside_the_image():
    random, (queue, _) = np.random.default_rng(0), built()
    for form, name, sides in cases():
        image, at = create(queue.context, form, name, sides), every_texel(sides)
        count, steps = len(at), np.eye(len(sides), dtype=np.int32)
        at = np.int32([*at, *-steps, *steps * sides])
        if suffix(form) == "f":
            values = np.float32(random.uniform(-1.25, 1.25, (len(at), 4)))
        else:
            values = random.integers(0, 2**32, (len(at), 4)).astype(component_type(form))
            values >>= random.integers(0, 32, values.shape, np.uint8)
        launch("write", name, image, values, at=at)
        expected = stored(form, values[:count])
        np.testing.assert_array_equal(contents(queue, image, sides).reshape(count, -1), expected)
        cl.enqueue_fill_image(queue, image, values[0], (0,), sides)
        assert (contents(queue, image, sides) == expected[0]).all(), form


@inside
def test_a_wide_image_shares_its_buffer_and_follows_it_to_another_device():
    context, first = open_queue()
    second = cl.CommandQueue(context, context.devices[1])
    width = 100_000
    whole = buffer(context, range(-32, width))
    described = cl.ImageDescriptor()
    described.image_type, described.shape = cl.mem_object_type.IMAGE1D_BUFFER, (width,)
    described.pitches, described.num_mip_levels, described.num_samples = (0, 0), 0, 0
    described.buffer = part = whole.get_sub_region(128, 4 * width)
    image = cl.Image(context, 0, WORDS, desc=described)
    source = """kernel void k(image1d_buffer_t in, write_only image1d_buffer_t out, int at) {
        write_imagei(out, at, read_imagei(in, at - 1) * 2);
    }"""
    k, others = kernel(context, source), []
    for at, queue in enumerate((first, second, first), width - 3):
        k(queue, (1,), None, image, image, np.int32(at)).wait()
        others.append(buffer(context, range(width)))  # It cannot come back to where it was.
    assert read(first, part)[-4:] == [(width - 4) << n for n in range(4)]
    assert image.associated_memobject == part
    with refused("INVALID_MEM_OBJECT"):
        cl._cl._enqueue_copy_image_to_buffer(first, image, part, (0,), (1,), 4)
    described.shape = (width + 1,)
    with refused("INVALID_IMAGE_DESCRIPTOR"):
        cl.Image(context, 0, WORDS, desc=described)


@inside
def test_what_no_image_can_be_is_refused_with_its_code():
    context, queue = open_queue()
    most, texels = context.devices[0].image2d_max_width, np.zeros(64, np.int32)
    assert create(context, WORDS, "image2d_t", (most, 1)).width == most
    for code, form, sides, *more in [
        ("INVALID_IMAGE_SIZE", WORDS, (1, most + 1)),
        ("MEM_OBJECT_ALLOCATION_FAILURE", WORDS, (most, most)),
        ("INVALID_IMAGE_DESCRIPTOR", WORDS, (0, 1)),
        ("INVALID_IMAGE_DESCRIPTOR", WORDS, (4, 2), texels, MEM.COPY_HOST_PTR, (12, 0)),
        ("INVALID_IMAGE_DESCRIPTOR", WORDS, (4, 2), texels, MEM.COPY_HOST_PTR, (18, 0)),
        ("INVALID_HOST_PTR", WORDS, (4, 2), texels, MEM.READ_ONLY),
        ("INVALID_IMAGE_FORMAT_DESCRIPTOR", cl.ImageFormat(ORDER.BGRA, TYPE.FLOAT), (1, 1)),
        ("IMAGE_FORMAT_NOT_SUPPORTED", cl.ImageFormat(ORDER.RGB, TYPE.UNORM_SHORT_565), (1, 1)),
    ]:
        with refused(code):
            create(context, form, "image2d_t", sides, *more)
    with refused("INVALID_VALUE"):
        cl.Sampler(context, False, MODE.REPEAT, FILTER.NEAREST)

    k = kernel(context, "kernel void k(write_only image2d_t a, sampler_t b, global int* c) {}")
    image = create(context, WORDS, "image2d_t", (4, 2))
    for code, index, value in [
        ("INVALID_MEM_OBJECT", 0, buffer(context, [0])),
        ("INVALID_ARG_VALUE", 0, create(context, WORDS, "image3d_t", (2, 2, 2))),
        ("INVALID_ARG_VALUE", 0, cl.create_image(context, MEM.READ_ONLY, WORDS, (1, 1))),
        ("INVALID_SAMPLER", 1, image),
        ("INVALID_MEM_OBJECT", 2, image),
    ]:
        with refused(code):
            k.set_arg(index, value)
    with refused("INVALID_VALUE"):
        cl.enqueue_copy(queue, texels, image, origin=(0, 0, 1), region=(1, 1))
    with refused("INVALID_VALUE"):
        cl.enqueue_copy(queue, image, image, src_origin=(0, 0), dest_origin=(3, 0), region=(2, 1))
