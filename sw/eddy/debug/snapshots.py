"""The state of a machine at one moment. Snapshots share the pages that they have in common."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from eddy.model.launch import FaultRecord
from eddy.model.state import Core, State
from eddy.transport import PAGE_BYTES


@dataclass(frozen=True)
class _CoreState:
    warps: list[dict[str, Any]]
    unstarted: list[int]  # Of each warp's block.
    mscratch: int
    counters: Counter[str]
    accumulators: bytes


@dataclass(frozen=True)
class Snapshot:
    """`pages` has those that had changed since the launch began."""

    cores: list[_CoreState]
    pages: dict[int, bytes]
    reservations: dict[int, int]
    exit_status: int
    faults: tuple[FaultRecord, ...]


class Snapshots:
    """It must hear of each page before that changes."""

    def __init__(self, machine: State) -> None:
        self._machine = machine
        self._originals: dict[int, bytes] = {}
        self._pages: dict[int, bytes] = {}  # As at the last snapshot that was taken or restored.
        self._changed: set[int] = set()  # Since then.
        self._accumulators = [b""] * len(machine.cores)

    def page_changes(self, page: int) -> None:
        if page not in self._changed:
            self._changed.add(page)
            if page not in self._originals:
                self._originals[page] = self._page(page).tobytes()

    def take(self) -> Snapshot:
        machine, memory = self._machine, self._machine.memory
        self._pages = self._pages | {page: self._page(page).tobytes() for page in self._changed}
        self._changed.clear()
        cores = [self._take_core(number, core) for number, core in enumerate(machine.cores)]
        faults = tuple(machine.faults)
        return Snapshot(cores, self._pages, memory.reservations, memory.exit_status, faults)

    def restore(self, snapshot: Snapshot) -> None:
        machine, memory = self._machine, self._machine.memory
        for page, original in self._originals.items():
            wanted = snapshot.pages.get(page, original)
            if page in self._changed or wanted is not self._pages.get(page, original):
                self._page(page)[:] = wanted
        self._pages = snapshot.pages
        self._changed.clear()
        for core, saved in zip(machine.cores, snapshot.cores, strict=True):
            _restore_core(core, saved)
        for hart in memory.reservations:
            memory.cancel(hart)
        for hart, location in snapshot.reservations.items():
            memory.reserve(hart, location)
        memory.exit_status, machine.faults = snapshot.exit_status, list(snapshot.faults)

    def _page(self, page: int) -> memoryview:
        return self._machine.memory.bytes.data[page * PAGE_BYTES : (page + 1) * PAGE_BYTES]

    def _take_core(self, number: int, core: Core) -> _CoreState:
        in_use = self._machine.launch.accumulator_bytes
        if in_use and (now := core.accumulators.tobytes()) != self._accumulators[number]:
            self._accumulators[number] = now
        warps = [_copied(vars(warp)) for warp in core.warps]
        unstarted = [warp.block.unstarted for warp in core.warps]
        counters = core.counters.copy()
        return _CoreState(warps, unstarted, core.mscratch, counters, self._accumulators[number])


def _restore_core(core: Core, saved: _CoreState) -> None:
    for warp, fields, unstarted in zip(core.warps, saved.warps, saved.unstarted, strict=True):
        vars(warp).update(_copied(fields))
        warp.block.unstarted = unstarted
    core.mscratch, core.counters = saved.mscratch, saved.counters.copy()
    if saved.accumulators:
        core.accumulators[:] = np.frombuffer(saved.accumulators, np.uint32)


def _copied(fields: dict[str, Any]) -> dict[str, Any]:
    """What the lists and tables hold is never changed in place."""
    return {name: x.copy() if isinstance(x, list | dict) else x for name, x in fields.items()}
