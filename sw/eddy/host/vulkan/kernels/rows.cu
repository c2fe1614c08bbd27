// Work on rows of texels that needs no texture unit. A thread has a texel: `blockIdx.y` is its row,
// and `blockIdx.z` its slice.
#include <eddy/images.h>

using namespace eddy;

struct Rows {
    unsigned address, row_pitch, slice_pitch, width;

    __device__ char* at(unsigned x, unsigned bytes) const {
        return pointer_at<char>(address + blockIdx.z * slice_pitch + blockIdx.y * row_pitch + x * bytes);
    }
};

__global__ void fill(Rows target, unsigned bytes, PackedTexel texel) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < target.width) texel.store(target.at(x, bytes), bytes);
}

// Depth of 24 bits is a float in an image, and a whole number in a buffer.
__global__ void convert_depth(Rows target, Rows source, bool to_float) {
    constexpr unsigned most = (1 << 24) - 1;
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= target.width) return;
    if (to_float) *(float*)target.at(x, 4) = float(*(unsigned*)source.at(x, 4) & most) / most;
    else *(unsigned*)target.at(x, 4) = nearest_integer(clamped(*(float*)source.at(x, 4), 0, 1) * most);
}
