"""Math that runs in software, against mpmath and within CUDA's bounds."""

import mpmath
import numpy as np
import pytest
from mpmath import mp, mpf
from scipy import special

import eddy
from verif.compiler.accuracy import elementwise, evaluate, remainder, ulp_error


def erfcinv(q):
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / q), special.erfcinv(float(q)))


# The reference, the largest error in ULP that CUDA states, and where the arguments lie.
COMMON = {
    "x + y": (mp.fadd, 0, (-4, 4)),
    "x * y": (mp.fmul, 0, (-4, 4)),
    "x / y": (mp.fdiv, 0, (-4, 4)),
    "fma(x, x, y)": (lambda x, y: x * x + y, 0, (-4, 4)),
    "sqrt(x)": (mp.sqrt, 0, (0, 9)),
    "rsqrt(x)": (lambda x: 1 / mp.sqrt(x), 1, (0, 9)),
    "exp(x)": (mp.exp, 1, (-745, 709)),
    "log(x)": (mp.log, 1, (0, 3)),
    "sin(x)": (mp.sin, 2, (-100, 100)),
    "tanh(x)": (mp.tanh, 1, (-1, 1)),
    "erf(x)": (mp.erf, 2, (-4, 4)),
    "pow(x, y)": (mp.power, 2, (0, 25)),
    "atan2(x, y)": (mp.atan2, 2, (-4, 4)),
    "sinpi(x)": (mp.sinpi, 2, (-4, 4)),
    "rhypot(x, y)": (lambda x, y: 1 / mp.hypot(x, y), 1, (-1e300, 1e300)),
    "remainder(x, y)": (lambda x, y: float(remainder(float(x), float(y))), 0, (-9, 9)),
    "tgamma(x)": (mp.gamma, 10, (20, 170)),
}
RARE = {
    "cbrt(x)": (mp.cbrt, 1, (0, 9)),
    "rcbrt(x)": (lambda x: 1 / mp.cbrt(x), 1, (0, 9)),
    "hypot(x, y)": (mp.hypot, 2, (-4, 4)),
    "norm3d(x, 1, y)": (lambda x, y: mp.sqrt(x * x + y * y + 1), 2, (-4, 4)),
    "exp2(x)": (lambda x: 2**x, 1, (-1074, 1023)),
    "exp10(x)": (lambda x: 10**x, 1, (-320, 308)),
    "expm1(x)": (mp.expm1, 1, (-2, 2)),
    "log2(x)": (lambda x: mp.log(x, 2), 1, (0, 3)),
    "log10(x)": (mp.log10, 1, (0, 3)),
    "log1p(x)": (mp.log1p, 1, (-1, 2)),
    "cos(x)": (mp.cos, 2, (-1e9, 1e9)),
    "tan(x)": (mp.tan, 2, (-100, 100)),
    "cospi(x)": (mp.cospi, 2, (-4, 4)),
    "asin(x)": (mp.asin, 2, (-1, 1)),
    "acos(x)": (mp.acos, 2, (-1, 1)),
    "atan(x)": (mp.atan, 2, (-4, 4)),
    "sinh(x)": (mp.sinh, 2, (-3, 3)),
    "cosh(x)": (mp.cosh, 1, (-3, 3)),
    "asinh(x)": (mp.asinh, 3, (-3, 3)),
    "acosh(x)": (mp.acosh, 3, (1, 3)),
    "atanh(x)": (mp.atanh, 2, (-1, 1)),
    "erfc(x)": (mp.erfc, 5, (-2, 9)),
    "erfcx(x)": (lambda x: mp.erfc(x) * mp.exp(x * x), 4, (-3, 9)),
    "erfinv(x)": (mp.erfinv, 5, (-1, 1)),
    "erfcinv(x)": (erfcinv, 6, (0, 1e-300)),
    "normcdf(x)": (mp.ncdf, 5, (-38, 3)),
    "normcdfinv(x)": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), 8, (0, 1)),
    "tgamma(-x)": (lambda x: mp.gamma(-x), 10, (0, 30)),
    "lgamma(x)": (lambda x: mp.log(abs(mp.gamma(x))), 4, (-2.26, 9)),
    "j0(x)": (mp.j0, 7, (-8, 8)),
    "j1(x)": (mp.j1, 7, (-8, 8)),
    "y0(x)": (lambda x: mp.bessely(0, x), 7, (0, 8)),
    "y1(x)": (lambda x: mp.bessely(1, x), 7, (0, 8)),
    "cyl_bessel_i0(x)": (lambda x: mp.besseli(0, x), 6, (-40, 40)),
    "cyl_bessel_i1(x)": (lambda x: mp.besseli(1, x), 6, (-40, 40)),
}
OF_FLOAT = {
    "tgammaf(x)": (mp.gamma, 5, (-9, 35)),
    "lgammaf(x)": (lambda x: mp.log(abs(mp.gamma(x))), 6, (-2.26, 9)),
    "j0f(x)": (mp.j0, 9, (-8, 8)),
    "y1f(x)": (lambda x: mp.bessely(1, x), 9, (0, 8)),
    "ynf(5, x)": (lambda x: mp.bessely(5, x), 15, (0.1, 5)),
    "cyl_bessel_i1f(x)": (lambda x: mp.besseli(1, x), 6, (-30, 30)),
}


