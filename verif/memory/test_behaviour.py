"""What the memory system promises beyond right values, which the rig checks throughout."""

import cocotb
import pytest
from cocotb.triggers import ClockCycles

from eddy_arch.memory_map import Space
from eddy_arch.operations import MemoryOp
from eddy_rtl.memory import MemorySystem
from eddy_rtl.memory.hazards import INDEX_BITS
from verif import bench
from verif.memory.configs import TWO_CORES
from verif.memory.rig import Rig

LANES, LINE = TWO_CORES.lanes, TWO_CORES.bus_bytes
SPACES = [Space.GLOBAL, Space.SHARED]
LATENCY = 60


def row(line, stride=4):
    return [line * LINE + stride * lane for lane in range(LANES)]


async def start(dut, latency=LATENCY):
    rig = await Rig.start(dut, read_latency=latency, write_latency=latency)
    return rig, rig.cores[0]


def in_consecutive_cycles(accesses):
    first = accesses[0].taken_at
    return [each.taken_at for each in accesses] == list(range(first, first + len(accesses)))


@cocotb.test()
@cocotb.parametrize(space=SPACES)
async def hits_take_four_cycles_and_one_starts_in_each(dut, space):
    rig, core = await start(dut)
    for _ in range(2):
        loads = [core.request(MemoryOp.LW, row(line), space=space) for line in range(8)]
        await rig.drain()
    assert in_consecutive_cycles(loads)
    assert {load.answered_at - load.taken_at for load in loads} == {4}


@cocotb.test()
async def a_hit_overtakes_a_miss_and_the_stores_behind_it(dut):
    rig, core = await start(dut)
    core.request(MemoryOp.LW, row(0))
    await rig.drain()
    miss = core.request(MemoryOp.LW, row(1))
    core.request(MemoryOp.SW, row(2))
    hit = core.request(MemoryOp.LW, row(0))
    await rig.drain()
    assert hit.answered_at - hit.taken_at == 4
    assert miss.answered_at > hit.answered_at


@cocotb.test()
async def loads_of_a_line_on_its_way_fetch_it_once(dut):
    rig, core = await start(dut)
    for _ in range(10):
        core.request(MemoryOp.LW, row(5))
    await rig.drain()
    assert (core.events["dcache_misses"], core.events["dcache_hits"]) == (1, 9)


@cocotb.test()
async def dcache_misses_lines_are_in_flight_at_once(dut):
    rig, core = await start(dut)
    loads = [core.request(MemoryOp.LW, row(line)) for line in range(TWO_CORES.dcache_misses + 1)]
    await rig.drain()
    *together, extra = (load.answered_at - loads[0].answered_at for load in loads)
    assert together == list(range(TWO_CORES.dcache_misses))
    assert extra > LATENCY


@cocotb.test()
async def a_stream_of_loads_and_stores_never_waits(dut):
    rig, core = await start(dut, latency=8)
    accesses = [
        core.request(op, row(array + line))
        for line in range(100)
        for op, array in ((MemoryOp.LW, 0), (MemoryOp.SW, 4096))
    ]
    await rig.drain()
    assert in_consecutive_cycles(accesses)


@cocotb.test()
@cocotb.parametrize(stride=[1, 8, 32, 512])
async def a_column_with_a_power_of_two_stride_stays_cached(dut, stride):
    rig, core = await start(dut, latency=1)
    for _ in range(2):
        for first in range(0, 32, LANES):
            core.request(MemoryOp.LW, row(first * stride, stride * LINE))
    await rig.drain()
    assert core.events["dcache_misses"] == 32


@cocotb.test()
async def the_parts_of_a_scattered_load_share_a_result(dut):
    rig, core = await start(dut)
    load = core.request(MemoryOp.LW, row(0, LINE))
    await rig.drain()
    assert (core.events["dcache_misses"], load.results) == (LANES, 1)


