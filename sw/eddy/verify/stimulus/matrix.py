"""Straight-line code for the matrix unit. s10 is a third scratch register.

Commands race with each other and with the lanes. The layout rules out only the two races that
lockstep cannot follow: scales never change, and lanes store to a row that no multiply touches.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random
from typing import Any

from eddy_arch.formats import SCALE_BIAS, SCALE_BLOCK, SCALE_NAN, Format
from eddy_arch.matrix import (
    MAX_ROWS,
    ORIGIN_BITS,
    TEXEL_COMPONENTS,
    TEXEL_FORMATS,
    Descriptor,
    TexelSource,
)
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.operations import Unit
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

from . import graphics
from .statements import DATA_BYTES, GRAPHICS_AT, LOCK_BYTES, Statements, Target

TILE_BYTES, SCALE_BYTES = 768, 256
"""The start of shared memory: tiles, then scales."""
LEAST_BYTES = TILE_BYTES + SCALE_BYTES
"""Of shared memory and of accumulators. Every configuration has as much."""

Step = tuple[str, Descriptor]
"""An instruction, and the tile that its operands describe."""


def scales(rng: Random) -> bytes:
    """What follows the locks in device memory."""
    usual = range(SCALE_BIAS - 8, SCALE_BIAS + 8)
    return bytes(rng.choices([*usual, *usual, 0, SCALE_NAN - 1, SCALE_NAN], k=SCALE_BYTES))


def texel_source(rng: Random, tables: int) -> TexelSource:
    """In a texture of the `graphics.tables` at that address, and mostly across an edge of it."""
    far = 1 << ORIGIN_BITS - 1
    x, y = (
        rng.choice([0, 0, 0, -1, -1, -2, 1, rng.randrange(8), rng.choice([-far, far - 1, 60])])
        for _ in "xy"
    )
    layer, level = (rng.choice([0] * 6 + [1, rng.randrange(16)]) for _ in range(2))
    handle = tables + DESCRIPTOR_ALIGNMENT * rng.randrange(graphics.TEXTURES)
    return TexelSource(handle, x, y, rng.choice(TEXEL_COMPONENTS), layer, level)


def render(steps: Iterable[Step]) -> str:
    line = "li t5, {1}; li t6, {2}; li s10, {3}; {0} t5, t6, s10"
    return "\n".join(line.format(name, *tile.words) for name, tile in steps)


class MatrixStatements(Statements):
    def __init__(
        self,
        rng: Random,
        target: Target,
        origin: int,
        bare: bool,
        shared_bytes: int,
        accumulator_bytes: int,
    ) -> None:
        super().__init__(rng, target, origin, bare, shared_bytes)
        self.writable_shared_bytes = TILE_BYTES
        self.accumulator_bytes = accumulator_bytes
        self._stride = 8 * max(self.config.sweep_tiles * self.config.matrix_dim, self.config.lanes)
        kinds = {each.is_integer for each in self.config.formats}
        self._can_mix = self.config.mixed_products and len(kinds) == 2
        # Near the middle, rows lie in both banks.
        self._rows = min(accumulator_bytes // self._stride, 12)
        self._first = ACCUMULATOR_BASE + (accumulator_bytes - self._rows * self._stride) // 2

    def prologue(self) -> str:
        """Each warp fetches the same scales, and then some operands."""

        def fetch(source: int, target: int, size: int) -> list[Step]:
            tile = Descriptor(source, 0, 1, size)
            return [("mset.a", tile), ("mcopy", replace(tile, address=target))]

        steps = fetch(
            self.data + 2 * DATA_BYTES + LOCK_BYTES, SHARED_BASE + TILE_BYTES, SCALE_BYTES
        )
        steps += fetch(self.data + self.rng.choice([0, DATA_BYTES]), SHARED_BASE, TILE_BYTES)
        return f"{render(steps)}\nmwait.copy zero"

    def _tile(
        self, start: int, size: int, rows: int, columns: int, format: Format, transposed: int = 0
    ) -> Descriptor | None:
        rows, columns = (columns, rows) if transposed else (rows, columns)
        tile = Descriptor(0, 0, rows, columns, format, transposed)
        stride = tile.row_bytes + self.rng.choice([0, 0, 1, 5])
        room = size - max(rows - 1, 0) * stride - tile.row_bytes
        offset = self.rng.choice([0, room, self.rng.randint(0, max(room, 0))])
        return replace(tile, address=start + offset, stride=stride) if room >= 0 else None

    def _copy(self) -> list[Step]:
        rng, format = self.rng, self.rng.choice(list(Format))
        places = [(SHARED_BASE, TILE_BYTES), (self.data, 512), (self.data, 2 * DATA_BYTES)]
        steps = [
            (name, self._tile(*rng.choice(places), rng.randint(0, 4), rng.randint(0, 24), format))
            for name in ("mset.a", "mcopy")
        ]
        return [(name, tile) for name, tile in steps if tile]

    def _copy_texels(self) -> list[Step]:
        rng, source = self.rng, texel_source(self.rng, self.data + GRAPHICS_AT)
        shape = rng.randint(0, 4), source.components * rng.randint(0, 8)
        target = self._tile(SHARED_BASE, TILE_BYTES, *shape, rng.choice(TEXEL_FORMATS))
        assert target, "the largest of them fits"
        return [("mset.a", source.descriptor), ("mcopy.tex", target)]

    def _operand_steps(
        self, name: str, integer: bool, shape: tuple[int, int], scales_shape: tuple[int, int]
    ) -> Iterator[tuple[str, Descriptor | None]]:
        format = self.rng.choice([f for f in self.config.formats if f.is_integer == integer])
        turned = self.rng.getrandbits(1)
        yield f"mset.{name}", self._tile(SHARED_BASE, TILE_BYTES, *shape, format, turned)
        if format.is_scaled:
            place = SHARED_BASE + TILE_BYTES, SCALE_BYTES
            yield f"mset.{name}s", self._tile(*place, *scales_shape, Format.E8M0, turned)

    def _multiply(self) -> list[Step]:
        rng, dim = self.rng, self.config.matrix_dim
        while True:
            m, n = rng.randint(1, self._rows - 1), rng.randint(1, self.config.sweep_tiles * dim + 2)
            k = rng.choice([1, dim - 1, dim, dim + 1, SCALE_BLOCK + 1])
            blocks, integer = -(-k // SCALE_BLOCK), rng.choice(self.config.formats).is_integer
            mixes = self._can_mix and rng.random() < 0.3
            first = rng.randrange(self._rows - m) * self._stride
            first += 4 * rng.randrange(0, self._stride // 4 - n + 1, dim)
            steps = [
                *self._operand_steps("a", integer, (m, k), (m, blocks)),
                *self._operand_steps("b", integer != mixes, (k, n), (blocks, n)),
                (
                    self.choose("mmul", "mmadd"),
                    Descriptor(self._first + first, self._stride, m, n),
                ),
            ]
            if all(tile for _, tile in steps):
                return [(name, tile) for name, tile in steps if tile]

    def copy(self) -> str:
        return render(self._copy())

    def copy_texels(self) -> str:
        return render(self._copy_texels())

    def multiply(self) -> str:
        """Where zeros save time, B often gets some first: in every row, or in every other."""
        steps = self._multiply()
        if not (self.config.sparsity or self.config.skip_zeros) or self.rng.random() < 0.5:
            return render(steps)
        b, every = dict(steps)["mset.b"], self.rng.choice([1, 2])
        zeros = replace(b, rows=-(-b.rows // every), stride=every * b.stride)
        clearing = render([("mset.a", Descriptor()), ("mcopy", zeros)])
        return f"{clearing}\nmwait.copy zero\n{render(steps)}"

    def matrix_wait(self) -> str:
        wait = self.choose("mwait.copy", "mwait.mul")
        return f"andi t5, {self.register()}, {self.rng.choice([0, 1, 3, -1])}; {wait} t5"

    def move(self, displaced: int = 0) -> str:
        rng, lines = self.rng, []
        for _ in range(rng.choice([1, 2, 6])):
            instruction = self._pick(Unit.ACCUMULATOR)
            row = rng.randrange(self._rows) if instruction.destination else self._rows - 1
            offset = (row - self._rows // 2) * self._stride
            offset += rng.randrange(0, self._stride, 4 * self.config.lanes)
            lines.append(self._line(instruction, xs1="t5", imm_i=offset, imm_s=offset))
        middle = self._first + self._rows // 2 * self._stride
        return "\n".join([f"li t5, {middle + displaced}", *lines])

    def matrix_fault(self) -> str:
        """One field of one descriptor is wrong, or a move's pointer."""
        rng = self.rng
        if rng.random() < 0.3:
            return self.move(rng.choice([2, self.accumulator_bytes, -self.accumulator_bytes]))
        if self.config.has_texel_copies and rng.random() < 0.3:
            return self._texels_fault()
        steps = rng.choice([self._copy, self._multiply])()
        name, tile = steps[at := rng.randrange(len(steps))]
        wrong: dict[str, Any] = rng.choice(
            [
                {"address": rng.choice([0, SHARED_BASE + self.shared_bytes, 2**32 - 1])},
                {"format": rng.randrange(len(Format), 16)},
                {"rows": rng.choice([0, MAX_ROWS + 1]), "stride": 2**31},
                *[{"address": tile.address + 4}] * (name in ("mmul", "mmadd")),
            ]
        )
        steps[at] = name, replace(tile, **wrong)
        return render(steps)

    def _texels_fault(self) -> str:
        """Each of these is sure to fault, so the program need have no textures."""
        source = texel_source(self.rng, self.data + GRAPHICS_AT)._replace(components=4)
        target = Descriptor(SHARED_BASE, 0, 1, 4, Format.FP16)
        handles = 0, source.handle + 4, SHARED_BASE, MEMORY_BASE + self.config.heap_bytes
        source, target = self.rng.choice(
            [
                (source._replace(handle=self.rng.choice(handles)), target),
                (source._replace(components=self.rng.choice([0, 3, 8])), target),
                (source, replace(target, format=self.rng.randrange(max(TEXEL_FORMATS) + 1, 16))),
                (source, replace(target, columns=self.rng.choice([1, 6]))),
                (source, replace(target, address=self.data)),
                (source, replace(target, address=SHARED_BASE + self.shared_bytes - 7)),
            ]
        )
        return render([("mset.a", source.descriptor), ("mcopy.tex", target)])
