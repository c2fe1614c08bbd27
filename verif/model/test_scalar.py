"""The scalar instructions against Unicorn, which is QEMU's RISC-V."""

import random

import numpy as np
import pytest
import unicorn
from unicorn import riscv_const

from eddy.model import ModelTransport
from eddy.verify.programs import DATA, assemble, read_words, run
from eddy.verify.stimulus.values import operands
from eddy_arch import Config
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.operations import Unit
from eddy_arch.registers import Status
from eddy_arch.table import ISA

THREADS = 256
RECORD = 8  # Words of a thread: three operands, fcsr, the result, fcsr after it, and two spare.
STANDARD = [
    each
    for each in ISA
    if each.extension in ("I", "M", "A", "F", "Zicsr") and each.op.name not in ("TRAP", "NOP")
]


def snippet(instruction, rng):
    """Executes the instruction once, on the record at s0."""
    fields = {"xd": "a0", "xs1": "a1", "xs2": "a2", "fd": "fa0", "fs1": "fa1", "fs2": "fa2"}
    fields |= {"fs3": "fa3", "rm": "dyn", "csr": "fcsr", "imm_b": "after", "imm_j": "after"}
    fields |= {"shamt": rng.randrange(32), "uimm": rng.randrange(32)}
    fields |= {"imm_i": rng.randrange(-2048, 2048), "imm_u": rng.randrange(1 << 20)}
    setup = ""
    if instruction.unit is Unit.LOAD_STORE:
        fields["imm_i"] = fields["imm_s"] = 4 - instruction.op.size
        setup = "mv a1, s0" + "; lr.w zero, (a1)" * (instruction.name == "sc.w")
    if instruction.name == "jalr":
        fields["imm_i"], setup = 1, "li a1, after"
    if instruction.unit is Unit.CSR:
        setup = "andi a1, a1, 0xFF"
    return f"""
        lw a1, 0(s0); lw a2, 4(s0); flw fa1, 0(s0); flw fa2, 4(s0); flw fa3, 8(s0)
        lw a0, 12(s0); csrrw zero, fcsr, a0; {setup}
        {instruction.name} {" ".join(str(fields[name]) for name in instruction.operands)}
        addi a0, a0, 1
        after: {"fsw fa0" if "fd" in instruction.operands else "sw a0"}, 16(s0)
        csrr a0, fcsr; sw a0, 20(s0)
    """


def on_unicorn(words, records):
    cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
    cpu.mem_map(MEMORY_BASE, 2 * DATA)
    cpu.mem_write(MEMORY_BASE, np.array(words, "<u4").tobytes())
    cpu.mem_write(MEMORY_BASE + DATA, records.tobytes())
    cpu.reg_write(riscv_const.UC_RISCV_REG_MSTATUS, 0x6000)
    cpu.emu_start(MEMORY_BASE, MEMORY_BASE + 4 * len(words))
    return np.frombuffer(cpu.mem_read(MEMORY_BASE + DATA, records.nbytes), "<u4").tolist()


@pytest.mark.parametrize("instruction", STANDARD, ids=lambda each: each.name)
def test_a_standard_instruction_does_what_unicorn_does(instruction):
    rng = random.Random(instruction.name)
    records = np.zeros((THREADS, RECORD), "<u4")
    for record in records:
        record[:3] = operands(rng, floating="fs1" in instruction.operands)
        record[3] = rng.choice([0, 0, 0, 1, 2, 3, 4]) << 5
    if instruction.name in ("fmin.s", "fmax.s"):
        # Unicorn follows an older manual on signalling NaNs, which have their own test below.
        records[np.isnan(records.view("<f4"))] |= 0x400000
    body = snippet(instruction, rng)
    # The preludes are equally long, so that the instruction has one address.
    kernel = "csrr s0, mscratch; csrr s1, thread_x; slli s1, s1, 5; add s0, s0, s1"
    loop = f"li s0, {MEMORY_BASE + DATA}; li s1, {MEMORY_BASE + DATA + records.nbytes}; next:"
    model = ModelTransport(Config(lanes=8, warps=32))
    assert run(model, kernel + body + "exit", 1, THREADS, data=records).status == Status.DONE
    expected = on_unicorn(assemble(loop + body + "addi s0, s0, 32; bne s0, s1, next"), records)
    assert read_words(model, records.size) == expected


def _bytes(a):
    return a.to_bytes(4, "little")


