"""What a warp is doing in a cycle."""

from enum import IntEnum


class State(IntEnum):
    """Saved profiles hold these numbers. `READY`, `PIPE` and `QUEUE` follow in this order."""

    ENDED = 0
    ISSUE = 1
    READY = 2
    PIPE = 3
    QUEUE = 4
    MEMORY = 5
    ARITHMETIC = 6
    BRANCH = 7
    FETCH = 8
    ICACHE = 9
    BARRIER = 10
    MATRIX = 11
    UNKNOWN = 12
    TEXTURE = 13
    RASTER = 14


MEANINGS = {
    State.ENDED: "has no threads",
    State.ISSUE: "issues",
    State.READY: "waits for the scheduler to choose it",
    State.PIPE: "waits for its turn at a busy pipe",
    State.QUEUE: "waits for room in the queue behind its pipe",
    State.MEMORY: "waits for the result of a load",
    State.ARITHMETIC: "waits for the result of arithmetic",
    State.BRANCH: "waits for its next PC and mask",
    State.FETCH: "waits for fetch and decode",
    State.ICACHE: "waits for the instruction cache",
    State.BARRIER: "waits at a barrier",
    State.MATRIX: "waits for a copy or a multiply",
    State.UNKNOWN: "waits, for a reason that was not recorded",
    State.TEXTURE: "waits for the texture unit",
    State.RASTER: "waits for the rasteriser",
}
