// Attention for one new token of each sequence, over a cache of keys and values.
//
// attention.cu gives a thread to each query, and here there are too few of those. So a block is one
// warp whose lanes share the keys. Its QUERIES are heads that have the same keys and values, which
// stream through the array as weights, KEYS at a time.
#include "attention_softmax.h"
#include "butterfly.h"

constexpr int EACH = KEYS / warpSize;  // The keys of a lane in one step.

// Takes in a query's scores for `count` keys. Gives the factor that its earlier outputs need.
EDDY_INLINE float weigh(Softmax& softmax, Sums row, const MASK_TYPE* mask, int count,
                        half* weights) {
    float scores[EACH], old = softmax.reference, top = old;
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        int key = i * warpSize + threadIdx.x;
        scores[i] = row.load(0, i * warpSize);
        if (MASKED) scores[i] = fmaf(scores[i], softmax.scale, bias(mask[min(key, count - 1)]));
        scores[i] = kept(scores[i], key < count, -INFINITY);
        top = fmaxf(top, scores[i]);
    }
    softmax.reference = butterfly<warpSize>(top, [](float a, float b) { return fmaxf(a, b); });
    float factor = softmax.weight(old);
    softmax.total *= factor;  // Each lane has the total of its own keys.
#pragma unroll
    for (int i = 0; i < EACH; i++)
        softmax.total += float(weights[i * warpSize + threadIdx.x] = softmax.weight(scores[i]));
    return factor;
}

// A block for each (head of keys, slice of its queries).
__global__ void attention_decoding(OPERAND_PARAMETERS, EPILOGUE_PARAMETERS) {
    __shared__ __align__(32) TYPE q_buffer[QUERIES][HEAD], k_buffer[KEYS][HEAD];
    __shared__ __align__(32) TYPE v_buffer[KEYS][VALUES];
    __shared__ __align__(32) half weights[QUERIES][KEYS];
    __accumulator__ float all_scores[QUERIES][KEYS], all_outputs[QUERIES][VALUE_COLUMNS];

    int top = blockIdx.y * QUERIES;
    Head head = find_head(blockIdx.x, sides, q, k, v, mask, lengths, scale);
    int end = head.keys_seen_by(0);
    auto fetch = [&](auto& buffer, const TYPE* all, int pitch, int first) {
        auto target = eddy::tile(buffer).part(0, 0, end - first, sizeof *buffer / sizeof(TYPE));
        eddy::copy_async(target, eddy::tile(all + first * pitch, KEYS, target.columns(), pitch));
    };
    auto queries = eddy::tile(head.q + top * sides.q.row, QUERIES, HEAD, sides.q.row);
    eddy::copy_async(eddy::tile(q_buffer), queries);
    fetch(k_buffer, head.k, sides.k.row, 0);

    Sums scores = eddy::accumulators(all_scores), outputs = eddy::accumulators(all_outputs);
    Softmax softmax[QUERIES];
#pragma unroll
    for (Softmax& each : softmax) each.scale = scale;
#pragma nounroll
    for (int first = 0; first < end; first += KEYS) {
        int count = min(KEYS, end - first);
        eddy::wait_copies();
        eddy::multiply(scores.part(0, 0, QUERIES, count), eddy::tile(q_buffer),
                       eddy::tile(k_buffer).part(0, 0, count, HEAD).t());
        eddy::wait_multiplies(1);  // The last step's values have been added.
        fetch(v_buffer, head.v, sides.v.row, first);
        eddy::wait_multiplies();
        fetch(k_buffer, head.k, sides.k.row, first + KEYS);

#pragma unroll
        for (int query = 0; query < QUERIES; query++) {
            const MASK_TYPE* own_mask = head.mask + (top + query) * sides.mask.row + first;
            Sums row = scores.part(query, 0, 1, KEYS);
            float factor = weigh(softmax[query], row, own_mask, count, weights[query]);
#pragma unroll
            for (int x = 0; first && x < VALUES; x += warpSize)
                outputs.store(query, x, outputs.load(query, x) * factor);
        }
        eddy::wait_copies(1);
        accumulate(outputs.part(0, 0, QUERIES, VALUES),
                   eddy::tile(weights).part(0, 0, QUERIES, count),
                   eddy::tile(v_buffer).part(0, 0, count, VALUES), first == 0);
    }

    float totals[QUERIES];
#pragma unroll
    for (int query = 0; query < QUERIES; query++)
        totals[query] = butterfly<warpSize>(softmax[query].total, np::add<float>);
    Epilogue epilogue{EPILOGUE_ARGUMENTS};
    int onwards[CURSORS];
#pragma unroll
    for (int i = 0; i < CURSORS; i++) onwards[i] = warpSize * strides.column.of[i];
    eddy::wait_multiplies();
#pragma unroll
    for (int query = 0; query < QUERIES; query++) {
        Element element = epilogue.at(blockIdx.x * sides.queries + top + query, 0, threadIdx.x);
        float share = 1 / totals[query];
#pragma nounroll
        for (int x = 0; x < VALUES; x += warpSize, element.step(onwards)) {
            // A query that sees no key gives 0, whatever its accumulators hold.
            float average = kept(outputs.load(query, x) * share, totals[query] != 0, 0);
            if (x + threadIdx.x < VALUES) element.store(element.value(average));
            __syncwarp();
        }
    }
}
