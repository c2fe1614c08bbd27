"""The assembler, with a macro for each instruction of the table that clang does not know."""

import re
from collections.abc import Iterator
from pathlib import Path

from eddy.base.errors import CompileError
from eddy_arch.isa import OPERANDS, Field, Instruction
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import Rounding
from eddy_arch.table import ISA

from .target import STANDARD_EXTENSIONS, Target
from .tools import encode, zig

_ABI_NAMES = {
    "x": "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 "
    "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6",
    "f": "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 "
    "fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11",
}
_KINDS = {"x": "an integer register", "f": "a float register", "r": "a rounding mode"}
_STANDARD = {each.name for each in ISA if each.extension.lower() in STANDARD_EXTENSIONS}
_ABSENT = {
    "fence.i": "a store to code is fetched from the next launch on",
    **dict.fromkeys(["la.tls.gd", "la.tls.ie", "la.tlsdesc"], "it has no thread-local storage"),
    **dict.fromkeys(
        ["amocas.d", "amocas.d.aq", "amocas.d.rl", "amocas.d.aqrl"],
        "its atomics on 64 bits use float registers",
    ),
    **dict.fromkeys(
        ["sret", "dret", "sfence.vma", "hfence.gvma", "hfence.vvma"], "it has only machine mode"
    ),
}
"""What clang accepts for the target's extensions though the table lacks it, and why it does."""
_MACRO_FILE = "eddy-instructions.s"

# Tools find the line table through a compilation unit, so here is one that holds little else.
_COMPILATION_UNIT = f"""
	.section .debug_abbrev,"",@progbits
.Labbreviations:
	.byte 1, 0x11, 0, 0x10, 0x17	# DW_TAG_compile_unit with a DW_AT_stmt_list,
	.byte 0x11, 1, 0x12, 1, 0, 0, 0	# DW_AT_low_pc and DW_AT_high_pc
	.section .debug_info,"",@progbits
	.word 20	# Length
	.half 4	# Version
	.word .Labbreviations
	.byte 4, 1	# Address size, abbreviation
	.word .debug_line, {MEMORY_BASE}, {SHARED_BASE}
"""


def _operand_numbers() -> Iterator[str]:
    """Symbols such as `".Lx a0"`, through which a macro finds the number of an operand."""
    numbers = {"x fp": 8, **{f"r {mode.name.lower()}": mode.value for mode in Rounding}}
    for kind, names in _ABI_NAMES.items():
        for number, name in enumerate(names.split()):
            numbers[f"{kind} {name}"] = numbers[f"{kind} {kind}{number}"] = number
    for name, number in numbers.items():
        yield f'.set ".L{name}", {number}'
        if name[0] == "x":
            yield from (f'.set ".Lx {zero}({name[2:]})", {number}' for zero in ("", "0"))


def _insert(field: Field, value: str) -> str:
    pieces = (f"(((({value}) >> {p}) & {(1 << w) - 1}) << {at})" for at, w, p in field.pieces)
    return " | ".join(pieces)


def _macro_body(instruction: Instruction) -> Iterator[str]:
    name, match = instruction.name, instruction.match
    if found := re.fullmatch(r"(\w+), imm_([is])\(xs1\)", instruction.syntax):
        yield f".insn {found[2]} {match & 0x7F}, {match >> 12 & 7}, \\{found[1]}, \\imm_{found[2]}"
        return
    terms, checks = [f"{match:#x}"], []
    for operand in instruction.operands:
        field, value = OPERANDS[operand], f"\\{operand}"
        if operand[0] in _KINDS:
            value, allowed = f'".L{operand[0]} {value}"', _KINDS[operand[0]]
            checks.append((f".ifndef {value}", f"{operand} must be {allowed}"))
        else:
            value = {"imm_u": f"({value}) << 12"}.get(operand, value)
            low = -(1 << field.width - 1) if field.signed else 0
            high = low + (1 << field.width) - 1
            if operand != "imm_u":
                test = f".if (({value}) < {low}) || (({value}) > {high})"
                checks.append((test, f"{operand} must be {low} to {high}"))
        terms.append(_insert(field, value))
    for test, message in checks:
        yield from (test, f'.error "{name} {instruction.syntax}: {message}"', ".exitm", ".endif")
    yield f".insn 4, {' | '.join(terms)}"


def instruction_macros(target: Target, assembly: str) -> str:
    """Macros for the instructions that `assembly` may use and does not define itself.

    That of an instruction which the device lacks is an error.
    """
    words = set(re.findall(r"[\w.]+", assembly))
    own = set(re.findall(r"\.macro\s+([\w.]+)", assembly))
    built = {each.name for each in target.isa.built_for(target.config)}
    lines = list(_operand_numbers())
    for each in target.isa:
        if each.name in words - own - _STANDARD:
            parameters = re.sub(r"\(xs1\)", "", re.sub(r"(?<!\w)\(xs1\)", "xs1", each.syntax))
            missing = f'.error "this device is configured without the instruction {each.name}"'
            body = _macro_body(each) if each.name in built else [missing]
            lines += [f".macro {each.name} {parameters.replace('rm', 'rm=dyn')}", *body, ".endm"]
    # Clang reads a mnemonic in any case, but a macro's name only as it was defined.
    for word in sorted({*_ABSENT, *words} - own - built):
        if reason := _ABSENT.get(word.lower()):
            refusal = f'.error "Eddy does not have the instruction {word.lower()}: {reason}"'
            lines += [f".macro {word} operands:vararg", refusal, ".endm"]
    return "\n".join([*lines, ""])


def assemble(assembly: str, target: Target, directory: Path, *flags: str) -> bytes:
    """An object file. A fault in inline assembly is reported at its line of the source."""
    (directory / _MACRO_FILE).write_bytes(encode(instruction_macros(target, assembly)))
    text = f'.include "{_MACRO_FILE}"\n{assembly}\n'
    if "\t.loc\t" in assembly and ".debug_info" not in assembly:
        text += _COMPILATION_UNIT
    command = ["clang", "-cc1as", *target.flags, "-target-abi", target.abi, "-filetype", "obj"]
    try:
        zig([*command, *flags, "-o", "code.o", "-"], directory, text)
    except CompileError as error:
        raise CompileError(_at_source_lines(str(error), text)) from None
    return (directory / "code.o").read_bytes()


def _at_source_lines(messages: str, assembly: str) -> str:
    # An error inside a macro belongs to the line that used the macro.
    messages = re.sub(
        r"(?m)^<instantiation>:\d+:\d+: (error: .*)\n(?:.*\n)*?"
        r"(?!<instantiation>)(.*): note: while in macro instantiation",
        r"\2: \1",
        messages,
    )
    lines = assembly.split("\n")
    declared = re.findall(r'(?m)^\t\.file\t(\d+) (?:"([^"]*)" )?"(.*)"', assembly)
    files = {number: str(Path(directory, name)) for number, directory, name in declared}

    def locate(found: re.Match[str]) -> str:
        for line in reversed(lines[: int(found[1])]):
            if line.startswith("\t.loc\t"):
                _, file, number, *_ = line.split()
                name = files[file].encode().decode("unicode_escape").encode("latin-1")
                return f"{name.decode(errors='replace')}:{number}:"
        return found[0]

    return re.sub(r"(?m)^<stdin>:(\d+):\d+:", locate, messages)
