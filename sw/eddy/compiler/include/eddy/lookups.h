// Images, by the address of their descriptor. CUDA's textures and surfaces, OpenCL's images and
// Vulkan's all come here.
//
// `sample` and `fetch` use the texture unit, and need not see what this launch has written. `load`
// and `store` are ordinary accesses. No coordinate leads any of them out of the image.
#pragma once

#include <eddy/constant.h>
#include <eddy/texels.h>

namespace __eddy::images {

// A face of a cube, and a place on it from 0 to 1.
struct CubePlace {
    int face;
    float s, t;
};

// Where a direction meets the cube. `major` gets the size of its largest component.
EDDY_INLINE CubePlace cube_place(float x, float y, float z, float& major) {
    float ax = __builtin_fabsf(x), ay = __builtin_fabsf(y), az = __builtin_fabsf(z);
    bool is_z = az >= ax && az >= ay, is_y = !is_z && ay >= ax;
    float signed_major = is_z ? z : is_y ? y : x;
    bool negative = signed_major < 0;
    major = __builtin_fabsf(signed_major);
    float s = is_y ? x : (is_z == negative ? -1 : 1) * (is_z ? x : z);
    float t = is_y ? (negative ? -z : z) : -y, scale = __fdividef(0.5f, major);
    return {4 * is_z + 2 * is_y + negative, s * scale + 0.5f, t * scale + 0.5f};
}

class Image {
  public:
    unsigned handle;

#define EDDY_FIELD(name) field(EDDY_TEXTURE_##name##_AT, EDDY_TEXTURE_##name##_BITS)
    EDDY_INLINE int width(int level = 0) const { return side(EDDY_FIELD(WIDTH), level); }
    EDDY_INLINE int height(int level = 0) const { return side(EDDY_FIELD(HEIGHT), level); }
    // Or the layers.
    EDDY_INLINE int depth(int level = 0) const {
        return side(EDDY_FIELD(DEPTH), EDDY_FIELD(AXES) == EDDY_SHAPE_VOLUME ? level : 0);
    }
    EDDY_INLINE int levels() const { return EDDY_FIELD(LAST_LEVEL) + 1; }
    EDDY_INLINE bool is_normalised() const { return EDDY_FIELD(NORMALISED); }
    EDDY_INLINE bool magnifies_linearly() const { return EDDY_FIELD(MAGNIFY_LINEAR); }
    EDDY_INLINE bool minifies_linearly() const { return EDDY_FIELD(MINIFY_LINEAR); }
    EDDY_INLINE bool blends_levels() const { return EDDY_FIELD(LEVELS_LINEAR); }
    // Otherwise a sample does not depend on its level of detail, which then needs no derivatives.
    EDDY_INLINE bool needs_detail() const {
        return (levels() > 1) | (magnifies_linearly() != minifies_linearly());
    }
    // One of the `EDDY_ADDRESSING_` macros.
    EDDY_INLINE unsigned addressing(int axis) const {
        return axis == 0 ? EDDY_FIELD(ADDRESSING_X) : axis == 1 ? EDDY_FIELD(ADDRESSING_Y) : EDDY_FIELD(ADDRESSING_Z);
    }
    EDDY_INLINE float bias() const {
        constexpr int unused = 32 - EDDY_TEXTURE_BIAS_BITS;
        return (int(EDDY_FIELD(BIAS) << unused) >> unused) * 0x1p-8f;
    }
    // What the sampler makes of a level of detail, before it keeps that to the levels.
    EDDY_INLINE float biased(float detail) const {
        return clamped(detail + bias(), EDDY_FIELD(LEAST_DETAIL) * 0x1p-8f, EDDY_FIELD(MOST_DETAIL) * 0x1p-8f);
    }
    EDDY_INLINE Format format() const {
        return {EDDY_FIELD(ENCODING), 1u << EDDY_FIELD(LOG_CHANNELS),
                {EDDY_FIELD(RED), EDDY_FIELD(GREEN), EDDY_FIELD(BLUE), EDDY_FIELD(ALPHA)}};
    }
    // Word 0 to 3 of those that the hardware leaves to an API.
    EDDY_INLINE unsigned spare(int word) const { return field(32 * (12 + word), 32); }

    // The start of a row of level 0, which must exist.
    EDDY_INLINE char* row(unsigned y, unsigned z = 0) const {
        unsigned offset = y * EDDY_FIELD(ROW_PITCH) + z * EDDY_FIELD(SLICE_PITCH);
        return pointer_at<char>(EDDY_FIELD(ADDRESS) + offset);
    }
    EDDY_INLINE bool contains(unsigned x, unsigned y = 0, unsigned z = 0) const {
        return (x < EDDY_FIELD(WIDTH)) & (y < EDDY_FIELD(HEIGHT)) & (z < EDDY_FIELD(DEPTH));
    }
#undef EDDY_FIELD

