"""The card's PCI configuration space: a header of type 0, and the PCI Express capability."""

from collections.abc import Sequence

from .registers import DEVICE_ID, VENDOR_ID, VERSION

_BYTES = 256
_COMMAND, _STATUS, _FIRST_BAR, _EXPRESS = 0x04, 0x06, 0x10, 0x40
_MEMORY_SPACE, _BUS_MASTER, _INTERRUPT_DISABLE = 1 << 1, 1 << 2, 1 << 10
_INTERRUPT_STATUS, _HAS_CAPABILITIES = 1 << 3, 1 << 4

_FIELDS = (
    # Offset, bytes, value after a reset, and the bits that the guest may change.
    (0x00, 2, VENDOR_ID, 0),
    (0x02, 2, DEVICE_ID, 0),
    (_COMMAND, 2, 0, _MEMORY_SPACE | _BUS_MASTER | _INTERRUPT_DISABLE),
    (_STATUS, 2, _HAS_CAPABILITIES, 0),
    (0x08, 1, VERSION, 0),  # The revision.
    (0x09, 3, 0x120000, 0),  # The class: a processing accelerator.
    (0x0C, 1, 0, 0xFF),  # The size of a cache line.
    (0x2C, 2, VENDOR_ID, 0),  # The subsystem.
    (0x2E, 2, DEVICE_ID, 0),
    (0x34, 1, _EXPRESS, 0),  # The first capability.
    (0x3C, 1, 0, 0xFF),  # The interrupt line: the firmware's note to the driver.
    (0x3D, 1, 1, 0),  # The interrupt pin: INTA.
    (_EXPRESS, 2, 0x10, 0),  # PCI Express, and no capability after it.
    (_EXPRESS + 2, 2, 0x92, 0),  # Version 2, of an endpoint in the root complex.
    (_EXPRESS + 8, 2, 0x2810, 0x78FF),  # Device control, which changes nothing here.
)


class ConfigSpace:
    """Each BAR is 32-bit memory, and its size is a power of two."""

    def __init__(self, bar_bytes: Sequence[int]) -> None:
        self._bar_bytes = bar_bytes
        self._initial, self._writable = bytearray(_BYTES), bytearray(_BYTES)
        # The guest learns the size of a BAR from the low bits that it cannot set.
        bars = [(_FIRST_BAR + 4 * n, 4, 0, 2**32 - size) for n, size in enumerate(bar_bytes)]
        for offset, size, value, writable in (*_FIELDS, *bars):
            self._initial[offset : offset + size] = value.to_bytes(size, "little")
            self._writable[offset : offset + size] = writable.to_bytes(size, "little")
        self.reset()

    def reset(self) -> None:
        self._bytes = self._initial.copy()

    def read(self, offset: int, size: int, interrupt: bool) -> int:
        """`interrupt` is whether the card asks for one. What does not exist reads as ones."""
        shown = self._bytes.copy()
        shown[_STATUS] |= _INTERRUPT_STATUS if interrupt else 0
        return int.from_bytes(shown[offset : offset + size].ljust(size, b"\xff"), "little")

    def write(self, offset: int, size: int, value: int) -> None:
        for at in range(offset, min(offset + size, _BYTES)):
            byte, writable = value >> 8 * (at - offset), self._writable[at]
            self._bytes[at] = self._bytes[at] & ~writable | byte & writable

    def decode(self, address: int, size: int) -> tuple[int, int] | None:
        """The BAR that holds all of these bytes, and their offset in it."""
        for bar, bar_bytes in enumerate(self._bar_bytes):
            offset = address - self._field(_FIRST_BAR + 4 * bar, 4)
            if self._field(_COMMAND, 2) & _MEMORY_SPACE and 0 <= offset <= bar_bytes - size:
                return bar, offset
        return None

    @property
    def is_bus_master(self) -> bool:
        return bool(self._field(_COMMAND, 2) & _BUS_MASTER)

    @property
    def may_interrupt(self) -> bool:
        return not self._field(_COMMAND, 2) & _INTERRUPT_DISABLE

    def _field(self, offset: int, size: int) -> int:
        return int.from_bytes(self._bytes[offset : offset + size], "little")
