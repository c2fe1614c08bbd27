"""The cocotb test behind `CocotbTransport`. Simulated time passes only while it serves a call."""

import logging
import os
import random
import warnings
from collections.abc import Coroutine, Iterator
from multiprocessing.connection import Connection
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import SimTimeoutError, with_timeout
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam
from numpy.typing import NDArray

from eddy.base.errors import Error, StuckHardware
from eddy_arch import Config, trace
from eddy_arch.registers import Command, Register

from . import streams
from .cocotb_transport import CONNECTION
from .memory import HostMemory

_PATIENCE = 10_000
"""Cycles in which the control port must answer."""

# cocotbext-axi uses calls that cocotb 2 deprecates, which is nothing that a user can mend.
warnings.filterwarnings("ignore", category=DeprecationWarning, module="cocotbext|cocotb_bus")


def _pauses(chance: float) -> Iterator[bool]:
    """Runs of pauses, so that queues fill up as well as stutter."""
    while True:
        yield from [random.random() < chance] * random.choice((1, 1, 1, 2, 3, 12))


class _Sliced:
    """Memory as cocotbext-axi reaches it."""

    def __init__(self, memory: HostMemory) -> None:
        self._memory = memory

    def __len__(self) -> int:
        return len(self._memory.bytes)

    def __getitem__(self, span: slice) -> bytes:
        return self._memory.bytes[span]

    def __setitem__(self, span: slice, data: bytes) -> None:
        self._memory.write(span.start, data)


class Server:
    """The methods of a `TracedTransport`, as coroutines."""

    def __init__(self, dut: Any, config: Config, stall: float) -> None:
        self._dut, self._config = dut, config
        self._memory = HostMemory(config.memory_bytes)
        self._rows: list[bytes] = []
        self._launch_start = 0
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        dut.rst.value = 1
        ram = AxiRam(AxiBus.from_prefix(dut, "m_axi"), dut.clk, dut.rst, mem=_Sliced(self._memory))
        self._host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clk, dut.rst)
        for port in (ram, self._host):
            writes, reads = port.write_if, port.read_if
            for channel in (
                *(writes.aw_channel, writes.w_channel, writes.b_channel),
                *(reads.ar_channel, reads.r_channel),
            ):
                channel.set_pause_generator(_pauses(stall) if stall else None)
        Clock(dut.clk, streams.PERIOD_NS, "ns", impl="gpi").start(start_high=False)
        cocotb.start_soon(self._record())

    async def read_memory(self, offset: int, size: int) -> bytes:
        return self._memory.read(offset, size)

    async def write_memory(self, offset: int, data: bytes) -> None:
        self._memory.write(offset, data)

    async def read_register(self, address: int) -> int:
        return int(await self._answer(self._host.read_dword(address), address))

    async def write_register(self, address: int, value: int) -> None:
        if (address, value) == (Register.COMMAND, Command.START):
            self._launch_start = streams.cycle()
        await self._answer(self._host.write_dword(address, value), address)

    async def wait(self, limit: int) -> bool:
        for _ in range(limit):
            if self._dut.irq.value:
                break
            await self._dut.clk.rising_edge
        return bool(self._dut.irq.value)

    async def take_trace(self) -> NDArray[np.uint32]:
        rows, self._rows = b"".join(self._rows), []
        return np.frombuffer(rows, np.uint32).reshape(-1, trace.row_words(self._config))

    async def take_written_pages(self) -> list[int]:
        return self._memory.take_written_pages()

    async def reset(self) -> None:
        await streams.reset(self._dut)
        await self._dut.clk.rising_edge
        self._rows.clear()

    async def _answer(self, access: Coroutine[Any, Any, Any], address: int) -> Any:
        try:
            return await with_timeout(access, _PATIENCE * streams.PERIOD_NS, "ns")
        except SimTimeoutError:
            await self.reset()
            raise StuckHardware(
                f"the control port did not answer at address {address:#x}"
            ) from None

    async def _record(self) -> None:
        dut, config = self._dut, self._config
        ports = [
            (index, core, 4 * channel.words(config))
            for index, channel in enumerate(trace.channels(config))
            for core in range(config.cores)
        ]
        data_bytes, row_bytes = sum(size for *_, size in ports), 4 * trace.row_words(config)
        while True:
            await dut.clk.rising_edge
            if not (valid := int(str(dut.trace_valid.value), 2)):
                continue
            data = int(str(dut.trace_data.value), 2).to_bytes(data_bytes, "little")
            cycle = streams.cycle() - self._launch_start
            for bit, (channel, core, size) in enumerate(ports):
                if valid >> bit & 1:
                    header = np.array([cycle, core, channel], np.uint32).tobytes()
                    self._rows.append((header + data[:size]).ljust(row_bytes, b"\0"))
                data = data[size:]


@cocotb.test()
async def serve(dut: Any) -> None:
    connection = Connection(int(os.environ[CONNECTION]))
    server = Server(dut, *connection.recv())
    while True:
        try:
            number, name, arguments = connection.recv()
        except (EOFError, ConnectionError):
            return
        try:
            answer = await getattr(server, name)(*arguments)
        except Error as error:
            answer = error
        connection.send((number, answer))
