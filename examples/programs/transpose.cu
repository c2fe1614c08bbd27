// Transposes a matrix in two ways, checks both, and times them with events.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int TILE = 32, ROWS_AT_ONCE = 8;

// A warp reads along a row, but its writes go to 32 different rows.
__global__ void direct(const float* in, float* out, int n) {
    int x = blockIdx.x * TILE + threadIdx.x, top = blockIdx.y * TILE;
    for (int y = top + threadIdx.y; y < top + TILE; y += ROWS_AT_ONCE) out[x * n + y] = in[y * n + x];
}

// The tile turns in shared memory, so both run along rows. Its extra column avoids bank conflicts.
__global__ void tiled(const float* in, float* out, int n) {
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int y = threadIdx.y; y < TILE; y += ROWS_AT_ONCE) tile[y][x] = in[(top + y) * n + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < TILE; y += ROWS_AT_ONCE) out[(left + y) * n + top + x] = tile[x][y];
}

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "error: %s\n", cudaGetErrorString(error));
    exit(1);
}

bool try_kernel(const char* name, void (*kernel)(const float*, float*, int), const float* in, int n) {
    std::vector<float> result(n * n);
    size_t bytes = result.size() * sizeof(float);
    float *out, milliseconds;
    cudaEvent_t start, end;
    check(cudaMalloc(&out, bytes));
    check(cudaMemset(out, 0, bytes));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));

    check(cudaEventRecord(start));
    kernel<<<dim3(n / TILE, n / TILE), dim3(TILE, ROWS_AT_ONCE)>>>(in, out, n);
    check(cudaGetLastError());
    check(cudaEventRecord(end));

    check(cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost));
    check(cudaEventElapsedTime(&milliseconds, start, end));
    check(cudaFree(out));
    bool is_right = true;
    for (int i = 0; i < n * n; i++) is_right &= result[i] == i % n * n + i / n;
    printf("%-6s %8.1f microseconds, %s\n", name, 1000 * milliseconds, is_right ? "right" : "WRONG");
    return is_right;
}

int main() {
    constexpr int n = 128;
    std::vector<float> matrix(n * n);
    std::iota(matrix.begin(), matrix.end(), 0);
    float* in;
    check(cudaMalloc(&in, n * n * sizeof(float)));
    check(cudaMemcpy(in, matrix.data(), n * n * sizeof(float), cudaMemcpyHostToDevice));
    return try_kernel("direct", direct, in, n) && try_kernel("tiled", tiled, in, n) ? 0 : 1;
}
