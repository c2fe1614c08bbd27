"""Where jobs run."""

import json
import operator
import os
import pkgutil
import secrets
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import asdict
from queue import SimpleQueue
from typing import Any, Protocol

from eddy.base.errors import ToolError

from .bundle import Bundle
from .job import Job, Result
from .process import execute

_SERVE = f"{__package__}.worker:serve"
CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without workers."""

Notes = SimpleQueue[tuple[str, str]]
"""A job's name, and what it has told, as JSON."""


class Pool(Protocol):
    def capacity(self) -> int:
        """How many jobs can run at once, at present."""

    def submit(self, job: Job, limit: float) -> Future[Any]: ...

    def result(self, job: Job, future: Future[Any]) -> Result: ...

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, bundle: Bundle, workers: int | None, notes: Notes) -> None:
        allowed = getattr(os, "sched_getaffinity", None)
        self._workers = workers or (len(allowed(0)) if allowed else os.cpu_count() or 1)
        self._bundle, self._notes, self._stop = bundle, notes, threading.Event()
        self._threads = ThreadPoolExecutor(self._workers)

    def capacity(self) -> int:
        return self._workers

    def submit(self, job: Job, limit: float) -> Future[Result]:
        def on_note(note: str) -> None:
            self._notes.put((job.name, note))

        return self._threads.submit(execute, job, self._bundle, limit, self._stop.is_set, on_note)

    def result(self, job: Job, future: Future[Result]) -> Result:
        return future.result()

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown()


class DaskPool:
    """A job for each thread of the cluster. Dask runs a job again if its worker dies.

    The scheduler unpickles every task, so tasks hold only text, bytes and Python's own functions.
    """

    def __init__(self, bundle: Bundle, address: str, workers: int | None, notes: Notes) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ToolError("a cluster needs Dask: pip install 'eddy-gpu[cluster]'") from error
        self._address, self._workers = address, workers
        connect: Any = Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ToolError(f"no Dask scheduler answers at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        # A task, since scattered data would be lost with the workers that hold it.
        self._archive = self._client.submit(bytes, bundle.archive, pure=False)
        self._serve = self._client.submit(pkgutil.resolve_name, _SERVE, pure=False)
        self._order = {"bundle": bundle.key, "topic": f"eddy-{secrets.token_hex(8)}"}
        self._client.subscribe_topic(self._order["topic"], lambda event: notes.put(event[1]))

    def capacity(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        try:
            if not (threads := sum(self._client.nthreads().values())):
                self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise ToolError(
                f"the cluster has had no worker for {WORKER_SECONDS} s: "
                f"start some with `dask worker {self._address}`"
            ) from error
        except OSError as error:
            raise self._lost() from error
        return min(max(threads, 1), self._workers or threads or 1)

    def submit(self, job: Job, limit: float) -> Future[str]:
        order = json.dumps({**self._order, "job": asdict(job), "limit": limit})
        future: Future[str] = self._executor.submit(
            operator.call, self._serve, order, self._archive
        )
        return future

    def result(self, job: Job, future: Future[str]) -> Result:
        try:
            return Result(**json.loads(future.result()))
        except (ImportError, AttributeError) as error:
            raise ToolError(
                f"a worker of {self._address} lacks this version of Eddy ({error}): "
                "pip install 'eddy-gpu[cluster,cocotb]' where it runs"
            ) from error
        except CancelledError as error:
            raise self._lost() from error
        except Exception as error:  # Such as a full disk, or a job that kills every worker.
            return Result(job.name, error=f"on the cluster: {type(error).__name__}: {error}")

    def close(self) -> None:
        self._client.close()

    def _lost(self) -> ToolError:
        return ToolError(f"lost the Dask scheduler at {self._address}")
