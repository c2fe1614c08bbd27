"""The whole unit on its own, with random commands and with memories that are slow and fickle."""

import random
from collections import Counter, deque
from dataclasses import asdict

import cocotb
import numpy as np
import pytest
from cocotb.triggers import ClockCycles, Event, Lock, with_timeout

from eddy.model.matrix.arithmetic import as_floats, decode, multiply_add
from eddy.model.matrix.sweeps import count_sweeps
from eddy_arch import Config
from eddy_arch.formats import Format
from eddy_arch.matrix import QUEUE_DEPTH, Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import AccumulatorOp, MatrixOp
from eddy_rtl.matrix import MatrixUnit
from verif import bench
from verif.matrix import reference
from verif.matrix.reference import FAST_ARRAY

SHARED_BYTES, ACCUMULATOR_BYTES, DEVICE_BYTES = 8192, 8192, 8192
"""Of each warp, which is a block of its own."""
STRIDE = 64
"""Accumulators from one row of a tile to the next."""
SWEEP_COUNTERS = "matrix_rows", "paired_rows", "sparse_rows", "skipped_sweeps"


class Surroundings:
    """Stands in for the core and its memories. All ones, which they start as, is NaN."""

    def __init__(self, dut, stall, latency):
        self.dut, self.config = dut, bench.parameters()["config"]
        self.rng = np.random.default_rng(random.getrandbits(32))
        self.shared = np.full(self.config.shared_bytes, 0xFF, np.uint8)
        self.device = self.rng.integers(256, size=2 * DEVICE_BYTES, dtype=np.uint8)
        self.instructions = bench.Source(dut, "instruction")
        self.moves, self.results = bench.Source(dut, "move"), bench.Sink(dut, "result", stall)
        self.moving = Lock()
        self.releases = [Event() for _ in range(self.config.warps)]
        self.rows = []
        """The cycle of each row of sums."""
        self.counted, self.expected_counts = Counter(), Counter()
        cocotb.start_soon(self._serve(stall, latency))

    async def _serve(self, stall, latency):
        dut, lines = self.dut, deque()
        rows = self.shared.reshape(-1, 4 * self.config.beat_lanes)
        beats = self.device.reshape(-1, self.config.bus_bytes)
        while True:
            ready = {name: random.random() >= stall for name in ("shared_write", "shared_read")}
            ready["request"] = random.random() >= stall
            for name, value in ready.items():
                dut[f"memory_{name}_ready"].value = value
            await dut.clk.rising_edge
            taken = {
                name: bench.peek(dut, f"memory_{name}_payload")
                for name in ready
                if ready[name] and dut[f"memory_{name}_valid"].value
            }
            if write := taken.get("shared_write"):
                merge(rows[write["row"]], write)
            dut.memory_shared_data_valid.value = "shared_read" in taken
            if "shared_read" in taken:
                dut.memory_shared_data_payload.value = number(rows[taken["shared_read"]])
            if (request := taken.get("request")) and request["write"]:
                merge(beats[request["line"]], request)
            elif request:
                lines.append((bench.cycle() + latency, number(beats[request["line"]])))
            dut.memory_line_valid.value = due = bool(lines) and lines[0][0] <= bench.cycle()
            if due:
                dut.memory_line_payload.value = lines.popleft()[1]
            assert not dut.fault_valid.value, bench.peek(dut, "fault_payload")
            if dut.records_row_valid.value:
                self.rows.append(bench.cycle())
            self.counted.update(bench.peek(dut, "events"))
            released = bench.peek(dut, "released")
            for warp, release in enumerate(self.releases):
                if released >> warp & 1:
                    release.set()


def number(line):
    return int.from_bytes(line.tobytes(), "little")


def merge(line, write):
    data = np.frombuffer(write["data"].to_bytes(len(line), "little"), np.uint8)
    np.copyto(line, data, where=[bool(write["mask"] >> byte & 1) for byte in range(len(line))])