@cocotb.test()
async def a_spill_is_reloaded_without_a_fetch(dut):
    rig, core = await start(dut)
    core.request(MemoryOp.SW, row(3), range(LANES))
    core.request(MemoryOp.LW, row(3))
    await rig.drain()
    assert (core.events["dcache_misses"], core.events["dcache_writes"]) == (0, 1)


@cocotb.test()
async def a_store_to_part_of_a_line_fetches_it_only_in_a_stack(dut):
    rig, core = await start(dut)
    for offset, misses in ((TWO_CORES.heap_bytes - 4, 0), (TWO_CORES.heap_bytes, 1)):
        core.request(MemoryOp.SW, [offset], [7])
        await rig.drain()
        assert core.events["dcache_misses"] == misses


@cocotb.test()
async def a_read_waits_for_a_write_whose_hash_entry_was_taken_over(dut):
    rig = await Rig.start(dut, read_latency=1, write_latency=LATENCY)
    core = rig.cores[0]
    for line in range(3):
        core.request(MemoryOp.SW, [(line << INDEX_BITS | line) * LINE], [0xC0FFEE])
    load = core.request(MemoryOp.LW, [0])
    await rig.drain()
    assert load.values == {0: 0xC0FFEE}


@cocotb.test()
@cocotb.parametrize(delay=range(8))
async def a_write_on_another_core_reaches_a_line_that_is_polled(dut, delay):
    rig, poller = await start(dut, latency=2)
    polls = [poller.request(MemoryOp.LW, [0]) for _ in range(40)]
    await ClockCycles(dut.clk, 2 * delay)
    rig.cores[1].request(MemoryOp.SW, [0], [0xF1A6])
    await rig.drain()
    assert polls[-1].values == {0: 0xF1A6}


@cocotb.test()
@cocotb.parametrize((("words", "passes"), [(0, 1), (1, 1), (2, 2), (LANES, LANES), (LANES + 1, 1)]))
async def banks_broadcast_and_replay_only_conflicts(dut, words, passes):
    rig, core = await start(dut)
    core.request(MemoryOp.LW, row(0, 4 * words), space=Space.SHARED)
    await rig.drain()
    assert (core.events["shared_accesses"], core.events["bank_conflicts"]) == (passes, passes - 1)


