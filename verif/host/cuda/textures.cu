// Arrays, textures and surfaces, as CUDA's reference describes them. Error codes are numbers.
// verif/runtime/test_textures.py has the filters, the address modes and the formats.
#include <cuda.h>
#include <numeric>
#include <vector>

#include "expect.h"

const cudaChannelFormatDesc one_float = cudaCreateChannelDesc<float>();
__managed__ float found[8];

// What an expression gives in a kernel, times 100.
template <class F> __global__ void evaluate(F f, int at) { found[at] = f(); }
template <class F> int result_of(F f) {
    evaluate<<<1, 1>>>(f, 0);
    return cudaDeviceSynchronize() ? -1 : lroundf(100 * found[0]);
}
#define ON_DEVICE(...) result_of([=] __device__() -> float { return __VA_ARGS__; })

std::vector<float> counting(int count, float first = 0) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

void fill(cudaArray_t array, const std::vector<float>& values) {
    cudaMemcpy3DParms copy = {};
    OK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
    auto& [width, height, depth] = copy.extent;
    height += !height, depth += !depth;
    copy.srcPtr = make_cudaPitchedPtr((void*)values.data(), 4 * width, width, height);
    copy.dstArray = array, copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&copy));
}

cudaArray_t counting_array(cudaExtent extent, unsigned flags = 0, float first = 0) {
    cudaArray_t array;
    OK(cudaMalloc3DArray(&array, &one_float, extent, flags));
    fill(array, counting(1000, first));
    return array;
}

// Every texel of level n is 10 n.
cudaMipmappedArray_t levels(cudaExtent extent, unsigned flags = 0) {
    cudaMipmappedArray_t whole;
    cudaArray_t level;
    OK(cudaMallocMipmappedArray(&whole, &one_float, extent, 99, flags));
    for (int n = 0; !cudaGetMipmappedArrayLevel(&level, whole, n); n++) fill(level, std::vector(1000, 10.f * n));
    EXPECT(cudaGetLastError(), 1);
    return whole;
}

cudaResourceDesc resource_of(cudaArray_t array) { return {cudaResourceTypeArray, {{array}}}; }

cudaTextureObject_t texture_of(cudaArray_t array, cudaTextureDesc how = {}) {
    cudaTextureObject_t made = 0;
    cudaResourceDesc resource = resource_of(array);
    OK(cudaCreateTextureObject(&made, &resource, &how, nullptr));
    return made;
}

cudaTextureObject_t trilinear(cudaMipmappedArray_t whole, float bias = 0, cudaResourceViewDesc* view = 0) {
    cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
    resource.res.mipmap.mipmap = whole;
    cudaTextureDesc how = {};
    how.normalizedCoords = 1, how.filterMode = how.mipmapFilterMode = cudaFilterModeLinear;
    how.mipmapLevelBias = bias, how.maxMipmapLevelClamp = 2.5f;
    cudaTextureObject_t made = 0;
    OK(cudaCreateTextureObject(&made, &resource, &how, view));
    return made;
}

cudaSurfaceObject_t surface_of(cudaArray_t array) {
    cudaSurfaceObject_t made = 0;
    cudaResourceDesc resource = resource_of(array);
    OK(cudaCreateSurfaceObject(&made, &resource));
    return made;
}

