"""What the specification leaves to the OpenCL driver: faults, limits, clocks and bad input."""

import ctypes
import json
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from eddy import Config
from eddy.host.opencl import codes, events, icd
from eddy.host.opencl.launches import choose_group
from verif.host import programs
from verif.host.inside import Worker, inside
from verif.host.opencl import MEM, STATUS, buffer, kernel, open_queue, read, refused
from verif.host.programs import EDDY

TWICE = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }"
PROGRAM = """
import sys
import pyopencl as cl
from verif.host.opencl import *

context, queue = open_queue(cl.command_queue_properties.PROFILING_ENABLE)
x = buffer(context, [0] * 8)
print("before", flush=True)
k = kernel(context, "kernel void k(global int* x) {\\n" + sys.argv[1] + "}")
event = k(queue, (8,), (8,), x)
try:
    print(read(queue, x), event.profile.end - event.profile.start)
except cl.Error as error:
    print(error.code)
"""


@pytest.fixture(scope="module")
def worker():
    with Worker(*EDDY, "exec", "--backend", "fast", "--config", "tiny", "--gpus", 2) as started:
        yield started


@pytest.fixture
def program(monkeypatch):
    """The words that run one statement in eight work-items."""
    for name, value in {**programs.ENVIRONMENT, "PYOPENCL_NO_CACHE": "1"}.items():
        monkeypatch.setenv(name, value)
    return "--", sys.executable, "-c", PROGRAM


def test_an_event_times_the_cycles_of_the_rtl_and_printf_keeps_its_place(command, program):
    body = 'x[get_global_id(0)] = 3; if (!get_global_id(0)) printf("%v2d\\n", (int2)(1, 2));'
    result = command("exec", "--config", "tiny", "--check", "--report", "r.json", *program, body)
    [launch] = json.loads(Path("r.json").read_bytes())["launches"]
    assert result.out == f"before\n1,2\n{[3] * 8} {launch['cycles']}\n"


def test_a_finding_of_the_sanitizer_is_an_error_and_a_message_with_the_line(command, program):
    result = command("exec", "--config", "tiny", "--sanitize", *program, "x[8] = 1;")
    assert result[:2] == (1, "before\n-5\n")
    assert "access outside every array at <source>:2\n    x[8] = 1;" in result.err


