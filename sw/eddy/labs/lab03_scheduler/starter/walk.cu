// Lab 3. List i starts at node first[i], and node n leads to after[n]. sums[i] is to be a checksum
// of the nodes that `hops` hops reach. Nearly every hop misses the cache, and needs the one before.
// There is one block.

__device__ unsigned mix(unsigned sum, unsigned node) {
    sum += node;
    sum ^= sum << 13;
    sum ^= sum >> 17;
    return sum ^ sum << 5;
}

__global__ void walk(const unsigned* after, const unsigned* first, unsigned* sums, int lists,
                     int hops) {
    for (int i = threadIdx.x; i < lists; i += blockDim.x) {
        unsigned node = first[i], sum = 0;
        for (int hop = 0; hop < hops; hop++) {
            node = after[node];
            sum = mix(sum, node);
        }
        sums[i] = sum;
    }
}

// The same, but fast with few warps. `lists` is a multiple of 8 * blockDim.x.
__global__ void walk_many(const unsigned* after, const unsigned* first, unsigned* sums, int lists,
                          int hops) {
    // TODO: walk several lists at once in each thread.
}
