"""Who last wrote each byte of a memory: a thread, the matrix unit or the host."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

import numpy as np

from .history import Issued
from .lanes import lanes_of

REMEMBERED_WORDS = 1 << 20
"""Past this many words that the GPU wrote, the half that it reached first is forgotten."""


class Outsider(IntEnum):
    """A writer that is no instruction."""

    NOBODY = 0
    HOST = 1
    FORGOTTEN = 2


@dataclass(slots=True)
class Store:
    """Lanes of an instruction wrote `size` bytes at their `locations`. A command has no lanes."""

    issued: Issued
    mask: int = 0
    locations: Sequence[int] = ()
    size: int = 0

    def lane_at(self, location: int) -> int | None:
        """Of several, the highest writes last."""
        lanes = (n for n in lanes_of(self.mask) if 0 <= location - self.locations[n] < self.size)
        return max(lanes, default=None)


_Entry = Store | tuple[Store | None, ...] | None
"""The writer of a whole word, or of each of its bytes."""


class Writers:
    """Of `size` locations."""

    def __init__(self, size: int) -> None:
        self._words: dict[int, _Entry] = {}  # By the location of their first byte.
        # For the bytes that `_words` has nothing on. A page takes room once it is written.
        self._outsiders = np.zeros(size, np.uint8)

    def stored(self, store: Store) -> None:
        locations, words = store.locations, self._words
        for lane in lanes_of(store.mask):
            if store.size == 4:
                words[locations[lane]] = store
            else:
                self._set(locations[lane], locations[lane] + store.size, store)
        self._make_room()

    def commanded(self, issued: Issued, start: int, size: int) -> None:
        """A command of the matrix unit wrote these bytes."""
        self._set(start, start + size, Store(issued))
        self._make_room()

    def overwritten(self, outsider: Outsider, start: int, size: int) -> None:
        end = start + size
        self._outsiders[start:end] = outsider
        if size // 4 < len(self._words):
            self._set(start, end, None)
        else:
            for word in [each for each in self._words if start - 4 < each < end]:
                self._set(max(word, start), min(word + 4, end), None)

    def read(self, locations: Sequence[int], size: int, mask: int) -> "Read":
        """The writers of what some lanes read, as they are now."""
        find = self._words.get
        return Read(self, locations, size, mask, [find(locations[n] & ~3) for n in lanes_of(mask)])

    def last(self, location: int) -> Store | Outsider:
        return self.within(self._words.get(location & ~3), location)

    def within(self, entry: _Entry, location: int) -> Store | Outsider:
        store = entry[location % 4] if isinstance(entry, tuple) else entry
        return store or Outsider(self._outsiders[location])

    def _set(self, start: int, end: int, store: Store | None) -> None:
        for word in range(start & ~3, end, 4):
            entry: _Entry = store
            if word < start or word + 4 > end:
                old = self._words.get(word)
                olds = enumerate(old if isinstance(old, tuple) else (old,) * 4, word)
                entry = tuple(store if start <= at < end else each for at, each in olds)
            if entry:
                self._words[word] = entry
            else:
                self._words.pop(word, None)

    def _make_room(self) -> None:
        if len(self._words) > REMEMBERED_WORDS:
            for word in list(islice(self._words, REMEMBERED_WORDS // 2)):
                del self._words[word]
                self._outsiders[word : word + 4] = Outsider.FORGOTTEN


@dataclass(slots=True)
class Read:
    """What the lanes of `mask` found. A store may come before the RTL shows what they loaded."""

    writers: Writers
    locations: Sequence[int]
    size: int
    mask: int
    entries: list[_Entry]

    def last_writer(self, lane: int, wrong_bits: int) -> tuple[int, Store | Outsider]:
        """The first byte that holds some of these bits of a lane's value, and who wrote it."""
        byte = min(max((wrong_bits & -wrong_bits).bit_length() - 1, 0) // 8, self.size - 1)
        location, entry = self.locations[lane] + byte, self.entries[lanes_of(self.mask).index(lane)]
        return location, self.writers.within(entry, location)