@pytest.mark.parametrize(
    ("cases", "dtype", "count"),
    [
        pytest.param(COMMON, np.float64, 8, id="common"),
        pytest.param(RARE, np.float64, 1, id="rare", marks=pytest.mark.slow),
        pytest.param(OF_FLOAT, np.float32, 1, id="of float"),
        pytest.param(COMMON | RARE, np.float64, 32, id="all", marks=pytest.mark.large),
        pytest.param(OF_FLOAT, np.float32, 32, id="all of float", marks=pytest.mark.large),
    ],
)
def test_software_functions_are_within_their_bounds(wide, cases, dtype, count, seed):
    check_bounds(wide, cases, dtype, count, seed)


@pytest.mark.slow
@pytest.mark.parametrize(("cases", "dtype"), [(COMMON | RARE, np.float64), (OF_FLOAT, np.float32)])
def test_they_are_within_their_bounds_on_the_units_for_doubles(cases, dtype, seed):
    with eddy.Device("fast", eddy.Config.preset("tiny", lanes=32, fp64=True)) as device:
        check_bounds(device, cases, dtype, 64, seed)


def check_bounds(wide, cases, dtype, count, seed):
    module = wide.compile(elementwise(cases, "double" if dtype is np.float64 else "float"))
    rng, wrong = np.random.default_rng(seed), []
    for index, (text, (reference, bound, span)) in enumerate(cases.items()):
        x, y = rng.uniform(*span, (2, count)).astype(dtype)
        got = evaluate(module, wide, index, x, y, dtype)
        columns = [x.tolist(), y.tolist()][: 1 + (" y" in text)]
        with mpmath.workprec(200):
            exact = [float(reference(*map(mpf, row))) for row in zip(*columns, strict=True)]
        error = ulp_error(got, np.float64(exact))
        wrong += [(text, x[i], y[i], error[i]) for i in np.flatnonzero(error > bound)]
    assert not wrong


def test_bessel_functions_keep_their_digits_next_to_a_zero(wide):
    with mpmath.workprec(200):
        x = np.float64([float(mp.besseljzero(0, 2))])
        exact = np.float64([float(mp.j0(x[0]))])
    got = evaluate(wide.compile(elementwise(["j0(x)"], "double")), wide, 0, x, x, np.float64)
    assert ulp_error(got, exact) <= 7


def test_poles_and_limits_give_what_c_says(run):
    cases = {
        "tgamma(x - 3)": np.nan,
        "tgamma(-x)": -np.inf,
        "lgamma(x - 3)": np.inf,
        "erfinv(x + 1)": np.inf,
        "erfcinv(x + 3)": np.nan,
        "normcdfinv(x)": -np.inf,
        "y0(x)": -np.inf,
        "jn(-1, x)": np.nan,
        "rnorm3d(x, NAN, INFINITY)": 0,
        "nextafter(x, -1.0)": -5e-324,
        "ilogb(x + 5e-324)": -1074,
    }
    stores = "".join(f"out[{i}] = {text};" for i, text in enumerate(cases))
    run(f"__global__ void k(double* out, double x) {{ {stores} }}", out := np.ones(len(cases)), 0)
    np.testing.assert_array_equal(out, list(cases.values()))


@pytest.mark.parametrize(
    ("name", "dtype", "fpu"),
    [
        ("double", np.float64, True),
        pytest.param("float", np.float32, False, marks=pytest.mark.slow),
    ],
)
def test_a_subnormal_quotient_is_correctly_rounded(name, dtype, fpu, seed):
    rng, limits = np.random.default_rng(seed), np.finfo(dtype)
    least, normal = limits.smallest_subnormal, limits.smallest_normal
    ties = [(least, 2), (3 * least, 2), (-5 * least, 2), (np.nextafter(2 * normal, 0), 2)]
    special = [(0, 3), (-least, 3), (least, np.inf), (least, np.nan), (normal, 1), (1, limits.max)]
    small = least * rng.choice([-1, 1], 118) * 2 ** rng.uniform(0, limits.nmant + 9, 118)
    x, y = dtype([*ties, *special, *zip(small, rng.uniform(0.1, 99, 118), strict=True)]).T.copy()
    with eddy.Device("model", eddy.Config.preset("tiny", lanes=32, fpu=fpu)) as device:
        got = evaluate(device.compile(elementwise(["x / y"], name)), device, 0, x, y, dtype)
    assert not ulp_error(got, x / y).any()


@pytest.mark.parametrize("name", ["log", "log2", "log10"])
def test_a_logarithm_reads_every_bit_of_a_subnormal(wide, name):
    x = np.geomspace(5e-324, 1e-307, 32)
    got = evaluate(wide.compile(elementwise([f"{name}(x)"], "double")), wide, 0, x, x, np.float64)
    assert ulp_error(got, getattr(np, name)(x)).max() <= 1
