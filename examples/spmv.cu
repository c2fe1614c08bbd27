// y = A x, for a sparse matrix in compressed rows (CSR). The host defines TILE.
//
// Row r has the entries from offsets[r] up to offsets[r + 1]. A tile of TILE lanes takes each row,
// so that they load neighbouring entries. A whole warp would be mostly idle on a short row.
__global__ void spmv(const int* offsets, const int* columns, const float* entries, const float* x,
                     float* y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / TILE, lane = threadIdx.x % TILE;
    if (row >= rows) return;

    float sum = 0;
    for (int i = offsets[row] + lane; i < offsets[row + 1]; i += TILE)
        sum += entries[i] * x[columns[i]];
    for (int distance = TILE / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance, TILE);
    if (lane == 0) y[row] = sum;
}
