"""The instruction table.

The decoder, the model's dispatch, the disassembler, the assembler's macros and the manual's ISA
page all come from it.
"""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import partial

from .isa import Instruction, InstructionSet, encoding
from .operations import (
    AccumulatorOp,
    AluOp,
    ControlOp,
    CrossLaneOp,
    CsrOp,
    DivideOp,
    DoubleOp,
    FpuOp,
    MatrixOp,
    MemoryOp,
    MultiplyOp,
    RasterOp,
    SfuOp,
    TextureOp,
    WidenOp,
)

# Major opcodes, named as in the RISC-V manual.
LOAD, LOAD_FP, CUSTOM_0, MISC_MEM, OP_IMM, AUIPC = 0x03, 0x07, 0x0B, 0x0F, 0x13, 0x17
STORE, STORE_FP, CUSTOM_1, AMO, OP, LUI = 0x23, 0x27, 0x2B, 0x2F, 0x33, 0x37
MADD, MSUB, NMSUB, NMADD, OP_FP, CUSTOM_2 = 0x43, 0x47, 0x4B, 0x4F, 0x53, 0x5B
BRANCH, JALR, JAL, SYSTEM, CUSTOM_3 = 0x63, 0x67, 0x6F, 0x73, 0x7B

# Memory is sequentially consistent, so no instruction has to ask for an order.
_FENCE_FIELDS = 0xFFFF8F80
_ACQUIRE_RELEASE = 0x06000000

_Row = Callable[..., Instruction]
_row = partial(partial, Instruction)


def _atomic(name: str, funct5: int, op: IntEnum, syntax: str = "xd, xs2, (xs1)") -> _Row:
    return _row(name, syntax, encoding(AMO, 2, funct5 << 2), op, ignored=_ACQUIRE_RELEASE)


def _extension(name: str, *rows: _Row) -> list[Instruction]:
    return [row(extension=name) for row in rows]


_BASE = _extension(
    "I",
    _row("lui", "xd, imm_u", encoding(LUI), AluOp.LUI),
    _row("auipc", "xd, imm_u", encoding(AUIPC), AluOp.AUIPC),
    _row("jal", "xd, imm_j", encoding(JAL), ControlOp.JAL),
    _row("jalr", "xd, imm_i(xs1)", encoding(JALR), ControlOp.JALR),
    _row("beq", "xs1, xs2, imm_b", encoding(BRANCH, 0), ControlOp.BEQ),
    _row("bne", "xs1, xs2, imm_b", encoding(BRANCH, 1), ControlOp.BNE),
    _row("blt", "xs1, xs2, imm_b", encoding(BRANCH, 4), ControlOp.BLT),
    _row("bge", "xs1, xs2, imm_b", encoding(BRANCH, 5), ControlOp.BGE),
    _row("bltu", "xs1, xs2, imm_b", encoding(BRANCH, 6), ControlOp.BLTU),
    _row("bgeu", "xs1, xs2, imm_b", encoding(BRANCH, 7), ControlOp.BGEU),
    _row("lb", "xd, imm_i(xs1)", encoding(LOAD, 0), MemoryOp.LB),
    _row("lh", "xd, imm_i(xs1)", encoding(LOAD, 1), MemoryOp.LH),
    _row("lw", "xd, imm_i(xs1)", encoding(LOAD, 2), MemoryOp.LW),
    _row("lbu", "xd, imm_i(xs1)", encoding(LOAD, 4), MemoryOp.LBU),
    _row("lhu", "xd, imm_i(xs1)", encoding(LOAD, 5), MemoryOp.LHU),
    _row("sb", "xs2, imm_s(xs1)", encoding(STORE, 0), MemoryOp.SB),
    _row("sh", "xs2, imm_s(xs1)", encoding(STORE, 1), MemoryOp.SH),
    _row("sw", "xs2, imm_s(xs1)", encoding(STORE, 2), MemoryOp.SW),
    _row("addi", "xd, xs1, imm_i", encoding(OP_IMM, 0), AluOp.ADD),
    _row("slti", "xd, xs1, imm_i", encoding(OP_IMM, 2), AluOp.SLT),
    _row("sltiu", "xd, xs1, imm_i", encoding(OP_IMM, 3), AluOp.SLTU),
    _row("xori", "xd, xs1, imm_i", encoding(OP_IMM, 4), AluOp.XOR),
    _row("ori", "xd, xs1, imm_i", encoding(OP_IMM, 6), AluOp.OR),
    _row("andi", "xd, xs1, imm_i", encoding(OP_IMM, 7), AluOp.AND),
    _row("slli", "xd, xs1, shamt", encoding(OP_IMM, 1), AluOp.SLL),
    _row("srli", "xd, xs1, shamt", encoding(OP_IMM, 5), AluOp.SRL),
    _row("srai", "xd, xs1, shamt", encoding(OP_IMM, 5, 0x20), AluOp.SRA),
    _row("add", "xd, xs1, xs2", encoding(OP, 0), AluOp.ADD),
    _row("sub", "xd, xs1, xs2", encoding(OP, 0, 0x20), AluOp.SUB),
    _row("sll", "xd, xs1, xs2", encoding(OP, 1), AluOp.SLL),
    _row("slt", "xd, xs1, xs2", encoding(OP, 2), AluOp.SLT),
    _row("sltu", "xd, xs1, xs2", encoding(OP, 3), AluOp.SLTU),
    _row("xor", "xd, xs1, xs2", encoding(OP, 4), AluOp.XOR),
    _row("srl", "xd, xs1, xs2", encoding(OP, 5), AluOp.SRL),
    _row("sra", "xd, xs1, xs2", encoding(OP, 5, 0x20), AluOp.SRA),
    _row("or", "xd, xs1, xs2", encoding(OP, 6), AluOp.OR),
    _row("and", "xd, xs1, xs2", encoding(OP, 7), AluOp.AND),
    _row("fence", "", encoding(MISC_MEM), AluOp.NOP, ignored=_FENCE_FIELDS),
    _row("ecall", "", encoding(SYSTEM), ControlOp.TRAP),
    _row("ebreak", "", encoding(SYSTEM, rs2=1), ControlOp.TRAP),
    _row("mret", "", encoding(SYSTEM, 0, 0x18, rs2=2), AluOp.NOP),
    _row("wfi", "", encoding(SYSTEM, 0, 0x08, rs2=5), AluOp.NOP),
)

