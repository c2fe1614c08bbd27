"""Runs many seeds, and turns a failure into a report that can be acted on."""

from collections import Counter
from collections.abc import Iterable

from .checks.runner import Failure, failure_of, run, run_and_count
from .hardware import Hardware
from .stimulus.case import Case
from .stimulus.generator import generate
from .stimulus.shrink import shrink

SHRINK_INSTRUCTIONS = 4_000_000
"""What shrinking may simulate. Unlike a limit on time, this gives a replay the same program."""


def smallest(case: Case, error: Exception, hardware: Hardware) -> tuple[Case, Exception]:
    """The shrunk case, and its error."""
    left = SHRINK_INSTRUCTIONS

    def fails(candidate: Case) -> bool:
        nonlocal left
        if left <= 0:
            return False
        outcome, instructions = run_and_count(candidate, hardware)
        left -= instructions
        return type(outcome) is type(error)

    small = shrink(case, fails)
    return small, failure_of(small, hardware) or error


def run_seeds(hardware: Hardware, seeds: Iterable[int]) -> Counter[str]:
    """A tally of the runs, or a `Failure` that shows the first to go wrong."""
    tally = Counter[str]()
    for seed in seeds:
        case = generate(hardware.config, seed)
        outcome = run(case, hardware)
        if isinstance(outcome, Exception):
            small, cause = smallest(case, outcome, hardware)
            failure = Failure(
                f"seed {seed}: {cause}\n{small}\nreplay: {hardware.replay_command(seed)}"
            )
            failure.case = small
            raise failure
        tally += outcome
    return tally
