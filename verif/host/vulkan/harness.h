// What the test programs share. Each part runs on a device of its own, with every image in the
// general layout, and leaves nothing for the validation layer to speak of.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define OK(call) EXPECT((call) == VK_SUCCESS)
#define INFO(type, name, kind, ...) Vk##type name{VK_STRUCTURE_TYPE_##kind, nullptr, __VA_ARGS__}
// Creates an object from the members of its create info that follow `flags`.
#define MAKE(type, kind, ...)                                                   \
    [&] {                                                                       \
        INFO(type##CreateInfo, info, kind##_CREATE_INFO, __VA_ARGS__);          \
        Vk##type made;                                                          \
        OK(vkCreate##type(device, &info, nullptr, &made));                      \
        cleanups.push_back([=] { vkDestroy##type(device, made, nullptr); });    \
        return made;                                                            \
    }()

template <class T> using List = std::vector<T>;
template <class T> uint32_t count(const List<T>& list) { return list.size(); }

constexpr uint32_t width = 96, height = 64;
constexpr VkFormat rgba = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkRect2D whole{{0, 0}, {width, height}};

inline VkInstance instance;
inline VkPhysicalDevice physical;
inline VkDevice device;
inline VkQueue queue;
inline VkCommandPool pool;
inline VkCommandBuffer commands;
inline List<std::function<void()>> cleanups;

inline VkCommandBuffer begin(const VkCommandBufferInheritanceInfo* inherited = nullptr) {
    auto level = inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    INFO(CommandBufferAllocateInfo, info, COMMAND_BUFFER_ALLOCATE_INFO, pool, level, 1);
    INFO(CommandBufferBeginInfo, how, COMMAND_BUFFER_BEGIN_INFO, 0, inherited);
    if (inherited) how.flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    VkCommandBuffer made;
    OK(vkAllocateCommandBuffers(device, &info, &made));
    OK(vkBeginCommandBuffer(made, &how));
    return made;
}

inline void barrier() {
    INFO(MemoryBarrier, all, MEMORY_BARRIER, VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    auto stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0, nullptr);
}

inline VkResult submit(VkFence fence = VK_NULL_HANDLE) {
    barrier();
    OK(vkEndCommandBuffer(commands));
    INFO(SubmitInfo, info, SUBMIT_INFO, 0, nullptr, nullptr, 1, &commands);
    VkResult result = vkQueueSubmit(queue, 1, &info, fence);
    commands = begin();
    return result;
}

inline void finish() {
    OK(submit());
    OK(vkQueueWaitIdle(queue));
}

inline VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties all;
    vkGetPhysicalDeviceMemoryProperties(physical, &all);
    INFO(MemoryAllocateInfo, info, MEMORY_ALLOCATE_INFO, needs.size, 0);
    while ((all.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) info.memoryTypeIndex++;
    VkDeviceMemory memory;
    OK(vkAllocateMemory(device, &info, nullptr, &memory));
    cleanups.push_back([=] { vkFreeMemory(device, memory, nullptr); });
    return memory;
}

// It stays mapped, and serves for anything.
template <class T> struct Buffer {
    VkBuffer handle;
    T* data;

    Buffer(const List<T>& values) {
        handle = MAKE(Buffer, BUFFER, 0, values.size() * sizeof(T), 0x1FF);
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device, handle, &needs);
        auto memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
        OK(vkBindBufferMemory(device, handle, memory, 0));
        OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void**)&data));
        memcpy(data, values.data(), values.size() * sizeof(T));
    }
    operator VkBuffer() const { return handle; }
};

struct Image {
    VkImage handle;
    VkFormat format;
    VkExtent3D extent;
    VkImageSubresourceRange all;

