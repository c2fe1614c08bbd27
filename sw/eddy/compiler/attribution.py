"""Gives a source line to each instruction that LLVM left without one.

Code that was moved or merged has none, and the loads of a kernel's arguments have that of its
signature. Neither is a line that a user could change to make that code faster.

| An instruction that                              | Takes the line of                          |
|--------------------------------------------------|--------------------------------------------|
| is in a block that only sets an arm's constants  | the arm of the `if` that has the constant  |
| computes an operand for a later one in its block | that one                                   |
| follows another in its block                     | that one                                   |
| starts a block                                   | the branch that every way there has passed |
"""

import re
import struct
from contextlib import suppress
from dataclasses import replace

import networkx as nx

from .assembly import Block, Statement
from .ir import Function, Instruction, Module

_ACCESS = re.compile(r"f?[ls][bhwd]u?")
_Constant = tuple[str, int]
"""The instruction that starts to make a constant, and its immediate."""


class Attribution:
    """Made from the module before it is optimised, while the arms of each `if` are still apart."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._arms: dict[tuple[int, _Constant], int] = {}
        """For the line of a branch and a constant that one arm alone has, its line in that arm."""
        for function in module.defined_functions:
            self._find_arms(function)

    def _find_arms(self, function: Function) -> None:
        blocks = {f"%{each.label}": each for each in function.blocks}
        for branch in function.instructions:
            if branch.opcode == "br" and len(branch.operands) == 3:
                arms = (blocks.get(label.text) for label in branch.operands[1:])
                one, other = (self._constants(arm.instructions if arm else []) for arm in arms)
                for constant in one.keys() ^ other.keys():
                    self._arms[self._line(branch), constant] = (one | other)[constant]

    def _constants(self, instructions: list[Instruction]) -> dict[_Constant, int]:
        words = (
            (word, each)
            for each in instructions
            for operand in each.operands
            if (word := _word(operand.text, str(operand.type))) is not None
        )
        return {_start_of(word): line for word, each in words if (line := self._line(each))}

    def _line(self, instruction: Instruction) -> int:
        return self._module.node(instruction.metadata.get("dbg")).number("line")

    def attribute(self, blocks: list[Block], signature: set[int]) -> None:
        """Of one function, whose `signature` has these lines."""
        by_label = {each.label: each for each in blocks}
        graph = nx.DiGraph({each.label: each.successors for each in blocks})
        dominators = nx.immediate_dominators(graph, blocks[0].label)
        ends: dict[str, str] = {}
        for label in nx.dfs_preorder_nodes(graph, blocks[0].label):
            block, above = by_label[label], dominators.get(label, label)
            statements = block.body + ([block.branch.statement] if block.branch else [])
            known = _from_users(statements, signature)
            location = ends.get(above) or next(filter(None, known), "")
            if not any(known) and label in by_label[above].successors:
                location = self._in_arm(statements, location)
            for index, each in enumerate(statements):
                location = known[index] or location
                statements[index] = replace(each, location=location or each.location)
            ends[label] = location
            if block.branch:
                block.branch = replace(block.branch, location=statements.pop().location)
            block.body = statements

    def _in_arm(self, statements: list[Statement], branch: str) -> str:
        """The location of the arm whose constant they start with, or else that of the `branch`."""
        match (statements[0].words if statements else []), branch.split():
            case ["li" | "lui" as mnemonic, _, number], [_, file, line, _] if number.isdigit():
                if arm := self._arms.get((int(line), (mnemonic, int(number)))):
                    return f"\t.loc\t{file} {arm} 0"
        return branch


def _from_users(statements: list[Statement], signature: set[int]) -> list[str]:
    """The location of each: its own, that of the first to use its result, or none."""
    found: list[str] = []
    users: dict[str, str] = {}
    for each in reversed(statements):
        _, _, line, column = each.location.split() or "0000"
        mnemonic, result, *sources = *each.words, "", ""
        is_entry = column == "0" and int(line) in signature
        if each.location and not each.is_guessed and not is_entry:
            location = each.location
        elif _ACCESS.fullmatch(mnemonic) and not is_entry:  # What two lines both load is neither's.
            location = ""
        else:
            location = users.pop(result, "")
        if location:
            users |= dict.fromkeys([result, *sources], location)
        found.append(location)
    return found[::-1]


def _word(literal: str, type_name: str) -> int | None:
    """The bits of an `int` or a `float`. The IR has a float in decimal, or a double's bits."""
    with suppress(ValueError, OverflowError, struct.error):
        if type_name == "i32":
            return int(literal) % 2**32
        if type_name == "float":
            is_bits = literal.startswith("0x")
            value = struct.unpack(">d", bytes.fromhex(literal[2:]))[0] if is_bits else literal
            return int.from_bytes(struct.pack(">f", float(value)))
    return None


def _start_of(word: int) -> _Constant:
    upper = (word + 0x800) % 2**32 >> 12
    return ("lui", upper) if upper else ("li", min(word, 2**32 - word))
