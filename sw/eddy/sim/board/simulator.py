"""A simulated board that is running."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import ToolError
from eddy.base.toolchain import check_platform
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA
from eddy_fpga import Board, SdramChip
from eddy_fpga.families.ecp5 import Ecp5
from eddy_fpga.families.family import NETLIST
from eddy_fpga.flow.report import FORMAT
from eddy_fpga.link.uart import MIN_CYCLES_PER_BIT
from eddy_rtl import Components, Gpu

from . import monitor, program

_PRESS_RESET, _RECORD, _STOP_RECORDING, _RUN = b"p", b"r", b"s", b"g"
"""The orders of harness/board.cpp."""


class BoardSimulator:
    """Runs a `program` of `board` until it is closed. `port` is the name of its serial port.

    The model of the SDRAM holds the design to the timing of `chip`, which is the board's own
    unless a test names another. A violation ends the simulation, and `close` raises it.
    `board.video` says whether the program has video out.
    """

    def __init__(self, board: Board, built: Path, chip: SdramChip | None = None) -> None:
        import tty

        # This end stays open, so that the terminal outlives each of its users.
        terminal, self._users_end = os.openpty()
        tty.setraw(self._users_end)
        os.set_blocking(terminal, False)
        self.port = os.ttyname(self._users_end)
        self.counts: dict[str, int] = {}
        """Once closed: cycles, the SDRAM's commands, and the LEDs that were lit."""
        chip, self._board = chip or board.sdram, board
        self._recording = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (`close` does)
        self._recorded_from: int | None = None
        bit_hz = 2 * board.video_pll_setting.output_hz if board.video else 0
        settings = (asdict(chip) if chip else {}) | {
            "period": 1e9 / board.clock_hz,
            "cycles_per_bit": board.clock_hz / board.baud,
            "terminal": terminal,
            "bits_per_cycle": bit_hz / board.clock_hz,
            "recording": self._recording.fileno(),
        }
        try:
            self._process = subprocess.Popen(
                [built, *(f"{name}={value}" for name, value in settings.items())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                pass_fds=[terminal, self._recording.fileno()],
                # Ctrl-C is for this process. The board ends when its input does.
                start_new_session=True,
            )
        finally:
            os.close(terminal)

    @classmethod
    def of_rtl(
        cls,
        board: Board,
        config: Config,
        baud: int | None = None,
        isa: InstructionSet = ISA,
        components: Components | None = None,
    ) -> Self:
        """Unless `baud` is given, the UART is as fast as it can be: it takes most of the time."""
        check_platform()
        board.check(config)
        baud = board.clock_hz // MIN_CYCLES_PER_BIT if baud is None else baud
        board = replace(board, baud=baud, video=board.has_video(config))
        return cls(board, program.from_rtl(board, Gpu(config, isa, components or Components())))

    @classmethod
    def of_netlist(cls, board: Board, folder: Path) -> Self:
        """Simulates the gates that a build for `board` left in `folder`."""
        check_platform()
        if not isinstance(board.fpga, Ecp5):
            raise ToolError(
                f"only an ECP5's gates can be simulated, and {board.name} has a "
                f"{board.fpga.device}; leave out --netlist to simulate its top level"
            )
        board = as_built(board, folder)
        return cls(board, program.from_netlist(board, folder / NETLIST))

    def press_reset(self) -> None:
        """Presses the board's reset button, and lets go."""
        self._order(_PRESS_RESET)

    def record(self) -> None:
        """Starts to record the video pins, for `frames`. Each frame takes 4 MB of a file."""
        if not self._board.video:
            raise ToolError(f"this {self._board.name} has no video out; build it with --video")
        if self._recorded_from is None:
            self._recorded_from = self._recording.tell()
            self._order(_RECORD)

    def frames(self) -> list[NDArray[np.uint8]]:
        """Runs until the screen has been drawn once more, and gives what a monitor showed.

        Those are all the whole frames since `record`, or else just that one, each 480 x 640 x 3.
        """
        self.record()
        assert self._recorded_from is not None
        # The harness shares the file's position.
        start, now = self._recorded_from, self._recording.tell() - self._recorded_from
        try:
            # The wait for a frame's start is short after a flip, and a frame at worst.
            for length in (1.15, 2.05):
                while self._recording.tell() < start + now + length * monitor.FRAME_BITS:
                    self._order(_RUN)
                levels = os.pread(self._recording.fileno(), self._recording.tell() - start, start)
                frames = monitor.decode(np.frombuffer(levels, np.uint8))
                if frames and frames[-1].start >= now:
                    return [each.picture for each in frames]
        finally:
            self._recorded_from = None
            if self._process.poll() is None:
                self._order(_STOP_RECORDING)
        raise ToolError("the video pins carried no whole frame in the time of two")

    def _order(self, order: bytes) -> None:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(order)
        if not self._process.stdout.read(1):
            self.close()  # It raises the reason.

    def wait(self) -> None:
        """Returns only if the simulation fails."""
        self._process.wait()

    def close(self) -> None:
        if self._users_end < 0:
            return
        os.close(self._users_end)
        self._users_end = -1
        self._recording.close()
        output, complaint = self._process.communicate()
        if status := self._process.returncode:
            reason = complaint.decode(errors="replace").strip()
            raise ToolError(reason or f"the board's simulator ended with status {status}")
        self.counts = json.loads(output)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def as_built(board: Board, folder: Path) -> Board:
    """`board` with the clock, the baud rate and the video out of the build in `folder`."""
    try:
        built = json.loads((folder / "report.json").read_bytes())
        if built["format"] != FORMAT:
            raise ToolError(
                f"the report in {folder} has format {built['format']}, and this Eddy reads format "
                f"{FORMAT}; build it again"
            )
        name, rates = built["board"], {key: built[key] for key in ("clock_mhz", "baud")}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise ToolError(
            f"{folder} holds no build; make one with `eddy fpga build --synth-only`"
        ) from None
    if name != board.name:
        raise ToolError(f"{folder} was built for {name}, not {board.name}; name it with --board")
    return replace(board, **rates, video=built.get("video", False))