    Image(VkFormat format, VkImageUsageFlags usage = 0, VkExtent3D extent = {width, height, 1}, uint32_t levels = 1,
          uint32_t layers = 1)
        : format(format), extent(extent), all{VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, layers} {
        if (format >= VK_FORMAT_D16_UNORM) all.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
        if (format >= VK_FORMAT_D16_UNORM_S8_UINT) all.aspectMask |= VK_IMAGE_ASPECT_STENCIL_BIT;
        usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
        if (extent.depth == 1)
            usage |= all.aspectMask & 1 ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
        handle = MAKE(Image, IMAGE, layers == 6 ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0u,
                      extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D, format, extent, levels, layers,
                      VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_OPTIMAL, usage);
        VkMemoryRequirements needs;
        vkGetImageMemoryRequirements(device, handle, &needs);
        OK(vkBindImageMemory(device, handle, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
        INFO(ImageMemoryBarrier, change, IMAGE_MEMORY_BARRIER, 0, 0, VK_IMAGE_LAYOUT_UNDEFINED, general, 0, 0, handle, all);
        auto stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        vkCmdPipelineBarrier(commands, stages, stages, 0, 0, nullptr, 0, nullptr, 1, &change);
    }
    operator VkImage() const { return handle; }

    VkImageSubresourceLayers level(uint32_t number) const { return {all.aspectMask, number, 0, all.layerCount}; }
    VkImageView view(VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D, VkComponentMapping swizzle = {}) const {
        return MAKE(ImageView, IMAGE_VIEW, 0, handle, type, format, swizzle, all);
    }
    template <class T> void write(const List<T>& texels, VkImageAspectFlags aspect = 1) const {
        VkBufferImageCopy region{0, 0, 0, {aspect, 0, 0, all.layerCount}, {}, extent};
        vkCmdCopyBufferToImage(commands, Buffer<T>(texels), handle, general, 1, &region);
        barrier();
    }
    template <class T = uint32_t> List<T> read(VkImageAspectFlags aspect = 1) const {
        List<T> texels(extent.width * extent.height * all.layerCount);
        Buffer<T> out(texels);
        VkBufferImageCopy region{0, 0, 0, {aspect, 0, 0, all.layerCount}, {}, extent};
        barrier();
        vkCmdCopyImageToBuffer(commands, handle, general, out, 1, &region);
        finish();
        return {out.data, out.data + texels.size()};
    }
};

// The bindings of a descriptor set are its arguments, in order.
struct Binding {
    VkDescriptorType type;
    List<VkDescriptorImageInfo> images;
    VkDescriptorBufferInfo buffer;
    VkBufferView texels;
};

struct Constants {
    float step[4] = {}, point_size = 1;
    int lookup = 0;
};

struct Resources {
    VkPipelineLayout layout;
    VkDescriptorSet set;

    Resources(const List<Binding>& bindings = {}) {
        List<VkDescriptorSetLayoutBinding> described;
        List<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_SAMPLER, 1}};
        for (auto& each : bindings) {
            sizes.push_back({each.type, each.images.empty() ? 1 : count(each.images)});
            described.push_back({count(described), each.type, sizes.back().descriptorCount, VK_SHADER_STAGE_FRAGMENT_BIT});
            if (each.type != VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) described.back().stageFlags = VK_SHADER_STAGE_ALL;
        }
        auto of_set = MAKE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, 0, count(described), described.data());
        VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, sizeof(Constants)};
        layout = MAKE(PipelineLayout, PIPELINE_LAYOUT, 0, 1, &of_set, 1, &range);
        auto from = MAKE(DescriptorPool, DESCRIPTOR_POOL, 0, 1, count(sizes), sizes.data());
        INFO(DescriptorSetAllocateInfo, info, DESCRIPTOR_SET_ALLOCATE_INFO, from, 1, &of_set);
        OK(vkAllocateDescriptorSets(device, &info, &set));
        for (auto& [number, type, elements, stages, samplers] : described) {
            auto& each = bindings[number];
            INFO(WriteDescriptorSet, write, WRITE_DESCRIPTOR_SET, set, number, 0, elements, type, each.images.data(),
                 &each.buffer, &each.texels);
            vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
        }
    }
    void bind(VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_GRAPHICS, List<uint32_t> offsets = {}) const {
        vkCmdBindDescriptorSets(commands, point, layout, 0, 1, &set, count(offsets), offsets.data());
    }
    void push(Constants values = {}) const {
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof values, &values);
    }
};

