"""A whole program on the simulated board, through its serial link."""

import json
from pathlib import Path

import pytest

from verif.fpga.conftest import board, power_on  # noqa: F401


@pytest.mark.slow
def test_a_program_runs_on_a_board_with_its_configuration(command, toy, board):  # noqa: F811
    result = command(
        "exec", "--backend", f"serial:{board.port}", "--report", "r.json", toy, "twice"
    )
    assert result == (0, "twice: 0, 2 4 6 8\n", "")
    [launch] = json.loads(Path("r.json").read_bytes())["launches"]
    assert launch["cycles"] > 0 and launch["counters"]["warps_launched"] == 2
