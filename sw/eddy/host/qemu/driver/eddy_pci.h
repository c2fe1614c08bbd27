/* Eddy's PCIe card, from user space on Linux. It needs root, and no module in the kernel.
 *
 * This finds the card and does DMA. eddy_driver.h then loads and launches kernels through `bus`.
 * One thread of one process may use the card at a time. */
#ifndef EDDY_PCI_H
#define EDDY_PCI_H

#include "eddy_driver.h"
#include "eddy_pci_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

struct eddy_pci {
    struct eddy_bus bus; /* For eddy_open. */
    char address[16];    /* On the bus, such as 0000:00:01.0. */
    unsigned interrupts; /* How many have arrived. It stays zero where the driver has to poll. */
    int config, pagemap, uio; /* Open files, or -1. */
    size_t register_bytes;
};

/* These three give NULL, or else say what went wrong. */

/* Finds the first card, maps its BARs and resets it. It uses interrupts if the card is bound to
 * uio_pci_generic and one arrives when it tries, and polls otherwise. */
const char *eddy_pci_open(struct eddy_pci *pci);

/* Copy by DMA. They lock the pages meanwhile, and leave them unlocked. */
const char *eddy_pci_copy_in(struct eddy_pci *pci, eddy_pointer to, const void *from, size_t bytes);
const char *eddy_pci_copy_out(struct eddy_pci *pci, void *to, eddy_pointer from, size_t bytes);

/* As eddy_wait, but it sleeps, and its limit is on the guest's clock. Prefer it: the backends
 * `model` and `fast` count no cycles, so there eddy_wait never gives up. */
enum eddy_result eddy_pci_wait(struct eddy_pci *pci, struct eddy_gpu *gpu, unsigned milliseconds);

void eddy_pci_close(struct eddy_pci *pci);

#ifdef __cplusplus
}
#endif

#endif
