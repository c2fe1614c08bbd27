/* Loads and launches Eddy's kernels. Freestanding C99, for a little-endian CPU.
 *
 * It keeps no state of its own, takes no lock and calls no library.
 *
 *     eddy_driver.c    memory and launches
 *     eddy_printf.c    eddy_print, for kernels that call printf
 *     eddy_function.c  what the headers of `eddy export` call */
#ifndef EDDY_DRIVER_H
#define EDDY_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "eddy_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of the headers that `eddy compile -o NAME.h` writes. */
#define EDDY_IMAGE_FORMAT 1

/* Of allocations, as in CUDA. */
#define EDDY_ALIGNMENT 256u

/* An address as a kernel sees it. Zero is no address. */
typedef uint32_t eddy_pointer;

enum eddy_result {
    EDDY_OK,
    EDDY_BUSY,           /* A launch is running. */
    EDDY_NO_DEVICE,      /* The registers are not those of this version of Eddy. */
    EDDY_BAD_MEMORY,     /* memory_base is no multiple of 4096, or memory_bytes is too small. */
    EDDY_WRONG_CONFIG,   /* The image was compiled for another configuration. */
    EDDY_OUT_OF_MEMORY,
    EDDY_BAD_LAUNCH,     /* The grid, the block or its memory is empty or too large. */
    EDDY_KERNEL_FAULTED, /* See eddy_last_fault. */
    EDDY_TIMED_OUT,      /* The kernel has been stopped. */
    EDDY_STUCK,          /* It would not stop: reset the GPU. */
    EDDY_WAS_RESET,      /* The GPU has lost its launch or its memory_base: start with eddy_open. */
    EDDY_BAD_POINTER,    /* It is not allocated, or not fit for the array that it stands for. */
    EDDY_DAMAGED_MEMORY  /* A stray store has hit the allocator's records: start with eddy_open. */
};

/* How the CPU reaches the GPU. */
struct eddy_bus {
    /* Registers, by byte offset. If the CPU caches or reorders accesses to device memory, `write`
     * must first make earlier ones visible, and `read` must keep later ones from being stale. */
    uint32_t (*read)(void *context, uint32_t offset);
    void (*write)(void *context, uint32_t offset, uint32_t value);
    void *context;
    void *memory;          /* Device memory, as the CPU sees it: a multiple of 4. */
    uint32_t memory_base;  /* The same, as an address on m_axi. */
    uint32_t memory_bytes; /* At least the configuration's memory_mib. */
};

/* Gets the next piece of what kernels have printed. It is not ended by a zero. */
typedef void eddy_output(void *context, const char *text, size_t length);

struct eddy_gpu {
    struct eddy_bus bus;
    eddy_pointer low, high; /* Free memory lies between images and allocations. */
    eddy_pointer arguments; /* Allocations end here. */
    uint32_t gap_bytes;     /* Free memory between allocations. */
    int launched;           /* Whether a launch has started whose end has not been reported. */
    eddy_output *output;
    void *output_context;
};

struct eddy_segment {
    eddy_pointer address;
    uint32_t size;
    const uint8_t *bytes; /* NULL for zeros. */
};

/* If its kernels print, the last segment is the start of their buffer, which reaches to `end`. */
struct eddy_image {
    const struct eddy_segment *segments;
    uint32_t segment_count;
    eddy_pointer start, end;
    /* What it was compiled for. Above bit 0, the word for the FPU has the features that it needs. */
    uint32_t config[EDDY_CONFIG_WORDS];
};

struct eddy_kernel {
    eddy_pointer entry;
    uint32_t shared_bytes, accumulator_bytes, argument_bytes;
};

struct eddy_launch {
    uint32_t grid[3], block[3];    /* Every side is at least 1. */
    uint32_t dynamic_shared_bytes; /* For `extern __shared__`. */
    const void *arguments;         /* The kernel's struct of them. It is copied at the start. */
};

struct eddy_fault {
    uint32_t kind; /* An EDDY_FAULT_... */
    eddy_pointer pc, address;
    uint32_t block[3], thread[3];
};

/* Call it again after a reset of the GPU, and then load and allocate again. */
enum eddy_result eddy_open(struct eddy_gpu *gpu, const struct eddy_bus *bus);

/* Whether the GPU is idle, and can run the image. eddy_load checks this too. */
enum eddy_result eddy_check(const struct eddy_gpu *gpu, const struct eddy_image *image);

/* Copies code and variables to where they were linked. Loading again resets the variables. */
enum eddy_result eddy_load(struct eddy_gpu *gpu, const struct eddy_image *image);

/* Gives zero if there is no room. The EDDY_ALIGNMENT bytes below each allocation are the driver's. */
eddy_pointer eddy_allocate(struct eddy_gpu *gpu, uint32_t bytes);

/* Takes what eddy_allocate gave, or zero. Any other pointer, and one that is free already, gives
 * EDDY_BAD_POINTER and changes nothing. */
enum eddy_result eddy_free(struct eddy_gpu *gpu, eddy_pointer pointer);

/* An allocation that eddy_find gives again until it is freed. The key must not be zero. */
eddy_pointer eddy_allocate_with_key(struct eddy_gpu *gpu, uint32_t bytes, uint64_t key);
eddy_pointer eddy_find(const struct eddy_gpu *gpu, uint64_t key);

/* Whether these bytes lie in one allocation that has no key, or among the loaded images. */
enum eddy_result eddy_check_pointer(const struct eddy_gpu *gpu, eddy_pointer pointer,
                                    uint32_t bytes);

/* The CPU's way to a byte of an image or an allocation. */
void *eddy_memory(const struct eddy_gpu *gpu, eddy_pointer pointer);

/* Copies to device memory, by whole words where it can. With no `from`, it writes zeros. */
void eddy_write(const struct eddy_gpu *gpu, eddy_pointer to, const void *from, uint32_t bytes);

/* Returns at once. irq rises when the kernel has ended. */
enum eddy_result eddy_start(struct eddy_gpu *gpu, const struct eddy_kernel *kernel,
                            const struct eddy_launch *launch);

/* Gives EDDY_BUSY, or how the kernel ended, and then lowers irq. */
enum eddy_result eddy_poll(struct eddy_gpu *gpu);

/* Polls until the kernel has ended, and stops it after `max_cycles` of the GPU's clock. */
enum eddy_result eddy_wait(struct eddy_gpu *gpu, uint64_t max_cycles);

/* Of the last launch, or so far of the one that is running. */
uint64_t eddy_cycles(const struct eddy_gpu *gpu);

void eddy_last_fault(const struct eddy_gpu *gpu, struct eddy_fault *fault);

/* Where printed text goes. After eddy_open it is dropped. */
void eddy_set_output(struct eddy_gpu *gpu, eddy_output *output, void *context);

/* Gives the output what the kernels of a loaded image have printed, and empties their buffer.
 * Call it after a launch, however that ended. It needs 1 to 2 KiB of stack. */
enum eddy_result eddy_print(const struct eddy_gpu *gpu, const struct eddy_image *image);

/* The same for a buffer whose place is known. */
enum eddy_result eddy_print_buffer(const struct eddy_gpu *gpu, eddy_pointer buffer, uint32_t bytes);

#ifdef __cplusplus
}
#endif

#endif
