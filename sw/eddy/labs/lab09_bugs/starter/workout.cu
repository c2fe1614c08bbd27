// Lab 9. Ordinary C, which clang turns into much of what the ALU can do. Nobody knows the right
// output, and nobody needs to: lockstep checks every instruction on the way.

__global__ void workout(const unsigned* first, const unsigned* second, unsigned* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned a = first[i], b = second[i];
    volatile unsigned& result = out[i];

    result = min(int(a), int(b));
    result = max(int(a), int(b));
    result = min(a, b);
    result = 2 * a + b;
    result = 4 * a + b;
    result = b ? a : 0;
    result = b ? 0 : a;
    result = __builtin_rotateleft32(a, b);
    result = __builtin_rotateright32(a, b);
    result = __popc(a);
    result = __clz(a);
    result = short(a + b);
    result = __builtin_bswap32(a);
    result = a & ~b;
}
