// What CUDA's textures and surfaces share: the check of a handle, and the old references.
#pragma once

#include <cuda_runtime.h>
#include <eddy/language.h>

// Any handle is safe, and a descriptor stays the same during a launch. So the optimiser moves these
// calls out of loops, and then the compiler's `passes/descriptors.py` makes loads of them.
extern "C" __device__ unsigned __eddy_descriptor_word(unsigned handle, unsigned word);

namespace __eddy {

// The texture unit would read garbage by a bad handle. A good one leads to a word that the host made
// from the handle itself and from its kind's `stamp`.
EDDY_INLINE unsigned checked_handle(unsigned handle, unsigned stamp) {
    if ((__eddy_descriptor_word(handle, 12) ^ handle) != stamp) trap<EDDY_TRAP_BAD_HANDLE>();
    return handle;
}

// A variable of these types is on both sides. A program gets their names only if it uses them and
// has none of its own, since CUDA 12 leaves them free.
template <class T, int kind = cudaTextureType1D, cudaTextureReadMode mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    __host__ texture(int normalised = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                     cudaTextureAddressMode addressing = cudaAddressModeClamp,
                     cudaChannelFormatDesc channels = cudaCreateChannelDesc<T>())
        : textureReference{normalised, filter, {addressing, addressing, addressing}, channels} {
        __read_mode = mode;
    }
};

template <class T, int kind = cudaSurfaceType1D>
struct __attribute__((device_builtin_surface_type)) surface : surfaceReference {
    __host__ surface(cudaChannelFormatDesc channels = cudaCreateChannelDesc<T>())
        : surfaceReference{channels} {}
    EDDY_INLINE operator cudaSurfaceObject_t() const { return __handle; }
};

}  // namespace __eddy

// C++'s forms of the calls that bind one. Those with no `channels` take the reference's or the array's.
inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference, const void* data,
                                   const cudaChannelFormatDesc& channels, size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, data, &channels, bytes);
}
inline cudaError_t cudaBindTexture(size_t* offset, const textureReference& reference, const void* data,
                                   size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, reference, data, reference.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference, const void* data,
                                     const cudaChannelFormatDesc& channels, size_t width, size_t height,
                                     size_t pitch) {
    return cudaBindTexture2D(offset, &reference, data, &channels, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t* offset, const textureReference& reference, const void* data,
                                     size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, data, reference.channelDesc, width, height, pitch);
}
#define EDDY_BINDS(name, Reference, Array)                                                            \
    inline cudaError_t name(const Reference& reference, Array array, const cudaChannelFormatDesc& channels) { \
        return name(&reference, array, &channels);                                                    \
    }                                                                                                 \
    inline cudaError_t name(const Reference& reference, Array array) { return name(&reference, array, 0); }
EDDY_BINDS(cudaBindTextureToArray, textureReference, cudaArray_const_t)
EDDY_BINDS(cudaBindTextureToMipmappedArray, textureReference, cudaMipmappedArray_const_t)
EDDY_BINDS(cudaBindSurfaceToArray, surfaceReference, cudaArray_const_t)
#undef EDDY_BINDS
inline cudaError_t cudaUnbindTexture(const textureReference& reference) { return cudaUnbindTexture(&reference); }
inline cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const textureReference& reference) {
    return cudaGetTextureAlignmentOffset(offset, &reference);
}
