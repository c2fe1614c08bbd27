/* Runs a kernel and an exported `ops.matmul` on the GPU of a LiteX SoC, and prints the results. */
#include <generated/csr.h>
#include <irq.h>

#include "eddy_litex.h"
#include "inputs.h" /* The matrices `a` and `b`. sim.py writes this header and the next two. */
#include "matmul.h"
#include "square.h"

#define N 100
#define MAX_CYCLES 1000000

static struct eddy_gpu gpu;
static volatile enum eddy_result outcome;

static void print(const char *text) {
    for (; *text; text++) {
        while (uart_txfull_read()) {}
        uart_rxtx_write((uint8_t)*text);
    }
}

static void print_numbers(const char *name, const int32_t *numbers, uint32_t count) {
    print(name);
    print(":");
    for (uint32_t i = 0; i < count; i++) {
        char text[13], *start = text + 12;
        uint32_t rest = numbers[i] < 0 ? -(uint32_t)numbers[i] : (uint32_t)numbers[i];
        *start = 0;
        do *--start = (char)('0' + rest % 10);
        while (rest /= 10);
        if (numbers[i] < 0) *--start = '-';
        *--start = ' ';
        print(start);
    }
    print("\n");
}

static void print_number(const char *name, uint32_t number) {
    print_numbers(name, (const int32_t *)&number, 1);
}

static void finish(void) {
    while (!uart_txempty_read()) {}
    sim_finish_finish_write(1);
}

/* LiteX's crt0.S calls this for every trap. With its libbase, use irq_attach instead. */
void isr(void) {
    if (irq_pending() & 1u << EDDY_INTERRUPT) {
        outcome = eddy_poll(&gpu); /* This lowers the interrupt. */
    } else {
        print_number("trap", csrr(mcause));
        finish();
    }
}

/* A kernel whose end is an interrupt. */
static enum eddy_result square(void) {
    enum eddy_result result = eddy_load(&gpu, &square_image);
    if (result) return result;
    struct square_in_place_arguments arguments = {eddy_allocate(&gpu, N * sizeof(int32_t))};
    if (!arguments.x) return EDDY_OUT_OF_MEMORY;
    int32_t *x = eddy_memory(&gpu, arguments.x);
    for (int32_t i = 0; i < N; i++) x[i] = i - N / 2;
    print_numbers("x", x, N); /* Reading them puts them in the CPU's cache. */

    struct eddy_launch launch = {.grid = {N / 2, 1, 1}, .block = {2, 1, 1}, .arguments = &arguments};
    outcome = EDDY_BUSY;
    eddy_ev_enable_write(1);
    irq_setmask(1u << EDDY_INTERRUPT);
    irq_setie(1);
    if ((result = eddy_start(&gpu, &square_in_place, &launch))) return result;
    while (outcome == EDDY_BUSY) {} /* The CPU is free for other work. */
    eddy_ev_enable_write(0);        /* An exported function polls. */
    if (outcome) return outcome;

    print_numbers("squares", x, N);
    return eddy_free(&gpu, arguments.x);
}

static enum eddy_result multiply(void) {
    eddy_pointer left = eddy_allocate(&gpu, MATMUL_A_BYTES);
    eddy_pointer right = eddy_allocate(&gpu, MATMUL_B_BYTES);
    eddy_pointer product = eddy_allocate(&gpu, MATMUL_OUT_BYTES);
    if (!left || !right || !product) return EDDY_OUT_OF_MEMORY;
    eddy_write(&gpu, left, a, sizeof a);
    eddy_write(&gpu, right, b, sizeof b);

    enum eddy_result result = matmul(&gpu, left, right, product, MAX_CYCLES);
    if (result) return result;
    print_numbers("product", eddy_memory(&gpu, product), MATMUL_OUT_BYTES / sizeof(int32_t));
    print_number("cycles", (uint32_t)eddy_cycles(&gpu));
    print_number("matrix_rows", gpu.bus.read(gpu.bus.context, EDDY_REG_COUNTER_MATRIX_ROWS));
    return EDDY_OK;
}

int main(void) {
    enum eddy_result result = eddy_litex_open(&gpu);
    if (!result) result = square();
    if (!result) result = multiply();
    print_number("result", result);
    finish();
    return 0;
}
