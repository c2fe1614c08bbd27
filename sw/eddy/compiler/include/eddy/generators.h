// The generators of curand_kernel.h. Each has `start`, `next` and `skip`.
//
// Skipping n steps of a linear generator is applying the polynomial x^n, modulo its characteristic
// polynomial, to its step. So it takes time in proportion to the bits of n.
#pragma once

#include <eddy/cuda.h>

namespace __eddy {

// Marsaglia's xorwow: 160 bits of xorshift, and a counter. Subsequences are 2^67 steps apart.
struct Xorwow {
    unsigned d, v[5];

    EDDY_INLINE void start(uint64_t seed) {
        unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49);
        unsigned high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefdd);
        *this = {6615241 + low + high,
                 {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
    }

    EDDY_INLINE unsigned next() {
        unsigned t = v[0] ^ v[0] >> 2;
        *this = {d + 362437, {v[1], v[2], v[3], v[4], v[4] ^ v[4] << 4 ^ t ^ t << 1}};
        return v[4] + d;
    }

    template <int = 0> EDDY_INLINE void skip(uint64_t steps, uint64_t subsequences);

    // Over GF(2), with the coefficient of x^i in bit i.
    struct Polynomial {
        unsigned words[5];

        EDDY_ANYWHERE constexpr Polynomial squared() const {
            constexpr unsigned modulus[] = {0x00060001, 0x08610030, 0x00062121, 0x0f3c0035, 0x00000f0e};
            Polynomial r{};
            for (int i = 159; i >= 0; i--) {
                unsigned reduce = -(r.words[4] >> 31), add = -(words[i / 32] >> i % 32 & 1);
                for (int w = 4; w >= 0; w--)
                    r.words[w] = (r.words[w] << 1 | (w ? r.words[w - 1] >> 31 : 0)) ^
                                 (modulus[w] & reduce) ^ (words[w] & add);
            }
            return r;
        }
    };

    // x to each power of two.
    struct Jumps {
        Polynomial of[67 + 64];

        EDDY_ANYWHERE constexpr explicit Jumps(int) : of{{{2}}} {
            for (int bit = 1; bit < 67 + 64; bit++) of[bit] = of[bit - 1].squared();
        }
    };

    // Applies jumps[i] for each bit i of `count`.
    __device__ __noinline__ void jump(const Polynomial* jumps, uint64_t count) {
        for (; count; count &= count - 1) {
            Xorwow walker = *this, sum{d};
            const unsigned* words = jumps[__builtin_ctzll(count)].words;
#pragma nounroll
            for (int word = 0; word < 5; word++)
#pragma unroll
                for (int bit = 0; bit < 32; bit++, walker.next())
                    for (int w = 0; w < 5; w++) sum.v[w] ^= words[word] >> bit & 1 ? walker.v[w] : 0;
            *this = sum;
        }
    }
};

// A template, so that only a program which uses it waits for the compiler to work the table out.
template <int unused> EDDY_INLINE void Xorwow::skip(uint64_t steps, uint64_t subsequences) {
    static constexpr Jumps jumps(unused);
    if (steps) jump(jumps.of, steps);
    if (subsequences) jump(jumps.of + 67, subsequences);
    d += 362437 * unsigned(steps);
}

// Philox4x32-10, of Salmon and others: a cipher of a counter, whose high half is the subsequence.
struct Philox {
    uint64_t block, subsequence;
    uint4 output;
    uint2 key;
    unsigned used;  // Of the four words of `output`.

    EDDY_INLINE void start(uint64_t seed) { *this = {0, 0, {}, {unsigned(seed), unsigned(seed >> 32)}}; }

    EDDY_INLINE unsigned next() {
        unsigned word = used == 0 ? output.x : used == 1 ? output.y : used == 2 ? output.z : output.w;
        if (++used == 4) skip(0, 0);
        return word;
    }

