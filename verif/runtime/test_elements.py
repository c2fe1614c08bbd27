"""An array is refused where a kernel would misread its elements, and only there."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import eddy

CUDA = """
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
struct Point { float x, y, z; };
struct __align__(16) Padded { float x, y, z; };
struct Pair { int key; float value; };
struct Tagged { char tag; int count; };
struct Nested { Pair pairs[2]; };
union Either { int whole; float real; };
struct OwnFloat { unsigned short bits; };
struct Flags { unsigned low : 3, high : 20; };
struct Unknown;
enum Colour { RED };
typedef float Row[4];
typedef float* Pointer;
"""
PAIR = np.dtype("i4,f4")
TAGGED = np.dtype("i1,i4", align=True)
TAGGED_PACKED = np.dtype({"names": ["a", "b"], "formats": ["i1", "i4"], "itemsize": 8})

# What is pointed to: the types that it takes, and some that it does not.
POINTEES = {
    "cuda": {
        "float": (["f4", [("x", "f4")]], ["i4", "u4", "f8", "f2", "u1", "c8", "f4,f4"]),
        "int": (["i4", "u4"], ["f4", "i8", "i2", "?"]),
        "double": (["f8"], ["i8", "c8", "f4"]),
        "long long": (["i8", "u8", "m8[s]"], ["f8", "i4,i4"]),
        "bool": (["?", "u1"], ["i4", "float8_e4m3fn"]),
        "uint8_t": (["u1", "i1", "?", "S1"], ["f4", "i4"]),
        "unsigned char": (["f8", PAIR], []),
        "Unknown": (["f8", PAIR], []),
        "Flags": (["u4", "V4"], ["f4", "u8"]),
        "Colour": (["i4"], ["f4"]),
        "Pointer": (["u8"], ["f4"]),
        "Row": (["f4"], ["i4"]),
        "__half": (["f2"], [bfloat16, "i2", "u2", "f4"]),
        "__nv_bfloat16": ([bfloat16], ["f2", "u2"]),
        "__half2": (["f2", "f2,f2"], [bfloat16, "f4", "u4"]),
        "__nv_bfloat162": ([bfloat16], ["f2", "f4"]),
        "OwnFloat": (["u2", "f2", bfloat16], ["f4", "u1"]),
        "float4": (["f4", "c8", "f4,f4,f4,f4", "4f4,", "V16"], ["f8", "i4", "u1", "f4,f4,f4"]),
        "int2": (["i4", "u4"], ["i8", "f4", "c8"]),
        "uchar4": (["u1"], ["i4", "f4"]),
        "cuFloatComplex": (["c8", "f4"], ["c16", "f8"]),
        "cuDoubleComplex": (["c16", "f8"], ["c8"]),
        "Point": (["f4", "f4,f4,f4"], ["f8", "c8", "f4,f4", "f4,f4,f4,f4", "f4,f4,i4"]),
        "Padded": (["f4", "f4,f4,f4,i4"], ["f4,f4,f4"]),
        "Pair": ([PAIR, "u4,f4", "V8", "u1"], ["i4", "f4", "f8", "f4,i4", "i8,f8", "V4"]),
        "Tagged": ([TAGGED, "?,V3,i4"], ["i1,i4", TAGGED_PACKED, "i4,i4", "i4"]),
        "Nested": (["i4,f4,i4,f4"], [PAIR, "i4,i4,f4,f4"]),
        "Either": (["i4", "f4"], ["f8", "i2"]),
    },
    "opencl": {
        "half": (["f2"], ["f4", "i2", bfloat16]),
        "float2": (["f4", "c8", "f4,f4"], ["f8", "i4"]),
        "float3": (["f4", "f4,f4,f4,f4"], ["f4,f4,f4", "c16"]),
        "int4": (["i4", "V16"], ["f4", "i8", "c16"]),
        "uchar4": (["u1", "u1,u1,u1,u1"], ["f4"]),
    },
}


@pytest.fixture(scope="module")
def kernels(model):
    """By language and type, a kernel whose only parameter points to that."""
    forms = {
        "cuda": "__global__ void k{}({}* p) {{}}",
        "opencl": "kernel void k{}(global {}* p) {{}}",
    }
    found = {}
    for lang, types in POINTEES.items():
        source = "\n".join(forms[lang].format(*each) for each in enumerate(types))
        module = model.compile((CUDA if lang == "cuda" else "") + source, lang)
        found |= {(lang, name): module.get_function(f"k{n}") for n, name in enumerate(types)}
    return found


@pytest.mark.parametrize(("lang", "name"), [(k, name) for k in POINTEES for name in POINTEES[k]])
def test_a_pointer_takes_the_types_that_it_reads_rightly(model, kernels, lang, name):
    taken, refused = POINTEES[lang][name]
    for dtype in taken:
        kernels[lang, name].check(1, 1, (model.zeros(48, dtype),))
    for dtype in refused:
        with pytest.raises(eddy.LaunchError, match=r"argument 1 .*\.view"):
            kernels[lang, name].check(1, 1, (model.zeros(48, dtype),))


def test_rows_of_three_are_not_opencls_vectors_of_three(model, kernels):
    kernels["opencl", "float3"].check(1, 1, (model.zeros((4, 4), "f4"),))
    with pytest.raises(eddy.LaunchError, match="room of 4"):
        kernels["opencl", "float3"].check(1, 1, (model.zeros((4, 3), "f4"),))


def test_a_view_gives_the_kernel_the_same_bytes(model):
    negate = model.compile("__global__ void k(float* x) { *x = -*x; }").get_function("k")
    bits = model.asarray(np.uint32([0x3F80_0000]))
    negate(1, 1, (bits.view(np.float32),))
    assert bits.item() == 0xBF80_0000


def test_a_struct_by_value_is_checked_likewise(model):
    source = CUDA + "__global__ void k(short2 a, __half2 b, float2 c) {}"
    kernel = model.compile(source).get_function("k")
    right = [np.zeros((), "i2,u2"), np.zeros(2, "f2"), np.complex64(1j)]
    kernel.check(1, 1, right)
    kernel.check(1, 1, [np.zeros(each.nbytes, np.uint8) for each in right])
    for index, wrong in enumerate([np.zeros((), "f2,f2"), np.zeros(2, bfloat16), np.float64(1)]):
        with pytest.raises(eddy.LaunchError, match=rf"argument {index + 1} .*\.view"):
            kernel.check(1, 1, [*right[:index], wrong, *right[index + 1 :]])
