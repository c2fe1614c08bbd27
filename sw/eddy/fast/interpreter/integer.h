// Integer operations. Results wrap to 32 bits, and a truth value is 0 or 1.
#pragma once

#include "state.h"

INLINE u32 compute(AluOp op, u32 a, u32 b, u32 pc) {
    switch (op) {
        using enum AluOp;
    case ADD: return a + b;
    case SUB: return a - b;
    case SLL: return a << (b & 31);
    case SLT: return i32(a) < i32(b);
    case SLTU: return a < b;
    case XOR: return a ^ b;
    case SRL: return a >> (b & 31);
    case SRA: return i32(a) >> (b & 31);
    case OR: return a | b;
    case AND: return a & b;
    case LUI: return a;
    case AUIPC: return a + pc;
    case NOP: return 0;
    case SH1ADD: return (a << 1) + b;
    case SH2ADD: return (a << 2) + b;
    case SH3ADD: return (a << 3) + b;
    case ANDN: return a & ~b;
    case ORN: return a | ~b;
    case XNOR: return ~(a ^ b);
    case CLZ: return __builtin_clzg(a, 32);
    case CTZ: return __builtin_ctzg(a, 32);
    case CPOP: return __builtin_popcount(a);
    case MAX: return max<i32>(a, b);
    case MAXU: return max(a, b);
    case MIN: return min<i32>(a, b);
    case MINU: return min(a, b);
    case SEXT_B: return sign_extend(a, 8);
    case SEXT_H: return sign_extend(a, 16);
    case ZEXT_H: return u16(a);
    case ROL: return __builtin_rotateleft32(a, b);
    case ROR: return __builtin_rotateright32(a, b);
    case ORC_B: return (((((a & 0x7F7F7F7F) + 0x7F7F7F7F) | a) & 0x80808080) >> 7) * 0xFF;
    case REV8: return __builtin_bswap32(a);
    case CZERO_EQZ: return b == 0 ? 0 : a;
    case CZERO_NEZ: return b != 0 ? 0 : a;
    }
}

INLINE u32 compute(MultiplyOp op, u32 a, u32 b, u32) {
    switch (op) {
        using enum MultiplyOp;
    case MUL: return a * b;
    case MULH: return i64(i32(a)) * i32(b) >> 32;
    case MULHSU: return i64(i32(a)) * b >> 32;
    case MULHU: return u64(a) * b >> 32;
    }
}

// Hosts have vector instructions that divide doubles, but none for integers. The quotient of two
// words is never so near to a whole number that a double rounds it there.
INLINE u32 quotient(u32 a, u32 b) { return b ? u32(double(a) / double(max(b, 1u))) : ~0u; }

INLINE u32 signed_quotient(u32 a, u32 b) {
    u32 size = quotient(i32(a) < 0 ? -a : a, i32(b) < 0 ? -b : b);
    return b && i32(a ^ b) < 0 ? -size : size;
}

INLINE u32 compute(DivideOp op, u32 a, u32 b, u32) {
    switch (op) {
        using enum DivideOp;
    case DIV: return signed_quotient(a, b);
    case DIVU: return quotient(a, b);
    case REM: return a - b * signed_quotient(a, b);
    case REMU: return a - b * quotient(a, b);
    case FDIV:
    case FSQRT: __builtin_unreachable();  // See floating.h.
    }
}

template <auto op, u32 SOURCES> INLINE void execute_integer(Warp& warp, const Decoded& decoded) {
    warp.write(decoded.rd, words_of([&](u32 lane) {
                   u32 a = operand<SOURCES>(warp, decoded, 0, lane);
                   return compute(op, a, operand<SOURCES>(warp, decoded, 1, lane), warp.pc);
               }));
}

inline void check_stack(Machine& machine, Warp& warp) {
    const Words& sp = warp.registers[STACK_POINTER];
    u32 outside =
        warp.mask & mask_of([&](u32 lane) {
            return machine.stack_top(warp.first_hart + lane) - sp[lane] >= machine.stack_bytes;
        });
    if (outside && !machine.launch.bare)
        machine.fail(warp, Fault::STACK_OVERFLOW, lowest(outside), sp[lowest(outside)]);
}

template <AluOp op, u32 SOURCES>
void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    execute_integer<op, SOURCES>(warp, decoded);
    if (decoded.rd == STACK_POINTER) check_stack(machine, warp);
}

template <MultiplyOp op, u32 SOURCES> void execute(Machine&, Warp& warp, const Decoded& decoded) {
    execute_integer<op, SOURCES>(warp, decoded);
}

// A user's own ALU instruction.
inline void call_python(Machine& machine, Warp& warp, const Decoded& decoded) {
    Words sources[3], result{};
    for (u32 n = 0; n < 3; n++) sources[n] = warp.registers[decoded.sources[n]];
    if (!machine.python(decoded.word, sources, &result)) {
        machine.paused = true;
        return;
    }
    warp.write(decoded.rd, result);
    if (decoded.rd == STACK_POINTER) check_stack(machine, warp);
}
