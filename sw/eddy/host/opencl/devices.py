"""The platform and its devices. No question about them opens a GPU."""

from enum import IntFlag
from importlib.metadata import version

from eddy.compiler import printf
from eddy.compiler.opencl.front_end import extensions
from eddy.runtime.driver import max_argument_bytes
from eddy_arch import Config
from eddy_arch.textures import MAX_FETCHED_WIDTH, MAX_SIDE

from .codes import Code, Refusal, require
from .entry import Answers, counted, entry, query, reply, text, uint, words
from .objects import Object
from .session import Session

CLOCK_MHZ = 1000
"""So a cycle is one of the nanoseconds that events count."""

SUB_BUFFER_ALIGNMENT = 128
"""In bytes: that of the largest type, `long16`."""

_RELEASE = version("eddy-gpu")
_VERSION = f"OpenCL 1.2 Eddy {_RELEASE}"
_PROFILE = "FULL_PROFILE"
_FIRST_PLATFORM_NAME, _ICD_SUFFIX = 0x900, 0x920
_ALL_TYPES = 0xFFFF_FFFF
_READ_WRITE_CACHE, _OWN_LOCAL_MEMORY, _RUNS_KERNELS = 2, 1, 1


class DeviceType(IntFlag):
    DEFAULT = 1
    CPU = 2
    GPU = 4
    ACCELERATOR = 8
    CUSTOM = 16


class QueueProperty(IntFlag):
    OUT_OF_ORDER = 1
    PROFILING = 2


class _Float(IntFlag):
    DENORM = 1
    INF_NAN = 2
    ROUND_TO_NEAREST = 4
    ROUND_TO_ZERO = 8
    ROUND_TO_INF = 16
    FMA = 32
    SOFT_FLOAT = 64
    CORRECTLY_ROUNDED_DIVIDE_SQRT = 128


class _Root(Object):
    """It lasts as long as the process."""

    def retain(self) -> None:
        pass

    def release(self) -> None:
        pass


class Platform(_Root):
    invalid = Code.INVALID_PLATFORM


class Device(_Root):
    invalid = Code.INVALID_DEVICE

    def __init__(self, session: Session, index: int) -> None:
        super().__init__(session.objects)
        self.index = index
        self.queues = 0
        """How many command queues the program has on it."""


def largest_buffer(config: Config) -> int:
    """It leaves room for code, and for the small buffers that go with a large one."""
    return config.heap_bytes // 4 * 3


def widest_image_buffer(config: Config) -> int:
    return min(MAX_FETCHED_WIDTH, largest_buffer(config))


def require_images(session: Session) -> None:
    why = "images and samplers need the texture unit; set texture_width=1 and fpu=true with --set"
    require(session.process.config.has_textures, Code.INVALID_OPERATION, why)


def of_type(session: Session, wanted: int) -> list[Device]:
    is_known = wanted == _ALL_TYPES or 0 < wanted <= sum(DeviceType)
    require(is_known, Code.INVALID_DEVICE_TYPE)
    require(wanted & (DeviceType.GPU | DeviceType.DEFAULT), Code.DEVICE_NOT_FOUND)
    devices = [each for each in session.roots if isinstance(each, Device)]
    return devices if wanted & DeviceType.GPU else devices[:1]


def _give_list(session: Session, found: list[Object], room: int, out: int, count: int) -> None:
    if out:
        session.memory.write(out, words(*found[:room]))
    session.give("I", count, len(found))


@entry("cl_int eddyGetPlatforms(void* table, void* release, cl_uint room, void* out, void* count)")
def get_platforms(
    session: Session, table: int, release_event: int, room: int, out: int, count: int
) -> None:
    """`clGetPlatformIDs`, which is always the first call, with two addresses that `icd` adds."""
    require(room if out else count)
    if not session.roots:
        session.objects.dispatch_table, session.release_event = table, release_event
        session.roots += [Platform(session.objects)]
        session.roots += [Device(session, index) for index in range(session.process.gpu_count)]
    _give_list(session, session.roots[:1], room, out, count)


@entry("cl_int clGetPlatformInfo(void* id, cl_uint name, size_t room, void* value, size_t* size)")
def platform_info(
    session: Session, platform: Platform, name: int, room: int, value: int, size: int
) -> None:
    profile_to_extensions = _PROFILE, _VERSION, "Eddy", "Eddy", "cl_khr_icd"
    answers = dict(enumerate(profile_to_extensions, _FIRST_PLATFORM_NAME)) | {_ICD_SUFFIX: "EDDY"}
    require(name in answers)
    reply(session, text(answers[name]), room, value, size)


@entry("cl_int clUnloadPlatformCompiler(cl_platform_id platform)")
def unload_platform_compiler(session: Session, platform: Platform) -> None:
    """The compiler is a program, which runs only during a build."""


@entry("cl_int clUnloadCompiler(void)")
def unload_compiler(session: Session) -> None:
    """Likewise."""


@entry("cl_int clGetDeviceIDs(void* id, cl_bitfield type, cl_uint room, void* out, cl_uint* count)")
def get_devices(
    session: Session, platform: Platform, wanted: int, room: int, out: int, count: int
) -> None:
    require(room if out else count)
    session.give("I", count, 0)
    _give_list(session, [*of_type(session, wanted)], room, out, count)


counted("Device", "cl_device_id", Device)


