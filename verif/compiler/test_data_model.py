"""CUDA has Linux's data model: `long`, `size_t` and pointers take 64 bits."""

import re

import numpy as np
import pytest

import eddy
from eddy.compiler import compile_source

LEVELS = pytest.mark.parametrize("level", ["-O0", "-O3"])


def instructions(source):
    assembly = compile_source(source, eddy.Config.preset("tiny")).assembly
    return re.findall(r"(?m)^\t([a-z][\w.]*)", assembly)


def test_a_product_of_longs_keeps_its_high_word(run):
    source = "__global__ void k(unsigned long a, unsigned long* out) { *out = a * a % 1000003; }"
    run(source, 100_000, out := np.zeros(1, np.uint64))
    assert out[0] == 970003


def test_an_array_of_records_with_a_long_is_laid_out_as_numpy_does(run):
    source = """struct Row { long id; float weight; };
        __global__ void k(Row* rows) { Row& row = rows[threadIdx.x]; row.id += row.weight > 1; }"""
    rows = np.array([(2**40, 0.5), (-1, 2), (2**32 - 1, 3)], np.dtype("i8,f4", align=True))
    run(source, rows, block=3)
    assert rows.tolist() == [(2**40, 0.5), (0, 2), (2**32, 3)]


def test_an_array_of_the_old_size_is_refused(run):
    with pytest.raises(eddy.LaunchError, match="elements of int64"):
        run("__global__ void k(long* p) {}", np.zeros(2, np.int32))


def test_opencl_keeps_32_bit_addresses(gpu):
    source = "kernel void k(global int* p) { p[0] = sizeof p; p[1] = sizeof(size_t); }"
    out = gpu.zeros(2, np.int32)
    gpu.compile(source, lang="opencl").get_function("k")(1, 1, (out,))
    assert out.get().tolist() == [4, 4]


@LEVELS
def test_pointers_in_memory_are_whole_for_the_host(gpu, level):
    source = """struct Node { char tag; Node* next; int values[3]; float* pair[2]; __int128 big; };
        static_assert(sizeof(Node) == 64 && sizeof(void*) == 8 && sizeof(size_t) == 8);
        __global__ void k(Node* nodes, Node first, unsigned long* numbers) {
            Node* volatile* link = &nodes[1].next;
            nodes[0] = first;
            nodes[0].pair[1] = (float*)&first.next[1].values[2];
            nodes[0].pair[0] = nullptr;
            *link = nodes;
            nodes[1].big = (__int128)first.values[0] << 70;
            numbers[0] = (size_t)&nodes[1].big;
            numbers[1] = nodes - &first.next[1];
        }"""
    formats = ["i1", "u8", ("i4", 3), ("u8", 2), ("u8", 2)]
    names, offsets = ["tag", "next", "values", "pair", "big"], [0, 8, 16, 32, 48]
    node = np.dtype({"names": names, "formats": formats, "offsets": offsets})
    nodes, numbers = gpu.asarray(np.full(128, 0xAA, np.uint8)), gpu.zeros(2, np.uint64)
    first = np.array((7, nodes.ptr, (5, 0, 0), (1, 2), (0, 0)), node).reshape(1).view(np.uint8)
    gpu.compile(source, options=[level]).get_function("k")(1, 1, (nodes, first, numbers))
    one, two = nodes.get().view(node)
    assert (one["next"], *one["pair"]) == (nodes.ptr, 0, nodes.ptr + 64 + 24)
    assert (two["next"], *two["big"]) == (nodes.ptr, 0, 5 << 6)
    assert numbers.get().tolist() == [nodes.ptr + 64 + 48, 2**64 - 1]


@LEVELS
def test_initial_values_may_hold_addresses(gpu, level):
    source = """__device__ int table[4] = {1, 2, 3, 4};
        struct Entry { char c; int* at; const char* name; };
        __device__ Entry entries[20] = {{1, table + 2, "ab"}, {2, nullptr, "cd"}};
        __device__ size_t numbers[2] = {5, (size_t)&table[1]};
        struct Base { int b = 6; __device__ virtual int f() { return b; } };
        struct Left : virtual Base { int l = 7; __device__ int f() override { return b * l; } };
        struct Plain { int p = 8; __device__ int g() { return p; } };
        __device__ int (Plain::*method)() = &Plain::g;
        __device__ __noinline__ int call(Base* base) { return base->f(); }
        __global__ void k(int* out) {
            Left left;
            Plain plain;
            out[0] = *entries[0].at, out[1] = entries[1].name[1], out[2] = *(int*)numbers[1];
            out[3] = call(&left), out[4] = (plain.*method)();
        }"""
    module, out = gpu.compile(source, options=[level]), gpu.zeros(5, np.int32)
    module.get_function("k")(1, 1, (out,))
    assert out.get().tolist() == [3, ord("d"), 2, 42, 8]
    table = module.get_global("table").ptr
    assert module.get_global("entries").get()["at"][:3].tolist() == [table + 8, 0, 0]
    assert module.get_global("numbers").get().tolist() == [5, table + 4]


def test_divisions_of_longs_are_right_on_both_sides_of_32_bits(run):
    source = """__global__ void k(const long (*in)[2], long (*out)[5]) {
        long a = in[threadIdx.x][0], b = in[threadIdx.x][1], *o = out[threadIdx.x];
        o[0] = a / b, o[1] = a % b, o[2] = size_t(a) / b, o[3] = size_t(a) % b, o[4] = a / 10;
    }"""
    pairs = [(7, 2), (2**32 - 1, 3), (2**32, 3), (5, 2**32 + 1), (-7, 2), (7, -2), (2**31, 2**31)]
    run(source, np.int64(pairs), out := np.zeros((7, 5), np.int64), block=7)

    def quotient(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    assert out.tolist() == [
        [quotient(a, b), a - b * quotient(a, b), *divmod(a % 2**64, b % 2**64), quotient(a, 10)]
        for a, b in pairs
    ]


def test_a_division_of_small_sizes_takes_a_few_instructions(run):
    source = "__global__ void k(size_t* out, size_t a, size_t b) { *out = a / b; }"
    assert run(source, np.zeros(1, np.uint64), 1000, 7).counters["instructions"] < 20


def test_an_index_of_64_bits_costs_what_one_of_32_does():
    source = """__global__ void k(float* x, const float* y, unsigned n, unsigned pitch) {{
        {T} row = blockIdx.y * blockDim.y + threadIdx.y, at = row * pitch + threadIdx.x;
        for (unsigned i = 0; i < n; i++, at += pitch) x[at] = y[at * 3 + 1];
    }}"""
    narrow, wide = (instructions(source.format(T=each)) for each in ("unsigned", "size_t"))
    assert len(wide) <= len(narrow) and "mulhu" not in wide


@pytest.mark.parametrize("members", ["xyz", "xyzw"])
def test_small_structs_of_floats_stay_in_the_float_registers(members):
    vector = f"float{len(members)}"
    source = f"""__device__ {vector} add({vector} a, {vector} b) {{
            return {{{", ".join(f"a.{each} + b.{each}" for each in members)}}};
        }}
        __global__ void k({vector}* p, int n) {{
            {vector} sum = p[0];
            if (n > 1) sum = add(sum, p[n]);
            p[1] = add(sum, sum);
        }}"""
    assert not {"fmv.w.x", "fmv.x.w"} & set(instructions(source))
