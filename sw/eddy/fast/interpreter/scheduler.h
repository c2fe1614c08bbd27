// Runs one launch at a time: blocks go to cores as they make room, and warps issue in rotation.
#pragma once

#include "access.h"
#include "control.h"
#include "cross_lane.h"
#include "csr.h"
#include "matrix.h"
#include "raster.h"
#include "special.h"
#include "texture.h"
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

constexpr u32 MOST_CORES = 8, MOST_QUEUES = 8;

// A queue's launch, while another has its turn.
struct Waiting {
    Launch launch;
    u64 next_block;
    u32 current, mscratch[MOST_CORES];
};

struct Scheduler : Machine {
    Waiting waiting[MOST_QUEUES];
    bool may_start_blocks;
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
        fault = {}, exit_status = 0, next_block = current = issued = 0, may_start_blocks = true;
        count_threads();
        for (u32 number = 0; number < config.cores; number++) {
            Core& core = cores[number];
            core = {core.warps, core.accumulators, launch.arguments};
            Block whole{.shared = memory_bytes + number * shared_bytes, .warps = config.warps};
            for (Warp& warp : warps_of(*this, number)) warp.start(whole, 0, 0, 0), warp.turns = {};
            if (launch.bare) start(core.warps[0], whole, 0, 1, launch.entry);
        }
        dispatch();
    }

    void count_threads() {
        for (u32 thread = 0; thread < max(launch.slots ? launch.warps : 0, 1u) * LANES; thread++) {
            Dim3 place = launch.slots ? position(thread, launch.block) : Dim3{};
            for (u32 axis = 0; axis < 3; axis++)
                positions[thread / LANES * 3 + axis][thread % LANES] = place.axes[axis];
        }
    }

    // Begins a queue's launch, beside those of the other queues.
    void open(const Launch& next) {
        select(next.queue);
        launch = next, launches++, next_block = current = issued = 0;
        for (u32 core = 0; core < config.cores; core++) cores[core].mscratch = next.arguments;
        count_threads();
    }

    void select(u32 queue) {
        if (queue == launch.queue) return;
        Waiting &old = waiting[launch.queue], &next = waiting[queue];
        old = {launch, next_block, current};
        launch = next.launch, launch.queue = queue, next_block = next.next_block;
        current = next.current, issued = 0;
        for (u32 core = 0; core < config.cores; core++)
            old.mscratch[core] = cores[core].mscratch, cores[core].mscratch = next.mscratch[core];
        count_threads();
    }

    bool is_own(const Warp& warp) const { return warp.block.queue == launch.queue; }

    bool is_resident() const {
        Warps all{warps, warp_count()};
        return all.count([&](Warp& each) { return each.is_live() && is_own(each); });
    }

    bool finished() const { return next_block == launch.blocks && !is_resident(); }

    // Executes up to `limit` instructions, until none can issue or the machine is paused.
    void run(u64 limit) {
        paused = false, work = 0;
        for (u32 passed = 0; limit && passed <= warp_count();) {
            Warp& warp = warps[current];
            if (issued == QUANTUM || !warp.can_issue() || !is_own(warp)) {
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

    // Every block of a launch is the same size, so it divides a core into equal slots.
    void dispatch() {
        if (next_block == launch.blocks || !may_start_blocks) return;
        u64 used_warps[MOST_CORES] = {}, used_slots[MOST_CORES] = {}, others[MOST_CORES] = {};
        for (u32 core = 0; core < config.cores; core++)
            for (Warp& warp : warps_of(*this, core)) {
                if (!warp.is_live()) continue;
                used_warps[core] |= span(warp.block.first_warp, warp.block.warps);
                if (is_own(warp)) used_slots[core] |= span(warp.block.slot, 1);
                else others[core] |= span(warp.number, 1);
            }
        for (u32 slot = 0; slot < launch.slots; slot++)
            for (u32 core = 0; core < config.cores && next_block < launch.blocks; core++)
                if (!(used_slots[core] >> slot & 1)) fill(core, slot, used_warps[core], others[core]);
    }

    static u64 span(u32 first, u32 count) { return ~u64(0) >> (64 - count) << first; }

    static bool overlap(u32 one, u32 size, u32 other, u32 other_size) {
        return max(one, other) < min(one + size, other + other_size);
    }

    // A slot has warps of its own. Where another launch has those, it takes the first that are free.
    void fill(u32 core, u32 slot, u64& used, u64 others) {
        u32 shared = memory_bytes + core * shared_bytes + slot * launch.shared_bytes;
        u32 accumulators = slot * launch.accumulator_bytes, first = slot * launch.warps;
        for (; others; others &= others - 1) {
            const Block& b = cores[core].warps[__builtin_ctzll(others)].block;
            if (overlap(shared, launch.shared_bytes, b.shared, b.shared_bytes)) return;
            if (overlap(accumulators, launch.accumulator_bytes, b.accumulator_base, b.accumulator_bytes))
                return;
        }
        for (u32 next = 0; used & span(first, launch.warps); first = next++)
            if (next + launch.warps > config.warps) return;
        used |= span(first, launch.warps);
        Block block{position(next_block++, launch.grid), shared, accumulators, first, launch.warps,
                    launch.queue, slot, launch.shared_bytes, launch.accumulator_bytes};
        for (u32 index = 0; index < launch.warps; index++) {
            u32 threads = min(launch.threads - index * LANES, LANES);
            Warp& warp = cores[core].warps[first + index];
            start(warp, block, index, ALL_LANES >> (LANES - threads), launch.entry);
        }
    }
};
