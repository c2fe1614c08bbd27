"""Names the change that would save a launch the most cycles, and the line to make it in.

`mends` lists the changes that a user could make, and `costs` says what each would save.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from eddy.compiler.image import SourceLine

from .costs import Costs
from .measurement import Measurement
from .mends import Mends
from .metrics import Metrics

_WORTH_NAMING = 0.1
"""Of the cycles, for any cause but the worst."""
_LIBRARY, _RENDERER = (Path(__file__).parents[2] / each for each in ("ops", "graphics"))
_OF_THE_LAUNCH = "low occupancy", "partly filled warps"

ADVICE = {
    "instruction issue": "Use fewer instructions, by hoisting work out of loops or unrolling.",
    "the ALU": "Use fewer integer instructions, by hoisting work or giving a thread more elements.",
    "the FPU": "Use fewer multiplies and floating-point instructions, or the matrix unit.",
    "the load-store unit": "Use fewer loads and stores, by using each loaded value more often.",
    "divergence": "Give the threads of a warp the same path, or the same number of iterations.",
    "serial work": "Share this work out among the threads of the block.",
    "partly filled warps": "Make the block a multiple of warpSize.",
    "uncoalesced access": "Let neighbouring threads touch neighbouring addresses.",
    "bank conflicts": "Pad the rows of the shared array by one word, or index it by thread.",
    "atomics": "Combine many values in each thread, and then in the warp, before the atomic.",
    "repeated accesses": "Keep the value in a local variable, and load or store it once.",
    "local memory": "Index a thread's array by constants, or hold fewer values at once.",
    "memory bandwidth": "Move fewer bytes, by reusing data in shared memory or by narrower types.",
    "memory latency": "Start several loads before using the first.",
    "DRAM row conflicts": "Use a smaller stride, so that accesses in turn share a row.",
    "DRAM queueing": "Fetch fewer bursts, by using all the bytes of each and reusing them on chip.",
    "DRAM refresh": "Have other work ready during a refresh, or use a memory with shorter ones.",
    "low occupancy": "Keep more warps resident, so that they fill each other's gaps.",
    "barriers": "Use fewer barriers, or spread the work between them over all the warps.",
    "dependent arithmetic": "Interleave independent chains, such as several partial sums.",
    "branches": "Unroll short loops and inline small functions.",
    "division": "Multiply by a reciprocal, or shift and mask by a power of two.",
    "double precision": "Compute in float, with literals such as 0.5f and functions such as expf.",
    "library functions": "Call them less often, or use a cheaper form, such as x * x or __sinf.",
    "instruction cache misses": "Unroll less, or raise icache_kib.",
    "the systolic array": "Multiply less padding, or raise matrix_dim.",
    "waits for the matrix unit": "Copy the next tiles while these are multiplied.",
    "texture lookups": "Make fewer or cheaper lookups, or start several before using the first.",
    "texture cache misses": "Let neighbouring threads read neighbouring texels, as with a mipmap.",
    "the rasteriser": "Draw fewer and larger triangles, or raise raster_width.",
    "the scheduler": "Have it offer a warp in every cycle in which one is runnable.",
    "another stream's launch": "Make this stream more urgent, or order the two with an event.",
    "launch overhead": "Give each launch, and each block, more work.",
}


@dataclass(frozen=True)
class Finding:
    """`cause` is a key of `ADVICE`. `weight` is the share of the cycles that a mend should save."""

    cause: str
    weight: float
    evidence: str
    line: SourceLine | None

    @property
    def advice(self) -> str:
        return ADVICE[self.cause]

    def __str__(self) -> str:
        saving = f"about {5 * round(20 * self.weight)}%" if self.weight > 0.04 else "a few"
        advice = self.advice[0].lower() + self.advice[1:-1]
        where = f", at {short_name(self.line)}" if self.line else ""
        return f"{self.cause}: to save {saving} of its cycles, {advice}{where}."


def short_name(line: SourceLine) -> str:
    return f"{PurePath(line.file).name}:{line.number}"


class Analysis(Measurement):
    """A measurement, with what follows from it."""

    @cached_property
    def metrics(self) -> Metrics:
        return Metrics(self)

    @cached_property
    def costs(self) -> Costs:
        return Costs(self)

    @cached_property
    def findings(self) -> list[Finding]:
        """The best mend for each cause, the greatest saving first."""
        best: dict[str, Finding] = {}
        for mend in sorted(Mends(self, self.metrics, self.costs), key=lambda each: -each.saving):
            line = self.launch_line if self._is_eddys(mend.line) else mend.line
            best.setdefault(mend.cause, Finding(mend.cause, mend.saving, mend.evidence, line))
        first, *others = best.values()
        return [first, *(each for each in others if each.weight >= _WORTH_NAMING)]

    @property
    def bottleneck(self) -> Finding:
        return self.findings[0]

    @staticmethod
    def _is_eddys(line: SourceLine | None) -> bool:
        """The user cannot change `eddy.ops` or the renderer, but only the call of it."""
        return line is not None and any(map(Path(line.file).is_relative_to, (_LIBRARY, _RENDERER)))

    @property
    def _is_renderers(self) -> bool:
        return any(Path(each.file).is_relative_to(_RENDERER) for each in self.lines)

    @property
    def shaders_share(self) -> float | None:
        """In a kernel of the renderer, the share of the cycles that its shaders' lines take."""
        if not self._is_renderers:
            return None
        own = {number for number, line in enumerate(self.lines) if not self._is_eddys(line)}
        return sum(c.total for c in self.costs.each if c.site.line in own) / self.costs.cycles

    def __str__(self) -> str:
        call = f", called at {short_name(self.launch_line)}" if self.launch_line else ""
        cause = f"{self.bottleneck.cause}: {self.bottleneck.evidence}"
        has_no_own_line = self.bottleneck.line in (None, self.launch_line)
        if self._is_renderers and (has_no_own_line or self.bottleneck.cause in _OF_THE_LAUNCH):
            return f"{self.kernel} is limited by {cause}; that is in Eddy's renderer{call}."
        if self.lines and all(map(self._is_eddys, self.lines)):
            return f"{self.kernel} is limited by {cause}; it is a kernel of Eddy's own{call}."
        return f"{self.kernel} is limited by {self.bottleneck}"
