"""Programs, from source and from binaries."""

from collections.abc import Callable, Sequence
from enum import IntEnum

from eddy.base.errors import CompileError
from eddy.compiler.opencl import units

from .codes import Code, Refusal, require
from .contexts import Context
from .devices import Device
from .entry import Answers, counted, entry, query, reply, text, uint, words
from .executable import Executable
from .objects import Object
from .session import Session

_FIRST_NAME = 0x1160


class BuildStatus(IntEnum):
    SUCCESS = 0
    NONE = -1
    ERROR = -2


class BinaryType(IntEnum):
    NONE = 0
    COMPILED_OBJECT = 1
    LIBRARY = 2
    EXECUTABLE = 4


class Program(Object):
    """All GPUs are alike, so what is built for one is built for all of its `devices`."""

    invalid = Code.INVALID_PROGRAM

    def __init__(
        self, session: Session, context: Context, devices: Sequence[Device], source: str | None
    ) -> None:
        super().__init__(session.objects, context)
        self.context, self.devices, self.source = context, devices, source
        self.target = session.process.target
        self.units: Sequence[units.Unit] = ()
        self.binary_type = BinaryType.NONE
        self.executable: Executable | None = None
        self.status, self.options, self.log = BuildStatus.NONE, "", ""
        self.kernels = 0
        """How many have been made from it, and are still there."""

    @property
    def built(self) -> Executable:
        if not self.executable:
            raise Refusal(Code.INVALID_PROGRAM_EXECUTABLE)
        return self.executable

    @property
    def binary(self) -> bytes:
        return units.store(self.units, self.binary_type, self.target) if self.units else b""


def devices_among(
    session: Session, allowed: Sequence[Device], count: int, address: int
) -> list[Device]:
    """Those of a list, or all if it is empty."""
    devices = session.listed(address, count, Device)
    require(all(each in allowed for each in devices), Code.INVALID_DEVICE)
    return devices or [*allowed]


@entry(
    "cl_program clCreateProgramWithSource(cl_context context, cl_uint count, char** strings, "
    "size_t* lengths, cl_int* errcode)"
)
def create_with_source(
    session: Session, context: Context, count: int, strings: int, lengths: int
) -> Program:
    require(count)
    addresses, memory = session.words(strings, count), session.memory
    sizes = session.words(lengths, count) if lengths else [0] * count
    pieces = (
        memory.read(address, size).decode(errors="surrogateescape")
        if size
        else memory.text(address)
        for address, size in zip(addresses, sizes, strict=True)
    )
    # A length often counts the final zero, or a whole buffer that the text only starts.
    source = "".join(each.partition("\0")[0] for each in pieces)
    return Program(session, context, context.devices, source)


@entry(
    "cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, void* devices, "
    "size_t* lengths, void* binaries, cl_int* statuses, cl_int* errcode)"
)
def create_with_binary(
    session: Session,
    context: Context,
    count: int,
    device_list: int,
    lengths: int,
    binaries: int,
    statuses: int,
) -> Program:
    require(count)
    devices = devices_among(session, context.devices, count, device_list)
    target, loaded, refusals = session.process.target, [], []
    places = zip(session.words(binaries, count), session.words(lengths, count), strict=True)
    for address, size in places:
        try:
            require(address and size)
            loaded.append(units.load(session.memory.read(address, size), target))
            refusals.append(Refusal(Code.SUCCESS))
        except CompileError as error:
            refusals.append(Refusal(Code.INVALID_BINARY, str(error)))
        except Refusal as refusal:
            refusals.append(refusal)
    session.give(f"{count}i", statuses, *(each.code for each in refusals))
    if len(loaded) < count:
        raise next(each for each in refusals if each.code)
    require(loaded.count(loaded[0]) == count, Code.INVALID_BINARY, "the devices' binaries differ")
    program = Program(session, context, devices, None)
    program.units, program.binary_type = loaded[0][0], BinaryType(loaded[0][1])
    return program


@entry(
    "cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count, "
    "void* devices, char* names, cl_int* errcode)"
)
def create_with_built_in_kernels(
    session: Session, context: Context, count: int, devices: int, names: int
) -> Program:
    raise Refusal(Code.INVALID_VALUE)  # The devices list none.


counted("Program", "cl_program", Program)


@entry("cl_int clGetProgramInfo(void* program, cl_uint name, size_t room, void* value, void* size)")
def program_info(
    session: Session, program: Program, name: int, room: int, value: int, size: int
) -> None:
    count = len(program.devices)

    def binaries() -> bytes:
        """The program gives the addresses, and so this one is read before it is written."""
        require(not value or room >= 8 * count)
        addresses = session.words(value, count) if value else [0] * count
        for address in filter(None, addresses):
            session.memory.write(address, program.binary)
        return words(*addresses)

    answers: dict[str, Callable[[], bytes]] = {
        "REFERENCE_COUNT": lambda: uint(program.references),
        "CONTEXT": lambda: words(program.context),
        "NUM_DEVICES": lambda: uint(count),
        "DEVICES": lambda: words(*program.devices),
        "SOURCE": lambda: text(program.source or ""),
        "BINARY_SIZES": lambda: words(*[len(program.binary)] * count),
        "BINARIES": binaries,
        "NUM_KERNELS": lambda: words(len(program.built.declarations)),
        "KERNEL_NAMES": lambda: text(";".join(program.built.declarations)),
    }
    require(0 <= name - _FIRST_NAME < len(answers))
    reply(session, [*answers.values()][name - _FIRST_NAME](), room, value, size)


@query("cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device)", first=0x1181)
def build_info(session: Session, program: Program, device: Device) -> Answers:
    require(device in program.devices, Code.INVALID_DEVICE)
    return {
        "BUILD_STATUS": uint(program.status),
        "BUILD_OPTIONS": text(program.options),
        "BUILD_LOG": text(program.log),
        "BINARY_TYPE": uint(program.binary_type),
    }
