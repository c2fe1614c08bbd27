"""The page in Chromium, driven by Playwright."""

import re
import shutil

import numpy as np
import pytest

import eddy
from eddy.profile import Profile
from eddy.profile.session import Session
from verif.formats.test_runtime import PROFILE
from verif.profile.test_array import SQUARE, matmul, stored
from verif.profile.test_report import MARKUP, fill

pytestmark = pytest.mark.slow
OFFLINE = "gpu quic sync background-networking component-update"


ARMS = """
__global__ void arms(float* y, float* z) {
    int i = threadIdx.x;
    float v = y[i];
    for (int j = 0; j < 512; j++) v = v * v + 1e-3f;
    if (i % 2)
        y[i] = sinf(v);
    else
        z[i] = expf(v);
}"""


@pytest.fixture(scope="module")
def arms():
    with eddy.Device("rtl", "tiny") as device:
        arrays = device.zeros(8, np.float32), device.zeros(8, np.float32)
        return device.compile(ARMS).get_function("arms")(1, 8, arrays).profile()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{each}" for each in OFFLINE.split())]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML as a file. The browser must complain of nothing, and fetch nothing else."""
    page, file, noticed = browser.new_page(has_touch=True), tmp_path / "page.html", []
    page.set_default_timeout(60_000)
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda each: noticed.append(getattr(each, "url", each)))

    def show(html):
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri())
        if "srcdoc" not in html:
            page.wait_for_function("() => !document.querySelector('[data-launch]:not(.ready)')")
        return page

    yield show
    page.close()
    assert noticed == [file.as_uri()]


def test_source_stays_text_and_a_narrow_window_does_not_scroll_sideways(show):
    with eddy.Device("rtl", "tiny") as device:
        page = show(fill(device).profile().html())
    assert page.inner_text("body").startswith("fill<int> is limited by")
    assert MARKUP in page.inner_text(".code")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for cell in page.locator(".code td.n").all():
        assert (box := cell.bounding_box())["x"] + box["width"] <= 360


@pytest.mark.parametrize("in_a_notebook", [False, True])
def test_the_array_steps_a_cycle_at_a_time(show, in_a_notebook):
    profile = stored()
    trace, product = profile.recording.array, SQUARE.astype(int) @ -SQUARE.T
    page = show(profile._repr_html_() if in_a_notebook else profile.html())
    figure = (page.frame_locator("iframe") if in_a_notebook else page).locator(".array")

    def drawn():
        return figure.locator("svg text").all_text_contents()

    for row, sums in zip(trace.rows, product, strict=True):
        assert figure.locator("output").inner_text().startswith(f"Cycle {row.cycle:,}:")
        assert drawn()[-5:] == [*map(str, sums), f"c[{row.m}][0]… becomes"]
        figure.get_by_role("button", name="Step").click()

    figure.get_by_role("slider").press("Home")
    for _ in range(4 + 3):  # The first row comes into view, and goes down to the foot of column 0.
        figure.get_by_role("slider").press("ArrowRight")
    assert f"Cycle {trace.rows[0].cycle - trace.latency + 3:,}: 10 of 16" in figure.inner_text()
    assert {"4 \N{MULTIPLICATION SIGN} -4", f"Σ {product[0, 0]}"} <= set(drawn())


def test_the_array_shows_a_half_with_all_its_digits(show):
    page = show(matmul(np.full((9, 4), 100.5, np.float16), np.eye(4, dtype=np.float16)).html())
    page.locator(".array").get_by_role("slider").press("Home")
    assert "100.5" in page.locator(".array svg text").all_text_contents()
    for _ in range(4):
        page.locator(".array").get_by_role("button", name="Step").click()
    assert "A[0][0]… meets the tile at B[0][0]" in page.inner_text(".array output")


def cycles_shown(holder):
    text = holder.locator(".shown").inner_text().replace(",", "")
    return [int(each) for each in re.findall(r"\d+", text)]


def test_the_keyboard_reaches_each_arm_of_a_late_split(show, arms):
    page, seen = show(arms.html()), {}
    assert cycles_shown(page)[1] >= arms.cycles
    for _ in range(2):
        page.locator("canvas").press("n")
        text = page.inner_text(".stretch")
        seen[re.search(r"mask (0x\w+)", text)[1]] = text
        assert text.startswith("Warp 0") and "waits for" in text
    assert "y[i] = sinf(v);" in seen["0xa"] and "fsinpi.s" in seen["0xa"]
    assert "z[i] = expf(v);" in seen["0x5"] and "fexp2.s" in seen["0x5"]
    assert "expf" not in seen["0xa"] and "sinf" not in seen["0x5"]
    page.locator("canvas").press("z")
    start, end = cycles_shown(page)
    assert start > 0.9 * arms.cycles and end - start < 0.1 * arms.cycles
    page.locator("canvas").press("ArrowDown")
    assert page.inner_text(".stretch").startswith("Warp 1")


