"""One launch, as it was measured."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from eddy.compiler.image import Image, SourceLine
from eddy.runtime.control import Descriptor
from eddy_arch import Config

from .recording import Recording


@dataclass(frozen=True)
class Measurement:
    kernel: str
    launch: Descriptor
    cycles: int
    counters: dict[str, int]
    provenance: dict[str, Any]
    """The configuration, the memory's latency, the tools' versions, and hashes of what ran."""
    lines: list[SourceLine]
    recording: Recording
    """Empty if there is no trace, as on a board."""
    user_counters: dict[str, str] = field(default_factory=dict)
    """The meaning of each of `counters` that the design declared with `eddy_rtl.count`."""

    @cached_property
    def config(self) -> Config:
        return Config.stored(self.provenance["config"])


def with_lines(recording: Recording, image: Image) -> tuple[list[SourceLine], Recording]:
    """The source lines that ran, and the recording with an index into them at each site."""
    lines: dict[SourceLine, int] = {}
    sites = []
    for site in sorted(recording.sites, key=lambda each: each.pc):
        line = image.source_line(site.pc)
        sites.append(replace(site, line=lines.setdefault(line, len(lines)) if line else None))
    return list(lines), replace(recording, sites=sites)
