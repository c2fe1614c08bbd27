"""The RTL under cocotb, behind the same interface as any other device.

The simulator is a process of its own, in which `cocotb_server` carries out these calls. Memory and
the host are cocotbext-axi's models there, so they share no code with the native harness.
"""

import subprocess
import tempfile
import weakref
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import Error
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA

from . import bench
from .design import Design, gpu_design

if TYPE_CHECKING:
    from eddy_rtl.components import Components

CONNECTION = "EDDY_COCOTB_CONNECTION"
"""The environment variable that gives the server its file descriptor."""
_SLICE = 256
_EXIT_SECONDS = 30


class CocotbTransport:
    """A `TracedTransport`. Every AXI channel pauses with chance `stall`, as `seed` decides."""

    def __init__(
        self,
        config: Config,
        *,
        isa: InstructionSet = ISA,
        components: "Components | None" = None,
        stall: float = 0.3,
        seed: int = 1,
        waves: Path | None = None,
        design: Design | None = None,
    ) -> None:
        self.config = config
        design = design or gpu_design(config, isa, components)
        simulator = bench.build(design, waves is not None)
        scratch = tempfile.TemporaryDirectory(prefix="eddy-cocotb-")
        self._results = Path(scratch.name, "results.xml")
        self._connection, theirs = Pipe()
        settings = bench.environment(design, f"{__package__}.cocotb_server", self._results, seed)
        settings |= {CONNECTION: str(theirs.fileno()), "COCOTB_LOG_LEVEL": "WARNING"}
        with theirs:
            self._process = subprocess.Popen(
                [simulator, *bench.wave_flags(waves)],
                env=settings,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the runtime, which aborts the kernel.
            )
        self._finish = weakref.finalize(self, _stop, self._connection, self._process, scratch)
        self._calls = 0
        self._connection.send((config, stall))
        self.reset()

    def read_memory(self, offset: int, size: int) -> bytes:
        return bytes(self._call("read_memory", offset, size))

    def write_memory(self, offset: int, data: bytes) -> None:
        self._call("write_memory", offset, bytes(data))

    def read_register(self, address: int) -> int:
        return int(self._call("read_register", int(address)))

    def write_register(self, address: int, value: int) -> None:
        self._call("write_register", int(address), int(value))

    def wait(self, limit: int) -> bool:
        slices = (min(_SLICE, limit - done) for done in range(0, max(limit, 1), _SLICE))
        return any(self._call("wait", cycles) for cycles in slices)

    def take_trace(self) -> NDArray[np.uint32]:
        return np.asarray(self._call("take_trace"), np.uint32)

    def take_written_pages(self) -> list[int]:
        return list(self._call("take_written_pages"))

    def reset(self) -> None:
        self._call("reset")

    def close(self) -> None:
        self._finish()

    def _call(self, name: str, *arguments: Any) -> Any:
        if not self._finish.alive:
            raise Error("the device is closed")
        self._calls += 1
        try:
            self._connection.send((self._calls, name, arguments))
            number = None
            while number != self._calls:  # An interrupted call leaves its answer behind.
                number, answer = self._connection.recv()
        except (EOFError, OSError):
            bench.check_results(self._results, self._process.wait(_EXIT_SECONDS))
            raise bench.BenchFailure("the simulator ended early") from None
        if isinstance(answer, Error):
            raise answer
        return answer


def _stop(
    connection: Connection,
    process: "subprocess.Popen[bytes]",
    scratch: "tempfile.TemporaryDirectory[str]",
) -> None:
    connection.close()
    try:
        process.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    scratch.cleanup()
