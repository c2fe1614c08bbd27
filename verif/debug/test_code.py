"""Code that is compiled for the debugger gives the results that any other does."""

import numpy as np

import eddy
from eddy.compiler.debugging.request import for_debugger

STEP = """
    x += __shfl_down_sync(~0u, x, 1) + __popc(__ballot_sync(~0u, x & 1));
    if (t % 3 == 0) x += __reduce_max_sync(0x49249249, x);
    x = (x + __syncthreads_count(x & 2)) % 1000;
"""


def expected(x):
    x = x + np.append(x[1:], x[-1]) + (x & 1).sum()
    x[::3] += x[::3].max()
    return (x + np.count_nonzero(x & 2)) % 1000


def test_many_warp_functions_fit_a_small_stack():
    """Each is dozens of functions in the headers, whose variables must not all get a place."""
    body = f"int t = threadIdx.x, x = data[t]; {STEP * 12} data[t] = x;"
    config = eddy.Config.preset("tiny", lanes=32, stack_kib=1)
    with eddy.Device("model", config) as device, for_debugger("-O0"):
        data = device.asarray(x := np.arange(32, dtype=np.int32) ** 2)
        device.compile(f"__global__ void k(int* data) {{ {body} }}").get_function("k")(
            1, 32, (data,)
        )
        for _ in range(12):
            x = expected(x)
        assert data.get().tolist() == x.tolist()


def test_optimised_code_may_keep_a_pointer_to_shared_memory(model):
    source = """__global__ void k(int* out) {
        __shared__ int tile[4];
        volatile int* p = tile;
        p[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = p[3 - threadIdx.x];
    }"""
    with for_debugger("-O3"):
        model.compile(source).get_function("k")(1, 4, (out := model.zeros(4, np.int32),))
    assert out.get().tolist() == [3, 2, 1, 0]


def test_a_module_may_have_no_kernel_but_a_template(model):
    with for_debugger("-O0"):
        module = model.compile("template <int n> __global__ void k(int* out) { *out = n; }")
    module.get_function("k<7>")(1, 1, (out := model.zeros(1, np.int32),))
    assert out.get().tolist() == [7]
