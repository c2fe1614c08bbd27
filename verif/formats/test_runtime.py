"""Configurations, programs and profiles of each version open, and damaged profiles are refused."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import eddy
from eddy.profile import Profile

FOLDER = Path(__file__).with_name("runtime")
PROFILE = FOLDER / "profile-1.json"


def test_a_configuration_of_version_1_opens():
    fields = {"warps": 8, "fpu": False, "matrix_formats": "int8,fp16", "scheduler": "gto"}
    with eddy.Device("model", FOLDER / "configuration-1.toml") as device:
        assert device.config == eddy.Config.preset("tiny", **fields)


def test_a_configuration_of_version_2_opens():
    with eddy.Device("model", FOLDER / "configuration-2.toml") as device:
        assert device.config == eddy.Config(warps=8, lanes=32, simd_width=4, bursts=False)


def test_a_bare_program_that_the_release_linked_runs(model):
    assert model.compile(FOLDER / "hello-1.elf").run().stdout == "hello\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_of_version_1_opens(tmp_path, encoding):
    (path := tmp_path / "p.json").write_text(PROFILE.read_text(), encoding)
    profile = Profile.load(path)
    assert (profile.kernel, profile.cycles, profile.launch.grid) == ("square", 139, (1, 1, 1))
    assert profile.config.beats == 1
    assert profile.recording.array.rows[0].sums == [9]
    assert "square is limited by" in profile.html()


def test_a_profile_of_version_2_opens():
    profile = Profile.load(FOLDER / "profile-2.json")
    assert (profile.kernel, profile.config.lanes, profile.config.beats) == ("half", 8, 4)
    assert profile.counters["fpu_beats"] == 4 and profile.metrics.skipped_beats > 0
    assert "in 4 beats of 2" in profile.html()


def test_a_profile_of_version_3_opens():
    profile = Profile.load(FOLDER / "profile-3.json")
    assert (profile.kernel, profile.launch_line.text) == ("halves", "run = halves(1, 4, (x,))")
    assert profile.recording.timeline.windows == [0] and profile.recording.partings
    assert "The core, cycle by cycle" in profile.html()


def test_a_profile_of_version_4_opens():
    profile = Profile.load(FOLDER / "profile-4.json")
    assert (profile.kernel, profile.dram.name, profile.dram.t_rcd) == ("bump", "ddr4", 22)
    assert profile.energy["dram"] > profile.energy["alu"] > 0
    assert "The DRAM: ddr4" in profile.html() and "Energy: about" in profile.html()
    assert Profile.load(FOLDER / "profile-3.json").energy is None


def test_a_profile_of_version_5_opens():
    profile = Profile.load(FOLDER / "profile-5.json")
    drawn = profile.render_pass
    assert [each.primitives for each in drawn.draws] == [2, 1, 10]
    assert (drawn.overdraw.fragments, drawn.overdraw.counts[5, 12]) == (18 * 20 + 5 * 90, 6)
    assert "810 fragments in 390 pixels" in profile.html()
    assert Profile.load(FOLDER / "profile-4.json").render_pass is None


def test_the_manuals_name_for_loading_a_profile_needs_only_import_eddy():
    subprocess.run([sys.executable, "-c", "import eddy; eddy.profile.Profile.load"], check=True)


def changed(folder, keys, value, sample=PROFILE):
    """The profile with another value at a path of keys, or without one if it is `...`."""
    holder = saved = json.loads(sample.read_text())
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = value
    if value is ...:
        del holder[keys[-1]]
    (path := folder / "damaged.json").write_text(json.dumps(saved))
    return path


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["cycles"], "139", "cycles: .*integer"),
        (["cycles"], 0, "is 0"),
        (["cycles"], 10**400, "no count"),
        (["counters", "instructions"], ..., "lacks the counter 'instructions'"),
        (["provenance", "config", "lanes"], 3, "lanes must be"),
        (["recording", "sites", 0, "line"], 99, "line is missing"),
        (["recording", "events", 0, "mask"], None, r"recording\.events\.0\.mask"),
    ],
)
def test_a_damaged_profile_is_refused_with_the_cause(tmp_path, keys, value, cause):
    with pytest.raises(eddy.Error, match=rf"damaged\.json .*{cause}"):
        Profile.load(changed(tmp_path, keys, value))


@pytest.mark.parametrize(
    ("keys", "value", "cause"),
    [
        (["timeline", "states"], "eJwDAAAAAA", "padding"),
        (["timeline", "states"], "eJxjAAAAAQAB", "cut short"),
        (["timeline", "visits"], "AAAA", "a table is damaged"),
        (["timeline", "step"], 0, "step or windows"),
        (["partings", 0, "branch"], 4, "an instruction that it lacks"),
    ],
)
def test_a_damaged_timeline_is_refused_with_the_cause(tmp_path, keys, value, cause):
    with pytest.raises(eddy.Error, match=rf"damaged\.json .*{cause}"):
        Profile.load(changed(tmp_path, ["recording", *keys], value, FOLDER / "profile-3.json"))


def paths(node, keys=()):
    """To every field, and into the first element of every list."""
    children = node if isinstance(node, dict) else [0] if isinstance(node, list) and node else ()
    for key in children:
        yield (*keys, key)
        yield from paths(node[key], (*keys, key))


@pytest.mark.slow
@pytest.mark.parametrize("value", [..., None, "x", 0, -1, 2**63, 0.5, True, [], {}], ids=repr)
def test_whatever_a_field_holds_the_profile_is_refused_or_can_be_shown(tmp_path, value):
    refused = 0
    samples = {}  # For each field, the oldest that has it.
    for sample in (FOLDER / f"profile-{version}.json" for version in (5, 4, 3, 1)):
        samples |= dict.fromkeys(paths(json.loads(sample.read_text())), sample)
    for keys, sample in samples.items():
        try:
            profile = Profile.load(changed(tmp_path, keys, value, sample))
            assert profile.html().rstrip().endswith("</html>"), keys
            profile.save_perfetto(tmp_path / "trace.json")
            profile.save_konata(tmp_path / "trace.log")
        except eddy.Error:
            refused += 1
    assert refused
