/* Your driver. It runs as root in the guest. What it prints, `eddy lab check` shows. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver.h"
#include "kernels.h" /* kernels_image, kernels_axpy and struct kernels_axpy_arguments. */

#define DEVICES "/sys/bus/pci/devices"
#define PAGE_BYTES 4096u

/* As in REGISTER(card, EDDY_REG_COMMAND) = EDDY_COMMAND_START. */
#define REGISTER(card, offset) ((card)->registers[(offset) / 4])

/* Opens one of a device's files, such as "config". */
int open_file(const char *address, const char *name, int flags) {
    char path[320];
    snprintf(path, sizeof path, DEVICES "/%s/%s", address, name);
    return open(path, flags);
}

int find_card(char address[16]) {
    DIR *devices = opendir(DEVICES);
    int found = 0;
    for (struct dirent *entry; !found && (entry = readdir(devices));) {
        uint16_t ids[2];
        int config = open_file(entry->d_name, "config", O_RDONLY);
        if (config < 0) continue;
        found = read(config, ids, 4) == 4 && ids[0] == EDDY_PCI_VENDOR_ID &&
                ids[1] == EDDY_PCI_DEVICE_ID;
        if (found) strcpy(address, entry->d_name);
        close(config);
    }
    closedir(devices);
    return !found;
}

static void *map_bar(const char *address, const char *name, size_t *bytes) {
    struct stat status;
    int file = open_file(address, name, O_RDWR);
    fstat(file, &status);
    *bytes = status.st_size;
    void *bar = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return bar;
}

int map_card(const char *address, struct card *card) {
    uint16_t command;
    int config = open_file(address, "config", O_RDWR);
    if (pread(config, &command, 2, 4) != 2) return 1;
    command |= 2 | 4; /* Memory space, and bus master. */
    if (pwrite(config, &command, 2, 4) != 2) return 1;
    close(config);
    size_t register_bytes;
    card->registers = map_bar(address, "resource0", &register_bytes);
    card->memory = map_bar(address, "resource1", &card->memory_bytes);
    return card->registers == MAP_FAILED || card->memory == MAP_FAILED;
}

static void put(struct card *card, eddy_pointer to, const void *from, uint32_t bytes) {
    for (uint32_t i = 0; i < bytes; i++)
        card->memory[to - EDDY_GLOBAL_BASE + i] = from ? ((const uint8_t *)from)[i] : 0;
}

int load_image(struct card *card, const struct eddy_image *image) {
    for (uint32_t i = 0; i < image->segment_count; i++)
        put(card, image->segments[i].address, image->segments[i].bytes, image->segments[i].size);
    return 0;
}

int launch(struct card *card, const struct eddy_kernel *kernel, uint32_t blocks, uint32_t threads,
           eddy_pointer arguments) {
    REGISTER(card, EDDY_REG_BARE) = 0;
    REGISTER(card, EDDY_REG_ENTRY) = kernel->entry;
    REGISTER(card, EDDY_REG_ARGUMENTS) = arguments;
    REGISTER(card, EDDY_REG_SHARED_BYTES) = kernel->shared_bytes;
    REGISTER(card, EDDY_REG_ACCUMULATOR_BYTES) = kernel->accumulator_bytes;
    REGISTER(card, EDDY_REG_GRID_X) = blocks;
    REGISTER(card, EDDY_REG_BLOCK_X) = threads;
    REGISTER(card, EDDY_REG_GRID_Y) = 1;
    REGISTER(card, EDDY_REG_GRID_Z) = 1;
    REGISTER(card, EDDY_REG_BLOCK_Y) = 1;
    REGISTER(card, EDDY_REG_BLOCK_Z) = 1;
    REGISTER(card, EDDY_REG_COMMAND) = EDDY_COMMAND_START;
    uint32_t status;
    do status = REGISTER(card, EDDY_REG_STATUS);
    while (status & EDDY_STATUS_BUSY);
    REGISTER(card, EDDY_REG_COMMAND) = EDDY_COMMAND_ACKNOWLEDGE;
    return status & EDDY_STATUS_FAULTED ? REGISTER(card, EDDY_REG_FAULT) : 0;
}

static uint64_t physical(const void *pointer) {
    static int pagemap;
    uint64_t entry = 0, at = (uintptr_t)pointer;
    if (!pagemap) pagemap = open("/proc/self/pagemap", O_RDONLY);
    if (pread(pagemap, &entry, 8, at / PAGE_BYTES * 8) != 8) perror("pagemap");
    return (entry & ((1ull << 55) - 1)) * PAGE_BYTES + at % PAGE_BYTES;
}

int copy(struct card *card, uint32_t command, void *buffer, uint32_t offset, uint32_t bytes) {
    const uint32_t endings = EDDY_PCI_STATUS_DMA_DONE | EDDY_PCI_STATUS_ERROR;
    int error = 0;
    if (mlock(buffer, bytes)) return 1;
    for (uint32_t done = 0, part; done < bytes && !error; done += part) {
        const char *start = (char *)buffer + done;
        const uint64_t address = physical(start);
        part = PAGE_BYTES - (uintptr_t)start % PAGE_BYTES;
        if (part > bytes - done) part = bytes - done;
        REGISTER(card, EDDY_PCI_REG_DMA_GUEST) = address;
        REGISTER(card, EDDY_PCI_REG_DMA_GUEST_HIGH) = address >> 32;
        REGISTER(card, EDDY_PCI_REG_DMA_OFFSET) = offset + done;
        REGISTER(card, EDDY_PCI_REG_DMA_BYTES) = part;
        REGISTER(card, EDDY_PCI_REG_COMMAND) = command;
        while (!(REGISTER(card, EDDY_PCI_REG_STATUS) & endings)) continue;
        error = REGISTER(card, EDDY_PCI_REG_ERROR);
        REGISTER(card, EDDY_PCI_REG_ACKNOWLEDGE) = endings;
    }
    munlock(buffer, bytes);
    return error;
}

int axpy(struct card *card, uint32_t a, uint32_t *x, uint32_t *y, int n) {
    const eddy_pointer arguments_at = (kernels_image.end + 255) / 256 * 256;
    const eddy_pointer x_at = arguments_at + 256, y_at = x_at + 4 * n;
    const struct kernels_axpy_arguments arguments = {.a = a, .x = x_at, .y = y_at, .n = n};
    load_image(card, &kernels_image);
    put(card, arguments_at, &arguments, sizeof arguments);
    return copy(card, EDDY_PCI_COMMAND_TO_DEVICE, x, x_at - EDDY_GLOBAL_BASE, 4 * n) ||
           copy(card, EDDY_PCI_COMMAND_TO_DEVICE, y, y_at - EDDY_GLOBAL_BASE, 4 * n) ||
           launch(card, &kernels_axpy, (n + 15) / 16, 16, arguments_at) ||
           copy(card, EDDY_PCI_COMMAND_TO_GUEST, y, y_at - EDDY_GLOBAL_BASE, 4 * n);
}
