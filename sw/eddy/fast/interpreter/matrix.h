// The matrix instructions. Each takes effect as it issues, so a wait never waits.
#pragma once

#include "arithmetic.h"
#include "sampler.h"
#include "state.h"
#include "sweeps.h"

constexpr u32 FORMATS = sizeof ENCODINGS / sizeof *ENCODINGS;
constexpr u64 LARGEST_TILE_BYTES = 4ull << 2 * SIDE_BITS;

INLINE u32 ceiling(u32 a, u32 b) { return (a + b - 1) / b; }
INLINE u32 row_bytes(const Descriptor& tile) {
    return ceiling(tile.columns * ENCODINGS[tile.format].bits, 8);
}
// After transposition.
INLINE u32 height(const Descriptor& tile) { return tile.transposed ? tile.columns : tile.rows; }
INLINE u32 width(const Descriptor& tile) { return tile.transposed ? tile.rows : tile.columns; }

// Judges copies of the descriptors of a command, and turns their addresses into locations.
// Each method says whether its tile may be used.
struct Judge {
    Machine& machine;
    Warp& warp;

    Descriptor operator[](Slot slot) const { return warp.descriptors[u32(slot)]; }

    bool require(bool condition, Fault kind, u32 address) {
        if (!condition) machine.fail(warp, kind, highest(warp.mask), address);
        return condition;
    }

    // An empty tile may be anywhere.
    bool within(Descriptor& tile, u32 start, u32 size, Fault kind = Fault::TILE_OUT_OF_RANGE) {
        u64 end = tile.address + u64(tile.rows - 1) * tile.stride + row_bytes(tile);
        bool inside =
            !tile.rows || !tile.columns || (start <= tile.address && end <= u64(start) + size);
        if (!require(inside, kind, tile.address)) return false;
        tile.address -= start;
        return true;
    }

    bool in_shared(Descriptor& tile) {
        if (!within(tile, SHARED_BASE, machine.launch.shared_bytes)) return false;
        tile.address += warp.block.shared;
        return true;
    }

    bool copied(Descriptor& tile) {
        return require(tile.format < FORMATS, Fault::TILE_FORMAT, tile.format) &&
               (tile.address >= SHARED_BASE ? in_shared(tile)
                                            : within(tile, MEMORY_BASE, machine.heap_bytes));
    }

    bool built(const Descriptor& tile) {
        return require(has(machine.config.format_mask, tile.format), Fault::TILE_FORMAT,
                       tile.format);
    }

    // Scales are stored as their operand is, with one for each block of K.
    bool scales(Descriptor& tile, const Descriptor& operand, bool k_runs_down) {
        if (!ENCODINGS[operand.format].scaled) return true;
        u32 rows = k_runs_down ? ceiling(operand.rows, SCALE_BLOCK) : operand.rows;
        u32 columns = k_runs_down ? operand.columns : ceiling(operand.columns, SCALE_BLOCK);
        return require(Format(tile.format) == Format::E8M0, Fault::TILE_FORMAT, tile.format) &&
               require(tile.rows == rows && tile.columns == columns, Fault::TILE_SHAPE,
                       tile.address) &&
               in_shared(tile);
    }

    bool target(Descriptor& tile, u32 m, u32 n) {
        bool fits = tile.rows == m && tile.columns == n && !tile.transposed && tile.stride >= 4 * n;
        bool aligned = (tile.address | tile.stride) % (4 * machine.config.matrix_dim) == 0;
        tile.format = u32(Format::TF32);  // Words, whatever it says.
        return require(fits, Fault::TILE_SHAPE, tile.address) &&
               require(aligned, Fault::ACCUMULATOR_MISALIGNED, tile.address) &&
               within(tile, ACCUMULATOR_BASE, machine.launch.accumulator_bytes,
                      Fault::ACCUMULATOR_OUT_OF_RANGE);
    }
};

// Writes every byte of the target: from the source where that reaches, and else zero. The two may
// overlap, so it reads everything first.
inline void copy(Machine& machine, Warp& warp) {
    Judge judge{machine, warp};
    Descriptor source = judge[Slot::A], target = judge[Slot::TARGET];
    if (!judge.copied(source) || !judge.copied(target) || !target.columns) return;
    u32 whole = row_bytes(target), part = min(row_bytes(source), whole);
    u32 rows = part ? min(source.rows, target.rows) : 0;
    for (u32 row = 0; row < rows; row++)
        __builtin_memcpy(machine.under_way + row * part,
                         machine.memory + source.address + row * source.stride, part);
    for (u32 row = 0; row < target.rows; row++) {
        u32 location = target.address + row * target.stride, copied = row < rows ? part : 0;
        __builtin_memcpy(machine.memory + location, machine.under_way + row * copied, copied);
        __builtin_memset(machine.memory + location + copied, 0, whole - copied);
        machine.cancel_reservations(location, whole);
    }
    machine.charge(target.rows * (whole + 16));
}