@cocotb.test()
@cocotb.parametrize(space=SPACES, op=[MemoryOp.ADD, MemoryOp.CAS])
async def atomics_on_different_words_follow_each_other_as_loads_do(dut, space, op):
    rig, core = await start(dut, latency=4)
    for line in range(2):
        core.request(MemoryOp.LW, row(line), space=space)
    await rig.drain()
    atomics = [core.request(op, row(n // 3 % 2), range(LANES), space=space) for n in range(20)]
    await rig.drain()
    assert in_consecutive_cycles(atomics)
    assert atomics[-1].answered_at - atomics[0].answered_at == 19


@cocotb.test()
@cocotb.parametrize((("op", "cycles"), [(MemoryOp.SWAP, 1), (MemoryOp.FADD, 3)]))
async def an_atomic_takes_as_many_rounds_as_its_most_popular_word_has_lanes(dut, op, cycles):
    rig, core = await start(dut)
    for words, rounds in (([0, 1, 2, 3], 1), ([0, 1, 0, 1], 2), ([3, 3, 2, 3], 3)):
        offsets = [4 * word for word in words]
        atomics = [
            core.request(op, offsets, range(n, n + LANES), space=Space.SHARED) for n in range(10)
        ]
        await rig.drain()
        assert atomics[-1].answered_at - atomics[0].answered_at == 9 * rounds * cycles


@cocotb.test()
async def atomics_on_one_word_take_a_cycle_a_lane_and_lose_nothing_between_cores(dut):
    rig, core = await start(dut)
    core.request(MemoryOp.SW, row(0))
    await rig.drain()
    alone = [core.request(MemoryOp.ADD, row(0, 0), [1] * LANES) for _ in range(10)]
    await rig.drain()
    assert alone[-1].answered_at - alone[0].answered_at == 9 * LANES
    for each in rig.cores * 50:
        each.request(MemoryOp.ADD, row(0, 0), [1] * LANES)
    await rig.drain()
    assert rig.line(rig.memory.contents, 0, 4) == 110 * LANES


@cocotb.test()
@cocotb.parametrize(space=SPACES, stride=[0, 4])
async def one_contender_for_each_word_succeeds(dut, space, stride):
    rig, core = await start(dut)
    for op in (MemoryOp.LR, MemoryOp.SC):
        tries = [
            core.request(op, row(0, stride), space=space, warp=warp)
            for warp in range(TWO_CORES.warps)
        ]
    await rig.drain()
    outcomes = [failed for each in tries for failed in each.values.values()]
    assert outcomes.count(0) == (LANES if stride else 1)


@cocotb.test()
@cocotb.parametrize(space=SPACES)
async def a_warp_that_starts_holds_no_reservation(dut, space):
    rig, core = await start(dut)
    for warp in range(2):
        core.request(MemoryOp.LR, row(warp), space=space, warp=warp)
    await rig.drain()
    await core.launch(warp=1)
    old, new = (core.request(MemoryOp.SC, row(warp), space=space, warp=warp) for warp in range(2))
    await rig.drain()
    assert not any(old.values.values()) and all(new.values.values())


@cocotb.test()
async def a_core_that_never_stops_writing_starves_no_other(dut):
    rig, core = await start(dut, latency=1)
    flood = [core.request(MemoryOp.SB, [0]) for _ in range(250)]
    rig.cores[1].request(MemoryOp.LR, [4])
    conditional = rig.cores[1].request(MemoryOp.SC, [4])
    await rig.drain()
    assert conditional.values == {0: 0}
    assert conditional.answered_at < flood[100].taken_at


@cocotb.test()
@cocotb.parametrize(write=[0, 1])
async def a_copy_engine_moves_a_line_a_cycle(dut, write):
    rig, _ = await start(dut, latency=20)
    lines = [{"line": line, "write": write, "mask": 0xFFFF, "data": line} for line in range(300)]
    rig.matrices[0].request.queue.extend(lines)
    assert await rig.drain() < len(lines) + 30


@cocotb.test()
async def a_launch_forgets_what_was_cached(dut):
    rig, core = await start(dut, latency=1)
    for fill in (0x11, 0x22):
        rig.memory.contents[:1024] = rig.reference.memory[:1024] = bytes([fill]) * 1024
        await rig.launch()
        loads = [core.request(MemoryOp.LBU, row(line)) for line in range(1024 // LINE)]
        await rig.drain()
        assert {value for load in loads for value in load.values.values()} == {fill}


@cocotb.test()
@cocotb.parametrize(op=[MemoryOp.LW, MemoryOp.SW])
async def a_bus_error_pulses_once_and_everything_drains(dut, op):
    rig, core = await start(dut, latency=5)
    del rig.memory.contents[-LINE:]
    rig.reference.memory[-LINE:] = bytes(LINE)
    core.request(op, row(TWO_CORES.memory_bytes // LINE - 1))
    good = core.request(MemoryOp.LW, row(0))
    pulses = 0
    for _ in range(30):
        await ClockCycles(dut.clk, 1)
        pulses += int(dut.bus_error.value)
    assert pulses == 1 and good.answered_at and dut.idle.value


@cocotb.test()
async def idle_waits_for_the_answer_to_the_last_write(dut):
    rig, core = await start(dut)
    core.request(MemoryOp.SB, [0])
    assert await rig.drain() > LATENCY


@pytest.mark.slow
def test_the_memory_system_keeps_its_promises():
    bench.run(MemorySystem(TWO_CORES), __file__, config=TWO_CORES)
