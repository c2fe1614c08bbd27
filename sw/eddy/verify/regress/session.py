"""One run of the regression: its progress, its files and its exit status."""

import base64
import math
import shlex
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from eddy.base.errors import ToolError
from eddy.base.jobs import Bundle, Job, Result, run_jobs
from eddy.base.jobs.journal import is_journal
from eddy.base.jobs.runner import JOB_SECONDS
from eddy.base.ledger import Ledger
from eddy.base.outputs import Outputs
from eddy.base.signals import uninterrupted

from ..campaign import SHRINK_SECONDS
from .batches import Batch
from .junit import printable
from .report import SHOWN_CAUSES, Group, Report

INTERRUPTED = 128 + signal.SIGINT
REPORTS = "summary.txt", "junit.xml", "coverage.md"
_WAVE_FILES = [
    f"failure-{number}{suffix}"
    for number in range(1, SHOWN_CAUSES + 1)
    for suffix in (".fst", ".gtkw", ".sucl")
]


@dataclass(frozen=True)
class Options:
    out: Path
    fresh: bool = False
    scheduler: str | None = None
    workers: int | None = None
    budget: float = math.inf
    job_seconds: float = JOB_SECONDS
    shrink_seconds: float = SHRINK_SECONDS  # For each cause.
    waves: bool = True


class Session:
    """Prints each new cause as it happens. Once every job has ended, it shrinks one of each."""

    def __init__(self, work: Sequence[Batch], bundle: Bundle, options: Options) -> None:
        self._work, self._bundle, self._options = work, bundle, options
        self._report, self._state = Report(work), options.out / "state.jsonl"
        self._outputs = Outputs()
        self._ledger = Ledger(self._outputs, options.out, [*REPORTS, *_WAVE_FILES], self._is_ours)
        self._waves: dict[str, bytes] = {}
        if options.fresh:
            self._outputs.implied(self._state, is_journal, makes_folder=True)
            self._state.unlink(missing_ok=True)

    def run(self) -> int:
        """Gives the exit status."""
        status = None
        try:
            self._run_programs()
            if self._report.groups and (self._options.shrink_seconds or self._options.waves):
                self._save(interrupted=False)  # The rest may need a build.
                self._shrink()
        except (KeyboardInterrupt, ToolError) as cause:
            _say(f"{str(cause) or 'interrupted'}; the same command resumes")
            status = 2 if isinstance(cause, ToolError) else INTERRUPTED
        summary = self._save(interrupted=status is not None)
        print(printable(f"{summary}: see {', '.join(REPORTS)} in {self._options.out}"))
        return status or int(not self._report.passed)

    def _is_ours(self, path: Path) -> bool:
        """In a folder from before there was a list of Eddy's files."""
        return path.name in REPORTS and is_journal(self._state)

    def _run_programs(self) -> None:
        report, jobs = self._report, [batch.job for batch in self._work]

        def on_failure(job: str, failure: list[Any]) -> None:
            if group := report.add_failure(job, *failure):
                _say(str(group))

        def on_result(result: Result) -> str:
            for group in report.add(result):
                _say(str(group))
            if result.error is not None:
                _say(f"{result.name}: {result.error}".partition("\n")[0])
            return f"{report.passed_programs} programs pass"

        limits = {"budget": self._options.budget, "journal": self._state}
        self._follow("Jobs", jobs, on_result, on_note=on_failure, **limits)

    def _shrink(self) -> None:
        shown = list(self._report.groups.values())[:SHOWN_CAUSES]
        groups = {f"failure-{group.number}": group for group in shown}

        def on_shrunk(job: str, text: str) -> None:
            groups[job].shrunk = text

        def on_result(result: Result) -> str:
            group = groups[result.name]
            if result.error is not None:
                group.remark = f"{'no waves' if group.shrunk else 'not shrunk'}: {result.error}"
                return "Shrinking"
            group.shrunk, files = result.value["text"], result.value["files"]
            self._waves |= {name: base64.b64decode(data) for name, data in files.items()}
            group.remark = result.value["opening"]
            for name in files:
                path = shlex.quote(str(self._options.out / name))
                group.remark = group.remark.replace(name, path)
            return "Shrinking"

        jobs = [self._shrinking(name, group) for name, group in groups.items()]
        _say(f"shrinking a program of each cause{', with waves' * self._options.waves}")
        self._follow("Shrinking", jobs, on_result, on_note=on_shrunk)

    def _shrinking(self, name: str, group: Group) -> Job:
        arguments = group.example.batch.arguments | {
            "program": group.example.program,
            "seconds": self._options.shrink_seconds,
            "waves": f"{name}.fst" if self._options.waves else None,
        }
        return Job(name, f"{__package__}.job:shrink_program", arguments)

    def _follow(
        self, title: str, jobs: Sequence[Job], on_result: Callable[[Result], str], **others: Any
    ) -> None:
        """`on_result` gives the progress bar its next title."""
        options = self._options
        others |= {"scheduler": options.scheduler, "workers": options.workers}
        results = run_jobs(jobs, self._bundle, job_seconds=options.job_seconds, **others)
        with closing(results), _progress_bar() as bar:
            task = bar.add_task(title, total=len(jobs))
            for result in results:
                bar.update(task, advance=1, description=on_result(result))

    def _save(self, interrupted: bool) -> str:
        """Gives the summary. The waves of an earlier run's failures go."""
        report, out = self._report, self._options.out
        summary = report.summary(interrupted)
        texts = zip(REPORTS, (summary, report.junit(), report.coverage()), strict=True)
        files = {name: f"{text}\n".encode() for name, text in texts} | self._waves
        with uninterrupted(), self._ledger.writing():
            self._outputs.write({out / name: data for name, data in files.items()})
            for name in set(_WAVE_FILES) - set(files):
                (out / name).unlink(missing_ok=True)
        return summary


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield bar
