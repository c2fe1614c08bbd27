/* Tests of the C driver, which test_soc.py runs against the RTL. Each gives the line that failed. */
#include <string.h>

#include "checks.h"

#define FPU_WORD ((EDDY_REG_CONFIG_FPU - EDDY_REG_CONFIG) / 4)
#define EXPECT(condition) if (!(condition)) return __LINE__
#define OPEN(gpu) EXPECT(!eddy_open(&gpu, bus) && !eddy_load(&gpu, &checks_image))
#define LONG_ENOUGH 100000
#define RESET 0xFFC /* The bus of the tests pulses rst on a write to this offset. */

static enum eddy_result run(struct eddy_gpu *gpu, const struct eddy_kernel *kernel,
                            struct eddy_launch launch) {
    enum eddy_result result = eddy_start(gpu, kernel, &launch);
    return result ? result : eddy_wait(gpu, LONG_ENOUGH);
}

int arguments_of_every_kind_reach_the_kernel(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    struct { int16_t low; int32_t high; } pair = {-3, 70000};
    struct checks_mixed_arguments arguments = {
        .c = 'x', .big = -5000000000, .yes = 1, .real = 1e10, .out = eddy_allocate(&gpu, 40)};
    memcpy(arguments.pair, &pair, sizeof pair);
    struct eddy_launch launch = {{1, 1, 1}, {1, 1, 1}, 0, &arguments};
    EXPECT(!run(&gpu, &checks_mixed, launch) && !run(&gpu, &checks_mixed, launch));
    int64_t expected[] = {'x', -5000000000, 1, 69997, 10000000000};
    EXPECT(!memcmp(eddy_memory(&gpu, arguments.out), expected, sizeof expected));
    int32_t *calls = eddy_memory(&gpu, CHECKS_CALLS);
    EXPECT(*calls == 2 && !eddy_load(&gpu, &checks_image) && *calls == 0);
    return 0;
}

int each_block_of_a_grid_has_its_dynamic_shared_memory(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    struct checks_reverse_arguments arguments = {eddy_allocate(&gpu, 4 * 30)};
    int32_t *words = eddy_memory(&gpu, arguments.words);
    for (int i = 0; i < 30; i++) words[i] = i;
    EXPECT(!run(&gpu, &checks_reverse, (struct eddy_launch){{3, 2, 1}, {5, 1, 1}, 20, &arguments}));
    for (int i = 0; i < 30; i++) EXPECT(words[i] == i / 5 * 5 + 4 - i % 5);
    EXPECT(eddy_cycles(&gpu) > 0 && bus->read(bus->context, EDDY_REG_STATUS) == 0);
    return 0;
}

int a_fault_names_its_block_thread_and_address(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    struct eddy_fault fault;
    OPEN(gpu);
    struct checks_stray_arguments arguments = {12};
    struct eddy_launch launch = {{4, 1, 1}, {1, 3, 1}, 0, &arguments};
    EXPECT(run(&gpu, &checks_stray, launch) == EDDY_KERNEL_FAULTED);
    eddy_last_fault(&gpu, &fault);
    EXPECT(fault.kind == EDDY_FAULT_OUT_OF_RANGE && fault.address == 12);
    EXPECT(fault.block[0] == 2 && fault.thread[0] == 0 && fault.thread[1] == 1);
    arguments.restrict_ = eddy_allocate(&gpu, 4);
    EXPECT(run(&gpu, &checks_stray, launch) == EDDY_OK);
    return 0;
}

int an_endless_kernel_keeps_others_out_until_it_is_stopped(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    struct eddy_launch launch = {{1, 1, 1}, {1, 1, 1}, 0, NULL};
    EXPECT(!eddy_start(&gpu, &checks_endless, &launch) && eddy_poll(&gpu) == EDDY_BUSY);
    EXPECT(eddy_start(&gpu, &checks_endless, &launch) == EDDY_BUSY);
    EXPECT(eddy_load(&gpu, &checks_image) == EDDY_BUSY);
    EXPECT(eddy_wait(&gpu, 500) == EDDY_TIMED_OUT && eddy_cycles(&gpu) >= 500);
    return 0;
}

