"""The renderer's passes and the graphics units, in a profile."""

import base64
import io
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eddy
from eddy.cli import main
from eddy.profile import Profile
from eddy.runtime.profiler import page, tables, timeline
from eddy.runtime.profiler.passes import LEVELS, Overdraw
from eddy.runtime.profiler.recording import Recording
from eddy.runtime.profiler.states import State
from verif.formats.test_runtime import FOLDER
from verif.profile import scene
from verif.profile.test_browser import browser, show
from verif.tiers import WITH_GRAPHICS

__all__ = ["browser", "show"]


@pytest.fixture(scope="module")
def device():
    with eddy.Device("rtl", WITH_GRAPHICS, profile=True) as device:
        yield device


def heat_map(html):
    [data] = re.findall(r'src="data:image/png;base64,(.*?)"', html)
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))
    return [[f"#{bytes(each).hex()}" for each in row] for row in pixels]


def test_a_large_heat_map_keeps_its_totals_and_its_hottest_pixel():
    counts = np.ones((3, 1025), np.uint32)
    counts[2, 1024], counts[0, :5] = 70_000, 0
    found = Overdraw.of(counts)
    assert (found.fragments, found.pixels) == (3 * 1025 - 6 + 70_000, 3 * 1025 - 5)
    assert found.step == 3 and found.counts.tolist() == [[1] * 341 + [70_000]]
    assert [(name, pixels) for _, name, pixels in found.legend if pixels] == [
        ("0", 5),
        ("1", 3069),
        ("17 or more", 1),
    ]


def test_a_page_of_many_passes_and_draws_says_what_it_leaves_out():
    profile = Profile.load(FOLDER / "profile-5.json")
    small = profile.render_pass
    passes = [page.Pass(n, n, small) for n in range(1, 1003)]
    passes.append(page.Pass(1003, 1003, replace(small, draws=small.draws * 100)))
    launches = [page.Launch.of(n, profile) for n in (1, 2)]
    html = page.render(launches, launches[:1], passes=passes)
    assert re.findall(r'id="pass-(\d+)"', html) == [*map(str, range(1, 16)), "1003"]
    assert "3 more passes came later" in html and "<td>100 more</td>" in html


@pytest.mark.slow
def test_the_command_shows_a_pass_with_its_overdraw(tmp_path, monkeypatch, capsys, show):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", f"eddy profile {scene.__file__} --save p.json --json".split())
    with pytest.raises(SystemExit) as stop:
        main()
    printed, html = capsys.readouterr(), Path("report.html").read_text("utf-8")
    assert not stop.value.code, printed.err
    fragments, pixels = scene.OVERDRAW.sum(), np.count_nonzero(scene.OVERDRAW)
    assert re.search(
        rf"(?m)^The pass has 24 x 20 pixels, 3 draws, 13 .* {fragments} fragments in {pixels} ",
        printed.err,
    )
    [found] = json.loads(printed.out)["passes"]
    assert found["overdraw"] == {"fragments": fragments, "pixels": pixels}
    assert (Profile.load("p.json").render_pass.overdraw.counts == scene.OVERDRAW).all()
    assert heat_map(html) == [[LEVELS[min(n, 5)] for n in row] for row in scene.OVERDRAW]

    shown = show(html)
    assert shown.locator(".overdraw").evaluate("image => image.naturalWidth") == scene.WIDTH
    assert re.search(r"5 to 8\s+90\n", shown.inner_text(".levels"))
    assert re.search(r"3:\striangle strip\s+10\s", shown.inner_text(".pass"))
    shown.set_viewport_size({"width": 360, "height": 700})
    assert shown.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.slow
def test_a_pass_of_several_batches_has_all_its_cycles_and_its_shaders_lines(device):
    """The caller's own counts go on from where they were."""
    own = device.full((scene.HEIGHT, scene.WIDTH), 7, np.uint32)
    runs = scene.draw(device, room=2000, overdraw=own.ptr)
    profile = runs[-1].profile()
    found = profile.render_pass
    assert found.batches > 1 and found.cycles == sum(each.cycles for each in runs)
    assert [bool(each.cycles) for each in found.draws] == [True, False, True]
    assert found.draws[0].vertex_cycles == runs[0].cycles
    assert (found.overdraw.counts == scene.OVERDRAW).all()
    assert (own.get() == scene.OVERDRAW + 7).all()

    [line] = {profile.line(each.line) for each in profile.recording.sites if each.kind == "texture"}
    assert line.file == scene.__file__ and line.text.endswith("// lookup")
    assert 0 < profile.shaders_share < 1
    assert State.RASTER in states(profile)


def states(profile):
    table = tables.unpack(profile.recording.timeline.states, len(timeline.COLUMNS))
    return set(table[:, timeline.STATE].tolist())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "step", "cause"),
    [
        ("chase", 0, "texture lookups"),
        ("many", 0, "texture lookups"),
        ("many", 1 / 32, "texture cache misses"),
    ],
)
def test_a_wait_for_a_lookup_is_blamed_on_neither_arithmetic_nor_division(
    device, name, step, cause
):
    descriptor = scene.texture(device, texels := device.zeros((256, 256, 4), np.uint8))
    kernel = device.compile(Path(__file__).with_name("lookups.cu")).get_function(name)
    profile = kernel(4, 32, (np.uint32(descriptor.ptr), texels[-1].view("f4"), step)).profile()
    assert profile.bottleneck.cause == cause and profile.bottleneck.line.text.endswith(f"// {name}")
    assert State.TEXTURE in states(profile) and "The texture unit:" in profile.html()
    assert "a warp needed the result of arithmetic" not in profile.html()

    as_on_a_board = replace(profile, recording=Recording(), lines=[])
    assert as_on_a_board.bottleneck.cause == cause
    assert "division" not in [each.cause for each in profile.findings + as_on_a_board.findings]