// What a component of a texel becomes, in the low bits.
INLINE u32 element(Format format, u32 component) {
    if (format != Format::FP16 && format != Format::BF16) return component;
    FloatFormat narrow = format == Format::FP16 ? HALF : FloatFormat{8, 7};
    return to_format(Rounding::RNE, SINGLE(component), narrow).bits;
}

// Reads A as `TexelSource` in eddy_arch/matrix.py does.
inline void copy_texels(Machine& machine, Warp& warp) {
    Judge judge{machine, warp};
    Descriptor source = judge[Slot::A], target = judge[Slot::TARGET];
    u32 handle = source.address, components = source.columns;
    bool is_handle = handle - MEMORY_BASE < machine.heap_bytes &&
                     handle % textures::DESCRIPTOR_ALIGNMENT == 0;
    if (!judge.require(is_texel_size(components), Fault::TILE_SHAPE, handle) ||
        !judge.require(is_handle, Fault::TILE_OUT_OF_RANGE, handle) ||
        !judge.require(takes_texels(target.format), Fault::TILE_FORMAT, target.format) ||
        !judge.require(target.columns % components == 0, Fault::TILE_SHAPE, target.address) ||
        !judge.in_shared(target) || !target.columns)
        return;
    textures::Sampler sampler(machine, handle);
    u32 x = sign_extend(source.stride, ORIGIN_BITS), y = i32(source.stride) >> ORIGIN_BITS;
    u32 width = target.columns / components, size = ENCODINGS[target.format].bits / 8;
    for (u32 row = 0; row < target.rows; row++) {
        u32 start = target.address + row * target.stride, location = start;
        for (u32 column = 0; column < width; column++) {
            auto [values] = sampler.fetch(x + column, y + row, source.rows, source.format);
            for (u32 n = 0; n < components; n++, location += size) {
                u32 bits = element(Format(target.format), values[n]);
                __builtin_memcpy(machine.memory + location, &bits, size);
            }
        }
        machine.cancel_reservations(start, location - start);
    }
    machine.cores[warp.core][Counter::texture_lookups] += target.rows * width;
    machine.cores[warp.core][Counter::texture_passes] += sampler.passes;
    machine.charge(u64(target.rows) * width * 64);
}

// Where a block's word lies in its core's accumulators: half of them in each bank.
INLINE u32* accumulators(Machine& machine, const Warp& warp, u32 word) {
    u32 half = machine.launch.accumulator_bytes / 8, bank = machine.accumulator_bytes / 8;
    u32 index = (word < half ? word : word - half + bank) + warp.block.accumulator_base / 8;
    return machine.cores[warp.core].accumulators + index;
}

// A or B.
struct Operand {
    const u8* memory;
    Descriptor tile, scales;
    bool is_a;
    bool integer = false;  // Both operands are.

    // The bits of an element, by its row and column after transposition.
    INLINE u32 code(const Descriptor& in, u32 row, u32 column) const {
        u32 bits = ENCODINGS[in.format].bits, along = (tile.transposed ? row : column) * bits;
        using Unaligned [[gnu::aligned(1)]] = u32;
        i32 location = in.address + (tile.transposed ? column : row) * in.stride + along / 8;
        return *(const Unaligned*)(memory + location) >> along % 8 & ~0u >> (32 - bits);
    }

    // Past `count`, the last element is repeated.
    void decode(Elements& elements, u32 row, u32 first, u32 count) const {
        const Operand own = *this;
        const Encoding format = ENCODINGS[tile.format];
        u32 codes[MAX_DIM], scale_codes[MAX_DIM];
        auto column = [&](u32 at) { return first + min(at, count - 1); };
        each_column([&](u32 at) {
            codes[at] = own.code(own.tile, row, column(at)), scale_codes[at] = SCALE_BIAS;
        });
        for (u32 at = 0; format.scaled && at < MAX_DIM; at++)
            scale_codes[at] = is_a ? code(scales, row, column(at) / SCALE_BLOCK)
                                   : code(scales, row / SCALE_BLOCK, column(at));
        auto whole = [&](u32 n) { return format.is_signed ? sign_extend(codes[n], 8) : codes[n]; };
        if (integer)
            each_column([&](u32 at) { elements.significand[at] = whole(at); });
        else if (format.integer)
            each_column([&](u32 at) { elements.set(at, whole(at)); });
        else
            each_column([&](u32 at) { elements.set(at, format, codes[at], scale_codes[at]); });
    }
};

inline bool may_multiply(Judge judge, Operand& a, Operand& b, Descriptor& c) {
    u32 m = height(a.tile), k = width(a.tile), n = width(b.tile);
    auto is_integer = [](Operand& operand) { return ENCODINGS[operand.tile.format].integer; };
    bool may_mix = judge.machine.config.mixed_products;
    return judge.built(a.tile) &&
           judge.require(0 < m && m <= MAX_ROWS && k > 0, Fault::TILE_SHAPE, a.tile.address) &&
           judge.in_shared(a.tile) && judge.scales(a.scales, a.tile, a.tile.transposed) &&
           judge.built(b.tile) &&
           judge.require(may_mix || is_integer(a) == is_integer(b), Fault::TILE_FORMAT,
                         b.tile.format) &&
           judge.require(height(b.tile) == k && n > 0, Fault::TILE_SHAPE, b.tile.address) &&
           judge.in_shared(b.tile) && judge.scales(b.scales, b.tile, !b.tile.transposed) &&
           judge.target(c, m, n);
}

