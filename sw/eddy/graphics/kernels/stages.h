// What a shader sees: its `shade` is given a `Vertex` or a `Fragment`.
#pragma once

#include "records.h"

namespace eddy::graphics {

// As with a system header, this code has the line of the shader that calls it.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

// `Input` has the pipeline's attributes.
template <class Input> struct Vertex {
    const Assembly& assembly;
    const Corners corners;
    const int corner;

    const unsigned index, instance;
    float position[4] = {0, 0, 0, 1};
    float point_size = 1;

    template <class T = unsigned> EDDY_INLINE const T* resources() const {
        return pointer_at<const T>(assembly.resources);
    }

    // What the draw adds to each `index` and `instance`.
    EDDY_INLINE unsigned base_vertex() const { return assembly.index_bytes ? assembly.added : assembly.first; }
    EDDY_INLINE unsigned base_instance() const { return assembly.first_instance; }

    // A location that the pipeline lacks is zeros.
    EDDY_INLINE Texel attribute(int location) const { return Input::attribute(*this, location); }

    // A word for the fragment shader. Those past the shader's `varyings` are dropped.
    EDDY_INLINE void pass(unsigned slot, float value) const {
        if (slot < Input::varyings) corners(Corners::first_varying + slot, corner) = value;
    }
    EDDY_INLINE void pass_bits(unsigned slot, unsigned bits) const {
        pass(slot, __eddy::bits_as<float>(bits));
    }

    // For `Input`.
    EDDY_INLINE Texel read(Format format, int buffer, unsigned offset, unsigned stride, bool per_instance,
                           bool scaled) const {
        auto [address, size] = assembly.buffers[buffer];
        unsigned at = (per_instance ? instance : index) * stride + offset, bytes = format.bytes();
        PackedTexel packed{};
        if ((size >= bytes) & (at <= size - bytes))
            packed = packed.load(pointer_at<char>(address + at), bytes, format.channel_bytes());
        Texel texel = unpack(format, packed);
        for (int n = 0; n < 4 && scaled; n++) texel.set(n, int(texel.bits[n]));
        return texel;
    }
};

// The lanes of a quad run together, those that the primitive does not cover too, so a neighbour's
// value is a shuffle away. All four must get there: else the result is any number.
template <int distance> EDDY_INLINE float derivative(float value) {
    unsigned own = __eddy::bits_as<unsigned>(value), other;
    // `volatile` keeps it behind the `join` by which a shader gathers its quad.
    asm volatile("shfl.bfly %0, %1, %2" : "=r"(other) : "r"(own), "r"(distance | (EDDY_LANES - 1) << 6));
    float sign = 1 - float(threadIdx.x & distance) * (2 / distance);
    asm("" : "+f"(sign));  // The compiler would make a branch of it, which parts every quad.
    return (__eddy::bits_as<float>(other) - value) * sign;
}
EDDY_INLINE float derivative_x(float value) { return derivative<1>(value); }
EDDY_INLINE float derivative_y(float value) { return derivative<2>(value); }

// Samples a plane, at the level whose texels are as large as a pixel.
EDDY_INLINE Texel sample_for_pixel(Image image, float s, float t) {
    if (!image.needs_detail()) return image.sample(s, t);
    float u = s * image.width(), v = t * image.height();
    auto squared = [](float a, float b) { return a * a + b * b; };
    float across = squared(derivative_x(u), derivative_x(v)), down = squared(derivative_y(u), derivative_y(v));
    return image.sample_layer(s, t, 0, 0.5f * __log2f(fmaxf(across, down)));
}

template <unsigned varyings> class Fragment {
  public:
    const int x, y;
    const bool is_helper;  // It only runs for its neighbours' derivatives, and must not write memory.

    Texel colours[max_colours] = {};
    float depth;  // It counts only if the shader `writes_depth`.
    bool discarded = false;

    EDDY_INLINE Fragment(const Primitive& primitive, int x, int y, bool is_helper)
        : x(x), y(y), is_helper(is_helper), primitive(primitive), corners(primitive.corners) {
        float across = x - primitive.left(), down = y - primitive.top();
        depth = z = primitive.depth.at(across, down);
        inverse_w = primitive.inverse_w.at(across, down);
        for (int n = 0; n < 2; n++) {
            over_w[n] = primitive.weights[n].at(across, down);
            weights[n] = over_w[n] * (1 / inverse_w);
        }
    }

    template <class T = unsigned> EDDY_INLINE const T* resources() const {
        return pointer_at<const T>(pointer_at<const Draw>(primitive.draw)->resources);
    }

    // The pixel's centre, its depth, and 1 / w.
    EDDY_INLINE float coordinate(int n) const {
        return n == 0 ? x + 0.5f : n == 1 ? y + 0.5f : n == 2 ? z : inverse_w;
    }
    EDDY_INLINE bool is_front() const { return primitive.is_front; }
    // Across and down a point, from 0 to 1.
    EDDY_INLINE float point_coordinate(int n) const { return weights[n]; }

    // A word of the vertex shader's: with perspective, linear on the screen, or from the first corner.
    EDDY_INLINE float smooth(unsigned slot) const { return mixed(slot, weights[0], weights[1]); }
    EDDY_INLINE float linear(unsigned slot) const {
        return mixed(slot, over_w[0] * corners(3, 1), over_w[1] * corners(3, 2));
    }
    EDDY_INLINE unsigned flat(unsigned slot) const { return __eddy::bits_as<unsigned>(varying(slot, 0)); }
    // They are the last varyings, backwards.
    EDDY_INLINE float clip_distance(unsigned n) const { return smooth(varyings - 1 - n); }

  private:
    const Primitive& primitive;
    const Corners corners;
    float z, inverse_w, over_w[2], weights[2];

    EDDY_INLINE float varying(unsigned slot, int corner) const {
        return slot < varyings ? constant<float>(&corners(Corners::first_varying + slot, corner)) : 0;
    }
    EDDY_INLINE float mixed(unsigned slot, float second, float third) const {
        return fmaf(third, varying(slot, 2), fmaf(second, varying(slot, 1), varying(slot, 0)));
    }
};

#pragma clang attribute pop

}  // namespace eddy::graphics