_CSR = _extension(
    "Zicsr",
    _row("csrrw", "xd, csr, xs1", encoding(SYSTEM, 1), CsrOp.WRITE),
    _row("csrrs", "xd, csr, xs1", encoding(SYSTEM, 2), CsrOp.SET),
    _row("csrrc", "xd, csr, xs1", encoding(SYSTEM, 3), CsrOp.CLEAR),
    _row("csrrwi", "xd, csr, uimm", encoding(SYSTEM, 5), CsrOp.WRITE),
    _row("csrrsi", "xd, csr, uimm", encoding(SYSTEM, 6), CsrOp.SET),
    _row("csrrci", "xd, csr, uimm", encoding(SYSTEM, 7), CsrOp.CLEAR),
)

_MULTIPLY = _extension(
    "M",
    _row("mul", "xd, xs1, xs2", encoding(OP, 0, 1), MultiplyOp.MUL),
    _row("mulh", "xd, xs1, xs2", encoding(OP, 1, 1), MultiplyOp.MULH),
    _row("mulhsu", "xd, xs1, xs2", encoding(OP, 2, 1), MultiplyOp.MULHSU),
    _row("mulhu", "xd, xs1, xs2", encoding(OP, 3, 1), MultiplyOp.MULHU),
    _row("div", "xd, xs1, xs2", encoding(OP, 4, 1), DivideOp.DIV),
    _row("divu", "xd, xs1, xs2", encoding(OP, 5, 1), DivideOp.DIVU),
    _row("rem", "xd, xs1, xs2", encoding(OP, 6, 1), DivideOp.REM),
    _row("remu", "xd, xs1, xs2", encoding(OP, 7, 1), DivideOp.REMU),
)

