"""The fast forms, within the bounds of CUDA's programming guide, and the options that pick them."""

import numpy as np
import pytest

import eddy
from eddy_arch.table import ISA
from verif.compiler.accuracy import arguments, elementwise, evaluate, ulp_error

COUNT = 1 << 14
SFU = {"frcp.s", "frsqrt.s", "fexp2.s", "flog2.s", "fsinpi.s", "fcospi.s"}

# The reference, the bound in ULP, and where most arguments lie.
RELATIVE = {
    "__expf(x)": (lambda x, y: np.exp(x), lambda x: 2 + np.floor(abs(1.173 * x)), (-87, 88)),
    "__exp10f(x)": (lambda x, y: 10**x, lambda x: 2 + np.floor(abs(2.97 * x)), (-37, 38)),
    "__logf(x)": (lambda x, y: np.log(x), lambda x: 3, (0, 4)),
    "__log2f(x)": (lambda x, y: np.log2(x), lambda x: 2, (0, 4)),
    "__log10f(x)": (lambda x, y: np.log10(x), lambda x: 3, (0, 4)),
    "__fdividef(x, y)": (np.divide, lambda x: 2, (-9, 9)),
}
# The reference, the bound, and the arguments for which it holds.
ABSOLUTE = {
    "__sinf(x)": (np.sin, 2**-21.41, (-np.pi, np.pi)),
    "__cosf(x)": (np.cos, 2**-21.19, (-np.pi, np.pi)),
    "__logf(x)": (np.log, 2**-21.41, (0.5, 2)),
    "__log2f(x)": (np.log2, 2**-22, (0.5, 2)),
    "__log10f(x)": (np.log10, 2**-24, (0.5, 2)),
    "(__sincosf(x, &x, &y), y)": (np.cos, 2**-21.19, (-np.pi, np.pi)),
}
FORMS = list(RELATIVE | ABSOLUTE)


def open_device(**fields):
    return eddy.Device("fast", eddy.Config.preset("tiny", lanes=32, **fields))


@pytest.fixture(scope="module")
def device():
    with open_device() as opened:
        yield opened


@pytest.fixture(scope="module")
def forms(device):
    return device.compile(elementwise(FORMS, "float"))


def mnemonics(module):
    words = (
        np.frombuffer(each.data[: len(each.data) & ~3], "<u4") for each in module.image.segments
    )
    return {
        row.name for word in np.unique(np.concatenate([*words])) if (row := ISA.find(int(word)))
    }


@pytest.mark.parametrize("text", RELATIVE)
def test_a_fast_form_is_within_its_bound_in_ulp(device, forms, text, seed):
    reference, bound, span = RELATIVE[text]
    x, y = arguments(np.random.default_rng(seed), span, COUNT)
    y = np.where((abs(y) > 2.0**126) | (abs(y) < 2.0**-126), np.float32(2**126), y)
    got = evaluate(forms, device, FORMS.index(text), x, y, np.float32)
    with np.errstate(all="ignore"):
        x, y = np.float64([x, y])
        assert not (ulp_error(got, reference(x, y)) > bound(x)).any()


@pytest.mark.parametrize("text", ABSOLUTE)
def test_a_fast_form_is_within_its_absolute_bound(device, forms, text, seed):
    reference, bound, span = ABSOLUTE[text]
    x = np.float32(np.random.default_rng(seed).uniform(*span, COUNT))
    got = evaluate(forms, device, FORMS.index(text), x, x, np.float32)
    assert abs(got - reference(np.float64(x))).max() <= bound


def test_a_divisor_beyond_two_to_the_126_acts_as_infinite(device, forms):
    y = np.float32([2.0**126, 2.0**126 * (1 + 2**-23), -3e38, 3e38])
    x = np.float32([2.0**127, 2.0**127, 1e38, np.inf])
    got = evaluate(forms, device, FORMS.index("__fdividef(x, y)"), x, y, np.float32)
    np.testing.assert_array_equal(got, [2, 0, 0, np.nan])


def test_the_fast_forms_use_the_unit_and_not_the_divider(forms):
    assert SFU - {"frsqrt.s"} <= mnemonics(forms) and "fdiv.s" not in mnemonics(forms)


