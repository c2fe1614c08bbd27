// The runtime API, as its reference describes it. Error codes are written as their numbers.
#include <cassert>
#include <cmath>
#include <cuda_fp16.h>
#include <nvToolsExt.h>
#include <thread>
#include <utility>
#include <vector>

#include "expect.h"

__global__ void add(int* x, int amount) { x[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void insist(int x) { assert(x); }
__global__ void staged(int* x) {
    __shared__ int fixed[256];
    extern __shared__ int dynamic[];
    fixed[threadIdx.x] = dynamic[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = fixed[blockDim.x - 1 - threadIdx.x] + dynamic[0];
}

template <class T> T* zeros(size_t count) {
    T* x = nullptr;
    OK(cudaMalloc(&x, count * sizeof(T)));
    OK(cudaMemset(x, 0, count * sizeof(T)));
    return x;
}

template <class T> T at(const T* x) {
    T value{};
    OK(cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

SCENARIO(copies_have_one_two_or_three_dimensions) {
    int host[2][3][4], back[2][3][4] = {};
    for (int i = 0; i < 24; i++) (&host[0][0][0])[i] = i;
    int *a = zeros<int>(24), *b = zeros<int>(24);
    OK(cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(b + 1, a + 5, 8, cudaMemcpyDefault));
    OK(cudaMemset(b + 3, 0x1ff, 2));
    EXPECT(at(b) + 10 * at(b + 1) + 100 * at(b + 2), 650);
    EXPECT(at(b + 3), 0xffff);

    char* rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 12, 3));
    OK(cudaMemset2D(rows, pitch, 1, 12, 3));
    OK(cudaMemcpy2D(rows + 4, pitch, &host[0][1][1], 16, 8, 2, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2D(back, 16, rows, pitch, 12, 3, cudaMemcpyDeviceToHost));
    EXPECT(back[0][1][2], 10);
    EXPECT(back[0][1][3], 0);
    EXPECT(back[0][2][1], 0x01010101);

    cudaMemcpy3DParms copy = {0};
    OK(cudaMalloc3D(&copy.dstPtr, make_cudaExtent(16, 3, 2)));
    OK(cudaMemset3D(copy.dstPtr, 0, make_cudaExtent(16, 3, 2)));
    copy.srcPtr = make_cudaPitchedPtr(host, 16, 4, 3);
    copy.srcPos = make_cudaPos(4, 1, 0), copy.extent = make_cudaExtent(8, 2, 2);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
    EXPECT(at((int*)((char*)copy.dstPtr.ptr + 4 * copy.dstPtr.pitch) + 1), host[1][2][2]);
    EXPECT(at((int*)((char*)copy.dstPtr.ptr + 2 * copy.dstPtr.pitch)), 0);
}

SCENARIO(bad_arguments_are_error_codes) {
    int *x = zeros<int>(4), host[8], *huge;
    EXPECT(cudaMalloc(&huge, size_t(1) << 50), 2);
    EXPECT(cudaPeekAtLastError(), 2);
    OK(cudaMemset(x, 0, 4));
    EXPECT(cudaGetLastError(), 2);
    OK(cudaGetLastError());
    EXPECT(cudaMalloc((void**)nullptr, 4), 1);
    EXPECT(cudaMemcpy(host, x, 20, cudaMemcpyDeviceToHost), 1);
    EXPECT(cudaMemcpy(host, x, size_t(-1), cudaMemcpyDeviceToHost), 1);
    EXPECT(cudaMemcpy(nullptr, x, 4, cudaMemcpyDeviceToHost), 1);
    EXPECT(cudaMemcpy(host, x, 4, cudaMemcpyHostToDevice), 1);
    EXPECT(cudaMemcpy(x, host, 4, cudaMemcpyKind(7)), 21);
    EXPECT(cudaMemcpy2D(x, 4, host, 8, 8, 2, cudaMemcpyHostToDevice), 12);
    EXPECT(cudaMemset(host, 0, 4), 1);
    EXPECT(cudaMemcpyToSymbol(host, host, 4), 13);
    EXPECT(cudaSetDevice(99), 101);
    EXPECT(cudaFree(x + 1), 1);
    OK(cudaFree(nullptr));
    OK(cudaFree(x));
    EXPECT(cudaFree(x), 1);
    EXPECT(cudaHostUnregister(host), 713);

    add<<<0, 1>>>(x, 1);
    EXPECT(cudaGetLastError(), 9);
    add<<<1, 2048>>>(x, 1);
    EXPECT(cudaGetLastError(), 9);
    staged<<<1, 1, 1 << 20>>>(x);
    EXPECT(cudaGetLastError(), 1);
    bounded<<<1, 96>>>();
    EXPECT(cudaGetLastError(), 1);
    OK(cudaDeviceSynchronize());
    OK(strcmp(cudaGetErrorName(cudaError_t(700)), "cudaErrorIllegalAddress"));
    OK(strcmp(cudaGetErrorString(cudaError_t(400)), "invalid resource handle"));
}

SCENARIO(a_fault_sticks_until_a_reset) {
    int *x = zeros<int>(1), on_the_host = 0;
    add<<<1, 1>>>(&on_the_host, 1);
    OK(cudaGetLastError());
    EXPECT(cudaDeviceSynchronize(), 700);
    EXPECT(cudaGetLastError(), 700);
    EXPECT(cudaGetLastError(), 700);
    EXPECT(cudaMalloc(&x, 4), 700);
    OK(cudaDeviceReset());

    insist<<<1, 1>>>(0);
    EXPECT(cudaStreamSynchronize(0), 710);
    OK(cudaDeviceReset());

    x = zeros<int>(2);
    add<<<1, 1>>>((int*)((char*)x + 1), 1);
    EXPECT(cudaMemcpy(&on_the_host, x, 4, cudaMemcpyDeviceToHost), 716);
    OK(cudaDeviceReset());

    add<<<1, 1>>>(x = zeros<int>(1), 5);
    EXPECT(at(x), 5);
}

struct Node { long value; Node* next; };
struct View { char tag; int* data[2]; };
__managed__ int total = 100;
__managed__ Node* last;

__global__ void walk(Node* node) {
    for (; node; node = node->next) total += node->value, last = node;
    last->next = (Node*)(uintptr_t(last) - uintptr_t(last));
}
__global__ void through(View view) { *view.data[1] += *view.data[0]; }

SCENARIO(managed_and_pinned_memory_is_seen_by_both_sides) {
    EXPECT(total, 100);
    Node *first, *second;
    OK(cudaMallocManaged(&first, sizeof(Node)));
    *first = {1, nullptr};
    OK(cudaMallocManaged(&second, 5000));
    first->next = second, *second = {20, nullptr}, total++;
    OK(cudaMemPrefetchAsync(second, 5000, 0));
    OK(cudaMemPrefetchAsync(second, 5000, cudaMemLocation{cudaMemLocationTypeHost, 9}, 0));
    OK(cudaMemAdvise(second, 5000, cudaMemAdviseSetReadMostly, cudaMemLocation{}));
    cudaMemLocation absent = {cudaMemLocationTypeDevice, 9};
    EXPECT(cudaMemAdvise(second, 5000, cudaMemAdviseSetAccessedBy, absent), 101);
    EXPECT(cudaGetLastError(), 101);
    walk<<<1, 1>>>(first);
    OK(cudaDeviceSynchronize());
    EXPECT(total, 122);
    EXPECT(last, second);
    EXPECT(second->next, nullptr);
    add<<<1, 1>>>(&total, 3);
    EXPECT(at(&total), 125);

    int *pinned, *mapped, *alias;
    std::vector<int> own(2000, 7);
    OK(cudaMallocHost(&pinned, 8));
    OK(cudaHostAlloc(&mapped, 8, cudaHostAllocMapped));
    OK(cudaHostRegister(own.data(), 8000, cudaHostRegisterMapped));
    EXPECT(cudaHostRegister(own.data() + 1, 4, 0), 712);
    OK(cudaHostGetDevicePointer(&alias, own.data() + 1500, 0));
    pinned[1] = 1, mapped[0] = 2;
    through<<<1, 1>>>({0, {mapped, pinned + 1}});
    through<<<1, 1>>>({0, {pinned + 1, alias}});
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[1], 3);
    EXPECT(own[1500] + own[1501], 17);

    const void* pointers[] = {&own, pinned, zeros<int>(2) + 1, second};
    for (int type = 0; type < 4; type++) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, pointers[type]));
        EXPECT(attributes.type, type);
    }
    OK(cudaHostUnregister(own.data()) || cudaFreeHost(pinned) || cudaFreeHost(mapped) || cudaFree(first));
    walk<<<1, 1>>>(second);
    OK(cudaDeviceSynchronize());
    EXPECT(total, 145);
}

