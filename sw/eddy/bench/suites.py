"""The table of benchmark suites, and those about the core."""

from collections.abc import Callable, Iterator

from . import (
    board,
    convolution,
    copy_engine,
    debugger,
    drawing,
    examples,
    fast,
    growth,
    matrix,
    memory,
    queues,
    simulator,
    vortex,
    weights,
    workloads,
)
from .figures import Figure, Rig


def core(rig: Rig) -> Iterator[Figure]:
    """How busy the core can be, and how well lanes reconverge."""
    narrow = rig.with_one_beat()
    busy = narrow.run(workloads.rotate, narrow.config.harts, 1000)
    title = "warp instructions per cycle, compute-bound, one beat"
    yield Figure("issue_rate", title, busy.issue_rate or 0, "{:.3f}", 0.95, note=busy.limited_by)
    if narrow != rig:
        busy = rig.run(workloads.rotate, rig.config.harts, 1000 // rig.config.beats)
        title = "the busiest pipe's share of cycles, compute-bound"
        yield Figure("busy_pipe", title, busy.busy or 0, "{:.3f}", 0.95, note=busy.limited_by)
    for expect, name, how in ((False, "plain", ""), (True, "expect", ", __builtin_expect")):
        lanes = rig.run(workloads.rare_branch, 512, expect=expect).active_lanes
        title = f"active lanes, rare branch{how}"
        yield Figure(f"active_lanes.{name}", title, lanes, "{:.1%}", at_least=0.9)


def latency(rig: Rig) -> Iterator[Figure]:
    """How well warps hide the latency of memory."""
    narrow = rig.with_one_beat()
    yield _latency_ratio(narrow, "latency_ratio", ", one beat")
    if narrow != rig:
        yield _latency_ratio(rig, "latency_ratio.wide", "")


def _latency_ratio(rig: Rig, name: str, shape: str) -> Figure:
    near, far = (rig.varied(cycles).run(workloads.saxpy, 16384) for cycles in (10, 100))
    ratio = (far.cycles or 0) / (near.cycles or 1)
    note = f"{far.cycles:,} / {near.cycles:,} cycles; {far.limited_by}"
    title = f"saxpy, 16,384: latency 100 over 10{shape}"
    return Figure(name, title, ratio, "{:.2f}", at_most=1.25, note=note)


def scaling(rig: Rig) -> Iterator[Figure]:
    """The gain from four cores."""
    points, steps = 8 * rig.config.threads, 250 // rig.config.beats
    one, four = (rig.varied(cores=n).run(workloads.rotate, points, steps) for n in (1, 4))
    speedup = (one.cycles or 0) / (four.cycles or 1)
    title = "4 cores over 1, compute-bound"
    yield Figure("core_scaling", title, speedup, "{:.2f}", at_least=3.8, note=four.limited_by)


def doubles(rig: Rig) -> Iterator[Figure]:
    """What it costs to write `0.4` for `0.4f`. In software there is no target."""
    wide, narrow = (rig.run(workloads.stencil, 128, double_literals=x) for x in (True, False))
    ratio, target = (wide.cycles or 0) / (narrow.cycles or 1), 4 if rig.config.has_fp64 else None
    note = f"{wide.cycles:,} / {narrow.cycles:,} cycles; {wide.limited_by}"
    title = "stencil, 128 x 128: double literals over float ones"
    yield Figure("double_literals", title, ratio, "{:.2f}", at_most=target, note=note)


SUITES: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "core": core,
    "latency": latency,
    "scaling": scaling,
    "double": doubles,
    "examples": examples.compare,
    "copy": copy_engine.streaming,
    "board": board.streaming,
    "memory": memory.with_an_l2,
    "queues": queues.latencies,
    "matrix": matrix.utilisation,
    "weights": weights.gains,
    "conv": convolution.layers,
    "warp32": matrix.wide_array,
    "graphics": drawing.rates,
    "vortex": vortex.compare,
    "simulator": simulator.speed,
    "fast": fast.speed,
    "growth": growth.ratios,
    "debug": debugger.step_backwards,
    "demo": simulator.warm_demo,
    "cold": simulator.cold_demo,
}

ON_REQUEST = ("memory", "board", "warp32", "debug", "cold")
"""Left out unless named: three have long builds, one needs GDB, and one downloads Verilator."""
