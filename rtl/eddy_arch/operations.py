"""What instructions do: the execution units, and the operations of each."""

from enum import Enum, IntEnum, auto

OPERATION_BITS = 6


class Unit(Enum):
    """Where an instruction executes."""

    ALU = 0
    CSR = 1
    CROSS_LANE = 2
    CONTROL = 3
    MULTIPLY = 4
    FPU = 5
    DIVIDE = 6
    LOAD_STORE = 7
    MATRIX = 8
    ACCUMULATOR = 9
    SFU = 10
    DOUBLE = 11
    WIDEN = 12
    TEXTURE = 13
    RASTER = 14


class AluOp(IntEnum):
    """Integer operations on `a` (rs1) and `b` (rs2, or the immediate)."""

    ADD = auto()
    SUB = auto()
    SLL = auto()
    SLT = auto()
    SLTU = auto()
    XOR = auto()
    SRL = auto()
    SRA = auto()
    OR = auto()
    AND = auto()
    LUI = auto()
    AUIPC = auto()
    NOP = auto()
    SH1ADD = auto()
    SH2ADD = auto()
    SH3ADD = auto()
    ANDN = auto()
    ORN = auto()
    XNOR = auto()
    CLZ = auto()
    CTZ = auto()
    CPOP = auto()
    MAX = auto()
    MAXU = auto()
    MIN = auto()
    MINU = auto()
    SEXT_B = auto()
    SEXT_H = auto()
    ZEXT_H = auto()
    ROL = auto()
    ROR = auto()
    ORC_B = auto()
    REV8 = auto()
    CZERO_EQZ = auto()
    CZERO_NEZ = auto()


class CsrOp(IntEnum):
    WRITE = auto()
    SET = auto()
    CLEAR = auto()


class CrossLaneOp(IntEnum):
    VOTE_ALL = auto()
    VOTE_ANY = auto()
    VOTE_UNIFORM = auto()
    VOTE_BALLOT = auto()
    SHUFFLE_UP = auto()
    SHUFFLE_DOWN = auto()
    SHUFFLE_BUTTERFLY = auto()
    SHUFFLE_INDEX = auto()


class ControlOp(IntEnum):
    """Operations that can change a warp's PC or mask, or make it wait."""

    BEQ = auto()
    BNE = auto()
    BLT = auto()
    BGE = auto()
    BLTU = auto()
    BGEU = auto()
    JAL = auto()
    JALR = auto()
    TRAP = auto()
    TMC = auto()
    WSPAWN = auto()
    SPLIT = auto()
    JOIN = auto()
    BAR = auto()
    PRED = auto()
    PRED_NOT = auto()
    SYNC_BLOCK = auto()
    SYNC_WARP = auto()


class MultiplyOp(IntEnum):
    MUL = auto()
    MULH = auto()
    MULHSU = auto()
    MULHU = auto()


class FpuOp(IntEnum):
    """Floating-point operations of fixed latency. A half is NaN-boxed in its register."""

    ADD = auto()
    SUB = auto()
    MUL = auto()
    MADD = auto()
    MSUB = auto()
    NMSUB = auto()
    NMADD = auto()
    SGNJ = auto()
    SGNJN = auto()
    SGNJX = auto()
    MIN = auto()
    MAX = auto()
    EQ = auto()
    LT = auto()
    LE = auto()
    CLASS = auto()
    MOVE = auto()
    TO_INT = auto()
    TO_UINT = auto()
    FROM_INT = auto()
    FROM_UINT = auto()
    TO_HALF = auto()
    FROM_HALF = auto()
    BOX_HALF = auto()
    UNBOX_HALF = auto()


class DivideOp(IntEnum):
    DIV = auto()
    DIVU = auto()
    REM = auto()
    REMU = auto()
    FDIV = auto()
    FSQRT = auto()


class SfuOp(IntEnum):
    """Approximate functions of one float: see `special`. Angles are in half turns."""

    RCP = auto()
    RSQRT = auto()
    EXP2 = auto()
    LOG2 = auto()
    SINPI = auto()
    COSPI = auto()


