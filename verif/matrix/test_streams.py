"""Random streams of commands on the whole GPU, under back-pressure. Lockstep is the judge.

Warps work on the same memory with few waits, so their commands race. That pins down when each step
takes effect, as well as what it does.
"""

import random
from dataclasses import replace

import numpy as np
import pytest

import eddy
from eddy.sim.cocotb_transport import CocotbTransport
from eddy.sim.native import NativeTransport
from eddy_arch import trace
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import MAX_ROWS, Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, SHARED_BASE
from verif.matrix import reference

SHARED_BYTES, DEVICE_BYTES, ROWS, STRIDE = 4096, 4096, 16, 32
SCALES = 256
"""Bytes at the end of shared memory that never change, as the unit reads a scale many times."""

INSTRUCTIONS = ["mset.a", "mset.as", "mset.b", "mset.bs", "mcopy", "mmul", "mmadd"]
STEPS = {
    **{
        name: f'asm volatile("{name} %0, %1, %2" ::"r"(x), "r"(y), "r"(z))' for name in INSTRUCTIONS
    },
    "wait_copies": "eddy::wait_copies(x)",
    "wait_multiplies": "eddy::wait_multiplies(x)",
    "read": "if (z >> lane & 1) seen += eddy::accumulators(sums).load(x, y)",
    "load": "seen += ((volatile int*)x)[lane]",
    "store": "((volatile int*)x)[lane] = seen",
}
PLAYER = f"""
#include <eddy/matrix.h>
__global__ void play(const int* steps, int count, int* out) {{
    __accumulator__ int sums[{ROWS}][{STRIDE}];
    int lane = threadIdx.x % warpSize, thread = blockIdx.x * blockDim.x + threadIdx.x, seen = 0;
    for (steps += thread / warpSize * count * 4; count--; steps += 4) {{
        int x = steps[1], y = steps[2], z = steps[3];
        switch (steps[0]) {{
            {"".join(f"case {n}: {step}; break;" for n, step in enumerate(STEPS.values()))}
        }}
    }}
    out[thread] = seen;
}}"""


