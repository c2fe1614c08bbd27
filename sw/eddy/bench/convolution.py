"""The convolutions of real networks: layers cut down to be quick, first layers and depthwise."""

from collections.abc import Iterator

import numpy as np

from eddy import Config
from eddy.base.sizes import ceil_div

from .figures import Figure, Rig
from .matrix import built_formats, conv2d, share_of_peak
from .workloads import BLOCK, Workload

_RESNET = (
    # Side, channels, filters, taps and stride.
    (112, 3, 32, 7, 2),
    (56, 32, 32, 3, 1),
    (56, 64, 32, 3, 2),
    (28, 64, 32, 3, 1),
    (14, 128, 64, 3, 1),
    (14, 256, 128, 3, 2),
    (7, 256, 128, 3, 1),
    (56, 64, 128, 1, 2),
)
_FIRST_LAYERS = (
    # Format, side, channels and filters. Then the cycles that 0.1.0 took on its `default`,
    # and the most that may be left of them.
    ("int8", 28, 1, 8, 50_358, 0.2),
    ("fp16", 64, 1, 8, 182_647, 0.2),
    ("fp16", 32, 3, 16, 61_143, 0.3),
)


def layers(rig: Rig) -> Iterator[Figure]:
    """The array's share on ResNet-18's shapes, and the cycles of what cannot fill it."""
    config, formats = rig.config, built_formats(rig.config)
    for side, channels, filters, taps, stride in _RESNET if "fp16" in formats else ():
        work = conv2d(config, "fp16", side, channels, filters, taps, stride)
        name = f"conv2d.{taps}x{taps}.stride{stride}.{side}x{channels}x{filters}"
        yield share_of_peak(rig, name, work, 0.8)
    for format, side, channels, filters, before, share in _FIRST_LAYERS:
        if format in formats:
            work = conv2d(config, format, side, channels, filters)
            with rig.device() as device:
                measured = work.run(device)
            most = share * before if config == Config.preset("default") else None
            name, cycles = f"conv2d.{format}.{side}x{channels}x{filters}", measured.cycles or 0
            yield Figure(
                name, f"{work.title}: cycles", cycles, at_most=most, note=measured.limited_by
            )
    if config.fpu and "fp16" in formats:
        yield _depthwise(rig, 28, 32)


def _depthwise(rig: Rig, side: int, channels: int) -> Figure:
    work = conv2d(rig.config, "fp16", side, channels, groups=channels)
    out, block = np.zeros(work.expected.shape, np.float32), min(BLOCK, rig.config.threads)
    arguments = (*work.inputs, out, side, channels)
    grid = ceil_div(out.size, block)
    plain = Workload("plain depthwise", "depthwise", grid, block, arguments, {2: work.expected})
    with rig.device() as device:
        ours, theirs = work.run(device), plain.run(device)
    ratio = (ours.cycles or 0) / (theirs.cycles or 1)
    note = f"{ours.cycles:,} / {theirs.cycles:,} cycles; {ours.limited_by}"
    title = f"{work.title}, over a plain kernel"
    return Figure("conv2d.depthwise", title, ratio, "{:.2f}", at_most=0.25, note=note)
