// Combines the values of a formula over some axes. See grid.h.
//
// The terms of one result are `rows` of `length`. A *team* of neighbouring lanes takes some of the
// rows, and some of the terms in each. The grid's last two offsets say where a thread starts.
// The host defines NAME, COMBINE, TEAM, RANK, ROW_RANK, and AT_ONCE: the terms whose loads overlap.
#include "butterfly.h"
#include "grid.h"

__global__ void NAME(ELEMENT_PARAMETERS, Value identity, Grid<RANK, CURSORS + 2> grid,
                     Grid<ROW_RANK, CURSORS> rows, int row_hop, int length, int hop,
                     Offsets<CURSORS> step) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (thread >= grid.size) return;

    auto start = grid[thread];
    Element result{ELEMENT_ARGUMENTS};
    result.seek(start.of);
    Value total = identity;
#pragma nounroll
    for (unsigned row = start.of[CURSORS]; row < rows.size; row += row_hop) {
        Element term = result;
        term.seek(rows[row].of);
        int i = start.of[CURSORS + 1];
#pragma nounroll
        for (; AT_ONCE > 1 && i < length - (AT_ONCE - 1) * hop; i += AT_ONCE * hop) {
            Value values[AT_ONCE];
#pragma unroll
            for (Value& value : values) value = term.value(), term.step(step.of);
#pragma unroll
            for (Value value : values) total = np::COMBINE(total, value);
        }
#pragma nounroll
        for (; i < length; i += hop, term.step(step.of)) total = np::COMBINE(total, term.value());
    }
    total = butterfly<TEAM>(total, [](Value a, Value b) { return np::COMBINE(a, b); });
    if (thread % TEAM == 0) result.store(total);
}
