"""What images and samplers are at run time.

The texture unit's descriptor joins an image and a sampler, and OpenCL has only 16 samplers. So an
image is the address of a table with a descriptor for each, and a sampler is an offset in any such
table. The first two spare words of a descriptor are the image's channel order and channel type.
"""

from itertools import product
from typing import NamedTuple

from eddy.base.errors import CompileError
from eddy_arch import Config
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT, Addressing

from ..ir import I32, Function, Literal, Module, reachable
from .mangling import IMAGES
from .overloads import function

_MAKES_SAMPLER = "__translate_sampler_initializer"
"""Clang calls it for each constant sampler. An image can only be a kernel's argument."""

ADDRESS_MODES = (
    *(Addressing.CLAMP, Addressing.CLAMP, Addressing.BORDER),
    *(Addressing.WRAP, Addressing.MIRROR),
)
"""OpenCL's, in the order of their numbers: none, clamp to edge, clamp, repeat, mirrored repeat."""
_NORMALISED, _ADDRESS_MODE, _LINEAR = 0x1, 0xE, 0x20
"""The bits of the `CLK_` constants."""


class Sampling(NamedTuple):
    linear: bool
    normalised: bool
    addressing: Addressing

    @property
    def offset(self) -> int:
        """The sampler, as a kernel has it."""
        return SAMPLINGS.index(self) * DESCRIPTOR_ALIGNMENT


SAMPLINGS = [Sampling(*each) for each in product((False, True), (False, True), Addressing)]
"""In the order of an image's table."""

PROLOGUE = (
    # The bits of a sampler that leave it with the nearest texel, and with coordinates in texels.
    f"#define EDDY_SAMPLER_ADDRESSING {Sampling(False, False, max(Addressing)).offset}",
    f"#define EDDY_SAMPLER_MIRRORED_NEAREST {Sampling(False, True, Addressing.MIRROR).offset}",
    "#include <eddy/opencl/images.h>",
)


def define_samplers(module: Module) -> list[str]:
    """Turns each constant sampler into its offset, and gives the definitions that this needs."""
    calls = [each for each in module.instructions if each.callee == _MAKES_SAMPLER]
    for call in calls:
        flags = int(call.arguments[0].text)
        number = (flags & _ADDRESS_MODE) >> 1
        mode = ADDRESS_MODES[number if number < len(ADDRESS_MODES) else 0]
        sampling = Sampling(bool(flags & _LINEAR), bool(flags & _NORMALISED), mode)
        call.operands[1] = Literal(I32, str(sampling.offset))
    return [function(_MAKES_SAMPLER, ["uintptr_t a"], ["return (Sampler*)a;"])] if calls else []


def check_images(module: Module, config: Config) -> None:
    """With no texture unit, only a function that no kernel calls may have images or samplers."""
    for kernel in () if config.has_textures else module.defined_functions:
        if "spir_kernel" in kernel.flags and _has_images(module, kernel):
            place = module.node(kernel.metadata.get("dbg"))
            file, line = place["file"].text("filename"), place.number("line")
            raise CompileError(
                f"{file}:{line}: error: in the kernel {kernel.name}: images and samplers need the "
                "texture unit, which this GPU lacks: use config=default, or set texture_width=1 "
                "and fpu=true"
            )


def _has_images(module: Module, kernel: Function) -> bool:
    types = module.node(kernel.metadata.get("kernel_arg_base_type"))
    if any(types.text(str(place)) in (*IMAGES, "sampler_t") for place, _ in enumerate(types)):
        return True
    has_samplers = _MAKES_SAMPLER in module.functions
    return has_samplers and _MAKES_SAMPLER in reachable(module.uses(), [kernel.name])
