// Joins a fragment's colour with what the tile has.
#pragma once

#include "tile_memory.h"

namespace eddy::graphics {

// The numbers are those of `Factor` and `BlendOp` in state.py.
struct Equation {
    unsigned source, target, op;
};

struct Blend {
    bool blends;
    Equation colour, alpha;
    unsigned written[4];  // The bits of the packed texel that change.
};

EDDY_INLINE float factor(unsigned which, int component, Texel source, Texel target, Texel constant) {
    if (which < 2) return which;
    if (which == 14) return component == 3 ? 1 : fminf(source[3], 1 - target[3]);
    // They come in pairs, of which the second is one minus the first.
    float values[] = {0, source[component], target[component], source[3], target[3], constant[component], constant[3]};
    return which % 2 ? 1 - values[which / 2] : values[which / 2];
}

EDDY_INLINE float combine(Equation equation, int component, Texel source, Texel target, Texel constant) {
    // A factor of zero also stops an infinity.
    auto weighed = [&](unsigned which, Texel texel) EDDY_INLINED {
        return which ? texel[component] * factor(which, component, source, target, constant) : 0;
    };
    float incoming = weighed(equation.source, source), stored = weighed(equation.target, target);
    switch (equation.op) {
    case 0: return incoming + stored;
    case 1: return incoming - stored;
    case 2: return stored - incoming;
    case 3: return fminf(source[component], target[component]);
    default: return fmaxf(source[component], target[component]);
    }
}

EDDY_INLINE Texel within_range(Format format, Texel texel) {
    if (format.is_unsigned_normalised() || format.is_signed_normalised())
        for (int n = 0; n < 4; n++) texel.set(n, clamped(texel[n], format.is_signed_normalised() ? -1 : 0, 1));
    return texel;
}

template <class Pass, class Pipeline>
EDDY_INLINE void write_colours(TileMemory<Pass>& memory, unsigned slot, const Texel* colours, const Primitive& primitive) {
    for_each_index<max_colours>([&](auto index) EDDY_INLINED {
        constexpr int n = index.value;
        constexpr Format format = Pass::format(n);
        constexpr Blend blend = Pipeline::blend(n);
        if constexpr (blend.written[0] | blend.written[1] | blend.written[2] | blend.written[3]) {
            PackedTexel stored = memory.template read<n>(slot);
            Texel colour = colours[n];
            if (blend.blends) {
                Texel source = within_range(format, colour), target = unpack(format, stored), constant;
                for (int c = 0; c < 4; c++) constant.set(c, pointer_at<const Draw>(primitive.draw)->blend_constant[c]);
                constant = within_range(format, constant);
#pragma unroll
                for (int c = 0; c < 4; c++) colour.set(c, combine(c < 3 ? blend.colour : blend.alpha, c, source, target, constant));
            }
            PackedTexel packed = pack(format, colour);
            for (int word = 0; word < 4; word++)
                packed.words[word] = (packed.words[word] & blend.written[word]) | (stored.words[word] & ~blend.written[word]);
            memory.template write<n>(slot, packed);
        }
    });
}

}  // namespace eddy::graphics
