"""CUDA's intrinsics and small floats against their definitions."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import eddy
from verif.compiler.accuracy import elementwise, evaluate


@pytest.mark.parametrize(
    ("name", "dtype"), [("__half", np.float16), ("__nv_bfloat16", ml_dtypes.bfloat16)]
)
def test_small_floats_are_correctly_rounded(wide, name, dtype, seed):
    cases = {"x + y": np.add, "x * y": np.multiply, "__hdiv(x, y)": np.divide}
    module = wide.compile(elementwise([*cases, "__hfma(x, y, x)"], name))
    x, y = np.random.default_rng(seed).normal(0, 30, (2, 256)).astype(dtype)
    for index, reference in enumerate([*cases.values(), lambda x, y: x * y + x]):
        exact = reference(np.float64(x), np.float64(y))
        quantum = 2 ** (np.floor(np.log2(np.abs(exact) + 1e-300)) - ml_dtypes.finfo(dtype).nmant)
        quantum = np.maximum(quantum, float(ml_dtypes.finfo(dtype).smallest_subnormal))
        with np.errstate(over="ignore"):
            expected = (np.rint(exact / quantum) * quantum).astype(dtype)
        np.testing.assert_array_equal(evaluate(module, wide, index, x, y, dtype), expected)


ROUNDINGS = {"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil}


@pytest.mark.parametrize(
    ("name", "dtype"), [("int", np.int32), ("uint", np.uint32), ("ll", np.int64)]
)
def test_conversions_to_integers_round_and_saturate(wide, name, dtype):
    texts = [f"__float2{name}_{mode}(x)" for mode in ROUNDINGS]
    module = wide.compile(elementwise(texts, "float", f"{np.dtype(dtype).name}_t"))
    x = np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 2.7, -2.7, 3e9, -3e9, 1e30, -1e30])
    limits = np.iinfo(dtype)
    for index, rounding in enumerate(ROUNDINGS.values()):
        expected = [min(max(int(rounding(v)), limits.min), limits.max) for v in x]
        assert evaluate(module, wide, index, x, x, dtype).tolist() == expected


@pytest.mark.parametrize(
    ("function", "given", "result", "source", "dtype"),
    [
        ("__int2float", "int", "float", np.int32([0, 7, 2**24 + 1, -(2**24) - 3, 2**31 - 1]), "f4"),
        ("__uint2float", "unsigned", "float", np.uint32([0, 2**24 + 3, 2**32 - 1]), "f4"),
        (
            "__double2float",
            "double",
            "float",
            np.float64([0.1, -0.1, 1, 1e-60, -1e-60, 1e60]),
            "f4",
        ),
        ("__float2half", "float", "__half", np.float32([0.1, -0.1, 1, 1e-9, 1e6, -1e6]), "f2"),
        ("__int2half", "int", "__half", np.int32([0, 2049, -2051, 10**9]), "f2"),
    ],
)
def test_conversions_to_floats_round_as_told(wide, function, given, result, source, dtype):
    module = wide.compile(elementwise([f"{function}_{m}(x)" for m in ROUNDINGS], given, result))
    with np.errstate(over="ignore"):
        nearest = source.astype(dtype)
        down = np.where(np.float64(nearest) > source, np.nextafter(nearest, -np.inf), nearest)
        up = np.where(np.float64(nearest) < source, np.nextafter(nearest, np.inf), nearest)
    for index, expected in enumerate([nearest, np.where(source < 0, up, down), down, up]):
        np.testing.assert_array_equal(
            evaluate(module, wide, index, source, source, dtype), expected
        )


def test_bit_intrinsics_match_their_definitions(wide, seed):
    def signed(x):
        return x - (x >> 31 << 32)

    def bytes_of(x):
        return np.uint32([x]).view(np.int8).astype(int)

    cases = {
        "__popc(x)": lambda x, _: x.bit_count(),
        "__clz(x)": lambda x, _: 32 - x.bit_length(),
        "__ffs(x)": lambda x, _: (x & -x).bit_length(),
        "__brev(x)": lambda x, _: int(f"{x:032b}"[::-1], 2),
        "__mulhi(x, y)": lambda x, y: signed(x) * signed(y) >> 32,
        "__umul24(x, y)": lambda x, y: (x % 2**24) * (y % 2**24),
        "__umul64hi(x * 0x100000001ull, y * 0x100000001ull)": lambda x, y: (
            x * y * 0x100000001**2 >> 64
        ),
        "__rhadd(x, y)": lambda x, y: signed(x) + signed(y) + 1 >> 1,
        "__usad(x, y, 1)": lambda x, y: abs(x - y) + 1,
        "__funnelshift_l(x, y, y)": lambda x, y: (y << 32 | x) << y % 32 >> 32,
        "__byte_perm(x, y, 0x4123)": lambda x, y: int.from_bytes(
            [*x.to_bytes(4)[:3], y % 256], "little"
        ),
        "__dp4a(int(x), int(y), 5)": lambda x, y: int(bytes_of(x) @ bytes_of(y)) + 5,
    }
    module = wide.compile(elementwise(cases, "unsigned"))
    x, y = np.random.default_rng(seed).integers(0, 1 << 32, (2, 32), np.uint32)
    x[:2] = 0, 0xFFFFFFFF
    for index, (text, reference) in enumerate(cases.items()):
        expected = [reference(int(a), int(b)) % 2**32 for a, b in zip(x, y, strict=True)]
        assert evaluate(module, wide, index, x, y, np.uint32).tolist() == expected, text


@pytest.mark.parametrize(
    ("prefix", "fused", "given", "dtype", "built"),
    [
        ("f", "fmaf", "float", np.float32, {}),
        ("d", "fma", "double", np.float64, {}),
        ("d", "fma", "double", np.float64, {"fp64": True}),
        pytest.param("f", "fmaf", "float", np.float32, {"fpu": False}, marks=pytest.mark.large),
    ],
)
def test_directed_arithmetic_brackets_the_exact_result(prefix, fused, given, dtype, built, seed):
    cases = {
        f"__{prefix}add_#(x, y)": operator.add,
        f"__{prefix}mul_#(x, y)": operator.mul,
        f"__{prefix}div_#(x, y)": operator.truediv,
        f"__{fused}_#(x, y, x)": lambda x, y: x * y + x,
    }
    x, y = np.random.default_rng(seed).normal(0, 1, (2, 16)).astype(dtype)
    x[:3], y[:3] = (3, 1, np.finfo(dtype).max), (-3, 1e-37, 2)
    texts = [text.replace("#", mode) for text in cases for mode in ("rd", "ru", "rz")]
    with eddy.Device("model", eddy.Config.preset("tiny", lanes=32, **built)) as device:
        module = device.compile(elementwise(texts, given))
        results = [evaluate(module, device, i, x, y, dtype) for i in range(len(texts))]
    assert np.signbit(results[0][0]), "3 - 3 is -0 when rounded down"
    for (text, operation), (down, up, inwards) in zip(
        cases.items(), np.reshape(results, (len(cases), 3, -1)), strict=True
    ):
        np.testing.assert_array_equal(inwards, np.where(up > 0, down, up), text)
        for a, b, low, high in zip(x.tolist(), y.tolist(), down, up, strict=True):
            exact = operation(Fraction(a), Fraction(b))
            with np.errstate(over="ignore"):
                tight = high == np.nextafter(low, dtype(np.inf))
            assert float(low) == exact == float(high) or (
                tight and float(low) < exact < float(high)
            ), (text, a, b)


@pytest.mark.parametrize("fields", [2, 4])
def test_simd_intrinsics_work_on_each_field(wide, fields, seed):
    half = 1 << 32 // fields - 1
    cases = {
        "__vadd#(x, y)": ("u", np.add),
        "__vaddus#(x, y)": ("u", lambda a, b: np.minimum(a + b, 2 * half - 1)),
        "__vsubss#(x, y)": ("i", lambda a, b: np.clip(a - b, -half, half - 1)),
        "__vabsss#(x)": ("i", lambda a, _: np.minimum(abs(a), half - 1)),
        "__vavgs#(x, y)": ("i", lambda a, b: np.sign(a + b) * ((abs(a + b) + 1) // 2)),
        "__vhaddu#(x, y)": ("u", lambda a, b: (a + b) // 2),
        "__vmaxs#(x, y)": ("i", np.maximum),
        "__vabsdiffu#(x, y)": ("u", lambda a, b: abs(a - b)),
        "__vcmpgts#(x, y)": ("i", lambda a, b: -1 * (a > b)),
        "__vsetleu#(x, y)": ("u", np.less_equal),
    }
    texts = [text.replace("#", str(fields)) for text in (*cases, "__vsadu#(x, y)")]
    module = wide.compile(elementwise(texts, "unsigned"))
    x, y = np.random.default_rng(seed).integers(0, 1 << 32, (2, 32), np.uint32)
    x[:2] = 0x80008080, y[1]
    for index, (text, (sign, reference)) in enumerate(cases.items()):
        field = f"{sign}{4 // fields}"
        a, b = np.int64(x.view(field)), np.int64(y.view(field))
        got = evaluate(module, wide, index, x, y, np.uint32).view(field)
        np.testing.assert_array_equal(got, reference(a, b).astype(field), text)
    sums = evaluate(module, wide, len(cases), x, y, np.uint32)
    np.testing.assert_array_equal(sums, abs(a - b).reshape(-1, fields).sum(axis=1))


def test_small_floats_in_pairs_saturate_compare_and_keep_nan(run):
    source = """#include <cuda_fp16.h>
    __global__ void k(half2* out) {
        half2 a = __floats2half2_rn(0.75f, -2), b = __floats2half2_rn(0.5f, 0.25f);
        out[0] = __hadd2_sat(a, b), out[1] = __hfma2_relu(a, b, b), out[2] = __hcmadd(a, b, b);
        out[3] = __hmax2_nan(a, {CUDART_NAN_FP16, CUDART_ONE_FP16}), out[4] = __hisnan2(out[3]);
        out[5] = {__hgt2_mask(a, b) == 0xffff, a < b};
    }"""
    run(source, out := np.zeros((6, 2), np.float16))
    expected = [[1, 0], [0.875, 0], [1.375, -0.5625], [np.nan, 1], [1, 0], [1, 0]]
    np.testing.assert_array_equal(out, expected)


def test_complex_numbers_multiply_and_divide(run):
    source = """#include <cuComplex.h>
    __global__ void k(cuComplex* z) {
        z[2] = cuCdivf(z[0], z[1]), z[3] = cuCfmaf(z[0], cuConjf(z[1]), {cuCabsf(z[0]), 0});
    }"""
    run(source, z := np.complex64([3 + 4j, 1e25 - 2e25j, 0, 0]))
    a, b = np.complex128(z[:2])
    np.testing.assert_allclose(z[2:], [a / b, a * b.conjugate() + 5], rtol=1e-6)
