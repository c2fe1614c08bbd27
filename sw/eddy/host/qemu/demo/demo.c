/* y += a * x on Eddy's PCIe card, from a Linux guest, compared with the guest's own CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "eddy_pci.h"
#include "kernels.h"

#define N 4000
#define MAX_BLOCK 64
#define MAX_MILLISECONDS 300000

static uint32_t x[N], y[N], expected[N];

static void check(const char *error) {
    if (!error) return;
    printf("%s\n", error);
    exit(1);
}

static void check_result(const char *call, enum eddy_result result) {
    if (result == EDDY_OK) return;
    printf("%s gave the eddy_result %d\n", call, result);
    exit(1);
}

int main(void) {
    const uint32_t a = (uint32_t)rand();
    for (int i = 0; i < N; i++) {
        x[i] = (uint32_t)rand(), y[i] = (uint32_t)rand();
        expected[i] = y[i] + a * x[i];
    }

    struct eddy_pci pci;
    struct utsname system;
    check(eddy_pci_open(&pci));
    uname(&system);
    printf("Linux %s found Eddy at %s, with %u MiB of device memory\n", system.release,
           pci.address, pci.bus.memory_bytes >> 20);

    struct eddy_gpu gpu;
    check_result("eddy_open", eddy_open(&gpu, &pci.bus));
    check_result("eddy_load", eddy_load(&gpu, &kernels_image));
    struct kernels_axpy_arguments arguments = {
        .a = a, .x = eddy_allocate(&gpu, sizeof x), .y = eddy_allocate(&gpu, sizeof y), .n = N};
    check(eddy_pci_copy_in(&pci, arguments.x, x, sizeof x));
    check(eddy_pci_copy_in(&pci, arguments.y, y, sizeof y));

    uint32_t block = pci.bus.read(pci.bus.context, EDDY_REG_CONFIG_WARPS) *
                     pci.bus.read(pci.bus.context, EDDY_REG_CONFIG_LANES);
    if (block > MAX_BLOCK) block = MAX_BLOCK;
    struct eddy_launch launch = {
        .grid = {(N + block - 1) / block, 1, 1}, .block = {block, 1, 1}, .arguments = &arguments};
    check_result("eddy_start", eddy_start(&gpu, &kernels_axpy, &launch));
    check_result("eddy_pci_wait", eddy_pci_wait(&pci, &gpu, MAX_MILLISECONDS));
    printf("axpy ran in %u blocks of %u threads", launch.grid[0], block);
    if (eddy_cycles(&gpu)) printf(", and took %llu cycles", (unsigned long long)eddy_cycles(&gpu));
    printf("\n");

    check(eddy_pci_copy_out(&pci, y, arguments.y, sizeof y));
    if (pci.interrupts)
        printf("The driver took %u interrupts\n", pci.interrupts);
    else
        printf("The driver polled, since no interrupt arrived\n");
    eddy_pci_close(&pci);

    for (int i = 0; i < N; i++) {
        if (y[i] == expected[i]) continue;
        printf("y[%d] is %u, but should be %u\n", i, y[i], expected[i]);
        return 1;
    }
    printf("All %d results match the guest's CPU\n", N);
    return 0;
}
