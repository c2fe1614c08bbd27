"""Shows a picture on a board's video out."""

from numbers import Integral
from typing import Any, Protocol

import numpy as np

from eddy.base.errors import BadType, BadValue, LaunchError, LinkError
from eddy_arch.memory_map import MEMORY_BASE
from eddy_fpga.link.uart import FRAME_BITS, MIN_CYCLES_PER_BIT
from eddy_fpga.video.mode import FRAME, LINE, PIXEL_BYTES, PIXEL_HZ
from eddy_fpga.video.registers import BASE, MAGIC, Register

from .frames import OVERHEAD
from .transport import SerialTransport

_LEAST_POLL_CYCLES = OVERHEAD * FRAME_BITS * MIN_CYCLES_PER_BIT
_ADVICE = "build one with `eddy fpga build --board ulx3s-85f --config ulx3s-graphics`, or --video"


class _Device(Protocol):
    """`eddy.Device`, which lies in a layer above this one."""

    driver: Any

    def asarray(self, a: Any) -> Any: ...

    def synchronize(self) -> None: ...


def show(device: _Device, picture: Any, scale: int | None = None) -> None:
    """Puts a (height, width, 4) array of uint8 in the middle of the screen. None makes it black.

    Each pixel becomes a square of side `scale`, by default the largest that fits 640 x 480. The
    call waits for the device's work, and then for the end of the frame that is being sent: after
    it, the last picture is free to be drawn on. A device array is shown in place, and a host array
    is copied first.
    """
    board = _board_of(device)
    if picture is None:
        _flip(board, {Register.HEIGHT: 0})
        board.on_screen.clear()
        return
    height, width = _size_of(picture)
    scale = _checked_scale(board, height, width, scale)
    array = device.asarray(picture)
    pitch, *steps = array.strides
    is_packed = steps[1] == 1 and (steps[0] == PIXEL_BYTES or width == 1)
    if not is_packed or array.ptr % PIXEL_BYTES or (height > 1 and pitch % PIXEL_BYTES):
        raise BadValue(
            f"a row's pixels must lie side by side at multiples of {PIXEL_BYTES} bytes, but this "
            f"view starts at {array.ptr:#x} and has strides {array.strides}; show its copy()"
        )
    device.synchronize()
    fields = {
        Register.OFFSET: array.ptr - MEMORY_BASE,
        Register.PITCH: pitch % 2**32,
        Register.WIDTH: width,
        Register.HEIGHT: height,
        Register.SCALE: scale,
        Register.LEFT: (LINE.visible - scale * width) // 2,
        Register.TOP: (FRAME.visible - scale * height) // 2,
    }
    # If the wait is interrupted, either picture may be on the screen.
    board.on_screen.append(array.memory)
    _flip(board, fields)
    board.on_screen[:] = [array.memory]


def late_lines(device: _Device) -> int:
    """Lines that were black since the device was opened, because memory gave their row too late."""
    return _board_of(device).read_register(BASE + Register.LATE_LINES)


def _board_of(device: _Device) -> SerialTransport:
    if not hasattr(device, "driver"):
        raise BadType(f"the first argument must be an eddy.Device, not {type(device).__name__}")
    device.driver.check_open()
    board = device.driver.transport
    if not isinstance(board, SerialTransport):
        raise LaunchError(
            f"{device!r} has no video out; open a board, or one that `eddy fpga simulate` runs, "
            'with Device("serial:PORT")'
        )
    if board.read_register(BASE + Register.MAGIC) != MAGIC:
        raise LaunchError(f"the bitstream on {board.link.port} has no video out; {_ADVICE}")
    return board


def _size_of(picture: Any) -> tuple[int, int]:
    if (dtype := getattr(picture, "dtype", None)) != np.uint8:
        given = type(picture).__name__ if dtype is None else f"one of {dtype}"
        raise BadType(f"a picture must be an array of uint8, not {given}")
    shape = tuple(picture.shape)
    if len(shape) != 3 or shape[2] != PIXEL_BYTES:
        raise BadValue(f"a picture's shape must be (height, width, 4), for RGBA, not {shape}")
    height, width, _ = shape
    if not (0 < height <= FRAME.visible and 0 < width <= LINE.visible):
        raise BadValue(
            f"a picture must be from 1 x 1 to {LINE.visible} x {FRAME.visible} pixels, "
            f"not {width} x {height}"
        )
    return height, width


def _checked_scale(board: SerialTransport, height: int, width: int, scale: int | None) -> int:
    most = min(LINE.visible // width, FRAME.visible // height)
    if scale is None:
        scale = most
    elif not isinstance(scale, Integral) or not 1 <= scale <= most:
        raise BadValue(
            f"scale must be a whole number from 1 to {most} for {width} x {height} pixels, "
            f"not {scale!r}"
        )
    # A row has the time of `scale` lines to arrive.
    if width > (widest := scale * board.read_register(BASE + Register.ROW_PIXELS)):
        raise BadValue(
            f"at {board.link.clock_hz / 1e6:g} MHz and scale {scale}, the board's memory keeps up "
            f"with rows of {widest} pixels, not {width}; use a narrower picture or a faster --clock"
        )
    return int(scale)


def _flip(board: SerialTransport, fields: dict[Register, int]) -> None:
    for register, value in (fields | {Register.FLIP: 1}).items():
        board.write_register(BASE + register, value)
    # The wait is counted in the board's time, since a simulated frame takes many seconds.
    frame_cycles = LINE.total * FRAME.total * board.link.clock_hz // PIXEL_HZ
    for _ in range(2 * frame_cycles // _LEAST_POLL_CYCLES):
        if not board.read_register(BASE + Register.FLIP):
            return
    raise LinkError(f"video out on {board.link.port} ended no frame in the time of two")
