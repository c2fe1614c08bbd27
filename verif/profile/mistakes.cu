// Textbook mistakes. `wrong::NAME` has one, and `right::NAME` is the same work without it.
// A line that a user could change to mend it ends with its name.
#define THREAD int i = blockIdx.x * blockDim.x + threadIdx.x
#define GRID_STRIDE for (; i < n; i += gridDim.x * blockDim.x)
#define KERNEL(name) __global__ void name(float* out, const float* in, int n, int k)

struct Particle {
    float x, y, z, vx, vy, vz, mass, charge;
};

namespace wrong {

KERNEL(strided_load) {
    THREAD;
    if (i < n)
        out[i] = 2 * in[i * 16];  // strided_load
}

KERNEL(strided_store) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    out[i * 16] = v + 1;  // strided_store
}

KERNEL(array_of_structs) {
    THREAD;
    Particle* p = (Particle*)out;
    if (i < n) {
        p[i].x += p[i].vx;  // array_of_structs
        p[i].y += p[i].vy;  // array_of_structs
    }
}

KERNEL(row_for_each_thread) {
    THREAD;
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < k; j++)
        sum += in[i * k + j];  // row_for_each_thread
    out[i] = sum;
}

KERNEL(swapped_axes) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < k && column < k)
        out[row * k + column] = in[row * k + column] + 1;  // swapped_axes
}

KERNEL(unpadded_tile) {
    __shared__ float tile[32][32];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < k && y + j < k) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * k + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < k && y + j < k)
            out[(y + j) * k + x] = tile[threadIdx.x][threadIdx.y + j];  // unpadded_tile
}

KERNEL(strided_shared) {
    __shared__ float part[256 * 8];
    THREAD;
    for (int j = 0; j < 8; j++)
        part[j * 256 + threadIdx.x] = i < n ? in[i] + j : 0;
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 8; j++)
        sum += part[threadIdx.x * 8 + j];  // strided_shared
    if (i < n) out[i] = sum;
}

KERNEL(odd_and_even) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    if (i % 2) {  // odd_and_even
        for (int j = 0; j < k; j++) v = v * 0.5f + 1;
    } else {
        for (int j = 0; j < k; j++) v = v * v - 0.25f;
    }
    out[i] = v;
}

KERNEL(uneven_loop) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    for (int j = 0; j < (i % 8 == 0 ? k : 2); j++)  // uneven_loop
        v = v * 0.5f + 1;
    out[i] = v;
}

KERNEL(interleaved_tree) {
    __shared__ float part[256];
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    for (int s = 1; s < blockDim.x; s *= 2) {
        if (threadIdx.x % (2 * s) == 0)  // interleaved_tree
            part[threadIdx.x] += part[threadIdx.x + s];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

KERNEL(one_thread_sums) {
    __shared__ float part[256];
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    if (threadIdx.x == 0) {  // one_thread_sums
        float sum = 0;
        for (int j = 0; j < blockDim.x; j++) sum += part[j];
        out[blockIdx.x] = sum;
    }
}

KERNEL(atomic_sum) {
    THREAD;
    if (i < n)
        atomicAdd(out, in[i]);  // atomic_sum
}

KERNEL(atomic_count) {
    THREAD;
    if (i < n && in[i] > 0.25f)
        atomicAdd((int*)out, 1);  // atomic_count
}

KERNEL(sum_in_memory) {
    THREAD;
    if (i >= n) return;
    out[i] = 0;
    for (int j = 0; j < k; j++)
        out[i] += in[j * n + i];  // sum_in_memory
}

KERNEL(private_array) {
    THREAD;
    if (i >= n) return;
    float window[8] = {};
    for (int j = 0; j < k; j++)
        window[(j + i) % 8] += in[j * n + i];  // private_array
    out[i] = window[i % 8];
}

KERNEL(integer_division) {
    THREAD;
    if (i < n)
        out[i] = in[i / k] + i % k;  // integer_division
}

KERNEL(float_division) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    out[i] = v / in[n];  // float_division
}

KERNEL(double_literals) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    out[i] = 0.3 * v * v + 0.7 * v + 0.1;  // double_literals
}

KERNEL(power_for_a_square) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    out[i] = powf(v, k);  // power_for_a_square
}

KERNEL(sine_in_a_loop) {
    THREAD;
    if (i >= n) return;
    for (int j = 0; j < k; j++) {
        float weight = sinf(in[i]);  // sine_in_a_loop
        out[j * n + i] = weight * j;
    }
}

KERNEL(needless_barriers) {
    THREAD;
    float v = i < n ? in[i] : 0;
    for (int j = 0; j < k; j++) {
        v = v * 0.5f + 1;
        __syncthreads();  // needless_barriers
    }
    if (i < n) out[i] = v;
}

KERNEL(greedy_shared_memory) {
    __shared__ float part[12 * 1024];  // greedy_shared_memory
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    if (i < n) out[i] = part[blockDim.x - 1 - threadIdx.x];
}

KERNEL(rolled_loop) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
#pragma unroll 1
    for (int j = 0; j < 16; j++)  // rolled_loop
        v = v * 0.5f + 1;
    out[i] = v;
}

