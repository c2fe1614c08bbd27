// Parts that check their own results. Those before `refusals` hold for any driver.
#include <algorithm>
#include <thread>

#include "harness.h"
// After it, since Xlib has macros with short names.
#include <X11/Xutil.h>
#include <vulkan/vulkan_xlib.h>

using Words = List<uint32_t>;

static Words first(const Buffer<uint32_t>& buffer, int words) { return {buffer.data, buffer.data + words}; }

static void mapped_memory() {
    Buffer<uint32_t> source(Words(4096, 7)), target(Words(4096));
    VkBufferCopy region{8, 4, 8};
    for (uint32_t round = 1; round < 3; round++) {
        source.data[2] = round, target.data[3] = 10 * round;
        vkCmdCopyBuffer(commands, source, target, 1, &region);
        vkCmdFillBuffer(commands, target, 16, VK_WHOLE_SIZE, 9);
        finish();
        EXPECT(first(target, 5) == (Words{0, round, 7, 10 * round, 9}) && target.data[4095] == 9);
    }
}

static void depth_copies() {
    Image image(VK_FORMAT_D24_UNORM_S8_UINT, 0, {4, 1, 1});
    auto depths = [&] {
        auto words = image.read(VK_IMAGE_ASPECT_DEPTH_BIT);
        for (auto& each : words) each &= 0xFFFFFF;
        return words;
    };
    image.write(Words{0, 1, 0xABCDEF, 0xFFFFFF}, VK_IMAGE_ASPECT_DEPTH_BIT);
    image.write(List<uint8_t>{1, 2, 3, 255}, VK_IMAGE_ASPECT_STENCIL_BIT);
    EXPECT(depths() == (Words{0, 1, 0xABCDEF, 0xFFFFFF}));
    VkClearDepthStencilValue value{1, 8};
    VkImageSubresourceRange only_depth{VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1};
    vkCmdClearDepthStencilImage(commands, image, general, &value, 1, &only_depth);
    EXPECT(depths() == Words(4, 0xFFFFFF));
    EXPECT(image.read<uint8_t>(VK_IMAGE_ASPECT_STENCIL_BIT) == (List<uint8_t>{1, 2, 3, 255}));
}

static void layers() {
    Image image(rgba, 0, {width, height, 1}, 1, 3);
    image.write(Words(3 * width * height, 5));
    Pass pass({image}, {}, {{0, 1}, {width, height - 1}});
    VkClearAttachment red{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{1, 0, 0, 0}}}};
    VkClearRect area{{{0, 2}, {1, 1}}, 1, 1};
    vkCmdClearAttachments(commands, 1, &red, 1, &area);
    vkCmdEndRenderPass(commands);
    auto texels = image.read();
    for (uint32_t layer = 0; layer < 3; layer++) {
        uint32_t* at = &texels[layer * width * height];
        EXPECT(at[0] == 5 && at[width] == 0xFF663300 && at[2 * width] == (layer == 1 ? 0xFF : 0xFF663300));
    }
}

static List<Vertex> left_half(float z) {
    return {{{0, -1, z, 1}, {1}}, {{0, 3, z, 1}, {1}}, {{-9, -1, z, 1}, {1}}};
}

