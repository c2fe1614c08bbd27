"""Kernels and their arguments."""

import math

from eddy.base.sizes import round_up
from eddy.compiler import Kind, Parameter
from eddy.runtime import LocalMemory
from eddy_arch.memory_map import SHARED_ALIGNMENT

from .buffers import Buffer, Flag, MemoryObject
from .codes import Code, require
from .devices import Device
from .entry import Answers, counted, entry, query, text, uint, words
from .images import Image
from .objects import Object
from .programs import Program
from .samplers import Sampler
from .session import Session

Argument = MemoryObject | LocalMemory | bytes | None
"""None is a null pointer."""

_HANDLE_BYTES = 8
_ADDRESS_QUALIFIERS = {1: 0x119B, 3: 0x119C, 2: 0x119D, 0: 0x119E}
"""Global, local, constant and private: from clang's number to OpenCL's."""
_ACCESS_QUALIFIERS, _NO_ACCESS_QUALIFIER = {"read_only": 0x11A0, "write_only": 0x11A1}, 0x11A3
_TYPE_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4}


class Kernel(Object):
    invalid = Code.INVALID_KERNEL

    def __init__(self, session: Session, program: Program, name: str) -> None:
        require(name in program.built.declarations, Code.INVALID_KERNEL_NAME)
        super().__init__(session.objects, program)
        self.program, self.name = program, name
        self.declaration = program.built.declarations[name]
        self.code = program.built.image.kernel(name)
        self.arguments: dict[int, Argument] = {}
        program.kernels += 1

    @property
    def local_bytes(self) -> int:
        """What a work-group needs, with the arguments that have been set."""
        sizes = (each.nbytes for each in self.arguments.values() if isinstance(each, LocalMemory))
        return self.code.shared_bytes + sum(round_up(each, SHARED_ALIGNMENT) for each in sizes)

    def destroy(self) -> None:
        self.program.kernels -= 1


@entry("cl_kernel clCreateKernel(cl_program program, char* name, cl_int* errcode)")
def create_kernel(session: Session, program: Program, name: int) -> Kernel:
    require(program.built and name)
    return Kernel(session, program, session.memory.text(name))


@entry("cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, void* out, void* count)")
def create_kernels(session: Session, program: Program, room: int, out: int, count: int) -> None:
    names = program.built.declarations
    if out:
        require(room >= len(names))
        session.memory.write(out, words(*(Kernel(session, program, each) for each in names)))
    session.give("I", count, len(names))


counted("Kernel", "cl_kernel", Kernel)


@entry("cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, void* value)")
def set_argument(session: Session, kernel: Kernel, index: int, size: int, value: int) -> None:
    parameters = kernel.code.signature.parameters
    require(index < len(parameters), Code.INVALID_ARG_INDEX)
    parameter = parameters[index]
    if parameter.kind is Kind.LOCAL:
        require(not value, Code.INVALID_ARG_VALUE)
        require(size, Code.INVALID_ARG_SIZE)
        kernel.arguments[index] = LocalMemory(size)
    elif parameter.kind is Kind.POINTER:
        require(size == _HANDLE_BYTES, Code.INVALID_ARG_SIZE)
        handle = value and session.words(value, 1)[0]
        kernel.arguments[index] = session.objects.get(handle, Buffer) if handle else None
    elif parameter.kind is Kind.IMAGE:
        image = session.objects.get(_handle(session, size, value), Image)
        _check_image(kernel, parameter, image)
        kernel.arguments[index] = image
    elif parameter.kind is Kind.SAMPLER:
        sampler = session.objects.get(_handle(session, size, value), Sampler)
        kernel.arguments[index] = uint(sampler.sampling.offset)
    else:
        require(value, Code.INVALID_ARG_VALUE)
        wanted = parameter.dtype.itemsize
        why = f"the parameter `{parameter}` of {kernel.name} has {wanted} bytes, not {size:,}"
        require(size == wanted, Code.INVALID_ARG_SIZE, why)
        kernel.arguments[index] = session.memory.read(value, size)


def _handle(session: Session, size: int, value: int) -> int:
    require(size == _HANDLE_BYTES, Code.INVALID_ARG_SIZE)
    require(value, Code.INVALID_ARG_VALUE)
    return session.words(value, 1)[0]


def _check_image(kernel: Kernel, parameter: Parameter, image: Image) -> None:
    access, wanted = parameter.type_name.split()
    given, start = f"{image.type.name.lower()}_t", f"the parameter `{parameter}` of {kernel.name}"
    require(given == wanted, Code.INVALID_ARG_VALUE, f"{start} cannot take an {given}")
    opposite = Flag.WRITE_ONLY if access == "read_only" else Flag.READ_ONLY
    why = f"{start} cannot take an image that is CL_MEM_{opposite.name}"
    require(not image.flags & opposite, Code.INVALID_ARG_VALUE, why)


@query("cl_int clGetKernelInfo(cl_kernel kernel)", first=0x1190)
def kernel_info(session: Session, kernel: Kernel) -> Answers:
    return {
        "FUNCTION_NAME": text(kernel.name),
        "NUM_ARGS": uint(len(kernel.declaration.arguments)),
        "REFERENCE_COUNT": uint(kernel.references),
        "CONTEXT": words(kernel.program.context),
        "PROGRAM": words(kernel.program),
        "ATTRIBUTES": text(kernel.declaration.attributes),
    }


@query("cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index)", first=0x1196)
def argument_info(session: Session, kernel: Kernel, index: int) -> Answers:
    require(index < len(kernel.declaration.arguments), Code.INVALID_ARG_INDEX)
    is_asked_for = kernel.program.source is None or "-cl-kernel-arg-info" in kernel.program.options
    require(is_asked_for, Code.KERNEL_ARG_INFO_NOT_AVAILABLE)
    argument = kernel.declaration.arguments[index]
    access = kernel.code.signature.parameters[index].type_name.split()[0]
    qualifiers = (_TYPE_QUALIFIERS.get(each, 0) for each in argument.qualifiers.split())
    return {
        "ADDRESS_QUALIFIER": uint(_ADDRESS_QUALIFIERS[argument.space]),
        "ACCESS_QUALIFIER": uint(_ACCESS_QUALIFIERS.get(access, _NO_ACCESS_QUALIFIER)),
        "TYPE_NAME": text(argument.type_name),
        "TYPE_QUALIFIER": words(sum(qualifiers)),
        "NAME": text(argument.name),
    }


@query("cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device)", first=0x11B0)
def work_group_info(session: Session, kernel: Kernel, handle: int) -> Answers:
    devices, config = kernel.program.devices, session.process.config
    is_known = session.objects.get(handle, Device) in devices if handle else len(devices) == 1
    require(is_known, Code.INVALID_DEVICE)
    required = kernel.code.signature.required_block
    return {
        "WORK_GROUP_SIZE": words(min(config.threads, math.prod(required or [config.threads]))),
        "COMPILE_WORK_GROUP_SIZE": words(*required or (0, 0, 0)),
        "LOCAL_MEM_SIZE": words(kernel.local_bytes),
        "PREFERRED_WORK_GROUP_SIZE_MULTIPLE": words(config.lanes),
        "PRIVATE_MEM_SIZE": words(0),  # A lower bound. Each thread has its stack in any case.
    }