_ATOMIC = _extension(
    "A",
    _atomic("lr.w", 0x02, MemoryOp.LR, "xd, (xs1)"),
    _atomic("sc.w", 0x03, MemoryOp.SC),
    _atomic("amoswap.w", 0x01, MemoryOp.SWAP),
    _atomic("amoadd.w", 0x00, MemoryOp.ADD),
    _atomic("amoxor.w", 0x04, MemoryOp.XOR),
    _atomic("amoand.w", 0x0C, MemoryOp.AND),
    _atomic("amoor.w", 0x08, MemoryOp.OR),
    _atomic("amomin.w", 0x10, MemoryOp.MIN),
    _atomic("amomax.w", 0x14, MemoryOp.MAX),
    _atomic("amominu.w", 0x18, MemoryOp.MINU),
    _atomic("amomaxu.w", 0x1C, MemoryOp.MAXU),
)

_COMPARE_AND_SWAP = _extension(
    "Zacas",
    partial(_atomic("amocas.w", 0x05, MemoryOp.CAS), reads_rd=True),
)

_FLOAT = _extension(
    "F",
    _row("flw", "fd, imm_i(xs1)", encoding(LOAD_FP, 2), MemoryOp.LW),
    _row("fsw", "fs2, imm_s(xs1)", encoding(STORE_FP, 2), MemoryOp.SW),
    _row("fmadd.s", "fd, fs1, fs2, fs3, rm", encoding(MADD), FpuOp.MADD),
    _row("fmsub.s", "fd, fs1, fs2, fs3, rm", encoding(MSUB), FpuOp.MSUB),
    _row("fnmsub.s", "fd, fs1, fs2, fs3, rm", encoding(NMSUB), FpuOp.NMSUB),
    _row("fnmadd.s", "fd, fs1, fs2, fs3, rm", encoding(NMADD), FpuOp.NMADD),
    _row("fadd.s", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x00), FpuOp.ADD),
    _row("fsub.s", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x04), FpuOp.SUB),
    _row("fmul.s", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x08), FpuOp.MUL),
    _row("fdiv.s", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x0C), DivideOp.FDIV),
    _row("fsqrt.s", "fd, fs1, rm", encoding(OP_FP, 0, 0x2C), DivideOp.FSQRT),
    _row("fsgnj.s", "fd, fs1, fs2", encoding(OP_FP, 0, 0x10), FpuOp.SGNJ),
    _row("fsgnjn.s", "fd, fs1, fs2", encoding(OP_FP, 1, 0x10), FpuOp.SGNJN),
    _row("fsgnjx.s", "fd, fs1, fs2", encoding(OP_FP, 2, 0x10), FpuOp.SGNJX),
    _row("fmin.s", "fd, fs1, fs2", encoding(OP_FP, 0, 0x14), FpuOp.MIN),
    _row("fmax.s", "fd, fs1, fs2", encoding(OP_FP, 1, 0x14), FpuOp.MAX),
    _row("feq.s", "xd, fs1, fs2", encoding(OP_FP, 2, 0x50), FpuOp.EQ),
    _row("flt.s", "xd, fs1, fs2", encoding(OP_FP, 1, 0x50), FpuOp.LT),
    _row("fle.s", "xd, fs1, fs2", encoding(OP_FP, 0, 0x50), FpuOp.LE),
    _row("fclass.s", "xd, fs1", encoding(OP_FP, 1, 0x70), FpuOp.CLASS),
    _row("fmv.x.w", "xd, fs1", encoding(OP_FP, 0, 0x70), FpuOp.MOVE),
    _row("fmv.w.x", "fd, xs1", encoding(OP_FP, 0, 0x78), FpuOp.MOVE),
    _row("fcvt.w.s", "xd, fs1, rm", encoding(OP_FP, 0, 0x60), FpuOp.TO_INT),
    _row("fcvt.wu.s", "xd, fs1, rm", encoding(OP_FP, 0, 0x60, rs2=1), FpuOp.TO_UINT),
    _row("fcvt.s.w", "fd, xs1, rm", encoding(OP_FP, 0, 0x68), FpuOp.FROM_INT),
    _row("fcvt.s.wu", "fd, xs1, rm", encoding(OP_FP, 0, 0x68, rs2=1), FpuOp.FROM_UINT),
)

