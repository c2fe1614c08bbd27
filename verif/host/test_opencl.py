"""OpenCL as its specification has it, through PyOpenCL. PoCL must pass every test here too."""

import tempfile
import threading
from contextlib import chdir
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

from verif.host.inside import inside
from verif.host.opencl import MEM, STATUS, buffer, kernel, open_queue, read, refused, start_worker

TWICE = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }"


@pytest.fixture(scope="module", params=["eddy", pytest.param("pocl", marks=pytest.mark.slow)])
def worker(request):
    with start_worker(request.param) as started:
        yield started


@inside
def test_arguments_of_every_kind_reach_the_kernel():
    context, queue = open_queue()
    source = """
        typedef struct { char tag; long wide; } Record;
        kernel void k(global int* out, char a, int3 b, Record c, double d, local int* e,
                      global int* none, constant int* f) {
            e[0] = f[1];
            vstore8((int8)(a, b.z, c.tag, c.wide >> 32, (int)d, e[0], none == 0, 0), 0, out);
        }"""
    record = np.array((4, 5 << 32), np.dtype([("tag", "i1"), ("wide", "i8")], align=True))
    out, table = buffer(context, [9] * 8), buffer(context, [0, 7])
    values = np.int8(-1), np.int32([1, 2, 3, 0]), record, np.float64(6.5), cl.LocalMemory(4)
    kernel(context, source)(queue, (1,), None, out, *values, None, table)
    assert read(queue, out) == [-1, 3, 4, 5, 6, 7, 1, 0]


@inside
def test_a_launch_has_its_offset_and_its_dimensions():
    context, queue = open_queue()
    ids = kernel(
        context,
        """kernel void k(global int* out) {
            int2 id = (int2)(get_global_id(0), get_global_id(1));
            vstore4((int4)(id, get_global_offset(0), get_work_dim()), get_group_id(0), out);
        }""",
    )
    out = buffer(context, [0] * 8)
    ids(queue, (2, 1, 1), (1, 1, 1), out, global_offset=(10, 20, 30))
    assert read(queue, out) == [10, 20, 10, 3, 11, 20, 10, 3]
    ids(queue, (2, 1), (1, 1), out)
    assert read(queue, out) == [0, 0, 0, 2, 1, 0, 0, 2]


@inside
def test_a_group_that_the_driver_chooses_covers_any_range_once():
    context, queue = open_queue()
    count = kernel(
        context,
        """kernel void k(global int* out) {
            size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
            out[row * get_global_size(0) + get_global_id(0)] += 1;
        }""",
    )
    for size in (1031,), (960,), (7, 9, 11), (2, 131072):
        out = buffer(context, np.zeros(np.prod(size) + 1))
        count(queue, size, None, out)
        assert read(queue, out) == [1] * np.prod(size) + [0]


@inside
def test_a_bad_range_or_argument_is_refused():
    context, queue = open_queue()
    twice = kernel(context, f"__attribute__((reqd_work_group_size(2, 1, 1))) {TWICE}")
    with refused("INVALID_KERNEL_ARGS"):
        cl.enqueue_nd_range_kernel(queue, twice, (4,), (2,))
    with refused("INVALID_ARG_INDEX"):
        twice.set_arg(1, np.int32(0))
    with refused("INVALID_ARG_SIZE"):
        twice.set_arg(0, np.int16(0))
    x = buffer(context, range(4))
    for size, group in ((5,), (2,)), ((4,), (4,)):
        with refused("INVALID_WORK_GROUP_SIZE"):
            twice(queue, size, group, x)


@inside
def test_a_sub_buffer_is_part_of_its_parent():
    context, queue = open_queue()
    whole = buffer(context, range(96))
    part = whole.get_sub_region(128, 16)
    kernel(context, TWICE)(queue, (4,), None, part)
    assert read(queue, whole)[31:37] == [31, 64, 66, 68, 70, 36]
    assert (part.offset, part.size, part.associated_memobject) == (128, 16, whole)
    with refused("MISALIGNED_SUB_BUFFER_OFFSET"):
        whole.get_sub_region(4, 16)
    with refused("INVALID_VALUE"):
        whole.get_sub_region(256, 256)


@inside
def test_a_mapping_shows_the_buffer_and_unmapping_writes_it_back():
    context, queue = open_queue()
    host = np.arange(4, dtype=np.int32)
    for x in buffer(context, host), cl.Buffer(context, MEM.USE_HOST_PTR, hostbuf=host):
        kernel(context, TWICE)(queue, (4,), None, x)
        both = cl.map_flags.READ | cl.map_flags.WRITE
        view, _ = cl.enqueue_map_buffer(queue, x, both, 4, (2,), np.int32)
        assert view.tolist() == [2, 4] and x.map_count == 1
        view[1] = 99
        view.base.release(queue)
        assert read(queue, x) == [0, 2, 99, 6] and x.map_count == 0
    assert view.ctypes.data == host.ctypes.data + 4