@inside
def test_a_fault_fails_its_event_what_needs_it_and_every_later_wait_of_its_queue():
    context, queue = open_queue()
    x, twice = buffer(context, [1]), kernel(context, TWICE)
    fault = twice(queue, (1,), None, None)
    needy = twice(queue, (1,), None, x, wait_for=[fault])
    assert fault.command_execution_status == cl.status_code.OUT_OF_RESOURCES
    with refused("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        needy.wait()
    with refused("OUT_OF_RESOURCES"):
        queue.finish()
    with refused("OUT_OF_RESOURCES"):
        read(queue, x)
    twice(another := cl.CommandQueue(context), (1,), None, x)
    assert read(another, x) == [2]


POLLING = """
    kernel void await(volatile global int* x) { while (!x[0]) {} x[1] = x[0] + get_global_id(0); }
    kernel void set(volatile global int* x) { x[0] = get_global_id(0); }
    kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }"""


@inside
def test_a_kernel_polls_for_the_commands_of_another_queue():
    context, first = open_queue(cl.command_queue_properties.PROFILING_ENABLE)
    second, program = cl.CommandQueue(context), cl.Program(context, POLLING).build()
    x, y = buffer(context, [0, 0]), buffer(context, [0, 0])
    polling = cl.Kernel(program, "await")
    waiting = polling(first, (1,), None, x, global_offset=(100,))
    assert waiting.command_execution_status == STATUS.RUNNING
    program.set(second, (1,), None, x, global_offset=(7,))
    assert read(first, x) == [7, 107]
    assert waiting.profile.submit <= waiting.profile.start < waiting.profile.end

    waiting = polling(first, (1,), None, y)
    five = np.int32([5])
    written = cl.enqueue_copy(second, y, five, is_blocking=False)
    program.twice(second, (2,), None, y, wait_for=[waiting, written])
    assert read(second, y) == [10, 10]


@pytest.mark.slow
def test_queues_overlap_on_the_rtl_in_lockstep():
    with Worker(*EDDY, "exec", "--config", "tiny", "--check") as worker:
        worker.run(__name__, "test_a_kernel_polls_for_the_commands_of_another_queue")


@inside
def test_a_callback_comes_with_no_further_call():
    context, queue = open_queue()
    x, heard = buffer(context, [1]), threading.Event()
    kernel(context, TWICE)(queue, (1,), None, x).set_callback(0, lambda status: heard.set())
    queue.flush()
    assert heard.wait(60) and read(queue, x) == [2]


@inside
def test_pending_launches_keep_their_own_offsets():
    context, queue = open_queue()
    x, twice = buffer(context, range(12)), kernel(context, TWICE)
    for offset in range(12):
        twice(queue, (1,), None, x, global_offset=(offset,))
    assert read(queue, x) == [*range(0, 24, 2)]


@inside
def test_a_queue_that_is_out_of_order_waits_only_at_a_barrier():
    context, queue = open_queue(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    x, gate = buffer(context, [1]), cl.UserEvent(context)
    cl.enqueue_fill_buffer(queue, x, np.int32(5), 0, 4, wait_for=[gate])
    assert read(queue, x) == [1]
    cl.enqueue_barrier(queue)
    doubled = kernel(context, TWICE)(queue, (1,), None, x)
    gate.set_status(STATUS.COMPLETE)
    doubled.wait()
    assert read(queue, x) == [10]


@inside
def test_thousands_of_commands_may_wait_for_one_user_event():
    context, queue = open_queue()
    gate = cl.UserEvent(context)
    cl.enqueue_marker(queue, [gate])
    *_, last = (cl.enqueue_marker(queue) for _ in range(5000))
    gate.set_status(STATUS.COMPLETE)
    assert last.command_execution_status == STATUS.COMPLETE


@inside
def test_a_buffer_follows_its_kernels_from_one_device_to_another():
    context, first = open_queue()
    second = cl.CommandQueue(context, context.devices[1])
    x, twice = buffer(context, [1, 3]), kernel(context, TWICE)
    for queue in first, second, first, second:
        twice(queue, (2,), None, x).wait()
    assert read(first, x) == [16, 48]


@inside
def test_the_limits_that_a_device_reports_are_those_that_it_has():
    context, queue = open_queue()
    device, tiny = context.devices[0], Config.preset("tiny")
    assert (device.max_work_group_size, device.local_mem_size) == (tiny.threads, tiny.shared_bytes)
    k = kernel(context, "kernel void k(local int* tile) {}")
    k(queue, (tiny.threads,), (tiny.threads,), cl.LocalMemory(tiny.shared_bytes)).wait()
    with refused("INVALID_WORK_GROUP_SIZE"):
        k(queue, (tiny.threads, 2), (tiny.threads, 2), cl.LocalMemory(4))
    with refused("OUT_OF_RESOURCES"):
        k(queue, (1,), None, cl.LocalMemory(tiny.shared_bytes + 1))
    with refused("INVALID_GLOBAL_WORK_SIZE"):
        k(queue, (1, 65537), None, cl.LocalMemory(4))

    largest = cl.Buffer(context, MEM.READ_WRITE, device.max_mem_alloc_size)
    with refused("INVALID_BUFFER_SIZE"):
        cl.Buffer(context, MEM.READ_WRITE, device.max_mem_alloc_size + 1)
    with refused("MEM_OBJECT_ALLOCATION_FAILURE"):
        cl.Buffer(context, MEM.READ_WRITE, device.max_mem_alloc_size)
    largest.release()
    cl.Buffer(context, MEM.READ_WRITE, device.max_mem_alloc_size)


@inside
def test_with_no_texture_unit_images_are_not_reported_and_are_refused():
    context, _ = open_queue()
    assert not context.devices[0].image_support
    with refused("INVALID_OPERATION"):
        cl.Sampler(context, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
    assert not cl.get_supported_image_formats(context, MEM.READ_ONLY, cl.mem_object_type.IMAGE2D)


@inside
def test_the_log_of_a_build_names_what_eddy_lacks():
    context, _ = open_queue()
    for source, lacking in {
        "kernel void k(read_only image2d_t image) {}": "set texture_width=1",
        "kernel void k() { half4 v; }": "does not support cl_khr_fp16",
        "kernel void k() { work_group_reduce_add(1); }": "does not support OpenCL C 2.0",
    }.items():
        with refused("BUILD_PROGRAM_FAILURE") as caught:
            kernel(context, source)
        assert lacking in str(caught.value)


@inside
def test_a_stored_binary_of_version_1_runs():
    context, queue = open_queue()
    binary = (Path(__file__).parents[1] / "formats/host/opencl-binary-1.json").read_bytes()
    cl.Program(context, context.devices[:1], [binary]).build().twice(
        queue, (2,), None, x := buffer(context, [1, 2])
    )
    assert read(queue, x) == [2, 4]
    with refused("INVALID_BINARY"):
        cl.Program(context, context.devices[:1], [binary.replace(b"mul", b"add")])


@inside
def test_bad_pointers_and_stale_handles_are_error_codes():
    context, queue = open_queue()
    x, word, status = buffer(context, [1]), ctypes.c_void_p, cl.status_code
    library = re.search(r"/.*libeddy-opencl.so", Path("/proc/self/maps").read_text())[0]

    def call(name, *arguments):
        return getattr(ctypes.CDLL(library), name)(*map(word, arguments))

    reading = "clEnqueueReadBuffer", queue.int_ptr, x.int_ptr, True, 0, 4
    room = np.zeros(1, np.int32)
    assert call(*reading, 8, 0, None, None) == status.INVALID_VALUE
    assert call(*reading[:3], False, 0, 4, 8, 0, None, None) == status.INVALID_VALUE
    assert call(*reading, room.ctypes.data, 0, None, 8) == status.INVALID_VALUE
    assert call(*reading, room.ctypes.data, 2**31, 8, None) == status.INVALID_VALUE
    assert call(*reading, room.ctypes.data, 0, None, None) == 0 and room[0] == 1
    assert call("clFinish", context.int_ptr) == status.INVALID_COMMAND_QUEUE
    x.release()
    assert call(*reading, room.ctypes.data, 0, None, None) == status.INVALID_MEM_OBJECT


@pytest.mark.parametrize(
    ("size", "group"),
    [((4096, 1, 1), [256, 1, 1]), ((480, 1, 1), [160, 1, 1]), ((8, 64, 1), [8, 32, 1])],
)
def test_the_driver_chooses_large_groups_of_whole_warps(size, group):
    assert choose_group(size, Config(lanes=32)) == group


@pytest.mark.slow
def test_numbers_and_the_order_of_functions_are_those_of_the_standard_headers():
    header = Path("/usr/include/CL/cl.h").read_text()
    numbers = {n: int(v, 0) for n, v in re.findall(r"#define CL_(\w+) +(-?\d\w*)\n", header)}
    assert all(numbers[each.name] == each for each in codes.Code)
    assert all(numbers[f"COMMAND_{each.name}"] == each for each in events.Command)
    table = Path("/usr/include/CL/cl_icd.h").read_text().partition("struct _cl_icd_dispatch")[2]
    ours = icd._DISPATCH_ORDER.split()
    assert re.findall(r"\scl([A-Z]\w+);", table)[: len(ours)] == ours


@pytest.mark.slow
def test_clinfo_finds_only_eddy_and_every_question_has_an_answer(command):
    result = command("exec", "--backend", "fast", "--gpus", 2, "--", "clinfo")
    assert (result.status, result.err) == (0, "") and "<" not in result.out
    assert re.search(r"Number of platforms +1\n.*Number of devices +2\n", result.out, re.DOTALL)
