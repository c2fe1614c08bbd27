// Anisotropic filtering by Heckbert's elliptical weighted average. On a texture, a round pixel is an
// ellipse. Each texel inside that counts, and the more the nearer it is to the centre.
#pragma once

#include <eddy/spirv/footprints.h>

namespace eddy::spirv {

// From one pixel to the next, in texels.
struct Stride {
    float u, v;

    EDDY_INLINE float squared() const { return u * u + v * v; }
    // On a level that is `scale` times as large, but no longer than `most`. Nor is a NaN.
    EDDY_INLINE Stride on_level(float scale, float most) const {
        scale = fminf(scale, most * rsqrtf(squared()));
        return {clamped(u * scale, -most, most), clamped(v * scale, -most, most)};
    }
};

// `spare(1)` is the sampler's greatest anisotropy, less one.
template <int components>
EDDY_INLINE Texel filter_ellipse(Image image, Place place, Stride across, Stride down, float bias) {
    bool is_wide = across.squared() > down.squared();
    Stride major = is_wide ? across : down, minor = is_wide ? down : across;

    // On this level, the minor stride is one or two texels. Without it, the limits bound the work.
    float ratio = min(image.spare(1), 15u) + 1;
    float detail = detail_of(fmaxf(minor.squared(), major.squared() / (ratio * ratio))) + bias;
    int level = min(int(image.biased(detail)), image.levels() - 1);
    float scale = 1.f / (1 << level);
    major = major.on_level(scale, 32), minor = minor.on_level(scale, 4);

    // The ellipse is a u^2 + 2 b u v + c v^2 < f. Each 1 widens it by a texel, so that it is never empty.
    float a = major.v * major.v + minor.v * minor.v + 1, c = major.u * major.u + minor.u * minor.u + 1;
    float b = -(major.u * major.v + minor.u * minor.v), f = a * c - b * b;

    int width = image.width(level), height = image.height(level);
    int layer = min(max(place.layer, 0), image.depth() - 1);
    float x = clamped(place.at[0] * width - 0.5f, -0x1p20f, 0x1p20f);
    float y = clamped(place.at[1] * height - 0.5f, -0x1p20f, 0x1p20f), reach = sqrtf(a), total = 0;
    Texel sum{};
    _Pragma("nounroll") for (int row = ceilf(y - reach); row <= y + reach; row++) {
        float v = row - y, middle = x - b * v / a, half = sqrtf(fmaxf(f * (a - v * v), 0)) / a;
        int wrapped = addressed(row, height, image.addressing(1));
        _Pragma("nounroll") for (int column = ceilf(middle - half); column <= middle + half; column++) {
            float u = column - x, weight = __expf((a * u * u + 2 * b * u * v + c * v * v) * (-2 / f));
            Texel texel = image.fetch<components>(addressed(column, width, image.addressing(0)), wrapped, layer, level);
            _Pragma("unroll") for (int n = 0; n < components; n++) sum.set(n, fmaf(weight, texel[n], sum[n]));
            total += weight;
        }
    }
    _Pragma("unroll") for (int n = 0; n < components; n++) sum.set(n, sum[n] / total);
    return sum;
}

}  // namespace eddy::spirv
