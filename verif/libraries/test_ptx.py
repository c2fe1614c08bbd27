"""Inline PTX. The expected values follow from PTX's rules, written in Python."""

import random

import numpy as np
import pytest

import eddy

WORD = 2**32 - 1


def signed(x):
    return x - (x >> 31 << 32)


def bfe(a, first, length, is_signed):
    first, length = first & 255, length & 255
    fill = is_signed and length and a >> min(first + length - 1, 31) & 1
    bits = (a >> first + i & 1 if i < length and first + i < 32 else fill for i in range(32))
    return sum(bit << i for i, bit in enumerate(bits))


def bfi(field, into, first, length):
    mask = (1 << (length & 255)) - 1 << (first & 255)
    return into & ~mask | field << (first & 255) & mask


def prmt(a, b, c):
    picked = [(b << 32 | a) >> 8 * (c >> 4 * i & 7) & 255 for i in range(4)]
    return sum((255 * (x >> 7) if c >> 4 * i & 8 else x) << 8 * i for i, x in enumerate(picked))


INTEGER = {
    "add.s32 %0, %1, -5;": lambda a, b, c: a - 5,
    "mad.lo.u32 %0, %1, %2, %3;": lambda a, b, c: a * b + c,
    "mul.hi.u32 %0, %1, %2;": lambda a, b, c: a * b >> 32,
    "mad.hi.s32 %0, %1, %2, %3;": lambda a, b, c: (signed(a) * signed(b) >> 32) + c,
    "min.s32 %0, %1, %2;": lambda a, b, c: min(a, b, key=signed),
    "max.u32 %0, %1, 0x10;": lambda a, b, c: max(a, 16),
    "abs.s32 %0, %1;": lambda a, b, c: abs(signed(a)),
    "shl.b32 %0, %1, %2;": lambda a, b, c: a << min(b, 32),
    "shr.s32 %0, %1, %2;": lambda a, b, c: signed(a) >> b,
    "shf.r.wrap.b32 %0, %1, %2, %3;": lambda a, b, c: (b << 32 | a) >> c % 32,
    "popc.b32 %0, %1;": lambda a, b, c: a.bit_count(),
    "clz.b32 %0, %1;": lambda a, b, c: 32 - a.bit_length(),
    "brev.b32 %0, %1;": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "bfind.u32 %0, %1;": lambda a, b, c: a.bit_length() - 1,
    "bfind.s32 %0, %1;": lambda a, b, c: max(signed(a), ~signed(a)).bit_length() - 1,
    "bfe.u32 %0, %1, %2, %3;": lambda a, b, c: bfe(a, b, c, False),
    "bfe.s32 %0, %1, %2, %3;": lambda a, b, c: bfe(a, b, c, True),
    "bfi.b32 %0, %1, 0x12345678, %2, %3;": lambda a, b, c: bfi(a, 0x12345678, b, c),
    "prmt.b32 %0, %1, %2, %3;": prmt,
    "vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;": lambda a, b, c: (
        c + sum(abs((a >> n & 255) - (b >> n & 255)) for n in (0, 8, 16, 24))
    ),
    "lop3.b32 %0, %1, %2, %3, 0xE8;": lambda a, b, c: a & b | a & c | b & c,
    "lop3.b32 %0, %1, %2, %3, 0x40;": lambda a, b, c: a & b & ~c,
    "cvt.s32.s8 %0, %1;": lambda a, b, c: (a & 255 ^ 128) - 128,
    "{.reg .pred p; setp.lt.s32 p, %1, %2; selp.b32 %0, %3, 7, p;}": (
        lambda a, b, c: c if signed(a) < signed(b) else 7
    ),
    "{.reg .pred p; setp.hi.u32 p, %1, %2; mov.u32 %0, 1; @!p mov.u32 %0, 2;}": (
        lambda a, b, c: 1 if a > b else 2
    ),
    "{.reg .b16 lo, hi; mov.b32 {lo, hi}, %1; mov.b32 %0, {hi, lo};}": (
        lambda a, b, c: a >> 16 | a << 16
    ),
    "{.reg .b64 t; .reg .b32 lo; mul.wide.s32 t, %1, %2; mov.b64 {lo, %0}, t;}": (
        lambda a, b, c: signed(a) * signed(b) >> 32
    ),
}


def test_integer_instructions_follow_ptxs_rules(run, seed):
    rng = random.Random(seed)
    corners = 0, 1, 5, 31, 32, 33, 256, 2**31, WORD
    rows = [
        [rng.choice([rng.choice(corners), rng.getrandbits(32)]) for _ in "abc"] for _ in range(256)
    ]
    lines = "\n".join(
        f'asm("{text}" : "=r"(*out++) : "r"(x[0]), "r"(x[1]), "r"(x[2]));' for text in INTEGER
    )
    source = f"""__global__ void k(const unsigned* x, unsigned* out) {{
        x += 3 * threadIdx.x, out += {len(INTEGER)} * threadIdx.x; {lines} }}"""
    run(source, np.uint32(rows), out := np.zeros((256, len(INTEGER)), np.uint32), block=256)
    for column, (text, rule) in zip(out.T, INTEGER.items(), strict=True):
        assert column.tolist() == [rule(*row) & WORD for row in rows], text


