"""What nextpnr says about the clock."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .netlist import Netlist


@dataclass(frozen=True)
class Step:
    """A run of cells of one block on a path. It is over `arrival_ns` after the clock."""

    block: str
    line: str
    cells: int
    arrival_ns: float


@dataclass(frozen=True, order=True)
class Clock:
    clock_mhz: float
    fmax_mhz: float


@dataclass(frozen=True)
class Timing:
    """All but `video_clocks` is about the GPU's clock."""

    fmax_mhz: float
    logic_ns: float
    routing_ns: float
    critical_path: tuple[Step, ...]
    luts: int
    """As placed: packing adds a few to those of synthesis."""
    video_clocks: tuple[Clock, ...] = ()

    @classmethod
    def read(
        cls, path: Path, netlist: Netlist, placed_luts: str, video_mhz: Collection[int] = ()
    ) -> Self:
        """The clocks of video out are told from the GPU's by their rates, `video_mhz`."""
        report = json.loads(path.read_bytes())
        # Rounded down, so that a miss never reads as the target.
        clocks = {
            net: Clock(round(speed["constraint"]), int(100 * speed["achieved"]) / 100)
            for net, speed in report["fmax"].items()
        }
        video = [net for net in clocks if clocks[net].clock_mhz in video_mhz]
        clock = min(clocks.keys() - video, key=lambda net: clocks[net].fmax_mhz)
        [hops] = (
            each["path"]
            for each in report["critical_paths"]
            if each["from"] == each["to"] == f"posedge {clock}"
        )
        steps: list[Step] = []
        now = 0.0
        for hop in hops:
            now += hop["delay"]
            if hop["type"] == "routing":
                continue
            block, line = netlist.origin(hop["to"]["cell"])
            if steps and not block:  # The packer made this cell, to feed a carry chain.
                block = steps[-1].block
            cells = 1
            if steps and steps[-1].block == block and line in ("", steps[-1].line):
                line, cells = steps[-1].line, steps.pop().cells + 1
            steps.append(Step(block, line, cells, round(now, 2)))
        routing = sum(hop["delay"] for hop in hops if hop["type"] == "routing")
        return cls(
            fmax_mhz=clocks[clock].fmax_mhz,
            logic_ns=round(now - routing, 2),
            routing_ns=round(routing, 2),
            critical_path=tuple(steps),
            luts=report["utilization"][placed_luts]["used"],
            video_clocks=tuple(sorted(clocks[net] for net in video)),
        )
