// One lookup in a texture. Any descriptor and any operands have a result, and none is a fault.
#pragma once

#include "filtering.h"

namespace textures {

constexpr i32 BORDER = -1;

// The two texels of an axis, and the weight of the second.
struct Span {
    i32 first, second;
    u32 weight;
};

// What a lookup reads of one level.
struct Footprint {
    u32 level;
    Span x, y, z;
};

struct Components {
    u32 values[4];
};

// A float times 2^point, rounded down. A NaN is 0, and a large one keeps its low bits.
INLINE i32 fixed(u32 bits, i32 point) {
    if (is_nan(bits)) return 0;
    i32 exponent = bits >> 23 & 0xFF, left = max(exponent, 1) - 150 + point;
    u64 significand = (bits & 0x7FFFFF) | (exponent != 0) << 23;
    u32 right = min(max(-left, 0), 31);
    u64 whole = significand << min(max(left, 0), 31) >> right;
    i32 size = whole % (1 << COORDINATE_BITS) | (whole >> COORDINATE_BITS != 0) << COORDINATE_BITS;
    return bits & SIGN ? -size - (significand % (1ull << right) != 0) : size;
}

INLINE Span span(u32 bits, i32 side, Addressing addressing, bool normalised, bool linear) {
    constexpr i32 ONE = 1 << NORMALISED_BITS;
    bool wraps = normalised && addressing == Addressing::WRAP;
    i64 position = fixed(bits, normalised ? NORMALISED_BITS : POSITION_BITS);
    if (normalised) {
        i64 share = position + 1;
        if (addressing == Addressing::MIRROR && share & ONE) share = ~share;
        if (wraps || addressing == Addressing::MIRROR) share &= ONE - 1;
        position = share * u16(side) >> (NORMALISED_BITS - POSITION_BITS);
    }
    if (linear) position -= (1 << (POSITION_BITS - 1)) - 1;
    i32 first = position >> POSITION_BITS;
    u32 weight = linear ? position >> 1 & ((1 << WEIGHT_BITS) - 1) : 0;
    auto inside = [&](i32 index) {
        if (0 <= index && index < side) return index;
        return addressing == Addressing::BORDER ? BORDER : (index < 0) == wraps ? side - 1 : 0;
    };
    return {inside(first), inside(first + (weight != 0)), weight};
}

INLINE Span only(i32 index) { return {index, index}; }
INLINE i32 level_side(u32 side, u32 level) { return max(1u, side >> level); }

// The texture whose descriptor is at `handle`. `passes` counts its reads of four words.
class Sampler {
  public:
    u32 passes = 0;

    INLINE Sampler(const Machine& machine, u32 handle)
        : memory(machine.memory), words(machine.memory_bytes - 4) {
        u32 start = handle & -DESCRIPTOR_ALIGNMENT & words;
        __builtin_memcpy(&texture, memory + start, DESCRIPTOR_BYTES);
        border = start + DESCRIPTOR_BYTES;
        bool known = texture.encoding < sizeof TRAITS / sizeof *TRAITS;
        encoding = known ? Encoding(texture.encoding) : Encoding::UINT32;
        traits = TRAITS[u32(encoding)];
        texel_bytes = traits.bits / 8 << min<u32>(texture.log_channels, 2);
    }

    Components sample(u32 s, u32 t, u32 r, u32 detail_bits) {
        constexpr i32 LIMIT = 1 << DETAIL_BITS;
        i32 detail = min(max(fixed(detail_bits, WEIGHT_BITS), -LIMIT), LIMIT - 1);
        detail += sign_extend(texture.bias, DETAIL_BITS + 1);
        detail = min<i32>(max<i32>(detail, texture.least_detail), texture.most_detail);
        bool filters = !traits.is_integer;
        bool linear = filters && (detail ? texture.minify_linear : texture.magnify_linear);
        detail = min<i32>(detail, texture.last_level << WEIGHT_BITS);
        if (!filters || !texture.levels_linear)
            detail = (detail + (1 << (WEIGHT_BITS - 1)) - 1) & -(1 << WEIGHT_BITS);
        u32 level = detail >> WEIGHT_BITS, weight = detail % (1 << WEIGHT_BITS);
        Footprint near = footprint(level, s, t, r, linear);
        return components(near, weight ? footprint(level + 1, s, t, r, linear) : near, weight);
    }

