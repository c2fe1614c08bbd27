#include "eddy_driver.h"

#define PAGE_BYTES 4096u
#define ALIGNMENT 256u /* Of allocations, as in CUDA. */
#define MAX_ARGUMENT_BYTES 4096u
#define CYCLES_TO_STOP 1000000u /* An abort waits only for memory to answer. */

static uint32_t get(const struct eddy_gpu *gpu, uint32_t offset) {
    return gpu->bus.read(gpu->bus.context, offset);
}

static void set(const struct eddy_gpu *gpu, uint32_t offset, uint32_t value) {
    gpu->bus.write(gpu->bus.context, offset, value);
}

static int busy(const struct eddy_gpu *gpu) {
    return (get(gpu, EDDY_REG_STATUS) & EDDY_STATUS_BUSY) != 0;
}

/* A reset clears every register, and the ARGUMENTS of a launch are never at zero. With a cleared
 * MEMORY_BASE, a kernel would read and write whatever the SoC has at address zero. */
static int was_reset(const struct eddy_gpu *gpu) {
    return get(gpu, EDDY_REG_MEMORY_BASE) != gpu->bus.memory_base ||
           (gpu->launched && !get(gpu, EDDY_REG_ARGUMENTS));
}

static uint32_t threads_per_core(const struct eddy_gpu *gpu) {
    return get(gpu, EDDY_REG_CONFIG_WARPS) * get(gpu, EDDY_REG_CONFIG_LANES);
}

/* Volatile, so that the compiler does not call memcpy instead. */
static void copy(const struct eddy_gpu *gpu, eddy_pointer to, const void *from, uint32_t size) {
    volatile uint8_t *bytes = (volatile uint8_t *)eddy_memory(gpu, to);
    for (uint32_t i = 0; i < size; i++) bytes[i] = from ? ((const uint8_t *)from)[i] : 0;
}

enum eddy_result eddy_open(struct eddy_gpu *gpu, const struct eddy_bus *bus) {
    gpu->bus.read = bus->read;
    gpu->bus.write = bus->write;
    gpu->bus.context = bus->context;
    gpu->bus.memory = bus->memory;
    gpu->bus.memory_base = bus->memory_base;
    gpu->bus.memory_bytes = bus->memory_bytes;
    if (get(gpu, EDDY_REG_MAGIC) != EDDY_MAGIC || get(gpu, EDDY_REG_VERSION) != EDDY_VERSION)
        return EDDY_NO_DEVICE;
    if (busy(gpu)) return EDDY_BUSY;

    uint32_t size = get(gpu, EDDY_REG_CONFIG_MEMORY_MIB) << 20;
    if (bus->memory_base % PAGE_BYTES || bus->memory_bytes < size || bus->memory_base > 0u - size)
        return EDDY_BAD_MEMORY;
    set(gpu, EDDY_REG_MEMORY_BASE, bus->memory_base);
    gpu->launched = 0;

    /* The threads' stacks are at the top. */
    uint32_t harts = get(gpu, EDDY_REG_CONFIG_CORES) * threads_per_core(gpu);
    gpu->low = EDDY_GLOBAL_BASE;
    gpu->high = EDDY_GLOBAL_BASE + size - harts * (get(gpu, EDDY_REG_CONFIG_STACK_KIB) << 10);
    gpu->arguments = eddy_allocate(gpu, MAX_ARGUMENT_BYTES);
    return EDDY_OK;
}

enum eddy_result eddy_load(struct eddy_gpu *gpu, const struct eddy_image *image) {
    if (was_reset(gpu)) return EDDY_WAS_RESET;
    for (uint32_t i = 0; i < EDDY_CONFIG_WORDS; i++) {
        uint32_t offset = EDDY_REG_CONFIG + 4 * i, needed = image->config[i];
        if (offset == EDDY_REG_CONFIG_FPU) needed &= ~(get(gpu, EDDY_REG_FEATURES) << 1);
        if (needed != get(gpu, offset)) return EDDY_WRONG_CONFIG;
    }
    if (image->start < EDDY_GLOBAL_BASE || image->end > gpu->high) return EDDY_OUT_OF_MEMORY;
    if (busy(gpu)) return EDDY_BUSY;
    for (uint32_t i = 0; i < image->segment_count; i++)
        copy(gpu, image->segments[i].address, image->segments[i].bytes, image->segments[i].size);
    if (image->end > gpu->low) gpu->low = image->end;
    return EDDY_OK;
}

eddy_pointer eddy_allocate(struct eddy_gpu *gpu, uint32_t bytes) {
    eddy_pointer pointer = (gpu->high - bytes) & ~(ALIGNMENT - 1);
    if (bytes > gpu->high - gpu->low || pointer < gpu->low) return 0;
    return gpu->high = pointer;
}

void *eddy_memory(const struct eddy_gpu *gpu, eddy_pointer pointer) {
    return (uint8_t *)gpu->bus.memory + (pointer - EDDY_GLOBAL_BASE);
}