__constant__ float weights[4] = {1, 2, 3, 4};
static __device__ int results[2];
__device__ int* into_results = results + 1;
__device__ int twice(int x) { return 2 * x; }
__device__ int (*pointer_to_twice)(int) = twice;

__global__ void weigh(int (*function)(int), int** same) {
    results[0] = function(weights[0] + weights[3]);
    *into_results = 9, *same = results;
}

SCENARIO(variables_are_reached_by_their_symbols) {
    float seven = 7;
    int (*function)(int), back[2], *address, *stored, **same = zeros<int*>(1);
    size_t size;
    OK(cudaMemcpyToSymbol(weights, &seven, 4, 12));
    EXPECT(cudaMemcpyToSymbol(weights, &seven, 4, 13), 1);
    OK(cudaMemcpyFromSymbol(&function, pointer_to_twice, sizeof function));
    weigh<<<1, 1>>>(function, same);
    OK(cudaMemcpyFromSymbol(back, results, 8));
    EXPECT(back[0] * 100 + back[1], 1609);
    OK(cudaGetSymbolAddress((void**)&address, results) || cudaGetSymbolSize(&size, results));
    OK(cudaMemcpyFromSymbol(&stored, into_results, sizeof stored));
    EXPECT(size, 8);
    OK(cudaGetSymbolSize(&size, "weights") || size != sizeof weights);  // As up to CUDA 4.
    EXPECT(cudaGetSymbolSize(&size, "weight"), 13);
    EXPECT(at(same), address);
    EXPECT(stored, address + 1);
}

