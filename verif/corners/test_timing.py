"""Latencies and rates, as docs/architecture.md, memory.md and matrix.md give them."""

import numpy as np
import pytest

from eddy.runtime.control import Control
from eddy.verify import programs
from eddy.verify.stimulus.matrix import render
from eddy_arch import trace
from eddy_arch.faults import Fault
from eddy_arch.matrix import Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.simt import ATOMIC_IMPATIENCE, PATIENCE, TURN
from verif.corners.launching import fault_of, issue_cycles, issues

pytestmark = pytest.mark.slow

DATA = MEMORY_BASE + programs.DATA
# No value is uniform. Each lane has a word of device memory at s0, and one of shared memory at s1.
START = f"""csrr a0, lane_id; li s0, {DATA}; sh2add s0, a0, s0; li s1, {SHARED_BASE}
    sh2add s1, a0, s1; ori a1, a0, 1; fcvt.s.w f1, a1, rne; fmv.w.x f0, a0
    li s2, {ACCUMULATOR_BASE}; csrr s4, active_lanes"""
REPEATS = 12


def run(gpu, config, code, warps=1):
    launch = 1, warps * config.lanes, 4096
    assert fault_of(gpu, f"{START}\n{code}\nexit", *launch, accumulators=4096) is Fault.NONE


def cycles_on(chunks, config, channel):
    rows = np.concatenate(chunks).astype(int)
    return rows[rows[:, 2] == trace.channels(config).index(channel), 0]


def gaps(gpu, chunks, config, line, warp, setup=""):
    """The cycles from one `line` to the next in a lone warp, once its caches are warm."""
    body = "\n".join(line.replace("@", str(number)) for number in range(REPEATS))
    code = f"""csrr t1, warp_id; xori t1, t1, {warp}; beqz t1, go; exit
        go: {setup}; li s3, 2\ntop: {body}\naddi s3, s3, -1; bnez s3, top"""
    chunks.clear()
    run(gpu, config, code, config.warps)
    each = line.count(";") + 1
    return set(np.diff(issue_cycles(chunks)[-3 - each * (REPEATS - 4) : -3 : each]).tolist())


def latencies(config):
    """From the manual's table for one beat. Each further beat adds a cycle."""
    later, selection = config.beats - 1, 2 * config.rounds * (config.rounds > 1)
    return {
        "sw a0, 0(s1)": 2 + later,
        "add a0, a0, a1": 4 + later,
        "csrr a0, lane_id": 4 + later,
        "shfl.bfly a0, a0, a1": 4 + 2 * later,
        "mul a0, a0, a1": 10 + later,
        "fmadd.s f0, f0, f1, f1, dyn": 10 + later,
        "feq.s a0, f0, f1": 10 + later,
        "frcp.s f0, f0": 10 + later,
        "vote.any a0, a1": 4 + later,
        "lw a0, 0(s0)": 10 + 2 * later,
        "lw a0, 0(s1)": 10 + 2 * later,
        "amoadd.w a0, a0, (s1)": 10 + 2 * later,
        "amoadd.s f0, f0, (s1)": 10 + 2 * later + 2 * config.beats,
        "mlw a0, 0(s2)": 9 + later,
        "msw a0, 0(s2)": 2 + later,
        "bgeu a1, zero, on@\non@:": 9 + later,
        "bltu a1, zero, on@\non@:": 9 + later,
        "pred a1, s4": 12 + later + selection,
        # Uniform ones take one beat.
        "add s5, s5, s4": 4,
        "mul s5, s5, s4": 10,
        "jal zero, on@\non@:": 9,
        "sync.warp s4": 12 + selection,
        "jal ra, on@\non@:": 12 + selection,
        "mwait.mul zero": 12 + selection,
        "sync.block": 14 + selection,
    }


@pytest.mark.parametrize("warp", range(4))
def test_each_warp_sees_the_latencies_of_the_manual(open_gpu, config, warp):
    gpu, chunks = open_gpu(mem_latency=2)
    expected = {line: {cycles} for line, cycles in latencies(config).items()}
    assert {
        line: gaps(gpu, chunks, config, line, warp, "li s5, 1") for line in expected
    } == expected