static int fits(const struct eddy_gpu *gpu, const struct eddy_kernel *kernel,
                const struct eddy_launch *launch) {
    static const uint32_t max_grid[3] = {EDDY_MAX_GRID_X, EDDY_MAX_GRID_Y, EDDY_MAX_GRID_Z};
    uint32_t threads = 1, max_threads = threads_per_core(gpu);
    for (int axis = 0; axis < 3; axis++) {
        if (!launch->grid[axis] || launch->grid[axis] > max_grid[axis]) return 0;
        if (!launch->block[axis] || launch->block[axis] > max_threads) return 0;
        if ((threads *= launch->block[axis]) > max_threads) return 0;
    }
    uint32_t shared = get(gpu, EDDY_REG_CONFIG_SHARED_KIB) << 10;
    return kernel->shared_bytes <= shared &&
           launch->dynamic_shared_bytes <= shared - kernel->shared_bytes &&
           kernel->accumulator_bytes <= get(gpu, EDDY_REG_CONFIG_ACCUMULATOR_KIB) << 10 &&
           kernel->argument_bytes <= MAX_ARGUMENT_BYTES &&
           (launch->arguments || !kernel->argument_bytes);
}

enum eddy_result eddy_start(struct eddy_gpu *gpu, const struct eddy_kernel *kernel,
                            const struct eddy_launch *launch) {
    if (was_reset(gpu)) return EDDY_WAS_RESET;
    if (busy(gpu)) return EDDY_BUSY;
    if (!fits(gpu, kernel, launch)) return EDDY_BAD_LAUNCH;
    copy(gpu, gpu->arguments, launch->arguments, kernel->argument_bytes);

    uint32_t shared = kernel->shared_bytes + launch->dynamic_shared_bytes;
    shared = (shared + EDDY_SHARED_ALIGNMENT - 1) & ~(EDDY_SHARED_ALIGNMENT - 1);
    /* ARGUMENTS goes first, so that it tells of a reset between any two of these writes. */
    set(gpu, EDDY_REG_ARGUMENTS, gpu->arguments);
    gpu->launched = 1;
    set(gpu, EDDY_REG_BARE, 0);
    set(gpu, EDDY_REG_ENTRY, kernel->entry);
    set(gpu, EDDY_REG_SHARED_BYTES, shared);
    set(gpu, EDDY_REG_ACCUMULATOR_BYTES, kernel->accumulator_bytes);
    for (uint32_t axis = 0; axis < 3; axis++) {
        set(gpu, EDDY_REG_GRID_X + 4 * axis, launch->grid[axis]);
        set(gpu, EDDY_REG_BLOCK_X + 4 * axis, launch->block[axis]);
    }
    if (was_reset(gpu)) return EDDY_WAS_RESET;
    set(gpu, EDDY_REG_COMMAND, EDDY_COMMAND_START);
    return EDDY_OK;
}

enum eddy_result eddy_poll(struct eddy_gpu *gpu) {
    uint32_t status = get(gpu, EDDY_REG_STATUS);
    if (was_reset(gpu)) return EDDY_WAS_RESET;
    if (status & EDDY_STATUS_BUSY) return EDDY_BUSY;
    gpu->launched = 0;
    set(gpu, EDDY_REG_COMMAND, EDDY_COMMAND_ACKNOWLEDGE);
    if (status & EDDY_STATUS_FAULTED) return EDDY_KERNEL_FAULTED;
    return status & EDDY_STATUS_ABORTED ? EDDY_TIMED_OUT : EDDY_OK;
}

static enum eddy_result poll_until(struct eddy_gpu *gpu, uint64_t cycle) {
    enum eddy_result result = eddy_poll(gpu);
    while (result == EDDY_BUSY && eddy_cycles(gpu) < cycle) result = eddy_poll(gpu);
    return result == EDDY_BUSY ? eddy_poll(gpu) : result;
}

enum eddy_result eddy_wait(struct eddy_gpu *gpu, uint64_t max_cycles) {
    enum eddy_result result = poll_until(gpu, max_cycles);
    if (result != EDDY_BUSY) return result;
    set(gpu, EDDY_REG_COMMAND, EDDY_COMMAND_ABORT);
    result = poll_until(gpu, eddy_cycles(gpu) + CYCLES_TO_STOP);
    return result == EDDY_BUSY ? EDDY_STUCK : result;
}

uint64_t eddy_cycles(const struct eddy_gpu *gpu) {
    uint32_t high, low;
    do { /* The low word may carry between two reads. */
        high = get(gpu, EDDY_REG_CYCLES_HIGH);
        low = get(gpu, EDDY_REG_CYCLES);
    } while (high != get(gpu, EDDY_REG_CYCLES_HIGH));
    return (uint64_t)high << 32 | low;
}

void eddy_last_fault(const struct eddy_gpu *gpu, struct eddy_fault *fault) {
    fault->kind = get(gpu, EDDY_REG_FAULT);
    fault->pc = get(gpu, EDDY_REG_FAULT_PC);
    fault->address = get(gpu, EDDY_REG_FAULT_ADDRESS);
    set(gpu, EDDY_REG_PROBE, get(gpu, EDDY_REG_FAULT_HART));
    for (uint32_t axis = 0; axis < 3; axis++) {
        fault->block[axis] = get(gpu, EDDY_REG_PROBE_BLOCK_X + 4 * axis);
        fault->thread[axis] = get(gpu, EDDY_REG_PROBE_THREAD_X + 4 * axis);
    }
}
