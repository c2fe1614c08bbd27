"""A directed test of one row of the instruction table, which needs nothing but the row.

Each thread takes a row of operands from a table, and gives it to every form of the instruction:
each immediate and rounding mode. A second, smaller table goes through the ways to name registers.

s0 points to the thread's operands, s1 is its number, and s2 counts the tiles that are left. s3 and
s4 point to 8 bytes of its own, in device and in shared memory. s5 is thread 0's s0.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, product

from eddy_arch import Config
from eddy_arch.isa import FLOAT_BASE, IMMEDIATES, Instruction, InstructionSet, Register
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.operations import MemoryOp, Unit

from ..programs import DATA
from . import corners
from .case import Case, Statement, tile_rows
from .corners import Kind, Row
from .focus import kind_of
from .generator import generate

ROUNDINGS = "rne", "rtz", "rdn", "rup", "rmm"
FOCUSED_PROGRAMS = 3
"""For a row whose operands are no numbers, but masks, labels, levels or descriptors."""
_MOST_SEEDS = 100
_MOST_ROWS = 16_384
"""Of one launch, so that its table fits in the smallest memory."""
_NEAR_STATEMENTS = 100
"""A branch reaches back over so many."""
_OWN_BYTES = 8
_RESULT = 3
"""Source n is in an, or in fn. The result is in the register after those."""


def sweep(
    config: Config, isa: InstructionSet, instruction: Instruction, brief: bool = False
) -> list[Case]:
    """A `brief` one has each mix of classes of operands, and little more."""
    is_branch = "imm_b" in instruction.operands
    others = Unit.CONTROL, Unit.MATRIX, Unit.ACCUMULATOR, Unit.TEXTURE, Unit.RASTER
    if instruction.unit in others and not is_branch:
        only, focus = [kind_of(instruction), "alu"], [instruction]
        cases = (generate(config, seed, only, isa=isa, focus=focus) for seed in range(_MOST_SEEDS))
        having = (
            each for each in cases if instruction.name in each.source.replace(";", " ").split()
        )
        return list(islice(having, FOCUSED_PROGRAMS))
    return list(_Sweep(config, isa, instruction).cases(brief))


def _name(register: Register, number: int) -> str:
    return f"{'f' if register.base == FLOAT_BASE else 'a'}{number}"


class _Sweep:
    def __init__(self, config: Config, isa: InstructionSet, instruction: Instruction) -> None:
        self._config, self._isa, self._instruction = config, isa, instruction
        self._column_bytes = 4 * tile_rows(config)
        roles = "s1", "s2", "d" if instruction.reads_rd else "s3"
        pairs = zip(roles, instruction.sources, strict=True)
        self._sources = {role: register for role, register in pairs if register}
        if instruction.unit is Unit.LOAD_STORE:
            # In place of the pointer, the table has what memory holds.
            held = self._sources.get("s2") or instruction.destination
            self._sources["s1"] = held or self._sources["s1"]
        elif instruction.unit is Unit.CSR:
            self._sources = {"csr": Register(IMMEDIATES["uimm"], 0), **self._sources}
        self._kinds = [self._kind(each) for each in self._sources.values()]
        self._labels = count()

    def cases(self, brief: bool) -> Iterator[Case]:
        unit, kinds = self._instruction.unit, self._kinds
        if unit is Unit.LOAD_STORE:
            rows = corners.few_rows(kinds) if kinds[1:] else [(n,) for n in kinds[0].corners]
            yield self._case(rows, self._accesses())
        elif unit is Unit.CSR:
            yield self._case(corners.few_rows(kinds), self._exchanges())
        elif brief:
            yield self._case(corners.few_rows(kinds), [self._line(**next(self._forms()))])
        else:
            forms = list(self._forms())
            is_large = len(kinds) > 1 and len(forms) > len(ROUNDINGS)
            rows = corners.few_rows(kinds) if is_large else corners.rows_for(kinds)
            for first in range(0, len(rows), _MOST_ROWS):
                lines = (self._line(**form) for form in forms)
                yield self._case(rows[first : first + _MOST_ROWS], lines)
            if kinds:
                yield self._case(corners.few_rows(kinds[:2]), self._namings(forms[-1]))

    def _kind(self, register: Register) -> Kind:
        if register.is_double:
            return corners.DOUBLE
        if self._instruction.unit is Unit.ALU:  # Where the table puts any new operation.
            return corners.ANYTHING
        return corners.SINGLE if register.base == FLOAT_BASE else corners.INTEGER

    def _case(self, rows: Sequence[Row], lines: Iterable[str]) -> Case:
        threads, table = tile_rows(self._config), tuple(map(self._words, rows))
        loads = [self._load(role) for role in self._sources]
        step, statements = self._column_bytes * len(table[0]), tuple(map(Statement, lines))
        is_near = len(statements) <= _NEAR_STATEMENTS
        again = "bnez s2, next" if is_near else "beqz s2, done; j next\ndone:"
        return Case(
            config=self._config,
            isa=self._isa,
            seed=0,
            prologue=f"""li s5, {MEMORY_BASE + DATA}; csrr s1, thread_x; lw s2, 0(s5)
                sh3add s3, s1, s5; addi s3, s3, -{_OWN_BYTES * threads}
                csrr s4, shared_base; sh3add s4, s1, s4
                addi s5, s5, {self._column_bytes}; sh2add s0, s1, s5
                next: {"; ".join(loads)}""",
            statements=statements,
            epilogue=f"addi s0, s0, {step}; addi s2, s2, -1; {again}",
            grid=(1, 1, 1),
            block=(threads, 1, 1),
            shared_bytes=max(16, _OWN_BYTES * threads),
            table=table,
        )

    def _words(self, row: Row) -> Row:
        """A row that is short repeats its first operand. The table is never without a column."""
        values = zip((*row, *row[:1]), self._kinds, strict=False)
        words = (value >> at for value, kind in values for at in range(0, kind.bits, 32))
        return tuple(word % corners.WORD for word in words) or (0,)

    def _register(self, role: str) -> str:
        return _name(self._sources[role], list(self._sources).index(role))

    def _load(self, role: str, target: str | None = None, pointer: str = "s0") -> str:
        source, target = self._sources[role], target or self._register(role)
        before = self._kinds[: list(self._sources).index(role)]
        at = self._column_bytes * sum(kind.bits // 32 for kind in before)
        if source.is_double:
            halves = f"lw t5, {at}({pointer}); lw t6, {at + self._column_bytes}({pointer})"
            return f"{halves}; fmvp.d.x {target}, t5, t6"
        return f"{'flw' if source.base == FLOAT_BASE else 'lw'} {target}, {at}({pointer})"

    def _forms(self) -> Iterator[dict[str, str | int]]:
        """Each choice of the operands that are no registers."""
        names = [name for name in self._instruction.operands if name[0] not in "xf"]
        if self._instruction.unit is Unit.CONTROL:
            names = []
        choices: list[Sequence[str | int]] = [
            ROUNDINGS if name == "rm" else corners.immediates(name) for name in names
        ]
        return (dict(zip(names, chosen, strict=True)) for chosen in product(*choices))

    def _line(self, **given: str | int) -> str:
        """`given` replaces operands, of which a register goes by its role: `d`, `s1` and so on."""
        instruction, before, after = self._instruction, "", ""
        operands: dict[str, str | int] = {role: self._register(role) for role in self._sources}
        if instruction.destination:
            operands["d"] = _name(instruction.destination, _RESULT)
        if instruction.unit is Unit.CONTROL:
            operands["imm_b"] = label = f"taken{next(self._labels)}"
            after = f"; addi a{_RESULT}, s1, 1\n{label}:"
        operands |= given
        if instruction.reads_rd:
            before = f"{self._load('d', str(operands['d']))}; "
        words = (operands[name[1:] if name[0] in "xf" else name] for name in instruction.operands)
        return f"{before}{instruction.name} {', '.join(map(str, words))}{after}"

    def _namings(self, form: dict[str, str | int]) -> Iterator[str]:
        """A source that is the destination, or another source, or x0. Some lanes; equal lanes."""
        result, roles = self._instruction.destination, [r for r in self._sources if r != "d"]
        for role in roles:
            source = self._sources[role]
            if result and result.base == source.base:
                both = _name(result, _RESULT)
                yield f"{self._load(role, both)}; {self._line(**form, **{role: both})}"
            for other in roles[: roles.index(role)]:
                if self._sources[other].base == source.base:
                    yield self._line(**form, **{role: self._register(other)})
            if source.base != FLOAT_BASE:
                yield self._line(**form, **{role: "zero"})
        if result and result.base != FLOAT_BASE:
            yield self._line(**form, d="zero")
        for branch in ("beqz", "bnez"):
            label = f"skip{next(self._labels)}"
            fork = f"andi t5, s2, 3; and t5, t5, s1; {branch} t5, {label}"
            yield f"{fork}; {self._line(**form)}\n{label}:"
        step = self._column_bytes * sum(kind.bits // 32 for kind in self._kinds)
        shared = "; ".join(self._load(role, pointer="s5") for role in self._sources)
        yield f"{shared}; {self._line(**form)}; addi s5, s5, {step}"

    def _accesses(self) -> Iterator[str]:
        """In both memories, at each place in the thread's bytes, with offsets of both signs."""
        instruction, held = self._instruction, self._register("s1")
        source, size = self._sources["s1"], instruction.access_bytes
        store = "fsd" if source.is_double else "fsw" if source.base == FLOAT_BASE else "sw"
        offsets = [0] if MemoryOp(instruction.op).is_atomic else [0, 2047, -2048, 0x555]
        for pointer, (within, offset) in product(
            ("s3", "s4"), product(range(0, max(size, 4), size), offsets)
        ):
            lines = [f"{store} {held}, 0({pointer})", f"li s6, {within - offset}"]
            lines.append(f"add s6, s6, {pointer}")
            lines += ["lr.w t5, (s6)"] * (instruction.op is MemoryOp.SC)
            lines.append(self._line(s1="s6", imm_i=offset, imm_s=offset))
            yield "; ".join([*lines, f"lw t5, 0({pointer})"])

    def _exchanges(self) -> Iterator[str]:
        immediates = corners.immediates("uimm") if self._instruction.immediate else [0]
        for number in ("mscratch", *["fflags"] * self._config.fpu):
            for value in immediates:
                line = self._line(csr=number, uimm=value)
                yield f"csrrw zero, {number}, {self._register('csr')}; {line}; csrr t5, {number}"
