// NVRTC and the driver API, from a file that the host's compiler builds.
#include <cuComplex.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <nvrtc.h>

#include <string>

#include "expect.h"

static const char* source = R"(
    #include "factor.h"
    __constant__ int offset;
    template <class T> __global__ void scale(char by, T* x, double extra) {
        x[threadIdx.x] = x[threadIdx.x] * FACTOR * by + offset + extra + BIAS;
    }
    extern "C" __global__ void crash(int* p) { *p = 1; })";

static std::string log_of(nvrtcProgram program) {
    size_t size;
    OK(nvrtcGetProgramLogSize(program, &size));
    std::string log(size, 'x');
    OK(nvrtcGetProgramLog(program, &log[0]));
    return log;
}

SCENARIO(a_kernel_is_compiled_and_launched_while_the_program_runs) {
    const char *header = "#define FACTOR 3", *header_name = "factor.h", *kernel_name;
    const char* options[] = {"--gpu-architecture=compute_70", "-DBIAS=1000"};
    nvrtcProgram program;
    size_t size;
    OK(nvrtcCreateProgram(&program, source, "scale.cu", 1, &header, &header_name));
    OK(nvrtcAddNameExpression(program, "scale<long>"));
    EXPECT(nvrtcGetLoweredName(program, "scale<long>", &kernel_name), 9);
    OK(nvrtcCompileProgram(program, 2, options));
    OK(nvrtcGetLoweredName(program, "scale<long>", &kernel_name) || nvrtcGetPTXSize(program, &size));
    OK(strcmp(kernel_name, "_Z5scaleIlEvcPT_d"));
    std::string image(size, 'x');
    OK(nvrtcGetPTX(program, &image[0]));

    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr x, offset;
    long values[] = {1, 2};
    OK(cuInit(0) || cuDeviceGet(&device, 0) || cuCtxCreate(&context, 0, device));
    OK(cuModuleLoadData(&module, image.c_str()));
    EXPECT(cuModuleGetFunction(&kernel, module, "absent"), 500);
    OK(cuModuleGetFunction(&kernel, module, kernel_name));
    OK(cuModuleGetGlobal(&offset, &size, module, "offset") || cuMemsetD32(offset, 100, 1));
    OK(cuMemAlloc(&x, 16) || cuMemcpyHtoD(x, values, 16));

    struct { char by; CUdeviceptr x; double extra; } packed = {2, x, 10};
    void* arguments[] = {&packed.by, &packed.x, &packed.extra};
    size = sizeof packed;
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0};
    OK(cuLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, 0, arguments, 0));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, extra));
    EXPECT(cuLaunchKernel(kernel, 0, 1, 1, 1, 1, 1, 0, 0, arguments, 0), 1);
    OK(cudaMemcpy(values, (void*)x, 16, cudaMemcpyDeviceToHost));
    EXPECT(values[0], 1116 * 6 + 1110);
    EXPECT(values[1], 1122);

    packed.x = 0;
    OK(cuModuleGetFunction(&kernel, module, "crash"));
    OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments + 1, 0));
    EXPECT(cuCtxSynchronize(), 700);
    OK(nvrtcDestroyProgram(&program) || cuCtxDestroy(context));
}

SCENARIO(bad_sources_and_ptx_are_refused) {
    const char* option = "--no-such-option";
    nvrtcProgram program;
    CUmodule module;
    OK(nvrtcCreateProgram(&program, "\n__global__ void k() { nothing; }", "bad.cu", 0, 0, 0));
    EXPECT(nvrtcCompileProgram(program, 1, &option), 5);
    EXPECT(nvrtcCompileProgram(program, 0, 0), 6);
    EXPECT(log_of(program).find("bad.cu:2:"), 0);
    EXPECT(cuModuleLoadData(&module, ".version 7.0\n.target sm_70\n"), 218);
    EXPECT(cuModuleLoadData(&module, "{\"format\": \"eddy module\", \"version\": 1}"), 200);
    EXPECT(cuModuleLoad(&module, "absent.cubin"), 301);
}