class Script:
    """Makes up the steps of a warp."""

    def __init__(self, config, device_address, rng):
        self.config, self.device, self.rng = config, device_address, rng

    def tile(self, start, size, rows, columns, format, transposed=0):
        rows, columns = (columns, rows) if transposed else (rows, columns)
        tile = Descriptor(0, 0, rows, columns, format, transposed)
        stride = tile.row_bytes + self.rng.choice([0, 0, 1, 5])
        room = size - max(rows - 1, 0) * stride - tile.row_bytes
        offset = self.rng.choice([0, room, self.rng.randint(0, room)])
        return replace(tile, address=start + offset, stride=stride)

    def anywhere(self):
        return self.rng.choice([(SHARED_BASE, SHARED_BYTES - SCALES), (self.device, DEVICE_BYTES)])

    def copy(self):
        rng, format = self.rng, self.rng.choice(list(Format))
        return [
            (name, self.tile(*self.anywhere(), rng.randint(0, 7), rng.randint(0, 60), format))
            for name in ("mset.a", "mcopy")
        ]

    def multiply(self):
        rng, dim, steps = self.rng, self.config.matrix_dim, []
        integer = rng.choice(self.config.formats).is_integer
        m, n, k = rng.randint(1, ROWS), rng.randint(1, 18), rng.choice([1, 5, 16, 35])
        blocks = -(-k // SCALE_BLOCK)
        for name, shape, scales in (("a", (m, k), (m, blocks)), ("b", (k, n), (blocks, n))):
            format = rng.choice([f for f in self.config.formats if f.is_integer == integer])
            turned, elements = rng.getrandbits(1), SHARED_BYTES - SCALES
            steps.append((f"mset.{name}", self.tile(SHARED_BASE, elements, *shape, format, turned)))
            if format.is_scaled:
                tile = self.tile(SHARED_BASE + elements, SCALES, *scales, Format.E8M0, turned)
                steps.append((f"mset.{name}s", tile))
        first = rng.randint(0, ROWS - m) * STRIDE + rng.randrange(0, STRIDE - n + 1, dim)
        target = Descriptor(ACCUMULATOR_BASE + 4 * first, 4 * STRIDE, m, n)
        return [*steps, (rng.choice(["mmul", "mmadd"]), target)]

    def wait(self):
        allowed = self.rng.choice([0, 1, 2, 2**32 - 1])
        return [(self.rng.choice(["wait_copies", "wait_multiplies"]), (allowed, 0, 0))]

    def read(self):
        column = self.rng.randrange(0, STRIDE, self.config.lanes)
        return [("read", (self.rng.randrange(ROWS), column, self.rng.getrandbits(32)))]

    def access(self):
        start, size = self.anywhere()
        pointer = start + self.rng.randrange(0, size - 4 * self.config.lanes, 4)
        return [(self.rng.choice(["load", "store"]), (pointer, 0, 0))]

    def fill(self):
        source = Descriptor(self.device + DEVICE_BYTES, 0, 1, SHARED_BYTES)
        target = replace(source, address=SHARED_BASE)
        return [("mset.a", source), ("mcopy", target), ("wait_copies", (0, 0, 0))]

    def spoiled(self, steps):
        """The same, but for one field of one descriptor, which may or may not still be legal."""
        rng, at = self.rng, self.rng.randrange(len(steps))
        name, tile = steps[at]
        field = rng.choice(["address", "stride", "rows", "columns", "format", "transposed"])
        old = getattr(tile, field)
        new = {
            "address": [0, old + 1, old - 1, old + 4 * STRIDE, old ^ 1 << 31, 2**32 - 1],
            "stride": [old + 1, 4, 2 * old, 2**31, 2**32 - 16],
            "format": range(16),
            "transposed": [1 - old],
        }.get(field, [0, old + 1, MAX_ROWS + 1])
        return [*steps[:at], (name, replace(tile, **{field: rng.choice(new)})), *steps[at + 1 :]]


class Player:
    def __init__(self, dev, seed):
        self.dev, self.kernel = dev, dev.compile(PLAYER).get_function("play")
        shape, rng = (DEVICE_BYTES + SHARED_BYTES) // 2, np.random.default_rng(seed)
        self.memory = dev.asarray(reference.random_codes(Format.FP16, shape, rng))
        self.script = Script(dev.config, self.memory.ptr, random.Random(seed))

    def play(self, blocks, scripts):
        """Gives each warp a script."""
        count = min(map(len, scripts))
        rows = [
            [(list(STEPS).index(name), *getattr(given, "words", given)) for name, given in steps]
            for steps in scripts
        ]
        table = self.dev.asarray(np.array([steps[:count] for steps in rows], np.uint32))
        threads = len(scripts) * self.dev.config.lanes
        arguments = table, count, self.dev.empty(threads, np.int32)
        return self.kernel(blocks, threads // blocks, arguments, shared_mem=SHARED_BYTES)

    def race(self, blocks, warps, length):
        script = self.script
        kinds = [script.copy, script.multiply, script.wait, script.read, script.read, script.access]
        scripts = [script.fill() for _ in range(blocks * warps)]
        for steps in scripts:
            while len(steps) < length:
                steps += script.rng.choice(kinds)()
        counters = self.play(blocks, scripts).counters
        assert counters["matrix_rows"] and counters["copy_writes"]
        return counters


@pytest.mark.parametrize(
    ("fields", "rounds"),
    [
        ({}, 2),
        pytest.param({"cores": 2}, 1, marks=pytest.mark.slow),
        pytest.param(reference.FAST_ARRAY, 2, marks=pytest.mark.slow),
        pytest.param({}, 20, marks=pytest.mark.large),
        *(pytest.param(fields, 4, marks=pytest.mark.large) for fields in reference.ODD_SHAPES),
    ],
    ids=str,
)
def test_racing_commands_agree_with_the_model(fields, rounds, seed):
    config = eddy.Config.preset("tiny", **fields)
    transport = NativeTransport(config, trace=True, stall=0.3, seed=seed)
    with eddy.Device(transport, config, check=True) as dev:
        player = Player(dev, seed)
        runs = [player.race(*shape, length=60) for shape in [(1, 4), (5, 2)] * rounds]
        assert sum(counters["accumulator_conflicts"] for counters in runs)


@pytest.mark.slow
def test_commands_run_through_the_axi_ports_under_cocotb(seed):
    config = eddy.Config.preset("tiny")
    with eddy.Device(CocotbTransport(config, stall=0.3, seed=seed), config, check=True) as dev:
        Player(dev, seed).race(blocks=1, warps=2, length=24)


class Tampered(NativeTransport):
    """Reports one wrong word: in `field` of the fifth row of `channel`."""

    def __init__(self, config, channel, field):
        super().__init__(config, trace=True)
        self._channel = trace.channels(config).index(channel)
        self._word = trace.HEADER_WORDS + (channel.fields + channel.column_fields).index(field)
        self._left = 4

    def take_trace(self):
        rows = super().take_trace().copy()
        matching = np.flatnonzero(rows[:, 2] == self._channel)
        if 0 <= self._left < len(matching):
            rows[matching[self._left], self._word] ^= 4
        self._left -= len(matching)
        return rows


@pytest.mark.parametrize(
    ("channel", "field", "words"),
    [
        (trace.ROW, "value", r"(?s)from column 0 of the array.*: mm"),
        (trace.ROW, "word", r"(?s)that a row of sums goes to.*: mm"),
        (trace.COPY_READ, "offset", r"(?s)offset of a copy's read.*mcopy"),
        (trace.COPY_WRITE, "offset", r"(?s)offset of a copy's write.*mcopy"),
        (trace.MOVE, "warp", r"(?s)warp of the next move.*mlw"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_lockstep_names_the_instruction_of_a_wrong_step(channel, field, words, seed):
    config = eddy.Config.preset("tiny")
    with eddy.Device(Tampered(config, channel, field), config, check=True) as dev:
        player = Player(dev, seed)
        with pytest.raises(eddy.Mismatch, match=words):
            player.race(blocks=1, warps=2, length=60)
        # The model has lost its place in the accumulators and descriptors, and must find it again.
        player.race(blocks=1, warps=2, length=30)


def test_lockstep_refuses_a_multiply_that_reads_elsewhere_even_if_its_sums_are_right():
    class ReadsElsewhere(NativeTransport):
        def take_trace(self):
            rows = super().take_trace()
            reads = rows[:, 2] == trace.channels(config).index(trace.OPERAND_READ)
            rows[reads, trace.HEADER_WORDS + trace.OPERAND_READ.fields.index("offset")] += 1024
            return rows

    config, zeros = eddy.Config.preset("tiny"), Descriptor(SHARED_BASE, 4, 4, 4)
    steps = [("mset.a", zeros), ("mset.b", zeros), ("mmul", Descriptor(ACCUMULATOR_BASE, 16, 4, 4))]
    with eddy.Device(ReadsElsewhere(config, trace=True), config, check=True) as dev:
        with pytest.raises(eddy.Mismatch, match=r"(?s)bytes of A that it had not read.*mmul"):
            Player(dev, 0).play(1, [steps])


def test_the_rtl_and_the_model_refuse_the_same_descriptors(rtl, seed):
    player, causes = Player(rtl, seed), set()
    script = player.script
    for _ in range(150):
        try:
            player.play(1, [script.spoiled(script.rng.choice([script.copy, script.multiply])())])
            causes.add("none")
        except eddy.KernelFault as fault:
            causes |= {x for x in ("format", "shape", "misaligned", "leaves") if x in str(fault)}
    assert causes == {"none", "format", "shape", "misaligned", "leaves"}
