"""Renders a cube at half its size, and upscales that with a network that the device has trained.

The picture shows a view that the network has not seen: rendered in full, scaled by the texture
unit's bilinear filter, and scaled by the network.
"""

import argparse
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from command_line import default_output, png
from cube import Cube, texture_of
from numpy.typing import NDArray

import eddy
from eddy import ops

HIDDEN, ROWS, BATCH = 16, 4, 512
PATCH, COLOURS = 3 * 3 * 4, 4 * 3
TRAINING_VIEWS = (0.2, 0.3), (0.9, -0.7), (-0.5, 0.8), (1.3, 0.5), (-0.8, -0.2), (0.4, -1.1)
NEW_VIEW = 0.6, 0.45
"""Each is a yaw and a pitch."""


class Network(NamedTuple):
    """The weights, as the kernel `upscale` takes them."""

    both: NDArray[np.float16]
    second: NDArray[np.float16]


class Frame(NamedTuple):
    pixels: NDArray[np.uint8]
    runs: list[eddy.Run]


def kernels_for(dev: eddy.Device) -> eddy.Module:
    options = [f"-DHIDDEN={HIDDEN}", f"-DROWS={ROWS}"]
    return dev.compile(Path(__file__).with_suffix(".cu"), options=options)


def examples_of(dev: eddy.Device, side: int) -> tuple[eddy.DeviceArray, eddy.DeviceArray]:
    """The patches of every training view, shuffled, and the colours that each should become."""
    cube, gather = Cube(dev), kernels_for(dev).get_function("gather")
    half, lanes = side // 2, dev.config.lanes
    count = len(TRAINING_VIEWS) * half * half
    patches, wanted = (dev.empty((count, width), np.float32) for width in (PATCH, COLOURS))
    orders = np.random.default_rng(0).permutation(count).astype(np.int32).reshape(-1, half * half)
    for view, order in zip(TRAINING_VIEWS, orders, strict=True):
        (small, _), (large, _) = cube.render(half, *view), cube.render(side, *view)
        given = patches, wanted, dev.asarray(order), texture_of(small), large, half
        gather((math.ceil(half / lanes), half), lanes, given)
    return patches, wanted


