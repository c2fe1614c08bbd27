// Filtering by the lanes, texel by texel, for what the texture unit cannot do in one lookup.
#pragma once

#include <eddy/images.h>

namespace eddy::spirv {

enum Shape { line, plane, volume, cube };

// In texels.
struct Offset {
    int along[3];
};

// On a cube, `at` is a place on the face that is its `layer`.
struct Place {
    float at[3];
    int layer;
};

// The level whose texels are as large as a step, from the square of its length. A float's bits are
// its logarithm, to within 0.09, and so this is within a twentieth of a level.
EDDY_INLINE float detail_of(float squared_texels) {
    return (__eddy::bits_as<int>(squared_texels) - __eddy::bits_as<int>(1.f)) * 0x1p-24f;
}

// What the sampler makes of a level of detail.
struct Levels {
    int first;
    float weight;  // Of the next level.
    bool is_linear;

    EDDY_INLINE Levels(Image image, float detail) {
        detail = image.biased(detail);
        is_linear = detail > 0 ? image.minifies_linearly() : image.magnifies_linearly();
        detail = fminf(detail, image.levels() - 1);
        bool blends = image.blends_levels();
        first = detail + !blends * (127 / 256.f);  // A tie goes to the lower.
        weight = blends * (detail - first);
    }
    EDDY_INLINE float position() const { return first + weight; }
    EDDY_INLINE int last() const { return first + (weight > 0); }
};

// The texel that stands for one beyond an edge. The border stays outside, where a fetch gives it.
EDDY_INLINE int addressed(int index, int side, unsigned addressing) {
    if (__builtin_expect(unsigned(index) < side, true) || addressing == EDDY_ADDRESSING_BORDER) return index;
    if (addressing == EDDY_ADDRESSING_CLAMP) return index < 0 ? 0 : side - 1;
    int period = addressing == EDDY_ADDRESSING_MIRROR ? 2 * side : side;
    index %= period, index += index < 0 ? period : 0;
    return index < side ? index : period - 1 - index;
}

// Folds a texel just beyond an edge of a cube's face over that edge.
EDDY_INLINE void fold(int& x, int& y, int& layer, int side) {
    bool over_x = unsigned(x) >= side, over_y = !over_x && unsigned(y) >= side;
    // Its centre, on a cube that reaches from -side to side.
    float u = over_x ? x < 0 ? -side : side : 2 * x + 1 - side;
    float v = over_y ? y < 0 ? -side : side : 2 * min(max(y, 0), side - 1) + 1 - side;
    int face = unsigned(layer) % 6;
    float sign = face % 2 ? -1 : 1, out = sign * (side - 1), major;
    CubePlace at = face < 2   ? cube_place(out, -v, -sign * u, major)
                   : face < 4 ? cube_place(u, out, sign * v, major)
                              : cube_place(sign * u, -v, out, major);
    x = at.s * side, y = at.t * side, layer += at.face - face;
}

// The texels of one level around a place. Bit n of a `corner` chooses the second along axis n.
template <Shape shape> class Footprint {
  public:
    static constexpr int axes = shape == line ? 1 : shape == volume ? 3 : 2, corners = 1 << axes;

    EDDY_INLINE Footprint(Image image, Place place, Offset offset, int level, bool is_linear)
        : image(image), level(level), layer(min(max(place.layer, 0), image.depth() - 1)) {
        int sides[] = {image.width(level), image.height(level), image.depth(level)};
        _Pragma("unroll") for (int axis = 0; axis < axes; axis++) {
            int side = sides[axis];
            // The unit rounds a weight to 8 bits, so nearly a whole texel counts as one.
            float position = clamped(place.at[axis] * side - is_linear * (0.5f - 0x1p-9f), -0x1p24f, 0x1p24f);
            float whole = floorf(position);
            weights[axis] = is_linear * int((position - whole) * 256) * 0x1p-8f;
            int index = int(whole) + offset.along[axis];
            if (shape == cube) index = min(max(index, -is_linear), side - 1);
            _Pragma("unroll") for (int n = 0; n < 2; n++)
                indices[axis][n] = shape == cube ? index + n : addressed(index + n, side, image.addressing(axis));
        }
    }

    template <int components> EDDY_INLINE Texel texel(int corner) const {
        int x = index(0, corner), y = index(1, corner), z = shape == volume ? index(2, corner) : layer;
        if (shape == cube && (is_outside(x) | is_outside(y))) fold(x, y, z, image.width(level));
        return image.fetch<components>(x, y, z, level);
    }

    // Only three texels meet at a cube's corner. They share the weight of the fourth.
    EDDY_INLINE float weight(int corner) const {
        if constexpr (shape == cube) {
            int missing = is_outside(indices[0][1]) | is_outside(indices[1][1]) << 1;
            if (is_outside(index(0, missing)) & is_outside(index(1, missing)))
                return corner == missing ? 0 : product(corner) + product(missing) * (1 / 3.f);
        }
        return product(corner);
    }

  private:
    Image image;
    int level, layer, indices[3][2] = {};
    float weights[3];

    EDDY_INLINE int index(int axis, int corner) const {
        return corner >> axis & 1 ? indices[axis][1] : indices[axis][0];
    }
    EDDY_INLINE bool is_outside(unsigned index) const { return index >= image.width(level); }
    EDDY_INLINE float product(int corner) const {
        float product = 1;
        _Pragma("unroll") for (int axis = 0; axis < axes; axis++)
            product *= corner >> axis & 1 ? weights[axis] : 1 - weights[axis];
        return product;
    }
};

// The weighted sum of what `change` makes of each texel.
template <Shape shape, int components, class Change>
EDDY_INLINE Texel filter(Image image, Place place, float detail, Offset offset, Change change) {
    Levels levels(image, detail);
    Texel sum{};
    _Pragma("nounroll") for (int level = levels.first; level <= levels.last(); level++) {
        Footprint<shape> footprint(image, place, offset, level, levels.is_linear);
        float share = level == levels.first ? 1 - levels.weight : levels.weight;
        constexpr int unrolled = shape == cube ? 1 : 4;
        _Pragma("unroll unrolled") for (int corner = 0; corner < footprint.corners; corner++) {
            Texel texel = footprint.template texel<components>(corner);
            float weight = share * footprint.weight(corner);
            _Pragma("unroll") for (int n = 0; n < components; n++) sum.set(n, fmaf(weight, change(texel[n]), sum[n]));
        }
    }
    return sum;
}

}  // namespace eddy::spirv
