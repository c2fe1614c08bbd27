// The calls that clang writes, and that need no server.
#include <stddef.h>

#include "calls.h"

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    uint32_t x, y, z;
} Dim3;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    void* stream;
} Configuration;

// A launch's arguments are computed after its <<<...>>>, and may launch kernels themselves.
enum { DEPTH = 64, MISSING_CONFIGURATION = 52 };
static _Thread_local Configuration pending[DEPTH];
static _Thread_local size_t count;

EXPORTED unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t bytes, void* stream) {
    pending[count++ % DEPTH] = (Configuration){grid, block, bytes, stream};
    return 0;
}

EXPORTED int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* bytes, void** stream) {
    int is_missing = !count;
    Configuration last = is_missing ? (Configuration){0} : pending[--count % DEPTH];
    *grid = last.grid, *block = last.block, *bytes = last.shared_bytes, *stream = last.stream;
    return is_missing ? MISSING_CONFIGURATION : 0;
}

// Every `.cu` file names this, and so links this file.
EXPORTED char link_with_the_libcudart_of_eddy_cc;

// A program's modules go with its GPUs.
EXPORTED void __cudaUnregisterFatBinary(void* module) {}

// Libraries are linked last, so this runs once the program's files have handed over their modules.
__attribute__((constructor)) static void start(void) { __eddyModulesAreRegistered(); }