def test_a_division_takes_a_cycle_for_two_bits_of_its_quotient(open_gpu, config):
    gpu, chunks = open_gpu(mem_latency=2)
    lines = "divu a0, a1, a1", "divu a0, a2, a3", "fdiv.s f0, f1, f1, rne"
    setup = "ori a2, a1, -2; sltu a3, zero, a1"
    [least], [most], [floats] = (gaps(gpu, chunks, config, line, 0, setup) for line in lines)
    parts = config.lanes // min(config.divide_width, config.beat_lanes)
    assert (most - least, floats - least) == ((20 - 5) * parts, (17 - 5) * parts)


@pytest.mark.parametrize(
    ("line", "counter"),
    [("add a{}, s1, s1", "alu_beats"), ("sw a0, 0(s1)", "load_store_beats")],
)
def test_all_the_warps_keep_a_pipe_busy_in_every_cycle(open_gpu, config, line, counter):
    gpu, chunks = open_gpu(mem_latency=1)
    body = "; ".join(line.format(2 + number % 4) for number in range(48))
    run(
        gpu,
        config,
        f"li s3, 2\ntop: sync.block; {body}; addi s3, s3, -1; bnez s3, top",
        config.warps,
    )
    steady = issue_cycles(chunks)[-40 * config.warps : -10 * config.warps]
    assert set(np.diff(steady)) == {config.beats}, counter


