// Counts the rows that one slice of K takes in the array. No result depends on any of this.
#pragma once

#include "arithmetic.h"
#include "state.h"

struct Sweeps {
    const Config& config;
    Core& core;
    const Descriptor& target;
    bool integer, may_skip;
    bool special = false;       // A has a NaN or an infinity, and so every weight counts.
    u32 needed = 0, dense = 0;  // A bit for each of MAX_SWEEP_COLUMNS columns.

    void survey_a(const Elements* rows) {
        for (u32 m = 0; !integer && m < target.rows; m++)
            for (u32 k = 0; k < MAX_DIM; k++) special |= !__builtin_isfinite(rows[m].sketch[k]);
    }

    // Takes MAX_DIM columns from `first` on, in order.
    void survey_b(const Elements* square, u32 depth, u32 first) {
        u32 end = min(first + MAX_DIM, target.columns);
        for (u32 group = 0; group < depth; group += SPARSE_GROUP) {
            u32 counts[MAX_DIM] = {};
            for (u32 k = group; k < min(group + SPARSE_GROUP, depth); k++)
                each_column([&](u32 n) {
                    counts[n] += integer ? square[k].significand[n] != 0 : square[k].sketch[n] != 0;
                });
            for (u32 n = first; n < end; n++) {
                needed |= (special || counts[n - first] > 0) << n % MAX_SWEEP_COLUMNS;
                dense |= (special || counts[n - first] > SPARSE_GROUP / 2) << n % MAX_SWEEP_COLUMNS;
            }
        }
        if (end % MAX_SWEEP_COLUMNS && end < target.columns) return;
        for (u32 n = first - first % MAX_SWEEP_COLUMNS; n < end;) n += sweep(n);
        needed = dense = 0;
    }

    // Counts the widest sweep that can start at column `n`, and gives its width.
    u32 sweep(u32 n) {
        u32 dim = config.matrix_dim, products = integer && config.has_int8_pairs ? 2 : 1;
        u32 tiles = min(config.sweep_tiles, products << config.sparsity);
        u32 first = n % MAX_SWEEP_COLUMNS;
        auto any = [&](u64 set) { return set >> first & (1ull << tiles * dim) - 1; };
        while ((4 * n | target.address | target.stride) % (4 * dim * tiles) ||
               (tiles > products && any(dense)))
            tiles /= 2;
        bool sparse = tiles > products;
        if (config.skip_zeros && may_skip && !any(needed)) {
            core[Counter::skipped_sweeps]++;
        } else {
            core[Counter::matrix_rows] += target.rows;
            core[Counter::sparse_rows] += target.rows * sparse;
            bool paired = min(tiles * dim, target.columns - n) > dim << sparse;
            core[Counter::paired_rows] += target.rows * paired;
        }
        return tiles * dim;
    }
};
