"""The parts of video out alone, and which builds have them. test_video.py decodes its pins."""

import re
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from amaranth.sim import Simulator
from typer.testing import CliRunner

import eddy
from eddy import Config, ConfigError
from eddy.board.link import Link
from eddy.cli.fpga import fpga
from eddy.sim.board import BoardSimulator, monitor
from eddy_fpga.boards import find
from eddy_fpga.flow.build import build
from eddy_fpga.flow.sources import elaborate
from eddy_fpga.link.protocol import Operation
from eddy_fpga.video.registers import BASE, Register, Registers
from eddy_fpga.video.tmds import TmdsEncoder
from verif.fpga.stand_ins import NoGpu

ULX3S, GRAPHICS = find("ulx3s-85f"), Config.preset("ulx3s-graphics")


def our_words(inputs):
    encoder, words = TmdsEncoder(), []

    async def testbench(ctx):
        for values in inputs:
            for port, value in zip(("byte", "control", "visible"), values, strict=True):
                ctx.set(getattr(encoder, port), value)
            await ctx.tick()
            words.append(ctx.get(encoder.word))

    simulator = Simulator(encoder)
    simulator.add_clock(40e-9)
    simulator.add_testbench(testbench)
    simulator.run()
    return words[1:]


def litex_words(inputs):
    from litex.soc.cores.code_tmds import TMDSEncoder
    from migen import run_simulation

    encoder, words = TMDSEncoder(), []

    def testbench():
        for values in inputs:
            for port, value in zip((encoder.d, encoder.c, encoder.de), values, strict=True):
                yield port.eq(value)
            yield
            words.append((yield encoder.out))

    run_simulation(encoder, testbench())
    return words[4:]


@pytest.mark.slow
def test_the_encoder_gives_the_words_of_litexs(seed):
    rng = np.random.default_rng(seed)
    values = (
        rng.permutation(np.arange(4096) % 256),
        rng.integers(0, 4, 4096),
        rng.random(4096) > 0.03,
    )
    inputs = np.column_stack(values).tolist()
    expected = litex_words(inputs)
    assert our_words(inputs)[: len(expected)] == expected


@pytest.mark.slow
def test_the_monitor_expects_the_timing_that_litex_lists():
    from litex.soc.cores.video import video_timings

    timing = video_timings["640x480@60Hz"]
    for axis, visible, total, pulse in [
        ("h", monitor.WIDTH, monitor.LINE_PIXELS, monitor.HSYNC),
        ("v", monitor.HEIGHT, monitor.FRAME_LINES, monitor.VSYNC),
    ]:
        listed = [
            timing[f"{axis}_{x}"] for x in ("active", "blanking", "sync_offset", "sync_width")
        ]
        assert listed == [visible, total - visible, pulse.start - visible, len(pulse)]


@pytest.mark.parametrize(("name", "oscillator_mhz"), [("ulx3s-85f", 25), ("icepi-zero", 50)])
def test_the_second_pll_makes_125_and_25_mhz(name, oscillator_mhz):
    rtlil = elaborate(replace(find(name), video=True), NoGpu(), origins=False).rtlil
    module = re.search(r"^module \\eddy\.video\n.*?^end\n", rtlil, re.MULTILINE | re.DOTALL)[0]
    pll = {key: int(value) for key, value in re.findall(r"\\(\w+)_DIV (\d+)", module)}
    vco = Fraction(oscillator_mhz, pll["CLKI"]) * pll["CLKFB"] * pll["CLKOP"]
    assert 400 <= vco <= 800 and (vco / pll["CLKOP"], vco / pll["CLKOS"]) == (125, 25)


def test_the_channels_are_on_the_ulx3ss_gpdi_pins():
    """The maker's ulx3s_v20.lpf has gpdi_dp[0] to [3] there: blue, green, red and the clock."""
    pins = elaborate(replace(ULX3S, video=True), NoGpu(), origins=False).files["eddy.lpf"]
    for port, pin in {
        "d__p[0]": "A16",
        "d__p[1]": "A14",
        "d__p[2]": "A12",
        "clk__p": "A17",
    }.items():
        assert f'LOCATE COMP "hdmi_0__{port}" SITE "{pin}"' in pins


@pytest.mark.large
def test_video_alone_meets_its_clocks_and_its_gates_show_a_picture(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("eddy_fpga.flow.build.Gpu", lambda *_: NoGpu())
    board = replace(find("ulx3s-25f"), video=True)
    report = build(board, NoGpu.config, tmp_path)
    assert report.bitstream and [x.clock_mhz for x in report.timing.video_clocks] == [25, 125]

    picture = np.random.default_rng(seed).integers(0, 256, (3, 4, 4), np.uint8)
    fields = {"PITCH": 16, "WIDTH": 4, "HEIGHT": 3, "SCALE": 160, "FLIP": 1}
    with BoardSimulator.of_netlist(board, tmp_path) as gates, closing(Link(gates.port)) as link:
        for index, pixel in enumerate(picture.reshape(-1, 4)):
            link.request(Operation.WRITE_MEMORY, 4, 4 * index, pixel.tobytes())
        for name, value in fields.items():
            link.request(Operation.WRITE_REGISTER, BASE + Register[name], value)
        frame = gates.frames()[-1]
    np.testing.assert_array_equal(frame, picture[..., :3].repeat(160, 0).repeat(160, 1))


def test_video_comes_with_a_rasteriser_where_the_board_has_the_socket():
    assert ULX3S.has_video(GRAPHICS) and not ULX3S.has_video(ULX3S.config)
    assert not replace(ULX3S, video=False).has_video(GRAPHICS)
    assert not find("de10-lite").has_video(GRAPHICS)
    sources = elaborate(ULX3S, NoGpu(), origins=False)
    assert not re.search("hdmi|video|scanout", sources.rtlil + sources.files["eddy.lpf"])


def test_video_that_cannot_work_is_refused():
    with pytest.raises(
        ConfigError, match=r"tang-nano-20k cannot have video out.* only for the ECP5"
    ):
        replace(find("tang-nano-20k"), video=True)
    with pytest.raises(ConfigError, match=r"at least 30 MHz, not 25; .* --no-video"):
        replace(ULX3S, clock_mhz=25).check(GRAPHICS)
    with eddy.Device("model", "tiny") as dev, pytest.raises(eddy.LaunchError, match="no video out"):
        eddy.board.show(dev, np.zeros((1, 1, 4), np.uint8))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--frame=a.png"], "needs video out"), (["--video", "--frame=a.jpg"], r"end in \.png")],
)
def test_a_frame_that_could_not_be_saved_is_refused_at_once(
    options, complaint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(eddy.Error, match=complaint):
        CliRunner().invoke(fpga, ["simulate", *options], catch_exceptions=False)


def test_no_line_is_late_while_there_is_no_picture():
    """The scan ends the frame in which a new session took its picture away, and gets no rows."""
    registers = Registers(row_pixels=640)
    bus, counts = registers.bus, []

    async def bench(ctx):
        ctx.set(registers.late_line, 1)
        await ctx.tick().repeat(5)
        ctx.set(bus.araddr, Register.LATE_LINES)
        ctx.set(bus.arvalid, 1)
        counts.extend(await ctx.tick().sample(bus.rdata).until(bus.rvalid))

    simulator = Simulator(registers)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert counts == [0]
