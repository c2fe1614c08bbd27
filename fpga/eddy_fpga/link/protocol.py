"""What travels on the serial line.

A frame is `FLAG`, a message, the message's CRC-32, and `FLAG`. Between the flags, a byte that
equals `FLAG` or `ESCAPE` is sent as `ESCAPE` and the byte XOR `FLIP`. A frame with a wrong CRC is
dropped without a word.

A message is a `HEADER`, then any data. The host sends a request, and sends it again until it has
the reply with the same sequence number. The board answers a number that it has just served from
memory, so nothing happens twice. A repeated request may be for fewer bytes than the first: the
reply says how many were moved.
"""

from enum import IntEnum, IntFlag

VERSION = 1
BAUD = 3_000_000
"""Unless a board says otherwise. Eight data bits, no parity, one stop bit."""

FLAG = 0x7E
ESCAPE = 0x7D
FLIP = 0x20
CRC_BYTES = 4

HEADER = {"sequence": 8, "code": 8, "short": 16, "word": 32}
"""Fields and their bits, lowest first. `code` is an `Operation`, or in a reply an `Outcome`."""
HEADER_BYTES = sum(HEADER.values()) // 8
MAX_DATA = 1024


class Operation(IntEnum):
    """The comments give the `short` and the `word` of the request, then what the reply holds."""

    HELLO = 0  # Starts a session, whatever its number. -> VERSION, the clock in hertz.
    POLL = 1
    RESET = 2  # Of the GPU, and of any video's registers. Memory keeps its contents.
    READ_REGISTER = 3  # Address. -> the value in `word`.
    WRITE_REGISTER = 4  # Address, value.
    READ_MEMORY = 5  # Count, offset. -> count, and the data. A repeat reads again.
    WRITE_MEMORY = 6  # Count, offset, and the data. -> count.
    CLEAR_MEMORY = 7  # Count, offset. -> count.


class Outcome(IntFlag):
    REPLY = 0x80  # Always set, so that a line that echoes is not taken for a board.
    INTERRUPT = 1  # The GPU's interrupt is high.
    REFUSED = 2  # No such operation, or data of the wrong length.
    NO_SESSION = 4  # The board was reset since the last HELLO. Nothing was done.
