"""A launch that goes wrong stops where it did."""

from pathlib import Path

import pytest

from verif.debug.driving import at, debug, line, value

pytestmark = pytest.mark.slow

SOURCE = """\
#include <cassert>
__device__ void put(int* where, int what) {
    *where = what;  // put
}
extern "C" __global__ void stray(int* x) {
    int* p = threadIdx.x == 6 && blockIdx.x == 1 ? nullptr : x;  // choose
    put(p, 1);  // call
}
extern "C" __global__ void deep(int* x) {  // deep
    volatile int large[4096];
    x[0] = large[x[1]];
}
extern "C" __global__ void doubt(int* x) {
    assert(threadIdx.x != 3);  // assert
}
extern "C" __global__ void stuck(int* x) {
    if (threadIdx.x == 0)
        __syncwarp();  // warp
    else
        __syncthreads();  // block
}
extern "C" __global__ void racy(int* x) {
    __shared__ int tile[8];
    tile[threadIdx.x] = 1 + threadIdx.x;
    __syncthreads();
    tile[threadIdx.x] = tile[7 - threadIdx.x];  // race
    x[threadIdx.x * 3] = 1;  // overrun
}
"""
DIFFERING = '''\
import numpy as np, eddy, eddy.model
from eddy_arch.operations import AluOp

eddy.model.defines(AluOp.XOR)(np.bitwise_or)
with eddy.Device("rtl", "tiny") as dev:
    dev.compile("""__global__ void k(int* x, int b) {
        int a = 2 * b;
        x[0] = a ^ b;
    }""").get_function("k")(1, 1, (dev.zeros(1, np.int32), 3))
'''


def kernel(name, *more):
    Path("bad.cu").write_text(SOURCE)
    shape = "--grid", 2, "--block", 8, "--config", "tiny"
    return ["--kernel", name, "bad.cu", "zeros:20:int32", *shape, *more]


@pytest.mark.parametrize("backend", ["model", "rtl"])
def test_a_fault_stops_at_its_line_and_its_cause_lies_behind_it(backend):
    done = debug(
        kernel("stray", "--backend", backend),
        (
            "continue",
            "out-of-range access",
            r"thread \(6,0,0\)\" received signal SIGSEGV",
            at("put", SOURCE),
        ),
        ("backtrace", r"put \(where=0x0, what=1\)", rf"#1 .*stray .*bad.cu:{line('call', SOURCE)}"),
        "reverse-finish",
        "watch p",
        value("blockIdx.x", 1),
        "delete",
        ("continue", "SIGSEGV"),
        ("continue", "eddy: KernelFault: stray", "exited with code 01"),
    )
    assert done.status == 1


def test_a_stack_that_overflows_at_once_stops_at_the_kernels_head():
    debug(kernel("deep"), ("continue", "raise stack_kib", "SIGSEGV", at("deep", SOURCE)))


def test_a_failed_assertion_shows_its_message():
    debug(kernel("doubt"), ("continue", "threadIdx.x != 3", "SIGABRT", at("assert", SOURCE)))


def test_a_deadlock_shows_who_waits_where():
    warp, block = (f"bad.cu:{line(each, SOURCE)}" for each in ("warp", "block"))
    debug(
        kernel("stuck"),
        ("continue", "deadlocked", "SIGXCPU"),
        (
            "info cuda warps",
            f"01 +waiting at a warp sync .*{warp}",
            f"0e +waiting at a barrier .*{block}",
        ),
    )


def test_a_mismatch_stops_at_the_instruction_on_which_rtl_and_model_differ():
    Path("differ.py").write_text(DIFFERING)
    debug(
        ["differ.py"],
        ("continue", "Mismatch: the RTL and the model disagree", "SIGEMT", r"^3\t +x\[0\] = a \^"),
        value("a", 6),
        ("continue", "exited with code 01"),
    )


def test_the_sanitizer_stops_at_each_finding():
    done = debug(
        kernel("racy", "--sanitize"),
        ("continue", "shared-memory race", at("race", SOURCE)),
        ("continue", "outside every array", r"thread \(7,0,0\)", at("overrun", SOURCE)),
        ("continue", "SanitizerError: racy: 2 findings"),
    )
    assert done.status == 1