def train(dev: eddy.Device, side: int, steps: int) -> Network:
    """Brings down the squared error. The host only launches kernels, and reads nothing back."""

    def product(a: eddy.DeviceArray, b: eddy.DeviceArray, **options: object) -> eddy.DeviceArray:
        return ops.matmul(a, b, tf32=True, **options)

    # It learns far faster what to add to a patch's middle texel, from how the others differ from
    # that. Both steps are matrices, and so in the end they become part of the weights.
    middle = np.zeros((PATCH, 4), np.float32)
    middle[16:20] = np.eye(4)
    differences = dev.asarray(np.eye(PATCH, dtype=np.float32) - np.tile(middle, 9))
    nearest = dev.asarray(np.tile(middle[:, :3], 4))
    patches, wanted = examples_of(dev, side)
    inputs, targets = ops.matmul(patches, differences), wanted - ops.matmul(patches, nearest)

    rng, shapes = np.random.default_rng(0), [(PATCH, HIDDEN), (PATCH, COLOURS), (HIDDEN, COLOURS)]
    weights = [dev.asarray(rng.normal(0, 0.1, each).astype(np.float32)) for each in shapes]
    moments = [dev.zeros((*each, 2), np.float32) for each in shapes]
    first, linear, second = weights
    adam, lanes = kernels_for(dev).get_function("adam"), dev.config.lanes
    for step in range(steps):
        start = step % max(1, len(inputs) // BATCH) * BATCH
        x, target = inputs[start : start + BATCH], targets[start : start + BATCH]
        hidden = product(x, first, relu=True)
        error = product(hidden, second, c=product(x, linear)) - target
        hidden_error = product(error, second, transpose_b=True) * (hidden > 0)
        layers = (x, hidden_error), (x, error), (hidden, error)
        gradients = [product(given, wrong, transpose_a=True) for given, wrong in layers]
        rate = 0.02 * (1 - step / steps)
        for each, *rest in zip(weights, moments, gradients, strict=True):
            adam(math.ceil(each.size / lanes), lanes, (each, *rest, each.size, rate, step + 1))

    both = dev.empty((HIDDEN + COLOURS, PATCH), np.float16)
    both[:HIDDEN] = ops.matmul(differences, first).T
    both[HIDDEN:] = ops.matmul(differences, linear, nearest).T
    return Network(both.get(), second.T.astype(np.float16).get().copy())


def frames(dev: eddy.Device, network: Network, side: int) -> dict[str, Frame]:
    """The new view, made in each of the three ways."""
    cube, kernels, half, lanes = Cube(dev), kernels_for(dev), side // 2, dev.config.lanes
    large, runs = cube.render(side, *NEW_VIEW)
    made = {"full render": Frame(large.get(), runs)}
    small, runs = cube.render(half, *NEW_VIEW)
    grid = math.ceil(half / lanes), math.ceil(half / ROWS)
    for name, kernel, weights in ("bilinear", "bilinear", ()), ("network", "upscale", network):
        large = dev.empty((side, side, 4), np.uint8)
        given = large.view(np.uint32), texture_of(small), half, *map(dev.asarray, weights)
        scaling = kernels.get_function(kernel)(grid, lanes, given)
        made[name] = Frame(large.get(), [*runs, scaling])
    return made


def psnr(pixels: NDArray[np.uint8], truth: NDArray[np.uint8]) -> float:
    """Of red, green and blue, in decibels."""
    error = np.mean((pixels[..., :3] - truth[..., :3].astype(float)) ** 2)
    return 10 * math.log10(255**2 / error) if error else math.inf


def report(made: dict[str, Frame]) -> None:
    """A backend with no clock counts instructions."""
    full = made["full render"]
    unit = "cycles" if full.runs[0].cycles else "warp instructions"
    print(f"{'':12}{'PSNR, dB':>10}{'render':>10}{'scale':>10}{'frame':>10}  ({unit})")
    for name, (pixels, runs) in made.items():
        costs = [run.cycles or run.counters["instructions"] for run in runs]
        scale = 0 if runs is full.runs else costs[-1]
        counts = (f"{each:10,}" for each in (sum(costs) - scale, scale, sum(costs)))
        print(f"{name:12}{psnr(pixels, full.pixels):10.2f}", *counts, sep="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="default", help="a preset or a TOML file")
    parser.add_argument("--backend", default="rtl", help="for the frames: rtl, fast or model")
    parser.add_argument("--training-backend", default="fast", help="likewise, for the training")
    parser.add_argument("--side", type=int, default=128, help="pixels along a side of the frame")
    parser.add_argument("--steps", type=int, default=1000, help=f"of training, on {BATCH} patches")
    parser.add_argument("-o", "--output", type=Path, help="the PNG; else upscaled.png")
    options = parser.parse_args()
    if options.side not in range(16, 1025, 16) or options.steps < 1:
        parser.error("--side must be a multiple of 16 up to 1024, and --steps at least 1")
    output, side = options.output or default_output(Path("upscaled.png")), options.side

    print(f"Training on {options.training_backend}: {options.steps:,} steps.", flush=True)
    with eddy.Device(options.training_backend, options.config) as dev:
        network = train(dev, side, options.steps)
    print(f"A new view of {side} x {side} on {options.backend}:", flush=True)
    with eddy.Device(options.backend, options.config) as dev:
        made = frames(dev, network, side)
        report(made)
    output.write_bytes(png(np.hstack([frame.pixels[..., :3] for frame in made.values()])))
    print(f"Wrote {output}.")


if __name__ == "__main__":
    try:
        main()
    except (eddy.Error, OSError) as error:
        raise SystemExit(f"error: {error}") from None
