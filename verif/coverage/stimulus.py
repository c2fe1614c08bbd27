"""What runs while Verilator counts. All of it is checked in lockstep."""

from collections import Counter
from contextlib import closing
from dataclasses import replace

from eddy.errors import Error
from eddy.model import Lockstep
from eddy.sim.native import NativeTransport
from verif.random.coverage import Recorder
from verif.random.generator import generate
from verif.random.runner import Failure, judge

from . import counts

MEMORIES = ((1, 0), (5, 0.7), (20, 0.3), (100, 0))
"""A latency and a chance of stalls for each device. One with counters takes seconds to open, so
each runs its share of the programs one after another."""


def run(hardware, design, seeds, scratch, advance):
    """The tally of the programs, and Verilator's counts. Calls `advance` after each program."""
    config, tally, counted = hardware.config, Counter(), Counter()
    for number, (latency, stall) in enumerate(MEMORIES):
        options = {"mem_latency": latency, "stall": stall, "seed": number, "design": design}
        rtl = Recorder(NativeTransport(config, trace=True, coverage=True, **options))
        with closing(Lockstep(rtl, config)) as device:
            for seed in seeds[number :: len(MEMORIES)]:
                case = replace(generate(config, seed), mem_latency=latency, stall=stall)
                try:
                    tally += judge(case, device, rtl)
                except (Error, Failure) as error:
                    alone = hardware.replay_command(seed)
                    raise Failure(f"seed {seed}: {error}\nto run it alone: {alone}") from error
                advance()
            rtl.write_coverage(path := scratch / f"coverage{number}.dat")
        counted.update(counts.read(path))
    return tally, counted
