"""What the array gains from narrow weights and from zeros, and how fast it takes new weights."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eddy import Config, ops

from .figures import Figure, Rig
from .matrix import Operation, built_formats, matmul, random_arrays
from .measurement import measure

_SIDE = 256
_RELEASED = {
    # The cycles of 0.1.0 on its `default` at each side, and the most that may be left of them.
    "gemv": ({256: 96_607, 1024: 1_368_512}, 0.1),
    "row": ({256: 10_430, 1024: 139_130}, 0.45),
}


def gains(rig: Rig) -> Iterator[Figure]:
    """INT8 over FP16, sparse over dense, and the share of the bus at which weights stream."""
    config, formats = rig.config, built_formats(rig.config)
    works = {each: matmul(config, each, _SIDE, _SIDE, _SIDE) for each in formats}
    dense = {each: _cycles(rig, work) for each, work in works.items()}
    if len(formats) == 2:
        title, most = f"INT8 matmul over FP16, {_SIDE}^3", 0.55 if config.int8_pairs else None
        yield _ratio("int8_over_fp16", title, dense["int8"], dense["fp16"], most)

    k, n = np.indices((_SIDE, _SIDE))
    tiles = (k // 32 + n // 32) % 2 == 0
    for format, work in works.items():
        for name, words, kept, most in (
            ("sparse", "2:4 sparse", (k + n) % 4 < 2, 0.55 if config.sparsity else None),
            ("zeros", "half its squares of 32 zero,", tiles, None),
        ):
            a, b = work.inputs[0], work.inputs[1] * kept
            cycles = _cycles(rig, replace(work, inputs=(a, b), expected=a.astype(np.float64) @ b))
            title = f"{format.upper()} matmul with B {words} over dense"
            yield _ratio(f"{name}.{format}", title, cycles, dense[format], most)

    for side in (256, 1024):
        if "fp16" in formats:
            a, x = random_arrays("fp16", (side, side), (side,))
            title = f"FP16 gemv, {side} x {side}"
            work = Operation(title, ops.gemv, (a, x), a.astype(np.float64) @ x, a.size)
            yield _streaming(rig, "gemv", side, work)
        if "int8" in formats:
            work = matmul(config, "int8", 1, side, side)
            yield _streaming(rig, "row", side, replace(work, title=f"INT8 row by {side} x {side}"))
    if len(formats) == 2 and config.mixed_products:
        yield from _quantised(rig, 1024)


def _cycles(rig: Rig, work: Operation) -> int:
    with rig.device() as device:
        return work.run(device).cycles or 1


def _ratio(name: str, title: str, cycles: int, other: int, most: float | None) -> Figure:
    note = f"{cycles:,} / {other:,} cycles"
    return Figure(f"weights.{name}", title, cycles / other, "{:.2f}", at_most=most, note=note)


def _share(name: str, title: str, size: int, config: Config, cycles: int) -> Figure:
    share, note = size / (config.bus_bytes * cycles), f"{cycles:,} cycles"
    return Figure(f"weights.{name}", f"{title}: share of the bus", share, "{:.1%}", note=note)


def _streaming(rig: Rig, name: str, side: int, work: Operation) -> Figure:
    """Its target is the share that would meet the one on cycles."""
    size, (before, most) = max(each.nbytes for each in work.inputs), _RELEASED[name]
    figure = _share(f"{name}.{side}", work.title, size, rig.config, _cycles(rig, work))
    if rig.config != Config.preset("default"):
        return figure
    return replace(figure, at_least=size / (rig.config.bus_bytes * most * before[side]))


def _quantised(rig: Rig, side: int) -> Iterator[Figure]:
    """FP16 rows by narrower weights."""
    config, product = rig.config, partial(ops.matmul, mixed=True)
    [codes] = random_arrays("int8", (side, side))
    for rows in (1, 2, 4):
        # Whole numbers, so that the sums are exact.
        x = np.round(random_arrays("fp16", (rows, side))[0])
        title = f"{rows} x {side} of FP16 by INT8"
        work = Operation(
            title, product, (x, codes), x.astype(np.float64) @ codes, rows * codes.size
        )
        yield _share(f"mixed.{rows}", title, codes.nbytes, config, _cycles(rig, work))
    if "mxfp4" in {each.name.lower() for each in config.formats}:
        weights = ops.quantize_mx(np.hstack([codes, codes]).astype(np.float32), "mxfp4", axis=0)
        with rig.device() as device:
            operands = device.asarray(x[:1]), weights.to(device)
            cycles = measure(device, lambda: product(*operands)).cycles or 1
        size = weights.elements.nbytes + weights.scales.nbytes
        yield _share("mxfp4", f"1 x {side} of FP16 by MXFP4", size, config, cycles)