    EDDY_INLINE void skip(uint64_t steps, uint64_t subsequences) {
        used += steps % 4;
        uint64_t before = block;
        block += steps / 4 + used / 4, used %= 4;
        subsequence += subsequences + (block < before);
        uint4 x = {unsigned(block), unsigned(block >> 32), unsigned(subsequence), unsigned(subsequence >> 32)};
#pragma unroll
        for (unsigned round = 0; round < 10; round++) {
            uint64_t first = 0xD2511F53ull * x.x, second = 0xCD9E8D57ull * x.z;
            x = {unsigned(second >> 32) ^ x.y ^ (key.x + round * 0x9E3779B9), unsigned(second),
                 unsigned(first >> 32) ^ x.w ^ (key.y + round * 0xBB67AE85), unsigned(first)};
        }
        output = x;
    }
};

// s[n] = (c0 s[n-3] + c1 s[n-2] + c2 s[n-1]) mod m, where m is just under 2^32.
template <unsigned m, unsigned c0, unsigned c1, unsigned c2> struct Recurrence {
    unsigned s[3];  // Or the coefficients of a polynomial.

    // (a b + c) mod m, with no division: 2^32 is the same as 2^32 - m.
    EDDY_ANYWHERE static constexpr unsigned mad(unsigned a, unsigned b, unsigned c = 0) {
        uint64_t x = uint64_t(a) * b + c;
        for (int fold = 0; fold < 2; fold++) x = uint64_t(unsigned(x >> 32)) * -m + unsigned(x);
        return x >= m ? x - m : x;
    }

    EDDY_INLINE unsigned next() {
        *this = {s[1], s[2], mad(c0, s[0], mad(c1, s[1], mad(c2, s[2])))};
        return s[2];
    }

    EDDY_ANYWHERE constexpr Recurrence squared(int times = 1) const {
        Recurrence r = *this;
        while (times--) {
            const Recurrence a = r;
            r = {};
            for (int i = 2; i >= 0; i--)
                r = {mad(a.s[i], a.s[0], mad(r.s[2], c0)), mad(a.s[i], a.s[1], mad(r.s[2], c1, r.s[0])),
                     mad(a.s[i], a.s[2], mad(r.s[2], c2, r.s[1]))};
        }
        return r;
    }

    // Skips `count` times 2^shift steps.
    template <int shift> __device__ __noinline__ void skip(uint64_t count) {
        constexpr Recurrence first = Recurrence{0, 1, 0}.squared(shift);
        for (Recurrence power = first; count; count >>= 1, power = power.squared()) {
            Recurrence walker = *this, sum{};
            for (int i = 0; i < 3; i++, walker.next())
                for (int j = 0; j < 3; j++) sum.s[j] = mad(power.s[i], walker.s[j], sum.s[j]);
            if (count & 1) *this = sum;
        }
    }
};

// L'Ecuyer's MRG32k3a. Subsequences are 2^76 steps apart.
struct Mrg32k3a {
    static constexpr unsigned m1 = 4294967087, m2 = 4294944443;
    Recurrence<m1, m1 - 810728, 1403580, 0> first;
    Recurrence<m2, m2 - 1370589, 0, 527612> second;

    EDDY_INLINE void start(uint64_t seed) {
        unsigned low = seed ? unsigned(seed) ^ 0x55555555 : 1, high = seed ? unsigned(seed >> 32) ^ 0xAAAAAAAA : 1;
        first = {first.mad(low, 12345), first.mad(high, 12345), first.mad(low, 12345)};
        second = {second.mad(high, 12345), second.mad(low, 12345), second.mad(high, 12345)};
    }

    // From 1 to m1.
    EDDY_INLINE unsigned number() {
        unsigned a = first.next(), b = second.next();
        return a > b ? a - b : a - b + m1;
    }

    // Stretched over a word.
    EDDY_INLINE unsigned next() {
        constexpr unsigned stretch = 0.000000048662 * 0x1p56;
        unsigned x = number();
        return x + (__umulhi(x, stretch) >> 24);
    }

    EDDY_INLINE void skip(uint64_t steps, uint64_t subsequences) {
        first.skip<0>(steps), second.skip<0>(steps);
        first.skip<76>(subsequences), second.skip<76>(subsequences);
    }
};

}  // namespace __eddy
