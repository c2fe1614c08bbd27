// For each index of a draw with restarts, the position at which its strip or fan begins. That of a
// restart is the position after it. One warp goes through them all.
#include "indices.h"

using namespace eddy::graphics;

__global__ void find_strips(Assembly assembly, unsigned count) {
    unsigned restart = assembly.index_bytes == 2 ? 0xFFFF : ~0u, lane = threadIdx.x, earlier = 0;
    for (unsigned first = 0; first < count; first += warpSize) {
        unsigned restarts = __ballot_sync(~0u, index_at(assembly, first + lane) == restart);
        auto start = [&](unsigned among) { return among ? first + 32 - __clz(among) : earlier; };
        if (first + lane < count)
            eddy::pointer_at<unsigned>(assembly.strips)[first + lane] = start(restarts & ~0u >> (31 - lane));
        earlier = start(restarts);
    }
}
