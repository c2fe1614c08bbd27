"""Tells the profiler what the launches of a pass were for, and has the tiles count overdraw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eddy.runtime import Device, Run, watchers
from eddy.runtime.profiler.passes import DrawCycles, Overdraw, PassProfile
from eddy.runtime.profiler.tables import Table
from eddy.runtime.tasks import Action

from .batches import Part
from .state import Draw, RenderPass


class PassNotes:
    """Draw into its `target`, which counts overdraw if the device is profiled and has room."""

    def __init__(self, device: Device, target: RenderPass, draws: Sequence[Draw]) -> None:
        self._device, self._draws, self.target = device, draws, target
        self._number = -1  # Of the draw that is being binned.
        self._vertex_cycles, self._set_up_cycles = Counter[int](), Counter[int]()
        self._before: Table | None = None

        pixels = target.bounds.width * target.bounds.height
        # Most of the free memory must be left for the pass itself.
        if device.is_profiled and not target.overdraw and 16 * pixels <= self._free_bytes():
            self._counts = device.zeros(pixels, np.uint32)
            self.target = replace(target, overdraw=self._counts.ptr)
        if device.is_profiled and self.target.overdraw:
            self._before = self._read_counts()  # The caller's own need not start at zero.

    def binned(self, part: Part, runs: Sequence[Run]) -> None:
        """The last of the `runs` is the set-up. A draw that can cover nothing has no part."""
        if part.first == 0:
            later = range(self._number + 1, len(self._draws))
            self._number = next(n for n in later if self._draws[n] is part.draw)
        *vertices, set_up = (each.cycles or 0 for each in runs)
        self._vertex_cycles[self._number] += sum(vertices)
        self._set_up_cycles[self._number] += set_up

    def finish(self, tiles: Sequence[Run]) -> None:
        """The last of the tiles' launches gets the pass in its profile."""
        if self._device.cycles is None:
            return
        draws = [
            DrawCycles(
                each.pipeline.topology.name.lower().replace("_", " "),
                int(each.pipeline.topology.primitives(each.count) * each.instances),
                self._vertex_cycles[number],
                self._set_up_cycles[number],
            )
            for number, each in enumerate(self._draws)
        ]
        overdraw = None if self._before is None else Overdraw.of(self._read_counts() - self._before)
        width, height = map(int, self.target.bounds[2:])
        cycles = sum(each.cycles or 0 for each in tiles)
        watchers.announce_pass(
            tiles[-1], PassProfile(width, height, draws, len(tiles), cycles, overdraw)
        )

    def _free_bytes(self) -> int:
        return self._device.driver.allocator.free_bytes

    def _read_counts(self) -> Table:
        driver, (*_, width, height), data = self._device.driver, self.target.bounds, bytearray()
        address = self.target.overdraw
        driver.queue.execute(Action(lambda: data.extend(driver.read(address, 4 * width * height))))
        return np.frombuffer(data, np.uint32).reshape(height, width)
