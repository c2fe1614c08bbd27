"""Runs warps of operands through a unit, inside a cocotb test, and checks every active lane."""

import random

import numpy as np

from eddy_arch.operations import UNITS, Rounding
from verif import bench
from verif.execute import reference, vectors

MODES = [mode for mode in Rounding if mode is not Rounding.DYN]
_BATCH = 4096


def request(op, a, b, c=None, rounding=None, mask=None):
    """A request for as many lanes as `a` has, with a random ticket."""
    warps = bench.parameters()["config"].warps
    ticket = {"warp": random.randrange(warps), "tag": random.randrange(4)}
    return {
        "ticket": ticket
        | {
            "register": random.randrange(64),
            "beat": 0,
            "more": random.getrandbits(1),
            "scalar": random.getrandbits(1),
            "double": 0,
            "second": 0,
        },
        "unit": UNITS[type(op)],
        "op": op,
        "mask": (1 << len(a)) - 1 if mask is None else mask,
        "rounding": rounding or [Rounding.RNE] * len(a),
        "a": a,
        "b": b,
        "c": c or [0] * len(a),
    }


def warps(op, operands, modes=MODES):
    """Requests for three rows of operands. Each lane has its own mode."""
    lanes = bench.parameters()["config"].beat_lanes
    for start in range(0, operands.shape[1], lanes):
        a, b, c = operands[:, start : start + lanes].tolist()
        yield request(op, a, b, c, random.choices(modes, k=len(a)))


def with_holes(requests):
    return [each | {"mask": each["mask"] & random.getrandbits(32)} for each in requests]


def drawn(op, count):
    return list(warps(op, vectors.Vectors(random.getrandbits(64), count).operands(op)))


def cornered(op, modes=MODES):
    return [each for mode in modes for each in warps(op, vectors.corners(op), [mode])]


class Checker:
    """Drives a unit's `request` and checks its `result`."""

    def __init__(self, dut, idle=0.0, stall=0.0):
        self.source = bench.Source(dut, "request", idle=idle)
        self.sink = bench.Sink(dut, "result", stall=stall)

    async def check(self, requests):
        self.source.put(*requests)
        for each in requests:
            _compare(each, await self.sink.get())

    async def check_drawn(self, ops, count):
        """`count` vectors for each of `ops`, interleaved, a batch at a time."""
        for start in range(0, count, _BATCH):
            requests = [each for op in ops for each in drawn(op, min(_BATCH, count - start))]
            random.shuffle(requests)
            await self.check(requests)

    def latencies(self):
        return (np.array(self.sink.cycles) - self.source.cycles).tolist()


def _compare(request, result):
    op, mask = request["op"], request["mask"]
    assert (result["ticket"], result["mask"], result["last"]) == (request["ticket"], mask, 1)
    lanes = zip(request["rounding"], request["a"], request["b"], request["c"], strict=True)
    for lane, (mode, a, b, c) in enumerate(lanes):
        got = result["value"][lane], result["flags"][lane]
        if mask >> lane & 1 and got != (wanted := reference.answer(op, mode, a, b, c)):
            raise AssertionError(
                f"{op.name}({a:#010x}, {b:#010x}, {c:#010x}) in {mode.name}, lane {lane}: "
                f"{got[0]:#010x}, flags {got[1]:05b}; wanted {wanted[0]:#010x}, {wanted[1]:05b}"
            )
