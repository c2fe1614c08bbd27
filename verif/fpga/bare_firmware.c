/* For test_export.py, which fills the arrays and calls `start` on an emulated RV32IM. */
#include "eddy_driver.h"

#define REGISTERS ((void *)0x10000000)
#define CONSOLE ((void *)0x20000000)
#define MEMORY 0x40001000u

int8_t pixels[64];
int32_t scores[10];
uint8_t records[1 << 16];

enum eddy_result classify(struct eddy_gpu *gpu, const int8_t *image, int32_t *out);

static uint32_t read_register(void *base, uint32_t offset) {
    return ((volatile uint32_t *)base)[offset / 4];
}

static void write_register(void *base, uint32_t offset, uint32_t value) {
    ((volatile uint32_t *)base)[offset / 4] = value;
}

static void send(void *console, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) *(volatile char *)console = text[i];
}

enum eddy_result start(void) {
    static const struct eddy_bus bus = {
        read_register, write_register, REGISTERS, (void *)MEMORY, MEMORY, 256 << 20,
    };
    struct eddy_gpu gpu;
    enum eddy_result result;
    if ((result = eddy_open(&gpu, &bus)) || (result = classify(&gpu, pixels, scores))) return result;

    eddy_pointer buffer = eddy_allocate(&gpu, sizeof records);
    eddy_write(&gpu, buffer, records, sizeof records);
    eddy_set_output(&gpu, send, CONSOLE);
    if ((result = eddy_print_buffer(&gpu, buffer, sizeof records))) return result;
    return eddy_free(&gpu, buffer);
}
