"""The view of the IR loses nothing, and knows the types as clang does."""

import re
from dataclasses import replace

import pytest

import eddy
from eddy.compiler import driver, pipeline
from eddy.compiler.ir import parse
from eddy.compiler.options import Options
from eddy.compiler.passes import pointers
from eddy.compiler.source import Source
from eddy.compiler.target import TRIPLE, Target
from eddy.compiler.tools import clang
from eddy_arch.table import ISA

TARGET = Target(eddy.Config.preset("tiny"), ISA)
SOURCES = {
    "cuda": r"""
        struct Shape { __device__ virtual int area(int) { return 1; } };
        struct Square : Shape { __device__ int area(int x) override { return x * x; } };
        struct __attribute__((packed)) Odd { char c; long long x; float2 v[3]; };
        __device__ Odd odds[2] = {{'"', -1}, {';', 2, {{1.5f, NAN}}}};
        __device__ const char* text = "; not a comment, \"%1 = add\" }\n é";
        __device__ float* inside = &odds[1].v[2].y;
        __global__ void größe$(int* p, Odd odd) {
            __shared__ int s[4];
            Square square;
            Shape* shape = *p ? &square : (Shape*)p;
            switch (p[1]) { case 1: s[*p] = odd.c; break; case -7: printf("%s", text); }
            asm volatile("add %0, %0, %1 # a; b" : "+r"(*p) : "r"(shape->area(s[2])));
            atomicCAS(p, 1, __shfl_sync(1, *inside, 0));
        }""",
    "opencl": """
        constant float3 table[2] = {(float3)(1, 2, 3)};
        kernel void k(global float8* x, local int* l, float3 v) {
            x[*l].s31 = select(x->lo.zw, table[1].xy, isless(v.yz, 0.5f)) * x[1][l[1]];
        }""",
}


def unoptimised(language, text, directory):
    return driver.FRONT_ENDS[language](Source.load(text), TARGET, Options(), directory)


def narrowed(ir):
    pointers.narrow_pointers(module := parse(ir), 0)
    return module


def from_ir(ir, directory, *flags):
    machine = ("riscv64-unknown-elf", "lp64") if "riscv64" in ir else (TRIPLE, "ilp32")
    target = [*TARGET.flags, "-triple", machine[0], "-target-abi", machine[1]]
    return clang([*target, "-x", "ir", *flags], directory, ir)


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("language", SOURCES)
def test_a_module_that_is_read_and_printed_gives_the_same_code(tmp_path, language, level):
    ir = unoptimised(language, SOURCES[language], tmp_path)
    # The view leaves out address spaces, and the groups of sections that a linker may merge.
    ir = re.sub(r"(?m) addrspace\(\d+\)|,? comdat(\(.*?\))?(?= |,|$)|^\$.*", "", ir)
    ir = from_ir(ir.replace("addrspacecast", "bitcast"), tmp_path, level, "-emit-llvm")

    def code(ir):
        assembly = from_ir(ir, tmp_path, "-O0", "-fno-verbose-asm", "-no-integrated-as", "-S")
        return re.sub(r'\t\.file\t".*', "", assembly).splitlines()

    assert code(str(parse(ir))) == code(ir)


def test_comments_mean_nothing(tmp_path):
    ir = unoptimised("cuda", SOURCES["cuda"], tmp_path)
    assert "; preds" in ir
    assert str(parse(re.sub(r"(?m)^;.*| +; preds.*", "", ir))) == str(parse(ir))


def test_a_type_has_the_size_that_clang_gives_it(tmp_path):
    types = ["Odd", "Padded", "Padded[3]", "double4", "Three", "Three[2]", "bool[5]", "char*"]
    types += ["Linked[2]"]
    source = """
        struct __attribute__((packed)) Odd { char c; long long x; };
        struct Padded { char c; double d; Odd odd; short s; };
        struct Linked { int n; Linked* next; char c; __int128 big; };
        typedef float Three __attribute__((ext_vector_type(3)));
    """ + "".join(
        f"__device__ __typeof__({each}) v{n}; __device__ int size{n} = sizeof v{n};\n"
        for n, each in enumerate(types)
    )
    variables = narrowed(unoptimised("cuda", source, tmp_path)).variables
    for n, each in enumerate(types):
        assert variables[f"v{n}"].type.size == variables[f"size{n}"].initializer.number, each


def test_a_kernel_is_compiled_again_only_when_something_that_it_depends_on_changed(
    tmp_path, monkeypatch
):
    parsed = []
    monkeypatch.setattr(pipeline, "parse", lambda ir: parsed.append(ir) or parse(ir))
    (path := tmp_path / "k.cu").write_text('#include "n.h"\n__global__ void k(int* p) { *p = N; }')
    unseen = hash(tmp_path.stat().st_mtime_ns) % 2**30

    def compilations(n, config=TARGET.config, options=()):
        (tmp_path / "n.h").write_text(f"#define N {n}")
        driver.compile_source(path, config, options=options)
        return len(parsed)

    assert (compilations(unseen), compilations(unseen), compilations(unseen + 1)) == (1, 1, 2)
    assert compilations(unseen, options=["-O1"]) == 3
    assert compilations(unseen, replace(TARGET.config, lanes=8)) == 4
