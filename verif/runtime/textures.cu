// Kernels for test_textures.py. Each thread reads its place, and stores what it finds there.
#include <cuda_fp16.h>

#define LOOK_UP(name, T, ...)                                                         \
    __global__ void name(T* out, const float4* places, cudaTextureObject_t texture) { \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                                \
        auto [x, y, z, w] = places[i];                                                \
        __VA_ARGS__;                                                                  \
    }

LOOK_UP(line, float, out[i] = tex1D<float>(texture, x))
LOOK_UP(plane, float, out[i] = tex2D<float>(texture, x, y))
LOOK_UP(volume, float, tex3D(out + i, texture, x, y, z))
LOOK_UP(lines, float, out[i] = tex1DLayered<float>(texture, x, y))
LOOK_UP(planes, float, out[i] = tex2DLayered<float>(texture, x, y, z))
LOOK_UP(cube, float, out[i] = texCubemap<float>(texture, x, y, z))
LOOK_UP(cubes, float, out[i] = texCubemapLayered<float>(texture, x, y, z, w))
LOOK_UP(gather, float4, out[i] = tex2Dgather<float4>(texture, x, y, z))

LOOK_UP(fetch_int8, char4, out[i] = tex1Dfetch<char4>(texture, x))
LOOK_UP(fetch_uint8, uchar2, out[i] = tex1Dfetch<uchar2>(texture, x))
LOOK_UP(fetch_int16, short, out[i] = tex1Dfetch<short>(texture, x))
LOOK_UP(fetch_uint16, ushort4, out[i] = tex1Dfetch<ushort4>(texture, x))
LOOK_UP(fetch_int32, int2, out[i] = tex1Dfetch<int2>(texture, x))
LOOK_UP(fetch_uint32, uint1, out[i] = tex1Dfetch<uint1>(texture, x))
LOOK_UP(fetch_float16, half2, out[i] = tex1Dfetch<half2>(texture, x))
LOOK_UP(fetch_float32, float4, out[i] = tex1Dfetch<float4>(texture, x))

texture<unsigned char, 2, cudaReadModeNormalizedFloat> picture;
__device__ int no_texture;
__global__ void from_reference(float* out) { out[threadIdx.x] = tex2D(picture, threadIdx.x, 1); }

__global__ void from_table(float* out, const cudaTextureObject_t* table) {
    out[threadIdx.x] = tex1D<float>(table[threadIdx.x], 0);
}

// Reads two bytes at one place, and writes them, plus one, at another.
__global__ void move(cudaSurfaceObject_t surface, int3 from, int3 to, cudaSurfaceBoundaryMode mode) {
    short value = surf3Dread<short>(surface, from.x, from.y, from.z, mode);
    surf3Dwrite<short>(value + 1, surface, to.x, to.y, to.z, mode);
}

__global__ void total(float* out, cudaTextureObject_t texture, int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++) out[i] = tex1Dfetch<float>(texture, i);
}
