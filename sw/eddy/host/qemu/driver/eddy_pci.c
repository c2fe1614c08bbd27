#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "eddy_pci.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEVICES "/sys/bus/pci/devices/"

/* The command register of the configuration space, and its bits. */
#define PCI_COMMAND 4
#define MEMORY_SPACE 0x2
#define BUS_MASTER 0x4

#define POLL_MICROSECONDS 200
#define TEST_MILLISECONDS 250     /* For an interrupt that may never come. */
#define LOOK_MILLISECONDS 100     /* Between two looks at a launch, if no interrupt comes first. */
#define PATIENT_MILLISECONDS 60000 /* For what cannot fail to end: a transfer, or an abort. */

static uint32_t read_register(void *base, uint32_t offset) {
    uint32_t value = ((volatile uint32_t *)base)[offset / 4];
    __sync_synchronize(); /* What follows must see what DMA wrote. */
    return value;
}

static void write_register(void *base, uint32_t offset, uint32_t value) {
    __sync_synchronize(); /* DMA must see what the CPU wrote. */
    ((volatile uint32_t *)base)[offset / 4] = value;
}

static uint32_t get(const struct eddy_pci *pci, uint32_t offset) {
    return read_register(pci->bus.context, offset);
}

static void set(const struct eddy_pci *pci, uint32_t offset, uint32_t value) {
    write_register(pci->bus.context, offset, value);
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

/* Finding the card. */

static int open_attribute(const struct eddy_pci *pci, const char *name, int flags) {
    char path[96];
    snprintf(path, sizeof path, DEVICES "%s/%s", pci->address, name);
    return open(path, flags | O_CLOEXEC);
}

static int is_eddy(const struct eddy_pci *pci) {
    uint16_t ids[2] = {0, 0};
    int config = open_attribute(pci, "config", O_RDONLY);
    if (config < 0) return 0;
    int whole = read(config, ids, sizeof ids) == sizeof ids;
    close(config);
    return whole && ids[0] == EDDY_PCI_VENDOR_ID && ids[1] == EDDY_PCI_DEVICE_ID;
}

static int find(struct eddy_pci *pci) {
    glob_t devices;
    int found = 0;
    if (glob(DEVICES "*", 0, NULL, &devices)) return 0;
    for (size_t i = 0; i < devices.gl_pathc && !found; i++) {
        snprintf(pci->address, sizeof pci->address, "%s", devices.gl_pathv[i] + strlen(DEVICES));
        found = is_eddy(pci);
    }
    globfree(&devices);
    return found;
}

static void *map_bar(const struct eddy_pci *pci, const char *name, size_t *bytes) {
    struct stat status;
    void *bar = MAP_FAILED;
    int file = open_attribute(pci, name, O_RDWR);
    if (file < 0) return NULL;
    if (!fstat(file, &status)) {
        *bytes = (size_t)status.st_size;
        bar = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    close(file);
    return bar == MAP_FAILED ? NULL : bar;
}

/* This also clears the bit by which uio_pci_generic silences the card after each interrupt. */
static int enable(const struct eddy_pci *pci) {
    const uint16_t command = MEMORY_SPACE | BUS_MASTER;
    return pwrite(pci->config, &command, sizeof command, PCI_COMMAND) == sizeof command;
}

/* Waiting for it. */

/* The interrupt is a level, so it comes even if one of `bits` was set before this call. */
static void sleep_until_interrupt(struct eddy_pci *pci, uint32_t bits, int milliseconds) {
    struct pollfd uio = {.fd = pci->uio, .events = POLLIN};
    uint32_t count;
    set(pci, EDDY_PCI_REG_INTERRUPT_ENABLE, bits);
    if (enable(pci) && poll(&uio, 1, milliseconds) > 0 && read(pci->uio, &count, sizeof count) > 0)
        pci->interrupts++;
    set(pci, EDDY_PCI_REG_INTERRUPT_ENABLE, 0);
}

/* Gives those of `bits` that the bridge's status has, which are none if the time is up. */
static uint32_t await(struct eddy_pci *pci, uint32_t bits, int milliseconds) {
    const uint64_t end = now() + (uint64_t)milliseconds;
    for (;;) {
        if (pci->interrupts) sleep_until_interrupt(pci, bits, LOOK_MILLISECONDS);
        const int is_late = now() >= end;
        const uint32_t status = get(pci, EDDY_PCI_REG_STATUS) & bits;
        if (status || is_late) return status;
        if (!pci->interrupts) usleep(POLL_MICROSECONDS);
    }
}

static void try_interrupts(struct eddy_pci *pci) {
    char path[96];
    glob_t names;
    snprintf(path, sizeof path, DEVICES "%s/uio/uio*", pci->address);
    if (glob(path, 0, NULL, &names)) return;
    snprintf(path, sizeof path, "/dev%s", strrchr(names.gl_pathv[0], '/'));
    globfree(&names);
    if ((pci->uio = open(path, O_RDONLY | O_CLOEXEC)) < 0) return;
    set(pci, EDDY_PCI_REG_COMMAND, EDDY_PCI_COMMAND_TEST_INTERRUPT);
    sleep_until_interrupt(pci, EDDY_PCI_STATUS_TEST, TEST_MILLISECONDS);
    set(pci, EDDY_PCI_REG_ACKNOWLEDGE, EDDY_PCI_STATUS_TEST);
}

enum eddy_result eddy_pci_wait(struct eddy_pci *pci, struct eddy_gpu *gpu, unsigned milliseconds) {
    uint64_t end = now() + milliseconds;
    for (int aborted = 0;;) {
        await(pci, EDDY_PCI_STATUS_GPU, LOOK_MILLISECONDS);
        const enum eddy_result result = eddy_poll(gpu);
        if (result != EDDY_BUSY) return result;
        if (now() < end) continue;
        if (aborted++) return EDDY_STUCK;
        set(pci, EDDY_REG_COMMAND, EDDY_COMMAND_ABORT);
        end = now() + PATIENT_MILLISECONDS;
    }
}

/* Opening and closing. */

static const char *attach(struct eddy_pci *pci) {
    size_t memory_bytes = 0;
    if (!find(pci)) return "there is no Eddy on the PCI bus";
    pci->config = open_attribute(pci, "config", O_RDWR);
    if (pci->config < 0 || !enable(pci)) return "cannot enable the card: that needs root";
    pci->bus.context = map_bar(pci, "resource0", &pci->register_bytes);
    pci->bus.memory = map_bar(pci, "resource1", &memory_bytes);
    pci->bus.memory_bytes = (uint32_t)memory_bytes;
    if (!pci->bus.context || !pci->bus.memory) return "cannot map the card's BARs";
    if (get(pci, EDDY_PCI_REG_VERSION) != EDDY_PCI_VERSION)
        return "the card and the driver come from different versions of Eddy";
    if ((pci->pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) < 0)
        return "cannot open /proc/self/pagemap";
    /* The last process may have died with a launch or a transfer under way. */
    set(pci, EDDY_PCI_REG_COMMAND, EDDY_PCI_COMMAND_RESET);
    try_interrupts(pci);
    return NULL;
}

static void clear(struct eddy_pci *pci) {
    memset(pci, 0, sizeof *pci);
    pci->config = pci->pagemap = pci->uio = -1;
}

const char *eddy_pci_open(struct eddy_pci *pci) {
    clear(pci);
    pci->bus.read = read_register;
    pci->bus.write = write_register;
    const char *error = attach(pci);
    if (error) eddy_pci_close(pci);
    return error;
}

void eddy_pci_close(struct eddy_pci *pci) {
    if (pci->bus.context) munmap(pci->bus.context, pci->register_bytes);
    if (pci->bus.memory) munmap(pci->bus.memory, pci->bus.memory_bytes);
    if (pci->config >= 0) close(pci->config);
    if (pci->pagemap >= 0) close(pci->pagemap);
    if (pci->uio >= 0) close(pci->uio);
    clear(pci);
}

/* DMA. */

/* Zero if the page is not in RAM. An entry of the page map has that in bit 63, and the page's
 * number in bits 0 to 54. */
static uint64_t physical(const struct eddy_pci *pci, uintptr_t pointer) {
    const uint64_t page_bytes = (uint64_t)getpagesize();
    uint64_t entry;
    if (pread(pci->pagemap, &entry, 8, (off_t)(pointer / page_bytes * 8)) != 8) return 0;
    const uint64_t page = entry & ((1ull << 55) - 1);
    return entry >> 63 && page ? page * page_bytes + pointer % page_bytes : 0;
}

static const char *transfer(struct eddy_pci *pci, uint32_t command, uint64_t address,
                            uint32_t offset, uint32_t bytes) {
    const uint32_t endings = EDDY_PCI_STATUS_DMA_DONE | EDDY_PCI_STATUS_ERROR;
    set(pci, EDDY_PCI_REG_ACKNOWLEDGE, endings);
    set(pci, EDDY_PCI_REG_DMA_GUEST, (uint32_t)address);
    set(pci, EDDY_PCI_REG_DMA_GUEST_HIGH, (uint32_t)(address >> 32));
    set(pci, EDDY_PCI_REG_DMA_OFFSET, offset);
    set(pci, EDDY_PCI_REG_DMA_BYTES, bytes);
    set(pci, EDDY_PCI_REG_COMMAND, command);
    const uint32_t ending = await(pci, endings, PATIENT_MILLISECONDS);
    if (ending == EDDY_PCI_STATUS_DMA_DONE) return NULL;
    if (!(get(pci, EDDY_PCI_REG_STATUS) & EDDY_PCI_STATUS_DMA_BUSY))
        return "the transfer failed: EDDY_PCI_REG_ERROR says why";
    /* It must not go on once the pages are unlocked. */
    set(pci, EDDY_PCI_REG_COMMAND, EDDY_PCI_COMMAND_RESET);
    return "the transfer did not end, and the card has been reset";
}

/* Pages that follow each other in a buffer may lie anywhere in RAM. Each run of neighbours is one
 * transfer. */
static const char *copy(struct eddy_pci *pci, uint32_t command, const void *buffer,
                        eddy_pointer pointer, size_t bytes) {
    const size_t page_bytes = (size_t)getpagesize();
    const uint32_t offset = pointer - EDDY_GLOBAL_BASE;
    const char *error = NULL;
    if (!bytes) return NULL;
    if (offset > pci->bus.memory_bytes || bytes > pci->bus.memory_bytes - offset)
        return "the copy does not lie in device memory";
    if (mlock(buffer, bytes)) return "cannot lock the buffer in RAM";
    for (size_t done = 0, run; done < bytes && !error; done += run) {
        const uintptr_t start = (uintptr_t)buffer + done;
        const uint64_t address = physical(pci, start);
        run = page_bytes - start % page_bytes;
        while (run < bytes - done && physical(pci, start + run) == address + run) run += page_bytes;
        if (run > bytes - done) run = bytes - done;
        error = address ? transfer(pci, command, address, offset + (uint32_t)done, (uint32_t)run)
                        : "cannot learn the buffer's physical address: that needs root";
    }
    munlock(buffer, bytes);
    return error;
}

const char *eddy_pci_copy_in(struct eddy_pci *pci, eddy_pointer to, const void *from,
                             size_t bytes) {
    return copy(pci, EDDY_PCI_COMMAND_TO_DEVICE, from, to, bytes);
}

const char *eddy_pci_copy_out(struct eddy_pci *pci, void *to, eddy_pointer from, size_t bytes) {
    /* A write to each page gives the process its own, in place of one that it shares. */
    volatile uint8_t *buffer = (volatile uint8_t *)to;
    const size_t page_bytes = (size_t)getpagesize();
    for (size_t at = 0; at < bytes; at += page_bytes - (uintptr_t)(buffer + at) % page_bytes)
        buffer[at] = buffer[at];
    return copy(pci, EDDY_PCI_COMMAND_TO_GUEST, to, from, bytes);
}