_HALF = _extension(
    "Zfhmin",
    _row("flh", "fd, imm_i(xs1)", encoding(LOAD_FP, 1), MemoryOp.FLH),
    _row("fsh", "fs2, imm_s(xs1)", encoding(STORE_FP, 1), MemoryOp.SH),
    _row("fmv.x.h", "xd, fs1", encoding(OP_FP, 0, 0x72), FpuOp.UNBOX_HALF),
    _row("fmv.h.x", "fd, xs1", encoding(OP_FP, 0, 0x7A), FpuOp.BOX_HALF),
    _row("fcvt.s.h", "fd, fs1, rm", encoding(OP_FP, 0, 0x20, rs2=2), FpuOp.FROM_HALF),
    _row("fcvt.h.s", "fd, fs1, rm", encoding(OP_FP, 0, 0x22), FpuOp.TO_HALF),
)


def _double(name: str, syntax: str, match: int, op: IntEnum, narrow: str = "") -> _Row:
    """Each float operand has 64 bits, but for the one that is `narrow`."""
    doubles = tuple(each for each in re.findall(r"f\w+", syntax) if each != narrow)
    return _row(name, syntax, match, op, doubles=doubles)


_DOUBLE = _extension(
    "D",
    _double("fld", "fd, imm_i(xs1)", encoding(LOAD_FP, 3), MemoryOp.LW),
    _double("fsd", "fs2, imm_s(xs1)", encoding(STORE_FP, 3), MemoryOp.SW),
    _double("fmadd.d", "fd, fs1, fs2, fs3, rm", encoding(MADD, 0, 1), DoubleOp.MADD),
    _double("fmsub.d", "fd, fs1, fs2, fs3, rm", encoding(MSUB, 0, 1), DoubleOp.MSUB),
    _double("fnmsub.d", "fd, fs1, fs2, fs3, rm", encoding(NMSUB, 0, 1), DoubleOp.NMSUB),
    _double("fnmadd.d", "fd, fs1, fs2, fs3, rm", encoding(NMADD, 0, 1), DoubleOp.NMADD),
    _double("fadd.d", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x01), DoubleOp.ADD),
    _double("fsub.d", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x05), DoubleOp.SUB),
    _double("fmul.d", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x09), DoubleOp.MUL),
    _double("fdiv.d", "fd, fs1, fs2, rm", encoding(OP_FP, 0, 0x0D), DoubleOp.DIV),
    _double("fsqrt.d", "fd, fs1, rm", encoding(OP_FP, 0, 0x2D), DoubleOp.SQRT),
    _double("fsgnj.d", "fd, fs1, fs2", encoding(OP_FP, 0, 0x11), DoubleOp.SGNJ),
    _double("fsgnjn.d", "fd, fs1, fs2", encoding(OP_FP, 1, 0x11), DoubleOp.SGNJN),
    _double("fsgnjx.d", "fd, fs1, fs2", encoding(OP_FP, 2, 0x11), DoubleOp.SGNJX),
    _double("fmin.d", "fd, fs1, fs2", encoding(OP_FP, 0, 0x15), DoubleOp.MIN),
    _double("fmax.d", "fd, fs1, fs2", encoding(OP_FP, 1, 0x15), DoubleOp.MAX),
    _double("feq.d", "xd, fs1, fs2", encoding(OP_FP, 2, 0x51), DoubleOp.EQ),
    _double("flt.d", "xd, fs1, fs2", encoding(OP_FP, 1, 0x51), DoubleOp.LT),
    _double("fle.d", "xd, fs1, fs2", encoding(OP_FP, 0, 0x51), DoubleOp.LE),
    _double("fclass.d", "xd, fs1", encoding(OP_FP, 1, 0x71), DoubleOp.CLASS),
    _double("fcvt.w.d", "xd, fs1, rm", encoding(OP_FP, 0, 0x61), DoubleOp.TO_INT),
    _double("fcvt.wu.d", "xd, fs1, rm", encoding(OP_FP, 0, 0x61, rs2=1), DoubleOp.TO_UINT),
    _double("fcvt.d.w", "fd, xs1, rm", encoding(OP_FP, 0, 0x69), WidenOp.FROM_INT),
    _double("fcvt.d.wu", "fd, xs1, rm", encoding(OP_FP, 0, 0x69, rs2=1), WidenOp.FROM_UINT),
    _double("fcvt.s.d", "fd, fs1, rm", encoding(OP_FP, 0, 0x20, rs2=1), DoubleOp.TO_SINGLE, "fd"),
    _double("fcvt.d.s", "fd, fs1, rm", encoding(OP_FP, 0, 0x21), WidenOp.FROM_SINGLE, "fs1"),
    _double("fcvt.h.d", "fd, fs1, rm", encoding(OP_FP, 0, 0x22, rs2=1), DoubleOp.TO_HALF, "fd"),
    _double("fcvt.d.h", "fd, fs1, rm", encoding(OP_FP, 0, 0x21, rs2=2), WidenOp.FROM_HALF, "fs1"),
)

