"""Pictures on the simulated board, decoded from the bits on its video pins."""

import subprocess
import sys
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

import eddy
from eddy.board import late_lines, show
from eddy.runtime.layouts import Layout
from eddy.sim.board import BoardSimulator, monitor
from eddy_fpga.boards import find
from eddy_fpga.video.registers import BASE, Register

pytestmark = pytest.mark.slow

# At 40 MHz, memory only just keeps up with the widest rows that `show` allows.
BOARD = replace(find("ulx3s-25f"), video=True, clock_mhz=40)
FRAME_CYCLES = 525 * 800 * 40 // 25
WIDEST = 576

CHURN = """
__global__ void churn(unsigned* x, unsigned n, unsigned cycles, unsigned* rounds) {
    unsigned start = clock(), round = 0;
    for (; (unsigned)clock() - start < cycles; round++)
        for (unsigned i = threadIdx.x; i < n; i += blockDim.x) x[i * 521] += i;
    rounds[threadIdx.x] = round;
}
"""


@pytest.fixture(scope="module")
def board():
    with BoardSimulator.of_rtl(BOARD, eddy.Config.preset("pico")) as running:
        yield running


@pytest.fixture
def dev(board):
    with eddy.Device(f"serial:{board.port}") as device:
        yield device


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def large_picture(dev, seed, height, width):
    """On the device and on the host. Its rows overlap in memory, since the link is slow."""
    strides, data = (8, 4, 1), noise(seed, 8 * height + 4 * width)
    view = dev.asarray(data).viewed(Layout((height, width, 4), strides))
    return view, np.lib.stride_tricks.as_strided(data, view.shape, strides)


