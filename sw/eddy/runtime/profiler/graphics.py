"""How long the texture unit and the rasteriser worked, as far as their counters tell."""

from dataclasses import dataclass
from typing import Self

from .measurement import Measurement

_LOOKUP_CYCLES = 20
"""About what a warp's lookup takes beyond its passes, if it finds its texels in the cache."""
_TRIANGLE_CYCLES = 10
"""What the rasteriser takes for a triangle, beyond its blocks."""


@dataclass(frozen=True)
class GraphicsTime:
    """Estimates, in cycles of the cores. The first three are the parts of a lookup's time."""

    pipeline: float
    passes: float
    misses: float
    raster: float

    @classmethod
    def of(cls, profile: Measurement, mem_latency: int) -> Self:
        counts, config = profile.counters, profile.config
        return cls(
            counts["texture_lookups"] / config.lanes * _LOOKUP_CYCLES,
            counts["texture_passes"] / max(config.samplers, 1),
            counts["texture_misses"] * mem_latency / max(config.samplers, 1),
            counts["raster_triangles"] * _TRIANGLE_CYCLES
            + counts["raster_quads"] / max(config.raster_width, 1),
        )

    @property
    def texture(self) -> float:
        return self.pipeline + self.passes + self.misses
