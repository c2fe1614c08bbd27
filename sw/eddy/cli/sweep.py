"""`eddy sweep`."""

import sys
import textwrap
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from eddy import Error
from eddy_arch.counters import COUNTERS

from . import options
from .output import number, print_json, print_table

if TYPE_CHECKING:
    from eddy.sweep.files import Files
    from eddy.sweep.results import Point, Results

_OUTPUT_LINES, _NAMED_POINTS = 20, 6


def sweep(
    script: options.Script,
    arguments: options.ScriptArguments = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=A,B,...",
            help="Values for a field of the configuration, or for mem_latency. May be repeated.",
        ),
    ] = None,
    mem_latency: Annotated[
        str | None, Option(metavar="A,B,...", help="The same as --set mem_latency=A,B,...")
    ] = None,
    config: options.ScriptConfig = None,
    isa: options.Isa = None,
    components: options.Components = None,
    backend: Annotated[
        str | None, Option(metavar="rtl|fast|model", help="In place of the script's.")
    ] = None,
    kernel: Annotated[str | None, Option(metavar="NAME", help="Count only its launches.")] = None,
    show: Annotated[
        list[str] | None, Option(metavar="COUNTER", help="Add it to the table and the plot.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="NAME", help="Write NAME.csv, .png and .json.")
    ] = Path("sweep"),
    csv: Annotated[Path | None, Option(metavar="FILE", help="In place of NAME.csv.")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="A PNG, SVG or PDF in place of NAME.png.")
    ] = None,
    as_json: options.Json = False,
    timeout: Annotated[
        float, Option(metavar="SECONDS", min=0.1, help="For each point, with its build.")
    ] = 1800,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Points at once. One a core, unless given.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    send: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Another file or folder for the cluster.")
    ] = None,
) -> None:
    """Run a Python script or a program on many configurations, and compare its cycles."""
    from eddy.base.cache import progress
    from eddy.base.outputs import Outputs
    from eddy.base.signals import uninterrupted
    from eddy.runtime.configuration import resolve
    from eddy.sweep import dispatch
    from eddy.sweep.files import Files
    from eddy.sweep.plan import Plan, parse_axes
    from eddy.sweep.results import Results

    axes = parse_axes([*(settings or ()), *([f"mem_latency={mem_latency}"] if mem_latency else ())])
    own = options.script_extensions(script, isa, components, backend)
    base = resolve(config) if config else None
    plan = Plan(script, arguments or [], axes, base, backend, kernel, own)
    if unknown := [name for name in show or () if name not in (each.name for each in COUNTERS)]:
        raise Error(
            f"there is no counter {unknown[0]!r} to show: choose from "
            f"{', '.join(each.name for each in COUNTERS)}; your own are always shown"
        )
    outputs = Outputs([*options.script_files(script, arguments), *(send or ()), *own.files])
    outputs.reads(options.config_files(config, *plan.own_schedulers))
    files = Files(outputs, output, csv, plot)

    results, total = Results(plan), len(plan.points)
    try:
        with closing(dispatch.run(plan, scheduler, workers, timeout, send or ())) as points:
            for done in range(total):
                with progress(f"Sweeping: {done} of {total} points done"):
                    point, inputs = next(points)
                    results.add(point)
                outputs.reads(inputs)
    finally:
        # Neither a request to stop nor the loss of a cluster loses the points that had ended.
        if any(point.ran for point in results.points):
            with uninterrupted():
                _report(results, show or [], files, as_json)
    if len(results.measured) < total:
        raise typer.Exit(1)


def _report(results: "Results", wanted: list[str], files: "Files", as_json: bool) -> None:
    shown = list(dict.fromkeys([*results.user_counters, *wanted]))
    try:
        # Before anything is printed, since the terminal or the pipe may be gone.
        if results.measured:
            files.save(results, shown)
    finally:
        if as_json:
            print_json(results.record())
        else:
            _print_table(results, shown)
        sys.stdout.flush()
        _print_failures(results.points)
    if any(point.totals.cycles is None for point in results.measured):
        _tell("The script ran on the model, which has no cycles: add --backend rtl for them.")
        if results.plan.extensions.component_references and not results.plan.backend:
            options.components_unused("the model has no RTL")
    if results.measured:
        _tell(f"Wrote {files.table}, {files.record} and {files.plot}")


def _print_table(results: "Results", counters: list[str]) -> None:
    from eddy.sweep.plan import spell

    first = next((point.totals.cycles for point in results.measured), None)
    rows = []
    for point in results.points:
        figures, cycles = point.figures, point.totals.cycles
        verdict = "FAILED" if point.ran else "not run"
        rows.append(
            [
                *map(spell, point.settings.values()),
                verdict if point.error else number(cycles),
                number(first / cycles if first and cycles else None, "{:.2f}"),
                number(point.totals.counters.get("instructions")),
                number(figures["active_lanes"], "{:.0%}"),
                *(number(point.totals.counters.get(name)) for name in counters),
                figures["limited_by"] or "",
            ]
        )
    axes = results.plan.axes
    columns = [">" * (type(values[0]) is int) + name for name, values in axes.items()]
    columns += [">Cycles", ">Speed-up", ">Instructions", ">Lanes"]
    print_table([*columns, *(f">{name}" for name in counters), "Bound by"], rows)


def _print_failures(points: list["Point"]) -> None:
    """Each reason once, and the last words of the first script that had any."""
    from eddy.sweep.plan import label

    failed: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        if point.error and point.ran:
            failed[point.error].append(point)
    for error, group in failed.items():
        where = "; ".join(label(each.settings) for each in group[:_NAMED_POINTS])
        more = f" and {len(group) - _NAMED_POINTS} more" * (len(group) > _NAMED_POINTS)
        _tell(f"\nFailed at {where}{more}:", _indent(error))
    if first := next((p for group in failed.values() for p in group if p.output.strip()), None):
        ending = "\n".join(first.output.splitlines()[-_OUTPUT_LINES:])
        _tell(f"\nAt {label(first.settings)}, the script's output ended with:", _indent(ending), "")


def _indent(text: str) -> str:
    return textwrap.indent(text, "  ")


def _tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
