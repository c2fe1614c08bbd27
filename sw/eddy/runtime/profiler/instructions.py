"""What the recorder needs to know of one instruction of the program."""

from collections import Counter
from dataclasses import dataclass, field

from eddy_arch.disassemble import disassemble
from eddy_arch.operations import (
    AccumulatorOp,
    ControlOp,
    DivideOp,
    DoubleOp,
    FpuOp,
    MatrixOp,
    MemoryOp,
    SfuOp,
    Unit,
)

from .recording import Event, Site
from .subject import Subject

_FLOPS: dict[tuple[Unit, int], int] = {
    **dict.fromkeys(((Unit.FPU, op) for op in (FpuOp.ADD, FpuOp.SUB, FpuOp.MUL)), 1),
    **{(Unit.FPU, op): 2 for op in (FpuOp.MADD, FpuOp.MSUB, FpuOp.NMADD, FpuOp.NMSUB)},
    **dict.fromkeys(((Unit.DIVIDE, op) for op in (DivideOp.FDIV, DivideOp.FSQRT)), 1),
    **dict.fromkeys(((Unit.SFU, op) for op in SfuOp), 1),
    **{(Unit.DOUBLE, DoubleOp[name]): 1 for name in ("ADD", "SUB", "MUL", "DIV", "SQRT")},
    **{(Unit.DOUBLE, DoubleOp[name]): 2 for name in ("MADD", "MSUB", "NMADD", "NMSUB")},
}
_KINDS = {
    Unit.CONTROL: "branch",
    Unit.DIVIDE: "divide",
    Unit.LOAD_STORE: "memory",
    Unit.MATRIX: "matrix",
    Unit.TEXTURE: "texture",
    Unit.RASTER: "raster",
}
_ALU_UNITS = (Unit.ALU, Unit.CSR, Unit.CROSS_LANE, Unit.CONTROL, Unit.MATRIX, Unit.ACCUMULATOR)
_PIPES = {**dict.fromkeys(_ALU_UNITS, "ALU"), Unit.LOAD_STORE: "load-store unit"}
"""Every other unit is in the FPU's pipe."""


@dataclass(slots=True)
class Code:
    site: Site
    has_line: bool
    rd: int | None = None
    sources: tuple[int, ...] = ()
    immediate: int = 0
    size: int = 0
    flops: int = 0
    stores: bool = False
    is_matrix: bool = False
    gathers: bool = False
    """Whether it reads its warp's other beats before it executes, as a shuffle does."""
    delay: float = 0
    fetch_delay: float = 0
    callers: Counter[int] = field(default_factory=Counter)

    def finish(self) -> None:
        """Leaves what was tallied here in the `site`."""
        self.site.delay, self.site.fetch_delay = round(self.delay), round(self.fetch_delay)
        self.site.caller = next((pc for pc, _ in self.callers.most_common(1)), None)


@dataclass(slots=True)
class Execution:
    """One issue of an instruction. Its lanes waited for the memory system during `queued`."""

    code: Code
    event: Event
    queued: range = range(0)


def decode(subject: Subject, pc: int) -> Code:
    word, has_line = subject.word_at(pc), bool(subject.image.place_of(pc))
    site = Site(pc, disassemble(word, pc, subject.isa))
    if not (instruction := subject.isa.find(word)):
        return Code(site, has_line)
    op, rd, immediate = instruction.op, instruction.destination, instruction.immediate
    site.unit = instruction.unit.name.lower()
    site.kind = _KINDS.get(instruction.unit, site.kind)
    site.pipe = _PIPES.get(instruction.unit, "FPU")
    if op is ControlOp.SYNC_BLOCK or op is ControlOp.BAR:
        site.kind = "barrier"
    elif isinstance(op, MemoryOp) and op.is_atomic:
        site.kind = "atomic"
    return Code(
        site,
        has_line,
        rd.base + rd.field.extract(word) if rd else None,
        tuple(rs.base + rs.field.extract(word) for rs in instruction.sources if rs),
        immediate.extract(word) if immediate else 0,
        instruction.access_bytes if isinstance(op, MemoryOp) else 0,
        _FLOPS.get((instruction.unit, op), 0),
        isinstance(op, MemoryOp) and op.is_store,
        isinstance(op, MatrixOp | AccumulatorOp),
        instruction.unit is Unit.CROSS_LANE,
    )