class DoubleOp(IntEnum):
    """Arithmetic on doubles. One that floats have too has the same number."""

    ADD = FpuOp.ADD.value
    SUB = FpuOp.SUB.value
    MUL = FpuOp.MUL.value
    MADD = FpuOp.MADD.value
    MSUB = FpuOp.MSUB.value
    NMSUB = FpuOp.NMSUB.value
    NMADD = FpuOp.NMADD.value
    SGNJ = FpuOp.SGNJ.value
    SGNJN = FpuOp.SGNJN.value
    SGNJX = FpuOp.SGNJX.value
    MIN = FpuOp.MIN.value
    MAX = FpuOp.MAX.value
    EQ = FpuOp.EQ.value
    LT = FpuOp.LT.value
    LE = FpuOp.LE.value
    CLASS = FpuOp.CLASS.value
    TO_INT = FpuOp.TO_INT.value
    TO_UINT = FpuOp.TO_UINT.value
    TO_HALF = FpuOp.TO_HALF.value
    TO_SINGLE = auto()
    DIV = auto()
    SQRT = auto()


class WidenOp(IntEnum):
    """Exact conversions to a double, and moves between its halves and integer registers."""

    FROM_SINGLE = auto()
    FROM_HALF = auto()
    FROM_INT = auto()
    FROM_UINT = auto()
    JOIN_HALVES = auto()
    HIGH_HALF = auto()


class MemoryOp(IntEnum):
    """Loads, stores and atomics. Atomics act on a word, lowest lane first.

    An instruction with `doubles` acts on two words as one number.
    """

    LB = auto()
    LH = auto()
    LW = auto()
    LBU = auto()
    LHU = auto()
    FLH = auto()
    SB = auto()
    SH = auto()
    SW = auto()
    LR = auto()
    SC = auto()
    SWAP = auto()
    ADD = auto()
    XOR = auto()
    AND = auto()
    OR = auto()
    MIN = auto()
    MAX = auto()
    MINU = auto()
    MAXU = auto()
    CAS = auto()
    FADD = auto()

    @property
    def size(self) -> int:
        """Bytes that each lane touches."""
        if self in (MemoryOp.LB, MemoryOp.LBU, MemoryOp.SB):
            return 1
        return 2 if self in (MemoryOp.LH, MemoryOp.LHU, MemoryOp.FLH, MemoryOp.SH) else 4

    @property
    def is_store(self) -> bool:
        return self in (MemoryOp.SB, MemoryOp.SH, MemoryOp.SW)

    @property
    def is_atomic(self) -> bool:
        return self >= MemoryOp.LR


class MatrixOp(IntEnum):
    """Descriptors, commands and waits. Each acts once for the warp, on scalar operands."""

    SET_A = auto()
    SET_A_SCALES = auto()
    SET_B = auto()
    SET_B_SCALES = auto()
    COPY = auto()
    MULTIPLY = auto()
    MULTIPLY_ADD = auto()
    WAIT_COPIES = auto()
    WAIT_MULTIPLIES = auto()
    COPY_TEXELS = auto()


class AccumulatorOp(IntEnum):
    """Moves between a register and consecutive accumulators, one for each lane."""

    LOAD = auto()
    STORE = auto()


class TextureOp(IntEnum):
    """A lookup gives the red component, and leaves the other three in its thread's `texel`.

    The `_FULL` forms take two more operands from what the thread last `SET`. The others take zeros.
    """

    SAMPLE = auto()
    SAMPLE_FULL = auto()
    FETCH = auto()
    FETCH_FULL = auto()
    SET = auto()
    GREEN = auto()
    BLUE = auto()
    ALPHA = auto()


class RasterOp(IntEnum):
    """Each warp has the quads of one triangle in one tile, which it takes in order."""

    BEGIN = auto()
    LEFT = auto()
    NEXT = auto()


class Rounding(IntEnum):
    """The `rm` field of an instruction, and `frm`."""

    RNE = 0
    RTZ = 1
    RDN = 2
    RUP = 3
    RMM = 4
    DYN = 7


UNITS: dict[type[IntEnum], Unit] = {
    AluOp: Unit.ALU,
    CsrOp: Unit.CSR,
    CrossLaneOp: Unit.CROSS_LANE,
    ControlOp: Unit.CONTROL,
    MultiplyOp: Unit.MULTIPLY,
    FpuOp: Unit.FPU,
    DivideOp: Unit.DIVIDE,
    SfuOp: Unit.SFU,
    DoubleOp: Unit.DOUBLE,
    WidenOp: Unit.WIDEN,
    MemoryOp: Unit.LOAD_STORE,
    MatrixOp: Unit.MATRIX,
    AccumulatorOp: Unit.ACCUMULATOR,
    TextureOp: Unit.TEXTURE,
    RasterOp: Unit.RASTER,
}
