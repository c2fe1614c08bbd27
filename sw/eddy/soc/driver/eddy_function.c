#include "eddy_function.h"

/* Where the image starts in its allocation. */
static eddy_pointer aligned(const struct eddy_function *function, eddy_pointer allocation) {
    return (allocation + function->alignment - 1) & ~(function->alignment - 1);
}

/* A word that holds an address is a pointer, or a `lui` with the address's upper 20 bits in its
 * own. An image moves by a multiple of 4096, so adding the distance to the word mends either. */
static void write_segments(const struct eddy_gpu *gpu, const struct eddy_function *function,
                           eddy_pointer image, uint32_t count) {
    uint32_t distance = image - EDDY_GLOBAL_BASE;
    for (uint32_t i = 0; i < count; i++) {
        const struct eddy_segment *segment = &function->image.segments[i];
        eddy_write(gpu, segment->address + distance, segment->bytes, segment->size);
        for (uint32_t j = 0; j < function->relocation_count; j++) {
            eddy_pointer word = function->relocations[j];
            if (word - segment->address >= segment->size) continue;
            volatile uint32_t *moved = (volatile uint32_t *)eddy_memory(gpu, word + distance);
            *moved = *moved + distance;
        }
    }
}

/* Gives the start of the image, with its variables as they are at first. Zero if there is no room. */
static eddy_pointer place(struct eddy_gpu *gpu, const struct eddy_function *function) {
    uint32_t segments = function->variable_segments;
    eddy_pointer allocation = eddy_find(gpu, function->key);
    if (!allocation) {
        uint32_t bytes = function->image.end - EDDY_GLOBAL_BASE;
        uint32_t slack = function->alignment - EDDY_ALIGNMENT;
        allocation = eddy_allocate_with_key(gpu, bytes + slack, function->key);
        if (!allocation) return 0;
        segments = function->image.segment_count;
    }
    write_segments(gpu, function, aligned(function, allocation), segments);
    return aligned(function, allocation);
}

enum eddy_result eddy_load_function(struct eddy_gpu *gpu, const struct eddy_function *function) {
    enum eddy_result result = eddy_check(gpu, &function->image);
    if (result) return result;
    return place(gpu, function) ? EDDY_OK : EDDY_OUT_OF_MEMORY;
}

enum eddy_result eddy_unload_function(struct eddy_gpu *gpu, const struct eddy_function *function) {
    return eddy_free(gpu, eddy_find(gpu, function->key));
}

/* The steps were recorded with arrays that are aligned, and apart from each other. */
static enum eddy_result check_arrays(const struct eddy_gpu *gpu,
                                     const struct eddy_function *function,
                                     const eddy_pointer *arrays) {
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const struct eddy_parameter *one = &function->parameters[i];
        if (arrays[i] % EDDY_ALIGNMENT) return EDDY_BAD_POINTER;
        enum eddy_result result = eddy_check_pointer(gpu, arrays[i], one->bytes);
        if (result) return result;
        for (uint32_t j = 0; j < i; j++) {
            const struct eddy_parameter *other = &function->parameters[j];
            int overlap = arrays[i] < arrays[j] + other->bytes && arrays[j] < arrays[i] + one->bytes;
            if (overlap && (one->is_written || other->is_written)) return EDDY_BAD_POINTER;
        }
    }
    return EDDY_OK;
}

enum eddy_result eddy_call_begin(struct eddy_call *call, struct eddy_gpu *gpu,
                                 const struct eddy_function *function, const eddy_pointer *arrays,
                                 uint64_t max_cycles) {
    enum eddy_result result = eddy_check(gpu, &function->image);
    if (result || (result = check_arrays(gpu, function, arrays))) return result;
    call->gpu = gpu;
    call->function = function;
    call->max_cycles = max_cycles;
    call->result = EDDY_OK;
    call->workspace = 0;
    if (!(call->image = place(gpu, function))) return EDDY_OUT_OF_MEMORY;
    if (!function->workspace_bytes) return EDDY_OK;
    if ((call->workspace = eddy_allocate(gpu, function->workspace_bytes))) return EDDY_OK;
    call->result = EDDY_OUT_OF_MEMORY;
    return eddy_call_end(call);
}

void eddy_call_launch(struct eddy_call *call, const struct eddy_fixed_launch *fixed,
                      const uint32_t *arguments) {
    struct eddy_kernel kernel;
    struct eddy_launch launch;
    if (call->result) return;
    /* Member by member, since a compiler may copy a whole struct with memcpy. */
    kernel.entry = fixed->kernel.entry - EDDY_GLOBAL_BASE + call->image;
    kernel.shared_bytes = fixed->kernel.shared_bytes;
    kernel.accumulator_bytes = fixed->kernel.accumulator_bytes;
    kernel.argument_bytes = fixed->kernel.argument_bytes;
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = fixed->grid[axis];
        launch.block[axis] = fixed->block[axis];
    }
    launch.dynamic_shared_bytes = 0;
    launch.arguments = arguments;
    call->result = eddy_start(call->gpu, &kernel, &launch);
    if (!call->result) call->result = eddy_wait(call->gpu, call->max_cycles);
}

void eddy_call_fill(struct eddy_call *call, eddy_pointer to, uint32_t bytes, const uint8_t *pattern,
                    uint32_t pattern_bytes) {
    for (uint32_t done = 0; !call->result && done < bytes; done += pattern_bytes) {
        uint32_t left = bytes - done;
        eddy_write(call->gpu, to + done, pattern, left < pattern_bytes ? left : pattern_bytes);
    }
}

void eddy_call_copy(struct eddy_call *call, eddy_pointer to, eddy_pointer from, uint32_t bytes) {
    if (!call->result) eddy_write(call->gpu, to, eddy_memory(call->gpu, from), bytes);
}

enum eddy_result eddy_call_end(struct eddy_call *call) {
    enum eddy_result freed = eddy_free(call->gpu, call->workspace);
    if (!call->result) return freed;
    eddy_unload_function(call->gpu, call->function);
    return call->result;
}
