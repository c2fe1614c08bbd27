"""OpenCL C as a language: work-items, address spaces, vectors as arguments, and what is refused."""

import numpy as np
import pytest

import eddy


@pytest.fixture
def cl(gpu, run):
    def cl(source, *args, **launch):
        return run(gpu.compile(source, lang="opencl"), *args, **launch)

    return cl


def test_work_items_know_their_place(cl):
    source = """__kernel void k(__global uint* out) {
        size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0)
                 + get_global_id(0);
        for (uint d = 0; d < 4; d++)
            vstore8((uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_local_size(d),
                get_num_groups(d), get_global_size(d), get_global_offset(d), get_work_dim()),
                4 * i + d, out);
    }"""
    grid, block = np.array([2, 1, 3, 1]), np.array([3, 2, 2, 1])
    cl(source, out := np.zeros((6, 2, 6, 4, 8), np.uint32), grid=grid[:3], block=block[:3])
    for z, y, x in np.ndindex(6, 2, 6):
        ids = np.array([x, y, z, 0])
        expected = [ids, ids % block, ids // block, block, grid, grid * block, [0] * 4, [3] * 4]
        np.testing.assert_array_equal(out[z, y, x].T, expected)


def test_local_variables_and_arguments_are_apart(cl):
    source = """__constant int weights[] = {1, 100};
    inline int mirrored(__local const int* p) { return p[get_local_size(0) - 1 - get_local_id(0)]; }
    __kernel void k(__global int* restrict x, __local int* a, __local int* b, __constant int* c) {
        __local int own[32];
        int i = get_local_id(0), v = x[get_global_id(0)];
        a[i] = v, b[i] = 2 * v, own[i] = 4 * v;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = mirrored(a) + mirrored(b) + mirrored(own) + weights[i % 2] + *c;
    }"""
    x, local = np.arange(64, dtype=np.int32), eddy.LocalMemory(128)
    expected = 7 * x.reshape(2, 32)[:, ::-1].ravel() + np.tile([1, 100], 32) + 5
    cl(source, x, local, local, np.int32([5]), grid=2, block=32)
    np.testing.assert_array_equal(x, expected)


def test_a_kernel_calls_a_kernel_from_an_included_file(gpu, run, tmp_path):
    (tmp_path / "add.h").write_text("kernel void add(global long* x, long n) { *x += n << 32; }")
    path = tmp_path / "main.cl"
    path.write_text('#include "add.h"\nkernel void k(global long* x) { add(x, N); add(x, 1); }')
    module, x = gpu.compile(path, options=["-DN=4"]), np.zeros(1, np.int64)
    run(module, x)
    run(module, x, 2, name="add")
    assert x == 7 << 32


def test_vectors_and_structs_are_arguments(cl):
    source = """typedef struct { char tag; float3 shift; } Move;
    __kernel void k(__global float3* x, float3 scale, uchar2 small, int8 wide, Move move) {
        float3 v = x[get_global_id(0)].zyx * scale + move.shift;
        v.xz += (float2)(small.y + move.tag, wide.hi.odd.s1);
        x[get_global_id(0)] = v;
    }"""
    move = np.zeros((), {"names": ["tag", "shift"], "formats": ["i1", "4f4"], "offsets": [0, 16]})
    move["tag"], move["shift"] = -1, [10, 20, 30, 0]
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    expected = x[:, 2::-1] * [1, 2, 3] + [10, 20, 30] + [199, 0, 7]
    cl(source, x, (1, 2, 3), (1, 200), tuple(range(8)), move[()], block=2)
    np.testing.assert_array_equal(x[:, :3], expected)


def test_arguments_and_blocks_are_checked(gpu):
    source = """__kernel __attribute__((reqd_work_group_size(4, 2, 1)))
    void k(__global float4* x, uchar2 v, __local int* tile) {}"""
    kernel = gpu.compile(source, lang="opencl").get_function("k")
    x, local = gpu.zeros(8, np.float32), eddy.LocalMemory(4)
    kernel(1, (4, 2), (gpu.zeros(2, "f4,f4,f4,f4"), np.uint8([1, 2]), local))
    for block, args, cause in [
        (8, (x, (1, 2), local), r"reqd_work_group_size is \(4, 2, 1\)"),
        ((4, 2), (gpu.zeros(8, np.float64), (1, 2), local), "reads elements of float32"),
        ((4, 2), (x, (1, 256), local), "from 0 to 255"),
        ((4, 2), (x, (1, 2, 3), local), "must have 2 components"),
        ((4, 2), (x, (1, 2), x), "must be an eddy.LocalMemory"),
    ]:
        with pytest.raises(eddy.LaunchError, match=cause):
            kernel(1, block, args)


@pytest.mark.parametrize(("name", "dtype"), [("atomic", np.int32), ("atom", np.int64)])
@pytest.mark.parametrize("preset", ["tiny", "default"])
def test_atomics_lose_no_update(run, preset, name, dtype):
    """`default` has instructions for 64 bits, and `tiny` takes a lock."""
    source = """__kernel void k(volatile __global T* x) {
        __local T count;
        T i = get_local_id(0) + 1;
        if (i == 1) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        A_inc(&count), A_add(x, i), A_sub(x + 1, i), A_dec(x + 2), A_min(x + 3, -i);
        A_max(x + 4, i), A_or(x + 5, i), A_xor(x + 6, i), A_and(x + 7, ~i);
        if (A_cmpxchg(x + 8, -1, 0) == -1) A_inc(x + 9);
        barrier(CLK_LOCAL_MEM_FENCE);
        A_xchg(x + 10, count);
    }""".replace("A_", f"{name}_").replace("T", "int" if name == "atomic" else "long")
    x = dtype([0, 0, 0, 0, 0, 0, 0, -1, -1, 0, 0])
    with eddy.Device("model", preset) as gpu:
        run(gpu.compile(source, lang="opencl"), x, block=12, device=gpu)
    assert x.tolist() == [78, -78, -12, -12, 12, 15, 12, -16, 0, 1, 12]


def test_a_work_group_copies_together(cl):
    source = """__kernel void k(__global short2* x) {
        __local short2 tile[20];
        event_t event = async_work_group_strided_copy(tile, x, 10, 2, 0);
        event = async_work_group_copy(tile + 10, x, 10, event);
        prefetch(x, 1);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(x + 1, tile, 20, 2, 0);
        wait_group_events(1, &event);
    }"""
    x = np.arange(80, dtype=np.int16).reshape(40, 2)
    expected = x.copy()
    expected[1::2] = np.concatenate([x[:20:2], x[:10]])
    cl(source, x, block=(3, 4))
    np.testing.assert_array_equal(x, expected)


def test_printf_spells_out_vectors(cl):
    source = r"""__kernel void k(float x) {
        printf("%2.1v4hlf|%#v2hhx|%v3d|%v2ld 100%% \"%s\"\\\n", (float4)(x, 2, 3, 4),
               (uchar2)(250, 1), (int3)(-1, 0, 1), (long2)(1L << 40, -1), "é");
        printf("%lu %.2f\n", get_global_size(0), x);
    }"""
    expected = '1.5,2.0,3.0,4.0|0xfa,0x1|-1,0,1|1099511627776,-1 100% "é"\\\n1 1.50\n'
    assert cl(source, 1.5).stdout == expected


def test_a_fault_in_a_built_in_function_has_the_callers_line(cl):
    with pytest.raises(eddy.KernelFault) as caught:
        cl("__kernel void k(__global int* p) {\n\n  atomic_inc(p);\n}", None)
    assert str(caught.value.location).endswith(":3")


@pytest.mark.parametrize("options", [[], ["-cl-opt-disable"]])
def test_a_function_that_no_kernel_calls_may_read_an_image(gpu, run, options):
    source = """__constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    float texel(__read_only image2d_t image, int2 at) { return read_imagef(image, nearest, at).x; }
    __kernel void k(__global int* x) { *x = 7; }"""
    run(gpu.compile(source, lang="opencl", options=options), x := np.zeros(1, np.int32))
    assert x == 7


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("__kernel void k(__read_only image2d_t image) {}", "texture_width"),
        ("typedef image3d_t Cube; __kernel void k(int n, Cube c) {}", "texture_width"),
        ("void f(write_only image3d_t p) {}", "texture_width"),
        ("__kernel void k(sampler_t sampler) {}", "texture_width"),
        ("__kernel void k() { sampler_t s = CLK_FILTER_NEAREST; }", "texture_width"),
        ("__kernel void k(__global half* p) { half4 v; }", "does not support cl_khr_fp16"),
        ("void f(int x) { work_group_reduce_add(x); }", "does not support OpenCL C 2.0"),
        ("int f(int); __kernel void k(__global int* p) { *p = f(1); }", "f is used, but has no"),
    ],
)
def test_what_is_missing_is_named_with_its_line(gpu, line, cause):
    with pytest.raises(eddy.CompileError, match=f"(?s)<source>:2.*{cause}"):
        gpu.compile(f"\n{line}", lang="opencl")
