// The texture unit's instructions.
#pragma once

#include "sampler.h"

inline Words look_up(Machine& machine, Warp& warp, const Decoded& decoded, bool fetches,
                     bool is_full) {
    Words red{};
    Core& core = machine.cores[warp.core];
    each_of(warp.mask, [&](u32 lane) {
        auto source = [&](u32 n) { return warp.registers[decoded.sources[n]][lane]; };
        auto more = [&](u32 n) { return is_full ? warp.texture_operands[n][lane] : 0; };
        textures::Sampler sampler(machine, source(0));
        auto [values] = fetches ? sampler.fetch(source(1), source(2), more(0), more(1))
                                : sampler.sample(source(1), source(2), more(0), more(1));
        red[lane] = values[0];
        for (u32 n = 0; n < 3; n++) warp.texel[n][lane] = values[n + 1];
        core[Counter::texture_lookups]++;
        core[Counter::texture_passes] += sampler.passes;
    });
    return red;
}

template <TextureOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    Words result{};
    switch (op) {
        using enum TextureOp;
    case SAMPLE: result = look_up(machine, warp, decoded, false, false); break;
    case SAMPLE_FULL: result = look_up(machine, warp, decoded, false, true); break;
    case FETCH: result = look_up(machine, warp, decoded, true, false); break;
    case FETCH_FULL: result = look_up(machine, warp, decoded, true, true); break;
    case SET:
        for (u32 n = 0; n < 2; n++)
            warp.texture_operands[n].merge(warp.mask, warp.registers[decoded.sources[n]]);
        break;
    case GREEN: result = warp.texel[0]; break;
    case BLUE: result = warp.texel[1]; break;
    case ALPHA: result = warp.texel[2]; break;
    }
    warp.write(decoded.rd, result);
}
