"""Runs assembly text on any transport, with no compiler driver or runtime in between."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eddy.transport import Transport
from eddy_arch.csrs import Csr
from eddy_arch.disassemble import REGISTER_NAMES
from eddy_arch.faults import Fault
from eddy_arch.isa import FLOAT_BASE, OPERANDS, InstructionSet
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.operations import Rounding
from eddy_arch.registers import CONSOLE_VALID, Command, Register, Status
from eddy_arch.table import ISA

DATA = 0x10000
"""The offset that `mscratch` points to."""

Shape = int | tuple[int, int, int]

_WORDS = {
    **{name: number % FLOAT_BASE for number, name in enumerate(REGISTER_NAMES)},
    **{f"{kind}{number}": number for kind in "xf" for number in range(FLOAT_BASE)},
    **{each.name.lower(): each.value for each in (*Csr, *Rounding)},
}

_ALIASES: dict[str, Callable[..., list[str]]] = {
    r"li (\w+), (\S+)": lambda rd, value: [
        f"lui {rd}, %hi({value})",
        f"addi {rd}, {rd}, %lo({value})",
    ],
    r"mv (\w+), (\w+)": lambda rd, rs: [f"addi {rd}, {rs}, 0"],
    r"csrr (\w+), (\w+)": lambda rd, csr: [f"csrrs {rd}, {csr}, zero"],
    r"(beq|bne)z (\w+), (\w+)": lambda name, rs, label: [f"{name} {rs}, zero, {label}"],
    r"j (\w+)": lambda label: [f"jal zero, {label}"],
    r"call (\w+)": lambda label: [f"jal ra, {label}"],
    r"ret": lambda: ["jalr zero, 0(ra)"],
    r"exit": lambda: ["tmc zero"],
}


def assemble(text: str, isa: InstructionSet = ISA, origin: int = 0) -> list[int]:
    """The words of a program at the offset `origin`. Lines end at a newline or a semicolon.

    This is the table read backwards, and thousands of times faster than starting clang.
    """
    lines: list[str] = []
    labels: dict[str, int] = {}
    first = MEMORY_BASE + origin
    for line in re.split(r"[;\n]", re.sub(r"#.*", "", text)):
        *names, line = (part.strip() for part in line.split(":"))
        labels |= dict.fromkeys(names, first + 4 * len(lines))
        for pattern, expand in _ALIASES.items():
            if match := re.fullmatch(pattern, line):
                lines += expand(*match.groups())
                break
        else:
            lines += [line] if line else []
    return [_encode(line, first + 4 * at, labels, isa) for at, line in enumerate(lines)]


def _encode(line: str, pc: int, labels: dict[str, int], isa: InstructionSet) -> int:
    name, _, rest = line.partition(" ")
    if name == ".word":
        return int(rest, 0)
    instruction, fields = isa[name], {}
    tokens = re.findall(r"%\w+\([^)]*\)|-?\w+", rest)
    for operand, token in zip(instruction.operands, tokens, strict=True):
        part, _, inner = token.rstrip(")").rpartition("(")
        value = labels[inner] if inner in labels else _WORDS.get(inner)
        value = int(inner, 0) if value is None else value
        if part:
            value = value + 0x800 if part == "%hi" else value
        elif operand == "imm_u":
            value <<= 12
        else:
            value -= pc if inner in labels else 0
            if OPERANDS[operand].extract(OPERANDS[operand].insert(value)) != value:
                raise ValueError(f"{token} does not fit in {operand}")
        fields[operand] = value
    return instruction.encode(**fields)


@dataclass
class Outcome:
    status: Status
    fault: Fault
    console: list[tuple[int, int]]


def start(
    transport: Transport,
    code: str | Sequence[int],
    grid: Shape | None = None,
    block: Shape = (1, 1, 1),
    shared: int = 0,
    data: bytes = b"",
    accumulators: int = 0,
    origin: int = 0,
) -> None:
    """Starts a kernel, or a bare program if there is no grid. `origin` moves code and data."""
    words = assemble(code, origin=origin) if isinstance(code, str) else code
    transport.write_memory(origin, np.array(words, "<u4").tobytes())
    transport.write_memory(origin + DATA, bytes(data))
    registers: dict[int, int] = {
        Register.BARE: int(grid is None),
        Register.ENTRY: MEMORY_BASE + origin,
        Register.ARGUMENTS: MEMORY_BASE + origin + DATA,
        Register.SHARED_BYTES: shared,
        Register.ACCUMULATOR_BYTES: accumulators,
    }
    for first, shape in ((Register.GRID_X, grid or 1), (Register.BLOCK_X, block)):
        sizes = (shape, 1, 1) if isinstance(shape, int) else shape
        registers |= {first + 4 * axis: size for axis, size in enumerate(sizes)}
    for address, value in registers.items():
        transport.write_register(address, value)
    transport.write_register(Register.COMMAND, Command.START)


def finish(transport: Transport, limit: int = 200_000) -> Outcome:
    """Serves the console until the launch is over, or `limit` passes with no interrupt."""
    console = []
    while transport.wait(limit):
        done = transport.read_register(Register.STATUS) & Status.DONE
        while (word := transport.read_register(Register.CONSOLE)) & CONSOLE_VALID:
            console.append(divmod(word & ~CONSOLE_VALID, 256))
        if done:
            break
    status = Status(transport.read_register(Register.STATUS))
    transport.write_register(Register.COMMAND, Command.ACKNOWLEDGE)
    return Outcome(status, Fault(transport.read_register(Register.FAULT)), console)


def run(
    transport: Transport,
    code: str | Sequence[int],
    *launch: Any,
    limit: int = 200_000,
    **options: Any,
) -> Outcome:
    start(transport, code, *launch, **options)
    return finish(transport, limit)


def read_words(transport: Transport, count: int, at: int = 0) -> list[int]:
    return [*np.frombuffer(transport.read_memory(DATA + at, 4 * count), "<u4").tolist()]
