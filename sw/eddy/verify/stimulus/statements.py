"""Straight-line code. Each method gives a few instructions.

s0 points to the data, s1 is the thread's number and s8 points to shared memory. s2 to s7 belong to
the enclosing control flow, t5 and t6 are scratch, and the rest hold random values.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from eddy.verify.programs import DATA
from eddy_arch import Config, csrs
from eddy_arch.csrs import Csr
from eddy_arch.isa import OPERANDS, Instruction, InstructionSet
from eddy_arch.memory_map import CONSOLE, EXIT_STATUS, MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import MemoryOp, Unit
from eddy_arch.table import ISA
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

from . import graphics, values

DATA_BYTES = 1 << 15
"""The integers. As many bytes of floats follow, and then the locks."""
LOCK_BYTES = 256
GRAPHICS_AT = 2 * DATA_BYTES + 1024
"""Of `graphics.tables`, which are behind the locks and the matrix unit's scales."""
FRAME_BYTES = 64
INTEGERS = (*(f"a{n}" for n in range(8)), "t1", "t2", "t3", "t4")
_VALID_BITS: dict[int, int] = {Csr.FRM: 0x03, Csr.FCSR: 0x7F}
"""Rounding modes 0 to 3 stay valid when their bits are set or cleared. Only a write may bring 4."""


FOCUS_SHARE = 0.75
"""Of the choices in which a row under focus could be chosen, those in which one is."""


@dataclass(frozen=True)
class Target:
    """The GPU that a program is for, and the rows of its table that it favours."""

    config: Config
    isa: InstructionSet
    focus: Sequence[Instruction]


@cache
def _built(isa: InstructionSet, config: Config) -> list[Instruction]:
    return list(isa.built_for(config))


def _is_atomic(access: Instruction) -> bool:
    return MemoryOp(access.op).is_atomic


