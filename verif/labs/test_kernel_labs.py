"""Labs 1, 2, 4, 5 and 8, as students do them: not at all, rightly, wrongly, and in other ways."""

import runpy
import sys

import pytest

from verif.labs.student import check, edit, solved, started, unpassed

HINTS = {
    "first-kernel": {"saxpy": "nothing was written to y", "any-size": "nothing was written"},
    "divergence": {"regroup": "all even", "sparse": "loop of its own", "compact": "nothing"},
    "coalescing": {"by-columns": "nothing was written to out", "tiled": "nothing"},
    "reduction": {"tree": "shared-memory race at kernels.cu", "fold": "nothing", "fast": "nothing"},
    "gemm": dict.fromkeys(["coalesced", "shared", "registers", "array", "buffered"], "should be"),
}


@pytest.mark.slow
@pytest.mark.parametrize("lab", HINTS)
def test_a_starter_fails_and_says_what_to_do(lab, tmp_path, seed):
    messages = unpassed(check(started(lab, tmp_path), seed))
    for step, hint in (HINTS[lab] | {"predict": "Replace the ?"}).items():
        assert hint in messages[step]


@pytest.mark.slow
@pytest.mark.parametrize("lab", HINTS)
def test_a_solution_passes(lab, tmp_path, seed):
    assert unpassed(check(solved(lab, tmp_path), seed)) == {}
    if lab == "gemm":
        assert (tmp_path / "roofline.svg").read_text().count("<circle") == 6