SCENARIO(streams_events_and_callbacks_keep_their_order) {
    static int *host, seen[2];
    int* x = zeros<int>(64);
    cudaStream_t one, two;
    cudaEvent_t start, middle, end, untimed;
    OK(cudaMallocHost(&host, 4));
    OK(cudaStreamCreate(&one) || cudaStreamCreateWithPriority(&two, cudaStreamNonBlocking, -1));
    OK(cudaEventCreate(&start) || cudaEventCreate(&middle) || cudaEventCreate(&end));
    OK(cudaEventCreate(&untimed, cudaEventDisableTiming));
    float short_time, long_time;
    EXPECT(cudaEventElapsedTime(&short_time, start, end), 400);

    OK(cudaEventRecord(start, one));
    add<<<1, 1, 0, one>>>(x, 1);
    OK(cudaEventRecord(middle, one) || cudaStreamWaitEvent(two, middle));
    OK(cudaMemcpyAsync(host, x, 4, cudaMemcpyDeviceToHost, two));
    OK(cudaLaunchHostFunc(two, [](void* to) { *(int*)to = *host; }, seen));
    add<<<2, 32, 0, two>>>(x, 2);
    OK(cudaMemcpyAsync(host, x, 4, cudaMemcpyDeviceToHost, two));
    OK(cudaStreamAddCallback(two, [](cudaStream_t, cudaError_t e, void*) { seen[1] = *host + e; }, 0, 0));
    OK(cudaEventRecord(end, two) || cudaEventRecord(untimed, two) || cudaEventSynchronize(untimed));
    OK(cudaStreamQuery(two) || cudaEventQuery(end));
    EXPECT(seen[0] * 10 + seen[1], 13);
    OK(cudaEventElapsedTime(&short_time, start, middle) || cudaEventElapsedTime(&long_time, start, end));
    EXPECT(0 < short_time && short_time < long_time, true);
    EXPECT(cudaEventElapsedTime(&short_time, start, untimed), 400);
    OK(cudaStreamDestroy(one) || cudaEventDestroy(start));
    printf("%.0f ns\n", long_time * 1e6);
}

