// Vulkan's ways to sample an image. Most are one lookup of the texture unit.
#pragma once

#include <eddy/spirv/anisotropy.h>
#include <eddy/spirv/quads.h>

namespace eddy::spirv {

// Coordinates, or their derivatives. On a cube they are a direction.
struct Point {
    float x, y, z;
};

// How coordinates change from one pixel to the next.
struct Steps {
    Point across, down;
};

// A sampler's test of depth. It gives 1 or 0.
class Comparison {
  public:
    EDDY_INLINE Comparison(Image image, float reference) : passing(image.spare(0) - 1) {
        this->reference = image.format().is_unsigned_normalised() ? clamped(reference, 0, 1) : reference;
    }
    // Bit 0 of a `VkCompareOp` passes what is less, bit 1 what is equal, and bit 2 what is greater.
    EDDY_INLINE float operator()(float depth) const {
        return passing >> ((reference >= depth) + (reference > depth)) & 1;
    }

  private:
    unsigned passing;
    float reference;
};

// The rare cases are calls, so that a shader has their code only once.
template <Shape shape>
__device__ __noinline__ Texel filter_texels(Image image, Place place, float detail, Offset offset) {
    return filter<shape, 4>(image, place, detail, offset, [](float x) { return x; });
}

template <Shape shape> struct Lookup {
    Image image;
    Point point;
    int layer = 0;  // Or the first of a cube's six.

    EDDY_INLINE Lookup in_layer(float number) const {
        int nearest = nearest_integer(number);
        return {image, point, shape == cube ? 6 * max(min(nearest, int(image.depth() / 6u) - 1), 0) : nearest};
    }

    // They are the same for the whole quad, which then reads one level.
    EDDY_INLINE Steps steps_in_quad() const {
        auto at = [&](unsigned corner) __attribute__((always_inline)) {
            return Point{of_corner(corner, point.x), shape >= plane ? of_corner(corner, point.y) : 0,
                         shape >= volume ? of_corner(corner, point.z) : 0};
        };
        Point first = at(0), right = at(1), below = at(2);
        return {{right.x - first.x, right.y - first.y, right.z - first.z},
                {below.x - first.x, below.y - first.y, below.z - first.z}};
    }

    // The level whose texels are as large as the longer of two steps.
    EDDY_INLINE float detail(Steps steps) const {
        return detail_of(fmaxf(squared_texels(steps.across), squared_texels(steps.down)));
    }

    // Integers are not `filtered`.
    template <int components, bool filtered> EDDY_INLINE Texel sample(float detail) const {
        Place at = place();
        if constexpr (shape == cube && filtered) {
            Levels levels(image, detail);
            float from_centre = fmaxf(fabsf(at.at[0] - 0.5f), fabsf(at.at[1] - 0.5f));
            bool crosses_edge = (0.5f - from_centre) * image.width(levels.last()) < 0.5f;
            if (__builtin_expect(crosses_edge & levels.is_linear, false))
                return filter_texels<shape>(image, at, detail, {});
        }
        return look_up<components>(at, detail);
    }

    // On a plane or a cube, whose sampler may be anisotropic.
    template <int components> EDDY_INLINE Texel sample_between(Steps steps, float bias) const {
        Place at = place();
        bool is_elliptical = image.spare(1);
        auto in_texels = [&](Point step) {
            if constexpr (shape == cube) {
                Place next = Lookup{image, {point.x + step.x, point.y + step.y, point.z + step.z}, layer}.place();
                step = {next.at[0] - at.at[0], next.at[1] - at.at[1]};
                // An ellipse stays on its face, so near an edge the seamless filter takes its place.
                float margin = 0.5f - fmaxf(fabsf(at.at[0] - 0.5f), fabsf(at.at[1] - 0.5f));
                is_elliptical &= next.layer == at.layer && margin > fabsf(step.x) + fabsf(step.y) + 1.f / image.width();
            }
            return Stride{step.x * image.width(), step.y * image.height()};
        };
        Stride first = in_texels(steps.across), second = in_texels(steps.down);
        if (is_elliptical) return filter_ellipse<components>(image, at, first, second, bias);
        return sample<components, true>(detail(steps) + bias);
    }

    // An offset counts texels of the level that is read, so two levels need two places.
    template <int components, bool filtered> EDDY_INLINE Texel sample(float detail, Offset offset) const {
        Levels levels(image, detail);
        Place at = place();
        if (filtered && __builtin_expect(levels.weight > 0, false))
            return filter_texels<shape>(image, at, detail, offset);
        return look_up<components>(moved(at, offset, levels.first), detail);
    }

    // The share of the footprint that passes: percentage-closer filtering.
    EDDY_INLINE float compare(float reference, float detail, Offset offset = {}) const {
        Comparison test(image, reference);
        if (image.magnifies_linearly() | image.minifies_linearly() | (image.blends_levels() & (image.levels() > 1)))
            return filter<shape, 1>(image, place(), detail, offset, test)[0];
        return test(look_up<1>(moved(place(), offset, Levels(image, detail).first), detail)[0]);
    }

    EDDY_INLINE Texel gather(unsigned component, Offset offset) const {
        Footprint<shape> footprint(image, place(), offset, 0, true);
        auto of = [&](int corner) {
            return component ? footprint.template texel<4>(corner).bits[component % 4]
                             : footprint.template texel<1>(corner).bits[0];
        };
        return {of(0b10), of(0b11), of(0b01), of(0b00)};
    }

    EDDY_INLINE Texel gather_comparisons(float reference, Offset offset) const {
        Comparison test(image, reference);
        Texel depths = gather(0, offset);
        _Pragma("unroll") for (int n = 0; n < 4; n++) depths.set(n, test(depths[n]));
        return depths;
    }

    EDDY_INLINE Place place() const {
        if (shape != cube) return {{point.x, shape == line ? 0.5f : point.y, point.z}, layer};
        float major;
        CubePlace on = cube_place(point.x, point.y, point.z, major);
        return {{on.s, on.t}, layer + on.face};
    }

    EDDY_INLINE Place moved(Place place, Offset offset, int level) const {
        int sides[] = {image.width(level), image.height(level), image.depth(level)};
        _Pragma("unroll") for (int axis = 0; axis < 3; axis++)
            if (offset.along[axis]) place.at[axis] += offset.along[axis] / float(sides[axis]);
        return place;
    }

    template <int components> EDDY_INLINE Texel look_up(Place place, float detail) const {
        auto [s, t, r] = place.at;
        if (shape == volume) return image.sample_volume<components>(s, t, r, detail);
        bool is_plain = place.layer == 0 && detail == 0;
        if (__builtin_constant_p(is_plain) && is_plain) return image.sample<components>(s, t);
        return image.sample_layer<components>(s, t, place.layer, detail);
    }

    EDDY_INLINE float squared_texels(Point step) const {
        float x = step.x * image.width(), y = step.y * image.height(), z = step.z * image.depth();
        if constexpr (shape == cube) {
            // The step on the face, by the quotient rule. Along the major axis it comes out as zero.
            float ax = fabsf(point.x), ay = fabsf(point.y), az = fabsf(point.z);
            bool is_z = az >= ax && az >= ay, is_y = !is_z && ay >= ax;
            float inverse = 1 / (is_z ? point.z : is_y ? point.y : point.x);
            float growth = (is_z ? step.z : is_y ? step.y : step.x) * inverse, scale = 0.5f * image.width() * inverse;
            x = (step.x - point.x * growth) * scale, y = (step.y - point.y * growth) * scale;
            z = (step.z - point.z * growth) * scale;
        }
        return shape == line ? x * x : shape == plane ? x * x + y * y : x * x + y * y + z * z;
    }
};

}  // namespace eddy::spirv
