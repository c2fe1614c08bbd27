"""The matrix unit's descriptors, over the whole range of every field."""

import random
from dataclasses import replace

import pytest

from eddy.verify import programs
from eddy.verify.stimulus.matrix import render
from eddy_arch.faults import Fault
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.matrix import MAX_ROWS, SIDE_BITS, Descriptor
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from verif.corners.launching import fault_of, likely_fault_of

DATA = MEMORY_BASE + programs.DATA
WAIT = "mwait.copy zero; mwait.mul zero"
COMMANDS = {
    "copy": [("mset.a", Descriptor(DATA, 0, 2, 3)), ("mcopy", Descriptor(DATA + 96, 0, 2, 3))],
    "multiply": [
        ("mset.a", Descriptor(SHARED_BASE, 0, 2, 3, Format.MXFP8)),
        ("mset.as", Descriptor(SHARED_BASE, 0, 2, 1, Format.E8M0)),
        ("mset.b", Descriptor(SHARED_BASE, 0, 3, 2, Format.E4M3)),
        ("mmadd", Descriptor(ACCUMULATOR_BASE, 16, 2, 2)),
    ],
}
ROWS_PER_MULTIPLY = 1100
"""Of sums. It is enough for the largest value of any one side but K, and bounds the test's time."""


def run(gpu, config, code, data=b"", launch=fault_of):
    memories = {"shared": config.shared_bytes, "accumulators": config.accumulator_bytes}
    return launch(gpu, f"{code}\n{WAIT}; exit", 1, 1, data=data, **memories)


def fill_shared_memory(gpu, config, rng):
    """With numbers that are finite, and not far from 1, in every format."""
    data = bytes(rng.choices([*range(0x38, 0x42), *range(0xB8, 0xC2)], k=config.shared_bytes))
    whole = Descriptor(DATA, 1024, config.shared_kib, 1024)
    steps = [("mset.a", whole), ("mcopy", replace(whole, address=SHARED_BASE))]
    assert run(gpu, config, render(steps), data) is Fault.NONE


def one_bit_away(tile):
    for bit in range(96):
        words = (word ^ (1 << bit % 32) * (at == bit // 32) for at, word in enumerate(tile.words))
        yield Descriptor.from_words(*words)


@pytest.mark.parametrize(
    ("kind", "at"), [("copy", 0), ("copy", 1), *(("multiply", n) for n in range(4))]
)
def test_each_bit_of_a_descriptor_moves_the_tile_or_is_refused(gpu, config, seed, kind, at):
    fill_shared_memory(gpu, config, random.Random(seed))
    steps, faults = list(COMMANDS[kind]), set()
    name, tile = steps[at]
    for other in one_bit_away(tile):
        # The program is below the data, and must not be overwritten.
        if not MEMORY_BASE <= other.address < DATA:
            steps[at] = name, other
            faults.add(run(gpu, config, render(steps), launch=likely_fault_of))
    assert Fault.NONE in faults
    assert faults & {Fault.TILE_OUT_OF_RANGE, Fault.ACCUMULATOR_OUT_OF_RANGE}


def up_to(rng, most):
    """As likely to have any number of bits as any other."""
    return min(rng.randint(1, 1 << rng.randint(1, most.bit_length())), most)


def anywhere(rng, start, size, tile, unit=1):
    """The tile at a random place with a random stride, or None if it does not fit."""
    least = -(-tile.row_bytes // unit)
    if (room := size // unit - tile.rows * least) < 0:
        return None
    gap = up_to(rng, room // tile.rows + 1) - 1
    address = start + unit * rng.randint(0, room - gap * tile.rows)
    return replace(tile, address=address, stride=unit * (least + gap))


def random_multiply(rng, config):
    dim, most = config.matrix_dim, (1 << SIDE_BITS) - 1
    m, n, k = up_to(rng, MAX_ROWS), up_to(rng, most), up_to(rng, most)
    if m * -(-n // dim) * -(-k // dim) > ROWS_PER_MULTIPLY:
        return None
    blocks, integer, steps = -(-k // SCALE_BLOCK), rng.choice(config.formats).is_integer, []
    for name, shape, scales in (("a", (m, k), (m, blocks)), ("b", (k, n), (blocks, n))):
        format = rng.choice([each for each in config.formats if each.is_integer == integer])
        turned = rng.getrandbits(1)
        parts = [(name, shape, format), (f"{name}s", scales, Format.E8M0)]
        for slot, sides, kind in parts[: 1 + format.is_scaled]:
            tile = Descriptor(0, 0, *sides[:: -1 if turned else 1], kind, turned)
            steps.append((f"mset.{slot}", anywhere(rng, SHARED_BASE, config.shared_bytes, tile)))
    sums = Descriptor(0, 0, m, n, Format.TF32)
    target = anywhere(rng, ACCUMULATOR_BASE, config.accumulator_bytes, sums, 4 * dim)
    steps.append((rng.choice(["mmul", "mmadd"]), target))
    return steps if all(tile for _, tile in steps) else None


def test_long_thin_multiplies_agree_wherever_their_tiles_lie(gpu, config, seed):
    rng, commands = random.Random(seed), []
    fill_shared_memory(gpu, config, rng)
    while len(commands) < 24:
        commands += filter(None, [random_multiply(rng, config)])
    assert run(gpu, config, "\n".join(map(render, commands))) is Fault.NONE


def test_long_thin_copies_agree_wherever_their_tiles_lie(gpu, config, seed):
    rng, commands, most = random.Random(seed), [], (1 << SIDE_BITS) - 1
    fill_shared_memory(gpu, config, rng)
    shared = SHARED_BASE, config.shared_bytes
    while len(commands) < 32:
        format, rows, columns = rng.choice(list(Format)), up_to(rng, most), up_to(rng, most)
        tile = Descriptor(0, 0, rows, columns, format)
        near = anywhere(rng, *shared, tile)
        far = anywhere(rng, DATA, config.heap_bytes - programs.DATA, tile)
        # Out and back, since most of memory holds only zeros.
        if near and rows * -(-tile.row_bytes // config.bus_bytes) < 600:
            back = anywhere(rng, *shared, tile)
            commands += [[("mset.a", near), ("mcopy", far)], [("mset.a", far), ("mcopy", back)]]
    assert run(gpu, config, f"\n{WAIT}\n".join(map(render, commands))) is Fault.NONE