@inside
def test_rectangles_fills_and_copies_move_the_right_bytes():
    context, queue = open_queue()
    cube = np.arange(64, dtype=np.int32).reshape(4, 4, 4)
    a, b, out = buffer(context, cube), buffer(context, np.zeros(64)), np.zeros((2, 3, 2), np.int32)
    box = {"region": (8, 3, 2), "buffer_pitches": (16, 64), "host_origin": (0, 0, 0)}
    cl.enqueue_copy(queue, out, a, buffer_origin=(4, 1, 2), **box)
    assert (out == cube[2:, 1:, 1:3]).all()

    cl.enqueue_fill_buffer(queue, b, np.int32([7, 8]), 240, 16)
    cl.enqueue_copy(queue, b, out, buffer_origin=(0, 0, 0), **box)
    pitches = {"src_pitches": (16, 64), "dst_pitches": (16, 64)}
    cl.enqueue_copy(
        queue, b, a, src_origin=(0, 0, 0), dst_origin=(12, 0, 2), region=(4, 4, 1), **pitches
    )
    expected = np.zeros_like(cube)
    expected[3, 3], expected[:2, :3, :2], expected[2, :, 3] = [7, 8, 7, 8], out, cube[0, :, 0]
    assert read(queue, b) == expected.ravel().tolist()
    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, a, a, byte_count=16, dst_offset=12)
    with refused("INVALID_VALUE"):
        cl.enqueue_copy(queue, cube, a, src_offset=4)
    with refused("INVALID_OPERATION"):
        read(queue, buffer(context, [1], MEM.HOST_NO_ACCESS))


@inside
def test_commands_wait_for_a_user_event_that_another_thread_sets():
    context, queue = open_queue()
    x, gate, heard = buffer(context, [1]), cl.UserEvent(context), threading.Event()
    twice = kernel(context, TWICE)
    twice(queue, (1,), None, x, wait_for=[gate])
    last = twice(queue, (1,), None, x)
    last.set_callback(STATUS.COMPLETE, lambda status: heard.set())
    assert last.command_execution_status > STATUS.RUNNING
    assert read(cl.CommandQueue(context), x) == [1] and not heard.is_set()
    threading.Timer(0.05, gate.set_status, [STATUS.COMPLETE]).start()
    assert read(queue, x) == [4] and heard.wait(60)


@inside
def test_only_a_queue_that_profiles_has_times_and_they_are_in_order():
    context, queue = open_queue(cl.command_queue_properties.PROFILING_ENABLE)
    twice, x = kernel(context, TWICE), buffer(context, range(64))
    first, second = (twice(queue, (64,), None, x) for _ in range(2))
    unwatched = twice(cl.CommandQueue(context), (64,), None, x, wait_for=[second])
    unwatched.wait()
    a, b = first.profile, second.profile
    assert a.queued <= a.submit <= a.start < a.end <= b.start < b.end
    with refused("PROFILING_INFO_NOT_AVAILABLE"):
        unwatched.get_profiling_info(cl.profiling_info.END)


@inside
def test_a_binary_builds_again_and_a_damaged_one_is_refused():
    context, queue = open_queue()
    [binary] = cl.Program(context, TWICE.replace("2", "N")).build(["-DN=3"]).binaries
    x = buffer(context, [1, 2])
    cl.Program(context, context.devices, [binary]).build().twice(queue, (2,), None, x)
    assert read(queue, x) == [3, 6]
    with refused("INVALID_BINARY"):
        cl.Program(context, context.devices, [b"x" + binary])


@inside
def test_sources_compile_apart_and_link():
    context, queue = open_queue()
    header = cl.Program(context, "int triple(int x);")
    user = '#include "triple.h"\nkernel void k(global int* x) { x[0] = triple(x[0]); }'
    first = cl.Program(context, user).compile(headers=[("triple.h", header)])
    second = cl.Program(context, "int triple(int x) { return mul24(x, 3); }").compile()
    library = cl.link_program(context, [second], ["-create-library"])
    x = buffer(context, [5])
    cl.link_program(context, [first, library]).k(queue, (1,), None, x)
    assert read(queue, x) == [15]


@inside
def test_headers_are_found_from_the_programs_own_directory():
    context, queue = open_queue()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("inner").mkdir()
        Path("inner/n.h").write_text("#define N 6")
        source = '#include "n.h"\nkernel void k(global int* x) { x[0] = N * M; }'
        k = kernel(context, source, ["-I inner -D M=7 -cl-mad-enable"])
    k(queue, (1,), None, x := buffer(context, [0]))
    assert read(queue, x) == [42]


@inside
def test_the_log_of_a_build_that_fails_names_the_mistake():
    context, _ = open_queue()
    with refused("BUILD_PROGRAM_FAILURE") as caught:
        kernel(context, "kernel void k() {\n misspelt = 1; }")
    assert ":2:" in str(caught.value) and "misspelt" in str(caught.value)
    with refused("INVALID_BUILD_OPTIONS"):
        kernel(context, TWICE, ["-nonsense"])


@inside
def test_a_kernel_describes_itself():
    context, _ = open_queue()
    source = """__attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global const float4* restrict in, local int* tile, uint n) {}"""
    k, info = kernel(context, source, ["-cl-kernel-arg-info"]), cl.kernel_arg_info
    names = info.NAME, info.TYPE_NAME, info.ADDRESS_QUALIFIER, info.TYPE_QUALIFIER
    space = cl.kernel_arg_address_qualifier
    assert [[k.get_arg_info(at, name) for name in names] for at in range(k.num_args)] == [
        ["in", "float4*", space.GLOBAL, 3],
        ["tile", "int*", space.LOCAL, 0],
        ["n", "uint", space.PRIVATE, 0],
    ]
    required = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
    assert k.get_work_group_info(required, context.devices[0]) == [4, 2, 1]
    with refused("KERNEL_ARG_INFO_NOT_AVAILABLE"):
        kernel(context, source, ["-w"]).get_arg_info(0, info.NAME)


@inside
def test_pyopencls_arrays_compute_on_the_device():
    _, queue = open_queue()
    x = cl.array.to_device(queue, np.arange(1000, dtype=np.int32))
    assert (x * x + 1).get().tolist() == [n * n + 1 for n in range(1000)]
