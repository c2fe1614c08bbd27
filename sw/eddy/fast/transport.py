"""The interpreter behind the control registers of `eddy_arch.registers`."""

import ctypes
import weakref

import numpy as np

from eddy.base.errors import LaunchError, ToolError
from eddy.model.decode import Decoder
from eddy.model.launch import FaultRecord
from eddy.model.processor import CommandProcessor, Slice
from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.faults import Fault
from eddy_arch.isa import InstructionSet
from eddy_arch.queues import Packet
from eddy_arch.registers import Command, Feature, Register, Status, config_words
from eddy_arch.table import ISA

from . import library
from .tables import DERIVED_FIELDS


class FastTransport:
    """A device with no clock, as `ModelTransport` is: `wait` counts warp instructions.

    A user's own instruction calls the function in Python that defines it for the model.
    """

    def __init__(self, config: Config, isa: InstructionSet = ISA) -> None:
        self._users = _UsersInstructions(config, isa)
        self._callback = library.Callback(self._users.execute)
        self._library = library.load(config.lanes, isa)
        others = (getattr(config, name) for name in DERIVED_FIELDS)
        fields = np.array([*config_words(config).values(), Feature.of(config), *others], np.uint32)
        self._pointer = self._library.open_machine(fields.ctypes.data, self._callback)
        if not self._pointer:
            raise ToolError(f"the host has no room for memory_mib={config.memory_mib}")
        self._close = weakref.finalize(self, self._library.close_machine, self._pointer)
        self._close.atexit = False  # Another thread may still be running it then.
        self._config, self._memory_bytes = config, config.memory_bytes
        self._processor: CommandProcessor | None = None

    @property
    def _machine(self) -> int:
        if not self._close.alive:
            raise LaunchError("the device is closed")
        return int(self._pointer)

    def read_memory(self, offset: int, size: int) -> bytes:
        return ctypes.string_at(self._address(offset, size), size)

    def write_memory(self, offset: int, data: bytes) -> None:
        ctypes.memmove(self._address(offset, len(data)), bytes(data), len(data))

    def read_register(self, address: int) -> int:
        if queues := self._processor:
            if address == Register.STATUS:
                return int(Status.BUSY | queues.status)
            core = self._read(Register.PROBE) % self._config.harts // self._config.threads
            if (value := queues.read_register(address, core)) is not None:
                return value
        return self._config.queues if address == Register.QUEUES else self._read(address)

    def write_register(self, address: int, value: int) -> None:
        if (address, value) == (Register.COMMAND, Command.ABORT):
            self._processor = None
        elif self._processor:
            self._processor.write_register(address, value)
        elif (address, value) == (Register.COMMAND, Command.SERVE):
            self._serve()
        self._library.write_register(self._machine, address, value)

    def wait(self, limit: int) -> bool:
        if self._processor:
            self._processor.run(min(limit, 1 << 63))
            return bool(self._processor.status)
        interrupt = self._library.run_machine(self._machine, min(limit, 1 << 63))
        self._users.raise_error()
        return bool(interrupt)

    def reset(self) -> None:
        self._processor = None
        self._library.reset_machine(self._machine)

    def open_launch(self, queue: int, packet: Packet) -> None:
        words = np.zeros(Register.FAULT // 4, np.uint32)
        for first, values in (
            (Register.ENTRY, (packet.target, packet.address, packet.shared_bytes)),
            (Register.GRID_X, packet.grid),
            (Register.BLOCK_X, packet.block),
            (Register.ACCUMULATOR_BYTES, (packet.accumulator_bytes,)),
        ):
            words[first // 4 :][: len(values)] = values
        self._library.open_launch(self._machine, queue, words.ctypes.data)

    def run_launch(self, queue: int, limit: int, may_start_blocks: bool) -> Slice:
        counts = np.zeros(len(COUNTERS), np.uint64)
        turn = queue, limit, may_start_blocks, counts.ctypes.data
        standing = self._library.run_launch(self._machine, *turn)
        self._users.raise_error()
        kind, *details = map(self._read, range(Register.FAULT, Register.FAULT_ADDRESS + 4, 4))
        fault = FaultRecord(Fault(kind), *details)
        return Slice(counts.tolist(), fault, bool(standing & 1), bool(standing & 2))

    def drop_launch(self, queue: int) -> None:
        self._library.drop_launch(self._machine, queue)

    def _serve(self) -> None:
        if self._config.queues and not self._read(Register.STATUS) & Status.BUSY:
            self._library.serve(self._machine)
            self._processor = CommandProcessor(self._config, weakref.proxy(self))

    def _read(self, address: int) -> int:
        return int(self._library.read_register(self._machine, address))

    def close(self) -> None:
        self._close()

    def _address(self, offset: int, size: int) -> int:
        if not 0 <= offset <= offset + size <= self._memory_bytes:
            raise ValueError(
                f"{size} bytes at offset {offset:#x} do not lie in the {self._memory_bytes:#x} "
                "bytes of device memory"
            )
        return int(self._library.memory_of(self._machine)) + int(offset)


class _UsersInstructions:
    """An exception cannot pass through the interpreter, so it waits in `errors`."""

    def __init__(self, config: Config, isa: InstructionSet) -> None:
        self._lanes, self._decoder = config.lanes, Decoder(config, isa)
        self.errors: list[BaseException] = []

    def raise_error(self) -> None:
        if self.errors:
            raise self.errors.pop()

    def execute(self, word: int, sources: int, result: int) -> bool:
        try:
            decoded = self._decoder.decode(word)
            assert decoded
            count = len(decoded.sources)
            words = np.frombuffer(ctypes.string_at(sources, 4 * self._lanes * count), np.uint32)
            with np.errstate(all="ignore"):
                value = decoded.function(*words.reshape(count, self._lanes), *decoded.immediates)
                if decoded.rd is not None:
                    value = np.broadcast_to(value.astype(np.uint32), self._lanes).tobytes()
                    ctypes.memmove(result, value, len(value))
        except BaseException as error:
            self.errors.append(error)
        return not self.errors
