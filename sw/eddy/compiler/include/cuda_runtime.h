// CUDA's runtime API. C++ also gets forms that take typed pointers, kernels and variables.
#pragma once

#include <cuda_runtime_api.h>

static inline cudaExtent make_cudaExtent(size_t row_bytes, size_t rows, size_t slices) {
    cudaExtent made = {row_bytes, rows, slices};
    return made;
}
static inline cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
    cudaPos made = {x, y, z};
    return made;
}
static inline cudaPitchedPtr make_cudaPitchedPtr(void* data, size_t pitch, size_t x, size_t y) {
    cudaPitchedPtr made = {data, pitch, x, y};
    return made;
}

#ifdef __cplusplus
extern "C++" {

// What clang turns <<<grid, block>>> into.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);

#define EDDY_TYPED template <class T_> inline cudaError_t

EDDY_TYPED cudaMalloc(T_** pointer, size_t bytes) { return cudaMalloc((void**)pointer, bytes); }
EDDY_TYPED cudaMallocAsync(T_** pointer, size_t bytes, cudaStream_t stream) {
    return cudaMallocAsync((void**)pointer, bytes, stream);
}
EDDY_TYPED cudaMallocFromPoolAsync(T_** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return cudaMallocFromPoolAsync((void**)pointer, bytes, pool, stream);
}
EDDY_TYPED cudaMallocPitch(T_** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
    return cudaMallocPitch((void**)pointer, pitch, row_bytes, rows);
}
EDDY_TYPED cudaMallocManaged(T_** pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
    return cudaMallocManaged((void**)pointer, bytes, flags);
}
EDDY_TYPED cudaHostAlloc(T_** pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void**)pointer, bytes, flags);
}
EDDY_TYPED cudaMallocHost(T_** pointer, size_t bytes, unsigned flags = 0) {
    return cudaHostAlloc((void**)pointer, bytes, flags);
}
EDDY_TYPED cudaHostGetDevicePointer(T_** on_device, void* pointer, unsigned flags) {
    return cudaHostGetDevicePointer((void**)on_device, pointer, flags);
}

EDDY_TYPED cudaGetSymbolAddress(void** pointer, const T_& symbol) {
    return cudaGetSymbolAddress(pointer, (const void*)&symbol);
}
EDDY_TYPED cudaGetSymbolSize(size_t* bytes, const T_& symbol) {
    return cudaGetSymbolSize(bytes, (const void*)&symbol);
}
EDDY_TYPED cudaMemcpyToSymbol(const T_& symbol, const void* from, size_t bytes, size_t offset = 0,
                              cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}
EDDY_TYPED cudaMemcpyToSymbolAsync(const T_& symbol, const void* from, size_t bytes,
                                   size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                   cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}
EDDY_TYPED cudaMemcpyFromSymbol(void* to, const T_& symbol, size_t bytes, size_t offset = 0,
                                cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}
EDDY_TYPED cudaMemcpyFromSymbolAsync(void* to, const T_& symbol, size_t bytes, size_t offset = 0,
                                     cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                     cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
    return cudaEventCreateWithFlags(event, flags);
}

// The forms of CUDA 11.
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                        cudaGraphNode_t*, char*, size_t) {
    return cudaGraphInstantiate(executable, graph);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                       cudaGraphNode_t* node, cudaGraphExecUpdateResult* result) {
    cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, 0, 0};
    cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
    if (node) *node = info.errorNode;
    if (result) *result = info.result;
    return error;
}

// The forms of CUDA 13, which name a place where the others name a device.
inline int __eddy_device_at(cudaMemLocation place) {
    return place.type == cudaMemLocationTypeDevice ? place.id
           : place.type == cudaMemLocationTypeHost ? cudaCpuDeviceId : cudaInvalidDeviceId;
}
inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation place,
                                        unsigned, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, __eddy_device_at(place), stream);
}
inline cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation place) {
    return cudaMemAdvise(pointer, bytes, advice, __eddy_device_at(place));
}

EDDY_TYPED cudaLaunchKernel(T_* kernel, dim3 grid, dim3 block, void** arguments,
                            size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}
EDDY_TYPED cudaLaunchCooperativeKernel(T_* kernel, dim3 grid, dim3 block, void** arguments,
                                       size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared_bytes,
                                       stream);
}
#if __cplusplus >= 201103
template <class... Wanted_, class... Given_>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* how, void (*kernel)(Wanted_...),
                               Given_&&... given) {
    return [&](Wanted_... values) {
        void* arguments[] = {(void*)&values..., nullptr};
        return cudaLaunchKernel((const void*)kernel, how->gridDim, how->blockDim, arguments,
                                how->dynamicSmemBytes, how->stream);
    }(given...);
}
#endif
EDDY_TYPED cudaFuncGetAttributes(cudaFuncAttributes* attributes, T_* kernel) {
    return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
EDDY_TYPED cudaFuncSetAttribute(T_* kernel, cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
EDDY_TYPED cudaFuncSetCacheConfig(T_* kernel, cudaFuncCache preference) {
    return cudaFuncSetCacheConfig((const void*)kernel, preference);
}
EDDY_TYPED cudaFuncSetSharedMemConfig(T_* kernel, cudaSharedMemConfig banks) {
    return cudaFuncSetSharedMemConfig((const void*)kernel, banks);
}

EDDY_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T_ kernel, int threads,
                                                         size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel,
                                                                  threads, shared_bytes, 0);
}
EDDY_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T_ kernel, int threads,
                                                                  size_t shared_bytes, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}
EDDY_TYPED cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, T_ kernel, int blocks,
                                                     int threads) {
    return cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, (const void*)kernel, blocks, threads);
}

// The largest of the blocks that keep the most threads resident, and how many of them fill the GPU.
template <class Bytes_, class T_>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* grid, int* block, T_ kernel,
                                                           Bytes_ shared_bytes_of, int limit = 0) {
    if (!grid || !block) return cudaErrorInvalidValue;
    cudaFuncAttributes attributes;
    int device, cores, blocks;
    cudaError_t error = cudaFuncGetAttributes(&attributes, (const void*)kernel);
    if (!error) error = cudaGetDevice(&device);
    if (!error) error = cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, device);
    if (error) return error;
    if (limit <= 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
    *grid = *block = 0;
    for (int threads = limit; threads > 0; threads = (threads - 1) / 32 * 32) {
        size_t bytes = shared_bytes_of(threads);
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, bytes);
        if (error) return error;
        if (cores * blocks * threads > *grid * *block) *grid = cores * blocks, *block = threads;
    }
    return cudaSuccess;
}

struct __eddy_fixed_bytes {
    size_t bytes;
    size_t operator()(int) const { return bytes; }
};
EDDY_TYPED cudaOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, T_ kernel,
                                                       size_t shared_bytes = 0, int limit = 0,
                                                       unsigned = 0) {
    __eddy_fixed_bytes fixed = {shared_bytes};
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, fixed, limit);
}
EDDY_TYPED cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, T_ kernel,
                                              size_t shared_bytes = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeWithFlags(grid, block, kernel, shared_bytes, limit);
}

#undef EDDY_TYPED
}
#endif
