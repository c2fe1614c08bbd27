// Floating-point operations, on the bits of their operands.
//
// An operation that rounds has two rows. `shortcut` does all lanes at once, in the host's doubles
// and to nearest even. `exactly` does the lanes whose answer that cannot vouch for, one by one.
#pragma once

#include "integer.h"
#include "rounding.h"

constexpr u32 SIGN = 0x8000'0000, HALF_BOX = 0xFFFF'0000;
constexpr u32 DOUBTFUL = 32;  // Among the flags of a shortcut.

struct Answer {
    u32 bits, flags;
};

INLINE double wide(u32 a) { return as_float(a); }
INLINE bool is_nan(u32 a) { return (a & ~SIGN) > SINGLE.infinity(); }
INLINE bool signals(u32 a) { return is_nan(a) & !(a & SINGLE.quiet()); }
INLINE u32 invalid(bool condition) { return condition ? INVALID : 0; }

// An inexact result with an extreme exponent may have underflowed or overflowed, or is a NaN.
INLINE Answer answer(float result, bool inexact, bool doubtful = false) {
    doubtful |= inexact & (u8((as_bits(result) >> 23) + 1) < 3);
    return {as_bits(result), (inexact ? INEXACT : 0) | (doubtful ? DOUBTFUL : 0)};
}

INLINE Answer narrow(double exact) { return answer(float(exact), float(exact) != exact); }

