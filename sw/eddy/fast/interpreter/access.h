// Loads, stores and atomics. Every lane's pointer is checked before any lane takes effect.
#pragma once

#include "doubles.h"

// What the register of a load gets, from the bytes that were read. For the others: what memory
// gets, from what it held and from rs2.
template <class Bits = u32, class Signed = i32>
INLINE Bits compute(MemoryOp op, Bits old, Bits data) {
    switch (op) {
        using enum MemoryOp;
    case LB: return sign_extend(old, 8);
    case LH: return sign_extend(old, 16);
    case FLH: return HALF_BOX | old;
    case LW:
    case LBU:
    case LHU:
    case LR: return old;
    case SB:
    case SH:
    case SW:
    case SC:
    case SWAP:
    case CAS: return data;
    case ADD: return old + data;
    case XOR: return old ^ data;
    case AND: return old & data;
    case OR: return old | data;
    case MIN: return min<Signed>(old, data);
    case MAX: return max<Signed>(old, data);
    case MINU: return min(old, data);
    case MAXU: return max(old, data);
    case FADD: {
        if (sizeof old == 8) return fused_doubles(Rounding::RNE, old, DOUBLE_ONE, data).bits;
        float total = as_float(old) + as_float(data);
        return total == total ? as_bits(total) : SINGLE.nan();
    }
    }
}

constexpr u32 NOWHERE = ~0u;

// Where a pointer leads. See `eddy_arch.memory_map`.
INLINE u32 locate(const Machine& machine, const Warp& warp, u32 pointer, bool reaches_io) {
    u32 heap = pointer - MEMORY_BASE, shared = pointer - SHARED_BASE, stack = machine.stack_bytes;
    // The lane's bits move below the word's, so one word of every lane of a warp lies in a row.
    u32 lane = (shared >> __builtin_ctz(stack)) % LANES, word = (shared & (stack - 1)) / 4;
    u32 in_stack = (shared & -(LANES * stack)) + (word * LANES + lane) * 4 + shared % 4;

    u32 location =
        reaches_io & (pointer - IO_BASE < IO_END - IO_BASE) ? machine.io + pointer : NOWHERE;
    location = ~shared < machine.memory_bytes - machine.heap_bytes ? machine.memory_bytes + in_stack
                                                                   : location;
    location = shared < machine.launch.shared_bytes ? warp.block.shared + shared : location;
    return heap < machine.heap_bytes ? heap : location;
}

// Says whether all active lanes have a location. The others get zero.
INLINE bool locate_all(Machine& machine, Warp& warp, const Decoded& decoded, MemoryOp op,
                       Words& locations, u32 size) {
    const Words& base = warp.registers[decoded.sources[0]];
    bool reaches_io = machine.launch.bare && !is_atomic(op) && size <= 4;
    u32 mask = warp.mask, bad = mask & mask_of([&](u32 lane) {
                                    u32 pointer = base[lane] + decoded.immediate;
                                    u32 location = locate(machine, warp, pointer, reaches_io);
                                    locations[lane] = has(mask, lane) ? location : 0;
                                    bool apart = is_atomic(op) && size > 4 &&
                                                 machine.is_in_stack(location);
                                    return (location == NOWHERE) | (pointer % size != 0) | apart;
                                });
    if (!bad) return true;
    u32 pointer = base[lowest(bad)] + decoded.immediate;
    Fault kind = pointer % size           ? Fault::MISALIGNED_ACCESS
                 : pointer >= SHARED_BASE ? Fault::SHARED_OUT_OF_RANGE
                                          : Fault::OUT_OF_RANGE;
    machine.fail(warp, kind, lowest(bad), pointer);
    return false;
}

INLINE u32 load(const u8* memory, u32 location, u32 size) {
    const u8* at = memory + i32(location);
    return size == 4 ? *(const u32*)at : size == 2 ? *(const u16*)at : *at;
}

[[gnu::cold]] inline void output(Machine& machine, u32 address, u32 value) {
    if (address == EXIT_STATUS) machine.exit_status |= value;
    if (CONSOLE_BASE <= address && address < CONSOLE_END) {
        machine.console[machine.printed++] = (address - CONSOLE_BASE) << 8 | u8(value);
        machine.paused = true;
    }
}

INLINE void store(Machine& machine, u32 location, u32 size, u32 value) {
    if (location >= machine.io)
        return output(machine, location - machine.io, value & ~0u >> (32 - 8 * size));
    __builtin_memcpy(machine.memory + location, &value, size);
    machine.cancel_reservations(location, size);
}

INLINE u32 atomic(Machine& machine, MemoryOp op, u32 hart, u32 location, u32 data, u32 expected) {
    u32 old = load(machine.memory, location, 4), word = 1 + location / 4;
    if (op == MemoryOp::LR) {
        machine.reservations += !machine.reserved[hart];
        machine.reserved[hart] = word;
    } else if (op == MemoryOp::SC) {
        bool held = machine.reserved[hart] == word;
        machine.cancel(hart);
        if (held) store(machine, location, 4, data);
        return !held;
    } else {
        // A compare-and-swap that fails writes back what it read, which ends reservations too.
        store(machine, location, 4,
              op != MemoryOp::CAS || old == expected ? compute(op, old, data) : old);
    }
    return old;
}

template <MemoryOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    machine.cores[warp.core][Counter::memory_instructions]++;
    const Words &data = warp.registers[decoded.sources[1]],
                &expected = warp.registers[decoded.sources[2]];
    Words locations, old{};
    if (!locate_all(machine, warp, decoded, op, locations, size_of(op))) return;
    if (is_store(op))
        return each_of(warp.mask,
                       [&](u32 lane) { store(machine, locations[lane], size_of(op), data[lane]); });
    if (is_atomic(op)) {
        each_of(warp.mask, [&](u32 lane) {
            old[lane] = atomic(machine, op, warp.first_hart + lane, locations[lane], data[lane],
                               expected[lane]);
        });
        if (decoded.rd) warp.turns.cost = ATOMIC_IMPATIENCE;
    } else {
        const u8* memory = machine.memory;
        old = words_of(
            [&](u32 lane) { return compute(op, load(memory, locations[lane], size_of(op)), 0u); });
    }
    warp.write(decoded.rd, old);
}

// An access of 64 bits. A stack has the two words of a lane apart.
template <MemoryOp op, u32>
void execute_long(Machine& machine, Warp& warp, const Decoded& decoded) {
    machine.cores[warp.core][Counter::memory_instructions]++;
    Words lows;
    if (!locate_all(machine, warp, decoded, op, lows, 8)) return;
    Longs data = warp.longs(decoded.sources[1]), expected = warp.longs(decoded.sources[2]), old{};
    each_of(warp.mask, [&](u32 lane) {
        u32 low = lows[lane], high = low + (machine.is_in_stack(low) ? 4 * LANES : 4);
        u64 found = old[lane] =
            u64(load(machine.memory, high, 4)) << 32 | load(machine.memory, low, 4);
        if (op == MemoryOp::LW) return;
        bool swaps = op != MemoryOp::CAS || found == expected[lane];
        u64 value = swaps ? compute<u64, i64>(op, found, data[lane]) : found;
        store(machine, low, 4, value), store(machine, high, 4, value >> 32);
    });
    if (is_store(op)) return;
    if (is_atomic(op)) warp.turns.cost = ATOMIC_IMPATIENCE;
    warp.write(decoded.rd, old, true);
}
