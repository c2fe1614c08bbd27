// The control and status registers of a thread.
#pragma once

#include "state.h"

constexpr u32 FLAG_BITS = 5, FLAGS = (1 << FLAG_BITS) - 1, MODE = 7;

inline u32 live_warps(const Machine& machine, const Warp& warp) {
    u32 live = 0;
    for (u32 number = 0; number < min(machine.config.warps, 32u); number++)
        live |= u32(machine.cores[warp.core].warps[number].is_live()) << number;
    return live;
}

inline Words read_csr(Machine& machine, const Warp& warp, Csr csr) {
    Core& core = machine.cores[warp.core];
    u32 axis = u32(csr) % 4, block = warp.block.position.axes[axis % 3];
    u32 block_size = machine.launch.block.axes[axis % 3];
    const Words& thread = machine.positions[3 * warp.index + axis % 3];
    switch (csr) {
        using enum Csr;
    case THREAD_X:
    case THREAD_Y:
    case THREAD_Z: return thread;
    case BLOCK_X:
    case BLOCK_Y:
    case BLOCK_Z: return broadcast(block);
    case BLOCK_DIM_X:
    case BLOCK_DIM_Y:
    case BLOCK_DIM_Z: return broadcast(block_size);
    case GRID_DIM_X:
    case GRID_DIM_Y:
    case GRID_DIM_Z: return broadcast(machine.launch.grid.axes[axis]);
    case GLOBAL_X:
    case GLOBAL_Y:
    case GLOBAL_Z: return words_of([&](u32 lane) { return block * block_size + thread[lane]; });
    case MSCRATCH: return broadcast(core.mscratch);
    case STACK_TOP:
        return words_of([&](u32 lane) { return machine.stack_top(warp.first_hart + lane); });
    case MVENDORID:
    case MARCHID:
    case MIMPID: return {};
    case MHARTID: return words_of([&](u32 lane) { return warp.first_hart + lane; });
    case LANE_ID: return words_of([](u32 lane) { return lane; });
    case WARP_ID: return broadcast(warp.number);
    case CORE_ID: return broadcast(warp.core);
    case ACTIVE_WARPS: return broadcast(live_warps(machine, warp));
    case ACTIVE_LANES: return broadcast(warp.mask);
    case ABSENT_LANES: return broadcast(warp.live() & ~warp.mask);
    case LANES: return broadcast(::LANES);
    case WARPS: return broadcast(machine.config.warps);
    case CORES: return broadcast(machine.config.cores);
    case SHARED_BASE: return broadcast(::SHARED_BASE);
    case FFLAGS: return warp.fflags;
    case FRM: return warp.frm;
    case FCSR:
        return words_of([&](u32 lane) { return warp.frm[lane] << FLAG_BITS | warp.fflags[lane]; });
    // With no clock, a cycle is an instruction.
    case MCYCLE:
    case CYCLE:
    case TIME: return broadcast(core[Counter::instructions]);
    case MCYCLEH:
    case CYCLEH:
    case TIMEH: return broadcast(core[Counter::instructions] >> 32);
    case MINSTRET:
    case INSTRET: return broadcast(core[Counter::thread_instructions]);
    case MINSTRETH:
    case INSTRETH: return broadcast(core[Counter::thread_instructions] >> 32);
    }
}

inline void write_csr(Machine& machine, Warp& warp, Csr csr, const Words& value) {
    if (csr == Csr::MSCRATCH) machine.cores[warp.core].mscratch = value[highest(warp.mask)];
    if (csr == Csr::FFLAGS || csr == Csr::FCSR)
        warp.fflags.merge(warp.mask, words_of([&](u32 lane) { return value[lane] & FLAGS; }));
    u32 shift = csr == Csr::FCSR ? FLAG_BITS : 0;
    if (csr == Csr::FRM || csr == Csr::FCSR)
        warp.frm.merge(warp.mask, words_of([&](u32 lane) { return value[lane] >> shift & MODE; }));
}

INLINE u32 compute(CsrOp op, u32 old, u32 operand) {
    switch (op) {
    case CsrOp::WRITE: return operand;
    case CsrOp::SET: return old | operand;
    case CsrOp::CLEAR: return old & ~operand;
    }
}

template <CsrOp op, u32 SOURCES>
void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    Csr csr = Csr(decoded.csr);
    if (is_ignored(csr)) return warp.write(decoded.rd, {});
    bool writes = op == CsrOp::WRITE || decoded.sources[0] || decoded.immediate;
    if (!exists(csr) || (needs_fpu(csr) && !machine.config.fpu) || (writes && !is_writable(csr)))
        return illegal(machine, warp, decoded);
    Words old = read_csr(machine, warp, csr);
    if (writes)
        write_csr(machine, warp, csr, words_of([&](u32 lane) {
                      return compute(op, old[lane], operand<SOURCES>(warp, decoded, 0, lane));
                  }));
    warp.write(decoded.rd, old);
}