_DOUBLE_MOVES = _extension(
    "Zfa",
    _double("fmvh.x.d", "xd, fs1", encoding(OP_FP, 0, 0x71, rs2=1), WidenOp.HIGH_HALF),
    _double("fmvp.d.x", "fd, xs1, xs2", encoding(OP_FP, 0, 0x59), WidenOp.JOIN_HALVES),
)

_ADDRESS = _extension(
    "Zba",
    _row("sh1add", "xd, xs1, xs2", encoding(OP, 2, 0x10), AluOp.SH1ADD),
    _row("sh2add", "xd, xs1, xs2", encoding(OP, 4, 0x10), AluOp.SH2ADD),
    _row("sh3add", "xd, xs1, xs2", encoding(OP, 6, 0x10), AluOp.SH3ADD),
)

_BITS = _extension(
    "Zbb",
    _row("andn", "xd, xs1, xs2", encoding(OP, 7, 0x20), AluOp.ANDN),
    _row("orn", "xd, xs1, xs2", encoding(OP, 6, 0x20), AluOp.ORN),
    _row("xnor", "xd, xs1, xs2", encoding(OP, 4, 0x20), AluOp.XNOR),
    _row("max", "xd, xs1, xs2", encoding(OP, 6, 0x05), AluOp.MAX),
    _row("maxu", "xd, xs1, xs2", encoding(OP, 7, 0x05), AluOp.MAXU),
    _row("min", "xd, xs1, xs2", encoding(OP, 4, 0x05), AluOp.MIN),
    _row("minu", "xd, xs1, xs2", encoding(OP, 5, 0x05), AluOp.MINU),
    _row("rol", "xd, xs1, xs2", encoding(OP, 1, 0x30), AluOp.ROL),
    _row("ror", "xd, xs1, xs2", encoding(OP, 5, 0x30), AluOp.ROR),
    _row("rori", "xd, xs1, shamt", encoding(OP_IMM, 5, 0x30), AluOp.ROR),
    _row("clz", "xd, xs1", encoding(OP_IMM, 1, 0x30), AluOp.CLZ),
    _row("ctz", "xd, xs1", encoding(OP_IMM, 1, 0x30, rs2=1), AluOp.CTZ),
    _row("cpop", "xd, xs1", encoding(OP_IMM, 1, 0x30, rs2=2), AluOp.CPOP),
    _row("sext.b", "xd, xs1", encoding(OP_IMM, 1, 0x30, rs2=4), AluOp.SEXT_B),
    _row("sext.h", "xd, xs1", encoding(OP_IMM, 1, 0x30, rs2=5), AluOp.SEXT_H),
    _row("zext.h", "xd, xs1", encoding(OP, 4, 0x04), AluOp.ZEXT_H),
    _row("orc.b", "xd, xs1", encoding(OP_IMM, 5, 0x14, rs2=7), AluOp.ORC_B),
    _row("rev8", "xd, xs1", encoding(OP_IMM, 5, 0x34, rs2=24), AluOp.REV8),
)

_CONDITIONAL = _extension(
    "Zicond",
    _row("czero.eqz", "xd, xs1, xs2", encoding(OP, 5, 0x07), AluOp.CZERO_EQZ),
    _row("czero.nez", "xd, xs1, xs2", encoding(OP, 7, 0x07), AluOp.CZERO_NEZ),
)

