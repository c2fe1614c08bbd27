"""The card: BAR 0 has the registers, and BAR 1 is a window on all of device memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from eddy.base.errors import ConfigError
from eddy.runtime import Device
from eddy_arch import Config
from eddy_arch.registers import Status

from .config_space import ConfigSpace
from .dma import Transfer
from .gpu_port import GpuPort
from .guest_ram import GuestRam
from .registers import (
    BRIDGE_START,
    REGISTER_BYTES,
    VERSION,
    BridgeCommand,
    BridgeError,
    BridgeRegister,
    BridgeStatus,
    Refused,
)

MAX_MEMORY_MIB = 512
"""QEMU's proxy has only 32-bit BARs, and a PC has no room for a larger one below 4 GiB."""
MAX_MESSAGES = 20
"""Of refusals, and again of failures, so that a guest cannot fill the host's log."""

_MEMORY_BAR = 1
_WORD = 0xFFFF_FFFF
_PLAIN = (
    BridgeRegister.INTERRUPT_ENABLE,
    BridgeRegister.DMA_GUEST,
    BridgeRegister.DMA_GUEST_HIGH,
    BridgeRegister.DMA_OFFSET,
    BridgeRegister.DMA_BYTES,
)
"""These read back what was written."""


@dataclass
class Record:
    """What has happened since the card was made. A failure is the simulator's, as a mismatch is."""

    bytes_to_device: int = 0
    bytes_to_guest: int = 0
    refusals: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def check_config(config: Config) -> None:
    if config.memory_mib > MAX_MEMORY_MIB:
        raise ConfigError(
            f"memory_mib={config.memory_mib} does not fit in a BAR of QEMU's, which takes up to "
            f"{MAX_MEMORY_MIB}; add --set memory_mib={MAX_MEMORY_MIB}"
        )


