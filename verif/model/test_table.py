"""The instruction table and the disassembler, against clang's assembler."""

import random

import pytest

from eddy_arch.disassemble import disassemble
from eddy_arch.isa import OPERANDS
from eddy_arch.operations import Rounding
from eddy_arch.table import ISA
from verif.model.clang import clang_assemble

STANDARD = ("I", "M", "A", "F", "Zicsr", "Zacas", "Zfhmin", "Zba", "Zbb", "Zicond")


def random_word(instruction, rng):
    fields = {name: rng.getrandbits(32) for name in instruction.operands}
    # Clang knows the names of only the standard CSRs.
    special = {"rm": rng.choice(list(Rounding)), "csr": rng.choice([1, 2, 3, 0x340, 0x7C5, 0xF14])}
    return instruction.encode(
        **fields | {name: special[name] for name in special if name in fields}
    )


def test_clang_assembles_the_disassembly_of_every_standard_instruction_to_the_same_word(seed):
    rng = random.Random(seed)
    chosen = [each for each in ISA if each.extension in STANDARD for _ in range(20)]
    words = [random_word(each, rng) for each in chosen]
    lines = [disassemble(word) for word in words]
    assembled = clang_assemble("\n".join(lines))
    for instruction, word, line, theirs in zip(chosen, words, lines, assembled, strict=True):
        assert line.split()[0] == instruction.name
        assert theirs & ~instruction.ignored == word, line


@pytest.mark.parametrize(
    ("insn", "text"),
    [
        ("0, 0, x0, a0, x0", "tmc a0"),
        ("1, 0, x0, a0, a1", "wspawn a0, a1"),
        ("2, 0, a2, a0, x0", "split a2, a0"),
        ("2, 0, a2, a0, x1", "split.n a2, a0"),
        ("3, 0, x0, a0, x0", "join a0"),
        ("4, 0, x0, a0, a1", "bar a0, a1"),
        ("5, 0, x0, a0, a1", "pred a0, a1"),
        ("5, 0, x1, a0, a1", "pred.n a0, a1"),
        *(
            (f"{funct3}, 1, a2, a0, x0", f"vote.{name} a2, a0")
            for funct3, name in enumerate(["all", "any", "uni", "ballot"])
        ),
        *(
            (f"{funct3}, 1, a2, a0, a1", f"shfl.{name} a2, a0, a1")
            for funct3, name in enumerate(["up", "down", "bfly", "idx"], 4)
        ),
    ],
)
def test_vortex_instructions_are_at_vortexs_encodings(insn, text):
    (word,) = clang_assemble(f".insn r 0x0B, {insn}")
    assert disassemble(word) == text


def test_no_two_fields_of_an_instruction_overlap():
    for instruction in ISA:
        parts = [instruction.mask, instruction.ignored]
        parts += [OPERANDS[name].bits for name in instruction.operands]
        assert sum(part.bit_count() for part in parts) == 32, instruction.name
        assert instruction.match & ~instruction.mask == 0, instruction.name


def test_a_branch_shows_its_target_when_its_address_is_known():
    (word,) = clang_assemble("bne a0, zero, -8")
    assert disassemble(word, 0x8000_0010) == "bne a0, zero, 0x80000008"


def test_a_word_that_is_no_instruction_is_shown_as_data():
    assert disassemble(0) == ".word 0x00000000"
