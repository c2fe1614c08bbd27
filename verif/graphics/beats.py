"""Runs instructions on a unit of the FPU's pipe, and on the model beside it."""

import random

import numpy as np

from eddy.model.decode import function_of
from eddy.model.state import State
from eddy_arch.table import ISA
from verif import bench


class Twins:
    def __init__(self, dut, idle=0.0, stall=0.0, result="result"):
        self.config = bench.parameters()["config"]
        self.state = State(self.config)
        self.source, self.sink = (
            bench.Source(dut, "request", idle),
            bench.Sink(dut, result, stall),
        )
        self._expected = []

    def some_lanes(self):
        lanes = self.config.lanes
        return random.choice([2**lanes - 1] * 2 + [random.randrange(1, 2**lanes)])

    def issue(self, name, warp, mask, *operands):
        """Each operand is a word for every lane."""
        model, width = self.state.cores[0].warps[warp], self.config.beat_lanes
        model.mask = mask
        words = function_of(ISA[name])(
            self.state, model, *(np.array(x, np.uint32) for x in operands)
        )
        beats = [n for n in range(self.config.beats) if (mask >> n * width) % 2**width]
        for beat in beats:
            own, lanes = slice(beat * width, (beat + 1) * width), (mask >> beat * width) % 2**width
            ticket = {"warp": warp, "beat": beat, "more": int(beat != beats[-1])}
            given = {key: each[own] for key, each in zip("abc", operands, strict=False)}
            self.source.put({"ticket": ticket, "op": ISA[name].op, "mask": lanes, **given})
            self._expected.append((name, ticket, lanes, words[own].tolist(), given))

    async def check(self):
        for name, ticket, mask, words, given in self._expected:
            result = await self.sink.get()
            assert ticket.items() <= result["ticket"].items() and result["mask"] == mask
            for lane, (got, wanted) in enumerate(zip(result["value"], words, strict=True)):
                operands = [hex(each[lane]) for each in given.values()]
                assert got == wanted or not mask >> lane & 1, (
                    f"{name} {operands} gave {got:#x} in lane {lane}, not {wanted:#x}"
                )
        self._expected.clear()
