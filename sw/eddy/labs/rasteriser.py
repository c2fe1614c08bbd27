"""The GPU's rasteriser around a student's edge test, in Amaranth's own simulator."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from amaranth.back import rtlil
from amaranth.sim import Simulator, SimulatorContext
from numpy.typing import NDArray

from eddy.base.errors import Error
from eddy.base.sizes import ceil_div
from eddy_arch import Config
from eddy_arch.operations import RasterOp
from eddy_arch.raster import COVERED, QUAD_LANES, SUBPIXEL_BITS, TILE, VERTEX_BITS
from eddy_rtl.graphics import Rasteriser
from eddy_rtl.graphics.raster.edge import EDGE

__all__ = ["EDGE", "FAN", "FAN_SIDE", "PIXEL", "Triangle", "fan", "rasterise"]

Corner = tuple[float, float]
Triangle = Sequence[Corner]
"""Three corners, in pixels. The rasteriser draws it only if they run clockwise."""

PIXEL = 1 << SUBPIXEL_BITS
MAX_SIDE = 256
_FURTHEST = (1 << VERTEX_BITS - SUBPIXEL_BITS - 1) - 1
_CONFIG = Config.preset("tiny", warps=1, lanes=QUAD_LANES, raster_width=2)
"""A warp is one quad, so each `rast.next` gives one."""


def fan(middle: Corner, rim: Sequence[Corner]) -> list[Triangle]:
    """Triangles that share the `middle`, and each an edge with the next."""
    return [(middle, *pair) for pair in zip(rim, [*rim[1:], rim[0]], strict=True)]


FAN_SIDE = 31
_COMPASS = (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)
FAN = fan((15.5, 15.5), [(15.5 + 16 * x, 15.5 + 16 * y) for x, y in _COMPASS])
"""That of the handout. It fills a picture of `FAN_SIDE` pixels each way."""


def rasterise(
    edge_test: Callable[[int], Any], triangles: Sequence[Triangle], side: int
) -> NDArray[np.bool_]:
    """By triangle, row and column: the pixels that the rasteriser gives in a square picture."""
    if side not in range(1, MAX_SIDE + 1):
        raise Error(f"a picture has 1 to {MAX_SIDE} pixels along its side, not {side!r}")
    operands = [_operands(each, side) for each in triangles]
    unit = type("Rasteriser", (Rasteriser,), {"edge_test": staticmethod(edge_test)})(_CONFIG)
    rtlil.convert(edge_test(2))  # Reports a combinational loop, which would hang the simulator.
    covered = np.zeros((len(triangles), side, side), bool)

    async def execute(context: SimulatorContext, op: RasterOp, **given: list[int]) -> list[int]:
        context.set(unit.request.payload, {"op": op, "mask": 2**QUAD_LANES - 1, **given})
        context.set(unit.request.valid, 1)
        await context.tick().until(unit.request.ready)
        context.set(unit.request.valid, 0)
        [result] = await context.tick().sample(unit.result.payload).until(unit.result.valid)
        return [*result.value]

    async def warp(context: SimulatorContext) -> None:
        """It does what the renderer's warps do, for each triangle in each tile."""
        context.set(unit.result.ready, 1)
        tiles = range(ceil_div(side, TILE))
        for (number, (xs, ys)), row, column in product(enumerate(operands), tiles, tiles):
            await execute(context, RasterOp.BEGIN, a=xs, b=ys, c=[column | row << 16] * QUAD_LANES)
            for _ in range((await execute(context, RasterOp.LEFT))[0]):
                for word in await execute(context, RasterOp.NEXT):
                    if word & COVERED:
                        y, x = divmod(word % COVERED, TILE)
                        covered[number, row * TILE + y, column * TILE + x] = True

    simulator = Simulator(unit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(warp)
    simulator.run()
    return covered


def _operands(triangle: Triangle, side: int) -> list[list[int]]:
    """Along x and along y: the corners in 256ths of a pixel, and a scissor of the whole picture."""
    if [len(each) for each in triangle] != [2, 2, 2]:
        raise Error(f"a triangle is three corners, each with an x and a y, not {triangle!r}")
    if not all(abs(each) <= _FURTHEST for corner in triangle for each in corner):
        raise Error(f"a corner must be within {_FURTHEST:,} pixels of (0, 0), unlike {triangle!r}")
    axes = zip(*triangle, strict=True)
    return [[*(round(each * PIXEL) % 2**32 for each in axis), side << 16] for axis in axes]