def _signed(a, bits=32):
    return int.from_bytes(_bytes(a)[: bits // 8], "little", signed=True)


def _binary(a):
    return f"{a:032b}"


# Unicorn predates these extensions, so this is the manual's wording in plain Python.
BIT_MANIPULATION = {
    "sh1add": lambda a, b: 2 * a + b,
    "sh2add": lambda a, b: 4 * a + b,
    "sh3add": lambda a, b: 8 * a + b,
    "andn": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "xnor": lambda a, b: ~(a ^ b),
    "max": lambda a, b: max(_signed(a), _signed(b)),
    "min": lambda a, b: min(_signed(a), _signed(b)),
    "maxu": max,
    "minu": min,
    "rol": lambda a, b: int(_binary(a)[b % 32 :] + _binary(a)[: b % 32], 2),
    "ror": lambda a, b: int(_binary(a)[-b % 32 :] + _binary(a)[: -b % 32], 2),
    "rori": lambda a, b: int(_binary(a)[-7:] + _binary(a)[:-7], 2),
    "clz": lambda a, b: 32 - len(_binary(a).lstrip("0")),
    "ctz": lambda a, b: 32 - len(_binary(a).rstrip("0")),
    "cpop": lambda a, b: _binary(a).count("1"),
    "sext.b": lambda a, b: _signed(a, 8),
    "sext.h": lambda a, b: _signed(a, 16),
    "zext.h": lambda a, b: a % 65536,
    "orc.b": lambda a, b: int.from_bytes(bytes(255 if x else 0 for x in _bytes(a)), "little"),
    "rev8": lambda a, b: int.from_bytes(_bytes(a), "big"),
    "czero.eqz": lambda a, b: 0 if b == 0 else a,
    "czero.nez": lambda a, b: 0 if b != 0 else a,
}


def on_model(body, pairs):
    """What `body` leaves in a0, for each pair in a1 and a2. s0 points to the pair."""
    code = f"""
        csrr s0, mscratch; csrr s1, thread_x; sh3add s0, s1, s0; lw a1, 0(s0); lw a2, 4(s0)
        {body}; sw a0, 0(s0); exit
    """
    model = ModelTransport(Config(lanes=8, warps=32))
    assert run(model, code, 1, len(pairs), data=np.array(pairs, "<u4")).status == Status.DONE
    return read_words(model, 2 * len(pairs))[::2]


@pytest.mark.parametrize(
    "instruction",
    [each for each in ISA if each.extension in ("Zba", "Zbb", "Zicond")],
    ids=lambda each: each.name,
)
def test_a_bit_manipulation_instruction_does_what_the_manual_says(instruction):
    rng = random.Random(instruction.name)
    pairs = [operands(rng, floating=False)[:2] for _ in range(THREADS)]
    fields = {"xd": "a0", "xs1": "a1", "xs2": "a2", "shamt": "7"}
    body = " ".join([instruction.name, *(fields[name] for name in instruction.operands)])
    expected = [BIT_MANIPULATION[instruction.name](a, b) % 2**32 for a, b in pairs]
    assert on_model(body, pairs) == expected


@pytest.mark.parametrize("name", ["fmin.s", "fmax.s"])
def test_a_signalling_nan_loses_to_a_number_and_is_invalid(name):
    one, nan = 0x3F800000, 0x7F800001
    pairs = [(nan, one), (one, nan), (nan, nan)]
    body = f"fmv.w.x fa1, a1; fmv.w.x fa2, a2; {name} fa0, fa1, fa2"
    assert on_model(f"{body}; fmv.x.w a0, fa0", pairs) == [one, one, 0x7FC00000]
    assert on_model(f"{body}; csrr a0, fflags", pairs) == [0x10] * 3


def test_compare_and_swap_stores_only_if_memory_holds_rd():
    body = "mv a0, a2; li t1, 100; amocas.w a0, t1, (s0); lw t1, 0(s0); sh3add a0, t1, a0"
    assert on_model(body, [(5, 5), (5, 6)]) == [8 * 100 + 5, 8 * 5 + 5]


def test_the_atomic_float_add_ignores_frm_and_raises_no_flag():
    pairs = np.random.default_rng(1).standard_normal((64, 2)).astype(np.float32)
    body = """
        csrrwi zero, frm, 1; fmv.w.x fa2, a2; amoadd.s fa0, fa2, (s0)
        lw a0, 0(s0); csrr t1, fflags; add a0, a0, t1
    """
    assert on_model(body, pairs.view("<u4")) == pairs.sum(axis=1).view("<u4").tolist()


def test_halves_convert_as_in_numpy_and_are_nan_boxed():
    rng = np.random.default_rng(2)
    singles = (rng.standard_normal(THREADS) * 2.0 ** rng.integers(-26, 14, THREADS)).astype("<f4")
    halves, pairs = singles.astype("<f2"), [(bits, 0) for bits in singles.view("<u4")]
    narrow = "fmv.w.x fa0, a1; fcvt.h.s fa0, fa0, rne"
    assert on_model(f"{narrow}; fmv.x.w a0, fa0", pairs) == [
        0xFFFF0000 | bits for bits in halves.view("<u2").tolist()
    ]
    assert (
        on_model(f"{narrow}; fmv.x.h a0, fa0", pairs) == halves.view("<i2").astype("<u4").tolist()
    )
    for move in ("fsh fa0, 2(s0); flh fa1, 2(s0)", "fmv.x.h a0, fa0; fmv.h.x fa1, a0"):
        body = f"{narrow}; {move}; fcvt.s.h fa1, fa1, rne; fmv.x.w a0, fa1"
        assert on_model(body, pairs) == halves.astype("<f4").view("<u4").tolist()
    unboxed = "fmv.w.x fa0, a1; fcvt.s.h fa0, fa0, rne; fmv.x.w a0, fa0"
    assert on_model(unboxed, [(0x3C00, 0)]) == [0x7FC00000]
