"""Allocations in a stream's order, from the one pool that each device has."""

import weakref
from dataclasses import dataclass

from ..declarations import NUMBERS
from ..errors import require
from ..state import State
from ..table import call
from . import allocations

_THRESHOLD, _RESERVED, _MOST_RESERVED, _USED, _MOST_USED = (
    NUMBERS[f"cudaMemPoolAttr{each}"]
    for each in (
        "ReleaseThreshold",
        "ReservedMemCurrent",
        "ReservedMemHigh",
        "UsedMemCurrent",
        "UsedMemHigh",
    )
)


@dataclass(eq=False)
class Pool:
    """It gives freed memory back at once, whatever its threshold, so it reserves what is used."""

    device: int
    threshold: int = 0
    used: int = 0
    most_used: int = 0

    def count(self, change: int) -> None:
        self.used += change
        self.most_used = max(self.most_used, self.used)


def _pool_of(state: State, device: int) -> int:
    if (key := (state.checked_device(device), "pool")) not in state.settings:
        state.settings[key] = state.handle_of(Pool(device))
    return state.settings[key]


@call("cudaDeviceGetDefaultMemPool", "cudaDeviceGetMemPool")
def get_pool(state: State, result: int, device: int) -> None:
    state.memory.pack("Q", result, _pool_of(state, device))


@call("cudaMallocAsync")
def malloc(state: State, result: int, size: int, stream: int) -> None:
    malloc_from(state, result, size, _pool_of(state, state.stream(stream).device), stream)


@call("cudaMallocFromPoolAsync")
def malloc_from(state: State, result: int, size: int, handle: int, stream: int) -> None:
    state.memory.pack("Q", result, 0)
    state.stream(stream)
    pool = state.find(Pool, handle, "InvalidValue")
    if start := allocations.allocate(state, state.context(pool.device), size):
        pool.count(size)
        weakref.finalize(state.regions.starting_at(start), pool.count, -size)
        state.memory.pack("Q", result, start)


@call("cudaMemPoolGetAttribute")
def get_attribute(state: State, handle: int, attribute: int, result: int) -> None:
    pool = state.find(Pool, handle, "InvalidValue")
    values = {_THRESHOLD: pool.threshold, _RESERVED: pool.used, _USED: pool.used}
    values |= dict.fromkeys((_MOST_RESERVED, _MOST_USED), pool.most_used)
    require(attribute in values)
    state.memory.pack("Q", result, values[attribute])


@call("cudaMemPoolSetAttribute")
def set_attribute(state: State, handle: int, attribute: int, pointer: int) -> None:
    pool, [value] = state.find(Pool, handle, "InvalidValue"), state.memory.unpack("Q", pointer)
    if attribute == _THRESHOLD:
        pool.threshold = value
    else:
        require(attribute in (_MOST_RESERVED, _MOST_USED) and not value)
        pool.most_used = pool.used


@call("cudaMemPoolTrimTo")
def trim(state: State, handle: int, size: int) -> None:
    state.find(Pool, handle, "InvalidValue")