def test_special_registers_votes_and_shuffles_tell_a_lane_where_it_is(run):
    source = r"""
    #define READ(name) asm volatile("mov.u32 %0, %%laneid;" \
                                    : "=r"(name))
    __global__ void k(unsigned* out) {
        out += 11 * threadIdx.x;
        unsigned lane; READ(lane);
        asm("mov.u32 %0, %laneid;" : "=r"(out[0]));  // nvcc takes one percent sign too.
        asm("mov.u32 %0, %%lanemask_lt;" : "=r"(out[1]));
        asm("mov.u32 %0, %%lanemask_le;" : "=r"(out[2]));
        asm("mov.u32 %0, %%lanemask_gt;" : "=r"(out[3]));
        asm("mov.u32 %0, %%lanemask_ge;" : "=r"(out[4]));
        asm("mov.u32 %0, %%warpid;" : "=r"(out[5]));
        asm("mov.u32 %0, %%ntid.x;" : "=r"(out[6]));
        asm volatile("shfl.sync.bfly.b32 %0, %1, 3, 0x1f, 0xffffffff;" : "=r"(out[7]) : "r"(lane));
        asm volatile("shfl.sync.up.b32 %0, %1, 2, 0x1800, -1;" : "=r"(out[8]) : "r"(lane));
        asm volatile("{ .reg .pred p;\n\t setp.ge.u32 p, %1, 30;\n\t"
                     "vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "=r"(out[9]) : "r"(lane));
        asm volatile("bar.sync 0;" ::: "memory");
        if (lane & 1) asm volatile("exit;");
        out[10] = __LINE__;
    }"""
    run(source, out := np.zeros((64, 11), np.uint32), block=64)
    for thread, row in enumerate(out.tolist()):
        warp, lane = divmod(thread, 32)
        below, up_to = (1 << lane) - 1, (2 << lane) - 1
        assert row[:7] == [lane, below, up_to, WORD ^ up_to, WORD ^ below, warp, 64]
        assert row[7:] == [lane ^ 3, lane - 2 * (lane % 8 >= 2), 3 << 30, 20 * (lane % 2 == 0)]


def test_floats_and_memory_take_ptxs_constraints(run):
    source = """#include <cuda_fp16.h>
    #define POINTER "l"
    __global__ void k(const float* x, float* y, unsigned long long* count) {
        __shared__ __align__(16) float tile[8];
        float4 v; unsigned short h; int whole;
        asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4+16];"
            : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : POINTER (x));
        unsigned place = __cvta_generic_to_shared(tile);
        asm volatile("cp.async.cg.shared.global [%0], [%1], %2, 8;" :: "r"(place), "l"(x), "n"(16));
        asm volatile("cp.async.commit_group;\\n cp.async.wait_group 0;" ::: "memory");
        asm volatile("st.global.v2.f32 [%0], {%1, %2};" :: "l"(y), "f"(tile[1]), "f"(tile[2]));
        asm("fma.rn.f32 %0, %1, 0f40000000, %2;" : "=f"(y[2]) : "f"(v.x), "f"(v.w));
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y[3]) : "f"(v.y));
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(v.z / 3));
        asm("cvt.f32.f16 %0, %1;" : "=f"(y[4]) : "h"(h));
        asm("cvt.rmi.s32.f32 %0, %1;" : "=r"(whole) : "f"(-v.x / 3));
        y[5] = whole;
        asm volatile("red.global.add.u64 [%0], %1;" :: "l"(count) "l"(1ull << 40));
    }"""
    run(source, np.float32(range(1, 9)), y := np.ones(6, np.float32), count := np.uint64([3]))
    assert y == pytest.approx([2, 0, 18, 64, float(np.float16(7 / 3)), -2], rel=1e-6)
    assert count == 2**40 + 3


def test_risc_v_and_text_that_only_looks_like_ptx_stay_as_they_are(run):
    source = r"""// asm("trap;");
    __global__ void k(int* p) { asm("add %0, %0, %0" : "+r"(*p)); printf("asm(\"exit;\")"); }"""
    assert run(source, p := np.int32([4])).stdout == 'asm("exit;")' and p == 8


@pytest.mark.parametrize("text", ["mov.u32 %0;", "bar.sync 1, 64;", "mov.u32 %0, %7;"])
def test_other_ptx_is_refused_at_its_line(gpu, text):
    with pytest.raises(eddy.CompileError, match=r"(?s)<source>:2.*not support PTX"):
        gpu.compile(f'__global__ void k(int* p) {{\n asm("{text}" : "=r"(*p)); }}')
