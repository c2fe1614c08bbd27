/* Runs the function of network.py on the matrix unit, with no operating system and no C library. */
#include "network.h"

#define CLASSES 10
#define MAX_CYCLES 10000000

/* The GPU is open. The first call loads the kernels and the weights, and later calls find them. */
enum eddy_result classify(struct eddy_gpu *gpu, const int8_t *pixels, int32_t *scores) {
    eddy_pointer image = eddy_allocate(gpu, NETWORK_IMAGE_BYTES);
    eddy_pointer out = eddy_allocate(gpu, NETWORK_OUT_BYTES);
    enum eddy_result result = EDDY_OUT_OF_MEMORY;
    if (image && out) {
        eddy_write(gpu, image, pixels, NETWORK_IMAGE_BYTES);
        result = network(gpu, image, out, MAX_CYCLES);
    }
    for (int i = 0; !result && i < CLASSES; i++) scores[i] = ((int32_t *)eddy_memory(gpu, out))[i];
    eddy_free(gpu, out);
    eddy_free(gpu, image);
    return result;
}
