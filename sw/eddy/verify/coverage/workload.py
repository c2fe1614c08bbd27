"""What runs while Verilator counts. All of it is checked in lockstep."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from eddy.base.errors import Error
from eddy.model import Lockstep
from eddy.model.launch import LAUNCH_REGISTERS
from eddy.runtime.control import Control
from eddy.sim.design import Design
from eddy.sim.native import NativeTransport
from eddy.verify.checks.runner import Failure, judge
from eddy.verify.functional.sampler import Recorder
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.generator import generate
from eddy_arch import Config
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.registers import Register

from . import counts

MEMORIES = ((1, 0), (5, 0.7), (20, 0.3), (100, 0))
"""A latency and a chance of stalls for each device. One with counters takes seconds to open, so
each runs its share of the programs one after another."""
RARE = ("fault", "matrix_fault", "bar")
"""Too few programs come to these, so each seed also gives a short one that has nothing else."""


def run(
    hardware: Hardware, design: Design, seeds: range, scratch: Path, advance: Callable[[], None]
) -> tuple[Counter[str], counts.Counts]:
    """The tally of the programs, and Verilator's counts. Calls `advance` after each seed."""
    config, tally, counted = hardware.config, Counter[str](), counts.Counts()
    for number, (latency, stall) in enumerate(MEMORIES):
        options: dict[str, Any] = {
            "mem_latency": latency,
            "stall": stall,
            "seed": number,
            "design": design,
        }
        rtl = Recorder(NativeTransport(config, trace=True, coverage=True, **options))
        with closing(Lockstep(rtl, config)) as device:
            for seed in seeds[number :: len(MEMORIES)]:
                for only in (None, RARE):
                    case = replace(generate(config, seed, only), mem_latency=latency, stall=stall)
                    try:
                        tally += judge(case, device, rtl)
                    except (Error, Failure) as error:
                        hint = case if only else f"replay: {hardware.replay_command(seed)}"
                        raise Failure(f"seed {seed}: {error}\n{hint}") from error
                advance()
            _read_registers_back(device, config)
            rtl.write_coverage(path := scratch / f"coverage{number}.dat")
        counted.update(counts.read(path))
    return tally, counted


def _read_registers_back(device: Lockstep, config: Config) -> None:
    Control(device, config).check_identity()
    zeros: dict[int, int] = dict.fromkeys(
        (*LAUNCH_REGISTERS, Register.MEMORY_BASE, Register.PROBE), 0
    )
    for address, written in (zeros | {Register.ENTRY: MEMORY_BASE}).items():
        device.write_register(address, written)
        if (value := device.read_register(address)) != written:
            raise Failure(f"the register at {address:#x} reads {value:#x}, not {written:#x}")
