"""Runs many independent jobs, on this machine's cores or on a Dask cluster.

job      what is asked, and what comes back
bundle   the source and the user's files, frozen so that they can travel
runner   hands out jobs, within a time budget
pools    local threads, or a cluster's, each of which runs `worker`
process  on a worker: one job in a process of its own, which is `child`
notes    what a job says before it ends
journal  results on disk, from which an interrupted run resumes
"""

from .bundle import Bundle
from .job import Job, Result
from .notes import tell
from .runner import run_jobs

__all__ = ["Bundle", "Job", "Result", "run_jobs", "tell"]