int a_reset_in_a_launch_is_an_error_until_the_gpu_is_opened_again(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    struct eddy_launch launch = {{1, 1, 1}, {1, 1, 1}, 0, NULL};
    EXPECT(!eddy_start(&gpu, &checks_endless, &launch) && eddy_poll(&gpu) == EDDY_BUSY);
    bus->write(bus->context, RESET, 1);
    EXPECT(eddy_wait(&gpu, LONG_ENOUGH) == EDDY_WAS_RESET && eddy_poll(&gpu) == EDDY_WAS_RESET);
    EXPECT(eddy_load(&gpu, &checks_image) == EDDY_WAS_RESET);
    EXPECT(eddy_start(&gpu, &checks_endless, &launch) == EDDY_WAS_RESET);
    EXPECT(bus->read(bus->context, EDDY_REG_STATUS) == 0 && eddy_cycles(&gpu) == 0);
    return each_block_of_a_grid_has_its_dynamic_shared_memory(bus);
}

static const struct eddy_bus *real_bus;
static int accesses_to_reset;

static void count_down(void) {
    if (accesses_to_reset-- == 0) real_bus->write(real_bus->context, RESET, 1);
}

static uint32_t counted_read(void *context, uint32_t offset) {
    count_down();
    return real_bus->read(context, offset);
}

static void counted_write(void *context, uint32_t offset, uint32_t value) {
    count_down();
    real_bus->write(context, offset, value);
}

/* Before each of the driver's accesses in turn. An access near address 0 would be a fault. */
int no_launch_goes_wrong_unreported_wherever_a_reset_falls(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    struct eddy_bus counted = *(real_bus = bus);
    counted.read = counted_read, counted.write = counted_write;
    for (int moment = 0; moment == 0 || accesses_to_reset < 0; moment++) {
        accesses_to_reset = -1;
        EXPECT(!eddy_open(&gpu, &counted) && !eddy_load(&gpu, &checks_image));
        struct checks_reverse_arguments arguments = {eddy_allocate(&gpu, 8)};
        int32_t *words = eddy_memory(&gpu, arguments.words);
        words[0] = 1, words[1] = 2;
        accesses_to_reset = moment;
        enum eddy_result result =
            run(&gpu, &checks_reverse, (struct eddy_launch){{1, 1, 1}, {2, 1, 1}, 8, &arguments});
        EXPECT(result == EDDY_OK ? words[0] == 2 && words[1] == 1 : result == EDDY_WAS_RESET);
        EXPECT(bus->read(bus->context, EDDY_REG_FAULT) != EDDY_FAULT_BUS_ERROR);
    }
    return 0;
}

