"""The regression on a user's file. One small GPU has all the bugs of one_corner_bugs.py."""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from eddy.runtime.extensions import Extensions
from eddy.runtime.user_files import load_file
from eddy.verify import campaign
from eddy.verify.hardware import Hardware
from eddy.verify.suite import Suite
from eddy_arch import Config

FILE = Path(__file__).with_name("one_corner_bugs.py")
CORNERS = load_file(FILE).CORNERS
SMALL = Config.preset("tiny", warps=2, lanes=2, fpu=False, matrix_dim=0)
HARDWARE = Hardware(SMALL, Extensions(str(FILE), (str(FILE),)))


def regress(*arguments, folder):
    command = [sys.executable, "-m", "eddy", "regress", *HARDWARE.words, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_the_first_job_of_the_default_regression_catches_every_bug(tmp_path):
    first = regress("--list", folder=tmp_path).stdout.splitlines()[1]
    done = regress("-k", first, "--shrink", "0", "--no-waves", folder=tmp_path)
    assert done.returncode == 1, done.stderr
    causes = dict(re.findall(r"^cause \d+: (.*) \(sweep of (\w+)\)$", done.stdout, re.MULTILINE))
    assert sorted(causes.values()) == sorted(CORNERS)
    assert all(f"{name} in {FILE.name}" in cause for cause, name in causes.items())


@pytest.mark.slow
@pytest.mark.parametrize("name", CORNERS)
def test_a_sweep_shrinks_to_the_operands_of_the_corner(name):
    small, _ = campaign.smallest(Suite(HARDWARE).run(name), HARDWARE, 60)
    [operands], [statement] = small.case.table, small.case.statements
    immediates = [int(each) % 2**32 for each in re.findall(r", (-?\d+)$", statement.text)]
    assert CORNERS[name](*operands, *immediates), small.case


@pytest.mark.slow
def test_a_cause_is_printed_once_and_gets_waves_signals_and_a_replay(tmp_path):
    options = "--focus abs16 --seeds 1-10 --no-sweep --out results"
    done = regress(*options.split(), folder=tmp_path)
    told, _, rest = done.stderr.partition("shrinking")
    assert len(re.findall(r"^cause \d+: .*abs16 in", told, re.MULTILINE)) == 1 and rest, done.stderr
    assert re.search(r"^cause 1: .*abs16 in .* \(seed \d, seed \d", done.stdout, re.MULTILINE)
    assert "gtkwave results/failure-1.fst results/failure-1.gtkw" in done.stdout
    assert "alu" in (tmp_path / "results/failure-1.sucl").read_text()
    assert (tmp_path / "results/failure-1.fst").stat().st_size > 1000
    assert len(list(ElementTree.parse(tmp_path / "results/junit.xml").iter("failure"))) == 1

    words = shlex.split(re.search(r"^replay: (.*)", done.stdout, re.MULTILINE)[1])
    again = subprocess.run([sys.executable, *words[1:]], cwd=tmp_path, capture_output=True)
    assert again.returncode == 1 and b": abs16 " in again.stderr
    assert (tmp_path / "failure.gtkw").exists()


@pytest.mark.parametrize("focus", ["funnel", "CornerUnit", "divide"])
def test_a_focus_makes_its_instructions_many_times_as_frequent(focus):
    def count(suite):
        sources = (suite.cases(seed)[0].source for seed in range(10))
        return sum(len(re.findall(r"\b(?:funnel|rem) ", source)) for source in sources)

    assert count(Suite(HARDWARE, (focus,))) > 4 * count(Suite(HARDWARE)) > 0