_VORTEX = _extension(
    "Vortex",
    _row(
        "tmc",
        "xs1",
        encoding(CUSTOM_0, 0),
        ControlOp.TMC,
        meaning="Replace the issuing lanes by the mask xs1.",
    ),
    _row(
        "wspawn",
        "xs1, xs2",
        encoding(CUSTOM_0, 1),
        ControlOp.WSPAWN,
        meaning="Wait to be the only warp, then start warps 1 to xs1 - 1 at xs2.",
    ),
    _row(
        "split",
        "xd, xs1",
        encoding(CUSTOM_0, 2),
        ControlOp.SPLIT,
        meaning="Raise the level; xd gets the old one.",
    ),
    _row(
        "split.n",
        "xd, xs1",
        encoding(CUSTOM_0, 2, rs2=1),
        ControlOp.SPLIT,
        meaning="As `split`: the branch that follows decides.",
    ),
    _row(
        "join",
        "xs1",
        encoding(CUSTOM_0, 3),
        ControlOp.JOIN,
        meaning="Return to level xs1, and wait until no live lane is deeper.",
    ),
    _row(
        "bar",
        "xs1, xs2",
        encoding(CUSTOM_0, 4),
        ControlOp.BAR,
        meaning="Wait at barrier xs1 for xs2 warps, or cores if bit 31 of xs1 is set.",
    ),
    _row(
        "pred",
        "xs1, xs2",
        encoding(CUSTOM_0, 5),
        ControlOp.PRED,
        meaning="Keep the lanes whose xs1 is odd; with none, take the mask xs2.",
    ),
    _row(
        "pred.n",
        "xs1, xs2",
        encoding(CUSTOM_0, 5, rd=1),
        ControlOp.PRED_NOT,
        meaning="Keep the lanes whose xs1 is even; with none, take the mask xs2.",
    ),
    _row(
        "vote.all",
        "xd, xs1",
        encoding(CUSTOM_0, 0, 1),
        CrossLaneOp.VOTE_ALL,
        meaning="1 if xs1 is odd in every active lane.",
    ),
    _row(
        "vote.any",
        "xd, xs1",
        encoding(CUSTOM_0, 1, 1),
        CrossLaneOp.VOTE_ANY,
        meaning="1 if xs1 is odd in some active lane.",
    ),
    _row(
        "vote.uni",
        "xd, xs1",
        encoding(CUSTOM_0, 2, 1),
        CrossLaneOp.VOTE_UNIFORM,
        meaning="1 if bit 0 of xs1 is the same in all active lanes.",
    ),
    _row(
        "vote.ballot",
        "xd, xs1",
        encoding(CUSTOM_0, 3, 1),
        CrossLaneOp.VOTE_BALLOT,
        meaning="The mask of active lanes whose xs1 is odd.",
    ),
    _row(
        "shfl.up",
        "xd, xs1, xs2",
        encoding(CUSTOM_0, 4, 1),
        CrossLaneOp.SHUFFLE_UP,
        meaning="xs1 of lane - offset.",
    ),
    _row(
        "shfl.down",
        "xd, xs1, xs2",
        encoding(CUSTOM_0, 5, 1),
        CrossLaneOp.SHUFFLE_DOWN,
        meaning="xs1 of lane + offset.",
    ),
    _row(
        "shfl.bfly",
        "xd, xs1, xs2",
        encoding(CUSTOM_0, 6, 1),
        CrossLaneOp.SHUFFLE_BUTTERFLY,
        meaning="xs1 of lane ^ offset.",
    ),
    _row(
        "shfl.idx",
        "xd, xs1, xs2",
        encoding(CUSTOM_0, 7, 1),
        CrossLaneOp.SHUFFLE_INDEX,
        meaning="xs1 of the lane at offset in this segment.",
    ),
)

_EDDY = _extension(
    "Eddy",
    _row(
        "sync.block",
        "",
        encoding(CUSTOM_1, 0),
        ControlOp.SYNC_BLOCK,
        meaning="Wait until every live thread of the block waits at a `sync.block`.",
    ),
    _row(
        "sync.warp",
        "xs1",
        encoding(CUSTOM_1, 1),
        ControlOp.SYNC_WARP,
        meaning="Wait until the live lanes of mask xs1 wait for this lane too.",
    ),
    _row(
        "amoadd.s",
        "fd, fs2, (xs1)",
        encoding(CUSTOM_1, 2),
        MemoryOp.FADD,
        meaning="Atomic float add, to nearest even and with no flags; fd gets the old value.",
    ),
)


