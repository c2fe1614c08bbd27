// Branches, jumps and the SIMT instructions, and the barriers at which warps wait for each other.
//
// Each instruction is given the warp with the issuing lanes taken out, and puts them where they go
// next. After a fault, `scheduler.h` puts them back.
#pragma once

#include "state.h"

constexpr u32 ACROSS_CORES = 1u << 31;  // In the number of a `bar`.

INLINE bool check_target(Machine& machine, Warp& warp, u32 mask, u32 target) {
    if (target % 4 == 0 && target - MEMORY_BASE < machine.memory_bytes) return true;
    machine.fail(warp, Fault::BAD_JUMP, lowest(mask), target);
    return false;
}

INLINE void branch(Machine& machine, Warp& warp, const Decoded& decoded, auto condition) {
    u32 taken = warp.mask & mask_of(condition), target = warp.pc + decoded.immediate;
    if (taken) {
        if (!check_target(machine, warp, taken, target)) return;
        warp.resume(taken, place_of(warp.level, target));
        machine.cores[warp.core][Counter::divergences] += taken != warp.mask;
    }
    warp.resume(warp.mask & ~taken, warp.next());
}

INLINE void jump(Machine& machine, Warp& warp, const Decoded& decoded, const Words& targets) {
    u32 level = warp.level, count = 0, masks[LANES];
    if (is_link(decoded.rd))
        level += level < CALL_LEVELS;
    else if (decoded.rd == 0 && is_link(decoded.sources[0]))
        level -= 0 < level && level < CALL_LEVELS;
    warp.write(decoded.rd, broadcast(warp.pc + 4));  // Even if a target is bad.
    for (u32 rest = warp.mask; rest; rest &= ~masks[count++]) {
        u32 target = targets[lowest(rest)];
        masks[count] = rest & mask_of([&](u32 lane) { return targets[lane] == target; });
        if (!check_target(machine, warp, masks[count], target)) return;
    }
    for (u32 n = 0; n < count; n++)
        warp.resume(masks[n], place_of(level, targets[lowest(masks[n])]));
    machine.cores[warp.core][Counter::divergences] += count > 1;
}

// The lanes of `mask` go on instead of the issuing ones.
inline void replace(const Machine& machine, Warp& warp, u32 mask) {
    mask &= ALL_LANES;
    u32 dropped = machine.launch.bare && !mask ? ALL_LANES : mask;
    warp.take_out(dropped), warp.stop_waiting(dropped);
    warp.resume(mask, warp.next());
}

template <ControlOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    const Words &a = warp.registers[decoded.sources[0]], &b = warp.registers[decoded.sources[1]];
    u32 rs1 = warp.scalar(decoded.sources[0]), rs2 = warp.scalar(decoded.sources[1]);
    auto branch_if = [&](auto condition) { branch(machine, warp, decoded, condition); };
    switch (op) {
        using enum ControlOp;
    case BEQ: return branch_if([&](u32 lane) { return a[lane] == b[lane]; });
    case BNE: return branch_if([&](u32 lane) { return a[lane] != b[lane]; });
    case BLT: return branch_if([&](u32 lane) { return i32(a[lane]) < i32(b[lane]); });
    case BGE: return branch_if([&](u32 lane) { return i32(a[lane]) >= i32(b[lane]); });
    case BLTU: return branch_if([&](u32 lane) { return a[lane] < b[lane]; });
    case BGEU: return branch_if([&](u32 lane) { return a[lane] >= b[lane]; });
    case JAL: return jump(machine, warp, decoded, broadcast(warp.pc + decoded.immediate));
    case JALR:
        return jump(machine, warp, decoded,
                    words_of([&](u32 lane) { return (a[lane] + decoded.immediate) & ~1u; }));
    case TRAP: return machine.fail(warp, Fault::TRAP, lowest(warp.mask));
    case TMC: return replace(machine, warp, rs1);
    case PRED:
    case PRED_NOT: {
        u32 kept = warp.mask & mask_of([&](u32 lane) { return (a[lane] & 1) == (op == PRED); });
        return replace(machine, warp, kept ? kept : rs2);
    }
    case SPLIT:
        warp.write(decoded.rd, broadcast(warp.level));
        return warp.resume(warp.mask, place_of(min(warp.level + 1, DEEPEST), warp.pc + 4));
    case JOIN: return warp.wait(warp.at_join, place_of(rs1 & DEEPEST, warp.pc + 4));
    case SYNC_WARP:
        warp.members.merge(warp.mask, a);
        return warp.wait(warp.at_warp_sync, warp.next());
    case SYNC_BLOCK: return warp.wait(warp.at_block_sync, warp.next());
    case BAR:
        rs1 &= ACROSS_CORES | ((1 << BARRIER_ID_BITS) - 1);
        if (rs2 > 1) warp.parked = {WarpState::AT_BAR, rs1, rs2};
        return warp.resume(warp.mask, warp.next());
    case WSPAWN:
        if (!machine.launch.bare) return illegal(machine, warp, decoded);
        if (rs1 > 1 && !check_target(machine, warp, warp.mask, rs2)) return;
        warp.parked = {WarpState::AT_WSPAWN, rs1, rs2};
        return warp.resume(warp.mask, warp.next());
    }
}