// In the array's order: it holds a square of B while every row of A passes through.
inline void multiply(Machine& machine, Warp& warp, bool overwrite) {
    Judge judge{machine, warp};
    Operand a{machine.memory, judge[Slot::A], judge[Slot::A_SCALES], true};
    Operand b{machine.memory, judge[Slot::B], judge[Slot::B_SCALES], false};
    Descriptor c = judge[Slot::TARGET];
    if (!may_multiply(judge, a, b, c)) return;
    bool integer = ENCODINGS[a.tile.format].integer && ENCODINGS[b.tile.format].integer;
    a.integer = b.integer = integer;
    // Columns do not affect each other, so this takes more of them at once than the array, and
    // works on a copy of C whose rows are padded to that.
    u32 dim = machine.config.matrix_dim, padded = ceiling(c.columns, MAX_DIM) * MAX_DIM;
    u32* sums = (u32*)machine.under_way;
    auto each_sum = [&](auto action) {
        for (u32 m = 0; m < c.rows; m++)
            for (u32 n = 0; n < c.columns; n++)
                action(sums[m * padded + n],
                       *accumulators(machine, warp, (c.address + m * c.stride) / 4 + n));
    };
    each_sum([&](u32& sum, u32 accumulator) { sum = overwrite ? 0 : accumulator; });
    Elements rows[MAX_ROWS], square[MAX_DIM];
    for (u32 k = 0; k < width(a.tile); k += dim) {
        u32 depth = min(dim, width(a.tile) - k);
        for (u32 m = 0; m < c.rows; m++) a.decode(rows[m], m, k, depth);
        bool may_skip = (k || !overwrite) && k + depth < width(a.tile);
        Sweeps sweeps{machine.config, machine.cores[warp.core], c, integer, may_skip};
        sweeps.survey_a(rows);
        for (u32 n = 0; n < c.columns; n += MAX_DIM) {
            for (u32 row = 0; row < depth; row++) b.decode(square[row], k + row, n, c.columns - n);
            sweeps.survey_b(square, depth, n);
            for (u32 m = 0; m < c.rows; m++)
                multiply_row(rows[m], square, depth, integer, sums + m * padded + n);
        }
        machine.charge(c.rows * max(c.columns, MAX_DIM) * dim);
    }
    each_sum([](u32 sum, u32& accumulator) { accumulator = sum; });
}

template <MatrixOp op, u32> void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    auto describe = [&](Slot slot) {
        u32 shape = warp.scalar(decoded.sources[2]);
        auto field = [&](u32 bits) { return (shape & bits) >> __builtin_ctz(bits); };
        warp.descriptors[u32(slot)] = {warp.scalar(decoded.sources[0]),
                                       warp.scalar(decoded.sources[1]),
                                       field(SHAPE_ROWS),
                                       field(SHAPE_COLUMNS),
                                       field(SHAPE_FORMAT),
                                       field(SHAPE_TRANSPOSED)};
    };
    switch (op) {
        using enum MatrixOp;
    case SET_A: return describe(Slot::A);
    case SET_A_SCALES: return describe(Slot::A_SCALES);
    case SET_B: return describe(Slot::B);
    case SET_B_SCALES: return describe(Slot::B_SCALES);
    case COPY: return describe(Slot::TARGET), copy(machine, warp);
    case COPY_TEXELS: return describe(Slot::TARGET), copy_texels(machine, warp);
    case MULTIPLY: return describe(Slot::TARGET), multiply(machine, warp, true);
    case MULTIPLY_ADD: return describe(Slot::TARGET), multiply(machine, warp, false);
    case WAIT_COPIES:
    case WAIT_MULTIPLIES: return;
    }
}

// Lane l reads or writes the l-th accumulator from a scalar pointer.
template <AccumulatorOp op, u32>
void execute(Machine& machine, Warp& warp, const Decoded& decoded) {
    Judge judge{machine, warp};
    u32 pointer = warp.scalar(decoded.sources[0]) + decoded.immediate,
        offset = pointer - ACCUMULATOR_BASE;
    if (!judge.require(pointer % (4 * LANES) == 0, Fault::ACCUMULATOR_MISALIGNED, pointer) ||
        !judge.require(offset < machine.launch.accumulator_bytes, Fault::ACCUMULATOR_OUT_OF_RANGE,
                       pointer))
        return;
    u32* words = accumulators(machine, warp, offset / 4);
    const Words& data = warp.registers[decoded.sources[1]];
    switch (op) {
    case AccumulatorOp::LOAD:
        return warp.write(decoded.rd, words_of([&](u32 lane) { return words[lane]; }));
    case AccumulatorOp::STORE:
        return each_of(warp.mask, [&](u32 lane) { words[lane] = data[lane]; });
    }
}
