"""One run of the regression: its progress, its files and its exit status."""

import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from eddy.base.errors import ToolError
from eddy.base.jobs import Bundle, Result, run_jobs
from eddy.base.jobs.journal import is_journal
from eddy.base.ledger import Ledger
from eddy.base.outputs import Outputs
from eddy.base.signals import uninterrupted

from .batches import Batch
from .report import Report

INTERRUPTED = 128 + signal.SIGINT
REPORTS = "summary.txt", "junit.xml", "coverage.md"


def _follow(results: Iterable[Result], report: Report, total: int) -> None:
    console = Console(stderr=True)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Jobs", total=total)
        for result in results:
            report.add(result)
            for problem in report.problems(result)[:1]:
                print(problem.partition("\n")[0], file=sys.stderr, flush=True)
            bar.update(task, advance=1, description=f"{report.programs['passed']} programs pass")


def regress(work: Sequence[Batch], bundle: Bundle, out: Path, fresh: bool, **placement: Any) -> int:
    """Gives the exit status. `placement` has options of `run_jobs`."""
    state, report, status = out / "state.jsonl", Report(work), None
    outputs = Outputs()
    ledger = Ledger(outputs, out, REPORTS, lambda path: is_journal(state))
    if fresh:
        outputs.implied(state, is_journal, makes_folder=True)
    results = run_jobs([batch.job for batch in work], bundle, journal=state, **placement)
    if fresh:
        state.unlink(missing_ok=True)
    try:
        with closing(results):
            _follow(results, report, len(work))
    except (KeyboardInterrupt, ToolError) as cause:
        print(f"{str(cause) or 'interrupted'}; the same command resumes", file=sys.stderr)
        status = 2 if isinstance(cause, ToolError) else INTERRUPTED

    summary = report.summary(interrupted=status is not None)
    texts = zip(REPORTS, (summary, report.junit(), report.coverage()), strict=True)
    with uninterrupted(), ledger.writing():
        outputs.write({out / name: f"{text}\n".encode() for name, text in texts})
    print(f"{summary}: see {', '.join(REPORTS)} in {out}")
    return status or int(not report.passed)