// The mistakes of these are in their launches.

KERNEL(scale) {
    THREAD;
    GRID_STRIDE out[i] = 2 * in[i];
}

}  // namespace wrong

namespace right {

KERNEL(strided_load) {
    THREAD;
    if (i < n) out[i] = 2 * in[i];
}

KERNEL(strided_store) {
    THREAD;
    if (i < n) out[i] = in[i] + 1;
}

KERNEL(array_of_structs) {
    THREAD;
    if (i < n) out[i] += out[3 * n + i], out[n + i] += out[4 * n + i];
}

KERNEL(row_for_each_thread) {
    THREAD;
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += in[j * n + i];
    out[i] = sum;
}

KERNEL(swapped_axes) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < k && column < k) out[row * k + column] = in[row * k + column] + 1;
}

KERNEL(unpadded_tile) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < k && y + j < k) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * k + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < k && y + j < k) out[(y + j) * k + x] = tile[threadIdx.x][threadIdx.y + j];
}

KERNEL(strided_shared) {
    __shared__ float part[256 * 8];
    THREAD;
    for (int j = 0; j < 8; j++) part[j * 256 + threadIdx.x] = i < n ? in[i] + j : 0;
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 8; j++) sum += part[j * 256 + (threadIdx.x ^ 32)];
    if (i < n) out[i] = sum;
}

KERNEL(odd_and_even) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    if (i / warpSize % 2) {
        for (int j = 0; j < k; j++) v = v * 0.5f + 1;
    } else {
        for (int j = 0; j < k; j++) v = v * v - 0.25f;
    }
    out[i] = v;
}

KERNEL(uneven_loop) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    for (int j = 0; j < (i / warpSize % 8 == 0 ? k : 2); j++) v = v * 0.5f + 1;
    out[i] = v;
}

KERNEL(interleaved_tree) {
    __shared__ float part[256];
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    for (int s = blockDim.x / 2; s > 0; s /= 2) {
        if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

__device__ float sum_of_warp(float v) {
    for (int s = warpSize / 2; s > 0; s /= 2) v += __shfl_down_sync(~0u, v, s);
    return v;
}

KERNEL(one_thread_sums) {
    __shared__ float part[256];
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    if (threadIdx.x < warpSize) {
        float sum = 0;
        for (int j = 0; j < 256; j += warpSize) sum += part[j + threadIdx.x];
        sum = sum_of_warp(sum);
        if (threadIdx.x == 0) out[blockIdx.x] = sum;
    }
}

KERNEL(atomic_sum) {
    THREAD;
    float sum = 0;
    GRID_STRIDE sum += in[i];
    sum = sum_of_warp(sum);
    if (threadIdx.x % warpSize == 0) atomicAdd(out, sum);
}

KERNEL(atomic_count) {
    THREAD;
    int count = 0;
    GRID_STRIDE count += in[i] > 0.25f;
    atomicAdd((int*)out, count);
}

KERNEL(sum_in_memory) {
    THREAD;
    if (i >= n) return;
    float sum = 0;
    for (int j = 0; j < k; j++) sum += in[j * n + i];
    out[i] = sum;
}

KERNEL(private_array) {
    THREAD;
    if (i >= n) return;
    float window[8] = {};
    for (int j = 0; j < k; j += 8)
#pragma unroll
        for (int at = 0; at < 8; at++) window[at] += in[(j + at) * n + i];
    for (int at = 1; at < 8; at++) window[0] += window[at];
    out[i] = window[0];
}

KERNEL(integer_division) {
    THREAD;
    if (i < n) out[i] = in[i >> 3] + (i & 7);
}

KERNEL(float_division) {
    THREAD;
    if (i < n) out[i] = in[i] * in[n];
}

KERNEL(double_literals) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
    out[i] = 0.3f * v * v + 0.7f * v + 0.1f;
}

KERNEL(power_for_a_square) {
    THREAD;
    if (i < n) out[i] = in[i] * in[i];
}

KERNEL(sine_in_a_loop) {
    THREAD;
    if (i >= n) return;
    float weight = sinf(in[i]);
    for (int j = 0; j < k; j++) out[j * n + i] = weight * j;
}

KERNEL(needless_barriers) {
    THREAD;
    float v = i < n ? in[i] : 0;
    for (int j = 0; j < k; j++) v = v * 0.5f + 1;
    if (i < n) out[i] = v;
}

KERNEL(greedy_shared_memory) {
    __shared__ float part[64];
    THREAD;
    part[threadIdx.x] = i < n ? in[i] : 0;
    __syncthreads();
    if (i < n) out[i] = part[blockDim.x - 1 - threadIdx.x];
}

KERNEL(rolled_loop) {
    THREAD;
    if (i >= n) return;
    float v = in[i];
#pragma unroll
    for (int j = 0; j < 16; j++) v = v * 0.5f + 1;
    out[i] = v;
}

KERNEL(scale) {
    THREAD;
    GRID_STRIDE out[i] = 2 * in[i];
}

}  // namespace right
