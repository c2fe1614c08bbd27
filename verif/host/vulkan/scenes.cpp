// Scenes for two drivers to draw. Each writes its pixels to a file of its name, in the folder $PICTURES.
#include <cmath>
#include <string>

#include "harness.h"

static uint32_t seed;
static float between(float low, float high) { return low + (high - low) * ((seed = seed * 1664525 + 1013904223) >> 8) / (1 << 24); }

// With perspective. `reach` is how far they may lie beyond the screen, and beyond the near and far planes.
static List<Vertex> scattered(int vertices, float reach = 0) {
    List<Vertex> made;
    while (vertices--) {
        float w = between(0.5f, 3), x = between(-1 - 4 * reach, 1 + 4 * reach), y = between(-1 - 4 * reach, 1 + 4 * reach);
        float z = between(-reach, 1 + reach);
        made.push_back({{x * w, y * w, z * w, w}, {between(0, 1), between(0, 1), between(0, 1), between(0.2f, 0.9f)}});
    }
    return made;
}

static Image ended(const Image& picture) { return vkCmdEndRenderPass(commands), picture; }

static Image depth(VkFormat format, VkFormat colours = rgba, bool tests_alpha = false) {
    Image picture(colours);
    Pass pass({picture, Image(format)});
    Pipeline pipeline;
    pipeline.samples.alphaToCoverageEnable = tests_alpha;
    pipeline.use(pass, Resources());
    draw(scattered(36));
    return ended(picture);
}

static Image clipping(bool clamps) {
    Image picture(rgba);
    Pass pass({picture, Image(VK_FORMAT_D16_UNORM)});
    Pipeline pipeline;
    pipeline.raster.depthClampEnable = clamps;
    pipeline.viewport = {8, 60, 80, -52, 0.25f, 0.75f};
    pipeline.use(pass, Resources());
    auto vertices = scattered(18, 0.5f);
    vertices[0].position[3] *= -1;  // Behind the eye.
    vertices[4].position[0] = 1e4f;
    draw(vertices);
    return ended(picture);
}

static Image culling() {
    Image picture(rgba);
    Pass pass({picture, Image(VK_FORMAT_D16_UNORM)});
    Pipeline pipeline;
    pipeline.dynamic = {VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_DEPTH_BIAS};
    pipeline.raster.depthBiasEnable = true;
    auto vertices = scattered(24);
    for (int n = 0; n < 3; n++) {  // Each is drawn a little nearer, in a strip of its own and those to its right.
        pipeline.raster.cullMode = n == 1 ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT;
        pipeline.raster.frontFace = VkFrontFace(n == 2);
        pipeline.use(pass, Resources());
        VkRect2D scissor{{30 * n, 3}, {width, 50}};
        vkCmdSetScissor(commands, 0, 1, &scissor);
        vkCmdSetDepthBias(commands, -40 * n, 0, -n);
        for (auto& each : vertices) each.value[n] = 1 - each.value[n];
        draw(vertices);
    }
    return ended(picture);
}

static Image stencil(VkFormat format) {
    Image picture(rgba);
    Pass pass({picture, Image(format)});
    VkClearAttachment clears[] = {{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{1, 1, 0, 1}}}}, {VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT}};
    clears[1].clearValue.depthStencil = {0.6f, 1};
    VkClearRect area{{{5, 7}, {33, 41}}, 0, 1};
    vkCmdClearAttachments(commands, 2, clears, 1, &area);
    Pipeline pipeline;
    pipeline.tests.stencilTestEnable = true, pipeline.tests.depthWriteEnable = false;
    pipeline.tests.front = {VK_STENCIL_OP_KEEP, VK_STENCIL_OP_INCREMENT_AND_WRAP, VK_STENCIL_OP_INVERT, VK_COMPARE_OP_ALWAYS, 0xFF, 0x7};
    pipeline.tests.back = {VK_STENCIL_OP_KEEP, VK_STENCIL_OP_DECREMENT_AND_WRAP, VK_STENCIL_OP_KEEP, VK_COMPARE_OP_ALWAYS, 0xFF, 0xFF};
    pipeline.blend.colorWriteMask = 0;
    pipeline.use(pass, Resources());
    draw(scattered(24));
    pipeline.tests.front = pipeline.tests.back = {{}, {}, {}, VK_COMPARE_OP_EQUAL, 3};
    pipeline.dynamic = {VK_DYNAMIC_STATE_STENCIL_REFERENCE};
    pipeline.blend.colorWriteMask = 0xF;
    pipeline.use(pass, Resources());
    for (int n = 1; n < 4; n++) {
        vkCmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK, n);
        float r = n == 1, g = n == 2, b = n == 3;
        draw({{{-1, -1, 0, 1}, {r, g, b, 1}}, {{3, -1, 0, 1}, {r, g, b, 1}}, {{-1, 3, 0, 1}, {r, g, b, 1}}});
    }
    return ended(picture);
}

