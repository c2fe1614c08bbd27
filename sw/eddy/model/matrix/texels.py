"""A copy that reads through the texture unit."""

import math

from eddy_arch.formats import Format
from eddy_arch.matrix import Descriptor, TexelSource
from eddy_arch.operations import Rounding

from ..graphics.texture import sampler_at
from ..lanes import WORD, lanes_of
from ..rounding import HALF, SINGLE, convert
from ..state import Lookup, State
from ..warp import Warp
from .commands import Copy, Cursor


class TexelCopy(Copy):
    """As any lookup does, it reads memory as it is when it issues. So only its writes are steps."""

    def __init__(self, state: State, warp: Warp, source: TexelSource, target: Descriptor) -> None:
        super().__init__(state, warp, target, target)
        self.source = Cursor(target, 0, 0)
        sampler, format = sampler_at(state, source.handle), Format(target.format)
        width = target.columns // source.components
        for y in range(source.y, source.y + target.rows):
            for x in range(source.x, source.x + width):
                components = sampler.fetch(x & WORD, y & WORD, source.layer, source.level)
                for bits in components[: source.components]:
                    self._under_way += element(format, bits).to_bytes(format.bits // 8, "little")
        state.lookups = [Lookup(lanes_of(warp.mask)[-1], sampler.descriptor, sampler.texels)]
        counters = state.cores[warp.core].counters
        counters.update(texture_lookups=target.rows * width, texture_passes=sampler.passes)


def element(format: Format, component: int) -> int:
    """The bits that a component becomes. A narrow float is rounded to nearest even."""
    if format is Format.FP16:
        return convert(Rounding.RNE, component, SINGLE, HALF)[0]
    if format is Format.BF16:
        if math.isnan(SINGLE.value(component)):
            return SINGLE.nan >> 16
        return component + 0x7FFF + (component >> 16 & 1) >> 16
    return component % (1 << format.bits)