// Some warps that lie side by side.
struct Warps {
    Warp* first;
    u32 size;

    Warp* begin() const { return first; }
    Warp* end() const { return first + size; }

    u32 count(auto condition) const {
        u32 found = 0;
        for (Warp& warp : *this) found += condition(warp);
        return found;
    }

    bool all_live(auto condition) const {
        for (Warp* warp = end(); warp-- != first;)  // The last is the likeliest to be late.
            if (warp->is_live() && !condition(*warp)) return false;
        return true;
    }
};

inline Warps warps_of(const Machine& machine, u32 core) {
    return {machine.cores[core].warps, machine.config.warps};
}

inline bool is_at_bar(const Warp& warp, u32 barrier) {
    return warp.parked.state == WarpState::AT_BAR && warp.parked.rs1 == barrier;
}

inline void release_bar(Warps warps, u32 barrier, u32 count) {
    if (warps.count([&](Warp& each) { return is_at_bar(each, barrier); }) < count) return;
    for (Warp& each : warps)
        if (is_at_bar(each, barrier)) each.parked = {};
}

inline void release_cores(Machine& machine, u32 barrier, u32 count) {
    auto waits = [&](Warp& each) { return is_at_bar(each, barrier); };
    u32 arrived = 0;
    for (u32 core = 0; core < machine.config.cores; core++)
        arrived |= (warps_of(machine, core).count(waits) && warps_of(machine, core).all_live(waits))
                   << core;
    if (u32(__builtin_popcount(arrived)) >= count)
        each_of(arrived, [&](u32 core) { release_bar(warps_of(machine, core), barrier, 0); });
}

inline void spawn(Machine& machine, Warp& spawner, u32 count, u32 pc) {
    spawner.parked = {};
    for (Warp& each : warps_of(machine, spawner.core))
        if (0 < each.number && each.number < count && &each != &spawner)
            machine.start(each, each.block, 0, 1, pc);
}

// Lets go whoever waited for `warp`, which has just begun to wait, or ended.
inline void release_barriers(Machine& machine, Warp& warp) {
    Warps core = warps_of(machine, warp.core),
          block{core.first + warp.block.first_warp, warp.block.warps};
    if (block.all_live([](Warp& each) { return each.state() == WarpState::AT_BLOCK_SYNC; }))
        for (Warp& each : block) each.release(each.at_block_sync);
    if (warp.parked.state == WarpState::AT_BAR && !(warp.parked.rs1 & ACROSS_CORES))
        release_bar(core, warp.parked.rs1, warp.parked.rs2);

    Warp* last = core.end() - 1;
    while (last != core.first && !last->is_live()) last--;
    auto [state, rs1, rs2] = last->parked;
    if (state == WarpState::AT_BAR && rs1 & ACROSS_CORES) release_cores(machine, rs1, rs2);
    if (state == WarpState::AT_WSPAWN && core.all_live([&](Warp& each) { return &each == last; }))
        spawn(machine, *last, rs1, rs2);
}
