// The operations on doubles, a lane at a time.
#pragma once

#include "floating.h"

constexpr u64 DOUBLE_SIGN = DOUBLE.sign(true), DOUBLE_ONE = 0x3FFull << 52;

INLINE double as_double(u64 bits) { return __builtin_bit_cast(double, bits); }

inline Rounded fused_doubles(Rounding mode, u64 a, u64 b, u64 c) {
    return to_format(mode, sum(mode, product(DOUBLE(a), DOUBLE(b)), DOUBLE(c)), DOUBLE);
}

// A NaN loses to a number, and -0 comes before +0.
INLINE Rounded choose_double(u64 a, u64 b, bool least) {
    Number x = DOUBLE(a), y = DOUBLE(b);
    bool is_below = as_double(a) < as_double(b) || (a == DOUBLE_SIGN && b == 0);
    u64 chosen = y.nan || (!x.nan && is_below == least) ? a : b;
    return {x.nan && y.nan ? DOUBLE.nan() : chosen, invalid(x.signals || y.signals)};
}

INLINE u32 classify(const Number& x) {
    u32 rank = !x.zero() + (x.length() > DOUBLE.fraction_bits) + x.infinite;
    return 1u << (x.signals ? 8 : x.nan ? 9 : x.negative ? 3 - rank : 4 + rank);
}

INLINE Rounded exactly(DoubleOp op, Rounding mode, u64 a, u64 b, u64 c) {
    Number x = DOUBLE(a), y = DOUBLE(b);
    switch (op) {
        using enum DoubleOp;
    case ADD: return fused_doubles(mode, a, DOUBLE_ONE, b);
    case SUB: return fused_doubles(mode, a, DOUBLE_ONE, b ^ DOUBLE_SIGN);
    case MUL: return to_format(mode, product(x, y), DOUBLE);
    case MADD: return fused_doubles(mode, a, b, c);
    case MSUB: return fused_doubles(mode, a, b, c ^ DOUBLE_SIGN);
    case NMSUB: return fused_doubles(mode, a ^ DOUBLE_SIGN, b, c);
    case NMADD: return fused_doubles(mode, a ^ DOUBLE_SIGN, b, c ^ DOUBLE_SIGN);
    case DIV: return divide(mode, x, y, DOUBLE);
    case SQRT: return to_format(mode, square_root(x), DOUBLE);
    case SGNJ: return {(a & ~DOUBLE_SIGN) | (b & DOUBLE_SIGN)};
    case SGNJN: return {(a & ~DOUBLE_SIGN) | (~b & DOUBLE_SIGN)};
    case SGNJX: return {a ^ (b & DOUBLE_SIGN)};
    case MIN: return choose_double(a, b, true);
    case MAX: return choose_double(a, b, false);
    case EQ: return {as_double(a) == as_double(b), invalid(x.signals || y.signals)};
    case LT: return {as_double(a) < as_double(b), invalid(x.nan || y.nan)};
    case LE: return {as_double(a) <= as_double(b), invalid(x.nan || y.nan)};
    case CLASS: return {classify(x)};
    case TO_INT: return to_integer(mode, x, -i64(SIGN), SIGN - 1);
    case TO_UINT: return to_integer(mode, x, 0, ~0u);
    case TO_SINGLE: return to_format(mode, x, SINGLE);
    case TO_HALF: return boxed(to_format(mode, x, HALF));
    }
}

INLINE Rounded exactly(WidenOp op, Rounding mode, u64 a, u64 b, u64) {
    u32 single = a >> 32 == ~0u ? a : SINGLE.nan();
    switch (op) {
        using enum WidenOp;
    case FROM_SINGLE:
        if (is_nan(single)) return {DOUBLE.nan(), invalid(signals(single))};
        return {__builtin_bit_cast(u64, wide(single))};
    case FROM_HALF: return to_format(mode, unboxed(single), DOUBLE);
    case FROM_INT: return {__builtin_bit_cast(u64, double(i32(a)))};
    case FROM_UINT: return {__builtin_bit_cast(u64, double(u32(a)))};
    case JOIN_HALVES: return {b << 32 | u32(a)};
    case HIGH_HALF: return {a >> 32};
    }
}

// The host's own result, rounded to nearest even. Zero stands for none.
INLINE double on_host(DoubleOp op, double a, double b, [[maybe_unused]] double c) {
    switch (op) {
        using enum DoubleOp;
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case SQRT: return __builtin_sqrt(a);
#if defined(__FMA__) || defined(__aarch64__)
    case MADD: return __builtin_fma(a, b, c);
    case MSUB: return __builtin_fma(a, b, -c);
    case NMSUB: return __builtin_fma(-a, b, c);
    case NMADD: return __builtin_fma(-a, b, -c);
#endif
    default: return 0;
    }
}
INLINE double on_host(WidenOp, double, double, double) { return 0; }

template <auto op>
INLINE void execute_double(Machine& machine, Warp& warp, const Decoded& decoded) {
    Words modes =
        Rounding(decoded.rounding) == Rounding::DYN ? warp.frm : broadcast(decoded.rounding);
    u32 bad = warp.mask & mask_of([&](u32 lane) { return Rounding(modes[lane]) > Rounding::RMM; });
    if (bad) return machine.fail(warp, Fault::ILLEGAL_INSTRUCTION, lowest(bad));
    Longs a = warp.longs(decoded.sources[0]), b = warp.longs(decoded.sources[1]),
          c = warp.longs(decoded.sources[2]), value;
    // Far from the ends of the range, a result can raise only the flag that most lanes have already.
    u32 slow = warp.mask & mask_of([&](u32 lane) {
                   double quick =
                       on_host(op, as_double(a[lane]), as_double(b[lane]), as_double(c[lane]));
                   value[lane] = __builtin_bit_cast(u64, quick);
                   bool is_extreme = ((value[lane] >> 52) + 1) % 2048 < 3;
                   return is_extreme | (modes[lane] != 0) | !(warp.fflags[lane] & INEXACT);
               });
    each_of(slow, [&](u32 lane) {
        Rounded exact = exactly(op, Rounding(modes[lane]), a[lane], b[lane], c[lane]);
        value[lane] = exact.bits, warp.fflags[lane] |= exact.flags;
    });
    warp.write(decoded.rd, value, decoded.gives_double);
}

template <DoubleOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    execute_double<op>(machine, warp, decoded);
}

template <WidenOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    execute_double<op>(machine, warp, decoded);
}
