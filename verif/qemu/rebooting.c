/* Reboots in the middle of a launch. In its second life, it tries the driver's corners. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>

#include "eddy_pci.h"
#include "rebooting.h"

#define BYTES 3000001

static struct eddy_pci pci;
static struct eddy_gpu gpu;

static uint32_t get(uint32_t offset) { return pci.bus.read(pci.bus.context, offset); }
static void set(uint32_t offset, uint32_t value) { pci.bus.write(pci.bus.context, offset, value); }

int main(void) {
    assert(!eddy_pci_open(&pci) && !eddy_open(&gpu, &pci.bus));
    assert(!eddy_load(&gpu, &rebooting_image));
    struct rebooting_spin_arguments arguments = {.x = EDDY_GLOBAL_BASE + 0x100000};
    struct eddy_launch launch = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .arguments = &arguments};
    volatile uint32_t *life = eddy_memory(&gpu, arguments.x + 4096);
    const int is_first = !(*life)++;
    assert(!eddy_start(&gpu, &rebooting_spin, &launch));
    if (is_first) reboot(RB_AUTOBOOT);
    assert(eddy_pci_wait(&pci, &gpu, 200) == EDDY_TIMED_OUT);

    /* The firmware's ROM is not RAM. */
    set(EDDY_PCI_REG_DMA_GUEST, 0xFFFF0000);
    set(EDDY_PCI_REG_DMA_BYTES, 4);
    set(EDDY_PCI_REG_COMMAND, EDDY_PCI_COMMAND_TO_GUEST);
    assert(get(EDDY_PCI_REG_ERROR) == EDDY_PCI_ERROR_BAD_GUEST_ADDRESS);

    uint8_t *there = malloc(BYTES), *back = calloc(BYTES + 2, 1);
    for (int i = 0; i < BYTES; i++) there[i] = i % 251;
    eddy_pointer array = eddy_allocate(&gpu, BYTES);
    assert(!eddy_pci_copy_in(&pci, array, there, BYTES));
    assert(!eddy_pci_copy_out(&pci, back + 1, array, BYTES));
    assert(!memcmp(there, back + 1, BYTES) && !back[0] && !back[BYTES + 1]);
    assert(((volatile uint8_t *)eddy_memory(&gpu, array))[BYTES - 1] == (BYTES - 1) % 251);
    printf("the last page was %s 4 GiB\n", get(EDDY_PCI_REG_DMA_GUEST_HIGH) ? "above" : "below");
    printf("%s\n", eddy_pci_copy_in(&pci, 0, there, 4));
    return 42;
}
