"""`eddy regress`."""

import math
import re
import sys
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

Focus = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Favour this instruction or unit. May be repeated."),
]
Shrink = Annotated[str, Option(metavar="TIME", help="For shrinking a failure. 0 for none.")]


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
    isa: options.Isa = None,
    components: options.Components = None,
    focus: Focus = None,
    sweep: Annotated[bool, Option(help="Give each instruction its corner operands.")] = True,
    shrink: Shrink = "20s",
    waves: Annotated[bool, Option(help="Record each cause of failure.")] = True,
    send: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Another file or folder for the jobs.")
    ] = None,
    patterns: Annotated[
        list[str] | None, Option("-k", metavar="PATTERN", help="Only jobs with this in their name.")
    ] = None,
    budget: Annotated[str | None, Option(metavar="TIME", help="Start no job after it.")] = None,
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
    """Test the RTL against the model, with sweeps of operands and random programs."""
    if command := context.invoked_subcommand:
        sources = (context.get_parameter_source(name) for name in context.params)
        if any(each and each.name == "COMMANDLINE" for each in sources):
            raise BadParameter(f"the options of {command} must come after that word")
        return
    from eddy.verify.hardware import Hardware
    from eddy.verify.regress import batches, session
    from eddy.verify.suite import Suite

    with _mistakes_exit_with_2():
        suites = {}
        for name, each in batches.configurations(config or ["tiny"], settings or []).items():
            hardware = Hardware(each, options.extensions(isa, components, config=each))
            suites[name] = Suite(hardware, tuple(focus or ()))
            suites[name].check()
        work = batches.divide(suites, _seeds(seeds), sweep, patterns or ())
        if only_list:
            for name, suite in suites.items():
                fields = asdict(suite.hardware.config)
                print(f"{name}:", *(f"{key}={value}" for key, value in fields.items()))
            print(*(batch.name for batch in work), sep="\n")
            return
        if not scheduler and any(batch.suite.hardware.driver == "cocotb" for batch in work):
            _require_cocotb("leave its jobs out with -k native")
        chosen = session.Options(
            out=out,
            fresh=fresh,
            scheduler=scheduler,
            workers=workers,
            budget=math.inf if budget is None else _seconds(budget),
            job_seconds=_seconds(timeout),
            shrink_seconds=_seconds(shrink),
            waves=waves,
        )
        status = session.Session(work, batches.bundle(suites.values(), send or ()), chosen).run()
    raise typer.Exit(status)


@regress.command("replay")
def replay_programs(
    config: options.ConfigName = "tiny",
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the first program.")] = 0,
    count: Annotated[int, Option(metavar="N", min=1, help="Programs to run.")] = 1,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="MNEMONIC", help="Run its sweep, in place of seeds. May be repeated."),
    ] = None,
    focus: Focus = None,
    shrink: Shrink = "20s",
    cocotb: Annotated[bool, Option("--cocotb", help="Use the AXI models of cocotb.")] = False,
    waves: Annotated[
        Path | None,
        Option(metavar="FILE.fst", help="Record the shrunk failure, or else the last program."),
    ] = None,
) -> None:
    """Run programs in this process, and shrink the first that fails."""
    from eddy.verify import replay
    from eddy.verify.hardware import Hardware
    from eddy.verify.suite import Suite

    with _mistakes_exit_with_2():
        if cocotb:
            _require_cocotb("leave out --cocotb")
        chosen = options.chosen_config(config, settings)
        extensions = options.extensions(isa, components, config=chosen)
        hardware = Hardware(chosen, extensions, "cocotb" if cocotb else "native")
        programs = sweep or range(seed, seed + count)
        passed = replay.run(Suite(hardware, tuple(focus or ())), programs, _seconds(shrink), waves)
    raise typer.Exit(int(not passed))


@regress.command()
def coverage(
    config: options.ConfigName = "tiny",
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    seeds: Annotated[int, Option(metavar="N", min=1, help="Random programs to run.")] = 250,
    out: Annotated[Path, Option(metavar="DIR", help="For the page.")] = Path("build/coverage"),
) -> None:
    """Measure line, toggle and functional coverage, and write them as one page."""
    from eddy.verify.checks.failure import Failure
    from eddy.verify.coverage.measure import PAGE, measure
    from eddy.verify.hardware import Hardware

    with _mistakes_exit_with_2():
        chosen = options.chosen_config(config, settings)
        hardware = Hardware(chosen, options.extensions(isa, components, config=chosen))
        try:
            report = measure(hardware, range(seeds), out)
        except Failure as failure:
            sys.exit(str(failure))
    print(f"{report.summary()}: see {out / PAGE}")
    raise typer.Exit(int(not report.passed))
