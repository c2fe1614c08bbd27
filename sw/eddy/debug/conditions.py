"""Breakpoints' conditions, which GDB hands over as bytecode for a stack machine.

A warp has many threads, and asking GDB about each would take milliseconds. GDB evaluates a
condition again before it stops, so one that cannot be decided here counts as true.
"""

import operator
from collections.abc import Callable

_BITS = 64
_ALL = (1 << _BITS) - 1
_MOST_STEPS = 10_000


def _signed(value: int, bits: int = _BITS) -> int:
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def _quotient(a: int, b: int) -> int:
    """Of signed numbers, rounded towards zero."""
    a, b = _signed(a), _signed(b)
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[int, Callable[[int, int], int]] = {
    0x02: operator.add,
    0x03: operator.sub,
    0x04: operator.mul,
    0x05: _quotient,
    0x06: operator.floordiv,
    0x07: lambda a, b: a - b * _quotient(a, b),
    0x08: operator.mod,
    0x09: lambda a, b: a << min(b, _BITS),
    0x0A: lambda a, b: _signed(a) >> b,
    0x0B: operator.rshift,
    0x0F: operator.and_,
    0x10: operator.or_,
    0x11: operator.xor,
    0x13: operator.eq,
    0x14: lambda a, b: _signed(a) < _signed(b),
    0x15: operator.lt,
}
_UNARY: dict[int, Callable[[int], int]] = {0x0E: operator.not_, 0x12: operator.invert}
_LOADS = {0x17: 1, 0x18: 2, 0x19: 4, 0x1A: 8}
_CONSTANTS = {0x22: 1, 0x23: 2, 0x24: 4, 0x25: 8}
_SIGN_EXTEND, _GO_IF, _GO, _REGISTER, _END = 0x16, 0x20, 0x21, 0x26, 0x27
_DUPLICATE, _DROP, _ZERO_EXTEND, _SWAP = 0x28, 0x29, 0x2A, 0x2B
_OPERAND_BYTES = {**_CONSTANTS, _SIGN_EXTEND: 1, _ZERO_EXTEND: 1, _GO_IF: 2, _GO: 2, _REGISTER: 2}


def may_hold(
    code: bytes, register: Callable[[int], int], read: Callable[[int, int], bytes]
) -> bool:
    """`read(address, size)` gives fewer bytes where there is no memory."""
    try:
        return _evaluate(code, register, read) != 0
    except (LookupError, ValueError, ZeroDivisionError):
        return True


def _evaluate(
    code: bytes, register: Callable[[int], int], read: Callable[[int, int], bytes]
) -> int:
    stack: list[int] = []
    at = 0
    for _ in range(_MOST_STEPS):
        opcode, start = code[at], at + 1
        at = start + _OPERAND_BYTES.get(opcode, 0)
        operand = int.from_bytes(code[start:at], "big")
        if opcode == _END:
            return stack.pop()
        if opcode in (_GO, _GO_IF):
            at = operand if opcode == _GO or stack.pop() else at
        elif opcode == _REGISTER:
            stack.append(register(operand))
        elif opcode in _LOADS:
            if len(data := read(stack.pop(), _LOADS[opcode])) < _LOADS[opcode]:
                raise LookupError("no such address")
            stack.append(int.from_bytes(data, "little"))
        else:
            stack += [each & _ALL for each in _compute(opcode, operand, stack.pop)]
    raise ValueError("the condition does not end")


def _compute(opcode: int, operand: int, pop: Callable[[], int]) -> tuple[int, ...]:
    """What an operation pushes, once it has popped its arguments."""
    if opcode in _CONSTANTS:
        return (operand,)
    top = pop()
    if opcode in _BINARY:
        return (_BINARY[opcode](pop(), top),)
    if opcode in _UNARY:
        return (_UNARY[opcode](top),)
    if opcode == _SIGN_EXTEND:
        return (_signed(top, operand),)
    if opcode == _ZERO_EXTEND:
        return (top & (1 << operand) - 1,)
    if opcode == _SWAP:
        return top, pop()
    return {_DUPLICATE: (top, top), _DROP: ()}[opcode]
