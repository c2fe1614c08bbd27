"""The one interface between the runtime and whatever runs the kernel."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

PAGE_BYTES = 4096


class Transport(Protocol):
    """Reads and writes device memory and control registers, and lets time pass.

    Memory is addressed by offset (see `eddy_arch.memory_map`) and starts as zeros.
    """

    def read_memory(self, offset: int, size: int) -> bytes: ...

    def write_memory(self, offset: int, data: bytes) -> None: ...

    def read_register(self, address: int) -> int: ...

    def write_register(self, address: int, value: int) -> None: ...

    def wait(self, limit: int) -> bool:
        """Runs until the interrupt is high, and says whether it is.

        Gives up after at most `limit` cycles, or warp instructions on the model.
        """

    def reset(self) -> None:
        """Resets the device, whatever it is doing. Device memory keeps its contents."""

    def close(self) -> None: ...


class TracedTransport(Transport, Protocol):
    """A simulation of the RTL that also records its trace.

    It may have `take_written_pages` too: see `written_pages`.
    """

    def take_trace(self) -> NDArray[np.uint32]:
        """The rows (see `eddy_arch.trace`) recorded since the last call."""


def written_pages(rtl: TracedTransport, memory_bytes: int) -> Sequence[int]:
    """The numbers of the pages that the GPU or the host may have written since the last call.

    Of a transport that does not keep track, that is all of them.
    """
    take = getattr(rtl, "take_written_pages", None)
    return take() if take else range(memory_bytes // PAGE_BYTES)
