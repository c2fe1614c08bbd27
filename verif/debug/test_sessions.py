"""What a user of cuda-gdb does with one kernel."""

import numpy as np
import pytest

from verif.debug.driving import BLEND, at, blended, debug, line, value

pytestmark = pytest.mark.slow
BACKENDS = pytest.mark.parametrize("backend", ["model", "rtl"])
EXITED = "continue", "exited normally"


@BACKENDS
def test_a_thread_is_stopped_by_a_condition_and_shows_its_values(backend):
    done = debug(
        [*BLEND, "--backend", backend, "--out", "out"],
        ("backtrace", rf"#0 .*blend \(a=2, x=0x\w+, y=0x\w+, n=38\) at kernel.cu:{line('head')}"),
        "break blend",
        ("continue", r'thread \(0,0,0\)" hit Breakpoint 1, blend', at("first")),
        "delete",
        f"break {line('call')} if threadIdx.x == 5 && blockIdx.x == 1 && j == 2",
        ("continue", r'"block \(1,0,0\), thread \(5,0,0\)" hit Breakpoint 2', at("call")),
        (
            "info locals",
            "^j = 2$",
            "^i = 13$",
            "^sum = 14$",
            "^tile = {8, 9, 10, 11, 12, 13, 14, 15}",
        ),
        ("step", r"scale \(value=15, by=2\)", at("multiply")),
        ("backtrace", rf"#0  scale .*\n#1 .* blend \(a=2, .*:{line('call')}\n*\Z"),
        ("finish", r"Value returned is \$\d+ = 30"),
        value("$fa0", 30),
        ("next", at("test")),
        ("next", at("add")),
        ("info registers sp a0 pc fcsr", r"^sp +0xfff", r"^pc .*<_?Z?\d?blend"),
        f"tbreak {line('store')} if i == 13",
        ("continue", at("store")),
        ("print pair", r"{where = 0x\w+, count = 5, weight = 2.5}"),
        value("pair.where - y", 13),
        value("rows[1] - rows[0]", 8),
        value("sizeof rows", 16),
        value("spare[5]", blended(13)),
        value("&tile", "(float (*)[8]) 0xffff0000"),
        value("table", "{1, 2, 3, 4}"),
        value("x[3]@2", "{3, 4}"),
        value("gridDim", "{x = 5, y = 1, z = 1}"),
        value("blockDim.x * warpSize", 32),
        EXITED,
    )
    assert done.status == 0
    assert np.load("out/y.npy")[:32].tolist() == [blended(i) for i in range(32)]


@BACKENDS
def test_warps_show_their_masks_and_any_live_thread_can_be_chosen(backend):
    odd, even, fill = (f"kernel.cu:{line(each)}" for each in ("odd", "even", "fill"))
    debug(
        [*BLEND, "--backend", backend],
        f"tbreak {line('barrier')} if blockIdx.x == 1",
        "continue",
        ("next", at("zero")),
        value("tile", "{8, 9, 10, 11, 12, 13, 14, 15}"),
        f"tbreak {line('odd')} if i == 13",
        "continue",
        (
            "info cuda warps",
            rf"^\* .* \(1,0,0\) +\(4,0,0\) +0x0000000a +active .* {odd}\n"
            rf" +0x00000005 +waiting to reconverge .* {even}$",
        ),
        (
            "info cuda lanes",
            rf"^\* +1 +\(5,0,0\) +active .* {odd}",
            rf"2 +\(6,0,0\) +waiting.*{even}",
        ),
        ("cuda thread 6", at("even")),
        value("i", 14),
        ("next", at("joined")),
        ("cuda lane 1", at("joined")),
        value("sum", blended(13)),
        value("$active_lanes", 15),
        ("cuda", r"blend: block \(1,0,0\), thread \(5,0,0\), on core 0, warp \d, lane 1"),
        ("cuda block 4", "has ended, or has not started"),
        ("cuda thread (0,1)", r"outside the block of \(8,1,1\)"),
        ("cuda threat 3", "there is no 'threat'"),
        ("info cuda blocks", r"^\* +\(1,0,0\) +\d +core 0"),
        ("info cuda kernels", rf"blend +\(5,1,1\) +\(8,1,1\) +64 +{backend}"),
        f"tbreak {line('leave')}",
        ("continue", r"block \(4,0,0\), thread \(6,0,0\)", at("leave")),
        ("cuda block (4,0,0) thread (2,0,0)", "blend"),
        value("threadIdx.x + 10 * blockIdx.x", 42),
        ("info cuda threads", rf"\(4,0,0\) +\(4,0,0\) +\(5,0,0\) +2 .* {fill}"),
        EXITED,
    )


@BACKENDS
def test_watchpoints_name_the_thread_in_both_directions(backend):
    debug(
        [*BLEND, "--backend", backend],
        "watch y[13]",
        "watch -l y[14]",
        ("continue", r"thread \(5,0,0\)\" hit", f"Old value = 0\nNew value = {blended(13)}$"),
        ("continue", r"thread \(6,0,0\)\" hit", f"Old value = 0\nNew value = {blended(14)}$"),
        "delete 3",
        ("reverse-continue", f"Old value = {blended(13)}\nNew value = 0$", at("store")),
        "delete",
        "watch sum",
        (
            "reverse-continue",
            f"Old value = {blended(13)}\nNew value = {blended(13) - 2}$",
            at("odd"),
        ),
        "delete",
        "watch tile[3]",
        ("reverse-continue", r"block \(1,0,0\), thread \(3,0,0\)", "Old value = 11$", at("fill")),
        ("continue", "New value = 11$"),
        "delete",
        "rwatch -l x[35]",
        ("continue", r"block \(4,0,0\), thread \(3,0,0\)", "Value = 35$"),
        "delete",
        "watch calls if calls > 7 + 36",
        ("continue", "New value = 45$"),
        EXITED,
    )


