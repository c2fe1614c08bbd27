"""The math library against NumPy in double precision, within CUDA's bounds."""

import numpy as np
import pytest
from scipy import special

import eddy
from verif.compiler.accuracy import (
    arguments,
    cospi,
    elementwise,
    evaluate,
    logb,
    remainder,
    sinpi,
    ulp_error,
)

COUNT = 1024

# The reference, the largest error in ULP that CUDA states, and where most arguments lie.
FLOAT = {
    "sqrtf(x)": (np.sqrt, 0, (0, 10)),
    "rsqrtf(x)": (lambda x: 1 / np.sqrt(x), 2, (0, 10)),
    "cbrtf(x)": (np.cbrt, 1, (-10, 10)),
    "expf(x)": (np.exp, 2, (-105, 90)),
    "exp2f(x)": (np.exp2, 2, (-152, 130)),
    "exp10f(x)": (lambda x: 10**x, 2, (-46, 39)),
    "expm1f(x)": (np.expm1, 1, (-2, 2)),
    "logf(x)": (np.log, 1, (0, 3)),
    "log2f(x)": (np.log2, 1, (0, 3)),
    "log10f(x)": (np.log10, 2, (0, 3)),
    "log1pf(x)": (np.log1p, 1, (-1, 2)),
    "sinf(x)": (np.sin, 2, (-100, 100)),
    "cosf(x)": (np.cos, 2, (-100, 100)),
    "tanf(x)": (np.tan, 4, (-100, 100)),
    "asinf(x)": (np.arcsin, 2, (-1, 1)),
    "acosf(x)": (np.arccos, 2, (-1, 1)),
    "atanf(x)": (np.arctan, 2, (-4, 4)),
    "sinhf(x)": (np.sinh, 3, (-20, 20)),
    "coshf(x)": (np.cosh, 2, (-90, 90)),
    "tanhf(x)": (np.tanh, 2, (-3, 3)),
    "erff(x)": (special.erf, 2, (-4, 4)),
    "erfcf(x)": (special.erfc, 4, (-2, 11)),
    "erfcxf(x)": (special.erfcx, 4, (-10, 10)),
    "erfinvf(x)": (lambda x: np.copysign(special.erfinv(x), x), 2, (-1, 1)),
    "erfcinvf(x)": (lambda x: special.erfcinv(x) + 0.0, 4, (0, 2)),
    "normcdff(x)": (special.ndtr, 5, (-15, 4)),
    "normcdfinvf(x)": (special.ndtri, 5, (0, 1)),
    "asinhf(x)": (np.arcsinh, 3, (-3, 3)),
    "acoshf(x)": (np.arccosh, 4, (1, 3)),
    "atanhf(x)": (np.arctanh, 3, (-1, 1)),
    "sinpif(x)": (sinpi, 1, (-2, 2)),
    "cospif(x)": (cospi, 1, (-2, 2)),
    "rcbrtf(x)": (lambda x: 1 / np.cbrt(x), 1, (-10, 10)),
    "logbf(x)": (logb, 0, (-9, 9)),
    "rhypotf(x, y)": (lambda x, y: 1 / np.hypot(x, y), 2, (-4, 4)),
    "norm3df(x, 2, y)": (lambda x, y: np.hypot(np.hypot(x, y), 2), 3, (-4, 4)),
    "rnorm4df(x, y, x, y)": (lambda x, y: 0.5**0.5 / np.hypot(x, y), 2, (-4, 4)),
    "remainderf(x, y)": (remainder, 0, (-9, 9)),
    "nextafterf(x, y)": (lambda x, y: np.nextafter(np.float32(x), np.float32(y)), 0, (-9, 9)),
    "floorf(x)": (np.floor, 0, (-9, 9)),
    "rintf(x)": (np.rint, 0, (-9, 9)),
    "powf(x, y)": (np.power, 4, (0, 25)),
    "atan2f(x, y)": (np.arctan2, 3, (-4, 4)),
    "hypotf(x, y)": (np.hypot, 3, (-4, 4)),
    "fmodf(x, y)": (np.fmod, 0, (-9, 9)),
    "ldexpf(x, -130)": (lambda x: x * 2.0**-130, 0, (-9, 9)),
}


@pytest.fixture(scope="module", params=["sfu", pytest.param("no sfu", marks=pytest.mark.slow)])
def wide(request):
    config = eddy.Config.preset("tiny", lanes=32, sfu=request.param == "sfu")
    with eddy.Device("fast", config) as device:
        yield device


