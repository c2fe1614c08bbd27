"""The page, the saved and exported files, and `eddy profile`."""

import errno
import json
import sys
from collections import defaultdict
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest

import eddy
from eddy.cli import main
from eddy.profile import Profile
from eddy.profile.session import Session
from eddy.runtime.profiler import capture, page, tap
from eddy.sim.native import NativeTransport

MARKUP = "</code></pre><script>alert(1)</script><img src=x> {{ 6 * 7 }}"
TEMPLATE = f"""
template <class T> __global__ void fill(T* x) {{
    x[threadIdx.x] = threadIdx.x;  // {MARKUP}
}}"""
SCRIPT = f"""
import sys, numpy as np, eddy
dev = eddy.Device(sys.argv[1], "tiny")
fill = dev.compile({TEMPLATE!r}).get_function("fill<int>")
for grid in (1, 9, 2):
    fill(grid, 16, (dev.zeros(16, np.int32),))
assert len(sys.argv) == 2, "the script's own failure"
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.links, self.scripts = set(), 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.links.update(value for name, value in attributes if name == "href")
        self.scripts += tag == "script"

    def handle_data(self, data):
        self.text += data


def fill(device, grid=3):
    kernel = device.compile(TEMPLATE).get_function("fill<int>")
    return kernel(grid, 16, (device.zeros(16, np.int32),))


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `eddy profile` in a folder that has script.py, and gives what it exits with."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["eddy", "profile", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


def test_a_script_gives_a_page_in_which_its_source_stays_text(command, tmp_path):
    assert not command("script.py rtl -o out.html --save p.json --perfetto t.json --konata k.log")
    shown, saved = Page((tmp_path / "out.html").read_text("utf-8")), Profile.load("p.json")
    assert saved.launch.grid == (9, 1, 1)
    assert str(saved).startswith("fill<int> is limited by")
    for text in (str(saved), MARKUP, "All launches", saved.provenance["source_hash"]):
        assert text in shown.text
    assert not shown.tags & {"img", "link", "int"} and "src" not in shown.attributes
    assert shown.scripts == 1
    assert shown.links == {"#launches", "#launch-1", "#launch-2", "#launch-3"}
    assert (tmp_path / "k.log").read_text().startswith("Kanata\t0004\n")
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]


@pytest.mark.slow
def test_the_command_line_chooses_the_hardware_and_gets_json(command, capsys):
    assert not command("script.py model --backend rtl --set cores=2 --mem-latency 7 --json")
    [kernel] = json.loads(capsys.readouterr().out)["kernels"]
    assert (kernel["config"]["cores"], kernel["config"]["warps"], kernel["mem_latency"]) == (
        2,
        4,
        7,
    )
    assert all(kernel[name] for name in ("findings", "design_hash", "program_hash", "source_hash"))


def test_a_script_that_fails_still_gets_its_page(command, tmp_path, capsys):
    assert command("script.py -- rtl --fail") == 1
    assert "the script's own failure" in capsys.readouterr().err
    assert "fill<int>" in Page((tmp_path / "report.html").read_text("utf-8")).text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.py", "there is no script"),
        ("script.py rtl -o script.py", "would overwrite the input"),
        ("script.py rtl -o absent/out.html", "a folder that exists"),
        ("script.py rtl --against script.py", "is not a profile"),
        ("script.py model", "no launch on the RTL"),
        ("script.py rtl --set warps=3", "warps must be"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(command, tmp_path, line, message):
    assert message in command(line)
    assert [each.name for each in tmp_path.iterdir()] == ["script.py"]


def test_recording_changes_no_cycle_and_works_beside_the_checker():
    profiles = []
    for options in ({}, {"profile": True}, {"profile": True, "check": True}):
        with eddy.Device("rtl", "tiny", **options) as device:
            profiles.append(fill(device).profile())
    plain, recorded, checked = profiles
    with eddy.Device(NativeTransport(plain.config), "tiny") as device:
        untraced = fill(device).profile()
    assert untraced.counters == plain.counters
    assert plain == recorded == checked
    assert "from the counters alone" in untraced.html()
    assert "from the counters alone" not in plain.html()


def test_a_plain_device_keeps_the_traces_of_its_latest_launches_past_its_end(monkeypatch):
    monkeypatch.setattr(tap, "MAX_KEPT_LAUNCHES", 2)
    monkeypatch.setattr(capture, "_IN_MEMORY", 1000)
    with eddy.Device("rtl", "tiny") as device:
        kernel, x = device.compile(TEMPLATE).get_function("fill<int>"), device.zeros(16, np.int32)
        runs = [kernel(grid, 16, (x,)) for grid in (1, 2, 3)]
        kernel(1, 16, (x,))  # Nobody holds this one, so it takes up one place only while it runs.
        kernel(1, 16, (x,))
    issues = [sum(site.issues for site in run.profile().recording.sites) for run in runs]
    assert issues == [0, 0, runs[2].counters["instructions"]]


@pytest.mark.parametrize("trouble", ["too long", "full disk"])
def test_a_trace_that_cannot_be_kept_costs_only_the_source_lines(monkeypatch, trouble):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    if trouble == "too long":
        monkeypatch.setattr(tap, "MAX_KEPT_BYTES", 1000)
    else:
        monkeypatch.setattr(capture.SpooledTemporaryFile, "write", refuse)
    for options, has_lines in (({}, False), ({"profile": True}, True)):
        with eddy.Device("rtl", "tiny", **options) as device:
            profile = fill(device).profile()
        assert profile.counters["warps_launched"] == 12
        assert bool(profile.lines) == has_lines == ("counters alone" not in profile.html())


@pytest.mark.slow
def test_the_cycles_of_each_core_are_charged():
    with eddy.Device("rtl", eddy.Config.preset("tiny", cores=2), profile=True) as device:
        recording = fill(device, grid=6).profile().recording
    last = {event.core: event.cycle + 1 for event in recording.events}
    assert len(last) == 2
    assert sum(site.cycles for site in recording.sites) == sum(last.values())


def test_a_bare_program_has_a_profile():
    program = ".globl _start\n_start: li a0, 9\n1: addi a0, a0, -1\nbnez a0, 1b\ntmc zero\n"
    with eddy.Device("rtl", "tiny", profile=True) as device:
        profile = device.compile(program, lang="asm").run().profile()
    assert [site.issues for site in profile.recording.sites] == [1, 9, 9, 1]
    assert "tmc" in profile.html()


def test_the_model_refuses(model):
    with pytest.raises(eddy.ConfigError, match="needs the trace"):
        eddy.Device("model", profile=True)
    with pytest.raises(eddy.Error, match="no cycles"):
        fill(model).profile()


def test_a_saved_profile_comes_back_whole_and_other_files_are_refused(planted, tmp_path):
    profile, path = planted("divergence"), tmp_path / "p.json"
    profile.save(path)
    assert Profile.load(path) == profile
    assert Profile.load(path).html() == profile.html()
    assert {"amaranth", "verilator"} <= set(profile.provenance["tools"])
    for text, message in (
        ('{"format": 99}', "format 99"),
        ('{"format": 1}', "not a"),
        ("[", "not a"),
    ):
        path.write_text(text)
        with pytest.raises(eddy.Error, match=message):
            Profile.load(path)


def test_a_page_leaves_kernels_out_rather_than_grow_past_its_limit(planted, monkeypatch):
    launches = [page.Launch.of(number, planted("divergence")) for number in range(1, 6)]
    monkeypatch.setattr(page, "MAX_PAGE_BYTES", len(page.render(launches, launches[:2]).encode()))
    assert page.render(launches, launches).count('<section id="launch-') == 2


def test_two_kernels_of_one_name_are_both_shown():
    with Session() as session, eddy.Device("rtl", "tiny") as device:
        for source in TEMPLATE, TEMPLATE.replace("= threadIdx.x", "= 999 / threadIdx.x"), TEMPLATE:
            device.compile(source).get_function("fill<int>")(1, 16, (device.zeros(16, np.int32),))
    launches = {each.kernel: each.launches for each in session.totals}
    assert launches == {"fill<int>": 2, "fill<int> (2)": 1}
    text = Page(session.html()).text
    assert text.index("All launches") < text.index("Where the cycles went")
    assert "fill<int> is limited" in text and "fill<int> (2) is limited by division" in text


def test_a_saved_profile_is_shown_beside_the_scripts_launch(command, tmp_path):
    assert not command("script.py rtl --save before.json")
    assert not command("script.py rtl --against before.json")
    html = (tmp_path / "report.html").read_text("utf-8")
    assert '<details id="comparison" open>' in html and '"launch-0" selected' in html
    assert "would overwrite" in command("script.py rtl --against before.json --save before.json")


def test_a_notebook_gets_the_page_in_a_frame(planted):
    assert Page(planted("divergence")._repr_html_()).tags == {"iframe"}


def test_perfetto_gets_each_instruction_in_slices_that_do_not_overlap(planted, tmp_path):
    profile, threads = planted("latency"), defaultdict(list)
    profile.save_perfetto(tmp_path / "t.json")
    for record in json.loads((tmp_path / "t.json").read_text())["traceEvents"]:
        if record["ph"] == "X":
            threads[record["tid"]].append((record["ts"], record["ts"] + record["dur"]))
    assert (len(threads), sum(map(len, threads.values()))) == (4, profile.counters["instructions"])
    assert all(a[0] < a[1] <= b[0] for each in threads.values() for a, b in pairwise(each))


def test_konata_gets_each_instruction_from_its_start_to_its_retirement(planted, tmp_path):
    profile = planted("latency")
    profile.save_konata(tmp_path / "k.log")
    cycle, starts, lives = 0, {}, []
    for line in (tmp_path / "k.log").read_text().splitlines()[1:]:
        command, first, *rest = line.split("\t")
        if command in ("C", "C="):
            cycle += int(first)
        elif command == "I":
            starts[first] = cycle
        elif command == "R":
            assert int(rest[0]) == len(lives)
            lives.append(cycle - starts.pop(first))
        else:
            assert first in starts
    assert (len(lives), starts) == (profile.counters["instructions"], {})
    assert min(lives) >= 1
    assert max(lives) > profile.provenance["mem_latency"]
