"""The options that people pass to OpenCL's compiler and to nvcc."""

import numpy as np
import pytest

import eddy
from eddy.compiler.options import Options


def opencl_value(gpu, run, expression, options):
    source = f"kernel void k(global int* p) {{ *p = {expression}; }}"
    run(gpu.compile(source, lang="opencl", options=options), out := np.zeros(1, np.int32))
    return out


def test_opencls_options_that_permit_less_accuracy_are_accepted(gpu, run):
    names = "mad-enable no-signed-zeros unsafe-math-optimizations finite-math-only denorms-are-zero"
    names += " fp32-correctly-rounded-divide-sqrt kernel-arg-info opt-disable std=CL1.2"
    options = [f"-cl-{name}" for name in names.split()]
    assert opencl_value(gpu, run, "isnan(sqrt(*p - 1.f))", [*options, "-w", "-Werror"]) == 1


@pytest.mark.parametrize(
    ("option", "expression", "value"),
    [
        ("-cl-fast-relaxed-math", "__FAST_RELAXED_MATH__", 1),
        ("-cl-single-precision-constant", "sizeof 0.5", 4),
        ("-cl-std=CL1.1", "__OPENCL_C_VERSION__ + max(*p, -1)", 110),
    ],
)
def test_opencls_options_that_change_the_meaning_do_so(gpu, run, option, expression, value):
    assert opencl_value(gpu, run, expression, [option]) == value


@pytest.mark.parametrize(
    "options",
    [
        ["-std=c++17", "--prec-div=false", "-arch=sm_80", "-lineinfo", "--maxrregcount=32"],
        ["--std", "c++11", "-arch sm_70", "-gencode", "arch=compute_70,code=sm_70"],
        ["-Xptxas", "-O1", "--ftz=true", "--expt-relaxed-constexpr", "-Xcompiler=-fPIC"],
    ],
)
def test_nvccs_options_for_its_own_tools_change_nothing(options):
    assert Options.parse(options) == Options()


def test_macros_may_be_given_in_any_of_nvccs_ways():
    options = ["-D", "A=1", "-D B=x y", "--define-macro=C=3", "-UD", "--undefine-macro", "E"]
    assert Options.parse(options).preprocessor == ("-DA=1", "-DB=x y", "-DC=3", "-UD", "-UE")


@pytest.mark.parametrize(("options", "difference"), [([], 2.0**-24), (["--fmad=false"], 0)])
def test_fusing_can_be_turned_off(run, options, difference):
    source = "__global__ void k(float* p) { *p = p[0] * p[0] - p[1]; }"
    run(source, out := np.float32([1 + 2**-12, 1 + 2**-11]), options=options)
    assert out[0] == difference


@pytest.mark.slow
def test_cpp20_can_be_asked_for(run):
    source = "__device__ int twice(auto x) requires(sizeof x == 8) { return 2 * x; }\n"
    source += "__global__ void k(int* p) { *p = twice(__cplusplus / 100); }"
    run(source, out := np.zeros(1, np.int32), options=["-std=c++20"])
    assert out == 4040


@pytest.mark.parametrize("option", ["-cl-std=CL2.0", "-std=c++23", "--default-device", "-arch"])
def test_an_option_that_eddy_cannot_honour_is_refused_by_name(option):
    with pytest.raises(eddy.CompileError) as caught:
        Options.parse([option])
    assert f"cannot use the option {option!r}" in str(caught.value)


@pytest.mark.parametrize(
    ("lang", "option"), [("cuda", "-cl-single-precision-constant"), ("opencl", "--fmad=false")]
)
def test_an_option_that_changes_the_other_language_is_refused(model, lang, option):
    with pytest.raises(eddy.CompileError, match="and this source is"):
        model.compile("", lang=lang, options=[option])
