"""What a worker runs."""

import base64
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from typing import Any

from eddy.base.jobs import tell

from .. import campaign
from ..checks.failure import cause_of
from ..hardware import Hardware
from ..suite import Failed, Program, Suite

MAX_WAVE_BYTES = 64 << 20


def _with_short_paths(error: Exception) -> str:
    """The files that it names are the job's copies, which nobody should edit."""
    packages = Path(__file__).parents[3]
    return str(error).replace(f"{Path.cwd()}/", "").replace(f"{packages}/", "")


def run_programs(
    hardware: dict[str, Any], focus: list[str], programs: list[Program]
) -> dict[str, Any]:
    """A tally of the programs that pass, and `[program, cause, report]` for each that does not.

    Each failure is also told as it happens.
    """
    suite = Suite(Hardware.on_a_worker(hardware), tuple(focus))
    suite.hardware.open(suite.cases(0)[0]).close()  # A failed build ends the job.
    tally, failures = Counter[str](), []
    for program in programs:
        try:
            outcome = suite.run(program)
            if not isinstance(outcome, Failed):
                tally += outcome
                continue
            failure = [program, cause_of(outcome.error), _with_short_paths(outcome.error)]
        except Exception as error:  # The model or the generator has a bug.
            failure = [program, cause_of(error), f"{error!r}\n{traceback.format_exc()}"]
        tell(failure)
        failures.append(failure)
    return {"tally": tally, "failures": failures}


def shrink_program(
    hardware: dict[str, Any], focus: list[str], program: Program, seconds: float, waves: str | None
) -> dict[str, Any]:
    """Tells the shrunk failure. Gives it again, with the files of its `waves` in base 64."""
    suite = Suite(Hardware.on_a_worker(hardware), tuple(focus))
    if not isinstance(failed := suite.run(program), Failed):
        raise RuntimeError("it passed when it ran again")
    failed, driven = campaign.smallest(failed, suite.hardware, seconds)
    tell(text := f"{_with_short_paths(failed.error)}\n{failed.case}")
    if waves is None:
        return {"text": text, "files": {}, "opening": ""}
    with tempfile.TemporaryDirectory() as scratch:
        opening = campaign.record(failed.case, failed.error, driven, Path(scratch, waves))
        if Path(scratch, waves).stat().st_size > MAX_WAVE_BYTES:
            raise RuntimeError(f"its waves take over {MAX_WAVE_BYTES >> 20} MiB: use the replay")
        files = {each.name: each.read_bytes() for each in Path(scratch).iterdir()}
    encoded = {name: base64.b64encode(data).decode() for name, data in files.items()}
    return {"text": text, "files": encoded, "opening": opening.replace(f"{scratch}/", "")}
