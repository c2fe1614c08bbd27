"""What lockstep remembers from launch to launch, to explain a mismatch and to replay it."""

from eddy.transport import PAGE_BYTES

from .history import History
from .state import State
from .writers import Outsider, Writers

_ZEROS = bytes(PAGE_BYTES)


class Past:
    def __init__(self, state: State) -> None:
        self._state = state
        self.memory = Writers(len(state.memory.bytes))
        self.pages: dict[int, bytes] = {}
        """Device memory as the last launch found it, by offset, without the pages of zeros."""
        self.changed_pages: set[int] = set()
        """The numbers of those that may differ from `pages` by now."""
        self.clear_cores()

    def clear_cores(self) -> None:
        """Registers, shared memory and accumulators hold zeros again."""
        config, cores = self._state.config, self._state.cores
        self.warps = {warp: History(warp) for core in cores for warp in core.warps}
        self.accumulators = [Writers(config.accumulator_bytes) for _ in cores]
        shared = config.cores * config.shared_bytes
        self.memory.overwritten(Outsider.NOBODY, self._state.memory.shared_location(0), shared)

    def begin_launch(self) -> None:
        memory = self._state.memory
        for history in self.warps.values():
            history.steps.clear()
        for offset in (page * PAGE_BYTES for page in self.changed_pages | memory.written_pages):
            if offset < self._state.config.memory_bytes:
                self.pages[offset] = memory.read(offset, PAGE_BYTES)
                if self.pages[offset] == _ZEROS:
                    del self.pages[offset]
        self.changed_pages.clear()
