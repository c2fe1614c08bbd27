import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import eddy

BASE = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
RECORDS = np.array([(1, 2.5), (3, -4)], np.dtype([("a", "u1"), ("b", "f4")], align=True))
HOSTS = {
    "strided": BASE[:, ::2, ::-1],
    "transposed": BASE.T,
    "broadcast": np.broadcast_to(np.float64([1, 2]), (3, 2)),
    "big-endian": BASE.astype(">i4"),
    "0-d": np.array(2.5, np.float32),
    "empty": np.zeros((3, 0), np.int16),
    "bool": BASE % 2 == 0,
    "complex": np.complex64([1 + 2j]),
    "records": RECORDS,
    "bfloat16": BASE.astype(ml_dtypes.bfloat16),
    "float8": BASE[:, 1].astype(ml_dtypes.float8_e4m3fn),
    "float4": np.array([0.5, -6], ml_dtypes.float4_e2m1fn),
    "list": [[1, 2], [3, 4]],
}


@pytest.mark.parametrize("name", HOSTS)
def test_any_host_array_comes_back_as_it_went(model, name):
    host = np.asarray(HOSTS[name])
    array = model.asarray(HOSTS[name])
    back = array.get()
    assert array.shape == back.shape == host.shape
    assert array.dtype.name == back.dtype.name == host.dtype.name
    assert back.tolist() == host.tolist()
    assert back.flags.writeable


def test_a_kernel_sees_a_strided_big_endian_array_in_c_order(model):
    host = BASE.astype(">i4").T[::-1]
    add = model.compile("__global__ void add(int* x) { x[blockIdx.x] += blockIdx.x; }")
    x = model.asarray(host)
    add.get_function("add")(host.size, 1, (x,))
    np.testing.assert_array_equal(x.get(), host + np.arange(host.size).reshape(host.shape))


def test_zeros_are_zero_in_memory_that_was_used_before(model):
    address = model.asarray(np.full(100, -1, np.int32)).ptr
    zeros = model.zeros(100, np.int32)
    assert zeros.ptr == address
    assert not zeros.get().any()


def test_views_share_memory_and_keep_it_reserved(model):
    view = model.asarray(np.float32([[1, 2], [3, 4]])).reshape(-1).view(np.uint16)
    model.asarray(np.full(4, 9, np.float32))
    np.testing.assert_array_equal(view.get(), np.float32([1, 2, 3, 4]).view(np.uint16))


def test_dropped_arrays_are_freed_and_exhaustion_leaves_the_device_working():
    with eddy.Device("model", eddy.Config.preset("tiny", memory_mib=2)) as dev:
        add = dev.compile("__global__ void add(int* x) { *x += 1; }").get_function("add")
        kept = dev.zeros(1, np.int32)
        for _ in range(5):
            dev.empty(1 << 20, np.uint8)
        with pytest.raises(eddy.LaunchError, match=r"out of device memory.*4,000,000,000,000"):
            dev.zeros((10**6, 10**6), np.float32)
        everything = dev.empty(dev.mem_info[0], np.uint8)
        assert dev.mem_info[0] == 0
        add(1, 1, (kept,))
        assert kept.get()[0] == 1
        del everything


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dev: dev.zeros(-1, np.int32), "0 or more"),
        (lambda dev: dev.zeros(2.5, np.int32), "shape is an integer"),
        (lambda dev: dev.zeros(2, "float33"), "float33"),
        (lambda dev: dev.asarray([object()]), "cannot hold"),
        (lambda dev: dev.asarray([[1], [1, 2]]), "cannot make an array"),
        (lambda dev: dev.zeros(2, np.int32).set(np.zeros(3, np.int32)), r"\(2,\).*\(3,\)"),
        (lambda dev: dev.zeros(2, np.float32).set(np.zeros(2)), "float32.*float64"),
        (lambda dev: dev.zeros(6, np.int8).reshape(4, -1), "cannot reshape"),
        (lambda dev: dev.zeros(6, np.int8).view(np.int32), "cannot view"),
    ],
)
def test_a_bad_shape_or_type_is_refused_with_its_cause(model, call, message):
    with pytest.raises(eddy.LaunchError, match=message):
        call(model)


def test_a_closed_device_says_so_and_may_be_closed_again():
    with eddy.Device("model", "tiny") as dev:
        x = dev.zeros(1, np.int32)
        kernel = dev.compile("__global__ void k() {}").get_function("k")
    for call in (x.get, lambda: dev.zeros(1, np.int32), lambda: kernel(1, 1, ())):
        with pytest.raises(eddy.LaunchError, match="closed"):
            call()
    dev.close()


@pytest.mark.parametrize(
    "dtype",
    [
        "dev.zeros(2, 'bfloat16').dtype",
        "dev.asarray([1.0], 'bfloat16').dtype",
        "dev.compile(SOURCE).get_function('k').signature.parameters[0].dtype",
    ],
)
def test_small_floats_are_known_by_name_and_loaded_only_then(dtype):
    script = f"""
import sys, eddy
SOURCE = "#include <cuda_bf16.h>\\n__global__ void k(__nv_bfloat16 x) {{}}"
dev = eddy.Device("model", "tiny")
dev.zeros(2, "float16")
assert "ml_dtypes" not in sys.modules
assert {dtype}.name == "bfloat16"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
