// Heat spreads along a rod until it settles. Managed memory needs no copies, and a graph holds the
// two steps that are repeated.
#include <cmath>
#include <cstdio>
#include <cstdlib>

constexpr int POINTS = 16;
constexpr float LEFT = 100, RIGHT = 20;

__managed__ bool has_changed;

__global__ void step(const float* before, float* after) {
    int i = threadIdx.x + 1;
    after[i] = (before[i - 1] + before[i + 1]) / 2;
    if (fabsf(after[i] - before[i]) > 0.02f) has_changed = true;
}

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "error: %s\n", cudaGetErrorString(error));
    exit(1);
}

int main() {
    float* rods[2];
    for (float*& rod : rods) {
        check(cudaMallocManaged(&rod, POINTS * sizeof(float)));
        for (int i = 0; i < POINTS; i++) rod[i] = i ? RIGHT : LEFT;
    }

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t two_steps;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    step<<<1, POINTS - 2, 0, stream>>>(rods[0], rods[1]);
    step<<<1, POINTS - 2, 0, stream>>>(rods[1], rods[0]);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&two_steps, graph, 0));

    int steps = 0;
    do {
        has_changed = false;
        check(cudaGraphLaunch(two_steps, stream));
        check(cudaStreamSynchronize(stream));
        steps += 2;
    } while (has_changed);

    // In the end the temperature falls in a straight line.
    float error = 0;
    for (int i = 0; i < POINTS; i++)
        error = fmaxf(error, fabsf(rods[0][i] - (LEFT + (RIGHT - LEFT) * i / (POINTS - 1))));
    printf("After %d steps, the rod is within %.2f degrees of a straight line.\n", steps, error);
    return error < 1 ? 0 : 1;
}
