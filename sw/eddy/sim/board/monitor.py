"""A monitor: the levels on a DVI cable to pictures, if they keep the standard.

It shares no code and no number with `eddy_fpga.video`, so that it can check it. The code is that of
DVI 1.0, and the timing that of 640 x 480 at 60 Hz, with both sync pulses starting together.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddy.base.errors import ToolError

WIDTH, HEIGHT = 640, 480
LINE_PIXELS, FRAME_LINES = 800, 525
HSYNC, VSYNC = range(656, 752), range(490, 492)
"""In pixels from a line's first visible one, and in lines from a frame's first visible one."""
WORD_BITS = 10
FRAME_BITS = FRAME_LINES * LINE_PIXELS * WORD_BITS
TOKENS = {"0010101011": 0b00, "1101010100": 0b01, "0010101010": 0b10, "1101010101": 0b11}
"""The bits in the order that they are sent, and the control signals that they stand for."""
MOST_IMBALANCE = 8
"""Along a line, a channel's counts of ones and of zeros never differ by more."""
MOST_TRANSITIONS = 5
"""In the word of a colour. A token has seven or more."""

_CHANNELS = "blue", "green", "red"
_COLOUR = -1
_ALIGNING_BITS = 2 * LINE_PIXELS * WORD_BITS


class SignalError(ToolError):
    """The video pins break the standard."""


class Frame(NamedTuple):
    start: int
    """The bit of the recording at which its first visible pixel begins."""
    picture: NDArray[np.uint8]


def _tables() -> tuple[NDArray[Any], ...]:
    """For each word: its control signals, its byte, its ones less its zeros, its transitions."""
    bits = np.arange(1 << WORD_BITS)[:, None] >> np.arange(WORD_BITS) & 1
    control = np.array([TOKENS.get("".join(map(str, each)), _COLOUR) for each in bits], np.int8)
    plain = bits[:, :8] ^ bits[:, 9:]
    plain[:, 1:] = plain[:, 1:] ^ plain[:, :-1] ^ 1 ^ bits[:, 8:9]
    byte = np.packbits(plain, axis=1, bitorder="little")[:, 0]
    return control, byte, 2 * bits.sum(axis=1) - WORD_BITS, np.abs(np.diff(bits)).sum(axis=1)


_CONTROL, _BYTE, _IMBALANCE, _TRANSITIONS = _tables()


def decode(levels: NDArray[np.uint8]) -> list[Frame]:
    """Each frame that is there up to the start of the next.

    `levels` has a byte for the time of each bit: blue, green, red and the clock, from bit 0 up.
    """
    first = _first_word(levels)
    count = (len(levels) - first) // WORD_BITS
    levels = levels[first : first + count * WORD_BITS]
    blue, green, red, clock = (_words(levels >> channel & 1) for channel in range(4))
    if not (clock == clock[0]).all() or _IMBALANCE[clock[0]] or _TRANSITIONS[clock[0]] > 2:
        raise SignalError("the clock channel does not carry one even cycle for each pixel")

    # A frame starts with the first colour after more than a line of none.
    coloured = np.flatnonzero(_CONTROL[blue] == _COLOUR)
    starts = coloured[np.diff(coloured, prepend=0) > LINE_PIXELS]
    frames = []
    for start, end in pairwise(starts):
        if end - start != FRAME_LINES * LINE_PIXELS:
            raise SignalError(
                f"a frame lasts {end - start:,} pixels, not {FRAME_LINES} lines of {LINE_PIXELS}"
            )
        channels = np.stack([words[start:end] for words in (blue, green, red)])
        picture = _picture(channels.reshape(-1, FRAME_LINES, LINE_PIXELS))
        frames.append(Frame(int(first + start * WORD_BITS), picture))
    return frames


def _words(bits: NDArray[Any]) -> NDArray[Any]:
    whole = bits[: len(bits) - len(bits) % WORD_BITS].reshape(-1, WORD_BITS)
    return np.asarray(whole @ (1 << np.arange(WORD_BITS)).astype(np.uint16))


def _first_word(levels: NDArray[np.uint8]) -> int:
    """The bit at which words start: there, a line's blanking reads as a long run of tokens."""
    blanking = np.ones(LINE_PIXELS - WIDTH, int)
    blue = levels[-_ALIGNING_BITS:] & 1
    for shift in range(WORD_BITS if len(blue) == _ALIGNING_BITS else 0):
        is_token = _CONTROL[_words(blue[shift:])] != _COLOUR
        if (np.convolve(is_token, blanking) == len(blanking)).any():
            return (len(levels) - _ALIGNING_BITS + shift) % WORD_BITS
    raise SignalError("the blue channel has no run of control tokens, so its words cannot be found")


def _picture(channels: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """`channels` has the words of one frame, by channel, line and pixel."""
    line, pixel = np.ogrid[:FRAME_LINES, :LINE_PIXELS]
    # For the vertical pulse, a line begins with the horizontal one that comes before its colours.
    sync_line = line + (pixel >= HSYNC.start)
    expected = np.zeros(channels.shape, np.int8)
    expected[0] = ~np.isin(pixel, HSYNC) + 2 * ~np.isin(sync_line, VSYNC)  # A pulse is low.
    expected[:, :HEIGHT, :WIDTH] = _COLOUR
    _require(_CONTROL[channels] == expected, "the blanking or a sync pulse is wrong")

    words = channels[:, :HEIGHT, :WIDTH]
    _require(_TRANSITIONS[words] <= MOST_TRANSITIONS, "a colour's word has too many transitions")
    imbalance = np.cumsum(_IMBALANCE[words], axis=-1)
    _require(np.abs(imbalance) <= MOST_IMBALANCE, "ones and zeros are out of balance")
    return np.stack(list(_BYTE[words[::-1]]), axis=-1)


def _require(holds: NDArray[np.bool_], complaint: str) -> None:
    if not holds.all():
        channel, line, pixel = np.unravel_index(holds.argmin(), holds.shape)
        raise SignalError(
            f"on the {_CHANNELS[channel]} channel, {complaint} at pixel {pixel} of line {line}"
        )
