"""A seeded generator of SIMT programs that end: by exit, by a fault, or in a deadlock.

Threads race freely, since lockstep follows whatever order the RTL takes.
"""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eddy.model.memory import PAGE_BYTES
from eddy.sim.dram import BUILT_IN, FIXED
from eddy.verify.programs import DATA
from eddy_arch import Config
from eddy_arch.isa import Instruction, InstructionSet
from eddy_arch.memory_map import SHARED_ALIGNMENT
from eddy_arch.table import ISA

from . import graphics, matrix, values
from .case import INTERRUPTIONS, Case, Statement
from .control import MATRIX, Generator, Scope
from .focus import kind_of
from .statements import DATA_BYTES, FRAME_BYTES, GRAPHICS_AT, LOCK_BYTES, Statements, Target

QUEUED_SEEDS = 10
"""Of so many programs, one runs in a command queue too."""


@cache
def _pool() -> NDArray[np.uint32]:
    rng = random.Random(0)
    kinds = values.integer, values.single
    return np.array([[kind(rng) for _ in range(DATA_BYTES // 4)] for kind in kinds], "<u4")


def _shape(rng: random.Random, size: int) -> tuple[int, int, int]:
    """Three sides whose product is at most `size`."""
    x = rng.choice([size, rng.randint(1, size)])
    y = rng.randint(1, size // x)
    x, y, z = rng.sample([x, y, size // (x * y)], 3)
    return x, y, z


def _origin(config: Config, seed: int) -> int:
    """Any page that leaves room for the data, so that every bit of an address gets both values."""
    return random.Random(f"origin {seed}").randrange(0, config.heap_bytes - 4 * DATA, PAGE_BYTES)


def _statements(rng: random.Random, target: Target, origin: int) -> Statements:
    """Those of a kernel or a bare program, with or without the matrix unit."""
    config, favoured = target.config, set(map(kind_of, target.focus))
    bare = rng.random() < 0.25 or favoured == {"bar"}
    if config.matrix_dim and (rng.random() < 0.3 or not favoured.isdisjoint(MATRIX)):
        sizes = [
            whole if bare else rng.choice([matrix.LEAST_BYTES, matrix.LEAST_BYTES, whole])
            for whole in (config.shared_bytes, config.accumulator_bytes)
        ]
        return matrix.MatrixStatements(rng, target, origin, bare, *sizes)
    shared_bytes = rng.choice([0, 1, 3, 16, 21, config.shared_bytes // 32]) * SHARED_ALIGNMENT
    return Statements(rng, target, origin, bare, config.shared_bytes if bare else shared_bytes)


def generate(
    config: Config,
    seed: int,
    only: Collection[str] | None = None,
    *,
    isa: InstructionSet = ISA,
    focus: Sequence[Instruction] = (),
    length: int = 3,
) -> Case:
    """With `only`, it has `length` statements of those kinds. It favours the rows of `focus`."""
    case = _program(config, seed, only, isa, focus, length)
    if config.queues and not only and seed % QUEUED_SEEDS == QUEUED_SEEDS - 1:
        return replace(case, companions=_companions(case, focus))
    return case


def _companions(case: Case, focus: Sequence[Instruction]) -> tuple[Case, ...]:
    """Up to three kernels, none of which lies in another's memory."""
    chosen = [case]
    for seed in range(case.seed << 32, (case.seed << 32) + 8):
        if len(chosen) < 4:
            other = _program(case.config, seed, None, case.isa, focus, 0)
            if other.grid and all(abs(other.origin - each.origin) >= 4 * DATA for each in chosen):
                chosen.append(other)
    return tuple(chosen[1:])


def _program(
    config: Config,
    seed: int,
    only: Collection[str] | None,
    isa: InstructionSet,
    focus: Sequence[Instruction],
    length: int,
) -> Case:
    rng, origin = random.Random(seed), _origin(config, seed)
    plain = _statements(rng, Target(config, isa, focus), origin)
    generator, bare = Generator(plain, only), plain.bare

    prologue = f"csrr sp, stack_top; addi sp, sp, -{FRAME_BYTES}; csrr s8, shared_base\n"
    prologue += f"li s0, {plain.data}; csrr s1, mhartid"
    if bare:
        warps, lanes = rng.randint(1, config.warps), rng.choice([-1, rng.getrandbits(32) | 1])
        spawn = f"li t5, {warps}; li t6, spawned; wspawn t5, t6"
        prologue = f"{spawn}\nspawned: li t5, {lanes}; tmc t5; li s9, {warps}\n{prologue}"
    if isinstance(plain, matrix.MatrixStatements):
        prologue += f"\n{plain.prologue()}"
    pool = np.random.default_rng(seed).permuted(_pool(), axis=1)
    loads = tuple(
        Statement(plain.fresh(register))
        for register in plain.integers + plain.floats + plain.doubles
    )
    threads = rng.choice(
        [config.threads, rng.randint(1, config.threads), rng.randint(1, config.lanes)]
    )
    # A long grid keeps warps at every stage of the program, and spreads the cost of making it.
    most_blocks = max(5 * config.cores, rng.choice([0, 0, 512 // config.threads]))
    case = Case(
        config=config,
        seed=seed,
        prologue=prologue,
        statements=loads + generator.body(Scope(), length if only else rng.choice([5, 20, 40, 80])),
        grid=None if bare else _shape(rng, rng.randint(1, most_blocks)),
        block=_shape(rng, threads),
        shared_bytes=plain.shared_bytes,
        accumulator_bytes=plain.accumulator_bytes,
        data=pool.tobytes() + bytes(LOCK_BYTES) + matrix.scales(rng),
        mem_latency=rng.choice([1, 2, 5, 20, 20, 100]),
        stall=rng.choice([0, 0, 0.3, 0.7]),
        origin=origin,
        isa=isa,
        dram_name=random.Random(f"memory {seed}").choice([*BUILT_IN, *[FIXED] * 9]),
    )
    if not {"texture", "raster", "copy_texels"}.isdisjoint(generator.weights):
        tables = graphics.tables(rng, plain.data + GRAPHICS_AT)
        case = replace(case, data=case.data.ljust(GRAPHICS_AT, b"\0") + tables)
    if rng.random() < 0.15:
        # After the last two, lockstep has to copy all of memory.
        [how] = rng.choices(INTERRUPTIONS, [4, 1, 1])
        return replace(case, interruption=(how, rng.randrange(1 << rng.randint(4, 12))))
    return case