SCENARIO(a_module_file_is_loaded) {
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr x;
    int value = 0;
    void* arguments[] = {&x};
    OK(cuModuleLoad(&module, "seven.cubin") || cuModuleGetFunction(&kernel, module, "seven"));
    OK(cuMemAlloc(&x, 4) || cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0));
    OK(cuMemcpyDtoH(&value, x, 4) || cuModuleUnload(module));
    EXPECT(value, 7);
    EXPECT(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0), 400);
}

SCENARIO(the_driver_has_streams_pinned_memory_and_limits) {
    CUcontext context;
    CUctxCreateParams how = {};
    CUstream stream;
    CUevent event;
    CUdeviceptr rows, mapped;
    size_t pitch, heap;
    static unsigned own[4];
    int can = 1;
    OK(cuCtxCreate(&context, &how, 0, 0) || cuStreamCreate(&stream, 0) || cuEventCreate(&event, 0));
    OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 8192) || cuCtxGetLimit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE));
    EXPECT(heap, 8192);
    OK(cuDeviceCanAccessPeer(&can, 0, 1) || can);
    EXPECT(cuMemAllocPitch(&rows, &pitch, 12, 2, 3), 1);
    OK(cuMemAllocPitch(&rows, &pitch, 12, 2, 4) || pitch < 12);
    OK(cuMemHostRegister(own, sizeof own, CU_MEMHOSTREGISTER_DEVICEMAP));
    EXPECT(cuMemHostRegister(own, sizeof own, 0), 712);
    OK(cuMemHostGetDevicePointer(&mapped, own, 0));
    OK(cuMemsetD32Async(rows + pitch, 7, 3, stream) || cuMemsetD16Async(rows + pitch + 6, 1, 1, stream));
    OK(cuMemcpyAsync(mapped, rows + pitch, 12, stream));
    OK(cuLaunchHostFunc(stream, [](void* last) { *(unsigned*)last = own[0] + own[1]; }, own + 3));
    OK(cuEventRecord(event, stream) || cuStreamSynchronize(stream));
    OK(cuEventQuery(event) || cuStreamQuery(stream));
    EXPECT(own[3], 0x1000e);
    OK(cuMemHostUnregister(own) || cuDevicePrimaryCtxReset(0));
    EXPECT(cuMemFree(rows), 1);
}

SCENARIO(the_driver_finds_a_block_size_and_launches_a_resident_grid) {
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr x;
    int grid, block, value = 0;
    void* arguments[] = {&x};
    OK(cuModuleLoad(&module, "seven.cubin") || cuModuleGetFunction(&kernel, module, "seven"));
    OK(cuFuncSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1) || cuMemAlloc(&x, 512));
    // The GPU has 128 threads and 16 KiB.
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel, [](int n) -> size_t { return 256 * n; }, 0, 0));
    EXPECT(1000 * grid + block, 1064);
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel, 0, 0, 100));
    EXPECT(1000 * grid + block, 2064);
    EXPECT(cuLaunchCooperativeKernel(kernel, 3, 1, 1, 64, 1, 1, 0, 0, arguments), 720);
    OK(cuLaunchCooperativeKernel(kernel, 2, 1, 1, 64, 1, 1, 0, 0, arguments) || cuMemcpyDtoH(&value, x, 4));
    EXPECT(value, 7);
}

SCENARIO(the_hosts_compiler_has_cudas_numbers) {
    half real = 1 + 0x1p-11 + 0x1p-40;  // It would be a tie in `float`.
    nv_bfloat16 brain = -259;
    EXPECT(__half2float(real) * 1024, 1025);
    EXPECT(float(brain), -260);
    half sum = 2048, one = 1.0;
    EXPECT(sum + one + one, 2048);  // Each sum is rounded, and is a tie.
    EXPECT(sum + 1.f, 2049);
    sum /= 4u, sum -= one, ++sum, brain *= brain;
    EXPECT(__half2int_rn(-sum) + __half2int_rz(__float2half(2.75f)), -510);
    EXPECT(brain, 67584);
    EXPECT(__half_as_ushort(__int2half_rn(-2)), 0xc000);
    EXPECT(__high2float(make_half2(one, __half_raw{0x4200})) + __ushort_as_bfloat16(0x4000), 5);
    EXPECT(cuCimagf(cuCmulf(make_cuComplex(1, 2), make_cuComplex(3, 4))), 10);
}
