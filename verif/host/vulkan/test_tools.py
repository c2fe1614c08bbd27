"""Khronos's own programs, unchanged, with a window on an X server of ours."""

import json
import struct
from dataclasses import asdict

import numpy as np
import pytest

from eddy_arch import Config
from verif.host import programs
from verif.host.vulkan.conftest import HERE, LAVAPIPE, VALIDATED, likeness, on_eddy
from verif.tiers import WITH_GRAPHICS

pytestmark = pytest.mark.slow

USUAL_SIDE = 500
"""vkcubepp can have no other: with `--width`, it fails on any driver."""


def test_vulkaninfo_finds_eddy_alone_with_the_limits_of_its_configuration(screen):
    options = "--backend", "fast", "--set", "warps=8"
    done = programs.run(*on_eddy(*options), "vulkaninfo", "--show-formats", env=screen | VALIDATED)
    assert done.returncode == 0, done.stderr
    assert "eddy:" not in done.stderr
    text = " ".join(done.stdout.split())
    assert "Validation Error" not in text and "Validation Warning" not in text
    assert text.count("deviceName") == 1
    for each in "deviceName = Eddy 1x8x32", "apiVersion = 1.0.", "WorkGroupInvocations = 256":
        assert each in text
    assert "VK_KHR_xcb_surface VK_KHR_xlib_surface Formats: count = 2" in text


@pytest.fixture
def last_frame(screen, tmp_path):
    """Runs a cube, which puts its window at (100, 100), and gives the window's pixels."""
    preloaded = programs.build(HERE / "last_frame.cpp", tmp_path, "-shared", "-fPIC", "-lxcb")

    def run(program, side, *prefix, **environment):
        picture = tmp_path / "picture"
        picture.unlink(missing_ok=True)
        command = program, "--validate", "--c", "2"
        command += ("--width", side, "--height", side) * (side != USUAL_SIDE)
        environment |= screen | {"PICTURE": str(picture)}
        done = programs.run(*prefix, "env", f"LD_PRELOAD={preloaded}", *command, env=environment)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        assert "eddy:" not in done.stderr
        data = picture.read_bytes()  # In the format of xwd, whose pixels come last.
        width, height = struct.unpack_from(">2I", data, 16)
        pixels = np.frombuffer(data[-4 * width * height :], np.uint8).reshape(height, width, 4)
        return pixels[100 : 100 + side, 100 : 100 + side, :3]

    return run


@pytest.mark.parametrize(
    ("program", "side"),
    [("vkcube", 256), pytest.param("vkcubepp", USUAL_SIDE, marks=pytest.mark.large)],
)
def test_the_cube_looks_as_it_does_on_lavapipe(last_frame, program, side):
    expected = last_frame(program, side, **LAVAPIPE)
    assert len(np.unique(expected)) > 50
    assert likeness(last_frame(program, side, *on_eddy()), expected) >= 0.99


@pytest.mark.large
def test_the_rtl_draws_the_cube_in_lockstep_with_the_model(last_frame, tmp_path):
    report, tiny = tmp_path / "launches.json", asdict(Config.preset("tiny"))
    changed = [f"--set={x}={n}" for x, n in asdict(WITH_GRAPHICS).items() if n != tiny[x]]
    on_rtl = on_eddy("--config", "tiny", *changed, "--check", "--report", report)
    assert (last_frame("vkcube", 48, *on_rtl) == last_frame("vkcube", 48, *on_eddy())).all()
    launches = json.loads(report.read_text())["launches"]
    assert [x["cycles"] > 0 for x in launches if x["kernel"] == "draw_tiles"] == [True, True]
