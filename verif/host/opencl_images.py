"""Images by sections 6.12.14 and 8 of OpenCL 1.2's specification, in NumPy."""

from itertools import product

import numpy as np
import pyopencl as cl

from verif.host.opencl import MEM

ORDER, TYPE, MODE, FILTER = cl.channel_order, cl.channel_type, cl.addressing_mode, cl.filter_mode

CHANNELS = {
    **{getattr(ORDER, name): [*name] for name in ("R", "A", "RG", "RA", "RGBA", "BGRA")},
    ORDER.BGRA + 1: [*"ARGB"],  # PyOpenCL has no name for it.
    ORDER.INTENSITY: ["RGBA"],
    ORDER.LUMINANCE: ["RGB"],
}
"""The components that each channel in memory gives."""
DTYPES = {
    **{getattr(TYPE, f"SNORM_INT{n}"): f"int{n}" for n in (8, 16)},
    **{getattr(TYPE, f"UNORM_INT{n}"): f"uint{n}" for n in (8, 16)},
    **{getattr(TYPE, f"SIGNED_INT{n}"): f"int{n}" for n in (8, 16, 32)},
    **{getattr(TYPE, f"UNSIGNED_INT{n}"): f"uint{n}" for n in (8, 16, 32)},
    TYPE.HALF_FLOAT: "float16",
    TYPE.FLOAT: "float32",
}
COMPONENTS = {"f": "float", "i": "int", "ui": "uint"}
SHAPES = {
    "image1d_t": (5,),
    "image1d_array_t": (5, 3),
    "image2d_t": (5, 4),
    "image2d_array_t": (5, 4, 3),
    "image3d_t": (5, 4, 3),
}
SAMPLERS = [
    (normalised, mode, filtering)
    for normalised, filtering in product((False, True), (FILTER.NEAREST, FILTER.LINEAR))
    for mode in (MODE.CLAMP_TO_EDGE, MODE.CLAMP, MODE.REPEAT, MODE.MIRRORED_REPEAT)
    if normalised or mode in (MODE.CLAMP_TO_EDGE, MODE.CLAMP)
]


def suffix(form):
    """Of the `read_image` and `write_image` that suit a format."""
    name = TYPE.to_string(form.channel_data_type)
    return "i" if name.startswith("SIGNED") else "ui" if name.startswith("UNSIGNED") else "f"


def component_type(form):
    return np.dtype(f"{COMPONENTS[suffix(form)]}32")


def create(context, form, name, sides, texels=None, flags=MEM.COPY_HOST_PTR, pitches=(0, 0)):
    described = cl.ImageDescriptor()
    described.image_type = getattr(cl.mem_object_type, name.removesuffix("_t").upper())
    described.shape, described.pitches = sides, pitches
    described.array_size = sides[-1] if "array" in name else 0
    described.num_mip_levels = described.num_samples = 0
    described.buffer = None
    flags = MEM.READ_WRITE if texels is None else flags
    return cl.Image(context, flags, form, desc=described, hostbuf=texels)


def contents(queue, image, sides):
    """With x as the last axis but one, and then the channels."""
    form = image.format
    shape = (*sides[::-1], len(CHANNELS[form.channel_order]))
    texels = np.zeros(shape, DTYPES[form.channel_data_type])
    cl._cl._enqueue_read_image(queue, image, (0,), sides, texels)  # `enqueue_copy` has no lines.
    return texels


def random_texels(random, form, sides):
    dtype = np.dtype(DTYPES[form.channel_data_type])
    shape = (*sides[::-1], len(CHANNELS[form.channel_order]))
    if dtype.kind == "f":
        return random.uniform(-1, 1, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def colours(form, texels):
    values = texels.astype(float)
    if suffix(form) == "f" and texels.dtype.kind != "f":
        values = np.maximum(values / np.iinfo(texels.dtype).max, -1)
    result = np.full((*texels.shape[:-1], 4), (0.0, 0, 0, 1))
    for channel, components in enumerate(CHANNELS[form.channel_order]):
        for each in components:
            result[..., "RGBA".index(each)] = values[..., channel]
    return result


def stored(form, colours):
    """The texels that writing those leaves."""
    dtype = np.dtype(DTYPES[form.channel_data_type])
    values = colours[..., ["RGBA".index(each[0]) for each in CHANNELS[form.channel_order]]]
    if dtype.kind == "f":
        return values.astype(dtype)
    limits = np.iinfo(dtype)
    if suffix(form) == "f":
        values = np.rint(values.clip(-1, 1) * np.float32(limits.max))
    return values.astype(float).clip(limits.min, limits.max).astype(dtype)


def _taps(s, side, normalised, mode, filtering):
    """The texels along one axis, with their weights."""
    if mode == MODE.REPEAT:
        s = s - np.floor(s)
    if mode == MODE.MIRRORED_REPEAT:
        s = abs(s - 2 * np.rint(s / 2))
    u, linear = s * side if normalised else s, filtering == FILTER.LINEAR
    first, fraction = np.divmod(u - 0.5 * linear, 1)
    for index, weight in [(first, 1 - fraction), (first + 1, fraction)] if linear else [(first, 1)]:
        if mode == MODE.REPEAT:
            index = index % side
        inside = index.clip(0, side - 1)
        # The border is a texel more, after the last.
        yield np.where((mode == MODE.CLAMP) & (index != inside), side, inside).astype(int), weight


def sampled(form, name, texels, sampler, coordinates):
    sides, has_layers = texels.shape[-2::-1], "array" in name
    bordered = np.pad(colours(form, texels), [(0, 1)] * len(sides) + [(0, 0)])
    has_alpha = "A" in "".join(CHANNELS[form.channel_order])
    for axis in range(len(sides)):
        np.moveaxis(bordered, axis, 0)[-1] = 0, 0, 0, not has_alpha
    axes = coordinates.astype(float).T
    taps = [[*_taps(axes[n], side, *sampler)] for n, side in enumerate(sides)]
    if has_layers:
        taps[-1] = [(np.rint(axes[len(sides) - 1]).clip(0, sides[-1] - 1).astype(int), 1)]
    total = np.zeros((len(coordinates), 4))
    for corner in product(*taps):
        indices, weights = zip(*corner, strict=True)
        weight = np.prod(np.broadcast_arrays(*weights), axis=0)
        total += bordered[indices[::-1]] * np.reshape(weight, (-1, 1))
    return total