@entry("cl_int clCreateSubDevices(cl_device_id device)")
def create_sub_devices(session: Session, device: Device) -> None:
    raise Refusal(Code.INVALID_VALUE)  # It lists no way to be partitioned.


@query("cl_int clGetDeviceInfo(cl_device_id device)", first=0x1000)
def device_info(session: Session, device: Device) -> Answers:
    config = session.process.config
    numbers = "CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE"
    images = "2D_MAX_WIDTH", "2D_MAX_HEIGHT", "3D_MAX_WIDTH", "3D_MAX_HEIGHT", "3D_MAX_DEPTH"
    ieee = _Float.DENORM | _Float.INF_NAN | _Float.ROUND_TO_NEAREST | _Float.FMA
    ieee |= _Float.ROUND_TO_ZERO | _Float.ROUND_TO_INF
    single = ieee | _Float.CORRECTLY_ROUNDED_DIVIDE_SQRT | _Float.SOFT_FLOAT * (not config.fpu)
    has_doubles = config.fpu and getattr(config, "fp64", False)
    pointers, has_images = max_argument_bytes(config) // 8, config.has_textures
    return {
        "TYPE": words(DeviceType.GPU),
        "VENDOR_ID": uint(0),
        "MAX_COMPUTE_UNITS": uint(config.cores),
        "MAX_WORK_ITEM_DIMENSIONS": uint(3),
        "MAX_WORK_GROUP_SIZE": words(config.threads),
        "MAX_WORK_ITEM_SIZES": words(*[config.threads] * 3),
        **{f"PREFERRED_VECTOR_WIDTH_{each}": uint(1) for each in numbers},
        "MAX_CLOCK_FREQUENCY": uint(CLOCK_MHZ),
        "ADDRESS_BITS": uint(32),
        "MAX_READ_IMAGE_ARGS": uint(pointers * has_images),
        "MAX_WRITE_IMAGE_ARGS": uint(pointers * has_images),
        "MAX_MEM_ALLOC_SIZE": words(largest_buffer(config)),
        **{f"IMAGE{each}": words(MAX_SIDE * has_images) for each in images},
        "IMAGE_SUPPORT": uint(has_images),
        "MAX_PARAMETER_SIZE": words(max_argument_bytes(config)),
        "MAX_SAMPLERS": uint(pointers * has_images),
        "MEM_BASE_ADDR_ALIGN": uint(8 * SUB_BUFFER_ALIGNMENT),
        "MIN_DATA_TYPE_ALIGN_SIZE": uint(SUB_BUFFER_ALIGNMENT),
        "SINGLE_FP_CONFIG": words(single),
        "GLOBAL_MEM_CACHE_TYPE": uint(_READ_WRITE_CACHE),
        "GLOBAL_MEM_CACHELINE_SIZE": uint(config.bus_bytes),
        "GLOBAL_MEM_CACHE_SIZE": words(config.dcache_kib << 10),
        "GLOBAL_MEM_SIZE": words(config.heap_bytes),
        # Constant memory is global memory.
        "MAX_CONSTANT_BUFFER_SIZE": words(largest_buffer(config)),
        "MAX_CONSTANT_ARGS": uint(pointers),
        "LOCAL_MEM_TYPE": uint(_OWN_LOCAL_MEMORY),
        "LOCAL_MEM_SIZE": words(config.shared_bytes),
        "ERROR_CORRECTION_SUPPORT": uint(False),
        "PROFILING_TIMER_RESOLUTION": words(1),
        "ENDIAN_LITTLE": uint(True),
        "AVAILABLE": uint(True),
        "COMPILER_AVAILABLE": uint(True),
        "EXECUTION_CAPABILITIES": words(_RUNS_KERNELS),
        "QUEUE_PROPERTIES": words(sum(QueueProperty)),
        "NAME": text(f"Eddy {config.cores}x{config.warps}x{config.lanes}"),
        "VENDOR": text("Eddy"),
        "DRIVER_VERSION": text(_RELEASE),
        "PROFILE": text(_PROFILE),
        "VERSION": text(_VERSION),
        "EXTENSIONS": text(" ".join(extensions(config))),
        "PLATFORM": words(session.roots[0]),
        "DOUBLE_FP_CONFIG": words(ieee | _Float.SOFT_FLOAT * (not has_doubles)),
        "HALF_FP_CONFIG": words(0),
        "PREFERRED_VECTOR_WIDTH_HALF": uint(0),
        "HOST_UNIFIED_MEMORY": uint(False),
        **{f"NATIVE_VECTOR_WIDTH_{each}": uint(1) for each in numbers},
        "NATIVE_VECTOR_WIDTH_HALF": uint(0),
        "OPENCL_C_VERSION": text("OpenCL C 1.2 "),
        "LINKER_AVAILABLE": uint(True),
        "BUILT_IN_KERNELS": text(""),
        "IMAGE_MAX_BUFFER_SIZE": words(widest_image_buffer(config) * has_images),
        "IMAGE_MAX_ARRAY_SIZE": words(MAX_SIDE * has_images),
        "PARENT_DEVICE": words(None),
        "PARTITION_MAX_SUB_DEVICES": uint(0),
        "PARTITION_PROPERTIES": words(0),
        "PARTITION_AFFINITY_DOMAIN": words(0),
        "PARTITION_TYPE": words(0),
        "REFERENCE_COUNT": uint(1),
        "PREFERRED_INTEROP_USER_SYNC": uint(True),
        "PRINTF_BUFFER_SIZE": words(printf.capacity(config)),
    }
