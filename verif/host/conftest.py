from pathlib import Path

import pytest

from eddy.host import library
from verif.cli.conftest import Result
from verif.host import programs


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """The path of toy_program.cpp, built."""
    from verif.host.toy import API

    source = Path(__file__).with_name("toy_program.cpp")
    return programs.build(source, tmp_path_factory.mktemp("toy"), library.archive(API))


@pytest.fixture
def command(capfd, monkeypatch, tmp_path):
    """Runs `eddy` in this process, in an empty folder, and hears its programs too."""
    from eddy.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr("sys.argv", ["eddy", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            main()
        out, err = capfd.readouterr()
        code = caught.value.code
        return Result(1, out, err + code) if isinstance(code, str) else Result(code or 0, out, err)

    return call