def on_screen(picture, scale):
    height, width = (scale * side for side in picture.shape[:2])
    screen = Image.new("RGB", (640, 480))
    enlarged = Image.fromarray(picture[..., :3]).resize((width, height), Image.Resampling.NEAREST)
    screen.paste(enlarged, ((640 - width) // 2, (480 - height) // 2))
    return np.asarray(screen)


def test_the_widest_picture_stays_whole_while_a_kernel_churns_memory(board, dev, seed):
    count, threads = 32, dev.config.threads
    counters, rounds = dev.zeros((count, 521), np.uint32), dev.zeros(threads, np.uint32)
    churn = dev.compile(CHURN).get_function("churn")
    picture, pixels = large_picture(dev, seed, 480, WIDEST)
    show(dev, picture)
    board.record()
    churn(1, threads, (counters, count, FRAME_CYCLES, rounds))
    frames = board.frames()
    assert len(frames) >= 2 and late_lines(dev) == 0
    for frame in frames:
        np.testing.assert_array_equal(frame, on_screen(pixels, 1))
    done = np.resize(rounds.get(), count)
    assert done.min() > 10
    assert [int(counters[i, :1].get()[0]) for i in range(count)] == list(done * np.arange(count))


def test_a_flip_in_the_middle_of_a_frame_tears_nothing(board, dev, seed):
    doubled, first = large_picture(dev, seed, 240, 320)
    second = noise(seed + 1, 7, 9, 4)
    upside_down = dev.asarray(second)[::-1, 1:6]
    board.record()
    show(dev, doubled)
    dev.zeros(200_000, np.uint8)  # This takes about half a frame.
    show(dev, upside_down, scale=61)
    seen = [frame.tobytes() for frame in board.frames() if frame.any()]
    pictures = on_screen(first, 2), on_screen(second[::-1, 1:6], 61)
    assert [frame for frame, _ in groupby(seen)] == [each.tobytes() for each in pictures]


def test_rows_that_come_late_are_black_and_counted_and_a_new_session_ends_them(board, seed):
    with eddy.Device(f"serial:{board.port}") as dev:
        picture, pixels = large_picture(dev, seed, 480, 640)
        with pytest.raises(eddy.LaunchError, match=f"keeps up with rows of {WIDEST} pixels"):
            show(dev, picture)
        fields = {"OFFSET": picture.memory.offset, "PITCH": 8, "WIDTH": 640, "HEIGHT": 480}
        link = dev.driver.transport
        for name, value in (fields | {"SCALE": 1, "FLIP": 1}).items():
            link.write_register(BASE + Register[name], value)
        while link.read_register(BASE + Register.FLIP):
            pass
        frame = board.frames()[-1]
        is_black = ~frame.any(axis=(1, 2))
        assert 0 < is_black.sum() <= late_lines(dev) and not is_black[0]
        np.testing.assert_array_equal(frame[~is_black], pixels[~is_black, :, :3])
    with eddy.Device(f"serial:{board.port}") as dev:
        assert not board.frames()[0].any() and late_lines(dev) == 0


def test_a_picture_keeps_its_memory_until_it_has_left_the_screen(dev):
    free, _ = dev.mem_info
    show(dev, np.zeros((8, 8, 4), np.uint8))
    assert dev.mem_info[0] == free - 256
    show(dev, None)
    assert dev.mem_info[0] == free


def test_what_cannot_be_shown_is_explained(dev):
    picture = dev.empty((100, 200, 4), np.uint8)
    for given, scale, complaint in [
        ([1, 2], None, "array of uint8, not list"),
        (picture.view(np.int8), None, "not one of int8"),
        (picture[..., :3], None, r"\(height, width, 4\), for RGBA, not \(100, 200, 3\)"),
        (picture[:0], None, "not 200 x 0"),
        (np.zeros((1, 641, 4), np.uint8), None, "to 640 x 480 pixels, not 641 x 1"),
        (picture[:, ::2], None, "side by side.*copy"),
        (picture.reshape(-1)[1:17].reshape(2, 2, 4), None, "multiples of 4 bytes"),
        (picture, 4, "from 1 to 3 for 200 x 100 pixels, not 4"),
        (picture, 1.5, "whole number"),
    ]:
        with pytest.raises(eddy.LaunchError, match=complaint):
            show(dev, given, scale)


def test_a_board_without_video_says_how_to_get_it(power_on):
    with power_on() as plain, eddy.Device(f"serial:{plain.port}") as dev:
        with pytest.raises(eddy.LaunchError, match="no video out; build one with"):
            show(dev, np.zeros((1, 1, 4), np.uint8))
        with pytest.raises(eddy.ToolError, match="no video out"):
            plain.frames()


def test_the_monitor_refuses_a_signal_with_any_of_these_faults(board, dev, seed, monkeypatch):
    recordings, decode = [], monitor.decode
    monkeypatch.setattr(monitor, "decode", lambda bits: decode(recordings.append(bits) or bits))
    show(dev, noise(seed, 3, 4, 4))
    board.frames()
    start = decode(levels := recordings[-1])[0].start

    def with_words(channel, line, pixel, bits):
        changed, at = levels.copy(), start + 10 * (800 * line + pixel)
        changed[at : at + len(bits)] &= 0xF ^ 1 << channel
        changed[at : at + len(bits)] |= np.array([int(bit) << channel for bit in bits], np.uint8)
        return changed

    for faulty, complaint in [
        (with_words(0, 5, 751, "1101010101"), "blue channel.*sync pulse.* pixel 751 of line 5"),
        (with_words(0, 491, 0, "1101010101"), "blue channel.*sync pulse.* pixel 0 of line 491"),
        (with_words(2, 9, 639, "0010101011"), "red channel, the blanking"),
        (with_words(1, 9, 9, "1111111110" * 3), "green channel, ones and zeros are out of balance"),
        (with_words(1, 9, 9, "0101010101"), "too many transitions"),
        (with_words(3, 9, 9, "1111110000"), "clock channel"),
        (np.delete(levels, np.s_[start + 100 : start + 110]), "a frame lasts 419,999 pixels"),
        (levels & 0b1110, "no run of control tokens"),
    ]:
        with pytest.raises(monitor.SignalError, match=complaint):
            decode(faulty)


SCRIPT = """
import sys, numpy as np, eddy
with eddy.Device(f"serial:{sys.argv[1]}") as dev:
    eddy.board.show(dev, np.uint8([[[255, 128, 1, 0], [2, 64, 255, 9]]]))
"""


def test_the_command_saves_the_frame_that_a_script_leaves(tmp_path):
    (tmp_path / "slower.py").write_text(
        "from dataclasses import replace\nfrom eddy_fpga.boards import find\n"
        f"BOARD = replace(find({BOARD.name!r}), clock_mhz={BOARD.clock_mhz})\n"
    )
    options = ["--board=slower.py", "--config=pico", "--video", "--frame=seen.png"]
    command = [sys.executable, "-m", "eddy", "fpga", "simulate", *options]
    subprocess.run([*command, "--", sys.executable, "-c", SCRIPT, "{}"], cwd=tmp_path, check=True)
    with Image.open(tmp_path / "seen.png") as seen:
        assert seen.size == (640, 480)
        colours = [seen.getpixel(place) for place in ((0, 79), (319, 80), (320, 399), (639, 400))]
    assert colours == [(0, 0, 0), (255, 128, 1), (2, 64, 255), (0, 0, 0)]
