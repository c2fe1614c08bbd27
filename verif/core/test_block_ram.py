"""A read that meets a write. Lockstep runs on a GPU whose block RAMs corrupt such reads."""

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.sim import Simulator

from eddy_arch import Config
from eddy_rtl import Gpu
from eddy_rtl.lib import ram
from eddy_rtl.matrix.accumulators import Accumulators
from eddy_rtl.memory import icache


def words_read(corrupts, cycles):
    """Each cycle is the address to read, and an address and a word to write, or None."""
    m, address, seen = Module(), Signal(2), []
    with ram.corrupting_collisions(corrupts):
        write, word = ram.block_ram(m, "ram", 8, 4, address)

    async def bench(context):
        for wanted, written in cycles:
            context.set(address, wanted)
            context.set(write.en, written is not None)
            if written:
                context.set(write.addr, written[0])
                context.set(write.data, written[1])
            await context.tick()
            seen.append(context.get(word))

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize(("corrupts", "collision"), [(False, 0x12), (True, 0xED)])
def test_only_the_read_of_a_word_that_is_being_written_is_corrupt(corrupts, collision):
    cycles = [(0, (1, 0x12)), (1, (2, 0x34)), (1, (1, 0x56)), (1, None)]
    assert words_read(corrupts, cycles) == [0, 0x12, collision, 0x56]


@pytest.mark.slow
@pytest.mark.parametrize("trace", [False, True])
def test_only_the_gpu_that_is_simulated_corrupts(trace, monkeypatch):
    corrupts = set()

    def block_ram(*arguments):
        corrupts.add(ram._corrupts.get())
        return ram.block_ram(*arguments)

    monkeypatch.setattr(icache, "block_ram", block_ram)
    Fragment.get(Gpu(Config.preset("nano", lanes=1), trace=trace), None)
    assert corrupts == {trace}


def test_a_lane_that_races_with_the_array_reads_an_accumulators_old_value():
    """A missing `mwait.mul` may give a stale sum, but never one that was not there."""
    accumulators, seen = Accumulators(Config.preset("tiny")), []
    array, lanes = accumulators.array, accumulators.lanes

    async def bench(context):
        context.set(accumulators.array_has_work, 1)
        await context.tick()
        context.set(lanes.reads, 1)
        context.set(array.writes, 1)
        for value in (5, 6, 7):
            context.set(array.new[0], value)
            await context.tick()
            seen.append(context.get(lanes.old[0]))

    with ram.corrupting_collisions():
        simulator = Simulator(accumulators)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert seen == [0, 5, 6]