class Statements:
    accumulator_bytes = 0

    def __init__(
        self, rng: Random, target: Target, origin: int, bare: bool, shared_bytes: int
    ) -> None:
        self.config = config = target.config
        self.rng, self.target, self.bare, self.shared_bytes = rng, target, bare, shared_bytes
        self.data, self.writable_shared_bytes = MEMORY_BASE + origin + DATA, shared_bytes
        # The fewer the registers, the more hazards.
        count = rng.choice([2, 3, 5, 8, 12])
        self.integers = list(INTEGERS[:count])
        self.floats = [f"f{n}" for n in rng.sample(range(32), count)] if config.fpu else []
        self.doubles: list[str] = []
        if config.has_fp64:
            others = [f"f{n}" for n in range(32) if f"f{n}" not in self.floats]
            self.doubles = rng.sample(others, count)
        self._table = _built(target.isa, config)

    def register(self) -> str:
        return self.rng.choice(self.integers)

    def _operand(self, name: str, is_double: bool = False) -> str | int:
        rng = self.rng
        if name.startswith("x"):
            return "zero" if rng.random() < 0.06 else self.register()
        if name.startswith("f"):
            # Now and then a float is read as a double, or the other way round.
            is_double ^= bool(self.doubles) and rng.random() < 0.08
            return rng.choice(self.doubles if is_double else self.floats)
        if name == "rm":
            return rng.choice(["dyn", "dyn", "rne", "rtz", "rdn", "rup", "rmm"])
        if name == "imm_i":
            return (values.integer(rng) + 2048) % 4096 - 2048
        return (
            rng.getrandbits(20) if name == "imm_u" else OPERANDS[name].extract(rng.getrandbits(32))
        )

    def _line(self, instruction: Instruction, **fixed: str | int) -> str:
        drawn = {
            name: self._operand(name, name in instruction.doubles) for name in instruction.operands
        }
        operands = (fixed.get(name, each) for name, each in drawn.items())
        return f"{instruction.name} {', '.join(map(str, operands))}"

    def _pick(
        self, *units: Unit, where: Callable[[Instruction], bool] = lambda each: True
    ) -> Instruction:
        favoured = [each for each in self.target.focus if each.unit in units and where(each)]
        if favoured and self.rng.random() < FOCUS_SHARE:
            return self.rng.choice(favoured)
        return self.rng.choice([each for each in self._table if each.unit in units and where(each)])

    def choose(self, *texts: str) -> str:
        """One of several pieces of code, favouring those that have a row under focus."""
        names = {each.name for each in self.target.focus}
        favoured = [text for text in texts if names.intersection(text.split())]
        return self.rng.choice(favoured or texts)

    def _pick_access(self, atomic: bool) -> Instruction:
        return self._pick(Unit.LOAD_STORE, where=lambda each: _is_atomic(each) == atomic)

    def alu(self) -> str:
        return self._line(self._pick(Unit.ALU))

    def math(self) -> str:
        return self._line(self._pick(Unit.MULTIPLY, Unit.FPU))

    def divide(self) -> str:
        return self._line(self._pick(Unit.DIVIDE))

    def special(self) -> str:
        """Several in a row, so that they meet in the unit. A new value keeps them from NaN."""
        if not self.config.has_sfu:
            return self.math()
        lines = (self._line(self._pick(Unit.SFU)) for _ in range(self.rng.randint(1, 4)))
        return "\n".join([self.fresh(self.rng.choice(self.floats)), *lines])

    def double(self) -> str:
        """Several in a row, so that they meet in the units."""
        units = Unit.DOUBLE, Unit.WIDEN
        lines = (self._line(self._pick(*units)) for _ in range(self.rng.randint(1, 4)))
        return "\n".join([self.fresh(self.rng.choice(self.doubles)), *lines])

    def _from_table(self, load: str, register: str, at: int) -> str:
        """One of `graphics.WORDS`. Neighbouring threads get the same, the next, or a far one."""
        rng, start = self.rng, self.data + GRAPHICS_AT + at
        stride, first = rng.choice([0, 1, 1, 37]), rng.randrange(graphics.WORDS)
        return f"""li t5, {stride}; mul t5, t5, s1; addi t5, t5, {first}
            andi t5, t5, {graphics.WORDS - 1}; li t6, {start}; sh2add t5, t5, t6
            {load} {register}, 0(t5)"""

    def texture(self) -> str:
        """Several lookups in a row. What each reads has been set here, by the same lanes."""
        rng, lines = self.rng, []
        for _ in range(rng.randint(1, 3)):
            lookup = self._pick(Unit.TEXTURE, where=lambda each: "xs1" in each.operands)
            fetches = "xs2" in lookup.operands
            at = graphics.INDICES_AT if fetches else graphics.COORDINATES_AT
            third, detail = rng.sample(self.floats, 2)
            lines += [
                self._from_table("flw", third, rng.choice([at, graphics.INDICES_AT])),
                self._from_table("flw", detail, at),
                self._line(ISA["tex.set"], fs1=third, fs2=detail),
            ]
            s, t = rng.sample(self.integers if fetches else self.floats, 2)
            lines += [self._from_table("lw" if fetches else "flw", each, at) for each in (s, t)]
            # Now and then the lanes have different textures.
            first = (
                self.data
                + GRAPHICS_AT
                + DESCRIPTOR_ALIGNMENT * rng.randrange(graphics.TEXTURES - 3)
            )
            lines += [
                f"andi t5, s1, {rng.choice([0, 0, 0, 1, 3])}; slli t5, t5, 6",
                f"li t6, {first}; add t5, t5, t6",
                self._line(lookup, xs1="t5", xs2=s, xs3=t, fs2=s, fs3=t),
            ]
            reads = (self._pick(Unit.TEXTURE, where=lambda x: x.operands == ("fd",)) for _ in "gba")
            lines += [self._line(each) for each in reads][: rng.randrange(4)]
        return "\n".join(lines)

    def raster(self) -> str:
        rng = self.rng
        triangle = graphics.TRIANGLES_AT + graphics.TRIANGLE_BYTES * rng.randrange(
            graphics.TRIANGLES
        )
        x, y = rng.sample(self.integers, 2)
        lines = [
            f"csrr t5, lane_id; andi t5, t5, 3; li t6, {self.data + GRAPHICS_AT + triangle}",
            f"sh2add t5, t5, t6; lw {x}, 0(t5); lw {y}, 16(t5); lw t5, 32(t5)",
            self._line(ISA["rast.begin"], xs1=x, xs2=y, xs3="t5"),
        ]
        takes = (self._pick(Unit.RASTER, where=lambda x: x.operands == ("xd",)) for _ in range(12))
        return "\n".join([*lines, *map(self._line, takes)][: rng.randint(3, 15)])

    def fresh(self, register: str | None = None) -> str:
        """Arithmetic soon turns every value into zero or NaN, so this loads a new one."""
        register = register or self.rng.choice(self.integers + self.floats)
        if register in self.doubles:  # Two floats make a double with as many corners.
            base = DATA_BYTES + 8 * self.rng.randrange(DATA_BYTES // 16)
            place = f"li t5, {DATA_BYTES // 16 - 1}; and t5, t5, s1; sh3add t5, t5, s0"
            return f"{place}; li t6, {base}; add t5, t5, t6; fld {register}, 0(t5)"
        load, base = ("flw", DATA_BYTES) if register in self.floats else ("lw", 0)
        base += 4 * (index := self.rng.randrange(DATA_BYTES // 8))
        if index % 5 == 0:  # The same word for every thread, which makes the register uniform.
            return f"li t5, {base}; add t5, t5, s0; {load} {register}, 0(t5)"
        return f"li t5, {base}; add t5, t5, s0; sh2add t5, s1, t5; {load} {register}, 0(t5)"

    def cross_lane(self) -> str:
        rng, lanes = self.rng, self.config.lanes
        instruction = self._pick(Unit.CROSS_LANE)
        if "xs2" not in instruction.operands or rng.random() < 0.3:
            return self._line(instruction)
        segment = rng.choice([0, -(1 << rng.randrange(4)) % 64])
        control = rng.randrange(lanes + 1) | rng.choice([0, lanes - 1, 63]) << 6 | segment << 12
        return f"li t5, {control}; {self._line(instruction, xs2='t5')}"

    def csr(self) -> str:
        rng, built = self.rng, csrs.built_for(self.config)
        if rng.random() < 0.5:
            return f"csrr {self._operand('xd')}, {rng.choice(sorted(built)).value}"
        number = rng.choice([*sorted(built & csrs.WRITABLE) * 3, rng.choice(sorted(csrs.IGNORED))])
        valid = _VALID_BITS.get(number, -1)
        instruction = self._pick(Unit.CSR)
        line = self._line(instruction, csr=int(number), xs1="t5", uimm=rng.getrandbits(5) & valid)
        if number == Csr.FRM and rng.random() < 0.2:
            line = f"csrrwi zero, frm, 4; {self.math()}; csrrw zero, frm, t5"
        return f"andi t5, {self.register()}, {valid}; {line}"

    def _index(self, span: int, size: int) -> str:
        """Puts in t5 a multiple of `size` below `span`, a power of two."""
        rng = self.rng
        # A thread's number times a power of two makes rows, bank conflicts and evictions.
        source = rng.choice(["s1", "s1", "zero", self.register()])
        shift = rng.choice([0, 1, 2, 2, 2, rng.randrange(14)])
        span = min(span, rng.choice([8, 64, 512, span, span]))
        start = rng.choice([0, rng.randrange(2048)])
        return f"""slli t5, {source}, {shift}; addi t5, t5, {start}
            li t6, {span - size}; and t5, t5, t6"""

    def pointer(self, size: int, in_stack: bool = True) -> str:
        """Puts a valid pointer in t5."""
        rng = self.rng
        spans = {"s0": 2 * DATA_BYTES, **({"sp": FRAME_BYTES} if in_stack else {})}
        if self.shared_bytes:
            spans["s8"] = 1 << self.writable_shared_bytes.bit_length() - 1
        one, other = (rng.choice([*spans, "s0"]) for _ in range(2))
        if rng.random() < 0.85:
            return f"{self._index(spans[one], size)}; add t5, t5, {one}"
        # The lanes of one instruction go to different spaces.
        odd = f"andi t6, {self.register()}, 1"
        return f"""{self._index(min(spans[one], spans[other]), size)}
            {odd}; czero.eqz t6, {one}, t6; add t5, t5, t6
            {odd}; czero.nez t6, {other}, t6; add t5, t5, t6"""

    def _accesses(self, atomic: bool) -> str:
        """Several in a row through one pointer, with nothing between them to hide a race."""
        kinds = [
            atomic,
            *(atomic and self.rng.random() < 0.5 for _ in range(self.rng.randrange(4))),
        ]
        chosen = [self._pick_access(kind) for kind in kinds]
        self.rng.shuffle(chosen)
        size = max(each.access_bytes for each in chosen)
        offset = 0 if atomic else self.rng.randrange(-2000, 2000)
        in_stack = not any(each.needs_long_atomics for each in chosen)
        lines = [self.pointer(size, in_stack), f"addi t5, t5, {-offset}"]
        for each in chosen:
            within = offset + self.rng.randrange(0, size, each.access_bytes)
            lines.append(self._line(each, xs1="t5", imm_i=within, imm_s=within))
        return "\n".join(lines)

    def access(self) -> str:
        return self._accesses(atomic=False)

    def atomic(self) -> str:
        return self._accesses(atomic=True)

    def compare_and_swap(self) -> str:
        """A random expectation would never be met."""
        if self.config.has_long_atomics and self.rng.getrandbits(1):
            old, new = self.rng.choices(self.doubles, k=2)
            # Some lanes change one word, so that only the other one is as expected.
            spoil = self.rng.choice(["", "sw s1, 0(t5)", "sw s1, 4(t5)"])
            return (
                f"{self.pointer(8, False)}; fld {old}, 0(t5); {spoil}; amocas.l {old}, {new}, (t5)"
            )
        old = self.register()
        return f"{self.pointer(4)}; lw {old}, 0(t5); amocas.w {old}, {self.register()}, (t5)"

    def flood(self) -> str:
        """More results than the register file can take: a load's lanes may each come alone."""
        loads = ["lw zero, 0(t5)"] * self.rng.randint(1, 12)
        sums = [f"add {each}, {each}, s1" for each in INTEGERS]
        return "\n".join([self.pointer(4), *loads, *sums])

    def io(self) -> str:
        if not self.bare:
            return self.access()
        address = self.rng.choice([EXIT_STATUS, *self.rng.sample(CONSOLE[:32:4], 2), 0x700])
        plain = self._pick(Unit.LOAD_STORE, where=lambda x: not (_is_atomic(x) or x.doubles))
        line = self._line(plain, xs1="t5", imm_i=address, imm_s=address)
        return f"andi t5, s1, {self.rng.choice([0, 0x1C])}; {line}"

    def trap(self) -> str:
        return self.choose("ebreak", "ecall")

    def fault(self) -> str:
        """Code that faults, or nearly does, in some lanes."""
        rng, config = self.rng, self.config
        edge = rng.choice(
            [
                *(0, 0x3C, 0x10000, MEMORY_BASE - 4, MEMORY_BASE + config.heap_bytes),
                *(SHARED_BASE - config.stack_area_bytes - 4, SHARED_BASE + self.shared_bytes),
            ]
        )
        access = self._line(self._pick(Unit.LOAD_STORE), xs1="t5", imm_i=0, imm_s=0)
        some = f"andi t6, {self.register()}, {rng.choice([1, 2, 3])}"
        options = [
            f"{self.pointer(4)}; {some}; add t5, t5, t6; {access}",
            f"li t5, {edge % 2**32}; {some}; czero.eqz t5, t5, t6; czero.nez t6, s0, t6\n"
            f"add t5, t5, t6; {access}",
            f"li t5, {rng.choice([0, MEMORY_BASE + 2, MEMORY_BASE + config.memory_bytes])}\n"
            "jalr ra, 0(t5)",
            f"andi t6, {self.register()}, 2; auipc t5, 0; add t5, t5, t6; jalr zero, 12(t5)",
            "li t5, 2; wspawn t5, t5",
            f"beq {self.register()}, {self.register()}, 6",
            f"li t5, {rng.choice([config.stack_bytes - FRAME_BYTES, -FRAME_BYTES - 4])}\n"
            f"{some}; czero.eqz t5, t5, t6; sub sp, sp, t5; add sp, sp, t5",
            f"csrrw zero, {rng.choice([Csr.LANE_ID.value, Csr.MCYCLE.value, 0x7C0])}, zero",
            f".word {self._illegal_word():#x}",
            self.trap(),
        ]
        if config.fpu:
            options.append(f"csrrw zero, frm, {self.register()}; fadd.s f0, f1, f2, dyn")
            options.append(f".word {ISA['frcp.s'].match:#x}")  # Illegal without the unit.
            options.append(f"fsqrt.s f0, f1, {rng.choice([5, 6])}")
            options.append(f".word {ISA['fadd.d'].match:#x}")  # Illegal without `fp64`.
        for name, is_built in ("tex.g", config.has_textures), ("rast.left", config.has_rasteriser):
            options += [] if is_built else [f".word {ISA[name].match:#x}"]
        if config.has_fp64:
            options += [f"{self.pointer(4)}; fld f0, 0(t5)", f"fsd f0, {EXIT_STATUS}(zero)"]
            options.append(f"csrrw zero, frm, {self.register()}; fcvt.s.d f0, f1, dyn")
        if config.has_long_atomics:
            options.append("amoadd.l f0, f1, (sp)")
        return rng.choice(options)

    def _illegal_word(self) -> int:
        """A bit or two away from an instruction, where a lax decoder would be."""
        while True:
            instruction = self.rng.choice(list(ISA))
            word = instruction.match ^ 1 << self.rng.randrange(32) ^ 1 << self.rng.randrange(32)
            if not self.target.isa.find(word):
                return word
