"""Refuses kernels that use images or samplers. A function that no kernel calls may have them."""

from collections.abc import Iterator

from eddy.base.errors import CompileError

from ..ir import Function, Module, reachable

_IMAGES = "Eddy does not support images; pass a pointer to the data"
_SAMPLERS = "Eddy does not support samplers, nor the images they read"
_MAKES_SAMPLER = "__translate_sampler_initializer"
"""Clang calls it for each constant sampler. An image can only be a kernel's argument."""


def refuse_images(module: Module) -> None:
    for kernel in module.defined_functions:
        if "spir_kernel" in kernel.flags and (cause := next(_causes(module, kernel), None)):
            place = module.node(kernel.metadata.get("dbg"))
            file, line = place["file"].text("filename"), place.number("line")
            raise CompileError(f"{file}:{line}: error: in the kernel {kernel.name}: {cause}")


def _causes(module: Module, kernel: Function) -> Iterator[str]:
    types, accesses = (
        module.node(kernel.metadata.get(f"kernel_arg_{each}"))
        for each in ("base_type", "access_qual")
    )
    for place, _ in enumerate(types):
        if accesses.text(str(place)) != "none":  # Only an image is `read_only` or `write_only`.
            yield _IMAGES
        elif types.text(str(place)) == "sampler_t":
            yield _SAMPLERS
    has_samplers = _MAKES_SAMPLER in module.functions
    if has_samplers and _MAKES_SAMPLER in reachable(module.uses(), [kernel.name]):
        yield _SAMPLERS
