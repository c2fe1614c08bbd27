"""`eddy sweep`."""

import sys
import textwrap
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from eddy import Error

from . import options
from .output import number, print_json, print_table

if TYPE_CHECKING:
    from eddy.sweep.files import Files
    from eddy.sweep.results import Point, Results

_OUTPUT_LINES, _NAMED_POINTS = 20, 6
_ARGUMENTS = "eddy.sweep.arguments"


class SweepCommand(TyperCommand):
    """Keeps the words after `--` apart from those before, which the parser would not."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_ARGUMENTS] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def sweep(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="SCRIPT.py|PROGRAM... [-- ARGUMENT...]",
            help="Each uses eddy.Device, CUDA, OpenCL or Vulkan, and gets the arguments.",
        ),
    ] = None,
    commands: Annotated[
        list[str] | None,
        Option(
            "--workload",
            metavar="'[NAME=]FILE ARGUMENT...'",
            help="One more, with arguments of its own. May be repeated.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=A,B,...",
            help="Values for a field of the configuration, memory or mem_latency. May be repeated.",
        ),
    ] = None,
    mem_latency: Annotated[
        str | None, Option(metavar="A,B,...", help="The same as --set mem_latency=A,B,...")
    ] = None,
    memory: Annotated[
        str | None, Option(metavar="A,B,...", help="The same as --set memory=A,B,...")
    ] = None,
    baseline: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="Compare with this point, not the first. May be repeated."
        ),
    ] = None,
    energy: Annotated[
        Path | None, Option(metavar="FILE", help="A table of picojoules, in place of Eddy's.")
    ] = None,
    area: Annotated[
        bool, Option("--area", help="Synthesise each configuration, and add its area.")
    ] = False,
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
    """Run scripts and programs on many configurations, and compare their cycles and energy."""
    from eddy.base.cache import progress
    from eddy.base.outputs import Outputs
    from eddy.base.signals import uninterrupted
    from eddy.runtime.configuration import resolve
    from eddy.sweep import area as areas
    from eddy.sweep import dispatch, workloads
    from eddy.sweep.files import Files
    from eddy.sweep.plan import Plan, parse_axes, parse_baseline
    from eddy.sweep.results import Results

    shorthands = {"mem_latency": mem_latency, "memory": memory}.items()
    axes = parse_axes([*(settings or ()), *(f"{k}={v}" for k, v in shorthands if v is not None)])
    before, after = words or [], context.meta[_ARGUMENTS]
    # In `--baseline cores=1 warps=4`, the parser takes only the first for the option's.
    more = [word for word in before if baseline and "=" in word and word.split("=")[0] in axes]
    chosen = workloads.parse([word for word in before if word not in more], after, commands or [])
    own, *_ = (options.script_extensions(each.script, isa, components, backend) for each in chosen)
    base, reference = (
        resolve(config) if config else None,
        parse_baseline([*(baseline or ()), *more]),
    )
    plan = Plan(chosen, axes, base, backend, kernel, own, reference, energy, area)
    _check_counters(show or [])
    if area:
        areas.find_yosys()
    outputs = Outputs([*(send or ()), *own.files, *plan.files, *options.config_files(config)])
    for each in chosen:
        outputs.reads(options.script_files(each.script, list(each.arguments)))
    files = Files(outputs, output, csv, plot)

    results = Results(plan)
    total = len(results.points)
    try:
        with closing(dispatch.run(plan, scheduler, workers, timeout, send or ())) as points:
            for done in range(total):
                with progress(f"Sweeping: {done} of {total} points done"):
                    point, inputs = next(points)
                    results.add(point)
                outputs.reads(inputs)
        if area:
            with closing(areas.run(results, workers, timeout)) as sized, progress("Synthesising"):
                for point in sized:
                    results.add(point)
    finally:
        # Neither a request to stop nor the loss of a cluster loses the points that had ended.
        if any(point.ran for point in results.points):
            with uninterrupted():
                _report(results, show or [], files, as_json)
    if any(point.error or point.area_error for point in results.points):
        raise typer.Exit(1)


def _check_counters(names: list[str]) -> None:
    from eddy.sim.dram import DRAM_COUNTERS
    from eddy_arch.counters import COUNTERS

    known = [each.name for each in COUNTERS + DRAM_COUNTERS]
    if unknown := [name for name in names if name not in known]:
        raise Error(
            f"there is no counter {unknown[0]!r} to show: choose from "
            f"{', '.join(known)}; your own are always shown"
        )


def _report(results: "Results", wanted: list[str], files: "Files", as_json: bool) -> None:
    from eddy.sweep.records import as_record

    shown = list(dict.fromkeys([*results.user_counters, *wanted]))
    try:
        # Before anything is printed, since the terminal or the pipe may be gone.
        if results.measured:
            files.save(results, shown)
    finally:
        if as_json:
            print_json(as_record(results))
        else:
            _print_table(results, shown)
        sys.stdout.flush()
        _print_failures(results)
    if any(point.totals.cycles is None for point in results.measured):
        _tell("The script ran on the model, which has no cycles: add --backend rtl for them.")
        if results.plan.extensions.component_references and not results.plan.backend:
            options.components_unused("the model has no RTL")
    if results.clocks_differ:
        _tell("These memories assume different clocks for the GPU: speed-ups compare cycles only.")
    if results.measured:
        _tell(f"Wrote {files.table}, {files.record} and {files.plot}")


def _print_table(results: "Results", counters: list[str]) -> None:
    from eddy.sweep.area import AREAS
    from eddy.sweep.plan import spell
    from eddy.sweep.workloads import MEAN

    plan, rows = results.plan, []
    areas = AREAS if plan.area else {}

    def add(workload: str, settings: dict[str, Any], cells: list[str]) -> None:
        rows.append([*[workload] * results.has_means, *map(spell, settings.values()), *cells])

    for point, figures in results.figures():
        picojoules = figures["energy_pj"]
        cells = [
            point.verdict or number(figures["cycles"]),
            number(figures["speedup"], "{:.2f}"),
            number(point.totals.counters.get("instructions")),
            number(figures["active_lanes"], "{:.0%}"),
            *(number(point.totals.counters.get(name)) for name in counters),
            number(picojoules and picojoules / 1000, "{:,.1f}"),
            number(figures["relative_energy"], "{:.2f}"),
            *(number((point.area or {}).get(name)) for name in areas),
            figures["limited_by"] or "",
        ]
        add(point.workload, point.settings, cells)
    for mean in results.means() if results.has_means else ():
        cells = ["", number(mean["speedup"], "{:.2f}"), "", "", *[""] * len(counters), ""]
        cells += [number(mean["relative_energy"], "{:.2f}"), *[""] * len(areas)]
        missing = f"missing: {', '.join(mean['missing'])}" if mean["missing"] else ""
        add(MEAN, mean["settings"], [*cells, missing])

    columns = ["Workload"] * results.has_means
    columns += [">" * (type(values[0]) is int) + name for name, values in plan.axes.items()]
    figures_headings = "Cycles", "Speed-up", "Instructions", "Lanes", *counters, "nJ", "Energy"
    columns += [f">{name}" for name in (*figures_headings, *areas.values())]
    print_table([*columns, "Bound by"], rows)


def _print_failures(results: "Results") -> None:
    """Each reason once, and the last words of the first script that had any."""
    from eddy.sweep.plan import label

    def name(point: "Point") -> str:
        return f"{point.workload} " * results.has_means + label(point.settings)

    failed: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in results.points:
        if point.error and point.ran:
            failed["Failed", point.error].append(point)
        elif point.area_error:
            failed["No area", point.area_error].append(point)
    for (verdict, error), group in failed.items():
        where = "; ".join(map(name, group[:_NAMED_POINTS]))
        more = f" and {len(group) - _NAMED_POINTS} more" * (len(group) > _NAMED_POINTS)
        _tell(f"\n{verdict} at {where}{more}:", _indent(error))
    if first := next((p for p in results.points if p.error and p.output.strip()), None):
        ending = "\n".join(first.output.splitlines()[-_OUTPUT_LINES:])
        _tell(f"\nAt {name(first)}, the script's output ended with:", _indent(ending), "")


def _indent(text: str) -> str:
    return textwrap.indent(text, "  ")


def _tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