@pytest.fixture(scope="module")
def float_functions(wide):
    return wide.compile(elementwise(FLOAT, "float"))


@pytest.mark.parametrize("count", [COUNT, pytest.param(256 * COUNT, marks=pytest.mark.large)])
@pytest.mark.parametrize("text", FLOAT)
def test_float_function_is_within_its_bound(wide, float_functions, text, count, seed):
    reference, bound, span = FLOAT[text]
    x, y = arguments(np.random.default_rng(seed), span, count)
    got = evaluate(float_functions, wide, list(FLOAT).index(text), x, y, np.float32)
    with np.errstate(all="ignore"):
        error = ulp_error(got, reference(*np.float64([x, y][: 1 + ("y)" in text)])))
    worst = error.argmax()
    assert error[worst] <= bound, f"x={x[worst]!r} y={y[worst]!r} gave {got[worst]!r}"


def test_log10_is_accurate_where_its_argument_changes_exponent(wide, float_functions):
    x = np.float32(4 / 3) + np.arange(2048, dtype=np.float32) * np.float32(2**-23)
    got = evaluate(float_functions, wide, list(FLOAT).index("log10f(x)"), x, x, np.float32)
    assert ulp_error(got, np.log10(np.float64(x))).max() <= 2


def test_log1p_is_accurate_where_one_more_than_its_argument_is_first_halved(wide, float_functions):
    x = np.float32(1 / 3) + np.arange(1 << 16, dtype=np.float32) * np.float32(2**-25)
    got = evaluate(float_functions, wide, list(FLOAT).index("log1pf(x)"), x, x, np.float32)
    assert ulp_error(got, np.log1p(np.float64(x))).max() <= 1


@pytest.mark.parametrize(
    ("text", "edge"), [("expf(x)", 88.72283), ("expf(x)", -103.97), ("coshf(x)", 89.41598)]
)
def test_an_exponential_is_accurate_at_the_ends_of_its_range(wide, float_functions, text, edge):
    x = np.float32(edge) + np.arange(-512, 512, dtype=np.float32) * np.float32(2**-17)
    got = evaluate(float_functions, wide, list(FLOAT).index(text), x, x, np.float32)
    with np.errstate(all="ignore"):
        assert ulp_error(got, FLOAT[text][0](np.float64(x))).max() <= 2


@pytest.mark.parametrize("text", ["sinf(x)", "cosf(x)", "tanf(x)"])
def test_a_wave_is_accurate_next_to_each_of_its_zeros(wide, float_functions, text):
    x = np.float32(np.arange(1 << 16) * (np.pi / 2))
    got = evaluate(float_functions, wide, list(FLOAT).index(text), x, x, np.float32)
    reference, bound, _ = FLOAT[text]
    assert ulp_error(got, reference(np.float64(x))).max() <= bound


@pytest.mark.large
@pytest.mark.parametrize("name", ["exp", "log", "log10", "log1p", "sin", "cos", "tan", "tanh"])
def test_every_argument_from_a_quarter_to_four_is_within_the_bound(wide, float_functions, name):
    text = f"{name}f(x)"
    reference, bound, _ = FLOAT[text]
    for start in range(125 << 23, 129 << 23, 1 << 19):
        x = np.arange(start, start + (1 << 19), dtype=np.uint32).view(np.float32)
        got = evaluate(float_functions, wide, list(FLOAT).index(text), x, x, np.float32)
        assert ulp_error(got, reference(np.float64(x))).max() <= bound


def test_float_functions_do_not_use_software_doubles(float_functions):
    assert not [name for name in float_functions.image.symbols if "df3" in name]


@pytest.mark.slow
def test_without_an_fpu_floats_run_in_software(run):
    source = """__global__ void k(float* x, __half* h, float scale) {
        int i = threadIdx.x;
        h[i] = x[i] = expf(x[i]) / scale + sqrtf(x[i]) + __float2int_rd(x[i]);
        atomicAdd(x + 4, 0.5f);
    }"""
    x, h = np.float32([0.25, 1.5, 2, 3.75, 1]), np.zeros(4, np.float16)
    expected = np.append(np.exp(x[:4]) / 3 + np.sqrt(x[:4]) + np.floor(x[:4]), 3)
    with eddy.Device("model", eddy.Config.preset("tiny", fpu=False)) as device:
        run(source, x, h, 3.0, block=4, device=device)
    np.testing.assert_allclose(x, expected, rtol=1e-6)
    np.testing.assert_array_equal(h, np.float16(x[:4]))
