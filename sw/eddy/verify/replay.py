"""Programs one after another in this process, up to the first that fails."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from eddy.base.errors import ConfigError
from eddy.base.outputs import Outputs

from . import campaign
from .functional import plan
from .suite import Failed, Program, Suite, label


def run(suite: Suite, programs: Sequence[Program], shrink: float, waves: Path | None) -> bool:
    """Says whether all passed. `waves` are of the shrunk failure, or else of the last program."""
    suite.check()
    if waves:
        if waves.suffix.lower() != ".fst":
            raise ConfigError(f"waves are written as FST: name the file *.fst, not {waves.name!r}")
        Outputs(suite.hardware.extensions.files).named(waves)
    hardware, tally, start = suite.hardware, Counter[str](), time.process_time()
    for program in programs:
        if isinstance(outcome := suite.run(program), Failed):
            _explain(suite, program, outcome, shrink, waves)
            return False
        tally += outcome
    endings = ", ".join(f"{tally[e]} {e}" for e in ("finished", "faulted", "deadlocked"))
    score = plan.score(plan.table([hardware.config], tally, hardware.isa))
    seconds = time.process_time() - start
    print(f"{tally['instructions']} warp instructions agree ({endings}) in {seconds:.0f} CPU s")
    print(f"hit {score}")
    if waves:
        _say(campaign.record(suite.cases(programs[-1])[0], None, hardware, waves))
    return True


def _explain(
    suite: Suite, program: Program, failed: Failed, seconds: float, waves: Path | None
) -> None:
    _say(f"{label(program)}: {failed.error}\nreplay: {suite.replay_command(program)}")
    hardware = suite.hardware
    if seconds:
        _say(f"\nshrinking it, for up to {seconds:g} s")
        failed, hardware = campaign.smallest(failed, hardware, seconds)
        _say(f"{label(program)}, shrunk: {failed.error}")
    _say(str(failed.case))
    if waves:
        _say(campaign.record(failed.case, failed.error, hardware, waves))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
