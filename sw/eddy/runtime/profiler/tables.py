"""Long tables of 32-bit words as short text, for a saved profile and the page.

The text is base64 of zlib of the columns, one after another. Each is stored as its lowest bytes,
then its second ones and so on, since that puts like beside like. The first column holds each
row's difference from the row before. `web/launch.js` reads the same.
"""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.uint32]
MAX_BYTES = 64 << 20


def pack(table: Table) -> str:
    columns = table.T.astype("<u4", order="C")
    columns[0] = np.diff(columns[0], prepend=np.uint32(0))
    planes = columns.view(np.uint8).reshape(*columns.shape, 4).transpose(0, 2, 1)
    return base64.b64encode(zlib.compress(planes.tobytes())).decode() if len(table) else ""


def unpack(text: str, width: int) -> Table:
    """A `ValueError` if the text is no table of this many columns."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(text, validate=True), MAX_BYTES)
    except zlib.error as error:
        raise ValueError(f"a table is damaged: {error}") from error
    if (text and not inflater.eof) or inflater.unused_data or len(data) % (4 * width):
        raise ValueError(f"a table is cut short, or has over {MAX_BYTES >> 20} MiB")
    rows = len(data) // (4 * width)
    planes = np.frombuffer(data, np.uint8).reshape(width, 4, rows).transpose(0, 2, 1)
    columns = planes.copy().view("<u4").reshape(width, rows)
    columns[0] = np.cumsum(columns[0], dtype=np.uint32)
    return columns.T
