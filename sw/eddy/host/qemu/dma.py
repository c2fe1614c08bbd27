"""One copy between the guest's RAM and device memory."""

from eddy.transport import Transport

from .guest_ram import GuestRam
from .registers import BridgeError, Refused

STEP_BYTES = 256 << 10
"""The card answers the guest between two steps."""


class Transfer:
    """Both ranges are checked first, so one that is refused moves nothing."""

    def __init__(
        self,
        ram: GuestRam,
        transport: Transport,
        memory_bytes: int,
        to_device: bool,
        address: int,
        offset: int,
        size: int,
    ) -> None:
        if not 0 < size <= memory_bytes:
            reason = f"DMA moves 1 to {memory_bytes:,} bytes, not {size:,}"
            raise Refused(BridgeError.BAD_LENGTH, reason)
        if offset + size > memory_bytes:
            raise Refused(
                BridgeError.BAD_DEVICE_ADDRESS,
                f"{size:,} bytes at offset {offset:#x} do not lie in the {memory_bytes:#x} bytes "
                "of device memory",
            )
        ram.check(address, size)
        self._ram, self._transport, self._address, self._offset = ram, transport, address, offset
        self.to_device, self.left = to_device, size

    def step(self) -> int:
        """Moves some bytes, and says how many. The guest's RAM may have moved since the last."""
        size = min(self.left, STEP_BYTES)
        if self.to_device:
            self._transport.write_memory(self._offset, self._ram.read(self._address, size))
        else:
            self._ram.write(self._address, self._transport.read_memory(self._offset, size))
        self._address += size
        self._offset += size
        self.left -= size
        return size