// Rounding twice is right, unless the first rounding lands on a tie of the second.
INLINE Answer narrow_sum(double a, double b) {
    double total = a + b;
    bool rounded = (total - a != b) | (total - b != a);
    bool tie = (__builtin_bit_cast(u64, total) & 0x1FFF'FFFF) == 0x1000'0000;
    return answer(float(total), rounded | (float(total) != total), rounded & tie);
}

// A NaN loses to a number.
INLINE Answer choose(u32 a, u32 b, bool prefer_a) {
    u32 chosen = prefer_a | is_nan(b) ? a : b;
    return {is_nan(chosen) ? u32(SINGLE.nan()) : chosen, invalid(signals(a) | signals(b))};
}

// An order in which -0 comes before +0.
INLINE bool below(u32 a, u32 b) { return (as_float(a) < as_float(b)) | ((a == SIGN) & (b == 0)); }

INLINE u32 classify(u32 a) {
    u32 size = a & ~SIGN, rank = (size > 0) + (size >> 23 > 0) + (size >= SINGLE.infinity());
    return 1u << (signals(a) ? 8 : is_nan(a) ? 9 : a & SIGN ? 3 - rank : 4 + rank);
}

INLINE Answer shortcut(FpuOp op, u32 a, u32 b, u32 c) {
    switch (op) {
        using enum FpuOp;
    case ADD: return narrow_sum(wide(a), wide(b));
    case SUB: return narrow_sum(wide(a), -wide(b));
    case MUL: return narrow(wide(a) * wide(b));
    case MADD: return narrow_sum(wide(a) * wide(b), wide(c));
    case MSUB: return narrow_sum(wide(a) * wide(b), -wide(c));
    case NMSUB: return narrow_sum(-wide(a) * wide(b), wide(c));
    case NMADD: return narrow_sum(-wide(a) * wide(b), -wide(c));
    case FROM_INT: return narrow(i32(a));
    case FROM_UINT: return narrow(a);
    case TO_INT:
    case TO_UINT:
    case TO_HALF:
    case FROM_HALF: return {0, DOUBTFUL};
    // These do not round, so they have no other row.
    case SGNJ: return {(a & ~SIGN) | (b & SIGN)};
    case SGNJN: return {(a & ~SIGN) | (~b & SIGN)};
    case SGNJX: return {a ^ (b & SIGN)};
    case MIN: return choose(a, b, below(a, b));
    case MAX: return choose(a, b, below(b, a));
    case EQ: return {as_float(a) == as_float(b), invalid(signals(a) | signals(b))};
    case LT: return {as_float(a) < as_float(b), invalid(is_nan(a) | is_nan(b))};
    case LE: return {as_float(a) <= as_float(b), invalid(is_nan(a) | is_nan(b))};
    case CLASS: return {classify(a)};
    case MOVE: return {a};
    case BOX_HALF: return {a | HALF_BOX};
    case UNBOX_HALF: return {sign_extend(a, 16)};
    }
}

inline Rounded fused(Rounding mode, u32 a, u32 b, u32 c) {
    return to_format(mode, sum(mode, product(SINGLE(a), SINGLE(b)), SINGLE(c)), SINGLE);
}

INLINE Rounded boxed(Rounded half) { return {HALF_BOX | half.bits, half.flags}; }
INLINE Number unboxed(u32 a) { return HALF(a >= HALF_BOX ? u16(a) : HALF.nan()); }

INLINE Rounded exactly(FpuOp op, Rounding mode, u32 a, u32 b, u32 c) {
    switch (op) {
        using enum FpuOp;
    case ADD: return fused(mode, a, as_bits(1), b);
    case SUB: return fused(mode, a, as_bits(1), b ^ SIGN);
    case MUL: return to_format(mode, product(SINGLE(a), SINGLE(b)), SINGLE);
    case MADD: return fused(mode, a, b, c);
    case MSUB: return fused(mode, a, b, c ^ SIGN);
    case NMSUB: return fused(mode, a ^ SIGN, b, c);
    case NMADD: return fused(mode, a ^ SIGN, b, c ^ SIGN);
    case FROM_INT: return to_format(mode, whole(i32(a)), SINGLE);
    case FROM_UINT: return to_format(mode, whole(a), SINGLE);
    case TO_INT: return to_integer(mode, SINGLE(a), -i64(SIGN), SIGN - 1);
    case TO_UINT: return to_integer(mode, SINGLE(a), 0, ~0u);
    case TO_HALF: return boxed(to_format(mode, SINGLE(a), HALF));
    case FROM_HALF: return to_format(mode, unboxed(a), SINGLE);
    default: __builtin_unreachable();
    }
}

INLINE Answer shortcut(DivideOp op, u32 a, u32 b, u32) {
    bool divides = op == DivideOp::FDIV;
    float result = divides ? as_float(a) / as_float(b) : __builtin_sqrtf(as_float(a));
    return answer(result, result * (divides ? wide(b) : result) != wide(a));
}

INLINE Rounded exactly(DivideOp op, Rounding mode, u32 a, u32 b, u32) {
    if (op == DivideOp::FDIV) return divide(mode, SINGLE(a), SINGLE(b), SINGLE);
    return to_format(mode, square_root(SINGLE(a)), SINGLE);
}

// An instruction with no rounding mode has that of zero, which is to nearest even.
template <auto op> INLINE void execute_float(Machine& machine, Warp& warp, const Decoded& decoded) {
    const Words &a = warp.registers[decoded.sources[0]], &b = warp.registers[decoded.sources[1]];
    const Words& c = warp.registers[decoded.sources[2]];
    Words modes =
        Rounding(decoded.rounding) == Rounding::DYN ? warp.frm : broadcast(decoded.rounding);
    Words value, flags;
    u32 slow = warp.mask & mask_of([&](u32 lane) {
                   Answer quick = shortcut(op, a[lane], b[lane], c[lane]);
                   value[lane] = quick.bits, flags[lane] = quick.flags;
                   return (quick.flags & DOUBTFUL) | modes[lane];
               });
    for (; slow; slow &= slow - 1) {
        u32 lane = lowest(slow);
        Rounding mode = Rounding(modes[lane]);
        if (mode > Rounding::RMM) return machine.fail(warp, Fault::ILLEGAL_INSTRUCTION, lane);
        Rounded exact = exactly(op, mode, a[lane], b[lane], c[lane]);
        value[lane] = exact.bits, flags[lane] = exact.flags;
    }
    warp.write(decoded.rd, value);
    u32 mask = warp.mask;
    each_lane([&](u32 lane) { warp.fflags[lane] |= has(mask, lane) ? flags[lane] : 0; });
}

// Runs an instruction with some `unboxed` sources: a double in one of those reads as a NaN.
template <auto execute, u32 unboxed>
void on_floats(Machine& machine, Warp& warp, const Decoded& decoded) {
    u32 doubles = 0;
    for (u32 n = 0; n < 3; n++) doubles |= has(unboxed, n) ? warp.doubles[decoded.sources[n]] : 0;
    if (!(doubles & warp.mask)) [[likely]]
        return execute(machine, warp, decoded);
    Decoded copies = decoded;
    for (u32 n = 0; n < 3; n++) {
        if (!has(unboxed, n)) continue;
        Words& copy = warp.registers[copies.sources[n] = 2 * FLOAT_BASE + n];
        copy = warp.registers[decoded.sources[n]];
        copy.merge(warp.doubles[decoded.sources[n]], broadcast(SINGLE.nan()));
    }
    execute(machine, warp, copies);
}

template <FpuOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    execute_float<op>(machine, warp, decoded);
}

template <DivideOp op, u32 SOURCES>
void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    if constexpr (op == DivideOp::FDIV || op == DivideOp::FSQRT)
        execute_float<op>(machine, warp, decoded);
    else
        execute_integer<op, SOURCES>(warp, decoded);
}
