// cuRAND for kernels: a generator's state, and the distributions.
#pragma once

#include <curand.h>
#include <eddy/generators.h>

namespace __eddy {

// Normal numbers come in pairs, and the second is kept for the next call.
template <class Generator> struct RandomState : Generator {
    bool has_float, has_double;
    float spare_float;
    double spare_double;
};

}  // namespace __eddy

#define EDDY_STATE(name, Generator)                                     \
    struct curandState##name : __eddy::RandomState<__eddy::Generator> {}; \
    typedef curandState##name curandState##name##_t;
EDDY_STATE(XORWOW, Xorwow)
EDDY_STATE(Philox4_32_10, Philox)
EDDY_STATE(MRG32k3a, Mrg32k3a)
#undef EDDY_STATE
typedef curandStateXORWOW curandState, curandState_t;

#define EDDY_RANDOM(Result, name, ...) \
    template <class G> EDDY_INLINE Result name(__eddy::RandomState<G>* state, ##__VA_ARGS__)

template <class G>
EDDY_INLINE void curand_init(unsigned long long seed, unsigned long long subsequence,
                             unsigned long long offset, __eddy::RandomState<G>* state) {
    state->start(seed);
    state->skip(offset, subsequence);
    state->has_float = state->has_double = false;
    state->spare_float = state->spare_double = 0;
}

template <class G> EDDY_INLINE void skipahead(unsigned long long n, __eddy::RandomState<G>* state) {
    state->skip(n, 0);
}
template <class G> EDDY_INLINE void skipahead_sequence(unsigned long long n, __eddy::RandomState<G>* state) {
    state->skip(0, n);
}
EDDY_INLINE void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) { state->skip(0, n); }
// For this generator, a sequence is 2^51 subsequences.
EDDY_INLINE void skipahead_sequence(unsigned long long n, curandStateMRG32k3a* state) {
    state->first.skip<127>(n), state->second.skip<127>(n);
}

EDDY_RANDOM(unsigned, curand) { return state->next(); }

// Above 0, and up to 1.
EDDY_RANDOM(float, curand_uniform) { return state->next() * 0x1p-32f + 0x1p-33f; }
EDDY_RANDOM(double, curand_uniform_double) {
    uint64_t low = state->next(), high = state->next();
    return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}
EDDY_INLINE double curand_uniform_double(__eddy::RandomState<__eddy::Mrg32k3a>* state) {
    return state->number() * (1 / (state->m1 + 1.0));
}

// By the transform of Box and Muller.
EDDY_RANDOM(float2, curand_normal2) {
    float radius = sqrtf(-2 * logf(curand_uniform(state))), sine, cosine;
    sincospif(2 * curand_uniform(state), &sine, &cosine);
    return {radius * sine, radius * cosine};
}
EDDY_RANDOM(double2, curand_normal2_double) {
    double radius = sqrt(-2 * log(curand_uniform_double(state))), sine, cosine;
    sincospi(2 * curand_uniform_double(state), &sine, &cosine);
    return {radius * sine, radius * cosine};
}

#define EDDY_NORMAL(T, suffix)                                                              \
    EDDY_RANDOM(T, curand_normal##suffix) {                                                 \
        if (!(state->has_##T = !state->has_##T)) return state->spare_##T;                   \
        T##2 pair = curand_normal2##suffix(state);                                          \
        state->spare_##T = pair.y;                                                          \
        return pair.x;                                                                      \
    }                                                                                       \
    EDDY_RANDOM(T, curand_log_normal##suffix, T mean, T deviation) {                        \
        return exp(mean + deviation * curand_normal##suffix(state));                        \
    }                                                                                       \
    EDDY_RANDOM(T##2, curand_log_normal2##suffix, T mean, T deviation) {                    \
        T##2 pair = curand_normal2##suffix(state);                                          \
        return {exp(mean + deviation * pair.x), exp(mean + deviation * pair.y)};            \
    }
EDDY_NORMAL(float, )
EDDY_NORMAL(double, _double)
#undef EDDY_NORMAL

// A small mean counts the events of a process. A large one uses Hoermann's transformed rejection.
EDDY_RANDOM(unsigned, curand_poisson, double mean) {
    float lambda = mean;
    if (!(lambda >= 32)) {
        unsigned count = 0;
        for (float left = expf(lambda); (left *= curand_uniform(state)) > 1;) count++;
        return count;
    }
    if (lambda >= 0x1p32f) return UINT_MAX;
    unsigned base = mean;
    float fraction = mean - base, b = 0.931f + 2.53f * sqrtf(lambda), a = -0.059f + 0.02483f * b;
    while (true) {
        float u = curand_uniform(state) - 0.5f, v = curand_uniform(state), edge = 0.5f - fabsf(u);
        float offset = floorf((2 * a / edge + b) * u + fraction + 0.43f), k = base + offset;
        if (k < 1 || k >= 0x1p32f || (edge < 0.013f && v > edge)) continue;
        // The logarithm of k's probability, with Stirling's series for k!.
        float excess = offset - fraction;
        float chance = excess + k * log1pf(-excess / k) - logf(6.2831853f * k) / 2 - 1 / (12 * k);
        bool sure = edge >= 0.07f && v <= 0.9277f - 3.6224f / (b - 2);
        if (sure || logf(v * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (edge * edge) + b)) <= chance)
            return base + int(offset);
    }
}

// Braces evaluate from left to right.
#define EDDY_FOUR(call) {call, call, call, call}
EDDY_RANDOM(uint4, curand4) { return EDDY_FOUR(curand(state)); }
EDDY_RANDOM(float4, curand_uniform4) { return EDDY_FOUR(curand_uniform(state)); }
EDDY_RANDOM(double4, curand_uniform4_double) { return EDDY_FOUR(curand_uniform_double(state)); }
EDDY_RANDOM(uint4, curand_poisson4, double mean) { return EDDY_FOUR(curand_poisson(state, mean)); }
#undef EDDY_FOUR
EDDY_RANDOM(double2, curand_uniform2_double) {
    return {curand_uniform_double(state), curand_uniform_double(state)};
}
EDDY_RANDOM(float4, curand_normal4) {
    float2 low = curand_normal2(state), high = curand_normal2(state);
    return {low.x, low.y, high.x, high.y};
}
EDDY_RANDOM(float4, curand_log_normal4, float mean, float deviation) {
    float2 low = curand_log_normal2(state, mean, deviation), high = curand_log_normal2(state, mean, deviation);
    return {low.x, low.y, high.x, high.y};
}

#undef EDDY_RANDOM