// From the working directory.
inline List<uint32_t> spirv(const char* name) {
    List<uint32_t> words(1 << 14);
    FILE* file = fopen(name, "rb");
    EXPECT(file);
    words.resize(fread(words.data(), 4, words.size(), file));
    fclose(file);
    return words;
}

inline VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits which, const char* name) {
    auto words = spirv(name);
    auto module = MAKE(ShaderModule, SHADER_MODULE, 0, 4 * words.size(), words.data());
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, which, module, "main"};
}

inline void use_compute(const char* name, const Resources& resources, const VkSpecializationInfo* constants = nullptr) {
    INFO(ComputePipelineCreateInfo, info, COMPUTE_PIPELINE_CREATE_INFO, 0, stage(VK_SHADER_STAGE_COMPUTE_BIT, name), resources.layout);
    info.stage.pSpecializationInfo = constants;
    VkPipeline made;
    OK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made));
    cleanups.push_back([=] { vkDestroyPipeline(device, made, nullptr); });
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, made);
}

// It clears its images. By default its one subpass draws in the first, and tests against any second.
struct Pass {
    VkRenderPass handle;

    Pass(const List<Image>& images, List<VkSubpassDescription> subpasses = {}, VkRect2D area = whole,
         VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) {
        List<VkAttachmentDescription> attachments;
        List<VkImageView> views;
        List<VkClearValue> clears;
        auto clear = VK_ATTACHMENT_LOAD_OP_CLEAR;
        auto store = VK_ATTACHMENT_STORE_OP_STORE;
        for (auto& each : images) {
            attachments.push_back({0, each.format, VK_SAMPLE_COUNT_1_BIT, clear, store, clear, store, general, general});
            views.push_back(each.view(each.all.layerCount > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D));
            clears.push_back(each.all.aspectMask & 1 ? VkClearValue{{{0, 0.2f, 0.4f, 1}}} : VkClearValue{{{1, 0}}});
        }
        VkAttachmentReference first{0, general}, second{1, general};
        if (subpasses.empty())
            subpasses = {{0, VK_PIPELINE_BIND_POINT_GRAPHICS, 0, nullptr, 1, &first, nullptr, images.size() > 1 ? &second : nullptr}};
        auto stages = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
        VkSubpassDependency order{0, 1, stages, stages, VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT};
        handle = MAKE(RenderPass, RENDER_PASS, 0, count(attachments), attachments.data(), count(subpasses),
                      subpasses.data(), count(subpasses) - 1, &order);
        auto target = MAKE(Framebuffer, FRAMEBUFFER, 0, handle, count(views), views.data(), width, height, images[0].all.layerCount);
        INFO(RenderPassBeginInfo, info, RENDER_PASS_BEGIN_INFO, handle, target, area, count(clears), clears.data());
        barrier();
        vkCmdBeginRenderPass(commands, &info, contents);
    }
};

struct Vertex {
    float position[4], value[4];
};

