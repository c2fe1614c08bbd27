"""`nox -s mutation`: its options, progress and exit status."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from eddy.base.errors import ConfigError, Error
from eddy.base.outputs import Outputs
from eddy.runtime.configuration import resolve
from eddy.runtime.extensions import Extensions
from eddy.sim import library
from eddy.verify.regress.batches import MAX_SEEDS
from eddy.verify.regress.session import INTERRUPTED
from eddy_arch import Config
from verif.tiers import FOUR_BEATS

from . import campaign, report
from .mutable import Mutable
from .verdicts import Kind, judge, read_reasons, scores

MAX_FAULTS = 2000
DEFAULT_GPU = Config.preset("tiny", **FOUR_BEATS)


def _between(low, high):
    def parse(text):
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"give a number from {low} to {high}, not {text!r}")
        return int(text)

    return parse


def _parser():
    parser = argparse.ArgumentParser(
        prog="nox -s mutation --",
        description="Plants random faults in the RTL, and counts how many the regression catches.",
    )
    for name, default, low, high, meaning in (
        ("--seed", 1, 0, 2**64, "of the draw"),
        ("--faults", 200, 1, MAX_FAULTS, "how many to draw"),
        ("--seeds", 200, 1, MAX_SEEDS, "random programs in the regression"),
        ("--wider", 200, 0, MAX_SEEDS, "further programs for the survivors"),
        ("--workers", os.cpu_count() or 1, 1, 1024, "jobs at once"),
    ):
        told = f"{meaning}; default: {default}"
        parser.add_argument(name, type=_between(low, high), default=default, metavar="N", help=told)
    add = parser.add_argument
    add("--only", type=_between(0, MAX_FAULTS), nargs="+", metavar="N", help="replay these faults")
    add("--config", help="a preset or a TOML file; default: tiny, with warps of four beats")
    repeated = {"action": "append", "default": []}
    parser.add_argument("--set", metavar="KEY=VALUE", help="change a field", **repeated)
    add("--component", metavar="[PART=]FILE.py[:NAME]", help="a part of your own", **repeated)
    add("--out", type=Path, default="build/mutation", metavar="DIR", help="default: %(default)s")
    add("--list", action="store_true", help="print the faults, and run nothing")
    return parser


def _follow(config, mutable, faults, options):
    plan, console = campaign.steps(config, options.seeds, options.wider), Console(stderr=True)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(plan))

        def show(done, left):
            bar.update(task, completed=done, description=f"{left} faults left: {plan[done].stage}")

        state = options.out / "state.jsonl"
        return campaign.run(config, mutable, faults, plan, options.workers, state, show)


def _mutate(options, command):
    if beyond := [number for number in options.only or () if number >= options.faults]:
        raise ConfigError(f"there is no fault {beyond[0]}: they are 0 to {options.faults - 1}")
    outputs, page = Outputs(), options.out / "report.md"
    if not (options.list or options.only):
        outputs.implied(page, report.is_report, makes_folder=True)
    config, reasons = resolve(options.config or DEFAULT_GPU, options.set), read_reasons()
    extensions = Extensions(None, tuple(options.component))
    mutable = Mutable.of(config, extensions, options.seed, options.faults)
    faults = [f for f in mutable.faults if not options.only or f.number in options.only]
    if options.list:
        print(*(f"{fault.number}: {fault}" for fault in faults), sep="\n")
        return 0

    options.out.mkdir(parents=True, exist_ok=True)
    library.build(mutable.design, waves=False)
    findings = _follow(config, mutable, faults, options)
    verdicts = [judge(fault, findings, reasons) for fault in faults]
    for verdict in verdicts:
        if options.only or verdict.kind is Kind.MISSED:
            print(report.details(verdict))
    if options.only:
        return int(any(verdict.kind is Kind.MISSED for verdict in verdicts))
    outputs.write({page: report.markdown(verdicts, findings, command).encode()})
    print(f"{report.summary(verdicts)}\nEach fault's verdict is in {page}")
    return int(not all(score.meets_target for score in scores(verdicts)))


def main(arguments):
    parser = _parser()
    try:
        return _mutate(parser.parse_args(arguments), f"{parser.prog} {shlex.join(arguments)}")
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        return INTERRUPTED
    except (Error, OSError) as error:
        parser.exit(2, f"error: {error}\n")
