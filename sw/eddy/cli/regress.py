"""`eddy regress`."""

import math
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import BadParameter, Option

from eddy.base.errors import Error, ToolError

from . import options

regress = typer.Typer()

Parts = Annotated[
    list[str] | None,
    Option("--component", metavar="PART=FILE.py:CLASS", help="Build this in place of Eddy's."),
]


def _seeds(text: str) -> range:
    if match := re.fullmatch(r"(?:(\d{1,15})-)?(\d{1,15})", text):
        first, last = match.groups()
        if seeds := range(int(first), int(last) + 1) if first else range(int(last)):
            return seeds
    raise BadParameter(f"give a count or a range, as 200 or 1000-1199, not {text!r}")


def _seconds(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)):
        raise BadParameter(f"give a time such as 90s, 10m or 8h, not {text!r}")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def _references(parts: list[str] | None) -> dict[str, str]:
    return dict(each.partition("=")[::2] for each in parts or ())


def _require_cocotb(otherwise: str) -> None:
    if not (find_spec("cocotb") and find_spec("cocotbext")):
        raise ToolError(f"this needs cocotb: pip install 'eddy-gpu[cocotb]', or {otherwise}")


@contextmanager
def _mistakes_exit_with_2() -> Iterator[None]:
    """So that a script can tell them from a bug in the hardware, which gives 1."""
    try:
        yield
    except (Error, OSError) as error:
        print(f"eddy: error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None


@regress.callback(invoke_without_command=True)
def run_regression(
    context: typer.Context,
    seeds: Annotated[str, Option(metavar="N|A-B", help="The first N, or A to B.")] = "200",
    config: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|FILE",
            help="A preset (tiny unless given), a TOML file, pairwise or pairwise-NN. "
            "May be repeated.",
        ),
    ] = None,
    settings: options.Settings = None,
    parts: Parts = None,
    send: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Another file or folder for the jobs.")
    ] = None,
    patterns: Annotated[
        list[str] | None, Option("-k", metavar="PATTERN", help="Only jobs with this in their name.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="TIME", parser=_seconds, help="Start no job after it.")
    ] = None,
    timeout: Annotated[str, Option(metavar="TIME", help="Of a job, with its build.")] = "1h",
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Jobs at once. One a core, unless given.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="For the reports.")] = Path("build/regress"),
    fresh: Annotated[bool, Option("--fresh", help="Forget the results of earlier runs.")] = False,
    only_list: Annotated[
        bool, Option("--list", help="Print the configurations and jobs, and run nothing.")
    ] = False,
) -> None:
    """Run random programs on the RTL, in lockstep with the model."""
    if context.invoked_subcommand:
        return
    from eddy.verify.regress import batches, session

    with _mistakes_exit_with_2():
        configs, components = (
            batches.configurations(config or ["tiny"], settings or []),
            _references(parts),
        )
        work = batches.divide(configs, components, _seeds(seeds), patterns or ())
        if only_list:
            for name, each in configs.items():
                print(f"{name}:", *(f"{key}={value}" for key, value in asdict(each).items()))
            print(*(batch.name for batch in work), sep="\n")
            return
        if not scheduler and any(batch.hardware.driver == "cocotb" for batch in work):
            _require_cocotb("leave its jobs out with -k native")
        status = session.regress(
            work,
            batches.bundle(configs, components, send or ()),
            out,
            fresh,
            scheduler=scheduler,
            workers=workers,
            budget=math.inf if budget is None else budget,
            job_seconds=_seconds(timeout),
        )
    raise typer.Exit(status)


@regress.command()
def replay(
    config: options.ConfigName = "tiny",
    settings: options.Settings = None,
    parts: Parts = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the first program.")] = 0,
    count: Annotated[int, Option(metavar="N", min=1, help="Programs to run.")] = 1,
    cocotb: Annotated[bool, Option("--cocotb", help="Use the AXI models of cocotb.")] = False,
    waves: Annotated[
        Path | None,
        Option(metavar="FILE.fst", help="Record the shrunk failure, or else the last program."),
    ] = None,
) -> None:
    """Run programs in this process, and shrink the first that fails."""
    from eddy.verify.campaign import run_seeds
    from eddy.verify.checks.runner import Failure, run
    from eddy.verify.functional import plan
    from eddy.verify.hardware import Hardware
    from eddy.verify.stimulus.generator import generate

    with _mistakes_exit_with_2():
        if cocotb:
            _require_cocotb("leave out --cocotb")
        driver = "cocotb" if cocotb else "native"
        hardware = Hardware(options.chosen_config(config, settings), _references(parts), driver)
        start = time.process_time()
        try:
            tally = run_seeds(hardware, range(seed, seed + count))
        except Failure as failure:
            print(failure, file=sys.stderr)
            status, case = 1, failure.case
        else:
            endings = ", ".join(f"{tally[e]} {e}" for e in ("finished", "faulted", "deadlocked"))
            print(
                f"{tally['instructions']} warp instructions agree ({endings}) and hit "
                f"{plan.score([hardware.config], tally)} in {time.process_time() - start:.0f} CPU s"
            )
            status, case = 0, generate(hardware.config, seed + count - 1)
        if waves:
            run(case, hardware, waves)
            print(f"waves: {waves}", file=sys.stderr)
    raise typer.Exit(status)


@regress.command()
def coverage(
    config: options.ConfigName = "tiny",
    settings: options.Settings = None,
    parts: Parts = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="Random programs to run.")] = 250,
    out: Annotated[Path, Option(metavar="DIR", help="For the page.")] = Path("build/coverage"),
) -> None:
    """Measure line, toggle and functional coverage, and write them as one page."""
    from eddy.verify.checks.runner import Failure
    from eddy.verify.coverage.measure import PAGE, measure
    from eddy.verify.hardware import Hardware

    with _mistakes_exit_with_2():
        hardware = Hardware(options.chosen_config(config, settings), _references(parts))
        try:
            report = measure(hardware, range(seeds), out)
        except Failure as failure:
            sys.exit(str(failure))
    print(f"{report.summary()}: see {out / PAGE}")
    raise typer.Exit(int(not report.passed))
