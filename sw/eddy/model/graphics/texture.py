"""The texture unit's instructions. A lookup reads memory as it is when the instruction issues."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from eddy_arch.operations import TextureOp

from ..decode import defines
from ..lanes import Words, broadcast, lanes_of
from ..state import Lookup, State
from ..warp import Warp
from .sampler import Sampler


def sampler_at(state: State, handle: int) -> Sampler:
    size = state.config.memory_bytes
    return Sampler(lambda address: state.memory.load(address % size, 4), handle)


def _look_up(
    method: Callable[..., list[int]], is_full: bool, state: State, warp: Warp, *operands: Words
) -> Words:
    more = warp.texture_operands if is_full else [broadcast(0, warp.lanes)] * 2
    rows = np.array([*operands, *more]).T.tolist()
    counters, sampler_of = state.cores[warp.core].counters, cache(partial(sampler_at, state))
    components = np.zeros((4, warp.lanes), np.uint32)
    state.lookups = []
    for lane in lanes_of(warp.mask):
        handle, *coordinates = rows[lane]
        components[:, lane] = method(sampler := sampler_of(handle), *coordinates)
        counters["texture_lookups"] += 1
        counters["texture_passes"] += sampler.passes
        state.lookups.append(Lookup(lane, sampler.descriptor, sampler.texels))
        sampler.passes, sampler.texels = 0, []
    red: Words = components[0]
    warp.texel = [warp.merge(warp.mask, *x) for x in zip(components[1:], warp.texel, strict=True)]
    return red


defines(TextureOp.SAMPLE)(partial(_look_up, Sampler.sample, False))
defines(TextureOp.SAMPLE_FULL)(partial(_look_up, Sampler.sample, True))
defines(TextureOp.FETCH)(partial(_look_up, Sampler.fetch, False))
defines(TextureOp.FETCH_FULL)(partial(_look_up, Sampler.fetch, True))


@defines(TextureOp.SET)
def _set(state: State, warp: Warp, *operands: Words) -> Words:
    pairs = zip(operands, warp.texture_operands, strict=True)
    warp.texture_operands = [warp.merge(warp.mask, new, old) for new, old in pairs]
    return broadcast(0, warp.lanes)


def _component(number: int, state: State, warp: Warp) -> Words:
    return warp.texel[number]


for _number, _op in enumerate((TextureOp.GREEN, TextureOp.BLUE, TextureOp.ALPHA)):
    defines(_op)(partial(_component, _number))
