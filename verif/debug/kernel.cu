// The tests find a line by the name in its comment.
struct Pair { float* where; int count; double weight; };
__device__ int calls = 7;
__constant__ float table[4] = {1, 2, 3, 4};
extern __shared__ float spare[];

__device__ float scale(float value, int by) {
    float result = value * by;  // multiply
    return result;              // give
}

__global__ void blend(float a, const float* x, float* y, int n) {  // head
    __shared__ float tile[8];
    int t = threadIdx.x;  // first
    int i = blockIdx.x * blockDim.x + t;
    if (i >= n)
        return;      // leave
    tile[t] = x[i];  // fill
    __syncthreads();  // barrier
    float sum = 0;    // zero
    for (int j = 0; j < 4; j++) {
        float part = scale(tile[(t + j) % 8], j);  // call
        if (part > 100)                            // test
            break;                                 // out
        sum += part;                               // add
    }
    Pair pair = {y + i, t, 2.5};
    float* rows[2] = {y, y + 8};
    if (t % 2) {
        sum += table[1];  // odd
    } else {
        sum -= a;  // even
    }
    spare[t] = sum;  // joined
    atomicAdd(&calls, 1);
    *pair.where = sum;  // store
}  // end