@pytest.mark.slow
def test_a_students_own_roofline_is_kept_and_fails_no_step(tmp_path, seed):
    (picture := solved("gemm", tmp_path) / "roofline.svg").write_text("<svg>mine</svg>")
    verdict = check(tmp_path, seed, "buffered")["buffered"]
    assert verdict.state == "passed" and "not drawn" in verdict.message
    assert picture.read_text() == "<svg>mine</svg>"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lab", "arguments", "printed"),
    [
        ("first-kernel", ["2"], "xxx."),
        ("divergence", ["masks"], "x.x."),
        ("coalescing", ["tiled"], "right"),
        ("reduction", ["fast"], "right"),
        ("gemm", ["registers", "buffered"], "right"),
    ],
)
def test_the_script_of_a_handout_runs(lab, arguments, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py", *arguments])
    runpy.run_path(str(solved(lab, tmp_path) / "run.py"))
    out = capsys.readouterr().out
    assert printed in out and "WRONG" not in out


def change(name, lab, step, old, new, message=None, file="kernels.cu", large=True):
    """An edit of the solution. With no `message`, it is another right answer."""
    on_8_lanes = lab not in ("1", "2")
    marks = [pytest.mark.large] if large else [pytest.mark.slow] * on_8_lanes
    return pytest.param(lab, step, file, old, new, message, id=name, marks=marks)


GUARDED = "if (i < n) y[i] = a * x[i] + y[i];"
STRIDED = "int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x"
REGROUPED = "blockIdx.x * blockDim.x + threadIdx.x % half * 2 + threadIdx.x / half"
SKIPPING = """for (int i = 0; i < n; i++) {
        while (i < n && row[i] == 0) i++;
        if (i < n) total += scramble(row[i]);
    }"""
FOLDING = "__syncthreads();\n        if (t < half) partial[t] += partial[t + half];"
SUMMING = "#pragma unroll 8\n    for (int i = 0; i < each / BLOCK; i++) sum += mine[i * BLOCK];"
TURNING = """ + 1];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, t = threadIdx.x;
    for (int i = 0; i < TILE; i++) tile[i][t] = in[(top + i) * N + left + t];
    __syncthreads();
    for (int i = 0; i < TILE; i++) out[(left + i) * N + top + t] = tile[t][i];"""
OVERLAPPING = """eddy::wait_multiplies(1);  // The multiply before last read these buffers.
            eddy::copy_async(a_tile, part(a, k, top, 32 * step));
            eddy::copy_async(b_tile, part(b, n, 32 * step, left));
            eddy::wait_copies();"""
PREFETCHING = """auto fetch = [&](int s) {
                eddy::copy_async(eddy::tile(a_tiles[s % 2]), part(a, k, top, 32 * s));
                eddy::copy_async(eddy::tile(b_tiles[s % 2]), part(b, n, 32 * s, left));
            };
            if (step == 0) fetch(0);
            eddy::wait_copies();
            eddy::wait_multiplies();
            if (step + 1 < k / 32) fetch(step + 1);"""

# fmt: off
CHANGES = [
    change("no guard", "1", "saxpy", "if (i < n) ", "", "outside every array", large=False),
    change("guard off by one", "1", "saxpy", "(i < n)", "(i <= n)", "outside every array"),
    change("no block", "1", "saxpy", "blockIdx.x * blockDim.x + ", "", "should be"),
    change("hard-coded", "1", "saxpy", GUARDED, "if (i < n) y[i] = 100 + 2 * i;", "should be"),
    change("early return", "1", "trace", GUARDED, "if (i >= n) return; y[i] += x[i] * a;"),
    change("wrong mask", "1", "trace", "xxx.", ".xxx", "is not .xxx", "answers.txt"),
    change("wrong count", "1", "trace", "= 14", "= 47", "is not 47", "answers.txt"),
    change("wrong prediction", "1", "predict", "warps = 4", "warps = 3", file="answers.txt"),
    change("endless", "1", "any-size", "i += gridDim.x * blockDim.x", "", "not end", large=False),
    change("stride of a block", "1", "any-size", "gridDim.x * ", "", "should be"),
    change("one thread", "1", "any-size", STRIDED,
           "int i = 0; i < n && threadIdx.x + blockIdx.x == 0; i++", "Share the elements"),

    change("by blocks", "2", "regroup", REGROUPED,
           "blockIdx.x / 2 * 32 + threadIdx.x * 2 + blockIdx.x % 2"),
    change("by neighbouring warps", "2", "regroup", REGROUPED,
           "blockIdx.x * 16 + threadIdx.x / 8 * 8 + threadIdx.x % 4 * 2 + threadIdx.x / 4 % 2"),
    change("half the elements", "2", "regroup", " + threadIdx.x / half", "", "left as it was"),
    change("break", "2", "sparse", SKIPPING, "int i = 0; while (true) { while (i < n && !row[i]) "
           "i++; if (i == n) break; total += scramble(row[i++]); }"),
    change("while", "2", "sparse", SKIPPING, "int i = 0; while (i < n) { while (i < n && !row[i]) "
           "i++; if (i < n) { total += scramble(row[i]); i++; } }"),
    change("scramble a last zero", "2", "sparse", SKIPPING, "for (int i = 0; i < n;) { unsigned x "
           "= 0; while (i < n && x == 0) x = row[i++]; total += scramble(x); }"),
    change("do while", "2", "sparse", SKIPPING, "for (int i = 0; i < n;) { unsigned x; do x = "
           "row[i++]; while (i < n && x == 0); if (x) total += scramble(x); }"),
    change("past the row", "2", "sparse", "i < n && row", "row", "sparse with"),
    change("no branch", "2", "sparse", "while (i < n && row[i] == 0) i++;", "", "target"),
    change("keeps zeros", "2", "compact", "x > 0", "x >= 0", "should be"),
    change("counts itself", "2", "compact", "(1 << lane)", "(2 << lane)", "should be"),
    change("a full mask", "2", "compact", "0xf,", "0xffffffff,"),

    change("not swapped", "4", "by-columns", "i) * N + top + t] = in[(top + t) * N + left + i]",
           "t) * N + top + i] = in[(top + i) * N + left + t]", "16,384 lines written"),
    change("no barrier", "4", "tiled", "__syncthreads();", "", "race"),
    change("tiles in place", "4", "tiled", "(left + i) * N + top + t] = tile",
           "(top + i) * N + left + t] = tile", "should be"),
    change("not turned", "4", "tiled", "(left + i) * N + top + t] = tile[t][i]",
           "(left + t) * N + top + i] = tile[i][t]", "16,384 written"),
    change("no padding", "4", "padded", "TILE + 1", "TILE", "bank conflicts", large=False),
    change("padding of 8", "4", "padded", "TILE + 1", "TILE + 8", "bank conflicts"),
    change("swizzled", "4", "padded", TURNING,
           TURNING.removeprefix(" + 1")
           .replace("[i][t]", "[i][t ^ i % 8]").replace("[t][i]", "[t][i ^ t % 8]")),

    change("barrier in the if", "5", "fold", FOLDING,
           "if (t < half) { __syncthreads(); partial[t] += partial[t + half]; }", "barrier"),
    change("last warp unsynchronised", "5", "fold", FOLDING,
           "if (half >= 4) " + FOLDING, "race", large=False),
    change("still strided", "5", "fold", "if (t < half) partial[t] += partial[t + half];",
           "int s = 64 / half; if (t < half) partial[2 * s * t] += partial[2 * s * t + s];",
           "bank conflicts"),
    change("a plain loop", "5", "fast", SUMMING,
           "for (int i = t; i < each; i += BLOCK) sum += in[blockIdx.x * each + i];"),
    change("a stretch each", "5", "fast", "mine[i * BLOCK]", "mine[t * (each / BLOCK - 1) + i]",
           "neighbouring numbers"),
    change("one thread ends", "5", "fast", "sum = warp_sum(of_warp[t] + of_warp[t + warpSize]);",
           "sum = 0; for (int w = 0; w < 16; w++) sum += of_warp[w];"),
    change("32 lanes", "5", "fast", "offset = warpSize / 2", "offset = 16", "is 8 here"),

    change("naive", "8", "coalesced", "8 + threadIdx.y, column = blockIdx.x * 8 + threadIdx.x",
           "8 + threadIdx.x, column = blockIdx.x * 8 + threadIdx.y", "choose the column"),
    change("m for n", "8", "coalesced", "c[row * n", "c[row * m", "coalesced with"),
    change("one barrier", "8", "shared", "b_tile[i][x];\n        __syncthreads();", "b_tile[i][x];",
           "race"),
    change("tiles unused", "8", "shared", "a_tile[y][i] * b_tile[i][x]",
           "a[row * k + start + i] * b[(start + i) * n + column]", "lines (target"),
    change("sums transposed", "8", "registers", "= sums[r][s];", "= sums[s][r];", "should be"),
    change("old sums", "8", "array", "start == 0", "false", "should be", large=False),
    change("copies not awaited", "8", "array", "eddy::wait_copies();", "", "should be"),
    change("sums not awaited", "8", "buffered", "}\n        eddy::wait_multiplies();", "}",
           "should be"),
    change("buffers not awaited", "8", "buffered", "eddy::wait_multiplies(1);", "", "should be"),
    change("a copy ahead", "8", "buffered", OVERLAPPING, PREFETCHING),
    change("no overlap", "8", "buffered", "multiplies(1)", "multiplies(0)", "target", large=False),
]
# fmt: on


@pytest.mark.parametrize(("lab", "step", "file", "old", "new", "message"), CHANGES)
def test_wrong_answers_fail_and_other_right_ones_pass(
    lab, step, file, old, new, message, tmp_path, seed
):
    edit(solved(lab, tmp_path) / file, old, new)
    verdict = check(tmp_path, seed, step)[step]
    assert verdict.state == ("failed" if message else "passed"), verdict.message
    assert (message or "") in verdict.message
