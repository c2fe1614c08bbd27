"""The transport behind `Device("serial:PORT")`."""

import re
from dataclasses import fields
from typing import Any

from eddy.base.errors import ConfigError, LaunchError, LinkError
from eddy_arch import Config
from eddy_arch.formats import OPERAND_FORMATS
from eddy_arch.registers import (
    MAGIC,
    TIMING_FIELDS,
    VERSION,
    Feature,
    Register,
    read_config,
)
from eddy_fpga.link.protocol import Operation, Outcome

from .link import Link

_ZEROS = re.compile(rb"\0{64,}")
"""Runs that are worth a request of their own."""


class SerialTransport:
    """A `Transport` to a board, whose `config` it reads. Opening it resets the GPU.

    Unlike a simulator's, the board's memory starts with whatever it held, and its clock runs on
    between calls.
    """

    def __init__(self, address: str) -> None:
        self.link = Link(address)
        self.on_screen: list[object] = []
        """The memory that video out may be reading, which stays reserved while it is here."""
        try:
            self.reset()
            self.config = self._read_config()
        except BaseException:
            self.close()
            raise

    def read_memory(self, offset: int, size: int) -> bytes:
        self._check_range(offset, size)
        data = bytearray()
        while (left := size - len(data)) > 0:
            data += self.link.request(Operation.READ_MEMORY, left, offset + len(data)).data
        return bytes(data)

    def write_memory(self, offset: int, data: bytes) -> None:
        self._check_range(offset, len(data))
        view, done = memoryview(data), 0
        for start, end in [*(run.span() for run in _ZEROS.finditer(data)), (len(data), len(data))]:
            while done < start:
                piece = start - done, offset + done, view[done:start]
                done += self.link.request(Operation.WRITE_MEMORY, *piece).short
            while done < end:
                done += self.link.request(Operation.CLEAR_MEMORY, end - done, offset + done).short

    def read_register(self, address: int) -> int:
        return self.link.request(Operation.READ_REGISTER, address).word

    def write_register(self, address: int, value: int) -> None:
        self.link.request(Operation.WRITE_REGISTER, address, value)

    def wait(self, limit: int) -> bool:
        """Looks once. A round trip on the line is already thousands of cycles."""
        return bool(self.link.request(Operation.POLL).code & Outcome.INTERRUPT)

    def reset(self) -> None:
        self.link.request(Operation.RESET)

    def close(self) -> None:
        self.link.close()

    def _check_range(self, offset: int, size: int) -> None:
        if not 0 <= offset <= offset + size <= self.config.memory_bytes:
            raise LaunchError(
                f"{size} bytes at offset {offset} are not within the board's "
                f"{self.config.memory_mib} MiB"
            )

    def _read_config(self) -> Config:
        port = self.link.port
        if self.read_register(Register.MAGIC) != MAGIC:
            raise LinkError(f"the board on {port} has Eddy's link, but no Eddy GPU behind it")
        if (version := self.read_register(Register.VERSION)) != VERSION:
            raise LinkError(
                f"the GPU on {port} has registers of version {version}, and this Eddy needs "
                f"version {VERSION}; build and program the board again"
            )
        values: dict[str, Any] = read_config(self.read_register)
        mask = values.pop("format_mask")
        formats = [each.name for each in OPERAND_FORMATS if mask >> each & 1]
        values |= {"matrix_formats": formats or "all"}
        features = self.read_register(Register.FEATURES)
        values |= {name: features & each for name, each in Feature.fields().items()}
        timing = {
            name: self.read_register(Register.TIMING_CONFIG + 4 * index)
            for index, name in enumerate(TIMING_FIELDS)
        }
        if timing["simd_width"]:
            values |= timing | {"weight_columns": timing["weight_columns"] or 1}
            values["texture_kib"] = timing["texture_kib"] or Config.texture_kib
        values["queues"] = self.read_register(Register.QUEUES)
        values |= {
            each.name: bool(values[each.name])
            for each in fields(Config)
            if each.type is bool and each.name in values
        }
        try:
            return Config.stored(values)
        except ConfigError as error:
            raise LinkError(f"the GPU on {port} is not one that this Eddy knows: {error}") from None