@pytest.mark.parametrize("warp", range(4))
@pytest.mark.parametrize(
    ("spin", "selections"),
    [("", PATIENCE), ("amoor.w a2, zero, (s1);", 1 + -(-(PATIENCE - 1) // ATOMIC_IMPATIENCE))],
    ids=["plain", "atomic"],
)
def test_lanes_that_are_passed_over_get_turns_in_rotation(open_gpu, config, warp, spin, selections):
    """Each lane loops at a place of its own, and the first of them would keep the warp."""
    gpu, chunks = open_gpu(mem_latency=1)
    loops = "\n".join(
        f"lane{lane}: {spin * (lane == 0)} j lane{lane}" for lane in range(config.lanes)
    )
    table = "; ".join(f"j lane{lane}" for lane in range(config.lanes))
    code = f"""{START}; csrr t1, warp_id; xori t1, t1, {warp}; beqz t1, go; exit
        go: li t1, table; sh2add t1, a0, t1; jalr zero, 0(t1)\ntable: {table}\n{loops}"""
    programs.start(gpu, code, 1, config.threads, 4096)
    gpu.wait(1000 + config.lanes * 30 * (selections + TURN))
    turn, masks = issues(chunks, "turn"), issues(chunks, "mask")
    starts, ends = (np.flatnonzero(np.diff(turn) == step) + 1 for step in (1, -1))
    starts, ends = starts[: config.lanes], ends[: config.lanes]
    assert masks[starts].tolist() == [1 << lane for lane in (*range(1, config.lanes), 1)]
    assert set(ends - starts) == {TURN}
    assert set(starts[1:] - ends[:-1]) == {selections * (1 + bool(spin))}


def test_the_array_gives_a_row_in_every_cycle_of_queued_multiplies(open_gpu, config):
    (gpu, chunks), dim = open_gpu(mem_latency=1), config.matrix_dim
    rows, columns, depth = 8 * dim, 4 * dim, 2 * dim
    a, b = Descriptor(SHARED_BASE, 16, rows, depth), Descriptor(SHARED_BASE, 16, depth, columns)
    c = Descriptor(ACCUMULATOR_BASE, 4 * columns, rows, columns)
    run(gpu, config, render([("mset.a", a), ("mset.b", b), *[("mmadd", c)] * 6]))
    cycles = cycles_on(chunks, config, trace.ROW)
    assert len(cycles) == 6 * rows * 4 * 2 and set(np.diff(cycles)) == {1}


@pytest.mark.parametrize(
    ("source", "target"),
    [(DATA, SHARED_BASE), (SHARED_BASE, DATA), (SHARED_BASE, SHARED_BASE + 2048)],
    ids=["in", "out", "within"],
)
def test_a_copy_moves_a_line_in_each_cycle(open_gpu, config, source, target):
    gpu, chunks = open_gpu(mem_latency=5)
    steps = [
        ("mset.a", Descriptor(source, 128, 8, 128)),
        ("mcopy", Descriptor(target, 128, 8, 128)),
    ]
    run(
        gpu,
        config,
        f"li s3, 4\ntop: {render(steps)}\naddi s3, s3, -1; bnez s3, top; mwait.copy zero",
    )
    cycles, narrowest = cycles_on(chunks, config, trace.COPY_WRITE), 4 * config.beat_lanes
    last = cycles[-len(cycles) // 4 :]
    assert last[-1] - last[0] < 1024 // min(narrowest, config.bus_bytes)


@pytest.mark.parametrize("latency", [50, 100])
def test_loads_that_miss_overlap_and_a_hit_overtakes_them(open_gpu, config, latency):
    gpu, chunks = open_gpu(mem_latency=latency)
    misses = "; ".join(f"lw t{1 + n}, {64 * (n + 1)}(s5)" for n in range(6))
    code = f"""li s5, {DATA}; li s6, {DATA}; li s3, 3
        top: sw zero, 1024(s5); {misses}; lw a2, 0(s6); mv a3, a2; mv a3, t6
        addi s5, s5, 1536; addi s3, s3, -1; bnez s3, top"""
    run(gpu, config, code)
    *loads, hit, used, missed = issue_cycles(chunks)[-13:-4]
    assert set(np.diff([*loads, hit])) == {2}
    assert (used - hit, missed - loads[-1]) == (10, 10 + 4 + latency)


def hashed(line, sets):
    index = 0
    while line:
        line, index = line // sets, index ^ line % sets
    return index


def test_the_data_cache_keeps_the_lines_that_were_used_of_late(open_gpu, config, seed):
    """A victim is the lowest way that has not been used since all the others were."""
    ways, rng = config.dcache_ways, np.random.default_rng(seed)
    sets = (config.dcache_kib << 10) // config.bus_bytes // ways
    far = rng.integers(1 << 20, config.heap_bytes, 4000) // config.bus_bytes
    crowded = [int(line) for line in far if hashed(line, sets) % (sets - 1) == 0][: 4 * ways]
    lines = [*rng.choice(crowded, 300).tolist(), *far[:200].tolist() * 2]
    held, recent, hits = [[None] * ways for _ in range(sets)], [set() for _ in range(sets)], 0
    for line in lines:
        tags, used = held[index := hashed(line, sets)], recent[index]
        hits += line in tags
        spare = [w for w in range(ways) if tags[w] is None] or sorted({*range(ways)} - used)
        tags[way := tags.index(line) if line in tags else spare[0]] = line
        recent[index] = {way} if len(used | {way}) == ways else used | {way}
    code = "\n".join(f"li a0, {MEMORY_BASE + n * config.bus_bytes}; lw zero, 0(a0)" for n in lines)
    gpu, _ = open_gpu(mem_latency=2)
    assert fault_of(gpu, f"{code}; exit", 1, 1) is Fault.NONE
    counters = Control(gpu, config).counters()
    assert (counters["dcache_hits"], counters["dcache_misses"]) == (hits, len(lines) - hits)


def test_the_instruction_cache_holds_a_loop_of_its_own_size(gpu, config):
    size = config.icache_kib << 10
    code = f"addi s3, zero, 2\ntop: {'addi zero, zero, 0; ' * (size // 4 - 6)}"
    assert (
        fault_of(gpu, f"{code} addi s3, s3, -1; beqz s3, out; j top\nout: exit", 1, 1) is Fault.NONE
    )
    assert Control(gpu, config).counters()["icache_misses"] == size // 64


@pytest.mark.parametrize("memory", ["shared", "accumulators"])
@pytest.mark.parametrize("blocks", [1, 2, 3, 4])
def test_as_many_blocks_are_resident_as_their_memory_allows(open_gpu, config, memory, blocks):
    gpu, chunks = open_gpu(mem_latency=1)
    whole = config.shared_bytes if memory == "shared" else config.accumulator_bytes
    code = "li a0, 10\ntop: addi a0, a0, -1; bnez a0, top; exit"
    assert fault_of(gpu, code, 5, 1, **{memory: whole // blocks & -256}) is Fault.NONE
    first_exit = issue_cycles(chunks)[np.argmax(issues(chunks, "pc"))]
    assert np.count_nonzero(cycles_on(chunks, config, trace.LAUNCH) < first_exit) == blocks
