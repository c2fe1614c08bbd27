"""`examples/upscale.py` at a small size, against NumPy."""

import importlib
import sys

import numpy as np
import pytest
from PIL import Image

import eddy
from eddy.bench import examples

SIDE = 48
"""Half of it is no multiple of a warp."""

pytestmark = pytest.mark.slow


@pytest.fixture
def upscale(monkeypatch):
    monkeypatch.syspath_prepend(examples.directory())
    return importlib.import_module("upscale")


def test_the_network_learns_and_both_kernels_compute_what_numpy_does(upscale):
    with eddy.Device("fast") as dev:
        network = upscale.train(dev, SIDE, steps=100)
        full, bilinear, scaled = (x.pixels for x in upscale.frames(dev, network, SIDE).values())
        small = upscale.Cube(dev).render(SIDE // 2, *upscale.NEW_VIEW)[0].get()

    padded = np.tile(small[0, 0].astype(float), (SIDE // 2 + 2, SIDE // 2 + 2, 1))
    padded[1:-1, 1:-1] = small
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    blend = np.array([[1, 3, 0], [0, 3, 1]]) / 4
    blended = np.einsum("yxcij,ai,bj->yaxbc", windows, blend, blend).reshape(SIDE, SIDE, 4)
    np.testing.assert_allclose(bilinear, blended, atol=0.6)

    sums = windows.transpose(0, 1, 3, 4, 2).reshape(-1, 36) @ network.both.T
    colours = sums[:, -12:] + sums[:, :-12].clip(0) @ network.second.T
    colours = colours.reshape(SIDE // 2, SIDE // 2, 2, 2, 3).swapaxes(1, 2).reshape(SIDE, SIDE, 3)
    np.testing.assert_allclose(scaled[..., :3], colours.clip(0, 255), atol=1)

    nearest = small.repeat(2, 0).repeat(2, 1)
    assert upscale.psnr(scaled, full) > upscale.psnr(nearest, full) + 1


def test_the_script_says_what_ran_where_and_draws_the_three(upscale, monkeypatch, capsys, tmp_path):
    options = ["--backend=fast", f"--side={SIDE}", "--steps=2", "-o", str(tmp_path / "three.png")]
    monkeypatch.setattr(sys, "argv", ["upscale.py", *options])
    upscale.main()
    said = capsys.readouterr().out
    assert "Training on fast" in said and "48 x 48 on fast" in said and "cycles" not in said
    assert Image.open(tmp_path / "three.png").size == (3 * SIDE, SIDE)
