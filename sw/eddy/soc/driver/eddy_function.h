/* What the headers of `eddy export` call. Firmware itself needs at most the first two calls.
 *
 * An exported function is a fixed row of steps: launches, fills and copies. Its image is not tied to
 * one place, as that of `eddy compile` is. It goes into an allocation, and stays there. */
#ifndef EDDY_FUNCTION_H
#define EDDY_FUNCTION_H

#include "eddy_driver.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of the headers that `eddy export` writes. */
#define EDDY_FUNCTION_FORMAT 1

/* An array that the caller passes. */
struct eddy_parameter {
    uint32_t bytes;
    int is_written;
};

struct eddy_function {
    struct eddy_image image;    /* Code, variables and constants, linked for EDDY_GLOBAL_BASE. */
    uint32_t variable_segments; /* So many come first, and are written again in each call. */
    uint32_t alignment;
    const eddy_pointer *relocations; /* The words that hold addresses, and so change with a move. */
    uint32_t relocation_count;
    uint64_t key; /* A hash of all this, by which a loaded copy is found. */
    const struct eddy_parameter *parameters;
    uint32_t parameter_count;
    uint32_t workspace_bytes; /* For temporary arrays. */
};

struct eddy_fixed_launch {
    struct eddy_kernel kernel;
    uint32_t grid[3], block[3];
};

struct eddy_call {
    struct eddy_gpu *gpu;
    const struct eddy_function *function;
    eddy_pointer image, workspace;
    uint64_t max_cycles;     /* Of each launch. */
    enum eddy_result result; /* Once a step has failed, the later ones do nothing. */
};

/* Loads the image now, unless it is loaded. Otherwise the function's first call does. */
enum eddy_result eddy_load_function(struct eddy_gpu *gpu, const struct eddy_function *function);

/* Frees the image's memory, if it is loaded. */
enum eddy_result eddy_unload_function(struct eddy_gpu *gpu, const struct eddy_function *function);

/* Checks the GPU and the arrays, loads the image, and allocates the workspace. If it fails, the
 * call is over. */
enum eddy_result eddy_call_begin(struct eddy_call *call, struct eddy_gpu *gpu,
                                 const struct eddy_function *function, const eddy_pointer *arrays,
                                 uint64_t max_cycles);

/* Waits for the kernel. */
void eddy_call_launch(struct eddy_call *call, const struct eddy_fixed_launch *fixed,
                      const uint32_t *arguments);

/* Repeats the pattern until there are `bytes`. */
void eddy_call_fill(struct eddy_call *call, eddy_pointer to, uint32_t bytes, const uint8_t *pattern,
                    uint32_t pattern_bytes);

void eddy_call_copy(struct eddy_call *call, eddy_pointer to, eddy_pointer from, uint32_t bytes);

/* Frees the workspace. After a failure it unloads the image too, which a kernel may have harmed. */
enum eddy_result eddy_call_end(struct eddy_call *call);

#ifdef __cplusplus
}
#endif

#endif