static void queries() {
    auto seen = MAKE(QueryPool, QUERY_POOL, 0, VK_QUERY_TYPE_OCCLUSION, 3), times = MAKE(QueryPool, QUERY_POOL, 0, VK_QUERY_TYPE_TIMESTAMP, 2);
    vkCmdResetQueryPool(commands, seen, 0, 3), vkCmdResetQueryPool(commands, times, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    Pass pass({Image(rgba), Image(VK_FORMAT_D16_UNORM)});
    Pipeline().use(pass, Resources());
    for (int n = 0; n < 2; n++) {
        vkCmdBeginQuery(commands, seen, n, VK_QUERY_CONTROL_PRECISE_BIT);
        draw(left_half(0.5f + 0.1f * n));
        vkCmdEndQuery(commands, seen, n);
    }
    vkCmdEndRenderPass(commands);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    Buffer<uint32_t> copied(Words(4, 9));
    vkCmdCopyQueryPoolResults(commands, seen, 0, 2, copied, 0, 8, VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    finish();
    EXPECT(first(copied, 4) == (Words{width * height / 2, 1, 0, 1}));
    uint64_t values[2];
    OK(vkGetQueryPoolResults(device, times, 0, 2, sizeof values, values, 8, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    EXPECT(values[0] < values[1]);
    EXPECT(vkGetQueryPoolResults(device, seen, 2, 1, sizeof values, values, 8, 0) == VK_NOT_READY);
}

static VkFence submit_behind(VkEvent event, VkBuffer filled) {
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, nullptr, 0, nullptr, 0, nullptr);
    vkCmdFillBuffer(commands, filled, 0, 4, 3);
    auto fence = MAKE(Fence, FENCE, 0);
    OK(submit(fence));
    return fence;
}

static void late_event() {
    Buffer<uint32_t> buffer({0});
    auto event = MAKE(Event, EVENT, 0);
    auto fence = submit_behind(event, buffer);
    EXPECT(vkWaitForFences(device, 1, &fence, true, 5'000'000) == VK_TIMEOUT);
    EXPECT(vkGetFenceStatus(device, fence) == VK_NOT_READY && buffer.data[0] == 0);
    std::thread other([&] { std::this_thread::sleep_for(std::chrono::milliseconds(50)), OK(vkSetEvent(device, event)); });
    OK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
    other.join();
    EXPECT(buffer.data[0] == 3 && vkGetEventStatus(device, event) == VK_EVENT_SET);
}

// The table is words 16 to 19 of its buffer.
static void gather(const Words& indices, VkBuffer table, VkBuffer results) {
    auto storage = [](VkDescriptorBufferInfo part) { return Binding{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {}, part}; };
    Resources resources({storage({Buffer<uint32_t>(indices), 0, VK_WHOLE_SIZE}), storage({table, 64, 16}), storage({results, 0, VK_WHOLE_SIZE})});
    use_compute("gather.comp", resources);
    resources.bind(VK_PIPELINE_BIND_POINT_COMPUTE);
    vkCmdDispatch(commands, count(indices), 1, 1);
}

static void indices_out_of_range() {
    Words before(64, 666);
    std::fill(&before[16], &before[20], 2);
    Buffer<uint32_t> table(before), results(Words(5, 9));
    gather({3, 4, 40, 0x3FFFFFFF, 0x12345678}, table, results);
    finish();
    before[19] = 102;
    EXPECT(first(table, 64) == before && first(results, 5) == (Words{2, 0, 0, 0, 0}));
}

static void pushed_descriptors() {
    auto type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    List<VkDescriptorSetLayoutBinding> bindings;
    for (uint32_t n = 0; n < 3; n++) bindings.push_back({n, type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    auto of_set = MAKE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 3, bindings.data());
    Resources resources;
    resources.layout = MAKE(PipelineLayout, PIPELINE_LAYOUT, 0, 1, &of_set);
    use_compute("gather.comp", resources);
    auto push = [&](uint32_t binding, VkBuffer buffer) {
        VkDescriptorBufferInfo all{buffer, 0, VK_WHOLE_SIZE};
        INFO(WriteDescriptorSet, write, WRITE_DESCRIPTOR_SET, VK_NULL_HANDLE, binding, 0, 1, type, nullptr, &all);
        auto call = (PFN_vkCmdPushDescriptorSetKHR)vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR");
        call(commands, VK_PIPELINE_BIND_POINT_COMPUTE, resources.layout, 0, 1, &write);
    };
    Buffer<uint32_t> results[] = {Words{0}, Words{0}};
    push(0, Buffer<uint32_t>({1})), push(1, Buffer<uint32_t>({5, 6}));
    for (auto& each : results) push(2, each), vkCmdDispatch(commands, 1, 1, 1), barrier();
    finish();
    EXPECT(results[0].data[0] == 6 && results[1].data[0] == 106);
}

static void vertices_out_of_range() {
    Image picture(rgba);
    Pass pass({picture, Image(VK_FORMAT_D16_UNORM)});
    Pipeline().use(pass, Resources());
    use_vertices(left_half(0));
    vkCmdBindIndexBuffer(commands, Buffer<uint32_t>({0, 1, 2, 3, 1000, 0x7654321}), 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands, 6, 1, 0, 0, 0);
    vkCmdEndRenderPass(commands);
    auto texels = picture.read();
    for (uint32_t n = 0; n < width * height; n++) EXPECT(texels[n] == (n % width < width / 2 ? 0xFF : 0xFF663300));
}

static void refusals() {
    INFO(ImageCreateInfo, image, IMAGE_CREATE_INFO, 0, VK_IMAGE_TYPE_2D, VK_FORMAT_BC1_RGB_UNORM_BLOCK, {8, 8, 1}, 1, 1,
         VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_SAMPLED_BIT);
    VkImage made;
    EXPECT(vkCreateImage(device, &image, nullptr, &made) == VK_ERROR_FORMAT_NOT_SUPPORTED && !made);
    image.format = rgba, image.samples = VK_SAMPLE_COUNT_4_BIT;
    EXPECT(vkCreateImage(device, &image, nullptr, &made) == VK_ERROR_FEATURE_NOT_PRESENT);
    image.samples = VK_SAMPLE_COUNT_1_BIT, image.extent.width = 8193;
    EXPECT(vkCreateImage(device, &image, nullptr, &made) == VK_ERROR_FORMAT_NOT_SUPPORTED);

    VkPhysicalDeviceFeatures features{};
    features.geometryShader = true;
    INFO(DeviceCreateInfo, wanted, DEVICE_CREATE_INFO, 0, 0, nullptr, 0, nullptr, 0, nullptr, &features);
    VkDevice other;
    EXPECT(vkCreateDevice(physical, &wanted, nullptr, &other) == VK_ERROR_FEATURE_NOT_PRESENT);

    INFO(MemoryAllocateInfo, huge, MEMORY_ALLOCATE_INFO, 1ull << 40, 0);
    VkDeviceMemory memory;
    EXPECT(vkAllocateMemory(device, &huge, nullptr, &memory) == VK_ERROR_OUT_OF_DEVICE_MEMORY);
    mapped_memory();
}

static void bad_arguments() {
    auto invalid = VK_ERROR_VALIDATION_FAILED_EXT;
    VkBuffer buffer;
    VkFence fence;
    INFO(FenceCreateInfo, plain, FENCE_CREATE_INFO, 0);
    EXPECT(vkCreateBuffer(device, (VkBufferCreateInfo*)8, nullptr, &buffer) == invalid);
    EXPECT(vkCreateFence(device, &plain, nullptr, nullptr) == invalid);
    OK(vkCreateFence(device, &plain, nullptr, &fence));
    EXPECT(vkGetEventStatus(device, (VkEvent)fence) == invalid);
    vkDestroyFence(device, fence, nullptr);
    EXPECT(vkGetFenceStatus(device, fence) == invalid);
    VkCommandBuffer spoilt = begin();
    vkCmdFillBuffer(spoilt, (VkBuffer)0x1234, 0, 4, 0);
    EXPECT(vkEndCommandBuffer(spoilt) == invalid);
    mapped_memory();
}

static void malformed_spirv() {
    auto result_of = [](Words words, const char* entry = "main") {
        INFO(ShaderModuleCreateInfo, code, SHADER_MODULE_CREATE_INFO, 0, 4 * words.size(), words.data());
        auto storage = Binding{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {}, {Buffer<uint32_t>({0}), 0, 4}};
        INFO(ComputePipelineCreateInfo, info, COMPUTE_PIPELINE_CREATE_INFO, 0, stage(VK_SHADER_STAGE_COMPUTE_BIT, "gather.comp"),
             Resources({storage, storage, storage}).layout);
        info.stage.pName = entry;
        VkPipeline made;
        VkResult result = vkCreateShaderModule(device, &code, nullptr, &info.stage.module);
        return result ? result : vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made);
    };
    Words good = spirv("gather.comp"), cut(good.begin(), good.end() - 9), endless = good;
    endless[5] &= 0xFFFF;  // An instruction of no words.
    for (auto& each : {Words{}, Words(9, 1), cut, endless, spirv("plain.frag")}) EXPECT(result_of(each) == VK_ERROR_INVALID_SHADER_NV);
    EXPECT(result_of(good, "absent") == VK_ERROR_INVALID_SHADER_NV);
    OK(result_of(good));
}

static void expect_loss() {
    auto fence = MAKE(Fence, FENCE, 0);
    EXPECT(submit(fence) == VK_ERROR_DEVICE_LOST);
    EXPECT(vkWaitForFences(device, 1, &fence, true, UINT64_MAX) == VK_ERROR_DEVICE_LOST);
    EXPECT(vkDeviceWaitIdle(device) == VK_ERROR_DEVICE_LOST);
}

static void endless_shader() {
    gather({~0u}, Buffer<uint32_t>(Words(64)), Buffer<uint32_t>({0}));
    expect_loss();
}

static void copy_out_of_range() {
    Buffer<uint32_t> buffer(Words(4));
    VkBufferCopy region{0, 8, 12};
    vkCmdCopyBuffer(commands, buffer, buffer, 1, &region);
    expect_loss();
}

static void endless_wait() {
    auto fence = submit_behind(MAKE(Event, EVENT, 0), Buffer<uint32_t>({0}));
    EXPECT(vkWaitForFences(device, 1, &fence, true, UINT64_MAX) == VK_ERROR_DEVICE_LOST);
}

static VkSwapchainKHR swapchain_on(VkSurfaceKHR surface) {
    INFO(SwapchainCreateInfoKHR, info, SWAPCHAIN_CREATE_INFO_KHR, 0, surface, 2, VK_FORMAT_B8G8R8A8_UNORM, {}, {8, 8}, 1,
         VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkSwapchainKHR swapchain;
    OK(vkCreateSwapchainKHR(device, &info, nullptr, &swapchain));
    return swapchain;
}

static void xlib_window() {
    Display* display = XOpenDisplay(nullptr);
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 8, 8, 0, 0, 0);
    XMapWindow(display, window);
    INFO(XlibSurfaceCreateInfoKHR, where, XLIB_SURFACE_CREATE_INFO_KHR, 0, display, window);
    VkSurfaceKHR surface;
    OK(vkCreateXlibSurfaceKHR(instance, &where, nullptr, &surface));
    auto swapchain = swapchain_on(surface);
    VkImage images[2];
    uint32_t number = 2;
    OK(vkGetSwapchainImagesKHR(device, swapchain, &number, images));
    auto show = [&] {
        OK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, MAKE(Semaphore, SEMAPHORE, 0), VK_NULL_HANDLE, &number));
        VkClearColorValue orange{{1, 0.6f, 0, 1}};
        VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
        vkCmdClearColorImage(commands, images[number], general, &orange, 1, &all);
        finish();
        INFO(PresentInfoKHR, shown, PRESENT_INFO_KHR, 0, nullptr, 1, &swapchain, &number);
        return vkQueuePresentKHR(queue, &shown);
    };
    OK(show());
    XImage* seen = XGetImage(display, window, 7, 7, 1, 1, AllPlanes, ZPixmap);
    EXPECT((XGetPixel(seen, 0, 0) & 0xFFFFFF) == 0xFF9900);
    XResizeWindow(display, window, 9, 8);
    EXPECT(show() == VK_SUBOPTIMAL_KHR);
    XDestroyWindow(display, window);
    EXPECT(show() == VK_ERROR_SURFACE_LOST_KHR);
    XSync(display, false);
}

static void headless() {
    auto create = (PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(instance, "vkCreateHeadlessSurfaceEXT");
    INFO(HeadlessSurfaceCreateInfoEXT, plain, HEADLESS_SURFACE_CREATE_INFO_EXT, 0);
    VkSurfaceKHR surface;
    OK(create(instance, &plain, nullptr, &surface));
    auto swapchain = swapchain_on(surface);
    auto fence = MAKE(Fence, FENCE, 0);
    uint32_t held[3];
    for (int n = 0; n < 2; n++) OK(vkAcquireNextImageKHR(device, swapchain, 0, VK_NULL_HANDLE, fence, held + n));
    OK(vkGetFenceStatus(device, fence));
    EXPECT(held[0] != held[1] && vkAcquireNextImageKHR(device, swapchain, 0, VK_NULL_HANDLE, fence, held + 2) == VK_NOT_READY);
    INFO(PresentInfoKHR, shown, PRESENT_INFO_KHR, 0, nullptr, 1, &swapchain, held + 1);
    OK(vkQueuePresentKHR(queue, &shown));
    OK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence, held + 2));
    EXPECT(held[2] == held[1]);
    vkDestroySwapchainKHR(device, swapchain, nullptr);
    vkDestroySurfaceKHR(instance, surface, nullptr);
}

#define PART(name) {#name, name}

int main(int, char** words) {
    return run_parts({PART(mapped_memory), PART(depth_copies), PART(layers), PART(queries), PART(late_event),
                      PART(indices_out_of_range), PART(vertices_out_of_range), PART(refusals), PART(bad_arguments),
                      PART(malformed_spirv), PART(endless_shader), PART(copy_out_of_range), PART(endless_wait), PART(headless),
                      PART(xlib_window), PART(pushed_descriptors)},
                     words + 1);
}
