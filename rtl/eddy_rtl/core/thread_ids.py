"""The x, y and z of each thread of a block."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_arch import Config

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..ports import payloads
from ..ports.layouts import per_lane


class ThreadIds(wiring.Component):
    """Counts through one block at the start of a launch, a thread a cycle, and keeps the ids.

    All blocks have the same ids, so no division is needed, and a warp only has to know its index.
    `threads` are those of beat `lookup` of a block. `mask` and `last` hold for warp `index`, once
    `known`.
    """

    launch: data.View
    index: Signal
    known: Signal
    mask: Signal
    last: Signal
    lookup: Signal
    threads: data.View

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "launch": In(payloads.launch(config)),
                "index": In(range(config.warps)),
                "known": Out(1),
                "mask": Out(config.lanes),
                "last": Out(1),  # Warp `index` is the block's last.
                "lookup": In(range(config.warps * config.beats)),
                "threads": Out(per_lane(config, payloads.thread_id(config))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, size = self._config, self.launch.block
        thread, number = Signal(payloads.thread_id(config)), Signal(range(config.threads))
        lane, warp = number[: exact_log2(config.lanes)], number[exact_log2(config.lanes) :]
        counted = Signal()

        ends = [thread[axis] + 1 >= size[axis] for axis in "xyz"]
        with m.If(Cat(ends).all() | (number == config.threads - 1)):
            m.d.sync += counted.eq(1)
        with m.Else():
            m.d.sync += number.eq(number + 1)
            for step, axis in enumerate("xyz"):
                with m.If(Cat(ends[:step]).all()):
                    m.d.sync += thread[axis].eq(Mux(ends[step], 0, thread[axis] + 1))

        beats, bits = config.warps * config.beats, exact_log2(config.beat_lanes)
        for each, ids in enumerate(self.threads):
            m.submodules[f"lane_{each}"] = table = WarpTable(thread.shape(), beats)
            table.write(number[bits:], thread, number[:bits] == each)
            m.d.comb += ids.eq(sets.when(~self.launch.bare, table.read(self.lookup).as_value()))

        m.d.comb += [
            self.known.eq(counted | (self.index < warp)),
            self.last.eq(self.index == warp),
            self.mask.eq(Mux(self.last, (2 << lane) - 1, -1)),
        ]
        return m
