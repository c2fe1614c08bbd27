"""Turns the function that clang made of a kernel into what the dispatcher starts.

A thread starts with undefined registers and has no caller. So it saves and restores nothing,
sets up a stack only if it uses one, and ends with `tmc`.
"""

import re

from eddy_arch.csrs import Csr

from .assembly import Block, Statement

_CALLEE_SAVED = re.compile(r"ra|f?s\d+")


def make_entry(blocks: list[Block], *, has_arguments: bool) -> list[Block]:
    first = blocks[0]
    _drop_saves(first)
    for block in blocks:
        if block.body and block.body[-1].words == ["ret"]:
            _end_thread(block)
    _end_threads_in_place(blocks)

    location = next((each.location for each in first.body if each.location), "")
    others = (each for block in blocks for each in block.body if not _moves_stack(each))
    if any({"sp", "x2", "call", "jal", "jalr"} & set(each.words) for each in others):
        first.body.insert(0, Statement(f"\tcsrr\tsp, {Csr.STACK_TOP:#x}", location))
    else:
        first.body = [each for each in first.body if not _moves_stack(each)]
    if has_arguments:
        first.body.insert(0, Statement("\tcsrr\ta0, mscratch", location))
    return blocks


def _moves_stack(statement: Statement) -> bool:
    return statement.words[:3] == ["addi", "sp", "sp"]


def _transfers_saved(statement: Statement, mnemonics: tuple[str, ...]) -> bool:
    """Whether it is one of these, between the stack and a register that a callee must keep."""
    match statement.words:
        case [mnemonic, register, _, "sp"]:
            return mnemonic in mnemonics and bool(_CALLEE_SAVED.fullmatch(register))
    return False


def _drop_saves(first: Block) -> None:
    """A save stores a register that the function has not yet touched."""
    kept, touched = [], set[str]()
    for each in first.body:
        if not _transfers_saved(each, ("sw", "fsw")) or each.words[1] in touched:
            kept.append(each)
        touched.update(each.words)
    first.body = kept


def _end_thread(block: Block) -> None:
    def is_epilogue(each: Statement) -> bool:
        return _transfers_saved(each, ("lw", "flw")) or _moves_stack(each)

    location = block.body.pop().location
    while block.body and is_epilogue(block.body[-1]):
        block.body.pop()
    block.body.append(Statement("\ttmc\tzero", location))


def _end_threads_in_place(blocks: list[Block]) -> None:
    """A jump to the end of the thread may as well be the end."""
    ends = {
        each.label: [Statement(each.body[0].text)]  # A copy has the line of what it follows.
        for each in blocks
        if [s.words for s in each.body] == [["tmc", "zero"]]
    }
    for adjacent, block in enumerate(blocks, start=1):
        is_jump = adjacent == len(blocks) or blocks[adjacent].label != block.next
        if block.next in ends and not block.branch and is_jump:
            block.body, block.next = block.body + ends[block.next], None
