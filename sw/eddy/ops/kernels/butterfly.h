// Combines a value from each of a team of neighbouring lanes, and gives them all the result.
#pragma once

// All of the team's lanes must come here. Then the bare instruction does what `__shfl_xor_sync`
// does, without the code for lanes that are absent, which is forty times as long.
template <int team, class T, class Combine> EDDY_INLINE T butterfly(T value, Combine combine) {
    using Route = __eddy::Route<__eddy::Shuffle::butterfly>;
#pragma unroll
    for (int distance = team / 2; distance > 0; distance /= 2) {
        int words[(sizeof value + 3) / 4] = {};
        __builtin_memcpy(words, &value, sizeof value);
        unsigned control = Route(distance, warpSize).control();
        __syncwarp();
#pragma unroll
        for (int& word : words)
            asm volatile("shfl.bfly %0, %0, %1" : "+r"(word) : "r"(control));
        T other;
        __builtin_memcpy(&other, words, sizeof other);
        value = combine(value, other);
    }
    return value;
}
