"""One page with the cover points, and the lines and toggles of each source file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import jinja2

import eddy_rtl
from eddy.verify.functional import plan
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA

from . import exclusions
from .counts import Line, Source

LINE_TARGET = 0.95
_DESIGN = Path(eddy_rtl.__file__).parent


class Report:
    def __init__(
        self,
        config: Config,
        sources: Sequence[Source],
        tally: Counter[str],
        excluded: Sequence[exclusions.Exclusion] = exclusions.EXCLUSIONS,
        isa: InstructionSet = ISA,
    ) -> None:
        self.config, self.sources, self.tally = config, sources, tally
        self.exclusions = exclusions.apply(sources, excluded)
        self.totals = sum((source.totals for source in sources), Counter[str]())
        self.points = {
            point: bins for point, bins in plan.table([config], tally, isa).items() if bins
        }
        self.missed_bins = [
            f"{point.name}: {name}"
            for point, bins in self.points.items()
            for name in bins
            if not bins[name]
        ]

    @property
    def passed(self) -> bool:
        covered, missed = self.totals["covered"], self.totals["missed"]
        return not self.missed_bins and covered >= LINE_TARGET * (covered + missed)

    def summary(self) -> str:
        totals = self.totals
        covered, counted = totals["covered"], totals["covered"] + totals["missed"]
        return "\n".join(
            [
                *(f"missed {name}" for name in plan.shortened(self.missed_bins)),
                f"functional: {plan.score(self.points)}",
                f"lines: {covered:,} of {counted:,} ({_share(covered, counted)}), "
                f"and {totals['excluded']} excluded",
                f"toggles: {totals['toggled']:,} of {totals['bits']:,} bits "
                f"({_share(totals['toggled'], totals['bits'])})",
                f"{'MET' if self.passed else 'NOT MET'}: every bin, and {LINE_TARGET:.0%} of lines",
            ]
        )

    def page(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(share=_share, name=_name, runs=_runs, misses=_misses)
        settings = asdict(self.config)
        template = environment.get_template("page.html")
        return template.render(report=self, settings=settings, target=LINE_TARGET)


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{1000 * part // whole / 10}%" if whole else ""


def _name(source: Source) -> str:
    path = source.path
    return path.relative_to(_DESIGN).as_posix() if path.is_relative_to(_DESIGN) else path.name


def _runs(bits: set[int]) -> str:
    """As `0, 4-7`."""
    groups = groupby(enumerate(sorted(bits)), key=lambda pair: pair[1] - pair[0])
    runs = [[bit for _, bit in run] for _, run in groups]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _misses(line: Line) -> str:
    blocks = defaultdict(list)
    for (block, name), times in Counter(line.missed).items():
        blocks[block].append(name + f" ({times} of them)" * (times > 1))
    return "; ".join(f"{', '.join(names)} in {block}" for block, names in blocks.items())
