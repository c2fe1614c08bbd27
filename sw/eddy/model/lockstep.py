"""The RTL as a transport, with everything that it does checked against the model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from eddy.base.errors import Mismatch
from eddy.transport import PAGE_BYTES, TracedTransport
from eddy_arch import Config
from eddy_arch.disassemble import disassemble
from eddy_arch.faults import Fault
from eddy_arch.isa import InstructionSet
from eddy_arch.registers import CONSOLE_VALID, Command, Register, Status
from eddy_arch.table import ISA

from .checker import Checker
from .difference import Difference
from .launch import LAUNCH_REGISTERS, FaultRecord, Launch
from .machine import Machine
from .recovery import recover

SLICE = 512
"""Cycles between looks at the trace, which bounds the memory that it takes."""


class Lockstep:
    """Raises `Mismatch` as soon as it sees a difference, and then leaves the RTL reset.

    `rtl` must be fresh: its registers and memories hold zeros. `locate(pc)` names a source line.
    """

    def __init__(
        self,
        rtl: TracedTransport,
        config: Config,
        isa: InstructionSet = ISA,
        locate: Callable[[int], str | None] = lambda pc: None,
    ) -> None:
        self._rtl, self._isa, self._locate = rtl, isa, locate
        self.machine = Machine(config, isa)
        self._registers: dict[int, int] = dict.fromkeys(
            (*LAUNCH_REGISTERS, Register.MEMORY_BASE), 0
        )
        self._busy = False
        self._agreed = True  # Whether the model has followed all that the RTL has done.
        self._registers_agree = True
        self._checker = Checker(self.machine)

    def read_memory(self, offset: int, size: int) -> bytes:
        data = self._rtl.read_memory(offset, size)
        if self._agreed and not self._busy:
            with self._checking():
                self._compare_memory(offset, data)
        return data

    def write_memory(self, offset: int, data: bytes) -> None:
        if self._busy:
            self._follow()
        self._rtl.write_memory(offset, data)
        self.machine.memory.write(offset, data)

    def read_register(self, address: int) -> int:
        value = self._rtl.read_register(address)
        if self._busy:
            self._follow()
            if address == Register.STATUS and not value & Status.BUSY:
                self._finish(Status(value))
        if address == Register.CONSOLE and value & CONSOLE_VALID and self._agreed:
            with self._checking():
                self._compare_character(*divmod(value & ~CONSOLE_VALID, 256))
        return value

    def write_register(self, address: int, value: int) -> None:
        if self._busy and address != Register.PROBE:
            self.read_register(Register.STATUS)
        if not self._busy:
            if address in self._registers:
                self._registers[address] = value
            elif (address, value) == (Register.COMMAND, Command.START):
                self._start()
        self._rtl.write_register(address, value)

    def wait(self, limit: int) -> bool:
        while True:
            interrupt = self._rtl.wait(min(limit, SLICE))
            self._follow()
            limit -= SLICE
            if interrupt:
                self.read_register(Register.STATUS)
            if interrupt or limit <= 0:
                return interrupt

    def reset(self) -> None:
        self._rtl.reset()
        self._rtl.take_trace()
        self._agreed &= not self._busy
        self._busy = False
        self._registers = dict.fromkeys(self._registers, 0)
        self.machine.memory.console.clear()

    def close(self) -> None:
        self._rtl.close()

    def _start(self) -> None:
        if not (self._agreed and self._registers_agree):
            self._rtl.write_register(Register.MEMORY_BASE, self._registers[Register.MEMORY_BASE])
            recover(self._rtl, self.machine)
            for address, value in self._registers.items():
                self._rtl.write_register(address, value)
        self.machine.start(Launch.from_registers(self.machine.config, self._registers))
        self._checker = Checker(self.machine)
        self._agreed = self._registers_agree = self._busy = True

    def _follow(self) -> None:
        rows = self._rtl.take_trace()
        if self._agreed and len(rows):
            with self._checking(), np.errstate(all="ignore"):
                self._checker.follow(rows.tolist())

    def _finish(self, status: Status) -> None:
        self._busy = False
        fault = self._fault()
        self._agreed &= fault.kind is not Fault.BUS_ERROR
        if not self._agreed:
            return
        memory = self.machine.memory
        with self._checking():
            self._checker.finish(fault, aborted=Status.ABORTED in status)
            if (exit_status := self._rtl.read_register(Register.EXIT_STATUS)) != memory.exit_status:
                raise Difference("the exit status", exit_status, memory.exit_status)
            for offset in sorted(page * PAGE_BYTES for page in memory.written_pages):
                if offset < self.machine.config.memory_bytes:
                    self._compare_memory(offset, self._rtl.read_memory(offset, PAGE_BYTES))
            memory.written_pages.clear()
        # Scalar registers and latches count on instructions that may now never have executed.
        stopped = fault.kind is not Fault.NONE or Status.ABORTED in status
        self._registers_agree = not (stopped and self.machine.config.beats > 1)

    def _fault(self) -> FaultRecord:
        read = self._rtl.read_register
        if (kind := Fault(read(Register.FAULT))) is Fault.NONE:
            return FaultRecord()
        details = Register.FAULT_HART, Register.FAULT_PC, Register.FAULT_ADDRESS
        return FaultRecord(kind, *map(read, details))

    def _compare_memory(self, offset: int, data: bytes) -> None:
        model = self.machine.memory.read(offset, len(data))
        if data != model:
            at = int(np.argmax(np.frombuffer(data, np.uint8) != np.frombuffer(model, np.uint8)))
            raise Difference(f"the byte of memory at offset {offset + at:#x}", data[at], model[at])

    def _compare_character(self, stream: int, byte: int) -> None:
        console = self.machine.memory.console
        expected = next((each for each in console if each[0] == stream), None)
        if expected != (stream, byte):
            what = f"the next character of console stream {stream}"
            raise Difference(what, byte, expected[1] if expected else "none")
        console.remove(expected)

    @contextmanager
    def _checking(self) -> Iterator[None]:
        # If anything at all interrupts the model, it has lost its place.
        self._agreed = False
        try:
            yield
        except Difference as difference:
            # After an AXI error, loads return anything. That is the launch's fault to report.
            if not self._busy or self._fault().kind is not Fault.BUS_ERROR:
                self.reset()
                raise Mismatch(self._describe(difference)) from None
        else:
            self._agreed = True

    def _describe(self, difference: Difference) -> str:
        lines = [
            f"the RTL and the model disagree at cycle {self._checker.cycle}: {difference.what}"
        ]
        if warp := difference.warp:
            where = f"core {warp.core}, warp {warp.number}"
            if difference.lane is not None:
                where += f", lane {difference.lane}"
            if not self.machine.launch.bare:
                where += f", in block {warp.block.position}"
            lines.append(where)
        if (pc := difference.pc) is not None:
            instruction = f"{pc:#010x}: {disassemble(self.machine.word_at(pc), pc, self._isa)}"
            lines.append(f"{instruction}  ({line})" if (line := self._locate(pc)) else instruction)
        for side, value in (("RTL:  ", difference.rtl), ("model:", difference.model)):
            if value is not None:
                lines.append(
                    f"{side} {value:#010x}" if isinstance(value, int) else f"{side} {value}"
                )
        return "\n  ".join(lines)
