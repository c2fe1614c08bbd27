"""From an instruction word to its operands, and to the function that defines its operation."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, TypeVar

from eddy_arch import Config, ConfigError
from eddy_arch.isa import OPERANDS, Instruction, InstructionSet
from eddy_arch.operations import Unit

from .lanes import Words, broadcast

Function = Callable[..., Any]
_F = TypeVar("_F", bound=Function)
_REMEMBERED_WORDS = 1 << 16

# Members of different IntEnums compare equal, so the key includes the enum.
_FUNCTIONS: dict[tuple[type[IntEnum], int], Function] = {}


def defines(*ops: IntEnum) -> Callable[[_F], _F]:
    """Makes a function the meaning of an operation.

    For an ALU operation, which is what an instruction of your own is, the function takes the
    source registers and then the immediate, each a `uint32` array with an element for each lane.
    It returns such an array, and leaves its arguments unchanged.
    """

    def register(function: _F) -> _F:
        _FUNCTIONS.update({(type(op), op): function for op in ops})
        return function

    return register


def function_of(instruction: Instruction) -> Function:
    op = instruction.op
    if (type(op), op) not in _FUNCTIONS:
        raise ConfigError(
            f"the model does not know what {instruction.name} does: decorate a function with "
            f"@eddy.model.defines({type(op).__name__}.{op.name})"
        )
    return _FUNCTIONS[type(op), op]


@dataclass(frozen=True, slots=True)
class Decoded:
    """An instruction word, taken apart. Registers are numbered as in `eddy_arch.isa`."""

    instruction: Instruction
    op: Any
    unit: Unit
    function: Function
    rd: int | None
    sources: tuple[int, ...]
    immediate: int
    immediates: tuple[Words, ...]  # The immediate in every lane, if there is one.
    csr: int | None
    rounding: int | None
    doubles: frozenset[int]  # The places in `sources` that are doubles.


# A new table checks every two of its rows, which takes longer than a short program runs.
_built_for = lru_cache(maxsize=8)(InstructionSet.built_for)


class Decoder:
    """Decodes the instructions that a configuration has. Refuses a table it cannot execute."""

    def __init__(self, config: Config, isa: InstructionSet) -> None:
        self._lanes = config.lanes
        self._isa = _built_for(isa, config)
        self._functions = {each: function_of(each) for each in self._isa}
        self._known: dict[int, Decoded | None] = {}

    def decode(self, word: int) -> Decoded | None:
        if word not in self._known:
            if len(self._known) >= _REMEMBERED_WORDS:
                self._known.clear()
            instruction = self._isa.find(word)
            self._known[word] = self._take_apart(instruction, word) if instruction else None
        return self._known[word]

    def _take_apart(self, instruction: Instruction, word: int) -> Decoded:
        fields = {name: OPERANDS[name].extract(word) for name in instruction.operands}
        rd, field = instruction.destination, instruction.immediate
        sources = [each for each in instruction.sources if each]
        immediate = field.extract(word) if field else 0
        return Decoded(
            instruction=instruction,
            op=instruction.op,
            unit=instruction.unit,
            function=self._functions[instruction],
            rd=rd.base + rd.field.extract(word) if rd else None,
            sources=tuple(rs.base + rs.field.extract(word) for rs in sources),
            immediate=immediate,
            immediates=(broadcast(immediate, self._lanes),) if field else (),
            csr=fields.get("csr"),
            rounding=fields.get("rm"),
            doubles=frozenset(n for n, source in enumerate(sources) if source.is_double),
        )
