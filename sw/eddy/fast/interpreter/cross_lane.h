// Votes and shuffles. They see the active lanes only, and never wait.
#pragma once

#include "state.h"

// `ballot` has the active lanes whose `a` is odd, and `control` is the lane's rs2.
INLINE u32 compute(CrossLaneOp op, u32 mask, u32 ballot, const Words& a, i32 lane, u32 control) {
    i32 offset = control & 63, clamp = control >> 6 & 63, segment = control >> 12 & 63;
    i32 low = lane & segment, high = low | (clamp & ~segment), indexed = low | (offset & ~segment);
    // `a` of the source lane if that is valid and active, else the lane's own.
    auto take = [&](u32 source, bool valid) {
        return a[valid & (source < LANES) & has(mask, source % LANES) ? source : lane];
    };
    switch (op) {
        using enum CrossLaneOp;
    case VOTE_ALL: return ballot == mask;
    case VOTE_ANY: return ballot != 0;
    case VOTE_UNIFORM: return ballot == 0 || ballot == mask;
    case VOTE_BALLOT: return ballot;
    case SHUFFLE_UP: return take(lane - offset, lane - offset >= low);
    case SHUFFLE_DOWN: return take(lane + offset, lane + offset <= high);
    case SHUFFLE_BUTTERFLY: return take(lane ^ offset, (lane ^ offset) <= high);
    case SHUFFLE_INDEX: return take(indexed, indexed <= high);
    }
}

template <CrossLaneOp op, u32 SOURCES> void execute(Machine&, Warp& warp, const Decoded& decoded) {
    const Words& a = warp.registers[decoded.sources[0]];
    u32 ballot = warp.mask & mask_of([&](u32 lane) { return a[lane] & 1; });
    warp.write(decoded.rd, words_of([&](u32 lane) {
                   return compute(op, warp.mask, ballot, a, lane,
                                  operand<SOURCES>(warp, decoded, 1, lane));
               }));
}
