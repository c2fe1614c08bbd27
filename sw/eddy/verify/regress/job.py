"""What a worker runs."""

import traceback
from collections import Counter
from typing import Any

from eddy.verify.campaign import smallest
from eddy.verify.checks.runner import run
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.generator import generate
from eddy_arch import Config


def run_programs(
    config: dict[str, Any], components: dict[str, str], driver: str, seeds: list[int]
) -> dict[str, Any]:
    """A tally of the seeds that pass, and `[seed, report]` for each that does not.

    Only the first failure is shrunk, since one bug often fails them all.
    """
    hardware = Hardware(Config(**config), components, driver)
    hardware.open(generate(hardware.config, seeds[0])).close()  # A failed build ends the job.
    tally = Counter[str]()
    failures: list[list[Any]] = []
    for seed in seeds:
        try:
            case = generate(hardware.config, seed)
            outcome = run(case, hardware)
            if not isinstance(outcome, Exception):
                tally += outcome
            elif failures:
                failures.append([seed, str(outcome)])
            else:
                small, cause = smallest(case, outcome, hardware)
                failures.append([seed, f"{cause}\n{small}"])
        except Exception as error:  # The model or the generator has a bug.
            failures.append([seed, f"{error!r}\n{traceback.format_exc()}"])
    return {"tally": tally, "failures": failures}
