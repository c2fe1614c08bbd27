// Two costly functions, about 100 instructions each. What they compute does not matter.
#pragma once

__device__ inline unsigned scramble(unsigned x) {
#pragma unroll
    for (int round = 0; round < 32; round++) x = (x ^ x >> 15) * 0x2c1b3c6d;
    return x;
}

__device__ inline unsigned stir(unsigned x) {
#pragma unroll
    for (int round = 0; round < 32; round++) x = (x + (x >> 7)) ^ 0x5bd1e995;
    return x;
}
