"""Puts OpenCL's kernels and variables in the form that CUDA's have."""

from ..ir import Module
from ..passes.block_memory import SHARED_SECTION
from ..passes.kernels import KERNEL_SECTION, OPENCL_BODY

_CONSTANT_SPACE, _LOCAL_SPACE = 2, 3


def mark_kernels(module: Module) -> None:
    """Clang gives each kernel a stub, so that other kernels can call the body."""
    for function in module.defined_functions:
        if "spir_kernel" in function.flags:
            function.flags.remove("spir_kernel")
            function.section = KERNEL_SECTION
            for each in function.instructions:
                if each.callee.startswith(OPENCL_BODY):
                    each.options = ["alwaysinline"]
            for parameter in function.parameters:
                parameter.attributes = [
                    a for a in parameter.attributes if not a.startswith("byval")
                ]


def mark_variables(module: Module) -> None:
    for variable in module.variables.values():
        if variable.address_space == _LOCAL_SPACE:
            variable.section = SHARED_SECTION
        elif variable.address_space == _CONSTANT_SPACE and "dbg" in variable.metadata:
            # The host cannot change it. As `const`, it is not exported.
            source = module.node(variable.metadata["dbg"])["var"]
            qualified = f"!DIDerivedType(tag: DW_TAG_const_type, baseType: {source['type'].key})"
            source["type"] = module.metadata.add(qualified)
