"""WMMA against NumPy. The operands are small whole numbers, so every format is exact."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import eddy

SOURCE = """
#include <mma.h>
using namespace nvcuda::wmma;
template <class L> constexpr bool by_rows = __is_same(L, row_major);
template <class L> __device__ int at(int row, int column, int side) {
    return by_rows<L> ? row * side + column : column * side + row;
}
// Square matrices, and a tile of C for each warp.
template <int M, int N, int K, class T, class Stored, class Sum, class LA, class LB, class LC>
__global__ void k(const Stored* a, const Stored* b, Sum* c, int side) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int row = warp / (side / N) * M, column = warp % (side / N) * N;
    fragment<matrix_a, M, N, K, T, LA> left;
    fragment<matrix_b, M, N, K, T, LB> right;
    fragment<accumulator, M, N, K, Sum> sums, old;
    layout_t layout = by_rows<LC> ? mem_row_major : mem_col_major;
    fill_fragment(sums, 0);
    for (int i = 0; i < side; i += K) {
        load_matrix_sync(left, a + at<LA>(row, i, side), side);
        load_matrix_sync(right, b + at<LB>(i, column, side), side);
        mma_sync(sums, left, right, sums);
    }
    load_matrix_sync(old, c + at<LC>(row, column, side), side, layout);
    for (int i = 0; i < sums.num_elements; i++) sums.x[i] = sums.x[i] - old.x[i];
    store_matrix_sync(c + at<LC>(row, column, side), sums, side, layout);
}"""
DTYPES = {"half": np.float16, "__nv_bfloat16": ml_dtypes.bfloat16, "float": np.float32}
DTYPES |= {"signed char": np.int8, "unsigned char": np.uint8, "int": np.int32}
CASES = [
    ("16, 16, 16", "half", "float", "row col row"),
    ("16, 16, 16", "half", "half", "col row col"),
    ("32, 8, 16", "__nv_bfloat16", "float", "row row col"),
    ("8, 32, 16", "signed char", "int", "col col row"),
    ("32, 8, 16", "unsigned char", "int", "row col row"),
    ("16, 16, 8", "precision::tf32", "float", "row col row"),
]


def check(run, device, shape, element, total, layouts):
    stored, orders = element.replace("precision::tf32", "float"), layouts.split()
    a, b, c = np.random.default_rng(1).integers(-7 * ("unsigned" not in element), 8, (3, 32, 32))
    arrays = [
        np.array(x if order == "row" else x.T, DTYPES[kind], order="C")
        for x, order, kind in zip((a, b, c), orders, (stored, stored, total), strict=True)
    ]
    name = f"k<{shape}, {element}, {stored}, {total}, {', '.join(f'{x}_major' for x in orders)}>"
    done = run(SOURCE, *arrays, 32, grid=2, block=64, name=name, device=device)
    assert ((arrays[2] if orders[2] == "row" else arrays[2].T) == a @ b - c).all()
    assert done.counters["matrix_rows"] == 32**3 // device.config.matrix_dim**2 or "tf32" in element


@pytest.mark.parametrize(
    "case", [CASES[0], *(pytest.param(each, marks=pytest.mark.slow) for each in CASES[1:])], ids=str
)
def test_each_shape_type_and_layout_multiplies_on_the_array(run, gpu, case):
    check(run, gpu, *case)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES[::2], ids=str)
def test_they_multiply_on_the_rtl_and_on_a_wide_array_with_no_race(run, gpu, wide_rtl, case):
    check(run, wide_rtl, *case)
    with eddy.Device("model", replace(gpu.config, matrix_dim=8), sanitize=True) as model:
        check(run, model, *case)


def test_a_sum_saturates_only_if_asked_to(run):
    source = """#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(int* out) {
        fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
        fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
        fragment<accumulator, 16, 16, 16, int> c, d;
        fill_fragment(a, 1), fill_fragment(b, 1), fill_fragment(c, INT_MAX);
        mma_sync(d, a, b, c, true), out[0] = d.x[3];
        mma_sync(d, a, b, c), out[1] = d.x[3];
    }"""
    run(source, out := np.zeros(2, np.int32), block=32)
    assert out.tolist() == [2**31 - 1, 15 - 2**31]


@pytest.mark.parametrize(
    ("changes", "kind", "cause"),
    [
        ({"lanes": 4}, "16, 16, 16, float", "set lanes=32"),
        ({"matrix_dim": 0}, "16, 16, 16, float", "needs a matrix unit"),
        ({}, "8, 8, 4, double", "does not multiply double"),
    ],
)
def test_a_fragment_that_the_device_cannot_multiply_is_refused(gpu, changes, kind, cause):
    with eddy.Device("model", replace(gpu.config, **changes)) as device:
        source = "#include <mma.h>\nusing namespace nvcuda::wmma;\n"
        with pytest.raises(eddy.CompileError, match=cause):
            device.compile(f"{source}__global__ void k() {{ fragment<accumulator, {kind}> f; }}")
