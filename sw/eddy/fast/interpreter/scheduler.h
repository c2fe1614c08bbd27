// Runs one launch: blocks go to cores as they make room, and warps issue in rotation.
#pragma once

#include "access.h"
#include "control.h"
#include "cross_lane.h"
#include "csr.h"
#include "matrix.h"
#include "special.h"
// Written by tables.py. It names the operations of the files above.
#include "decoder.h"

constexpr u32 REMEMBERED_WORDS = 1 << 16;

// Counts a selection, and says whether it starts a forced turn.
INLINE bool starts_turn(Warp& warp) {
    Turns& turns = warp.turns;
    u32 cost = turns.cost;
    turns.cost = 1;
    if (warp.group_count < 2) {
        turns.impatience = turns.left = 0;
    } else if (turns.left) {
        bool together = false;
        for (u32 at = 0; at < warp.group_count; at++)
            together |= !(warp.mask & ~warp.groups[at].mask);
        turns.left = together ? turns.left - 1 : 0;
    } else if ((turns.impatience += cost) >= PATIENCE) {
        u32 passed_over = warp.live() & ~warp.waiting() & ~warp.groups[0].mask;
        do turns.lane = (turns.lane + 1) % LANES;
        while (!has(passed_over, turns.lane));
        turns.impatience = 0, turns.left = TURN;
        return true;
    }
    return false;
}

struct Scheduler : Machine {
    u64 next_block;
    u32 current, issued;  // The warp whose quantum it is, and how much of that it has used.

    // As in the instruction cache, a store to code takes effect by the next launch.
    u32 launches;
    struct {
        u32 launch, pc;
        Decoded decoded;
    } code[REMEMBERED_WORDS];

    // Ends whatever ran before.
    void begin(const Launch& next) {
        launch = next, launches++;
        fault = {}, exit_status = 0, next_block = current = issued = 0;
        for (u32 thread = 0; thread < max(launch.slots ? launch.warps : 0, 1u) * LANES; thread++) {
            Dim3 place = launch.slots ? position(thread, launch.block) : Dim3{};
            for (u32 axis = 0; axis < 3; axis++)
                positions[thread / LANES * 3 + axis][thread % LANES] = place.axes[axis];
        }
        for (u32 number = 0; number < config.cores; number++) {
            Core& core = cores[number];
            core = {core.warps, core.accumulators, launch.arguments};
            Block whole{.shared = memory_bytes + number * shared_bytes, .warps = config.warps};
            for (Warp& warp : warps_of(*this, number)) warp.start(whole, 0, 0, 0), warp.turns = {};
            if (launch.bare) start(core.warps[0], whole, 0, 1, launch.entry);
        }
        dispatch();
    }

    bool finished() const {
        Warps all{warps, warp_count()};
        return next_block == launch.blocks && !all.count([](Warp& each) { return each.is_live(); });
    }

    // Executes up to `limit` instructions, until none can issue or the machine is paused.
    void run(u64 limit) {
        paused = false, work = 0;
        for (u32 passed = 0; limit && passed <= warp_count();) {
            Warp& warp = warps[current];
            if (issued == QUANTUM || !warp.can_issue()) {
                current = current + 1 == warp_count() ? 0 : current + 1;
                issued = 0, passed++;
                continue;
            }
            Core& core = cores[warp.core];
            u32 allowed = min<u64>(QUANTUM - issued, limit), done = 0;
            do step(core, warp);
            while (++done < allowed && !paused && warp.can_issue());
            issued += done, limit -= done, passed = 0;
            if (paused) return;
        }
    }

    INLINE const Decoded& fetch(u32 pc) {
        auto& entry = code[pc / 4 % REMEMBERED_WORDS];
        if (entry.launch != launches || entry.pc != pc) [[unlikely]]
            entry = {launches, pc,
                     decode(config, load(memory, (pc - MEMORY_BASE) % memory_bytes & ~3u, 4))};
        return entry.decoded;
    }

    INLINE void step(Core& core, Warp& warp) {
        u32 at = warp.turns.left ? warp.group_of(warp.turns.lane) : 0;
        auto [place, mask] = warp.groups[at];
        warp.mask = mask, warp.level = level_of(place), warp.pc = u32(place);
        core[Counter::instructions]++;
        core[Counter::thread_instructions] += __builtin_popcount(mask);
        const Decoded& decoded = fetch(u32(place));
        if (!decoded.is_control) {
            decoded.execute(*this, warp, decoded);
            if (!faulted() || fault.kind == Fault::STACK_OVERFLOW) warp.advance(at);
            return;
        }
        warp.take_out(mask);
        decoded.execute(*this, warp, decoded);
        if (faulted()) {
            warp.resume(mask, place);
        } else {
            if (warp.at_join | warp.at_warp_sync) warp.release_joins_and_warp_syncs();
            if (!warp.can_issue()) release_barriers(*this, warp);
        }
        core[Counter::turns] += starts_turn(warp);
        if (!warp.is_live()) dispatch();
    }

    // Every block is the same size, so a core divides into equal slots.
    void dispatch() {
        for (u32 slot = 0; slot < launch.slots; slot++)
            for (u32 core = 0; core < config.cores && next_block < launch.blocks; core++)
                fill(core, slot);
    }

    INLINE void fill(u32 core, u32 slot) {
        Warps own{cores[core].warps + slot * launch.warps, launch.warps};
        if (!own.all_live([](Warp&) { return false; })) return;
        u32 shared = memory_bytes + core * shared_bytes + slot * launch.shared_bytes;
        Block block{position(next_block++, launch.grid), shared, slot * launch.accumulator_bytes,
                    slot * launch.warps, launch.warps};
        for (u32 index = 0; index < launch.warps; index++) {
            u32 threads = min(launch.threads - index * LANES, LANES);
            start(own.first[index], block, index, ALL_LANES >> (LANES - threads), launch.entry);
        }
    }
};