@BACKENDS
def test_every_motion_has_its_reverse(backend):
    debug(
        [*BLEND, "--backend", backend],
        f"break {line('test')} if i == 21",
        *["continue"] * 3,
        value("j", 2),
        ("reverse-continue", at("test")),
        value("j", 1),
        ("reverse-step", at("give")),
        ("reverse-step", r"value \* by", at("multiply")),
        ("reverse-finish", at("call")),
        ("next", at("test")),
        ("reverse-next", at("call")),
        value("j", 1),
        "delete",
        f"break {line('add')} if part > 17.5 && part < 18.5",  # GDB alone can judge floats.
        ("continue", at("add")),
        value("part", 18),
        "delete",
        f"break {line('add')} if part > 2.5 && part < 3.5 && j == 1",
        ("reverse-continue", r"block \(0,0,0\), thread \(2,0,0\)"),
        ("reverse-continue", "No more reverse-execution history", at("head")),
        value("calls", 7),
        "delete",
        f"break {line('out')}",
        ("continue", r"block \(4,0,0\)", at("out")),
        "delete",
        EXITED,
    )


def test_a_warp_stops_once_and_a_thread_says_when_it_has_ended():
    debug(
        BLEND,
        f"break {line('end')}",
        *[("continue", r"thread \([04],0,0\)\" hit")] * 10,
        ("info breakpoints", "already hit 10 times"),
        ("next", "The thread has ended"),
        ("reverse-next", at("end")),
        "delete",
        EXITED,
    )


def test_a_step_stops_for_the_watchpoint_of_another_warp():
    debug(
        BLEND,
        f"tbreak {line('fill')}",
        "continue",
        "watch tile[6]",
        ("next", at("barrier")),
        ("next", r"thread \(6,0,0\)", "New value = 6$"),
        "delete",
        "cuda thread 1",
        (f"advance {line('odd')}", at("odd")),
        value("i", 1),
        EXITED,
    )


def test_a_change_in_the_past_makes_a_new_future_on_the_model():
    debug(
        [*BLEND, "--out", "out"],
        f"break {line('store')} if i == 3 || i == 30",
        *["continue"] * 2,
        ("reverse-continue", r"thread \(3,0,0\)"),
        "set var sum = -1",
        "set var x[24] = 0",
        "delete",
        EXITED,
    )
    expected = [-1 if i == 3 else blended(i) for i in range(24)]
    assert np.load("out/y.npy")[:24].tolist() == expected
    assert np.load("out/y.npy")[31] == blended(31) - 24


def test_a_run_of_the_rtl_cannot_be_changed_and_says_so():
    debug([*BLEND, "--backend=rtl"], ("set var n = 1", "use --backend model"), value("n", 38))


def test_optimised_code_can_be_debugged_too():
    debug(
        [*BLEND, "-O2"],
        f"break {line('store')} if blockIdx.x == 2",
        ("continue", at("store")),
        value("tile[1]", 17),
        ("backtrace", r"^#0  blend .*\n*\Z"),
        "delete",
        EXITED,
    )


LOOKUP = """
from pathlib import Path

import numpy as np

import eddy
from eddy.runtime.images import Format, Image, Sampler, describe
from eddy_arch.textures import Encoding

dev = eddy.Device("model", eddy.Config.preset("tiny", texture_width=1))
texels = dev.asarray(np.float32([[1, 2, 3, 4], [5, 6, 7, 8]]))
descriptor = describe(Image(texels.ptr, Format(Encoding.FLOAT32), 2), Sampler())
handle = dev.asarray(np.frombuffer(descriptor, np.uint8))
dev.compile(Path("look.cu")).get_function("look")(1, 4, (np.uint32(handle.ptr),))
"""
LOOK = """#include <eddy/images.h>
__global__ void look(unsigned handle) {
    float blue = 9, alpha = 9;
    blue = eddy::Image{handle}.fetch(0)[2];  // first
    alpha = eddy::Image{handle}.fetch(1, 0, 0)[3];  // second
    blue += alpha;  // last
}"""


def test_a_lookup_is_stepped_over_and_back(folder):
    (folder / "look.cu").write_text(LOOK)
    (folder / "look.py").write_text(LOOKUP)
    debug(
        ["look.py", "--sanitize"],
        f"tbreak look.cu:{line('first', LOOK)}",
        "continue",
        ("next", at("second", LOOK)),
        ("next", at("last", LOOK)),
        value("alpha", 8),
        ("reverse-next", at("second", LOOK)),
        value("alpha", 9),
        ("reverse-next", at("first", LOOK)),
        value("blue", 9),
        ("next", at("second", LOOK)),
        value("blue", 3),
        EXITED,
    )