class Card:
    """Takes over the transport of `device`. Nothing that the guest does raises an exception.

    A launch and a transfer advance only in `step`. Unless `quiet`, errors go to standard error too.
    """

    def __init__(self, device: Device, quiet: bool = False) -> None:
        check_config(device.config)
        self._device, self._quiet = device, quiet
        self._transport = device.driver.transport
        self.gpu = GpuPort(self._transport, device.config, device.driver.connection.pace)
        self.config_space = ConfigSpace((REGISTER_BYTES, device.config.memory_bytes))
        self.ram = GuestRam()
        self.record = Record()
        self._reset_bridge()

    def reset(self) -> None:
        """The machine reboots. Device memory keeps its contents."""
        self.config_space.reset()
        self._reset_bridge()
        with self._guarded():
            self.gpu.reset()

    def read(self, address: int, size: int) -> int:
        """By the guest's physical address. A read that is refused gives ones, as on a real bus."""
        with self._guarded():
            bar, offset = self._decode(address, size)
            if bar == _MEMORY_BAR:
                return int.from_bytes(self._transport.read_memory(offset, size), "little")
            return sum(self._read_register(offset + at) << 8 * at for at in range(0, size, 4))
        return (1 << 8 * size) - 1

    def write(self, address: int, size: int, value: int) -> None:
        with self._guarded():
            bar, offset = self._decode(address, size)
            if bar == _MEMORY_BAR:
                self._transport.write_memory(offset, value.to_bytes(8, "little")[:size])
            else:
                for at in range(0, size, 4):
                    self._write_register(offset + at, value >> 8 * at & _WORD)

    @property
    def has_work(self) -> bool:
        return self.gpu.is_running or self._transfer is not None

    def step(self) -> None:
        with self._guarded():
            self._step_transfer()
        with self._guarded():
            if self.gpu.is_running:
                self.gpu.step()

    @property
    def wants_interrupt(self) -> bool:
        """The configuration space shows this, and may keep it from the pin."""
        return bool(self._status & self._plain[BridgeRegister.INTERRUPT_ENABLE])

    @property
    def _status(self) -> BridgeStatus:
        status = self._events
        if self.gpu.status & (Status.DONE | Status.CONSOLE):
            status |= BridgeStatus.GPU
        if self._transfer:
            status |= BridgeStatus.DMA_BUSY
        if self._error:
            status |= BridgeStatus.ERROR
        return status

    def _reset_bridge(self) -> None:
        self._plain: dict[int, int] = dict.fromkeys(_PLAIN, 0)
        self._events, self._error = BridgeStatus(0), BridgeError.NONE
        self._transfer: Transfer | None = None

    def _decode(self, address: int, size: int) -> tuple[int, int]:
        if not (place := self.config_space.decode(address, size)):
            raise Refused(BridgeError.BAD_ACCESS, f"no BAR holds {size} bytes at {address:#x}")
        bar, offset = place
        if bar != _MEMORY_BAR and (size < 4 or offset % size):
            reason = f"registers are whole words, and this was {size} bytes at {offset:#x}"
            raise Refused(BridgeError.BAD_ACCESS, reason)
        return place

    def _read_register(self, offset: int) -> int:
        if offset < BRIDGE_START:
            return self.gpu.read(offset)
        readable: dict[int, int] = self._plain | {
            BridgeRegister.VERSION: VERSION,
            BridgeRegister.STATUS: self._status,
            BridgeRegister.ERROR: self._error,
        }
        if offset not in readable:
            raise Refused(BridgeError.BAD_ACCESS, f"no register at {offset:#x} can be read")
        return int(readable[offset])

    def _write_register(self, offset: int, value: int) -> None:
        if offset < BRIDGE_START:
            self.gpu.write(offset, value)
        elif offset in self._plain:
            self._plain[offset] = value
        elif offset == BridgeRegister.COMMAND:
            self._command(value)
        elif offset == BridgeRegister.ACKNOWLEDGE:
            self._events = BridgeStatus(int(self._events) & ~value)
            if value & BridgeStatus.ERROR.value:
                self._error = BridgeError.NONE
        else:
            raise Refused(BridgeError.BAD_ACCESS, f"no register at {offset:#x} can be written")

    def _command(self, value: int) -> None:
        if value in (BridgeCommand.TO_DEVICE, BridgeCommand.TO_GUEST):
            self._start_transfer(value == BridgeCommand.TO_DEVICE)
        elif value == BridgeCommand.RESET:
            self._reset_bridge()
            self.gpu.reset()
        elif value == BridgeCommand.TEST_INTERRUPT:
            self._events |= BridgeStatus.TEST
        else:
            raise Refused(BridgeError.BAD_COMMAND, f"the bridge has no command {value:#x}")

    def _start_transfer(self, to_device: bool) -> None:
        if self._transfer:
            raise Refused(BridgeError.BUSY, "a transfer was started before the last had ended")
        self._events &= ~BridgeStatus.DMA_DONE
        self._check_bus_master()
        given = self._plain
        self._transfer = Transfer(
            self.ram,
            self._transport,
            self._device.config.memory_bytes,
            to_device,
            address=given[BridgeRegister.DMA_GUEST_HIGH] << 32 | given[BridgeRegister.DMA_GUEST],
            offset=given[BridgeRegister.DMA_OFFSET],
            size=given[BridgeRegister.DMA_BYTES],
        )

    def _step_transfer(self) -> None:
        # It is put back only if the step succeeds.
        transfer, self._transfer = self._transfer, None
        if not transfer:
            return
        self._check_bus_master()
        if transfer.to_device:
            self.record.bytes_to_device += transfer.step()
        else:
            self.record.bytes_to_guest += transfer.step()
        if transfer.left:
            self._transfer = transfer
        else:
            self._events |= BridgeStatus.DMA_DONE

    def _check_bus_master(self) -> None:
        if not self.config_space.is_bus_master:
            reason = "DMA needs bit 2 of the command register in the configuration space"
            raise Refused(BridgeError.NOT_BUS_MASTER, reason)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Turns whatever goes wrong into the register ERROR."""
        try:
            yield
        except Refused as refusal:
            self._error = self._error or refusal.error
            self._tell(self.record.refusals, "the card refused the guest", str(refusal))
        except Exception as failure:
            self._error, text = BridgeError.SIMULATOR, f"{type(failure).__name__}: {failure}"
            self._tell(self.record.failures, "the GPU failed, and was reset", text)
            self.gpu.reset()

    def _tell(self, messages: list[str], title: str, message: str) -> None:
        if len(messages) < MAX_MESSAGES:
            messages.append(message)
            last = "; no more of these will be shown" if len(messages) == MAX_MESSAGES else ""
            if not self._quiet:
                print(f"eddy: {title}: {message}{last}", file=sys.stderr, flush=True)
