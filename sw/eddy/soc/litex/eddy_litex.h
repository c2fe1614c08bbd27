/* Opens the GPU of a LiteX SoC, where `add_eddy` has put it. */
#ifndef EDDY_LITEX_H
#define EDDY_LITEX_H

#include <generated/mem.h>
#include <generated/soc.h>
#include <system.h>

#include "eddy_driver.h"

/* Makes the CPU and the GPU see the same memory. LiteX's L2 cache needs nothing, since both of
 * them reach memory through it. */
static inline void eddy_litex_synchronise(void) {
    __asm__ volatile("" ::: "memory");
#ifndef CONFIG_CPU_HAS_DMA_BUS
    flush_cpu_dcache();
#elif defined(__riscv)
    __asm__ volatile("fence");
#endif
    __asm__ volatile("" ::: "memory");
}

static inline uint32_t eddy_litex_read(void *control, uint32_t offset) {
    uint32_t value = ((volatile uint32_t *)control)[offset / 4];
    if (offset == EDDY_REG_STATUS && value & EDDY_STATUS_DONE) eddy_litex_synchronise();
    return value;
}

static inline void eddy_litex_write(void *control, uint32_t offset, uint32_t value) {
    if (offset == EDDY_REG_COMMAND && value == EDDY_COMMAND_START) eddy_litex_synchronise();
    ((volatile uint32_t *)control)[offset / 4] = value;
}

/* In place of eddy_open. */
static inline enum eddy_result eddy_litex_open(struct eddy_gpu *gpu) {
    static const struct eddy_bus bus = {
        .read = eddy_litex_read,
        .write = eddy_litex_write,
        .context = (void *)EDDY_CONTROL_BASE,
        .memory = (void *)EDDY_MEMORY_BASE,
        .memory_base = EDDY_MEMORY_BASE,
        .memory_bytes = EDDY_MEMORY_SIZE,
    };
    return eddy_open(gpu, &bus);
}

#endif
