// Each thread adds up bilinear samples down a column. A step of 0 keeps them all in the cache.
#include <eddy/images.h>

template <int components>
__global__ void sample(unsigned handle, float* sums, int samples, float step) {
    eddy::Image image{handle};
    float s = threadIdx.x + 0.75f, t = blockIdx.x * samples * step + 0.75f, sum = 0;
#pragma unroll 8
    for (int n = 0; n < samples; n++, t += step) {
        eddy::Texel texel = image.sample<components>(s, t);
        if (components == 1) sum += texel[0];
        else sum = fmaf(texel[0], texel[1], fmaf(texel[2], texel[3], sum));
    }
    sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
