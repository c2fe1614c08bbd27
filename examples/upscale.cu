// Doubles the sides of a picture: with a small convolutional network, or by the texture unit.
//
// The network turns the 3 x 3 patch round a small pixel into the 2 x 2 large pixels that it covers:
//
//     colours = linear * patch + second * relu(first * patch)
//
// A block is one warp, and a lane has one column of the small picture.
#include <cuda_fp16.h>
#include <eddy/matrix.h>

constexpr int ACROSS = 3 * 4;      // Numbers in a row of a patch: three texels of RGBA.
constexpr int PATCH = 3 * ACROSS;
constexpr int COLOURS = 4 * 3;     // Four pixels of RGB.
constexpr int LANES = warpSize;
// The host gives HIDDEN, and the ROWS of the small picture that a block of `upscale` takes.

// Any float from 0 to 1 becomes its byte in the low bits of this sum.
__device__ unsigned byte_of(float x) {
    return __float_as_uint(fmaf(__saturatef(x), 255, 0x1p23f)) & 255;
}

__device__ unsigned opaque(float red, float green, float blue) {
    return byte_of(red) | byte_of(green) << 8 | byte_of(blue) << 16 | 255u << 24;
}

// `weights` has the rows of `first`, and then those of `linear`. `large` has 2 x `side` rows.
__global__ void upscale(uint2* large, cudaTextureObject_t small, int side, const half* weights,
                        const half* second_weights) {
    __shared__ half texels[ROWS + 2][(LANES + 2) * 4];
    __shared__ half both[HIDDEN + COLOURS][PATCH], second[COLOURS][HIDDEN], hidden[HIDDEN][LANES];
    __accumulator__ float all_sums[HIDDEN + COLOURS][LANES];
    auto sums = eddy::accumulators(all_sums), colours = sums.part(HIDDEN, 0, COLOURS, LANES);
    int left = blockIdx.x * LANES, top = blockIdx.y * ROWS, x = left + threadIdx.x;

    // The texture unit turns the bytes into halves, and gives its border beyond the edges.
    eddy::copy_texels_async(eddy::tile(texels), small, left - 1, top - 1);
    eddy::copy_async(eddy::tile(both), eddy::tile(weights, HIDDEN + COLOURS, PATCH));
    eddy::copy_async(eddy::tile(second), eddy::tile(second_weights, COLOURS, HIDDEN));
    eddy::wait_copies();

    for (int y = top; y < min(top + ROWS, side); y++) {
#pragma unroll
        for (int row = 0; row < 3; row++) {
            // Each lane's row of its patch starts one texel after its neighbour's.
            auto patches = eddy::tile(texels[y - top + row], LANES, ACROSS, 4).t();
            auto filters = eddy::tile(&both[0][row * ACROSS], HIDDEN + COLOURS, ACROSS, PATCH);
            if (row == 0)
                eddy::multiply(sums, filters, patches);
            else
                eddy::multiply_add(sums, filters, patches);
        }
        eddy::wait_multiplies();
#pragma unroll
        for (int n = 0; n < HIDDEN; n++) hidden[n][threadIdx.x] = fmaxf(sums.load(n, 0), 0);
        eddy::multiply_add(colours, eddy::tile(second), eddy::tile(hidden));
        eddy::wait_multiplies();

        auto pixel = [&](int n) {
            return opaque(colours.load(3 * n, 0), colours.load(3 * n + 1, 0), colours.load(3 * n + 2, 0));
        };
        uint2 upper = {pixel(0), pixel(1)}, lower = {pixel(2), pixel(3)};
        if (x < side) large[2 * y * side + x] = upper, large[(2 * y + 1) * side + x] = lower;
        __syncwarp();
    }
}

// Has the arguments and the grid of `upscale`, but for the weights.
__global__ void bilinear(uint2* large, cudaTextureObject_t small, int side) {
    int x = blockIdx.x * LANES + threadIdx.x, top = blockIdx.y * ROWS;
    if (x >= side) return;
    for (int y = 2 * top; y < 2 * min(top + ROWS, side); y++) {
        auto pixel = [&](float s) {
            float4 colour = tex2D<float4>(small, s, 0.5f * y + 0.25f);
            return opaque(colour.x, colour.y, colour.z);
        };
        large[y * side + x] = {pixel(x + 0.25f), pixel(x + 0.75f)};
    }
}

// Makes a training example of each small pixel, in the row that `order` gives it. A block takes one
// row of the picture.
__global__ void gather(float (*patches)[PATCH], float (*wanted)[COLOURS], const int* order,
                       cudaTextureObject_t small, const uchar4* large, int side) {
    __shared__ half texels[3][(LANES + 2) * 4];
    int left = blockIdx.x * LANES, x = left + threadIdx.x, y = blockIdx.y;
    eddy::copy_texels_async(eddy::tile(texels), small, left - 1, y - 1);
    eddy::wait_copies();
    if (x >= side) return;

    int example = order[y * side + x];
    for (int n = 0; n < PATCH; n++) patches[example][n] = texels[n / ACROSS][4 * threadIdx.x + n % ACROSS];
    for (int n = 0; n < 4; n++) {
        uchar4 pixel = large[(2 * y + n / 2) * 2 * side + 2 * x + n % 2];
        float* colour = &wanted[example][3 * n];
        colour[0] = pixel.x / 255.f, colour[1] = pixel.y / 255.f, colour[2] = pixel.z / 255.f;
    }
}

// Step number `step`, from 1, of Kingma and Ba's Adam. `moments` start as zeros.
__global__ void adam(float* weights, float2* moments, const float* gradients, int count, float rate,
                     int step) {
    int n = blockIdx.x * blockDim.x + threadIdx.x;
    if (n >= count) return;
    float mean = 0.9f * moments[n].x + 0.1f * gradients[n];
    float square = 0.99f * moments[n].y + 0.01f * gradients[n] * gradients[n];
    moments[n] = {mean, square};
    mean /= 1 - __powf(0.9f, step), square /= 1 - __powf(0.99f, step);
    weights[n] -= rate * mean / (sqrtf(square) + 1e-8f);
}
