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
    return NOT_WRITTEN;
}

int map_card(const char *address, struct card *card) {
    return NOT_WRITTEN;
}

int load_image(struct card *card, const struct eddy_image *image) {
    return NOT_WRITTEN;
}

int launch(struct card *card, const struct eddy_kernel *kernel, uint32_t blocks, uint32_t threads,
           eddy_pointer arguments) {
    return NOT_WRITTEN;
}

int copy(struct card *card, uint32_t command, void *buffer, uint32_t offset, uint32_t bytes) {
    return NOT_WRITTEN;
}

int axpy(struct card *card, uint32_t a, uint32_t *x, uint32_t *y, int n) {
    return NOT_WRITTEN;
}
