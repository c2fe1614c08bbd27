"""What the interpreter knows of `eddy_arch`, as C++."""

from collections.abc import Iterator, Mapping
from enum import Enum

from eddy.model.launch import LAUNCH_REGISTERS
from eddy.model.scheduler import QUANTUM
from eddy_arch import csrs, formats, matrix, memory_map, raster, registers, simt, special, textures
from eddy_arch.counters import COUNTERS
from eddy_arch.faults import Fault
from eddy_arch.isa import FLOAT_BASE, OPERANDS, Field, Instruction, InstructionSet, Register
from eddy_arch.operations import UNITS, MemoryOp, Rounding, Unit

_ENUMS: tuple[type[Enum], ...] = (
    *UNITS,
    *(Rounding, Fault, csrs.Csr, simt.LaneState, formats.Format, formats.Specials, matrix.Slot),
    *(registers.Register, registers.Command, registers.Status, registers.WarpState),
    special.Curve,
)

DERIVED_FIELDS = (
    *("memory_bytes", "stack_bytes", "mixed_products"),
    *("has_int8_pairs", "sparsity", "skip_zeros", "sweep_tiles"),
)
"""What the interpreter's `Config` has beyond the control registers."""


def constants(lanes: int) -> str:
    """`constants.h`. The rest of a configuration is given at run time, and needs no new build."""
    numbers = {"LANES": lanes, "FLOAT_BASE": FLOAT_BASE, "COUNTER_COUNT": len(COUNTERS)}
    numbers |= {"QUANTUM": QUANTUM}
    numbers |= {"CONSOLE_BASE": memory_map.CONSOLE.start, "CONSOLE_END": memory_map.CONSOLE.stop}
    for module in (formats, matrix, memory_map, registers, simt, special):
        numbers |= {name: n for name, n in vars(module).items() if isinstance(n, int)}
    for name, width in matrix.SHAPE_FIELDS.items():
        numbers[f"SHAPE_{name.upper()}"] = (1 << width) - 1 << matrix.first_bit(name)
    sizes = " ".join(f"op == MemoryOp::{op.name} ? {op.size} :" for op in MemoryOp)
    parabolas = (f"{{{', '.join(map(str, each))}}}" for each in special.parabolas())
    fields = *registers.CONFIG_FIELDS, "features", *DERIVED_FIELDS
    lines = [
        *_constants(numbers),
        *(_enum(each.__name__, {member.name: member.value for member in each}) for each in _ENUMS),
        _enum("Counter", {each.name: number for number, each in enumerate(COUNTERS)}),
        f"struct Config {{ u32 {', '.join(fields)}; }};",
        f"constexpr u32 size_of(MemoryOp op) {{ return {sizes} 0; }}",
        _member("is_atomic", "MemoryOp", [op for op in MemoryOp if op.is_atomic]),
        _member("is_store", "MemoryOp", [op for op in MemoryOp if op.is_store]),
        _member("is_link", "u32", list(simt.LINK_REGISTERS)),
        _member(
            "describes_launch", "Register", [registers.Register.MEMORY_BASE, *LAUNCH_REGISTERS]
        ),
        _member("takes_texels", "u32", list(matrix.TEXEL_FORMATS)),
        _member("is_texel_size", "u32", list(matrix.TEXEL_COMPONENTS)),
        _member("exists", "Csr", list(csrs.Csr)),
        _member("is_ignored", "Csr", list(csrs.IGNORED)),
        _member("is_writable", "Csr", list(csrs.WRITABLE)),
        _member("needs_fpu", "Csr", list(csrs.FLOAT_CSRS)),
        "struct Encoding { u32 bits; bool scaled, integer, is_signed; "
        "u32 exponent_bits, fraction_bits; Specials specials; };",
        f"constexpr Encoding ENCODINGS[] = {{{', '.join(_encodings())}}};",
        f"struct Parabola {{ i32 {', '.join(special.Parabola._fields)}; }};",
        f"constexpr Parabola PARABOLAS[] = {{{', '.join(parabolas)}}};",
        *("namespace raster {", *_constants(vars(raster)), "}"),
        *("namespace textures {", *_textures(), "}"),
    ]
    return "\n".join(lines) + "\n"


def decoder(isa: InstructionSet) -> str:
    """`decoder.h`: a line for each row of the table."""
    rows = "".join(f"    {_row(each)}  // {each.name!a}\n" for each in isa)
    return f"Decoded decode(const Config& config, u32 word) {{\n{rows}    return {{illegal}};\n}}\n"