def _special(name: str, funct7: int, op: SfuOp, meaning: str) -> _Row:
    return _row(name, "fd, fs1", encoding(CUSTOM_1, 3, funct7), op, meaning=meaning)


_SPECIAL = _extension(
    "Special",
    _special("frcp.s", 0, SfuOp.RCP, "Approximately 1 / fs1."),
    _special("frsqrt.s", 1, SfuOp.RSQRT, "Approximately 1 / sqrt(fs1)."),
    _special("fexp2.s", 2, SfuOp.EXP2, "Approximately 2 to the power fs1."),
    _special("flog2.s", 3, SfuOp.LOG2, "Approximately log2(fs1)."),
    _special("fsinpi.s", 4, SfuOp.SINPI, "Approximately sin(pi fs1)."),
    _special("fcospi.s", 5, SfuOp.COSPI, "Approximately cos(pi fs1)."),
)


def _long(name: str, funct5: int, op: MemoryOp) -> _Row:
    """Its `funct5` is that of the atomic on a word."""
    row = _double(f"{name}.l", "fd, fs2, (xs1)", encoding(CUSTOM_1, 4, funct5 << 2), op)
    meaning = f"As `{name}.w`, on 64-bit integers in float registers."
    return partial(row, meaning=meaning, reads_rd=op is MemoryOp.CAS)


_LONG_ATOMIC = _extension(
    "Long",
    _long("amoswap", 0x01, MemoryOp.SWAP),
    _long("amoadd", 0x00, MemoryOp.ADD),
    _long("amoxor", 0x04, MemoryOp.XOR),
    _long("amoand", 0x0C, MemoryOp.AND),
    _long("amoor", 0x08, MemoryOp.OR),
    _long("amomin", 0x10, MemoryOp.MIN),
    _long("amomax", 0x14, MemoryOp.MAX),
    _long("amominu", 0x18, MemoryOp.MINU),
    _long("amomaxu", 0x1C, MemoryOp.MAXU),
    _long("amocas", 0x05, MemoryOp.CAS),
    partial(
        _double("amofadd.d", "fd, fs2, (xs1)", encoding(CUSTOM_1, 4, 0x08), MemoryOp.FADD),
        meaning="As `amoadd.s`, on doubles.",
    ),
)

_MATRIX = _extension(
    "Matrix",
    _row(
        "mset.a",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 0),
        MatrixOp.SET_A,
        meaning="Describe A, or the source of a copy: pointer xs1, stride xs2, shape xs3.",
    ),
    _row(
        "mset.as",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 0, 1),
        MatrixOp.SET_A_SCALES,
        meaning="Describe the scales of an A in an MX format.",
    ),
    _row(
        "mset.b",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 0, 2),
        MatrixOp.SET_B,
        meaning="Describe B.",
    ),
    _row(
        "mset.bs",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 0, 3),
        MatrixOp.SET_B_SCALES,
        meaning="Describe the scales of a B in an MX format.",
    ),
    _row(
        "mcopy",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 1),
        MatrixOp.COPY,
        meaning="Queue a copy of A to the tile described, with zeros past A's edges.",
    ),
    _row(
        "mcopy.tex",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 1, 3),
        MatrixOp.COPY_TEXELS,
        meaning="Queue a copy of the texels that A names, converted, to the tile described.",
    ),
    _row(
        "mmul",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 1, 1),
        MatrixOp.MULTIPLY,
        meaning="Queue C = A B, for the accumulators C described.",
    ),
    _row(
        "mmadd",
        "xs1, xs2, xs3",
        encoding(CUSTOM_2, 1, 2),
        MatrixOp.MULTIPLY_ADD,
        meaning="Queue C += A B.",
    ),
    _row(
        "mwait.copy",
        "xs1",
        encoding(CUSTOM_2, 2),
        MatrixOp.WAIT_COPIES,
        meaning="Wait until at most xs1 of this warp's copies are unfinished.",
    ),
    _row(
        "mwait.mul",
        "xs1",
        encoding(CUSTOM_2, 2, 1),
        MatrixOp.WAIT_MULTIPLIES,
        meaning="Wait until at most xs1 of this warp's multiplies are unfinished.",
    ),
    _row(
        "mlw",
        "xd, imm_i(xs1)",
        encoding(CUSTOM_2, 4),
        AccumulatorOp.LOAD,
        meaning="Lane l reads the l-th accumulator from a scalar pointer.",
    ),
    _row(
        "mflw",
        "fd, imm_i(xs1)",
        encoding(CUSTOM_2, 5),
        AccumulatorOp.LOAD,
        meaning="As `mlw`, into a float register.",
    ),
    _row(
        "msw",
        "xs2, imm_s(xs1)",
        encoding(CUSTOM_2, 6),
        AccumulatorOp.STORE,
        meaning="Lane l writes the l-th accumulator from a scalar pointer.",
    ),
    _row(
        "mfsw",
        "fs2, imm_s(xs1)",
        encoding(CUSTOM_2, 7),
        AccumulatorOp.STORE,
        meaning="As `msw`, from a float register.",
    ),
)

