"""The state of a device, and the barriers at which its warps wait for each other."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eddy_arch import Config, csrs
from eddy_arch.registers import WarpState

from .lanes import Words
from .launch import Block, FaultRecord, Launch
from .memory import Memory
from .observer import Observer
from .warp import Warp

ACROSS_CORES = 1 << 31
"""In the number of a `bar`."""


@dataclass
class Core:
    warps: list[Warp]
    accumulators: Words  # Bank 0, then bank 1.
    mscratch: int = 0
    counters: Counter[str] = field(default_factory=Counter)

    def live_warps(self) -> list[Warp]:
        return [warp for warp in self.warps if warp.groups or warp.waiting]


class Lookup(NamedTuple):
    """The addresses that the texture unit read for one lane."""

    lane: int
    descriptor: range
    texels: list[range]


class State:
    """Everything that an instruction can read or change."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.csrs = csrs.built_for(config)
        self.memory = Memory(config)
        self.cores = [
            Core(
                [Warp(config, core, number) for number in range(config.warps)],
                np.zeros(config.accumulator_bytes // 4, np.uint32),
            )
            for core in range(config.cores)
        ]
        self.launch = Launch()
        """That of the warp which executes. See `select`."""
        self._scratches: dict[int, list[int]] = {}
        self.faults: list[FaultRecord] = []
        self.lookups: list[Lookup] = []
        """Those of the last instruction that made any, for the sanitizer."""
        self.observer: Observer | None = None

    def observe(self, observer: Observer | None) -> None:
        self.observer = self.memory.observer = observer

    def begin(self, launch: Launch) -> None:
        """Ends whatever ran before. Only a bare program's first warps start by themselves."""
        self.launch = launch
        self.faults = []
        self.memory.exit_status = 0
        for core in self.cores:
            core.mscratch = launch.arguments
            core.counters.clear()
            block = Block(launch=launch)
            for warp in core.warps:
                warp.start(block, index=0, mask=0, pc=0)

    def open(self, launch: Launch) -> None:
        """Begins a queue's launch, beside those of the other queues."""
        self.select(launch)
        for core in self.cores:
            core.mscratch = launch.arguments

    def select(self, launch: Launch) -> None:
        """Of the launches that are in progress, this one's warps will start or execute."""
        if launch is not self.launch:
            self._scratches[self.launch.queue] = [core.mscratch for core in self.cores]
            for core, word in zip(self.cores, self._scratches.get(launch.queue, ()), strict=False):
                core.mscratch = word
            self.launch = launch

    def warps_of(self, launch: Launch) -> list[Warp]:
        """Those that are live."""
        live = (warp for core in self.cores for warp in core.live_warps())
        return [warp for warp in live if warp.block.launch is launch]

    def drop(self, launch: Launch) -> list[FaultRecord]:
        """Ends a queue's launch. Gives its faults, and forgets them."""
        warps = self.warps_of(launch)
        harts = {warp.first_hart + lane for warp in warps for lane in range(warp.lanes)}
        faults = [each for each in self.faults if each.hart in harts]
        self.faults = [each for each in self.faults if each.hart not in harts]
        for warp in warps:
            warp.start(Block(), index=0, mask=0, pc=0)
        return faults

    def start_bare(self, warp: Warp, pc: int) -> None:
        """Starts lane 0 of a warp of a bare program."""
        self._start(warp, warp.block, 0, 1, pc)

    def start_in_block(self, warp: Warp, block: Block, index: int) -> None:
        """Starts a kernel's threads from `index * lanes` on."""
        if self.observer:
            self.observer.warp_starts(warp, block, index)
        threads = min(self.launch.threads - index * warp.lanes, warp.lanes)
        block.unstarted &= ~(1 << index)
        self._start(warp, block, index, (1 << threads) - 1, self.launch.entry)

    def _start(self, warp: Warp, block: Block, index: int, mask: int, pc: int) -> None:
        warp.start(block, index, mask, pc)
        self.cores[warp.core].counters["warps_launched"] += 1
        for lane in range(warp.lanes):
            self.memory.cancel(warp.first_hart + lane)

    def release_barriers(self, warp: Warp) -> None:
        """Lets go whoever waited for `warp`, which has just begun to wait, or ended."""
        live = self.cores[warp.core].live_warps()
        self._release_block(warp.block, [each for each in live if each.block is warp.block])
        if warp.parked and warp.parked.state is WarpState.AT_BAR:
            self._release_bar(live, warp.parked.rs1, warp.parked.rs2)
        if live and (parked := live[-1].parked):
            if parked.state is WarpState.AT_BAR and parked.rs1 & ACROSS_CORES:
                self._release_cores(parked.rs1, parked.rs2)
            elif parked.state is WarpState.AT_WSPAWN and len(live) == 1:
                self._spawn(live[0], parked.rs1, parked.rs2)

    def _release_block(self, block: Block, live: list[Warp]) -> None:
        if not block.unstarted and all(each.state is WarpState.AT_BLOCK_SYNC for each in live):
            for each in live:
                each.release(list(each.waiting))

    def _release_bar(self, live: list[Warp], barrier: int, count: int) -> None:
        arrived = [each for each in live if _at_bar(each, barrier)]
        if not barrier & ACROSS_CORES and len(arrived) >= count:
            for each in arrived:
                each.parked = None

    def _release_cores(self, barrier: int, count: int) -> None:
        cores = (core.live_warps() for core in self.cores)
        arrived = [live for live in cores if live and all(_at_bar(each, barrier) for each in live)]
        if len(arrived) >= count:
            for live in arrived:
                for each in live:
                    each.parked = None

    def _spawn(self, spawner: Warp, count: int, pc: int) -> None:
        spawner.parked = None
        for warp in self.cores[spawner.core].warps[1:count]:
            if warp is not spawner:
                self.start_bare(warp, pc)


def _at_bar(warp: Warp, barrier: int) -> bool:
    return warp.state is WarpState.AT_BAR and warp.parked is not None and warp.parked.rs1 == barrier