def _constants(values: Mapping[str, object]) -> list[str]:
    numbers = ((name, n) for name, n in values.items() if isinstance(n, int))
    return [f"constexpr {'ui'[n < 0]}32 {name} = {n};" for name, n in numbers]


def _textures() -> Iterator[str]:
    yield from _constants(vars(textures))
    for each in textures.Encoding, textures.Shape, textures.Addressing, textures.Source:
        yield _enum(each.__name__, {member.name: member.value for member in each})
    words = (
        f"u32 {', '.join(f'{name} : {bits}' for name, bits in word.items())}, : 0;"
        for word in textures.FIELD_WORDS
    )
    yield f"struct Descriptor {{ {' '.join(words)} }};"
    traits = "bits", "divisor_bits", "is_integer", "is_float", "is_signed"
    rows = (", ".join(f"{getattr(each, x):d}" for x in traits) for each in textures.Encoding)
    yield f"struct Traits {{ u32 {', '.join(traits)}; }};"
    yield f"constexpr Traits TRAITS[] = {{{', '.join(f'{{{each}}}' for each in rows)}}};"
    yield f"constexpr u16 LINEAR_OF_SRGB[] = {{{', '.join(map(str, textures.linear_of_srgb()))}}};"


def _enum(name: str, members: Mapping[str, int]) -> str:
    return f"enum class {name} : u32 {{ {', '.join(f'{k} = {v}' for k, v in members.items())} }};"


def _member(name: str, kind: str, members: list[int]) -> str:
    tests = " || ".join(f"u32(x) == {each:d}" for each in sorted(members))
    return f"constexpr bool {name}({kind} x) {{ return {tests}; }}"


def _encodings() -> Iterator[str]:
    for each in (formats.ENCODINGS[format] for format in sorted(formats.Format)):
        if isinstance(number := each.number, formats.Integer):
            rest = f"true, {number.signed:d}"
        else:
            widths = f"{number.exponent_bits}, {number.fraction_bits}"
            rest = f"false, true, {widths}, Specials::{number.specials.name}"
        yield f"{{{each.bits}, {each.scaled:d}, {rest}}}"


def _row(each: Instruction) -> str:
    tests = [f"(word & {each.mask:#x}) == {each.match:#x}"]
    tests += ["config.fpu"] * each.needs_fpu + ["config.matrix_dim"] * each.needs_matrix_unit
    tests += [f"config.features & {registers.Feature.SFU:d}"] * each.needs_sfu
    tests += [f"config.features & {registers.Feature.FP64:d}"] * each.needs_fp64
    tests += [f"config.features & {registers.Feature.LONG_ATOMICS:d}"] * each.needs_long_atomics
    tests += [f"config.features & {registers.Feature.TEXTURES:d}"] * each.needs_texture_unit
    tests += [f"config.features & {registers.Feature.RASTERISER:d}"] * (each.unit is Unit.RASTER)
    sources = [_register(source) for source in each.sources if source]
    operation = f"execute<{type(each.op).__name__}::{each.op.name}, {len(sources)}>"
    if each.doubles and each.unit is Unit.LOAD_STORE:
        operation = operation.replace("execute", "execute_long")
    if type(each.op) not in UNITS:
        operation = "call_python"
    if unboxed := sum(is_float << n for n, is_float in enumerate(each.unboxed)):
        operation = f"on_floats<{operation}, {unboxed}>"
    fields = {
        "execute": operation,
        "immediate": each.immediate and _field(each.immediate),
        "word": "word",
        "csr": "csr" in each.operands and f"u16({_field(OPERANDS['csr'])})",
        "rounding": "rm" in each.operands and f"u8({_field(OPERANDS['rm'])})",
        "rd": each.destination and _register(each.destination),
        "sources": f"{{{', '.join(sources)}}}",
        "is_control": each.unit is Unit.CONTROL and "true",
        "gives_double": "fd" in each.doubles and "true",
    }
    given = ", ".join(f".{name} = {value}" for name, value in fields.items() if value)
    return f"if ({' && '.join(tests)}) return {{{given}}};"


def _register(register: Register) -> str:
    return f"u8({register.base} + ({_field(register.field)}))"


def _field(field: Field) -> str:
    pieces = (f"(word >> {at} & {(1 << width) - 1}) << {to}" for at, width, to in field.pieces)
    value = " | ".join(pieces)
    return f"sign_extend({value}, {field.width})" if field.signed else value