SCENARIO(copies_reach_parts_of_arrays) {
    cudaArray_t a = counting_array({4, 3, 0}), b = counting_array({5, 2, 0}, 0, 100);
    float back[12] = {}, *linear;
    OK(cudaMemcpy2DFromArray(back, 12, a, 4, 1, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(back[0] + 100 * back[4] + 10000 * back[2], 1005);
    OK(cudaMemcpy2DArrayToArray(b, 12, 0, a, 8, 1, 8, 2));
    OK(cudaMemcpyFromArray(back, b, 8, 0, 32, cudaMemcpyDeviceToHost));
    EXPECT(back[0] == 102 && back[1] == 6 && back[2] == 7 && back[3] == 105 && back[7] == 11, 1);

    OK(cudaMalloc(&linear, 48) || cudaMemcpyFromArrayAsync(linear, a, 0, 0, 48, cudaMemcpyDefault));
    OK(cudaMemcpy2DToArrayAsync(b, 0, 0, linear + 1, 16, 4, 2, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpyArrayToArray(a, 12, 0, b, 0, 0, 24) || cudaMemcpyToArray(a, 0, 0, linear + 9, 4, cudaMemcpyDefault));
    OK(cudaMemcpyFromArray(back, a, 0, 0, 48, cudaMemcpyDeviceToHost));
    EXPECT(back[0] == 9 && back[3] == 1 && back[4] == 101 && back[8] == 5 && back[9] == 9, 1);

    cudaMemcpy3DParms copy = {counting_array({4, 3, 2}), {1, 1, 0}};
    copy.dstPtr = make_cudaPitchedPtr(back, 12, 3, 2), copy.dstPos = {4, 0, 0};
    copy.extent = {2, 2, 2}, copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&copy));
    EXPECT(back[1] == 5 && back[5] == 10 && back[7] == 17 && back[11] == 22, 1);
    copy.srcPos.z = 1;
    EXPECT(cudaMemcpy3D(&copy), 1);
    EXPECT(cudaMemcpy2DToArray(a, 4, 0, back, 16, 16, 1, cudaMemcpyHostToDevice), 1);
    EXPECT(cudaMemcpy2DToArray(a, 0, 0, back, 8, 16, 2, cudaMemcpyHostToDevice), 12);
    OK(cudaMemcpy2DToArray(a, 0, 0, back, 0, 16, 1, cudaMemcpyHostToDevice));  // One row needs no pitch.
    EXPECT(cudaMemcpyToArray(a, 0, 1, back, 36, cudaMemcpyHostToDevice), 1);
    EXPECT(cudaMemcpyToArray((cudaArray_t)linear, 0, 0, back, 4, cudaMemcpyHostToDevice), 400);
}

SCENARIO(a_level_of_detail_is_given_or_comes_from_two_steps) {
    cudaMipmappedArray_t whole = levels({8, 4, 0});
    auto plane = trilinear(whole), biased = trilinear(whole, 1), line = trilinear(levels({8, 0, 0}));
    auto volume = trilinear(levels({2, 2, 8})), cube = trilinear(levels({8, 8, 6}, cudaArrayCubemap));
    auto planes = trilinear(levels({8, 8, 2}, cudaArrayLayered));
    EXPECT(ON_DEVICE(tex2D<float>(plane, .5f, .5f) + tex2DLod<float>(plane, .5f, .5f, 1.25f)), 1250);
    EXPECT(ON_DEVICE(tex2DLod<float>(plane, 0, 0, 9) + tex2DLod<float>(biased, 0, 0, .5f)), 4000);
    // 4 texels down, 4 along, 2 deep, and 2 across a face.
    EXPECT(ON_DEVICE(roundf(tex2DGrad<float>(plane, 0, 0, {.125f, 0}, {0, 1}))), 2000);
    EXPECT(ON_DEVICE(roundf(tex1DGrad<float>(line, 0, 0, -.5f) + tex2DLayeredLod<float>(planes, 0, 0, 1, 1))), 3000);
    EXPECT(ON_DEVICE(roundf(tex3DGrad<float>(volume, 0, 0, 0, {0, 0, .25f}, {}))), 1000);
    EXPECT(ON_DEVICE(roundf(texCubemapGrad<float>(cube, 0, -2, 0, {1, 0, 0}, {0, 9, 0}))), 1000);

    cudaResourceViewDesc view = {cudaResViewFormatFloat1, 8, 4, 0, 2, 3}, again;
    auto viewed = trilinear(whole, 0, &view);
    EXPECT(ON_DEVICE(tex2DLod<float>(viewed, 0, 0, .5f)), 2500);
    OK(cudaGetTextureObjectResourceViewDesc(&again, viewed) || again.firstMipmapLevel != 2);

    // A level's rows have gaps, which the older copies and a surface step over.
    cudaArray_t level;
    float back[8];
    OK(cudaGetMipmappedArrayLevel(&level, whole, 1));
    OK(cudaMemcpyToArray(level, 4, 0, counting(6).data(), 24, cudaMemcpyHostToDevice));
    auto surface = surface_of(level);
    EXPECT(ON_DEVICE(surf2Dwrite(7.f, surface, 12, 1), tex2DLod<float>(plane, .125f, .75f, 1)), 300);
    OK(cudaMemcpyFromArray(back, level, 0, 0, 32, cudaMemcpyDeviceToHost));
    EXPECT(back[0] == 10 && back[6] == 5 && back[7] == 7, 1);
    EXPECT(ON_DEVICE(tex2DLod<float>(plane, .5f, .5f, 0) + tex2DLod<float>(plane, .5f, .5f, 2)), 2000);
    EXPECT(cudaFreeArray(level), 1);
    OK(cudaFreeMipmappedArray(whole));
    EXPECT(cudaArrayGetInfo(0, 0, 0, level), 400);
}

texture<float, cudaTextureType2D> plane;
static texture<float4> row;
namespace inner { texture<short2, 2, cudaReadModeNormalizedFloat> pitched(0, cudaFilterModeLinear); }
texture<float, cudaTextureType1DLayered> lines;
surface<void, cudaSurfaceTypeCubemap> faces;

template <class T, int kind, enum cudaTextureReadMode mode>
__device__ __noinline__ T by_value(texture<T, kind, mode> from, float x) { return tex2D(from, x, .5f); }
template <texture<float, 2>& from> __device__ float by_template() { return tex2D(from, 1, 1); }
__global__ void by_argument(texture<float, 2> from) { found[0] = tex2D(from, 2, 0); }

SCENARIO(references_are_bound_to_each_kind_of_memory) {
    float* data;
    size_t offset = 1;
    OK(cudaMalloc(&data, 64) || cudaMemcpy(data, counting(16).data(), 64, cudaMemcpyHostToDevice));
    OK(cudaBindTexture(&offset, row, data + 4) || offset);
    EXPECT(ON_DEVICE(tex1Dfetch(row, 2).w + tex1Dfetch(row, 3).x), 1500);
    OK(cudaBindTexture(0, &row, data, &row.channelDesc, 16));
    EXPECT(ON_DEVICE(tex1Dfetch(row, 0).z + tex1Dfetch(row, 1).z), 200);

    short2 rows[2][4] = {{{0, 0}}, {{0, 32767}}};
    OK(cudaMemcpy(data, rows, sizeof rows, cudaMemcpyHostToDevice));
    OK(cudaBindTexture2D(0, inner::pitched, data, 3, 2, 16));
    EXPECT(ON_DEVICE(tex2D(inner::pitched, .5f, .75f).y + tex2Dgather(inner::pitched, 1, 1, 1).x), 125);

    OK(cudaBindTextureToArray(plane, counting_array({4, 2, 0})));
    OK(cudaBindTextureToArray(lines, counting_array({4, 0, 3}, cudaArrayLayered), one_float));
    EXPECT(ON_DEVICE(by_value(plane, 3) + by_template<plane>() + tex1DLayered(lines, 1, 2)), 1700);
    by_argument<<<1, 1>>>(plane);
    OK(cudaDeviceSynchronize() || found[0] != 2);
    plane.maxMipmapLevelClamp = 9;
    OK(cudaBindTextureToMipmappedArray(plane, levels({8, 8, 0})));
    EXPECT(ON_DEVICE(tex2DLod(plane, 0, 0, 2.75f)), 3000);

    OK(cudaBindSurfaceToArray(faces, counting_array({2, 2, 6}, cudaArrayCubemap | cudaArraySurfaceLoadStore)));
    EXPECT(ON_DEVICE(surfCubemapwrite(.5f, faces, 0, 0, 5), surfCubemapread<float2>(faces, 0, 0, 5).x +
                                                                surfCubemapread<float>(faces, 4, 1, 2)), 1150);
    const textureReference* again;
    OK(cudaGetTextureReference(&again, &plane) || again != &plane);
    OK(cudaGetTextureReference(&again, "row") || again != &row);
    EXPECT(cudaGetTextureReference(&again, &faces), 18);
}

SCENARIO(a_launch_has_the_bindings_and_the_fields_of_its_call) {
    cudaArray_t first = counting_array({4, 1, 0}), second = counting_array({4, 1, 0}, 0, 10);
    cudaStream_t streams[2];
    OK(cudaStreamCreate(streams) || cudaStreamCreate(streams + 1));
    auto launch = [&](int at) {
        evaluate<<<1, 1, 0, streams[at % 2]>>>([] __device__() { return tex2D(plane, 1.25f, .5f); }, at);
    };
    OK(cudaBindTextureToArray(plane, first));
    launch(0);
    OK(cudaBindTextureToArray(plane, second));
    launch(1);
    plane.filterMode = cudaFilterModeLinear;
    launch(2);
    plane.normalized = 1, plane.addressMode[0] = cudaAddressModeMirror;
    launch(3);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    plane.addressMode[0] = cudaAddressModeWrap;
    launch(4);
    OK(cudaStreamEndCapture(streams[0], &graph) || cudaGraphInstantiate(&executable, graph));
    OK(cudaUnbindTexture(plane) || cudaGraphLaunch(executable, streams[0]) || cudaDeviceSynchronize());
    float wanted[] = {1, 11, 10.75f, 12.5f, 10.5f};
    for (int at = 0; at < 5; at++) EXPECT(100 * found[at], 100 * wanted[at]);
}

SCENARIO(an_object_may_be_destroyed_while_its_launch_is_pending) {
    cudaArray_t array = counting_array({4, 0, 0});
    auto object = texture_of(array);
    evaluate<<<1, 1>>>([=] __device__() { return tex1D<float>(object, 3); }, 0);
    OK(cudaDestroyTextureObject(object) || cudaFreeArray(array) || found[0] != 3);
    EXPECT(cudaDestroyTextureObject(object), 1);
    OK(cudaDestroyTextureObject(0) || cudaFreeArray(0));
}

SCENARIO(a_texture_that_is_gone_is_a_fault) {
    for (int why = 0; why < 5; why++) {
        cudaArray_t array = counting_array({4, 1, 0});
        auto object = texture_of(array);
        if (why != 4) OK(cudaBindTextureToArray(plane, array));  // A reset has unbound it.
        if (why == 0) OK(cudaDestroyTextureObject(object));
        if (why == 1 || why == 2) OK(cudaFreeArray(array));
        if (why == 3) OK(cudaUnbindTexture(plane));
        EXPECT(ON_DEVICE(why < 2 ? tex2D<float>(object, 0, 0) : tex2D(plane, 0, 0)), -1);
        EXPECT(cudaDeviceSynchronize(), 700);
        OK(cudaDeviceReset());
    }
}

SCENARIO(objects_say_what_they_were_made_of) {
    int* data;
    OK(cudaMallocManaged(&data, 32));
    cudaResourceDesc resource = {cudaResourceTypePitch2D}, again;
    resource.res.pitch2D = {data, cudaCreateChannelDesc<int>(), 3, 2, 16};
    cudaTextureDesc how = {{cudaAddressModeBorder}}, how_again;
    int border = -7;  // For integers, its bits count.
    memcpy(how.borderColor, &border, 4);
    cudaTextureObject_t object;
    OK(cudaCreateTextureObject(&object, &resource, &how, nullptr));
    data[6] = 9;
    EXPECT(ON_DEVICE(tex2D<int>(object, 2, 1) + tex2D<int>(object, 3, 1)), 200);
    OK(cudaGetTextureObjectResourceDesc(&again, object) || cudaGetTextureObjectTextureDesc(&how_again, object));
    EXPECT(again.res.pitch2D.devPtr == data && again.res.pitch2D.pitchInBytes == 16, 1);
    OK(memcmp(&how, &how_again, sizeof how));

    cudaArray_t array = counting_array({4, 0, 3}, cudaArrayLayered);
    cudaExtent extent;
    cudaChannelFormatDesc channels;
    unsigned flags;
    OK(cudaGetSurfaceObjectResourceDesc(&again, surface_of(array)) || again.res.array.array != array);
    OK(cudaArrayGetInfo(&channels, &extent, &flags, array) || memcmp(&channels, &one_float, sizeof channels));
    EXPECT(1000 * flags + 100 * extent.width + 10 * extent.height + extent.depth, 1403);
}

SCENARIO(bad_textures_are_error_codes) {
    cudaDeviceProp properties;
    int most;
    OK(cudaGetDeviceProperties(&properties, 0) || cudaDeviceGetAttribute(&most, cudaDevAttrMaxTexture2DWidth, 0));
    EXPECT(most, properties.maxTexture2D[0]);
    OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSurfaceCubemapLayeredLayers, 0) || most % 6 || !most);
    cudaArray_t array;
    auto three = cudaCreateChannelDesc<float3>(), bytes = cudaCreateChannelDesc<unsigned char>();
    EXPECT(cudaMallocArray(&array, &three, 4), 20);
    EXPECT(cudaMallocArray(&array, &bytes, properties.maxTexture2D[0] + 1, 1), 1);
    EXPECT(cudaMalloc3DArray(&array, &bytes, {4096, 4096, 4096}), 2);
    OK(cudaMallocArray(&array, &bytes, properties.maxTexture2D[0], 1));

    cudaTextureObject_t object;
    cudaResourceDesc resource = resource_of(array);
    cudaTextureDesc how = {{}, cudaFilterModeLinear};
    EXPECT(cudaCreateTextureObject(&object, &resource, &how, nullptr), 26);
    EXPECT(cudaBindTextureToArray(plane, array, one_float), 20);
    EXPECT(cudaBindTexture(0, row, &most, 16), 1);
    EXPECT(cudaGetTextureAlignmentOffset(&resource.res.linear.sizeInBytes, row), 19);
    EXPECT(cudaUnbindTexture(texture<float>()), 18);
    how.readMode = cudaReadModeNormalizedFloat;
    OK(cudaSetDevice(1));
    EXPECT(cudaCreateTextureObject(&object, &resource, &how, nullptr), 1);
}

