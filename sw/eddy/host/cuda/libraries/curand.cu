// Fills an array with random numbers, in cuRAND's order: STREAMS subsequences take turns to give
// WIDTH numbers each. DRAW is the expression for one number, of type T.
#include <curand_kernel.h>

struct Stream {
    STATE state;
    bool is_seeded;
};
static_assert(sizeof(Stream) <= STREAM_BYTES);

// The first turn is that of stream `first`, and its first `unwanted` numbers are dropped. A stream
// is seeded at its first use, as if `skipped` turns of WORDS words each had gone before.
__global__ void generate(T* out, int count, void* streams, int first, int unwanted,
                         unsigned long long seed, unsigned long long skipped, double a, double b) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, number = (first + thread) % STREAMS;
    if (thread >= STREAMS || thread * WIDTH >= count + unwanted) return;
    Stream& stream = ((Stream*)streams)[number];
    STATE own = stream.state, *state = &own;
    if (!stream.is_seeded)
        curand_init(seed, number, (skipped / STREAMS + (number < skipped % STREAMS)) * WORDS, state);
    T mean = a, deviation = b;
    for (int turn = thread * WIDTH - unwanted; turn < count; turn += STREAMS * WIDTH)
#pragma nounroll
        for (int at = turn; at < turn + WIDTH; at++) {
            T value = DRAW;
            if (0 <= at && at < count) out[at] = value;
        }
    stream = {own, true};
}
