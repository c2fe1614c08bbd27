// Scales one box of texels onto another, and converts their format. A thread has one of the target's.
#include <eddy/images.h>

using namespace eddy;

// Along x, y and z, the target's texel `first + n` comes from `start + n * step` in the source.
struct Scaling {
    int first[3], width;
    float start[3], step[3];
};

__global__ void blit(unsigned target_handle, unsigned source_handle, Scaling scaling, bool is_volume) {
    unsigned place[] = {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, blockIdx.z};
    if (place[0] >= scaling.width) return;
    auto from = [&](int axis) { return fmaf(place[axis], scaling.step[axis], scaling.start[axis]); };
    auto to = [&](int axis) { return scaling.first[axis] + place[axis]; };

    Image source{source_handle}, target{target_handle};
    Texel texel = is_volume ? source.sample_volume(from(0), from(1), from(2))
                            : source.sample_layer(from(0), from(1), int(from(2)));
    target.store(target.format(), texel, to(0), to(1), to(2));
}
