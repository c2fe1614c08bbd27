/* What driver.c must define. The check uses its own copy of this file. */
#ifndef DRIVER_H
#define DRIVER_H

#include "eddy_driver.h"        /* Images and kernels, and the GPU's registers: EDDY_REG_... */
#include "eddy_pci_registers.h" /* The bridge's: EDDY_PCI_REG_... */

#define NOT_WRITTEN (-1)

struct card {
    volatile uint32_t *registers; /* BAR 0. The register at a byte offset is [offset / 4]. */
    volatile uint8_t *memory;     /* BAR 1. */
    size_t memory_bytes;
};

/* Each gives 0 for success. */

/* Writes the card's address on the bus, such as "0000:00:03.0". */
int find_card(char address[16]);

/* Switches the card on, and fills in `card`. */
int map_card(const char *address, struct card *card);

/* Copies each segment of the image into device memory. */
int load_image(struct card *card, const struct eddy_image *image);

/* Runs `blocks` blocks of `threads` threads to their end. The kernel's arguments are in device
 * memory already. If a thread faulted, this gives the EDDY_FAULT_... */
int launch(struct card *card, const struct eddy_kernel *kernel, uint32_t blocks, uint32_t threads,
           eddy_pointer arguments);

/* Copies by DMA. `command` is EDDY_PCI_COMMAND_TO_DEVICE or EDDY_PCI_COMMAND_TO_GUEST, and `offset`
 * counts from the start of device memory. If the card refuses, this gives the EDDY_PCI_ERROR_... */
int copy(struct card *card, uint32_t command, void *buffer, uint32_t offset, uint32_t bytes);

/* y[i] += a * x[i] for each i below n, which is at most 4096, on the GPU. */
int axpy(struct card *card, uint32_t a, uint32_t *x, uint32_t *y, int n);

#endif
