"""Decode: the instruction table as logic."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config, csrs
from eddy_arch.isa import (
    FLOAT_BASE,
    IMMEDIATES,
    OPERANDS,
    RD,
    Instruction,
    InstructionSet,
    Register,
)
from eddy_arch.operations import MemoryOp, RasterOp, Unit

from ..execute.unit import ExecutionUnit
from ..lib import sets
from ..lib.words import registered
from ..ports import payloads
from ..ports.fields import extract, pattern, writes_csr
from ..ports.layouts import pulses
from ..ports.payloads import FORM, Pipe, RegisterKind

OPCODE_BITS = 7
SKIPS_X0 = (Unit.ALU, Unit.CROSS_LANE, Unit.CONTROL)
"""Units whose result is nothing but a value, and so is dropped if it goes to x0."""


def _kind(register: Register | None) -> RegisterKind:
    if register is None:
        return RegisterKind.NONE
    return RegisterKind.FLOAT if register.base == FLOAT_BASE else RegisterKind.INTEGER


def _set_of(members: Iterable[bool]) -> int:
    return sum(member << index for index, member in enumerate(members))


def _is_lanewise(instruction: Instruction) -> bool:
    """Stores and atomics act once for each lane, and the others here tell lanes apart."""
    if isinstance(op := instruction.op, MemoryOp):
        return not (op.is_store or op.is_atomic)
    apart = Unit.CROSS_LANE, Unit.ACCUMULATOR, Unit.TEXTURE, Unit.RASTER
    return instruction.unit not in apart or op is RasterOp.LEFT


def _form(
    instruction: Instruction, units: Sequence[type[ExecutionUnit]], has_fp64: bool
) -> data.Const:
    owners = [index for index, unit in enumerate(units) if type(instruction.op) in unit.operations]
    pipe = Pipe.LOAD_STORE if instruction.unit is Unit.LOAD_STORE else Pipe.ALU
    places = [place for place, name in enumerate(IMMEDIATES, 1) if name in instruction.operands]
    # A third source that is rd is covered by the destination.
    sources = [*instruction.sources[:2], None if instruction.reads_rd else instruction.sources[2]]
    return FORM.const(
        {
            "legal": 1,
            "unit": instruction.unit,
            "op": int(instruction.op),
            "pipe": Pipe.FPU if owners else pipe,
            "fpu_unit": owners[0] if owners else 0,
            "lanewise": _is_lanewise(instruction),
            "destination": _kind(instruction.destination),
            "sources": [_kind(each) for each in sources],
            "reads_rd": instruction.reads_rd,
            "gives_double": "fd" in instruction.doubles,
            "doubles": _set_of(bool(each and each.is_double) for each in instruction.sources),
            "unboxed": _set_of(instruction.unboxed) * has_fp64,
            "rounds": "rm" in instruction.operands,
            "immediate": places[0] if places else 0,
        }
    )


class Decode(wiring.Component):
    """Finds an instruction's row of the table. Latency is one cycle.

    A word that is in no row, or misuses a CSR, goes on with `form.legal` clear. It faults only if
    it executes.
    """

    fetched: stream.Interface
    decoded: stream.Interface

    def __init__(
        self, config: Config, isa: InstructionSet, units: Sequence[type[ExecutionUnit]]
    ) -> None:
        self._isa, self._units, self._csrs = isa, units, csrs.built_for(config)
        self._has_fp64 = config.has_fp64
        instructions = pulses(payloads.instruction(config))
        super().__init__({"fetched": In(instructions), "decoded": Out(instructions)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        word, form = self.fetched.p.word, Signal(FORM)

        by_opcode = defaultdict(list)
        for instruction in self._isa:
            by_opcode[pattern(instruction.match, instruction.mask)[-OPCODE_BITS:]].append(
                instruction
            )
        # Encodings do not overlap, so the rows are joined with no priority among them.
        with m.Switch(word[:OPCODE_BITS]):
            for opcode, instructions in by_opcode.items():
                rows = [
                    sets.when(
                        word.matches(pattern(each.match, each.mask)),
                        _form(each, self._units, self._has_fp64).as_value(),
                    )
                    for each in instructions
                ]
                with m.Case(opcode):
                    m.d.comb += form.eq(sets.union(rows))

        to_x0 = (form.destination == RegisterKind.INTEGER) & (extract(word, RD) == 0)
        dropped = to_x0 & form.unit.matches(*SKIPS_X0)
        decoded = Signal.like(self.decoded.p)
        m.d.sync += self.decoded.valid.eq(self.fetched.valid)
        m.d.comb += [
            self.decoded.p.eq(registered(m, decoded)),
            decoded.eq(self.fetched.p),
            decoded.form.eq(form),
            decoded.has_result.eq((form.destination != RegisterKind.NONE) & ~dropped),
        ]

        number = extract(word, OPERANDS["csr"])
        readable = number.matches(*sorted(self._csrs - csrs.WRITABLE))
        writable = number.matches(*sorted(self._csrs & csrs.WRITABLE | csrs.IGNORED))
        with m.If(form.unit == Unit.CSR):
            allowed = writable | readable & ~writes_csr(word, form)
            shared = ~number.matches(*sorted(csrs.PER_THREAD)) & ~writes_csr(word, form)
            m.d.comb += [decoded.form.legal.eq(allowed), decoded.form.lanewise.eq(shared)]
        return m