SCENARIO(a_graph_does_its_work_at_each_launch) {
    int *x = zeros<int>(2), amount = 1;
    cudaStream_t one, two;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamCaptureStatus status;
    OK(cudaStreamCreate(&one) || cudaStreamCreate(&two) || cudaEventCreate(&event));
    OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    add<<<1, 1, 0, one>>>(x, amount);
    OK(cudaEventRecord(event, one) || cudaStreamWaitEvent(two, event));
    OK(cudaMemcpyAsync(x + 1, x, 4, cudaMemcpyDeviceToDevice, two));
    OK(cudaStreamIsCapturing(two, &status));
    EXPECT(status, 1);
    OK(cudaEventRecord(event, two) || cudaStreamWaitEvent(one, event));
    OK(cudaStreamEndCapture(one, &graph));
    size_t count;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    EXPECT(count, 2);
    EXPECT(at(x), 0);
    OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0) || cudaGraphDestroy(graph));
    for (int i = 0; i < 3; i++) OK(cudaGraphLaunch(executable, two));
    EXPECT(at(x + 1), 3);

    cudaGraphNode_t launch, fill;
    void* arguments[] = {&x, &amount};
    cudaKernelNodeParams kernel = {(void*)add, 1, 2, 0, arguments};
    cudaMemsetParams sevens = {x, 0, 7, 4, 2, 1};
    OK(cudaGraphCreate(&graph, 0) || cudaGraphAddKernelNode(&launch, graph, nullptr, 0, &kernel));
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &sevens));
    OK(cudaGraphAddDependencies(graph, &fill, &launch, 1) || cudaGraphInstantiate(&executable, graph));
    amount = 30;
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(at(x + 1), 8);
    OK(cudaGraphExecKernelNodeSetParams(executable, launch, &kernel) || cudaGraphLaunch(executable, 0));
    EXPECT(at(x + 1), 37);

    OK(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    EXPECT(cudaStreamSynchronize(one), 900);
    EXPECT(cudaStreamEndCapture(one, &graph), 901);
}

// On `tiny` with 32 lanes: 4 warps and 16 KiB of shared memory.
SCENARIO(properties_and_occupancy_are_those_of_the_gpu) {
    cudaDeviceProp properties;
    cudaFuncAttributes attributes;
    int value, grid, block;
    OK(cudaGetDeviceProperties(&properties, 0) || strcmp(properties.name, "Eddy"));
    EXPECT(properties.maxThreadsPerBlock, 128);
    EXPECT(properties.sharedMemPerBlock, 16384);
    EXPECT(properties.maxGridSize[1], 65535);
    EXPECT(properties.warpSize * properties.deviceOverlap, 32);
    for (int attribute = 0; attribute < 120; attribute++)
        EXPECT(cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0) > 1, false);
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlock, 0));
    EXPECT(value, 16384);
    OK(cudaFuncGetAttributes(&attributes, staged));
    EXPECT(attributes.sharedSizeBytes, 1024);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, staged, 33, 0));
    EXPECT(value, 2);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, staged, 32, 4096));
    EXPECT(value, 3);
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
    EXPECT(grid * 1000 + block, 2064);
    EXPECT(cudaLaunchCooperativeKernel(bounded, 3, 64, nullptr), 720);
    OK(cudaLaunchCooperativeKernel(bounded, 2, 64, nullptr));

    size_t before, after, all;
    OK(cudaMemGetInfo(&before, &all));
    OK(cudaFree(zeros<int>(9)) || !zeros<char>(1 << 20) || cudaMemGetInfo(&after, &all));
    EXPECT(before - after, 1 << 20);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4096));
    OK(cudaDeviceGetLimit(&all, cudaLimitMallocHeapSize));
    EXPECT(all, 4096);
}

