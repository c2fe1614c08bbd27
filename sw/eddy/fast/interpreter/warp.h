// A warp: its registers, where each of its lanes is, and when a waiting lane may go on.
#pragma once

#include "lanes.h"

constexpr u32 DEEPEST = (1 << LEVEL_BITS) - 1;

// The least place is the deepest level and, within it, the lowest PC.
using Place = u64;
INLINE Place place_of(u32 level, u32 pc) { return Place(DEEPEST - level) << 32 | pc; }
INLINE u32 level_of(Place place) { return DEEPEST - u32(place >> 32); }

struct Group {
    Place place;
    u32 mask;
};

struct Dim3 {
    u32 axes[3];
};

struct Block {
    Dim3 position;
    u32 shared;  // Where its shared memory lies in `Machine::memory`.
    u32 accumulator_base;
    u32 first_warp, warps;  // Of its core. In a bare program, all of them.
    u32 queue, slot, shared_bytes, accumulator_bytes;
};

// Why a whole warp waits, with the two operands of its `bar` or `wspawn`.
struct Parked {
    WarpState state;  // IDLE if it does not.
    u32 rs1, rs2;
    explicit operator bool() const { return state != WarpState::IDLE; }
};

// How near passed-over lanes are to a forced turn, and whose turn it is.
struct Turns {
    u32 impatience, cost = 1, lane, left;
};

struct Descriptor {
    u32 address, stride, rows, columns, format, transposed;
};

// A live lane is either in one of `groups`, and runnable, or in one of the three waiting masks.
struct Warp {
    u32 group_count;
    Parked parked;
    Turns turns;
    u32 mask, level, pc;  // Of the lanes that issued last.
    u32 at_join, at_warp_sync, at_block_sync;
    u32 core, number, first_hart;
    u32 index;  // In its block.
    Block block;
    Group groups[LANES];        // By rising place.
    Place continuation[LANES];  // Where a waiting lane goes on.
    Words members;              // The operand of its `sync.warp`.
    Words frm, fflags;
    Words registers[2 * FLOAT_BASE + 3];  // The last three are for `on_floats`.
    // The lanes in which a register holds a double. The high half of a float is all ones.
    u32 doubles[2 * FLOAT_BASE];
    Words high_halves[FLOAT_BASE];
    Descriptor descriptors[u32(Slot::TARGET) + 1];
    Words texture_operands[2], texel[3];
    struct {
        u8 number, corners;
    } quads[raster::TILE_QUADS];
    u32 next_quad, last_quad;

    // Registers keep what they held.
    void start(const Block& in, u32 as_index, u32 lanes, u32 entry) {
        block = in, index = as_index;
        frm = fflags = {};
        group_count = at_join = at_warp_sync = at_block_sync = 0;
        parked = {};
        mask = lanes, level = 0, pc = entry;
        resume(mask, place_of(0, pc));
    }

    INLINE void write(u32 rd, const Words& value) {
        if (rd != 0) registers[rd].merge(mask, value);
        doubles[rd] &= ~mask;
    }

    INLINE void write(u32 rd, const Longs& value, bool is_double) {
        write(rd, words_of([&](u32 lane) { return u32(value[lane]); }));
        if (!is_double) return;
        Words high = words_of([&](u32 lane) { return u32(value[lane] >> 32); });
        high_halves[rd % FLOAT_BASE].merge(mask, high);
        doubles[rd] |= mask & mask_of([&](u32 lane) { return high[lane] != ~0u; });
    }

    INLINE Longs longs(u32 source) const {
        Longs whole;
        const Words &low = registers[source], &high = high_halves[source % FLOAT_BASE];
        u32 held = doubles[source];
        each_lane([&](u32 lane) {
            whole[lane] = u64(high[lane] | (has(held, lane) ? 0 : ~0u)) << 32 | low[lane];
        });
        return whole;
    }

    // An operand that the issuing lanes share: that of the highest.
    INLINE u32 scalar(u32 source) const { return registers[source][highest(mask)]; }
    INLINE Place next() const { return place_of(level, pc + 4); }

    // Makes lanes runnable. They join any that are at the same place: this is reconvergence.
    INLINE void resume(u32 lanes, Place place) {
        if (!lanes) return;
        u32 at = 0;
        while (at < group_count && groups[at].place < place) at++;
        if (at < group_count && groups[at].place == place) {
            groups[at].mask |= lanes;
            return;
        }
        Group moving{place, lanes};
        for (group_count++; at < group_count; at++) {
            Group displaced = groups[at];
            groups[at] = moving;
            moving = displaced;
        }
    }

    // Moves a group on by one instruction, where it may meet the next group.
    INLINE void advance(u32 at) {
        groups[at].place += 4;
        if (at + 1 < group_count && groups[at + 1].place == groups[at].place) {
            u32 met = groups[at + 1].mask;
            take_out(met);
            groups[at].mask |= met;
        }
    }

    // Takes lanes out of their groups.
    INLINE void take_out(u32 lanes) {
        u32 kept = 0;
        for (u32 at = 0; at < group_count; at++)
            if (u32 rest = groups[at].mask & ~lanes) groups[kept++] = {groups[at].place, rest};
        group_count = kept;
    }

    // The issuing lanes join one of the waiting masks.
    INLINE void wait(u32& reason, Place then) {
        reason |= mask;
        each_lane(
            [&](u32 lane) { continuation[lane] = has(mask, lane) ? then : continuation[lane]; });
    }

    void stop_waiting(u32 lanes) {
        at_join &= ~lanes, at_warp_sync &= ~lanes, at_block_sync &= ~lanes;
    }

    void release(u32 lanes) {
        stop_waiting(lanes);
        while (lanes) {
            Place place = continuation[lowest(lanes)];
            u32 same = lanes & mask_of([&](u32 lane) { return continuation[lane] == place; });
            resume(same, place);
            lanes &= ~same;
        }
    }

    // Every lane is judged on the state before any is released.
    void release_joins_and_warp_syncs() {
        u32 deepest = group_count ? level_of(groups[0].place) : 0, alive = live(), freed = 0;
        each_of(at_join ? waiting() : 0,
                [&](u32 lane) { deepest = max(deepest, level_of(continuation[lane])); });
        each_of(at_join,
                [&](u32 lane) { freed |= (level_of(continuation[lane]) == deepest) << lane; });
        each_of(at_warp_sync, [&](u32 lane) {
            u32 expecting = mask_of([&](u32 other) { return has(members[other], lane); });
            u32 missing = members[lane] & alive & ~(1u << lane) & ~(expecting & at_warp_sync);
            freed |= u32(!missing) << lane;
        });
        release(freed);
    }

    INLINE u32 waiting() const { return at_join | at_warp_sync | at_block_sync; }
    INLINE bool is_live() const { return group_count || waiting(); }
    INLINE bool can_issue() const { return group_count && !parked; }

    u32 live() const {
        u32 lanes = waiting();
        for (u32 at = 0; at < group_count; at++) lanes |= groups[at].mask;
        return lanes;
    }

    WarpState state() const {
        if (parked) return parked.state;
        if (group_count) return WarpState::RUNNING;
        if (!waiting()) return WarpState::IDLE;
        return waiting() == at_block_sync ? WarpState::AT_BLOCK_SYNC : WarpState::DEADLOCKED;
    }

    // The group that has a runnable lane.
    u32 group_of(u32 lane) const {
        u32 at = 0;
        while (!has(groups[at].mask, lane)) at++;
        return at;
    }
};