// Change its members, and then `use` it.
struct Pipeline {
    const char* fragment = "plain.frag";
    uint32_t subpass = 0;
    VkViewport viewport{0, 0, width, height, 0, 1};
    List<VkDynamicState> dynamic;
    INFO(PipelineInputAssemblyStateCreateInfo, assembly, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    INFO(PipelineRasterizationStateCreateInfo, raster, PIPELINE_RASTERIZATION_STATE_CREATE_INFO, 0, 0, 0, {}, 0, {}, 0, 0, 0, 0, 1);
    INFO(PipelineDepthStencilStateCreateInfo, tests, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, 0, true, true, VK_COMPARE_OP_LESS);
    INFO(PipelineMultisampleStateCreateInfo, samples, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, 0, VK_SAMPLE_COUNT_1_BIT);
    VkPipelineColorBlendAttachmentState blend{false, {}, {}, {}, {}, {}, {}, 0xF};

    void use(const Pass& pass, const Resources& resources) const {
        VkPipelineShaderStageCreateInfo stages[] = {stage(VK_SHADER_STAGE_VERTEX_BIT, "plain.vert"), stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
        VkVertexInputBindingDescription binding{0, sizeof(Vertex)};
        VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0}, {1, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 16}};
        INFO(PipelineVertexInputStateCreateInfo, input, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, 0, 1, &binding, 2, attributes);
        INFO(PipelineViewportStateCreateInfo, views, PIPELINE_VIEWPORT_STATE_CREATE_INFO, 0, 1, &viewport, 1, &whole);
        INFO(PipelineColorBlendStateCreateInfo, blends, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, 0, false, {}, 1, &blend);
        INFO(PipelineDynamicStateCreateInfo, changes, PIPELINE_DYNAMIC_STATE_CREATE_INFO, 0, count(dynamic), dynamic.data());
        INFO(GraphicsPipelineCreateInfo, info, GRAPHICS_PIPELINE_CREATE_INFO, 0, 2, stages, &input, &assembly, nullptr, &views,
             &raster, &samples, &tests, &blends, &changes, resources.layout, pass.handle, subpass);
        VkPipeline made;
        OK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made));
        cleanups.push_back([=] { vkDestroyPipeline(device, made, nullptr); });
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, made);
        resources.push();
    }
};

inline void use_vertices(const List<Vertex>& vertices) {
    Buffer<Vertex> buffer(vertices);
    VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, 0, 1, &buffer.handle, &offset);
}

inline void draw(const List<Vertex>& vertices) {
    use_vertices(vertices);
    vkCmdDraw(commands, count(vertices), 1, 0, 0);
}

struct Part {
    const char* name;
    std::function<void()> run;
};

// Runs the parts that the command line names. The last physical device is used.
inline int run_parts(const List<Part>& parts, char** names) {
    // A program that asks for a later version must still get an instance.
    INFO(ApplicationInfo, application, APPLICATION_INFO, "test", 0, nullptr, 0, VK_API_VERSION_1_1);
    const char *of_instance[] = {"VK_KHR_surface", "VK_KHR_xlib_surface", "VK_KHR_get_physical_device_properties2", "VK_EXT_headless_surface"};
    const char* of_device[] = {"VK_KHR_maintenance1", "VK_KHR_swapchain", "VK_KHR_push_descriptor"};
    INFO(InstanceCreateInfo, info, INSTANCE_CREATE_INFO, 0, &application, 0, nullptr, getenv("HEADLESS") ? 4u : 3u, of_instance);
    OK(vkCreateInstance(&info, nullptr, &instance));
    VkPhysicalDevice all[16];
    uint32_t found = 16;
    OK(vkEnumeratePhysicalDevices(instance, &found, all));
    physical = all[found - 1];
    VkPhysicalDeviceFeatures features;
    vkGetPhysicalDeviceFeatures(physical, &features);
    float priority = 1;
    INFO(DeviceQueueCreateInfo, one, DEVICE_QUEUE_CREATE_INFO, 0, 0, 1, &priority);
    INFO(DeviceCreateInfo, wanted, DEVICE_CREATE_INFO, 0, 1, &one, 0, nullptr, 3, of_device, &features);

    for (; *names; names++) {
        OK(vkCreateDevice(physical, &wanted, nullptr, &device));
        vkGetDeviceQueue(device, 0, 0, &queue);
        pool = MAKE(CommandPool, COMMAND_POOL, 0, 0);
        commands = begin();
        size_t number = 0;
        while (strcmp(parts.at(number).name, *names)) number++;
        parts[number].run();
        for (; !cleanups.empty(); cleanups.pop_back()) cleanups.back()();
        vkDestroyDevice(device, nullptr);
    }
    vkDestroyInstance(instance, nullptr);
    return 0;
}