class Warp:
    def __init__(self, world, number):
        self.world, self.number, self.rng = world, number, world.rng
        self.shared = world.shared[number * SHARED_BYTES :][:SHARED_BYTES]
        self.device = world.device[number * DEVICE_BYTES :][:DEVICE_BYTES]
        self.allocation = {"base": number * ACCUMULATOR_BYTES, "bytes": ACCUMULATOR_BYTES}
        self.free = 0

    def describe(self, op, tile):
        origin = {"warp": self.number, "accumulators": self.allocation}
        origin |= {"shared_base": self.number * SHARED_BYTES, "shared_bytes": SHARED_BYTES}
        self.world.instructions.put({"op": op, "descriptor": asdict(tile), "origin": origin})

    async def park(self, op, tile):
        self.world.releases[self.number].clear()
        self.describe(op, tile)
        await with_timeout(self.world.releases[self.number].wait(), 1, "ms")

    async def wait(self, op, allowed=0):
        await self.park(op, Descriptor(allowed))

    async def move(self, op, words):
        """Loads or stores whole rows of a tile at the block's first accumulator."""
        lanes, world = self.world.config.beat_lanes, self.world
        move = {"op": op, "mask": (1 << lanes) - 1, "accumulators": self.allocation}
        parts, loaded = words.reshape(-1, lanes).tolist(), []
        for first in range(0, len(parts), 4):
            async with world.moving:
                some = list(enumerate(parts))[first : first + 4]
                await world.moves.send(
                    move | {"pointer": ACCUMULATOR_BASE + 4 * lanes * index, "data": part}
                    for index, part in some
                )
                if op is AccumulatorOp.LOAD:
                    loaded += [each["value"] for each in await world.results.take(len(some))]
        return np.array(loaded, np.uint32).reshape(-1, STRIDE)

    def place(self, format, codes, transposed, packed=False):
        """Puts a tile in shared memory, at any alignment unless it is `packed`."""
        codes = codes.T if transposed else codes
        rows = reference.stored_rows(format, codes)
        start, stride = (each + (0 if packed else random.randrange(4)) for each in (self.free, 0))
        stride += rows.shape[1]
        self.shared[start + stride * np.arange(len(rows))[:, None] + range(rows.shape[1])] = rows
        self.free = start + len(rows) * stride
        return Descriptor(SHARED_BASE + start, stride, *codes.shape, format, transposed)

    def operand(self, name, format, length, depth, wild, integer):
        """Describes a random A or B, and gives its numbers."""
        turn = np.transpose if name == "B" else np.asarray
        transposed, scales = random.getrandbits(1), None
        codes = reference.random_codes(format, (length, depth), self.rng, wild)
        if name == "B":
            codes = reference.pruned(format, codes, self.world.config.matrix_dim, self.rng)
        self.describe(MatrixOp[f"SET_{name}"], self.place(format, turn(codes), transposed))
        if format.is_scaled:
            scales = reference.random_scales(codes.shape, self.rng, wild)
            tile = self.place(Format.E8M0, turn(scales), transposed)
            self.describe(MatrixOp[f"SET_{name}_SCALES"], tile)
            scales = turn(reference.spread(scales, depth))
        numbers = decode(format, turn(codes), scales)
        return as_floats(numbers) if format.is_integer and not integer else numbers

    async def multiply_at_random(self):
        """A few multiplies in a row, on overlapping parts of random accumulators."""
        config, wild = self.world.config, random.random() < 0.4
        dim, integer = config.matrix_dim, random.choice(config.formats).is_integer
        if config.has_int8_pairs and random.random() < 0.3:
            integer = True
        formats = [each for each in config.formats if each.is_integer == integer]
        others = config.formats if config.mixed_products and not integer else formats
        height = random.choice([2, 6, 20])
        expected = reference.random_codes(Format.TF32, (height, STRIDE), self.rng, wild)
        await self.move(AccumulatorOp.STORE, expected)
        self.free, self.shared[:] = 0, 0xFF
        for _ in range(random.choice([1, 3, QUEUE_DEPTH + 2])):
            m, n = random.randint(1, height), random.randint(1, random.choice([dim, 20, STRIDE]))
            k = random.randint(1, random.choice([2, 2 * dim, 70]))
            pair = random.sample([random.choice(formats), random.choice(others)], 2)
            sizes = (
                (side + 4) * (k + 4) * (f.bits // 8 + 1)
                for side, f in zip((m, n), pair, strict=True)
            )
            if self.free + sum(sizes) > SHARED_BYTES:
                continue
            a = self.operand("A", pair[0], m, k, wild, integer)
            b = self.operand("B", pair[1], n, k, wild, integer)
            row, column = random.randint(0, height - m), random.randrange(0, STRIDE - n + 1, dim)
            column -= column % random.choice([1, 4 * dim])
            op = random.choice([MatrixOp.MULTIPLY, MatrixOp.MULTIPLY_ADD, MatrixOp.MULTIPLY_ADD])
            part = expected[row : row + m, column : column + n]
            part[:] = multiply_add(a, b, part * (op is MatrixOp.MULTIPLY_ADD), dim, integer)
            pointer = ACCUMULATOR_BASE + 4 * (row * STRIDE + column)
            target, overwrite = Descriptor(pointer, 4 * STRIDE, m, n), op is MatrixOp.MULTIPLY
            self.world.expected_counts += count_sweeps(config, a, b, target, integer, overwrite)
            await self.park(op, target)
        await self.wait(MatrixOp.WAIT_MULTIPLIES)
        np.testing.assert_array_equal(await self.move(AccumulatorOp.LOAD, expected), expected)

    async def copy_at_random(self):
        """Copies from the first half of either memory to the second half of either."""
        half = SHARED_BYTES // 2
        self.shared[:] = self.rng.integers(256, size=SHARED_BYTES)
        bases = [SHARED_BASE, MEMORY_BASE + self.number * DEVICE_BYTES]
        expected = [self.shared.copy(), self.device.copy()]

        def tile(start):
            space, rows = random.getrandbits(1), random.randint(0, 6)
            width = random.choice([random.randint(0, 9), random.randint(0, 300), 256])
            stride, start = width + random.choice([0, 1, 32]), start + random.choice([0, 3, 250])
            index = start + stride * np.arange(rows)[:, None] + np.arange(width)
            return space, index, Descriptor(bases[space] + start, stride, rows, width)

        for _ in range(random.choice([1, 3, 2 * QUEUE_DEPTH])):
            (origin, read, source), (space, written, target) = tile(0), tile(half)
            data = expected[origin][read][: target.rows, : target.columns]
            expected[space][written] = 0
            expected[space][written[: data.shape[0], : data.shape[1]]] = data
            self.describe(MatrixOp.SET_A, source)
            await self.park(MatrixOp.COPY, target)
        await self.wait(MatrixOp.WAIT_COPIES)
        np.testing.assert_array_equal([self.shared, self.device], expected)

    async def work_at_random(self, rounds):
        for _ in range(rounds):
            await random.choice([self.multiply_at_random] * 2 + [self.copy_at_random])()


@cocotb.test()
@cocotb.parametrize((("stall", "latency"), [(0, 1), (0.4, 20), (0.1, 200)]))
async def random_commands_give_the_bits_of_the_model(dut, stall, latency):
    await bench.start(dut)
    world = Surroundings(dut, stall, latency)
    warps = [Warp(world, number) for number in range(min(2, world.config.warps))]
    rounds = bench.parameters()["rounds"]
    for task in [cocotb.start_soon(warp.work_at_random(rounds)) for warp in warps]:
        await task
    await ClockCycles(dut.clk, 3)
    assert (bench.peek(dut, "quiet"), bench.peek(dut, "busy")) == (1, 0)
    assert +Counter({name: world.counted[name] for name in SWEEP_COUNTERS}) == world.expected_counts
    if world.config.sparsity and world.config.int8_pairs:
        assert len(world.expected_counts) >= len(SWEEP_COUNTERS) - 1, world.expected_counts


@cocotb.test()
async def the_array_takes_a_row_every_cycle_and_a_wait_lets_younger_commands_run(dut):
    await bench.start(dut)
    world = Surroundings(dut, stall=0, latency=1)
    warp, config = Warp(world, 0), world.config
    format = min(config.formats, key=lambda each: each.bits if not each.is_scaled else 32)
    if config.matrix_dim * format.bits > 32 * config.beat_lanes:
        pytest.skip("shared memory is narrower than a row of the array")
    m, n, k, commands = 32, STRIDE, 2 * config.matrix_dim, 3
    warp.describe(MatrixOp.SET_A, warp.place(format, np.zeros((m, k), np.uint8), 0, packed=True))
    warp.describe(MatrixOp.SET_B, warp.place(format, np.ones((k, n), np.uint8), 0, packed=True))
    if format.is_scaled:
        for name, shape in (("A", (m, 1)), ("B", (1, n))):
            scales = warp.place(Format.E8M0, np.zeros(shape, np.uint8), 0, packed=True)
            warp.describe(MatrixOp[f"SET_{name}_SCALES"], scales)
    for _ in range(commands):
        await warp.park(MatrixOp.MULTIPLY_ADD, Descriptor(ACCUMULATOR_BASE, 4 * STRIDE, m, n))
    each = m * n * k // config.matrix_dim**2 // (1 + (format.is_integer and config.int8_pairs))
    for done in range(1, commands + 1):
        await warp.wait(MatrixOp.WAIT_MULTIPLIES, commands - done)
        assert done * each <= len(world.rows) < done * each + 5
    if n >= 3 * config.matrix_dim:
        assert world.rows[-1] - world.rows[0] == commands * each - 1


@cocotb.test()
async def one_row_takes_a_line_of_weights_every_cycle(dut):
    await bench.start(dut)
    world = Surroundings(dut, stall=0, latency=1)
    warp, config = Warp(world, 0), world.config
    dim, k = config.matrix_dim, 64
    line = dim * config.line_tiles(Format.INT8)
    if Format.INT8 not in config.formats or line < 4 * config.beat_lanes or line > STRIDE // 2:
        pytest.skip("the array is not as wide as a line of shared memory")
    for name, shape in (("A", (1, k)), ("B", (k, STRIDE))):
        tile = warp.place(Format.INT8, np.ones(shape, np.uint8), 0, packed=True)
        warp.describe(MatrixOp[f"SET_{name}"], tile)
    await warp.park(MatrixOp.MULTIPLY, Descriptor(ACCUMULATOR_BASE, 4 * STRIDE, 1, STRIDE))
    await warp.wait(MatrixOp.WAIT_MULTIPLIES)
    # Each slice also reads a line of A, and loses a cycle before and after that.
    assert world.rows[-1] - world.rows[0] <= k * STRIDE // line + 3 * k // dim


def large(**fields):
    return pytest.param(fields, marks=pytest.mark.large)


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"mixed_products": False}, marks=pytest.mark.slow),
        pytest.param(FAST_ARRAY, marks=pytest.mark.slow),
        large(**FAST_ARRAY, matrix_dim=8, lanes=8, simd_width=8, bus_bytes=32),
        large(**FAST_ARRAY, matrix_dim=16, lanes=32, simd_width=32, bus_bytes=128),
        large(weight_columns=4, matrix_dim=8, lanes=8, simd_width=8),
        large(weight_columns=2, sparsity=True, matrix_dim=8, lanes=8, simd_width=8),
        large(int8_pairs=True, matrix_formats="int8,uint8"),
        large(skip_zeros=True, matrix_formats="int8,fp4"),
        large(matrix_dim=4, matrix_formats="int8,fp16", bus_bytes=4, dcache_misses=1),
        large(matrix_dim=16, matrix_formats="int8,uint8", lanes=1, warps=1, bus_bytes=64),
        large(matrix_dim=8, matrix_formats="mxfp4", lanes=2, accumulator_kib=128),
    ],
    ids=lambda fields: "-".join(map(str, fields.values())),
)
def test_the_unit(fields):
    config = Config.preset("tiny", **{"accumulator_kib": 16, **fields})
    bench.run(MatrixUnit(config), __file__, config=config, rounds=8)
