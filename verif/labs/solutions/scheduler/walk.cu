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
    constexpr int AT_ONCE = 8;
    for (int i = AT_ONCE * threadIdx.x; i < lists; i += AT_ONCE * blockDim.x) {
        unsigned node[AT_ONCE], sum[AT_ONCE] = {};
        for (int j = 0; j < AT_ONCE; j++) node[j] = first[i + j];
        for (int hop = 0; hop < hops; hop++) {
            for (int j = 0; j < AT_ONCE; j++) node[j] = after[node[j]];
            for (int j = 0; j < AT_ONCE; j++) sum[j] = mix(sum[j], node[j]);
        }
        for (int j = 0; j < AT_ONCE; j++) sums[i + j] = sum[j];
    }
}
