"""OpenCL's image formats, and the table of descriptors that a kernel gets for an image.

`eddy.compiler.opencl.images` has the kernel's side.
"""

import struct

from eddy.compiler.opencl.images import SAMPLINGS
from eddy_arch.textures import Encoding

from .images import Format, Image, Sampler, describe

ORDERS = {
    0x10B0: "0__+",  # CL_R
    0x10B1: "___0",  # CL_A
    0x10B2: "01_+",  # CL_RG
    0x10B3: "0__1",  # CL_RA
    0x10B5: "0123",  # CL_RGBA
    0x10B6: "2103",  # CL_BGRA
    0x10B7: "1230",  # CL_ARGB
    0x10B8: "0000",  # CL_INTENSITY
    0x10B9: "000+",  # CL_LUMINANCE
}
"""Each channel order's swizzle. With these, a texel of zeros is the border that OpenCL asks for."""
TYPES = {
    0x10D0: Encoding.SNORM8,
    0x10D1: Encoding.SNORM16,
    0x10D2: Encoding.UNORM8,
    0x10D3: Encoding.UNORM16,
    0x10D7: Encoding.SINT8,
    0x10D8: Encoding.SINT16,
    0x10D9: Encoding.SINT32,
    0x10DA: Encoding.UINT8,
    0x10DB: Encoding.UINT16,
    0x10DC: Encoding.UINT32,
    0x10DD: Encoding.FLOAT16,
    0x10DE: Encoding.FLOAT32,
}


def _is_allowed(swizzle: str, encoding: Encoding) -> bool:
    """By the specification. The texture unit could read the others too."""
    if swizzle in ("2103", "1230"):
        return encoding.bits == 8
    return not (swizzle.startswith("000") and encoding.is_integer)


FORMATS = {
    (order, kind): Format(encoding, len(set(swizzle) - set("_+")), swizzle)
    for order, swizzle in ORDERS.items()
    for kind, encoding in TYPES.items()
    if _is_allowed(swizzle, encoding)
}
"""By channel order and channel type."""
NUMBERS = {each: numbers for numbers, each in FORMATS.items()}


def table_of(image: Image) -> bytes:
    spare = struct.pack("<2I", *NUMBERS[image.format])
    samplers = (
        Sampler((addressing,) * 3, normalised, magnify_linear=linear, minify_linear=linear)
        for linear, normalised, addressing in SAMPLINGS
    )
    return b"".join(describe(image, each, spare) for each in samplers)