static Image blending(VkFormat format) {
    Image picture(format);
    Pass pass({picture});
    Pipeline pipeline;
    pipeline.dynamic = {VK_DYNAMIC_STATE_BLEND_CONSTANTS};
    float constant[] = {0.9f, 0.5f, 0.1f, 0.3f};
    vkCmdSetBlendConstants(commands, constant);
    pipeline.blend = {true, VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, VK_BLEND_OP_ADD, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_MIN, 0xF};
    pipeline.use(pass, Resources());
    draw(scattered(15));
    pipeline.blend = {true, VK_BLEND_FACTOR_CONSTANT_COLOR, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_REVERSE_SUBTRACT, {}, {}, {}, 0x5};
    pipeline.use(pass, Resources());
    draw(scattered(6));
    return ended(picture);
}

// The draws are indirect, and in a secondary command buffer.
static Image instancing() {
    Image picture(rgba);
    Pass pass({picture, Image(VK_FORMAT_D16_UNORM)}, {}, whole, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    INFO(CommandBufferInheritanceInfo, inherited, COMMAND_BUFFER_INHERITANCE_INFO, pass.handle);
    VkCommandBuffer primary = commands, secondary = commands = begin(&inherited);
    Resources resources;
    Pipeline().use(pass, resources);
    resources.push({{0.2f, 0.1f, -0.02f, 0}});
    use_vertices(scattered(12));
    vkCmdBindIndexBuffer(commands, Buffer<uint32_t>({0, 0, 5, 6, 7, 8, 9, 7}), 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexedIndirect(commands, Buffer<VkDrawIndexedIndirectCommand>({{3, 3, 2, -5, 0}, {3, 2, 5, 2, 3}}), 0, 2, 20);
    vkCmdDrawIndirect(commands, Buffer<VkDrawIndirectCommand>({{}, {3, 4, 3, 1}}), 16, 1, 0);
    OK(vkEndCommandBuffer(secondary));
    vkCmdExecuteCommands(commands = primary, 1, &secondary);
    return ended(picture);
}

static Image primitives(VkPrimitiveTopology topology, float size = 1, VkPolygonMode fill = VK_POLYGON_MODE_FILL) {
    Image picture(rgba);
    Pass pass({picture, Image(VK_FORMAT_D16_UNORM)});
    Resources resources;
    Pipeline pipeline;
    bool restarts = topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP || topology > VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    pipeline.assembly.topology = topology, pipeline.assembly.primitiveRestartEnable = restarts;
    pipeline.raster.cullMode = VK_CULL_MODE_BACK_BIT, pipeline.raster.polygonMode = fill, pipeline.raster.lineWidth = size;
    pipeline.use(pass, resources);
    resources.push({{}, size});
    use_vertices(scattered(30));
    List<uint16_t> indices;
    for (int n = 0; n < 30; n++) indices.push_back(restarts && (n == 5 || n == 6 || n == 14 || n == 16) ? 0xFFFF : n);
    vkCmdBindIndexBuffer(commands, Buffer<uint16_t>(indices), 2, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexed(commands, count(indices) - 1, 1, 0, 0, 0);
    return ended(picture);
}

// Waves that are alike on either side of an edge. `flat` gives each layer one colour instead.
static List<uint32_t> waves(VkExtent3D size, uint32_t layers = 1, bool flat = false) {
    List<uint32_t> texels;
    auto level = [](float turns) { return uint32_t(127.5f + 127 * sinf(6.2831853f * turns)); };
    for (uint32_t z = 0; z < size.depth * layers; z++)
        for (uint32_t y = 0; y < size.height; y++)
            for (uint32_t x = 0; x < size.width; x++)
                texels.push_back(level(2.f * x * !flat / size.width + z / 3.f) | level(3.f * y * !flat / size.height + z / 5.f) << 8 |
                                 level(z / 7.f) << 16 | 0xFF000000);
    return texels;
}

static Image wavy(VkExtent3D size, uint32_t levels = 1, uint32_t layers = 1, VkFormat format = rgba) {
    Image image(format, 0, size, levels, layers);
    image.write(waves(size, layers));
    for (uint32_t n = 1; n < levels; n++) {
        auto end = [&](int level) { return VkOffset3D{int(size.width >> level), int(size.height >> level), 1}; };
        VkImageBlit halve{image.level(n - 1), {{}, end(n - 1)}, image.level(n), {{}, end(n)}};
        vkCmdBlitImage(commands, image, general, image, general, 1, &halve, VK_FILTER_LINEAR);
        barrier();
    }
    return image;
}

static VkSampler sampler(VkFilter filter, VkSamplerAddressMode mode, float anisotropy = 1) {
    return MAKE(Sampler, SAMPLER, 0, filter, filter, VkSamplerMipmapMode(filter), mode, mode, mode, 0, anisotropy > 1, anisotropy,
                false, {}, 0, VK_LOD_CLAMP_NONE, VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE);
}

// A floor that runs into the distance. The numbers of `lookup` are textured.frag's.
static Image textured(int lookup, VkFormat format = rgba, VkComponentMapping swizzle = {}, float anisotropy = 1) {
    auto smooth = sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT, anisotropy);
    auto coarse = sampler(VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT);
    auto framed = sampler(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER);
    auto combined = [&](VkImageView view) { return Binding{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, {{smooth, view, general}}}; };
    Buffer<uint32_t> row(waves({2 * width, 1, 1}));
    Resources resources({
        combined(wavy({128, 64, 1}, 6, 1, format).view(VK_IMAGE_VIEW_TYPE_2D, swizzle)),
        combined(wavy({32, 32, 1}, 1, 6).view(VK_IMAGE_VIEW_TYPE_CUBE)),
        combined(wavy({20, 12, 1}, 1, 3).view(VK_IMAGE_VIEW_TYPE_2D_ARRAY)),
        combined(wavy({16, 16, 8}).view(VK_IMAGE_VIEW_TYPE_3D)),
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, {{{}, wavy({10, 9, 1}).view(), general}}},
        {VK_DESCRIPTOR_TYPE_SAMPLER, {{coarse}, {framed}}},
        {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, {}, {}, MAKE(BufferView, BUFFER_VIEW, 0, row, rgba, 64, VK_WHOLE_SIZE)},
    });
    Image picture(rgba);
    Pass pass({picture});
    Pipeline pipeline;
    pipeline.fragment = "textured.frag";
    pipeline.use(pass, resources);
    resources.bind();
    resources.push({{}, 1, lookup});
    Vertex a{{-1, 1, 0, 1}, {-1.1f, -1.2f, -0.9f}}, b{{1, 1, 0, 1}, {1.3f, -1, -0.4f}};
    Vertex c{{-2, -3, 0, 3}, {-1, 2.1f, 2.4f}}, d{{2.5f, -3, 0, 3}, {1.4f, 2.3f, 2.9f}};
    draw({a, b, c, c, b, d});
    return ended(picture);
}

static Image subpasses() {
    auto input = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    Image picture(rgba), first(rgba, input), depths(VK_FORMAT_D16_UNORM, input);
    VkAttachmentReference all[] = {{0, general}, {1, general}, {2, general}};
    Resources resources({{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {{{}, first.view(), general}}},
                         {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, {{{}, depths.view(), general}}}});
    Pass pass({picture, first, depths}, {{0, {}, 0, nullptr, 1, all + 1, nullptr, all + 2}, {0, {}, 2, all + 1, 1, all}});
    Pipeline pipeline;
    pipeline.use(pass, resources);
    draw(scattered(18));
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    pipeline.fragment = "subpass.frag", pipeline.subpass = 1;
    pipeline.use(pass, resources);
    resources.bind();
    draw({{{-1, -1, 0, 1}}, {{2, -1, 0, 1}}, {{-1, 2, 0, 1}}});
    return ended(picture);
}

static Image compute() {
    Image picture(rgba, VK_IMAGE_USAGE_STORAGE_BIT);
    List<float> centres(128);
    centres[64] = 30, centres[65] = 20;
    Resources resources({{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, {{{}, picture.view(), general}}},
                         {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, {}, {Buffer<float>(centres), 0, 16}}});
    float spacing[] = {0, 4};
    VkSpecializationMapEntry entry{3, 4, 4};
    VkSpecializationInfo constants{1, &entry, sizeof spacing, spacing};
    use_compute("rings.comp", resources, &constants);
    resources.bind(VK_PIPELINE_BIND_POINT_COMPUTE, {256});
    Buffer<VkDispatchIndirectCommand> grid({{}, {}});
    VkDispatchIndirectCommand size{width / 8, height / 4, 1};
    vkCmdUpdateBuffer(commands, grid, 12, sizeof size, &size);
    barrier();
    vkCmdDispatchIndirect(commands, grid, 12);
    return picture;
}

static Image transfers() {
    Image picture(VK_FORMAT_B8G8R8A8_SRGB), halves(VK_FORMAT_R16G16B16A16_SFLOAT, 0, {16, 16, 1}), source = wavy({40, 24, 1}, 3, 2);
    VkClearColorValue grey{{0.1f, 0.2f, 0.3f, 0.4f}};
    vkCmdClearColorImage(commands, picture, general, &grey, 1, &picture.all);
    auto blit = [](VkImage from, VkImage to, VkImageBlit region, VkFilter filter) {
        barrier();
        vkCmdBlitImage(commands, from, general, to, general, 1, &region, filter);
    };
    VkImageSubresourceLayers first{1, 0, 0, 1}, other{1, 1, 1, 1};
    blit(source, picture, {other, {{2, 1, 0}, {18, 11, 1}}, first, {{50, 30, 0}, {3, 2, 1}}}, VK_FILTER_LINEAR);
    blit(source, halves, {first, {{0, 24, 0}, {40, 0, 1}}, first, {{}, {16, 16, 1}}}, VK_FILTER_LINEAR);
    blit(halves, picture, {first, {{}, {16, 16, 1}}, first, {{44, 14, 0}, {92, 62, 1}}}, VK_FILTER_NEAREST);
    barrier();
    VkImageCopy part{{1, 0, 1, 1}, {3, 2, 0}, first, {5, 40, 0}, {17, 9, 1}};
    vkCmdCopyImage(commands, source, general, picture, general, 1, &part);
    VkBufferImageCopy rows{64, 30, 0, first, {20, 52, 0}, {21, 10, 1}};
    vkCmdCopyBufferToImage(commands, Buffer<uint32_t>(waves({30, 12, 1})), picture, general, 1, &rows);
    return picture;
}

// Of any format, as 8 bits.
static void save(const char* name, Image picture) {
    if (picture.format >= VK_FORMAT_R16_UNORM) {
        Image narrow(rgba);
        VkImageBlit all{picture.level(0), {{}, {width, height, 1}}, picture.level(0), {{}, {width, height, 1}}};
        barrier();
        vkCmdBlitImage(commands, picture, general, narrow, general, 1, &all, VK_FILTER_NEAREST);
        picture = narrow;
    }
    FILE* file = fopen((std::string(getenv("PICTURES")) + "/" + name).c_str(), "wb");
    EXPECT(file && fwrite(picture.read().data(), 4, width * height, file) == width * height && !fclose(file));
}

#define SCENE(name, picture) {#name, [] { seed = 1, save(#name, picture); }}

int main(int, char** words) {
    return run_parts({
        SCENE(depth, depth(VK_FORMAT_D16_UNORM)),
        SCENE(depth_32, depth(VK_FORMAT_D32_SFLOAT, VK_FORMAT_B8G8R8A8_SRGB)),
        SCENE(depth_24, depth(VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_R32G32_SFLOAT)),
        SCENE(coverage, depth(VK_FORMAT_D16_UNORM, rgba, true)),
        SCENE(clipping, clipping(false)),
        SCENE(clamping, clipping(true)),
        SCENE(culling, culling()),
        SCENE(stencil, stencil(VK_FORMAT_D24_UNORM_S8_UINT)),
        SCENE(stencil_32, stencil(VK_FORMAT_D32_SFLOAT_S8_UINT)),
        SCENE(blending, blending(rgba)),
        SCENE(blending_srgb, blending(VK_FORMAT_B8G8R8A8_SRGB)),
        SCENE(blending_halves, blending(VK_FORMAT_R16G16B16A16_SFLOAT)),
        SCENE(instancing, instancing()),
        SCENE(strips, primitives(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP)),
        SCENE(fans, primitives(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN)),
        SCENE(points, primitives(VK_PRIMITIVE_TOPOLOGY_POINT_LIST, 5)),
        SCENE(lines, primitives(VK_PRIMITIVE_TOPOLOGY_LINE_LIST)),
        SCENE(wide_lines, primitives(VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, 3)),
        SCENE(edges, primitives(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 1, VK_POLYGON_MODE_LINE)),
        SCENE(corners, primitives(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 1, VK_POLYGON_MODE_POINT)),
        SCENE(mipmaps, textured(0)),
        SCENE(srgb_mipmaps, textured(0, VK_FORMAT_R8G8B8A8_SRGB)),
        SCENE(swizzles, textured(0, VK_FORMAT_B8G8R8A8_UNORM, {VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_ONE, {}, VK_COMPONENT_SWIZZLE_R})),
        SCENE(anisotropy, textured(0, rgba, {}, 16)),
        SCENE(cubes, textured(1)),
        SCENE(layers, textured(2)),
        SCENE(volumes, textured(3)),
        SCENE(mirrors, textured(4)),
        SCENE(borders, textured(5)),
        SCENE(texel_buffers, textured(6)),
        SCENE(subpasses, subpasses()),
        SCENE(compute, compute()),
        SCENE(transfers, transfers()),
    }, words + 1);
}
