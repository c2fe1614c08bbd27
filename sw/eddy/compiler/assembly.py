"""Clang's assembly as functions of basic blocks, and back."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

_OPPOSITES = {"beq": "bne", "blt": "bge", "bltu": "bgeu", "bgt": "ble", "bgtu": "bleu"}
_OPPOSITES |= {"beqz": "bnez", "bltz": "bgez", "bgtz": "blez"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_LEAVES = ("ret", "tail", "jr", "unimp")

_SPARE_LABEL = re.compile(r"\.Ltmp\d+")
_BLOCK_LABEL = re.compile(r"\.LBB\d+_\d+")


@dataclass(frozen=True)
class Statement:
    """An instruction, a label or one whole `asm`. `location` is its `.loc` directive."""

    text: str
    location: str = ""
    is_guessed: bool = False
    """Whether LLVM gave it no line, so that it has that of the statement before."""

    @cached_property
    def words(self) -> list[str]:
        """The mnemonic and the operands. Inline assembly has the mnemonic `APP`."""
        return re.findall(r"[\w.$]+", self.text)


@dataclass(frozen=True)
class Branch:
    mnemonic: str
    registers: str
    target: str
    location: str
    is_guessed: bool = False

    def opposite(self, target: str) -> "Branch":
        return Branch(_OPPOSITES[self.mnemonic], self.registers, target, self.location)

    @property
    def statement(self) -> Statement:
        text = f"\t{self.mnemonic}\t{self.registers}, {self.target}"
        return Statement(text, self.location, self.is_guessed)


@dataclass
class Block:
    """Runs `body`, then takes `branch` or goes on at `next`, wherever that block lies."""

    label: str
    body: list[Statement] = field(default_factory=list)
    branch: Branch | None = None
    next: str | None = None

    @property
    def successors(self) -> list[str]:
        return [each for each in (self.next, self.branch and self.branch.target) if each]


Pass = Callable[[str, list[Block]], list[Block]]
"""Takes a function's symbol and blocks, and gives the blocks in the order to write them."""


def rewrite_functions(assembly: str, rewrite: Pass) -> str:
    # Call-frame information describes the old order, and nothing unwinds a thread's stack.
    kept = (each for each in whole_statements(assembly) if not each.startswith("\t.cfi_"))
    # Labels that nothing uses would make a block look longer than it is.
    unused = {f"{x}:" for x, count in Counter(_SPARE_LABEL.findall(assembly)).items() if count == 1}
    lines = (each for each in kept if each not in unused)
    written: list[str] = []
    name = None
    for line in lines:
        written.append(line)
        if declared := re.fullmatch(r"\t\.type\t(.*),@function", line):
            name = declared[1]
        elif name and line == f"{name}:":
            body = []
            while not (line := next(lines)).startswith(".Lfunc_end"):
                body.append(line)
            blocks = rewrite(name.strip('"'), _parse(body, f".Lblock{len(written)}_"))
            written += [each for each in body if each.startswith("\t.file\t")]
            written += [*_lines(blocks), line]
    return "\n".join([*written, ""])


def has_hidden_edges(blocks: list[Block]) -> bool:
    """Whether a computed `goto` or an `asm goto` may jump to one of the blocks."""
    words = (word for block in blocks for each in block.body for word in each.words)
    return any(word == "jr" or _BLOCK_LABEL.fullmatch(word) for word in words)


def whole_statements(assembly: str) -> Iterator[str]:
    """Its lines, with those of each inline `asm` as one."""
    lines = iter(assembly.split("\n"))
    for line in lines:
        if line == "\t#APP":
            yield "\n".join([line, *iter(lines.__next__, "\t#NO_APP"), "\t#NO_APP"])
        elif line:
            yield line


def _statements(body: list[str]) -> Iterator[Statement]:
    location, is_guessed = "", False
    for text in body:
        if text.startswith("\t.loc\t"):
            # Line 0 marks code that was merged or moved.
            fields = text.split()
            if not (is_guessed := fields[2] == "0"):
                location = "\t.loc\t" + " ".join(fields[1:4])
        elif not text.startswith("\t.file\t"):
            yield Statement(text, location, is_guessed)


def _parse(body: list[str], prefix: str) -> list[Block]:
    blocks = [Block(f"{prefix}0")]

    def start(label: str | None, *, falls_through: bool) -> None:
        label = label or f"{prefix}{len(blocks)}"
        if falls_through:
            blocks[-1].next = label
        blocks.append(Block(label))

    for statement in _statements(body):
        mnemonic, *operands = statement.words or [""]
        targets = [each for each in operands if _BLOCK_LABEL.fullmatch(each)]
        if _BLOCK_LABEL.fullmatch(mnemonic):
            start(mnemonic, falls_through=True)
        elif targets and mnemonic in _OPPOSITES:
            registers = ", ".join(operands[:-1])
            place = statement.location, statement.is_guessed
            blocks[-1].branch = Branch(mnemonic, registers, targets[0], *place)
            start(None, falls_through=True)
        elif targets and mnemonic == "j":
            blocks[-1].next = targets[0]
            start(None, falls_through=False)
        else:
            blocks[-1].body.append(statement)
            if mnemonic in _LEAVES:
                start(None, falls_through=False)
    return blocks


def _lines(blocks: list[Block]) -> Iterator[str]:
    location = ""
    for block, following in zip(blocks, [*(each.label for each in blocks[1:]), None], strict=True):
        branch, destination = block.branch, block.next
        if branch and destination and branch.target == following:
            branch, destination = branch.opposite(destination), following
        statements = [*block.body, *([branch.statement] if branch else [])]
        if destination not in (None, following):
            statements.append(Statement(f"\tj\t{destination}"))
        yield f"{block.label}:"
        for statement in statements:
            if statement.location not in ("", location):
                yield (location := statement.location)
            yield statement.text
