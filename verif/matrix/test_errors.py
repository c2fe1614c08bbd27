"""What a kernel writer is told after a mistake."""

import pytest

import eddy

PRELUDE = """#include <eddy/matrix.h>
using namespace eddy;
__global__ void mistake(int8_t* x, int one) {
    __shared__ int8_t s[8][8];
    __accumulator__ int sums[4][32];
    auto c = accumulators(sums).part(0, 0, 4, 8);
    auto a = tile(s).part(0, 0, 4, 8), b = tile(s);
    s[0][0] = c.load(0, 0);
"""


def build(dev, statement):
    return dev.compile(f"{PRELUDE}{statement};\n}}").get_function("mistake")


def model(**fields):
    return eddy.Device("model", eddy.Config.preset("tiny", **fields))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("multiply(c, a, tile(s[0] + one, 8, 8))", "leaves the block's 64 bytes of shared memory"),
        ("copy_async(tile(s[0], 2, 8, -one), a)", "leaves the block's 64 bytes of shared memory"),
        ("multiply(c, tile(x, 4, 8), b)", "a multiply reads only shared memory"),
        ("copy_async(b, tile(x, 8, 8, one << 28))", "out of range"),
        ("multiply(c, a, b.part(0, 0, 7 * one, 8))", "wrong shape"),
        ("multiply(accumulators(sums).part(0, one, 4, 8), a, b)", "misaligned accumulators"),
        ("x[0] = c.load(0, one)", "misaligned accumulators"),
        ("c.store(4 * one, 0, 7)", "the block has 512 bytes"),
        ("zero_async(tile(x, 1, 8191 + one))", "must each be 0 to 8191"),
        ("x[0] = sums[0][one]", "only through eddy::accumulators"),
    ],
)
def test_a_bad_tile_is_a_fault_that_names_its_cause_and_line(dev, statement, words):
    with pytest.raises(eddy.KernelFault, match=words) as caught:
        build(dev, statement)(1, 1, (dev.zeros(64, "i1"), 1))
    assert caught.value.location.endswith(":9")


@pytest.mark.parametrize(
    ("fields", "statement", "words"),
    [
        ({"matrix_dim": 0}, "", "no matrix unit"),
        ({"matrix_formats": "fp16"}, "multiply(c, a, b)", "built without this format"),
        ({}, "multiply(c, a, tile((e4m3*)s, 8, 8))", "all else into float"),
        ({"mixed_products": False}, "multiply(c, a, tile((e4m3*)s, 8, 8))", "see mixed_products"),
        ({}, "multiply(c, a, tile((mxfp8*)s, 8, 8))", "needs its scales"),
        ({}, "copy_async(b, tile((float*)x, 8, 8))", "cannot convert"),
        ({}, "copy_async(b, b.t())", "cannot transpose"),
    ],
)
def test_what_the_unit_cannot_do_does_not_compile(fields, statement, words):
    with model(**fields) as dev, pytest.raises(eddy.CompileError, match=words):
        build(dev, statement)


def test_assembly_that_uses_a_missing_format_is_told_which():
    program = ".globl _start\n_start: li a0, 2 << 26\n mset.a x0, x0, a0\n mmul x0, x0, x0"
    with model(matrix_formats="int8") as dev:
        with pytest.raises(eddy.KernelFault, match="without the format fp16"):
            dev.compile(program, lang="asm").run()


def test_more_accumulators_than_the_device_has_are_refused():
    with model(accumulator_kib=1) as dev:
        kernel = build(dev, "__accumulator__ int more[8][32]; accumulators(more).store(0, 0, 1)")
        with pytest.raises(eddy.LaunchError, match=r"needs 1536 bytes of accumulators.* has 1024"):
            kernel(1, 1, (dev.zeros(1, "i1"), 1))


@pytest.mark.parametrize("formats", ["", "fp61", "int8,,fp16", [], 8, "e8m0"])
def test_a_bad_choice_of_formats_is_refused(formats):
    with pytest.raises(eddy.ConfigError, match="matrix_formats"):
        eddy.Config(matrix_formats=formats)


def test_a_choice_of_formats_has_one_spelling():
    assert eddy.Config(matrix_formats=["FP16", "int8"]) == eddy.Config(matrix_formats="int8, fp16")
