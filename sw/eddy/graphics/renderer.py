"""Launches the kernels of a pass: two for each draw, and then one for all the tiles."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddy.base.errors import ConfigError, LaunchError
from eddy.base.sizes import ceil_div
from eddy.runtime import Device, DeviceArray, Kernel, Run
from eddy.runtime.arguments import Encoded
from eddy_arch import Config
from eddy_arch.raster import TILE

from . import records, sources
from .batches import PRIMITIVE_BYTES, Part, batches
from .profiling import PassNotes
from .state import Draw, RenderPass

KERNELS = Path(__file__).with_name("kernels")
MOST_ROOM = 16 << 20
_LOADED_KERNELS = 256
_MARK_BYTES = 3  # For each pixel of a tile, beside its attachments.


def require_rasteriser(config: Config) -> None:
    if not config.has_rasteriser:
        raise ConfigError(
            f"this GPU has no rasteriser (raster_width={config.raster_width}, fpu={config.fpu}, "
            f"lanes={config.lanes}); use config=default, or set raster_width=1 and fpu=true, with "
            "lanes of 4 or more"
        )


class _Place(NamedTuple):
    """Of a part of a draw: its first primitive's number, and where its corners and state are."""

    number: int
    corners: int
    state: int


class _Workspace(NamedTuple):
    places: list[_Place]
    bins: Encoded


class Renderer:
    """Draws on one device.

    `room` is the bytes that it may take for the primitives and the bins of a batch: by default a
    sixteenth of the device's memory, up to 16 MiB. `max_cycles` is that of each launch.
    """

    def __init__(
        self, device: Device, room: int | None = None, max_cycles: int | None = None
    ) -> None:
        require_rasteriser(device.config)
        self._device, self._max_cycles = device, max_cycles
        self._room = room or min(MOST_ROOM, device.config.heap_bytes // 16)
        self._kernel = lru_cache(_LOADED_KERNELS)(self._compile)
        self._empty_bins: DeviceArray | None = None
        self._strips: DeviceArray | None = None  # Of the draw that is being binned.

    def render(self, target: RenderPass, draws: Iterable[Draw] = ()) -> list[Run]:
        """Waits for the picture, and gives its launches."""
        if not target.bounds.width or not target.bounds.height:
            return []
        self._check_tile_fits(target)
        notes = PassNotes(self._device, target, draws := list(draws))
        target = notes.target
        draws = [each for each in draws if min(records.scissor_of(each, target)[2:])]
        pipelines = list(dict.fromkeys(each.pipeline for each in draws))
        source, numbers = sources.tile_kernel(target, pipelines, any(each.query for each in draws))
        draw_tiles = self._kernel(source, "draw_tiles")
        stages, tiles = dict(zip(pipelines, numbers, strict=True)), records.tiles_of(target.bounds)

        runs, of_tiles = list[Run](), list[Run]()
        remaining = batches(draws, tiles.width * tiles.height, self._room)
        batch: list[Part] | None = next(remaining)
        while batch is not None:
            following = next(remaining, None)
            with self._workspace(batch, target) as space:
                packed = records.target(target, space.bins, not runs, is_last=following is None)
                described = self._device.asarray(np.frombuffer(packed, np.uint8))
                for part, place in zip(batch, space.places, strict=True):
                    stage = stages[part.draw.pipeline]
                    runs += (own := [*self._bin(part, target, place, stage, space.bins)])
                    notes.binned(part, own)
                grid, lanes = (tiles.width, tiles.height), self._device.config.lanes
                runs.append(draw_tiles(grid, lanes, (described.ptr,), 0, self._max_cycles))
                of_tiles.append(runs[-1])
            batch = following
        notes.finish(of_tiles)
        return runs

    @contextmanager
    def _workspace(self, batch: Sequence[Part], target: RenderPass) -> Iterator[_Workspace]:
        """The memory of one batch. The tiles leave the bins empty, so those are used again."""
        device, tiles = self._device, records.tiles_of(target.bounds)
        numbers = [0, *accumulate(part.count for part in batch)]
        starts = [0, *accumulate(part.corner_bytes for part in batch)]
        primitives = device.empty(max(numbers[-1], 1) * PRIMITIVE_BYTES, np.uint8)
        corners = device.empty(starts[-1], np.uint8)
        packed = b"".join(records.draw_state(part.draw, target) for part in batch)
        states = device.asarray(np.frombuffer(packed, np.uint8))

        words = ceil_div(numbers[-1], 32)
        bins, self._empty_bins = self._empty_bins, None
        if bins is None or bins.size < words * tiles.width * tiles.height:
            bins = device.zeros(words * tiles.width * tiles.height, np.uint32)
        places = [
            _Place(numbers[n], corners.ptr + starts[n], states.ptr + n * records.DRAW_BYTES)
            for n in range(len(batch))
        ]
        yield _Workspace(places, records.bins(bins.ptr, words, tiles, primitives.ptr))
        self._empty_bins = bins

    def _bin(
        self, part: Part, target: RenderPass, place: _Place, stage: int, bins: Encoded
    ) -> Iterator[Run]:
        """Shades the corners of some primitives, and puts them in the bins."""
        draw, pipeline, strips = part.draw, part.draw.pipeline, 0
        if pipeline.restarts and draw.indices and not pipeline.topology.is_list:
            if part.first == 0:
                self._strips = self._device.empty(draw.count, np.uint32)
                given = records.assembly(part, 0, self._strips.ptr), draw.count
                yield self._launch(KERNELS / "strips.cu", "find_strips", 1, given)
            assert self._strips is not None
            strips = self._strips.ptr
        source, threads = sources.vertex_kernel(pipeline), part.count * pipeline.topology.corners
        assembly = records.assembly(part, place.corners, strips)
        yield self._launch(source, "shade_vertices", threads, (assembly,))
        geometry = records.geometry(part, target, *place, stage)
        yield self._launch(KERNELS / "set_up.cu", "set_up", part.count, (geometry, bins))

    def _launch(self, source: str | Path, name: str, threads: int, given: Sequence[object]) -> Run:
        """A block is one whole warp."""
        lanes = self._device.config.lanes
        blocks = ceil_div(threads, lanes)
        return self._kernel(source, name)(blocks, lanes, given, 0, self._max_cycles)

    def _compile(self, source: str | Path, name: str) -> Kernel:
        """Shaders get the fast forms of the math library, which are what GLSL asks for."""
        options = ["-w", f"-I{KERNELS}", f"-DPRIMITIVE_BYTES={PRIMITIVE_BYTES}"]
        options += ["--use_fast_math"] if isinstance(source, str) else []
        return self._device.compile(source, options=options).get_function(name)

    def _check_tile_fits(self, target: RenderPass) -> None:
        pixel = sum(each.image.format.bytes for each in target.attachments if each)
        needed, config = TILE * TILE * (pixel + _MARK_BYTES), self._device.config
        if needed > config.shared_bytes:
            raise LaunchError(
                f"a tile of these attachments needs {needed:,} bytes of shared memory, but this "
                f"device has {config.shared_bytes:,}; use fewer or narrower ones, or raise "
                "shared_kib"
            )
