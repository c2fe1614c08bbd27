"""Hands out jobs and gathers their results."""

import json
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from eddy.base.errors import ConfigError

from .bundle import Bundle
from .job import Job, Result
from .journal import Journal
from .pools import DaskPool, LocalPool, Notes, Pool

JOB_SECONDS = 3600
_LOOK_SECONDS = 0.4
"""Between looks for notes, and for workers that have come or gone."""


def run_jobs(
    jobs: Sequence[Job],
    bundle: Bundle,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    budget: float = math.inf,
    job_seconds: float = JOB_SECONDS,
    journal: Path | None = None,
    on_note: Callable[[str, Any], object] = lambda name, note: None,
) -> Generator[Result, None, None]:
    """Yields each job's result as it comes. A job that goes wrong has a result too.

    At most `workers` run at once: by default one on each local core, or on each thread of the Dask
    cluster at `scheduler`. They start in order, and none after `budget` seconds. Those that are in
    `journal` do not run again. `on_note` gets a job's name and whatever it `tell`s meanwhile.
    Closing the generator kills the jobs, wherever they run.
    """
    if repeated := [name for name, n in Counter(job.name for job in jobs).items() if n > 1]:
        raise ConfigError(f"two jobs are named {repeated[0]!r}")
    for name, value in {"workers": workers, "budget": budget, "job_seconds": job_seconds}.items():
        if value is not None and not value > 0:
            raise ConfigError(f"{name} must be above 0, not {value}")

    deadline, waiting = time.monotonic() + budget, deque[Job]()
    with ExitStack() as stack:
        kept = stack.enter_context(closing(Journal(journal, bundle.key))) if journal else None
        for job in jobs:
            if kept and (result := kept.find(job)):
                yield result
            else:
                waiting.append(job)
        if not waiting:
            return
        notes = Notes()
        pool: Pool = (
            DaskPool(bundle, scheduler, workers, notes)
            if scheduler
            else LocalPool(bundle, workers, notes)
        )
        stack.callback(pool.close)
        for ended in _drain(waiting, pool, deadline, job_seconds):
            while not notes.empty():
                name, note = notes.get()
                on_note(name, json.loads(note))
            for job, result in ended:
                if kept:
                    kept.record(job, result)
                yield result


def _drain(
    waiting: deque[Job], pool: Pool, deadline: float, limit: float
) -> Iterator[list[tuple[Job, Result]]]:
    """Yields the jobs that have just ended, several times a second even if none has.

    Nothing queues in the pool, so that the deadline needs no job to be taken back.
    """
    running: dict[Future[Any], Job] = {}
    while True:
        room = pool.capacity()
        while waiting and len(running) < room and time.monotonic() < deadline:
            job = waiting.popleft()
            running[pool.submit(job, limit)] = job
        if not running:
            return
        done = wait(running, _LOOK_SECONDS, FIRST_COMPLETED).done
        ended = {future: running.pop(future) for future in done}
        yield [(job, pool.result(job, future)) for future, job in ended.items()]
