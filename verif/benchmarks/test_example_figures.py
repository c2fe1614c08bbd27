"""`eddy bench examples`, with made-up measurements in place of the RTL's."""

import json

import pytest

from eddy.bench import examples
from eddy.bench.measurement import Measurement
from eddy_arch.counters import COUNTERS


def test_cycles_are_over_the_releases_and_words_over_those_of_8_lanes(eddy, monkeypatch):
    def measure(rig, name):
        is_wide = {32: True, 8: False}[rig.config.lanes]
        counters = {each.name: 0 for each in COUNTERS} | {"instructions": 90_000}
        counters |= {"register_reads": 100 if is_wide else 700, "register_writes": 300}
        return Measurement(rig.config, 230_703 if is_wide else 100_000, counters, 1)

    monkeypatch.setattr(examples, "_measure", measure)
    figures = json.loads(eddy("bench", "examples", "--json").out)["figures"]
    rows = {row["name"].removeprefix("examples."): row for row in figures}
    assert (rows["cycles.bfs"]["value"], rows["cycles.bfs"]["met"]) == (1, True)
    assert not rows["cycles.spmv"]["met"] and not rows["cycles.mean"]["met"]
    assert rows["words.mean"]["value"] == pytest.approx(0.4) and rows["words.mean"]["met"]
    assert rows["mean"]["value"] == pytest.approx(0.9) and rows["mean"]["met"]
