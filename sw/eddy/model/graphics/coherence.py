"""For the sanitizer: which bytes of device memory a launch has both written and looked up.

The texture cache does not see stores. So a lookup after a store may give the old bytes or the new,
and so may one that another thread's store could overtake.
"""

from collections import defaultdict
from typing import NamedTuple

_PAGE = 256


class Touch(NamedTuple):
    block: tuple[int, int, int]
    thread: int
    pc: int

    def is_by_another(self, other: "Touch") -> bool:
        return self[:2] != other[:2]


class _ByByte:
    def __init__(self) -> None:
        self._pages = defaultdict[int, list[Touch | None]](lambda: [None] * _PAGE)

    def __getitem__(self, offset: int) -> Touch | None:
        page = self._pages.get(offset // _PAGE)
        return page[offset % _PAGE] if page else None

    def __setitem__(self, offset: int, touch: Touch) -> None:
        self._pages[offset // _PAGE][offset % _PAGE] = touch


class TextureHistory:
    """Each method notes an access, and gives an earlier one that conflicts with it."""

    def __init__(self) -> None:
        self._writers = _ByByte()
        self._readers = _ByByte(), _ByByte()  # Of two threads, one is not the writer.

    def look_up(self, touch: Touch, at: range) -> Touch | None:
        firsts, seconds = self._readers
        for offset in at:
            first = firsts[offset]
            (seconds if first and first.is_by_another(touch) else firsts)[offset] = touch
        return next(filter(None, (self._writers[offset] for offset in at)), None)

    def write(self, touch: Touch, at: range) -> Touch | None:
        for offset in at:
            self._writers[offset] = touch
        readers = (each[offset] for offset in at for each in self._readers)
        return next((each for each in readers if each and each.is_by_another(touch)), None)
