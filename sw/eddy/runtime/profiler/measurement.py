"""One launch, as it was measured."""

import linecache
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from eddy.base.callers import Caller
from eddy.compiler.image import Image, SourceLine
from eddy.runtime.control import Descriptor
from eddy.sim.dram import Timings
from eddy_arch import Config

from .passes import PassProfile
from .recording import Recording

_BEFORE_BODY = re.compile(r"\b(__global__|(__)?kernel)\b|^}$")
_SHARED = re.compile(r"((volatile|static) +)*(__shared__|(__)?local)\b")
_DECLARATION_LINES = 40


@dataclass(frozen=True)
class Measurement:
    kernel: str
    launch: Descriptor
    cycles: int
    counters: dict[str, int]
    provenance: dict[str, Any]
    """The configuration, the memory, the tools' versions, and hashes of what ran."""
    lines: list[SourceLine]
    recording: Recording
    """Empty if there is no trace, as on a board."""
    user_counters: dict[str, str] = field(default_factory=dict)
    """The meaning of each of `counters` that the design declared with `eddy_rtl.count`."""
    launch_line: SourceLine | None = None
    """That of the user's Python which started it."""
    shared_line: SourceLine | None = None
    """That which declares the kernel's shared memory."""
    energy: dict[str, float] | None = None
    """As `Run.energy`."""
    render_pass: PassProfile | None = None
    """That of which this was the last launch."""

    @cached_property
    def config(self) -> Config:
        return Config.stored(self.provenance["config"])

    @cached_property
    def dram(self) -> Timings | None:
        """None if the memory had a fixed latency, or was a board's."""
        record = self.provenance.get("dram")
        return Timings.stored(record) if record else None

    def line(self, index: int | None) -> SourceLine | None:
        return None if index is None else self.lines[index]


def with_lines(recording: Recording, image: Image) -> tuple[list[SourceLine], Recording]:
    """The source lines that ran, and the recording with an index into them at each site."""
    lines: dict[SourceLine, int] = {}
    sites = []
    for site in sorted(recording.sites, key=lambda each: each.pc):
        line = image.source_line(site.caller or site.pc)
        index = lines.setdefault(line, len(lines)) if line else None
        routine = (site.caller and image.locate(site.pc)) or ""
        sites.append(replace(site, line=index, routine=routine))
    return [*map(image.as_written, lines)], replace(recording, sites=sites)


def launch_line(callers: Sequence[Caller]) -> SourceLine | None:
    lines = (SourceLine(*each, linecache.getline(*each).strip()) for each in callers)
    return next((each for each in lines if each.text), None)


def shared_line(image: Image, launch: Descriptor) -> SourceLine | None:
    """The first in the kernel's text, if it has static shared memory."""
    is_static = any(each.entry == launch.entry and each.shared_bytes for each in image.kernels)
    if not (is_static and (first := image.source_line(launch.entry))):
        return None
    start = first.number
    while start > 1 and not _BEFORE_BODY.search(image.line_at(first.file, start).text):
        start -= 1
    lines = (image.line_at(first.file, start + n) for n in range(1, _DECLARATION_LINES))
    return next((image.as_written(each) for each in lines if _SHARED.match(each.text)), None)
