"""curand_kernel.h: the generators' sequences, and the distributions against SciPy's."""

import numpy as np
import pytest
from scipy import stats

SOURCE = """
#include <curand_kernel.h>
typedef unsigned long long u64;
// Thread t has the subsequence `first + t`.
__global__ void words(u64 seed, u64 first, u64 offset, unsigned* out) {
    STATE state;
    curand_init(seed, first + threadIdx.x, offset, &state);
    for (int i = 0; i < 8; i++) out[8 * threadIdx.x + i] = curand(&state);
}
__global__ void skips(unsigned* out) {
    STATE stepped, skipped;
    curand_init(9, 3, 2, &stepped), curand_init(9, 3, 0, &skipped);
    for (int i = 0; i < 1001; i++) curand(&stepped);
    skipahead(1003, &skipped);
    out[0] = curand(&stepped), out[1] = curand(&skipped);
}
__global__ void draw(double* out, unsigned* counts, const double* means) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    STATE state;
    curand_init(5, i, 0, &state);
    out += 7 * i;
    out[0] = curand_uniform(&state), out[1] = curand_uniform_double(&state);
    out[2] = curand_normal(&state), out[3] = curand_normal(&state);
    out[4] = curand_normal_double(&state), out[5] = curand_normal_double(&state);
    out[6] = (log(curand_log_normal(&state, 1, 0.5)) - 1) * 2;
    for (int n = 0; n < 4; n++) counts[4 * i + n] = curand_poisson(&state, means[n]);
}"""
# What NVIDIA's cuRAND 10.3 gives on a CPU for the seed 2**40 + 5. They are the first words of the
# subsequences from 0, and then those from 5 at an offset.
KNOWN = {
    "XORWOW": ([3592244643, 277358142, 1634011544], 7 * 10**6, [2410453804, 3045429670]),
    "MRG32k3a": ([3511610641, 3060347866, 4147355874], 7 * 10**6, [3501466133, 1703082052]),
    "Philox4_32_10": ([1583081134], 4 * 10**6, [2288057919]),
}


@pytest.fixture(params=KNOWN)
def generator(request, gpu):
    return request.param, gpu.compile(SOURCE, options=[f"-DSTATE=curandState{request.param}"])


def test_a_generator_has_curands_sequence_at_any_offset(run, generator):
    (name, module), out = generator, np.zeros((3, 8), np.uint32)
    first, offset, later = KNOWN[name]
    run(module, 2**40 + 5, 0, 0, out, block=3, name="words")
    assert out[: len(first), 0].tolist() == first
    run(module, 2**40 + 5, 5, offset, out, block=3, name="words")
    assert out[: len(later), 0].tolist() == later
    run(module, out, name="skips")
    assert out[0, 0] == out[0, 1]


@pytest.mark.slow
def test_each_distribution_has_its_shape(run, generator):
    size, means = 8192, np.array([0.7, 25, 40.5, 3e8])
    out, counts = np.zeros((size, 7)), np.zeros((size, 4), np.uint32)
    run(generator[1], out, counts, means, grid=size // 256, block=256, name="draw")
    for column, shape in zip(out.T, ["uniform"] * 2 + ["norm"] * 5, strict=True):
        assert stats.kstest(column, shape).pvalue > 1e-3
    assert np.abs(np.corrcoef(out.T) - np.eye(7)).max() < 0.05
    # Spread over the step of the distribution function, a count is uniform.
    within = np.random.default_rng(1).random(counts.shape)
    spread = stats.poisson.cdf(counts, means) - within * stats.poisson.pmf(counts, means)
    assert (stats.kstest(spread, "uniform", axis=0).pvalue > 1e-3).all()