    Components fetch(u32 x, u32 y, u32 z, u32 level) {
        Footprint at{0, only(BORDER), only(BORDER), only(BORDER)};
        if (level <= texture.last_level && x < u32(level_side(texture.width, level)) &&
            y < u32(level_side(texture.height, level)) && z < u32(depth(level)))
            at = {level, only(x), only(y), only(z)};
        return components(at, at, 0);
    }

  private:
    const u8* memory;
    u32 words;  // The bits of an address that choose a word.
    u32 border, texel_bytes;
    Descriptor texture;
    Encoding encoding;
    Traits traits;

    INLINE bool is(Shape shape) const { return Shape(texture.axes) == shape; }
    INLINE i32 depth(u32 level) const {
        return level_side(texture.depth, is(Shape::VOLUME) ? level : 0);
    }

    Footprint footprint(u32 level, u32 s, u32 t, u32 r, bool linear) const {
        auto axis = [&](u32 bits, i32 side, u32 addressing) {
            return span(bits, side, Addressing(addressing), texture.normalised, linear);
        };
        return {level, axis(s, level_side(texture.width, level), texture.addressing_x),
                is(Shape::LINE) ? only(0)
                                : axis(t, level_side(texture.height, level), texture.addressing_y),
                is(Shape::VOLUME) ? axis(r, depth(level), texture.addressing_z)
                                  : only(min(max<i32>(r, 0), depth(level) - 1))};
    }

    Components components(const Footprint& near, const Footprint& far, u32 weight) {
        u32 values[8] = {}, in_word = 32 / traits.bits, count = max(texel_bytes / 4, 1u);
        values[u32(Source::ONE)] = as_bits(1.f), values[u32(Source::INTEGER_ONE)] = 1;
        passes += count * (1 + !!near.z.weight + (weight ? 1 + !!far.z.weight : 0));
        for (u32 channel = 0; channel < count * in_word; channel++) {
            if (traits.is_integer) {
                u32 bits = code(near.level, near.x.first, near.y.first, near.z.first, channel);
                values[channel] = traits.is_signed ? sign_extend(bits, traits.bits) : bits;
                continue;
            }
            Number number = filtered(near, channel);
            if (weight) number = blend(number, filtered(far, channel), weight);
            values[channel] = encode(encoding, number);
        }
        return {values[texture.red], values[texture.green], values[texture.blue],
                values[texture.alpha]};
    }

    INLINE static Number along(Span span, auto number_at) {
        Number first = number_at(span.first);
        return span.weight ? blend(first, number_at(span.second), span.weight) : first;
    }

    Number filtered(const Footprint& at, u32 channel) const {
        return along(at.z, [&](i32 z) {
            return along(at.y, [&](i32 y) {
                return along(at.x, [&](i32 x) {
                    return decode(encoding, code(at.level, x, y, z, channel), channel);
                });
            });
        });
    }

    INLINE u32 code(u32 level, i32 x, i32 y, i32 z, u32 channel) const {
        u32 column = 2 * (level_side(texture.width, 0) - level_side(texture.width, level)) + level;
        u32 address = texture.address + z * texture.slice_pitch + y * texture.row_pitch;
        address = (x | y | z) < 0 ? border : address + (column + x) * texel_bytes;
        u32 low = channel * traits.bits;
        u32 data = *(const u32*)(memory + ((address + low / 32 * 4) & words)) >> address % 4 * 8;
        return data >> low % 32 & ~0u >> (32 - traits.bits);
    }
};

}  // namespace textures