_TEXTURE = _extension(
    "Texture",
    _row(
        "tex",
        "fd, xs1, fs2, fs3",
        encoding(CUSTOM_1, 5, 0),
        TextureOp.SAMPLE,
        meaning="Sample the texture whose descriptor is at xs1, at (fs2, fs3); fd gets red.",
    ),
    _row(
        "tex.full",
        "fd, xs1, fs2, fs3",
        encoding(CUSTOM_1, 5, 1),
        TextureOp.SAMPLE_FULL,
        meaning="The same, with the third coordinate and the level of detail of `tex.set`.",
    ),
    _row(
        "texel",
        "fd, xs1, xs2, xs3",
        encoding(CUSTOM_1, 5, 2),
        TextureOp.FETCH,
        meaning="Fetch the texel in column xs2 of row xs3, or the border; fd gets red.",
    ),
    _row(
        "texel.full",
        "fd, xs1, xs2, xs3",
        encoding(CUSTOM_1, 5, 3),
        TextureOp.FETCH_FULL,
        meaning="The same, with the slice and the level of `tex.set`, which are integers.",
    ),
    _row(
        "tex.set",
        "xd, fs1, fs2",
        encoding(CUSTOM_1, 6, 0),
        TextureOp.SET,
        meaning="Set the thread's third coordinate and level of detail; xd gets zero.",
    ),
    *(
        _row(
            f"tex.{op.name[0].lower()}",
            "fd",
            encoding(CUSTOM_1, 6, funct7),
            op,
            meaning=f"The {op.name.lower()} component of the thread's last lookup.",
        )
        for funct7, op in enumerate((TextureOp.GREEN, TextureOp.BLUE, TextureOp.ALPHA), 1)
    ),
)

_RASTER = _extension(
    "Raster",
    _row(
        "rast.begin",
        "xd, xs1, xs2, xs3",
        encoding(CUSTOM_1, 7, 0),
        RasterOp.BEGIN,
        meaning="Rasterise the triangle that lanes 0 to 3 describe, in one tile; xd gets zero.",
    ),
    _row(
        "rast.left",
        "xd",
        encoding(CUSTOM_1, 7, 1),
        RasterOp.LEFT,
        meaning="The number of that triangle's quads that the warp has yet to take.",
    ),
    _row(
        "rast.next",
        "xd",
        encoding(CUSTOM_1, 7, 2),
        RasterOp.NEXT,
        meaning="Each four lanes take the next quad; xd gets a pixel, and whether it is covered.",
    ),
)

ISA = InstructionSet(
    [
        *_BASE,
        *_CSR,
        *_MULTIPLY,
        *_ATOMIC,
        *_COMPARE_AND_SWAP,
        *_FLOAT,
        *_HALF,
        *_DOUBLE,
        *_DOUBLE_MOVES,
        *_ADDRESS,
        *_BITS,
        *_CONDITIONAL,
        *_VORTEX,
        *_EDDY,
        *_SPECIAL,
        *_LONG_ATOMIC,
        *_MATRIX,
        *_TEXTURE,
        *_RASTER,
    ]
)
