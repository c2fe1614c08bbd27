// Lab 6. A video encoder looks for the patch of the last frame that is most like the one it wants.
// A patch is 8 x 8 pixels of a byte each, so 16 words.

__device__ unsigned sad4(unsigned a, unsigned b) {
    unsigned total;
    asm("sad %0, %1, %2" : "=r"(total) : "r"(a), "r"(b));
    return total;
}

__global__ void match(const unsigned* patches, const unsigned* wanted, unsigned* distances,
                      int count) {
    for (int patch = threadIdx.x; patch < count; patch += blockDim.x) {
        unsigned distance = 0;
        for (int word = 0; word < 16; word++)
            distance += sad4(patches[16 * patch + word], wanted[word]);
        distances[patch] = distance;
    }
}
