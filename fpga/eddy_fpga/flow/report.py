"""What a build came to."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from eddy_arch import Config

from ..board import Board
from ..families.family import Area
from .timing import Timing

FORMAT = 1
"""The version of report.json."""
NAMES = {"luts": "LUTs", "flip_flops": "flip-flops", "rams": "RAMs", "dsps": "DSPs"}


@dataclass(frozen=True)
class Report:
    """`timing` is None after synthesis alone. `bitstream` is None unless timing is met, too."""

    board: Board
    config: Config
    seed: int
    tools: dict[str, str]
    blocks: dict[str, Area]
    timing: Timing | None = None
    bitstream: Path | None = None

    @property
    def area(self) -> Area:
        total = self.blocks[""]
        return total._replace(luts=self.timing.luts) if self.timing else total

    def as_json(self) -> dict[str, Any]:
        timing = asdict(self.timing) if self.timing else {"fmax_mhz": None}
        return {
            "format": FORMAT,
            "board": self.board.name,
            "device": self.board.fpga.device,
            "bitstream": self.bitstream and str(self.bitstream),
            "clock_mhz": self.board.clock_mhz,
            "baud": self.board.baud,
            "video": self.board.has_video(self.config),
            **timing,
            **self.area._asdict(),
            "capacity": self.board.capacity._asdict(),
            "blocks": {name: area._asdict() for name, area in self.blocks.items() if name},
            "config": asdict(self.config),
            "seed": self.seed,
            "tools": self.tools,
        }

    def as_text(self, depth: int) -> str:
        """Lists blocks down to `depth`."""
        return "\n".join([*self._area_lines(depth), "", *self._timing_lines()]) + "\n"

    def _area_lines(self, depth: int) -> Iterator[str]:
        def row(title: str, cells: Iterator[str]) -> str:
            return f"{title:<32}" + "".join(f"{cell:>12}" for cell in cells)

        capacity = self.board.capacity
        yield row("Block", iter(NAMES.values()))
        for name, area in self.blocks.items():
            *parents, own = name.split(".")
            if name and len(parents) < depth:
                yield row("  " * len(parents) + own, (f"{each:,}" for each in area))
        yield row("Total, as placed" if self.timing else "Total", (f"{n:,}" for n in self.area))
        shares = (f"{used / most:.0%}" for used, most in zip(self.area, capacity, strict=True))
        yield row(f"Share of the {self.board.fpga.device}", shares)

    def _timing_lines(self) -> Iterator[str]:
        if timing := self.timing:
            yield f"Reaches {timing.fmax_mhz} MHz; the clock is {self.board.clock_mhz:g} MHz."
            for clock in timing.video_clocks:
                yield f"Video out reaches {clock.fmax_mhz} MHz on its clock of {clock.clock_mhz:g}."
            yield f"Critical path: {timing.logic_ns} ns in logic, {timing.routing_ns} ns in routing"
            for step in timing.critical_path:
                where = f"{step.block}  {step.line}".rstrip()
                yield f"{step.arrival_ns:8.2f} ns {step.cells:3} cells  {where}"
            yield ""
        versions = ", ".join(f"{name} {version}" for name, version in self.tools.items())
        yield versions + (f", seed {self.seed}" if timing else "")
