"""Any moment of a launch can be had again, exactly."""

import random

import numpy as np
import pytest

import eddy
from eddy.debug.history import History
from eddy.debug.steering import Steering
from eddy.runtime.run import LaunchJob
from eddy_arch.memory_map import MEMORY_BASE

SOURCE = """
__global__ void mix(int* x, int* clocks) {
    __shared__ int tile[8];
    int t = threadIdx.x, own[4] = {};
    for (int round = 0; round < 6; round++) {
        tile[t] = atomicAdd(x + (t + round) % 3 * 1024, t + 1);
        __syncthreads();
        if (t % 3) own[tile[7 - t] & 3] += __shfl_xor_sync(__activemask(), t, 1);
        __syncthreads();
    }
    clocks[blockIdx.x * 8 + t] = clock() + own[t & 3];
}"""


def state(machine, arrays):
    warps = machine.cores[0].warps
    lanes = [(w.block.position, w.groups.copy(), w.waiting.copy()) for w in warps]
    registers = np.array([warp.registers for warp in warps]).tobytes()
    memory, shared = machine.memory, machine.memory.shared_location(0)
    spans = [(each.ptr - MEMORY_BASE, each.nbytes) for each in arrays]
    spans += [(shared, 128), (shared - (1 << 17), 1 << 17)]  # And all the stacks.
    return lanes, registers, hash(b"".join(memory.bytes[at:][:size] for at, size in spans))


class Recorder:
    """A debugger that records, and calls `look` with the history of the finished launch."""

    def __init__(self, look, drive=None):
        self.look, self.drive = look, drive

    def limit(self, job):
        return job.limit

    def began(self, job):
        transport = job.driver.transport
        self.history = History(transport.machine, getattr(transport, "scheduler", None))
        if self.drive:
            transport.steps = self.drive(self.history)

    def ended(self, job, outcome, error):
        self.history.close()
        self.look(self.history)
        self.history.release()


def test_every_earlier_state_of_the_model_comes_back(model, monkeypatch, seed):
    arrays = model.zeros(3072, np.int32), model.zeros(40, np.int32)
    kernel = model.compile(SOURCE, options=["-O0"]).get_function("mix")
    states = {}

    def drive(history):
        steering = Steering(history.machine, history.scheduler)
        while issue := steering.choose(None, 0):
            if history.now % 37 == 0:
                states[history.now] = state(history.machine, arrays)
            history.execute(issue)
            steering.issued(issue.warp)
            yield

    def look(history):
        for time in random.Random(seed).sample(sorted(states), 25):
            history.seek(time)
            assert state(history.machine, arrays) == states[time]

    monkeypatch.setattr(LaunchJob, "debugger", Recorder(look, drive))
    kernel(5, 8, arrays)
    assert len(states) > 50 and arrays[0].get().sum() == 5 * 6 * sum(range(1, 9))


@pytest.mark.parametrize("cores", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_replay_has_the_clocks_and_the_loads_of_the_rtl(cores, monkeypatch):
    config = eddy.Config.preset("tiny", cores=cores)
    replayed = []

    def look(history):
        history.rewind()
        history.seek(len(history.issues))
        replayed.append(history.machine.memory.read(clocks.ptr - MEMORY_BASE, clocks.nbytes))

    with eddy.Device("rtl", config, check=True) as device:
        x, clocks = device.zeros(3072, np.int32), device.zeros(40, np.int32)
        kernel = device.compile(SOURCE).get_function("mix")
        monkeypatch.setattr(LaunchJob, "debugger", Recorder(look))
        kernel(5, 8, (x, clocks))
        assert replayed == [clocks.get().tobytes()] and clocks.get().min() > 100