@pytest.mark.parametrize("pointer", ["click", "tap"])
def test_a_pointer_chooses_a_stretch_and_brings_the_core_to_its_cycle(show, arms, pointer):
    page = show(arms.html())
    page.set_viewport_size({"width": 360, "height": 700})
    getattr(page.locator("canvas"), pointer)(position={"x": 180, "y": 70})
    text = page.inner_text(".stretch")
    assert text.startswith("Warp 1") and "mask 0xf, 4 of 4 lanes" in text
    assert "result of arithmetic" in page.inner_text(".waits tr:nth-child(2)")
    assert "v = v * v + 1e-3f;" in text and "fmadd.s" in text
    cycle = re.search(r"In cycle ([\d,]+)", text)[1]
    assert page.inner_text(".core output").startswith(f"Cycle {cycle}:")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_timeline_zooms_by_wheel_and_pinch_and_pans_by_dragging(show, arms):
    page = show(arms.html())
    page.locator("canvas").hover()
    box, (_, whole) = page.locator("canvas").bounding_box(), cycles_shown(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + 30
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function("() => !document.querySelector('.shown').innerText.includes(' 0 to')")
    start, end = cycles_shown(page)
    assert end - start == pytest.approx(whole / 2, abs=2)
    page.mouse.down()
    page.mouse.move(x - 100, y)
    page.mouse.up()
    assert cycles_shown(page)[0] > start and "Click or tap" in page.inner_text(".stretch")

    touches = page.context.new_cdp_session(page)
    for kind, apart in ("touchStart", 50), ("touchMove", 100), ("touchEnd", 0):
        points = [{"x": x + side * apart, "y": y} for side in (-1, 1) if apart]
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    start, end = cycles_shown(page)
    assert end - start == pytest.approx(whole / 4, rel=0.05)


def test_the_timeline_follows_the_dark_mode(show, arms):
    page = show(arms.html())
    painted = """colour => {
        const canvas = document.querySelector("canvas");
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        return copy.getImageData(0, 30, canvas.width, 1).data.join().includes(colour);
    }"""
    assert page.evaluate(painted, "148,103,189,255")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => matchMedia('(prefers-color-scheme: dark)').matches")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate(painted, "171,133,209,255")


def test_an_instruction_is_stepped_through_the_stages_of_the_manual(show, arms):
    figure = show(arms.html()).locator(".core")
    first = arms.recording.events[0]
    [assembly] = (each.assembly for each in arms.recording.sites if each.pc == first.pc)
    figure.get_by_role("slider").fill(str(first.cycle - 7))
    stages = "lookup fetch decode scoreboard scheduler issue alu_collector alu_pipe alu_commit"
    for stage in stages.split():
        box = figure.locator(f"[data-box={stage}]")
        assert box.inner_text().split("\n")[:2] == ["warp 0", assembly], stage
        assert box.get_by_role("img").get_attribute("aria-label") == "mask 0xf"
        figure.get_by_role("button", name="Step").click()
    figure.get_by_role("slider").fill("20")
    assert "instruction cache" in figure.locator("output").inner_text()
    assert "waits for the instruction cache" in figure.locator(".waiting li").first.inner_text()


def test_an_overview_links_to_each_launch_and_two_are_compared(show):
    with Session() as session, eddy.Device("rtl", "tiny") as device:
        cycles = [fill(device, grid).cycles for grid in (1, 9, 2)]
    page = show(session.html())
    page.locator("#launches tr").nth(3).get_by_role("link").click()
    assert abs(page.locator("#launch-3").bounding_box()["y"]) < 5
    page.get_by_text("Two launches side by side").click()
    page.get_by_label("Second launch").select_option("launch-3")
    page.locator(".figures tr").nth(1).get_by_text(str(cycles[2]), exact=True).wait_for()
    assert page.inner_text(".figures tr:nth-child(2) td") == str(cycles[0])
    left, right = page.locator(".compared .timeline").all()
    left.get_by_role("button", name="Zoom in").click()
    assert cycles_shown(left) == cycles_shown(right) and cycles_shown(right)[0] > 0
    assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_a_profile_of_the_first_format_has_a_timeline_and_can_be_compared(show, arms):
    page = show(Profile.load(PROFILE).compare(arms).html())
    page.locator(".compared canvas").first.press("ArrowRight")
    assert "a reason that was not recorded" in page.locator(".stretch").first.inner_text()
