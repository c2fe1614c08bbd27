"""cocotb benches of one block, for pytest or a plain script. One file holds both halves:

    @cocotb.test()
    async def sums_come_out_in_order(dut):
        await bench.start(dut)
        requests = bench.Source(dut, "request", idle=0.3)
        results = bench.Sink(dut, "result", stall=0.3)
        requests.put({"a": 1, "b": 2})
        assert await results.get() == 3

    def test_adder():
        bench.run(Adder(), __file__)

`EDDY_SEED` chooses the seed, and `EDDY_WAVES=out.fst` records waves.
"""

import os
from pathlib import Path
from typing import Any

from amaranth.lib import wiring

from eddy.sim import bench
from eddy.sim.bench import parameters
from eddy.sim.streams import Sink, Source, cycle, peek, poke, reset, start

__all__ = ["Sink", "Source", "cycle", "parameters", "peek", "poke", "reset", "run", "start"]


def run(
    component: wiring.Component,
    test_file: str | Path,
    *,
    only: str | None = None,
    fast: bool = False,
    **given: Any,
) -> None:
    """Runs the file's cocotb tests, or those that match `only`. `parameters()` has `given`."""
    __tracebackhide__ = True
    seed = int(os.environ.get("EDDY_SEED", "1"))
    waves = Path(path) if (path := os.environ.get("EDDY_WAVES")) else None
    try:
        bench.run(
            component, test_file, only=only, seed=seed, waves=waves, fast=fast, parameters=given
        )
    except bench.BenchFailure as failure:
        raise AssertionError(f"{failure}\nReplay with EDDY_SEED={seed}") from None
