"""The task that a Dask worker runs for each job."""

import json
from dataclasses import asdict
from typing import Any

from .bundle import Bundle
from .job import Job
from .process import execute


def serve(order: str, archive: bytes) -> str:
    """The order and the result are JSON, so that the scheduler needs nothing of Eddy's.

    Dask cannot stop a thread. It marks the task as cancelled once its client has gone, by Ctrl-C
    or in any other way, and then the job is killed here.
    """
    import distributed

    given = json.loads(order)
    worker: Any = distributed.get_worker()
    job, task = Job(**given["job"]), worker.state.tasks[worker.get_current_task()]
    result = execute(
        job,
        Bundle(given["bundle"], archive),
        given["limit"],
        is_unwanted=lambda: task.state == "cancelled",
        on_note=lambda note: worker.log_event(given["topic"], [job.name, note]),
    )
    return json.dumps(asdict(result))