@pytest.mark.parametrize(
    ("options", "exact"),
    [
        ([], {"fdiv.s", "fsqrt.s"}),
        (["--use_fast_math"], set()),
        (["--prec-div=true", "--use_fast_math"], {"fdiv.s"}),
        (["--use_fast_math", "--prec-sqrt=true"], {"fsqrt.s"}),
    ],
)
@pytest.mark.slow
def test_division_and_roots_are_correctly_rounded_unless_asked(device, options, exact):
    module = device.compile(elementwise(["x / y + sqrtf(x)"], "float"), options=options)
    assert mnemonics(module) & {"fdiv.s", "fsqrt.s"} == exact


def test_fast_math_keeps_its_bounds_and_leaves_what_is_named_exact(device, seed):
    bounds = {
        "x / y": (np.divide, 2),
        "sqrtf(x)": (lambda x, y: np.sqrt(x), 1),
        "__fdiv_rn(x, y)": (np.divide, 0),
        "__fsqrt_rn(x)": (lambda x, y: np.sqrt(x), 0),
    }
    others = ["sinf(x) - __sinf(x) + (expf(y) - __expf(y))", "powf(-x, y)", "sqrtf(x * x)"]
    module = device.compile(elementwise([*bounds, *others], "float"), options=["--use_fast_math"])
    x, y = arguments(np.random.default_rng(seed), (0, 9), COUNT)
    # With this option NVIDIA's GPUs have no subnormals.
    x, y = (np.where(abs(each) < 2.0**-126, 0, each) for each in (x, y))
    y[np.isfinite(y) & (abs(y) > 2.0**126)] = 3
    for index, (reference, bound) in enumerate(bounds.values()):
        got = evaluate(module, device, index, x, y, np.float32)
        with np.errstate(all="ignore"):
            assert ulp_error(got, reference(*np.float64([x, y]))).max() <= bound

    x, y = np.arange(1, 4097, dtype=np.float32), np.resize(np.float32([0, 2, 3]), 4096)
    difference, power, root = (evaluate(module, device, n, x, y, np.float32) for n in (4, 5, 6))
    assert not difference.any() and np.array_equal(root, x)
    np.testing.assert_allclose(power, (-np.float64(x)) ** y, rtol=1e-5)


@pytest.mark.slow
def test_fast_math_leaves_double_alone(device):
    module = device.compile(elementwise(["x / 3"], "double"), options=["--use_fast_math"])
    x = np.arange(64.0)
    assert np.array_equal(evaluate(module, device, 0, x, x, np.float64), x / 3)


@pytest.mark.slow
def test_opencls_native_functions_and_relaxed_math_use_the_unit(device):
    source = """kernel void k(global float4* p) {
        float4 a = p[0], b = p[1];
        p[0] = a / b, p[1] = native_sqrt(a) + native_divide(a, b), p[2] = half_sin(p[2]);
    }"""
    a, b, c = given = np.float32([[1, 2, 30, 4e9], [3, -7, 0.1, 1e-9], [1, 355, 52174, -6e4]])
    for options in ([], ["-cl-fast-relaxed-math"]):
        module = device.compile(source, lang="opencl", options=options)
        assert mnemonics(module) & {"fdiv.s", "fsqrt.s"} == (set() if options else {"fdiv.s"})
        module.get_function("k")(1, 1, (data := device.asarray(given),))
        wanted = [a / b, np.sqrt(a) + a / b, np.sin(np.float64(c))]
        np.testing.assert_allclose(data.get(), wanted, rtol=5e-7)


@pytest.mark.slow
def test_without_the_unit_fast_math_changes_nothing():
    source = elementwise(["x / y + sqrtf(x) + sinf(x) + __expf(y) + rsqrtf(y)"], "float")
    with open_device(sfu=False) as device:
        plain, fast = (device.compile(source, options=each) for each in ([], ["--use_fast_math"]))
        assert plain._program.assembly == fast._program.assembly and not mnemonics(plain) & SFU
        with pytest.raises(eddy.CompileError, match="configured without the instruction"):
            device.compile('__global__ void k() { asm volatile("frcp.s f0, f0"); }')
