"""The lab of the rasteriser's edge test."""

import re

import numpy as np
import pytest
from PIL import Image

import eddy
from eddy.labs import checking, lab16_triangle
from eddy.labs.lab16_triangle import scanlines
from eddy.labs.rasteriser import FAN, FAN_SIDE, rasterise
from eddy_rtl.graphics.raster.edge import EdgeTest
from verif.labs.hardware import complaint, script
from verif.labs.student import check, edit, solved, started, unpassed

LAB = "triangle"
RULE = "(here > 0) | has_tie"
STEPS = "+ PIXEL * row * edge.dx - PIXEL * column * edge.dy"


def test_the_reference_gives_a_shared_diagonal_to_the_triangle_on_its_right():
    upper = scanlines.covered([(0.5, 0.5), (5.5, 0.5), (5.5, 5.5)], 6)
    lower = scanlines.covered([(0.5, 5.5), (0.5, 0.5), (5.5, 5.5)], 6)
    square = np.pad(np.ones((5, 5), bool), (0, 1))
    assert (upper == np.triu(square)).all() and (lower == np.tril(square, -1)).all()
    assert (sum(scanlines.covered(each, FAN_SIDE).astype(int) for each in FAN) == 1).all()


def test_the_starter_fails_at_the_block(tmp_path, seed):
    verdicts = check(started(LAB, tmp_path), seed)
    assert "Every pixel gets the first one's answer" in verdicts["inside"].message
    assert verdicts["triangle"].state == verdicts["fan"].state == "skipped"


@pytest.mark.parametrize(
    ("corners", "side", "words"),
    [
        ([(0, 0), (9, 0)], 8, "three corners"),
        ([(0, 0), (9, 0), (0, 40_000)], 8, "within 32,767 pixels"),
        ([(0, 0), (9, 0), (0, float("nan"))], 8, "within 32,767 pixels"),
        ([(0, 0), (9, 0), (0, 9)], 4000, "1 to 256 pixels"),
    ],
)
def test_what_cannot_be_drawn_is_refused(corners, side, words):
    with pytest.raises(eddy.Error, match=words):
        rasterise(EdgeTest, [corners], side)


@pytest.mark.slow
def test_the_solution_passes_and_a_wrong_answer_does_not(tmp_path, seed, monkeypatch):
    """The last step is run twice, to simulate the fan only once."""
    run, complaints = checking._run, []

    def also_wrong(step, attempt):
        verdict = run(step, attempt)
        if step.name == "middle":
            edit(tmp_path / "answers.txt", "middle = 0", "middle = 7")
            complaints.append(run(step, attempt).message)
        return verdict

    monkeypatch.setattr(checking, "_run", also_wrong)
    verdicts = check(solved(LAB, tmp_path), seed)
    assert unpassed(verdicts) == {}
    assert f"{8 * 15 + 1} pixels lie on shared edges" in verdicts["fan"].message
    assert complaints[0].startswith("Triangle 7 does not get the middle pixel")


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "twice", "never"), [("here >= 0", 121, 0), ("here > 0", 0, 121)])
def test_the_pictures_show_what_the_students_hardware_drew(tmp_path, rule, twice, never):
    edit(solved(LAB, tmp_path) / "edge.py", RULE, rule)
    edit(
        tmp_path / "draw.py", "(19.3, 3.2), (45.6, 29.8), (3.4, 43.7)", "(0, 0), (8.1, 0), (0, 8.1)"
    )
    edit(tmp_path / "draw.py", "SIDE = 48", "SIDE = 16")
    status, output = script(tmp_path, "draw.py")
    assert status == 0 and f"{twice} pixels drawn more than once (red), and {never} never" in output

    def pixels(name, zoom):
        """A spot of each that no line crosses."""
        return np.array(Image.open(tmp_path / name))[zoom // 6 :: zoom, zoom // 3 :: zoom]

    y, x = np.mgrid[:16, :16]
    assert ((pixels("triangle.png", 48) != 255).any(axis=-1) == (x + y <= 7)).all()
    fan = pixels("fan.png", 24)
    assert [(fan == each).all(axis=-1).sum() for each in [(220, 20, 40), 0]] == [twice, never]


@pytest.mark.slow
def test_a_test_that_goes_wrong_only_in_the_rasteriser_is_caught_there(tmp_path, seed, monkeypatch):
    monkeypatch.setattr(lab16_triangle.blocks, "compare", lambda *_: None)
    said = complaint(LAB, tmp_path, seed, "triangle", "edge.py", (STEPS, ""))
    assert re.match(r"The triangle \(.*\) (has|lacks) pixel \(\d+, \d+\)", said)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "old", "new", "words"),
    [
        ("inside", RULE, "0", "No bit is ever set"),
        ("inside", RULE, "here < 0", "wrong way round"),
        ("inside", RULE, "here >> 8 > 0", "low 8 bits"),
        ("inside", RULE, "here[:32].as_signed() > 0", "too narrow"),
        ("inside", "PIXEL = 256", "PIXEL = 1", "256 units"),
        ("inside", "- PIXEL * column", "+ PIXEL * column", "subtracts dy"),
        ("inside", "range(self.columns)", "range(2)", r"EdgeTest\(4\)"),
        ("inside", "m.d.comb", "m.d.sync", "it has no clock"),
        ("ties", RULE, "here >= 0", "(right|bottom) edge.*both draw it"),
        ("ties", RULE, "here > 0", "(top|left) edge.*both leave it out"),
        ("ties", "(is_top | is_left)", "~(is_top | is_left)", "bottom-right rule"),
        ("ties", "(is_top | is_left)", "is_left", "is 0, and this is a top edge"),
        ("ties", "(edge.dy == 0) & (edge.dx > 0)", "edge.dx > 0", "this is a right edge"),
    ],
    ids=range(13),
)
def test_a_slip_is_named_in_its_own_part(tmp_path, seed, step, old, new, words):
    said = complaint(LAB, tmp_path, seed, step, "edge.py", (old, new))
    assert re.search(words, said, re.DOTALL)


def test_eddys_own_edge_test_is_no_answer(tmp_path, seed):
    (solved(LAB, tmp_path) / "edge.py").write_text(f"from {EdgeTest.__module__} import EdgeTest")
    assert "Eddy's own" in check(tmp_path, seed, only="inside")["inside"].message
