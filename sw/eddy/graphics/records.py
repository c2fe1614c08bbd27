"""The structs of `kernels/records.h`, packed for a draw."""

import math
from collections.abc import Iterable

import numpy as np

from eddy.base.sizes import ceil_div
from eddy.runtime.arguments import Encoded
from eddy_arch.raster import TILE

from .batches import Part
from .state import (
    MAX_BUFFERS,
    MAX_SIDE,
    MAX_WIDTH,
    Buffer,
    Cull,
    DepthBias,
    Draw,
    Indices,
    Rectangle,
    RenderPass,
    Viewport,
)

DRAW_BYTES = 56


def _words(values: Iterable[int]) -> bytes:
    return b"".join((int(each) % 2**32).to_bytes(4, "little") for each in values)


def _floats(values: Iterable[float]) -> bytes:
    with np.errstate(over="ignore"):
        return np.array([*values], "<f4").tobytes()


def _edges(rectangle: Rectangle) -> bytes:
    x, y, width, height = rectangle
    return _words([x, y, x + width, y + height])


def tiles_of(area: Rectangle) -> Rectangle:
    """Those that it touches."""
    column, row = area.x // TILE, area.y // TILE
    right, bottom = (ceil_div(end, TILE) for end in (area.x + area.width, area.y + area.height))
    return Rectangle(column, row, right - column, bottom - row)


def _viewport(draw: Draw, target: RenderPass) -> Viewport:
    return draw.viewport or Viewport(*target.bounds)


def scissor_of(draw: Draw, target: RenderPass) -> Rectangle:
    """The pixels that a draw may change. Their centres are in its viewport."""
    x, y, width, height, *_ = _viewport(draw, target)
    if not math.isfinite(x + y + width + height):
        return Rectangle(0, 0, 0, 0)
    (left, right), (top, bottom) = (
        sorted(math.ceil(min(max(edge, 0), MAX_SIDE) - 0.5) for edge in edges)
        for edges in ((x, x + width), (y, y + height))
    )
    seen = Rectangle(left, top, right - left, bottom - top) & target.bounds
    return seen & (draw.scissor or seen)


def assembly(part: Part, corners: int, strips: int) -> Encoded:
    draw = part.draw
    per_instance = draw.pipeline.primitives(draw.count)
    instance, primitive = divmod(part.first, per_instance)
    indices = draw.indices or Indices(Buffer(0, 0), 0)
    buffers = [*draw.buffers, *[Buffer(0, 0)] * (MAX_BUFFERS - len(draw.buffers))]
    return Encoded(
        _words([part.count, primitive, draw.first_instance + instance, per_instance])
        + _words([draw.first, indices.added, draw.first_instance, indices.bytes, *indices.buffer])
        + _words([strips, draw.resources, corners, *(word for x in buffers for word in x)])
    )


def bins(address: int, words: int, tiles: Rectangle, primitives: int) -> Encoded:
    return Encoded(_words([address, words, tiles.x, tiles.y, tiles.width, primitives]))


def geometry(
    part: Part, target: RenderPass, number: int, corners: int, state: int, stage: int
) -> Encoded:
    """`state` is the address of its `draw_state`, and `stage` its pipeline in the tiles' kernel."""
    draw, pipeline = part.draw, part.draw.pipeline
    x, y, width, height, near, far = _viewport(draw, target)
    is_triangle = pipeline.topology.corners == 3
    sides = (Cull.FRONT, Cull.BACK) if pipeline.front_is_clockwise else (Cull.BACK, Cull.FRONT)
    bias = draw.depth_bias if is_triangle else DepthBias()
    is_fixed_point = bool(target.depth and not target.depth.image.format.encoding.is_float)
    return Encoded(
        _words([part.count, number, corners, pipeline.topology.corners, pipeline.vertex.varyings])
        + _words([state, stage, *(is_triangle and side in pipeline.cull for side in sides)])
        + _words([pipeline.front_is_clockwise, not pipeline.clamps_depth])
        + _words([is_triangle and pipeline.fill, part.first % pipeline.pieces])
        + _floats([width / 2, height / 2, far - near, x + width / 2, y + height / 2, near])
        + _edges(scissor_of(draw, target))
        + _floats([draw.line_width, MAX_WIDTH, *bias, is_fixed_point / 65535])
    )


def draw_state(draw: Draw, target: RenderPass) -> bytes:
    depths = sorted(min(max(each, 0), 1) for each in _viewport(draw, target)[4:])
    stencil = (value & 0xFF for face in draw.stencil for value in face)
    return (
        _words([draw.resources, draw.query])
        + _floats([*depths, *draw.blend_constant])
        + _words(stencil)
    )


def target(render_pass: RenderPass, bins: Encoded, is_first: bool, is_last: bool) -> bytes:
    """Between two batches of a pass, every attachment goes through memory."""
    packed = b""
    for each in render_pass.attachments:
        if each is None:
            packed += bytes(32)
            continue
        clears, stores = is_first and each.clear is not None, each.store or not is_last
        colour = (0, 0, 0, 0) if each.clear is None else (*each.clear, 0, 0, 0)
        packed += _words([each.image.address, each.image.row_pitch, clears, stores])
        packed += each.image.format.pack(colour).tobytes().ljust(16, b"\0")
    return packed + _edges(render_pass.bounds) + _words([render_pass.overdraw]) + bins.data