int what_does_not_fit_is_refused(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    struct eddy_bus odd = *bus, small = *bus;
    odd.memory_base += 4;
    small.memory_bytes /= 2;
    EXPECT(eddy_open(&gpu, &odd) == EDDY_BAD_MEMORY && eddy_open(&gpu, &small) == EDDY_BAD_MEMORY);
    OPEN(gpu);
    EXPECT(!eddy_allocate(&gpu, bus->memory_bytes) && !eddy_allocate(&gpu, UINT32_MAX));

    struct eddy_image other = checks_image;
    other.config[2] *= 2;
    EXPECT(eddy_load(&gpu, &other) == EDDY_WRONG_CONFIG);
    other.config[2] /= 2;
    EXPECT(other.config[FPU_WORD] >> 1 & EDDY_FEATURE_SFU);
    other.config[FPU_WORD] |= EDDY_FEATURE_FP64 << 1; /* `tiny` lacks it. */
    EXPECT(eddy_load(&gpu, &other) == EDDY_WRONG_CONFIG);
    other.config[FPU_WORD] = checks_image.config[FPU_WORD] | 1u << 31; /* A feature that no GPU has. */
    EXPECT(eddy_load(&gpu, &other) == EDDY_WRONG_CONFIG);

    const struct eddy_launch bad[] = {
        {{1, 0, 1}, {1, 1, 1}, 0, NULL},         {{1, 65536, 1}, {1, 1, 1}, 0, NULL},
        {{1, 1, 1}, {17, 1, 1}, 0, NULL},        {{1, 1, 1}, {4, 4, 2}, 0, NULL},
        {{1, 1, 1}, {65536, 65536, 1}, 0, NULL}, {{1, 1, 1}, {1, 1, 1}, UINT32_MAX, NULL},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        EXPECT(eddy_start(&gpu, &checks_endless, &bad[i]) == EDDY_BAD_LAUNCH);
    return 0;
}

int freed_memory_is_given_again_and_neighbours_merge(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    const uint32_t third = 80u << 20;
    eddy_pointer a = eddy_allocate(&gpu, third), b = eddy_allocate(&gpu, third);
    eddy_pointer c = eddy_allocate(&gpu, third), last = eddy_allocate(&gpu, 1);
    EXPECT(a && b && c && last && !eddy_allocate(&gpu, third));
    EXPECT(!eddy_free(&gpu, b) && eddy_allocate(&gpu, third) == b);
    EXPECT(!eddy_free(&gpu, a) && !eddy_free(&gpu, c) && !eddy_allocate(&gpu, 2 * third));
    EXPECT(!eddy_free(&gpu, b));
    eddy_pointer whole = eddy_allocate(&gpu, 3 * third);
    EXPECT(whole && !eddy_free(&gpu, whole) && !eddy_free(&gpu, last));

    /* An image can have what allocations gave back. */
    struct eddy_image high = checks_image;
    high.end = a;
    EXPECT(!eddy_load(&gpu, &high));
    return 0;
}

int only_a_live_allocation_can_be_freed(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    OPEN(gpu);
    eddy_pointer a = eddy_allocate(&gpu, 1000), b = eddy_allocate(&gpu, 0);
    eddy_pointer c = eddy_allocate(&gpu, 1000);
    const eddy_pointer bad[] = {1, a + 1, a + 256, a - 4, c - 512, CHECKS_CALLS, UINT32_MAX};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        EXPECT(eddy_free(&gpu, bad[i]) == EDDY_BAD_POINTER);
    EXPECT(!eddy_free(&gpu, 0));
    EXPECT(!eddy_free(&gpu, b) && eddy_free(&gpu, b) == EDDY_BAD_POINTER);
    EXPECT(!eddy_free(&gpu, c) && eddy_free(&gpu, c) == EDDY_BAD_POINTER);
    EXPECT(!eddy_free(&gpu, a) && eddy_free(&gpu, a) == EDDY_BAD_POINTER);
    a = eddy_allocate(&gpu, 1000);
    OPEN(gpu);
    EXPECT(eddy_free(&gpu, a) == EDDY_BAD_POINTER);
    return 0;
}

int a_stray_store_into_the_allocators_records_is_noticed(const struct eddy_bus *bus) {
    struct eddy_gpu gpu;
    for (int value = 0; value < 256; value += 51) {
        OPEN(gpu);
        eddy_pointer upper = eddy_allocate(&gpu, 256), lower = eddy_allocate(&gpu, 256);
        memset(eddy_memory(&gpu, lower), value, 256 + 128);
        EXPECT(!eddy_check_pointer(&gpu, upper, 256));
        memset(eddy_memory(&gpu, lower), value, 256 + 256);
        EXPECT(eddy_free(&gpu, upper) == EDDY_DAMAGED_MEMORY);
    }
    return 0;
}

int random_allocations_never_overlap_and_all_come_back(const struct eddy_bus *bus) {
    enum { SLOTS = 300 };
    struct eddy_gpu gpu;
    eddy_pointer pointers[SLOTS] = {0};
    uint32_t sizes[SLOTS], random = 1;
    OPEN(gpu);
    eddy_pointer first = eddy_allocate(&gpu, 1), lowest = first;
    EXPECT(!eddy_free(&gpu, first));
    for (uint32_t turn = 0; turn < 5000 + SLOTS; turn++) {
        random = random * 1664525u + 1013904223u;
        uint32_t slot = turn < 5000 ? (random >> 8) % SLOTS : turn - 5000;
        if (pointers[slot]) {
            const uint8_t *bytes = eddy_memory(&gpu, pointers[slot]);
            for (uint32_t i = 0; i < sizes[slot]; i++) EXPECT(bytes[i] == (uint8_t)slot);
            EXPECT(!eddy_free(&gpu, pointers[slot]));
            pointers[slot] = 0;
        } else if (turn < 5000) {
            pointers[slot] = eddy_allocate(&gpu, sizes[slot] = random >> 21);
            EXPECT(pointers[slot] && pointers[slot] % 256 == 0);
            memset(eddy_memory(&gpu, pointers[slot]), (int)slot, sizes[slot]);
            if (pointers[slot] < lowest) lowest = pointers[slot];
        }
    }
    /* About 2,500 were made, of which half the slots' worth lived at once. */
    EXPECT(first - lowest < SLOTS * 1536 && eddy_allocate(&gpu, 1) == first && !gpu.gap_bytes);
    return 0;
}