    // Outside the image, a load gives a texel of zeros and a store does nothing.
    EDDY_INLINE Texel load(Format format, int x, int y = 0, int z = 0) const {
        PackedTexel packed{};
        if (contains(x, y, z)) packed = packed.load(row(y, z) + x * format.bytes(), format.bytes());
        return unpack(format, packed);
    }
    EDDY_INLINE void store(Format format, Texel texel, int x, int y = 0, int z = 0) const {
        if (contains(x, y, z)) pack(format, texel).store(row(y, z) + x * format.bytes(), format.bytes());
    }

// A lookup is one `asm`, since the unit keeps operands and components between its instructions.
#define EDDY_LOOK_UP(text, ...)                                                                   \
    float r, g = 0, b = 0, a = 0;                                                                 \
    if constexpr (components == 1) asm(text : [r] "=f"(r) : __VA_ARGS__);                         \
    else if constexpr (components == 2)                                                           \
        asm(text "\n\ttex.g %[g]" : [r] "=f"(r), [g] "=f"(g) : __VA_ARGS__);                      \
    else if constexpr (components == 3)                                                           \
        asm(text "\n\ttex.g %[g]\n\ttex.b %[b]" : [r] "=f"(r), [g] "=f"(g), [b] "=f"(b) : __VA_ARGS__); \
    else                                                                                          \
        asm(text "\n\ttex.g %[g]\n\ttex.b %[b]\n\ttex.a %[a]"                                     \
            : [r] "=f"(r), [g] "=f"(g), [b] "=f"(b), [a] "=f"(a) : __VA_ARGS__);                  \
    return {bits(r), bits(g), bits(b), bits(a)}
#if EDDY_FPU
    // Each gives the first so many `components`, and zeros for the rest.
    template <int components = 4> EDDY_INLINE Texel sample(float s, float t) const {
        EDDY_LOOK_UP("tex %[r], %[h], %[s], %[t]", [h] "r"(handle), [s] "f"(s), [t] "f"(t));
    }
    template <int components = 4>
    EDDY_INLINE Texel sample_volume(float s, float t, float u, float detail = 0) const {
        EDDY_LOOK_UP("tex.set zero, %[u], %[d]\n\ttex.full %[r], %[h], %[s], %[t]", [h] "r"(handle),
                     [s] "f"(s), [t] "f"(t), [u] "f"(u), [d] "f"(detail));
    }
    template <int components = 4> EDDY_INLINE Texel fetch(int x, int y = 0) const {
        EDDY_LOOK_UP("texel %[r], %[h], %z[x], %z[y]", [h] "r"(handle), [x] "rJ"(x), [y] "rJ"(y));
    }
    template <int components = 4> EDDY_INLINE Texel fetch(int x, int y, int z, int level = 0) const {
        EDDY_LOOK_UP("tex.set zero, %[z], %[l]\n\ttexel.full %[r], %[h], %z[x], %z[y]", [h] "r"(handle),
                     [x] "rJ"(x), [y] "rJ"(y), [z] "f"(as_operand(z)), [l] "f"(as_operand(level)));
    }
#else  // The assembler then says what is missing.
    template <int = 4> EDDY_INLINE Texel sample(float, float) const { return absent(); }
    template <int = 4> EDDY_INLINE Texel sample_volume(float, float, float, float = 0) const { return absent(); }
    template <int = 4> EDDY_INLINE Texel fetch(int, int = 0, int = 0, int = 0) const { return absent(); }
#endif
#undef EDDY_LOOK_UP

    template <int components = 4>
    EDDY_INLINE Texel sample_layer(float s, float t, int layer, float detail = 0) const {
        return sample_volume<components>(s, t, as_operand(layer), detail);
    }

    // The filter stays within one face. `cube` chooses among several, of six layers each.
    template <int components = 4>
    EDDY_INLINE Texel sample_cube(float x, float y, float z, int cube = 0, float detail = 0) const {
        float major;
        CubePlace at = cube_place(x, y, z, major);
        cube = min(max(cube, 0), depth() / 6 - 1);
        return sample_layer<components>(at.s, at.t, 6 * cube + at.face, detail);
    }

  private:
    EDDY_INLINE unsigned field(int at, int bits) const {
        return constant<unsigned>(pointer_at<char>(handle), at / 32) >> at % 32 & ~0u >> (32 - bits);
    }
    EDDY_INLINE static int side(unsigned whole, int level) { return max(whole >> (level & 31), 1u); }
    EDDY_INLINE static unsigned bits(float x) { return bits_as<unsigned>(x); }
    EDDY_INLINE static float as_operand(int x) { return bits_as<float>(x); }
    EDDY_INLINE static Texel absent() {
        asm volatile("tex.g f0");
        return {};
    }
};

}  // namespace __eddy::images