SCENARIO(the_driver_api_has_arrays_and_objects) {
    CUDA_ARRAY3D_DESCRIPTOR shape = {2, 2, 2, CU_AD_FORMAT_UNSIGNED_INT8, 2}, again;
    CUarray array, line;
    OK(cuInit(0) || cuArray3DCreate(&array, &shape) || cuArray3DGetDescriptor(&again, array));
    EXPECT(again.Depth == 2 && again.Format == shape.Format && again.NumChannels == 2, 1);
    unsigned char data[16], back[4] = {};
    std::iota(data, data + 16, 36);
    CUDA_MEMCPY3D in = {};
    in.srcMemoryType = CU_MEMORYTYPE_HOST, in.srcHost = data, in.srcPitch = 4, in.srcHeight = 2;
    in.dstMemoryType = CU_MEMORYTYPE_ARRAY, in.dstArray = array;
    in.WidthInBytes = 4, in.Height = in.Depth = 2;
    OK(cuMemcpy3D(&in));

    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY, {{array}}};
    CUDA_TEXTURE_DESC how = {};
    CUtexObject normalised, integers;
    CUsurfObject surface;
    OK(cuTexObjectCreate(&normalised, &resource, &how, nullptr) || cuSurfObjectCreate(&surface, &resource));
    how.flags = CU_TRSF_READ_AS_INTEGER;
    OK(cuTexObjectCreate(&integers, &resource, &how, nullptr));
    EXPECT(ON_DEVICE(surf3Dwrite(uchar2{1, 2}, surface, 2, 1, 0),
                     tex3D<float2>(normalised, 1, 1, 1).y + tex3D<uchar2>(integers, 1, 0, 1).x), 4620);
    CUDA_MEMCPY2D out = {2, 0, CU_MEMORYTYPE_ARRAY, 0, 0, array};
    out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = back, out.dstPitch = out.WidthInBytes = out.Height = 2;
    OK(cuMemcpy2D(&out) || memcmp(back, "\46\47\1\2", 4));

    CUDA_ARRAY_DESCRIPTOR row = {4, 0, CU_AD_FORMAT_HALF, 1};
    OK(cuArrayCreate(&line, &row) || cuMemcpyHtoA(line, 2, data, 6) || cuMemcpyAtoH(back, line, 4, 4));
    OK(memcmp(back, data + 2, 4));
    row.NumChannels = 3;
    EXPECT(cuArrayCreate(&line, &row), 1);
    OK(cuTexObjectDestroy(integers) || cuSurfObjectDestroy(surface) || cuArrayDestroy(array));
}