SCENARIO(threads_have_their_own_device_and_error) {
    int *x[2], count;
    OK(cudaGetDeviceCount(&count));
    EXPECT(count, 2);
    std::vector<std::thread> threads;
    for (int device = 0; device < 2; device++)
        threads.emplace_back([&, device] {
            OK(cudaSetDevice(device));
            x[device] = zeros<int>(2);
            for (int i = 0; i < 10; i++) add<<<1, 1>>>(x[device], device + 1);
            EXPECT(cudaSetDevice(2), 101);
        });
    for (auto& each : threads) each.join();
    OK(cudaGetLastError());
    OK(cudaMemcpyPeer(x[0] + 1, 0, x[1], 1, 4));
    EXPECT(at(x[0]) * 100 + at(x[0] + 1), 1020);

    OK(cudaSetDevice(1));
    add<<<1, 1>>>(x[0], 1);
    EXPECT(cudaDeviceSynchronize(), 700);
    OK(cudaSetDevice(0));
    EXPECT(at(x[0]), 10);
}

template <class Function> __global__ void apply(float* out, Function function) { *out = function(); }
__global__ void mixed(float* out, char c, std::pair<short, double> pair, half h, float3 v, size_t n) {
    *out = c + pair.first + pair.second + float(h) + v.z + (n >> 40) + std::sqrt(v.x) + std::abs(v.y);
}
__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return 2;
#endif
}

SCENARIO(host_and_device_agree_on_cpp) {
    float* out = zeros<float>(1);
    mixed<<<1, 1>>>(out, -1, {20, 300}, __float2half(0.5f), {16, -2, 4000}, size_t(3) << 40);
    EXPECT(2 * at(out), 8657);
    long captured = 1l << 33;
    apply<<<1, 1>>>(out, [=] __device__ { return (captured >> 30) * side(); });
    EXPECT(at(out) * side(), 16);
    half whole = 2051, real = 1 + 0x1p-11 + 0x1p-40;  // A tie, and one that `float` would make one.
    EXPECT(__half_as_ushort(whole) << 16 | __half_as_ushort(__hmax(real, __habs(-real))), 0x68023c01);
    EXPECT(__half2int_rn(half(2.5f)) * 1000 + (signed char)__float2half_rz(300.f), 2127);
    // Values from SciPy.
    double values[] = {rsqrt(4.), cospi(1.), sinpi(-2.5), erfinv(.3), normcdfinv(.975), erfcx(200.)};
    double wanted[] = {.5, -1, -1, 0.2724627147267544, 1.959963984540054, 0.0028209126572120466};
    for (int i = 0; i < 6; i++) EXPECT(fabs(values[i] / wanted[i] - 1) < 1e-14, true);
}

SCENARIO(ranges_for_nvidias_profiler_leave_the_program_as_it_is) {
    nvtxEventAttributes_t event = {0};
    event.version = NVTX_VERSION, event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.colorType = NVTX_COLOR_ARGB, event.color = 0xff00ff00;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII, event.message.ascii = "all";
    nvtxRangeId_t all = nvtxRangeStartEx(&event);
    EXPECT(nvtxRangePush("add"), NVTX_NO_PUSH_POP_TRACKING);
    int* x = zeros<int>(1);
    add<<<1, 1>>>(x, 3);
    nvtxRangePop(), nvtxRangeEnd(all);
    EXPECT(at(x), 3);
}

SCENARIO(a_devices_pool_counts_what_streams_allocate) {
    cudaMemPool_t pool, again;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0) || cudaDeviceGetMemPool(&again, 0) || pool != again);
    auto attribute = [&](cudaMemPoolAttr which) {
        uint64_t value = 1;
        OK(cudaMemPoolGetAttribute(pool, which, &value));
        return value;
    };
    uint64_t all = UINT64_MAX, none = 0;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
    EXPECT(attribute(cudaMemPoolAttrReleaseThreshold), all);
    int *x, *y, *apart = zeros<int>(64);
    OK(cudaMallocAsync(&x, 1024, 0) || cudaMallocFromPoolAsync(&y, 512, pool, 0));
    OK(cudaFreeAsync(x, 0) || cudaFree(apart) || cudaMemPoolTrimTo(pool, 0));
    EXPECT(attribute(cudaMemPoolAttrUsedMemCurrent), 512);
    EXPECT(attribute(cudaMemPoolAttrUsedMemHigh), 1536);
    OK(cudaFree(y) || cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &none));
    EXPECT(attribute(cudaMemPoolAttrUsedMemHigh), 0);
    EXPECT(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &none), 1);
    EXPECT(cudaMallocFromPoolAsync(&y, 4, nullptr, 0), 1);
}
