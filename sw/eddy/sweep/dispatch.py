"""A job for each point of a sweep.

On this machine the script runs where it is. A cluster's workers share no disk, so each job there
gets a copy of the script's folder.
"""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from eddy.base.errors import ConfigError
from eddy.base.jobs import Bundle, Job, Result, run_jobs
from eddy.bench.tally import Totals
from eddy.host.workload import is_command
from eddy_arch.config import SCHEDULERS

from .plan import Plan, Settings, label
from .results import Point


def run(
    plan: Plan, cluster: str | None, workers: int | None, seconds: float, send: Sequence[Path] = ()
) -> Generator[tuple[Point, list[Path]], None, None]:
    """Yields the points as they end, failed ones too, each with the files that its script read.

    `send` has more files for a cluster.
    """
    if cluster is not None and (cluster in SCHEDULERS or ".py:" in cluster or "," in cluster):
        raise ConfigError(
            f"--scheduler takes the address of a Dask cluster; for the warp scheduler, "
            f"write --set scheduler={cluster}"
        )
    schedulers = (Path(each.rpartition(":")[0]) for each in plan.own_schedulers)
    folder = plan.script.resolve().parent
    own = (each for each in plan.extensions.files if not each.resolve().is_relative_to(folder))
    sent = [folder, *schedulers, *own, *send] if cluster else []
    bundle = _bundle(sent) if cluster else Bundle.of()
    points = {label(settings): settings for settings in plan.points}
    jobs = [
        Job(name, "eddy.sweep.point:measure", _arguments(plan, settings, bool(cluster)))
        for name, settings in points.items()
    ]
    results = run_jobs(jobs, bundle, scheduler=cluster, workers=workers, job_seconds=seconds)
    with closing(results):
        for result in results:
            yield _point(plan, points[result.name], result, bool(cluster)), _inputs(result, sent)


def _bundle(sent: Sequence[Path]) -> Bundle:
    try:
        return Bundle.of(sent)
    except ConfigError as error:
        raise ConfigError(
            f"{error} (a cluster gets the script's whole folder, and what --send names)"
        ) from None


def _arguments(plan: Plan, settings: Settings, travels: bool) -> dict[str, Any]:
    script, here = plan.script.resolve(), Path.cwd()
    on_path = is_command(plan.script)
    search_path = [os.path.realpath(p) for p in os.getenv("PYTHONPATH", "").split(os.pathsep) if p]
    if travels:
        # The script's folder and the files that are sent lie side by side where the job starts.
        above, search_path = script.parent.parent, []
        here = here.relative_to(above) if here.is_relative_to(script.parent) else Path()
        script = script.relative_to(above)

    def located(fields: dict[str, Any]) -> dict[str, Any]:
        if fields.get("scheduler") not in plan.own_schedulers:
            return fields
        file = Path(fields["scheduler"]).expanduser().absolute()
        return fields | {"scheduler": file.name if travels else str(file)}

    def place(file: Path) -> Path | str:
        """One in the script's folder stays there, so that the script imports the same module."""
        folder = plan.script.resolve().parent
        if travels and file.resolve().is_relative_to(folder):
            return file.resolve().relative_to(folder.parent)
        return file.name if travels else file.absolute()

    return {
        "folder": str(here),
        "script": str(plan.script if on_path else script),
        "on_path": on_path,
        "arguments": plan.arguments,
        "search_path": search_path,
        "settings": located(settings),
        "config": plan.config and located(asdict(plan.config)),
        "backend": plan.backend,
        "kernel": plan.kernel,
        "extensions": plan.extensions.moved(place).as_json(),
    }


def _inputs(result: Result, sent: Sequence[Path]) -> list[Path]:
    """On a cluster the script read copies, which lay side by side under their last names."""
    read = map(Path, (result.value or {}).get("inputs", ()))
    if not sent:
        return list(read)
    originals = {path.name: path for path in (each.expanduser().absolute() for each in sent)}
    copies = (Path(os.path.normpath(each)).parts for each in read)
    return [
        originals[parts[0]].joinpath(*parts[1:])
        for parts in copies
        if parts and parts[0] in originals
    ]


def _point(plan: Plan, settings: Settings, result: Result, travelled: bool) -> Point:
    if error := result.error or result.value.get("error"):
        if error.startswith("the job was stopped"):
            error += ", its build included; --timeout changes that"
        elif travelled and error.startswith(("FileNotFoundError", "ModuleNotFoundError")):
            error += "; workers have only the script's folder, and what --send names"
        return Point(settings, result.output, error)
    totals = Totals(**result.value["totals"])
    # The job knew a scheduler's file by another path.
    if scheduler := settings.get("scheduler", plan.config and plan.config.scheduler):
        for device in totals.devices:
            device["config"]["scheduler"] = scheduler
    return Point(settings, result.output, None, totals, result.value["installation"])
