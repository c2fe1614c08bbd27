"""From bytes to instructions, sorted into the parts of a module. `translate` checks the rest."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from eddy.base.errors import CompileError

from .errors import Malformed, at_most, require, unsupported
from .grammar import CAPABILITY_NAMES, DECORATIONS, MODES, OPCODES

MAX_BYTES = 4 << 20

_MAGIC, _HEADER_WORDS = 0x0723_0203, 5
_WITHOUT_MEANING = {
    *("Nop", "Source", "SourceContinued", "SourceExtension", "Name", "MemberName", "String"),
    *("Line", "NoLine", "ModuleProcessed", "MemoryModel", "DecorationGroup"),
    *("DecorateId", "DecorateString", "MemberDecorateString"),
}

Decorations = Mapping[str, int]
"""The operand of each, or 0 if it has none."""


class Instruction(NamedTuple):
    name: str  # Without "Op".
    words: tuple[int, ...]  # Those after the opcode.
    position: int

    def word(self, number: int) -> int:
        if number >= len(self.words):
            raise self.blamed(Malformed("it has too few operands"))
        return self.words[number]

    def text(self, first: int) -> str:
        data = struct.pack(f"<{len(self.words[first:])}I", *self.words[first:])
        if b"\0" not in data:
            raise self.blamed(Malformed("its string has no end"))
        return data.partition(b"\0")[0].decode(errors="replace")

    def blamed(self, error: Malformed) -> CompileError:
        return CompileError(f"{error} (Op{self.name} at word {self.position})")


@dataclass
class Function:
    parameters: list[Instruction] = field(default_factory=list)
    blocks: dict[int, list[Instruction]] = field(default_factory=dict)  # By label. The entry first.


class Module:
    """What `parse` gives. It can be translated any number of times."""

    def __init__(self) -> None:
        self.capabilities: list[str] = []
        self.extensions: list[str] = []
        self.imports: dict[int, str] = {}
        self.entries: dict[tuple[str, int], int] = {}  # The function of each name and stage.
        self.modes: dict[int, dict[str, tuple[int, ...]]] = defaultdict(dict)
        self.declarations: list[Instruction] = []  # Types, constants and variables.
        self.functions: dict[int, Function] = {}
        self._decorations: dict[tuple[int, int | None], dict[str, int]] = defaultdict(dict)

    def decorations(self, target: int, member: int | None = None) -> Decorations:
        return self._decorations.get((target, member), {})

    def _take(self, each: Instruction) -> None:
        """An instruction that stands outside the functions."""
        match each.name:
            case "Capability":
                self.capabilities.append(CAPABILITY_NAMES[each.word(0)])
            case "Extension":
                self.extensions.append(each.text(0))
            case "ExtInstImport":
                self.imports[each.word(0)] = each.text(1)
            case "EntryPoint":
                self.entries[each.text(2), each.word(0)] = each.word(1)
            case "ExecutionMode" | "ExecutionModeId":
                self.modes[each.word(0)][MODES[each.word(1)]] = each.words[2:]
            case "Decorate":
                self._decorate(each.word(0), None, each.word(1), *each.words[2:3])
            case "MemberDecorate":
                self._decorate(each.word(0), each.word(1), each.word(2), *each.words[3:4])
            case "GroupDecorate":
                for target in each.words[1:]:
                    self._decorations[target, None].update(self.decorations(each.word(0)))
            case "GroupMemberDecorate":
                for member in zip(each.words[1::2], each.words[2::2], strict=False):
                    self._decorations[member].update(self.decorations(each.word(0)))
            case _:
                self.declarations.append(each)

    def _decorate(self, target: int, member: int | None, number: int, operand: int = 0) -> None:
        if number in DECORATIONS:
            self._decorations[target, member][DECORATIONS[number]] = operand

    def _has_meaning(self, each: Instruction) -> bool:
        if each.name.startswith("ExtInst") and each.name != "ExtInstImport":
            library = self.imports.get(each.word(2), "")
            return not library.startswith(("NonSemantic.", "OpenCL.DebugInfo.", "DebugInfo"))
        return each.name not in _WITHOUT_MEANING


def parse(data: bytes) -> Module:
    module = Module()
    instructions = filter(module._has_meaning, _instructions(data))
    for each in instructions:
        if each.name == "Function":
            require(each.word(1) not in module.functions, f"%{each.word(1)} is defined twice")
            module.functions[each.word(1)] = _function(instructions)
        else:
            module._take(each)
    require(module.entries, "it has no entry point")
    for function in module.entries.values():
        require(function in module.functions, f"its entry point %{function} is no function")
    return module


def _instructions(data: bytes) -> Iterator[Instruction]:
    at_most(len(data), MAX_BYTES, "bytes")
    require(len(data) % 4 == 0, f"its {len(data)} bytes are no whole number of words")
    words = struct.unpack(f"<{len(data) // 4}I", data)
    require(len(words) >= _HEADER_WORDS, "it is too short for a header")
    require(words[0] == _MAGIC, f"it starts with {words[0]:#010x}, not {_MAGIC:#010x}")
    major, minor = divmod(words[1] >> 8, 256)
    if major != 1 or minor > 6:
        unsupported(f"version {major}.{minor}, only 1.0 to 1.6")
    position = _HEADER_WORDS
    while position < len(words):
        length, opcode = divmod(words[position], 1 << 16)
        each = Instruction(OPCODES[opcode], words[position + 1 : position + length], position)
        if not 0 < length <= len(words) - position:
            raise each.blamed(Malformed(f"an instruction here cannot have {length} words"))
        yield each
        position += length


def _function(instructions: Iterator[Instruction]) -> Function:
    function = Function()
    block = function.parameters
    for each in instructions:
        if each.name == "FunctionEnd":
            return function
        if each.name == "Label":
            require(each.word(0) not in function.blocks, f"%{each.word(0)} is defined twice")
            block = function.blocks[each.word(0)] = []
        elif (each.name == "FunctionParameter") == bool(function.blocks):
            raise each.blamed(Malformed("a function has its parameters, and then its blocks"))
        else:
            block.append(each)
    raise Malformed("it ends inside a function")
