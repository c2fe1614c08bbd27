/* Calls the student's driver in the guest, and prints what came of each step, for `trial.py`.
 *
 * A report is a line of `@`, the step, a name and a value. Once a function has failed, no later
 * step can pass, so this ends there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"
#include "inputs.h"
#include "kernels.h"

#define PAGE_BYTES 4096
#define BUFFER_PAGES (COPY_BYTES / PAGE_BYTES + 2)
#define THREADS 16
/* Offsets in device memory. */
#define ARGUMENTS 0x100000
#define SMALL_X 0x101000
#define SMALL_Y 0x110000
#define WINDOW 0x120000

static struct card card;
static const char *step;

static void report(const char *name, long value) { printf("\n@ %s %s %ld\n", step, name, value); }

static void report_bytes(const char *name, const volatile void *bytes, size_t size) {
    char *text = calloc(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++)
        sprintf(text + 2 * i, "%02x", ((const volatile uint8_t *)bytes)[i]);
    printf("\n@ %s %s %s\n", step, name, text);
    free(text);
}

static void begin(const char *name) {
    step = name;
    alarm(STEP_SECONDS);
    report("began", 1);
}

static uint32_t get(uint32_t offset) { return card.registers[offset / 4]; }

static void end(void) {
    if (card.registers) report("error", get(EDDY_PCI_REG_ERROR));
    report("ended", 1);
}

static void expect(const char *name, int given, int wanted) {
    report(name, given);
    if (given == wanted) return;
    report("ended", 0);
    exit(0);
}

static void put(uint32_t offset, const void *from, size_t bytes) {
    volatile uint32_t *words = (volatile uint32_t *)(card.memory + offset);
    for (size_t i = 0; i < bytes / 4; i++) words[i] = ((const uint32_t *)from)[i];
}

static long microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* It starts inside a page, and its pages are touched out of order, so they lie apart in RAM. */
static uint8_t *scattered(const void *contents, size_t bytes) {
    uint8_t *pages = mmap(NULL, BUFFER_PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int first = 0; first < 2; first++)
        for (int page = first; contents && page < BUFFER_PAGES; page += 2)
            ((volatile uint8_t *)pages)[page * PAGE_BYTES] = 0;
    if (contents) memcpy(pages + PAGE_OFFSET, contents, bytes);
    return pages + PAGE_OFFSET;
}

static int launch_small(eddy_pointer x) {
    const struct kernels_axpy_arguments arguments = {
        .a = A, .x = x, .y = EDDY_GLOBAL_BASE + SMALL_Y, .n = SMALL};
    put(ARGUMENTS, &arguments, sizeof arguments);
    return launch(&card, &kernels_axpy, SMALL / THREADS, THREADS, EDDY_GLOBAL_BASE + ARGUMENTS);
}

/* The bytes that differ from the image's, after `fill` has been written over them if it is set. */
static long image_differs(const struct eddy_image *image, int fill) {
    long wrong = 0;
    for (uint32_t i = 0; i < image->segment_count; i++) {
        const struct eddy_segment *segment = &image->segments[i];
        volatile uint8_t *bytes = card.memory + (segment->address - EDDY_GLOBAL_BASE);
        for (uint32_t at = 0; at < segment->size; at++) {
            if (fill) bytes[at] = fill;
            wrong += bytes[at] != (segment->bytes ? segment->bytes[at] : 0);
        }
    }
    return wrong;
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);

    char address[16] = "";
    begin("find");
    expect("returned", find_card(address), 0);
    report_bytes("address", address, strnlen(address, sizeof address));
    end();

    begin("map");
    expect("returned", map_card(address, &card), 0);
    expect("magic", get(EDDY_REG_MAGIC) == EDDY_MAGIC, 1);
    report("bytes", card.memory_bytes);
    put(MARK_OFFSET, data, 4);
    end();

    /* An image with a segment of zeros, and then the kernel's. */
    const struct eddy_segment segments[] = {
        {EDDY_GLOBAL_BASE + WINDOW, 23, (const uint8_t *)data},
        {EDDY_GLOBAL_BASE + WINDOW + 64, 9, NULL},
    };
    const struct eddy_image other = {.segments = segments, .segment_count = 2};
    begin("load");
    image_differs(&other, 0xff);
    expect("returned", load_image(&card, &kernels_image), 0);
    expect("wrong", image_differs(&kernels_image, 0), 0);
    expect("returned", load_image(&card, &other), 0);
    expect("wrong", image_differs(&other, 0), 0);
    end();

    begin("launch");
    put(SMALL_X, x, 4 * SMALL);
    put(SMALL_Y, y, 4 * SMALL);
    int returned = launch_small(EDDY_GLOBAL_BASE + SMALL_X);
    report("status", get(EDDY_REG_STATUS));
    expect("returned", returned, 0);
    report_bytes("y", card.memory + SMALL_Y, 4 * SMALL);
    end();

    begin("fault");
    expect("kind", launch_small(0), EDDY_FAULT_OUT_OF_RANGE);
    expect("returned", launch_small(EDDY_GLOBAL_BASE + SMALL_X), 0);
    end();

    /* The pages of `back` are not in RAM yet. */
    uint8_t *there = scattered(data, COPY_BYTES), *back = scattered(NULL, 0);
    begin("dma");
    expect("returned", copy(&card, EDDY_PCI_COMMAND_TO_DEVICE, there, COPY_OFFSET, COPY_BYTES), 0);
    /* With wrong addresses, the way back would overwrite the guest's own memory. */
    for (int at = COPY_BYTES - 4; at >= 0; at -= 1024)
        expect("same", *(volatile uint32_t *)(card.memory + COPY_OFFSET + at) == data[at / 4], 1);
    expect("returned", copy(&card, EDDY_PCI_COMMAND_TO_GUEST, back, COPY_OFFSET, COPY_BYTES), 0);
    report_bytes("back", back, COPY_BYTES + GUARD_BYTES);
    const long start = microseconds();
    put(WINDOW, data, COPY_BYTES);
    const long middle = microseconds();
    copy(&card, EDDY_PCI_COMMAND_TO_DEVICE, there, WINDOW, COPY_BYTES);
    const long stop = microseconds();
    report("window", middle - start);
    report("dma", stop - middle);
    end();

    begin("refusal");
    expect("code", copy(&card, EDDY_PCI_COMMAND_TO_DEVICE, there, card.memory_bytes - 4, 8),
           EDDY_PCI_ERROR_BAD_DEVICE_ADDRESS);
    expect("left", get(EDDY_PCI_REG_ERROR), 0);
    expect("returned", copy(&card, EDDY_PCI_COMMAND_TO_DEVICE, there, WINDOW, 8), 0);
    end();

    uint32_t *xs = (uint32_t *)scattered(x, sizeof x), *ys = (uint32_t *)scattered(y, sizeof y);
    begin("axpy");
    image_differs(&kernels_image, 0xff);
    expect("returned", axpy(&card, A, xs, ys, sizeof x / 4), 0);
    report_bytes("y", ys, sizeof y);
    /* Without a launch of its own, the last is that of `fault`. */
    report("threads", (long)get(EDDY_REG_GRID_X) * get(EDDY_REG_BLOCK_X));
    end();
    return 0;
}
