"""Puts the faults through the regression, and those that survive through a wider stimulus."""

from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from eddy.base.errors import ToolError
from eddy.base.jobs import Bundle, Job, run_jobs
from eddy.base.jobs.bundle import EDDY
from eddy.verify.regress.batches import SEEDS_PER_JOB
from eddy.verify.stimulus.generator import generate
from eddy_arch.table import ISA

from .job import size

REASONS = Path(__file__).with_name("reasons.toml")
DIRECTED = (
    *("corners/test_cycles.py", "corners/test_timing.py", "corners/test_rules.py"),
    *("corners/test_counters.py", "corners/test_races.py", "corners/test_launches.py"),
    *("corners/test_addresses.py", "corners/test_arithmetic.py", "corners/test_commands.py"),
    *("corners/test_tiles.py", "core/test_beats.py", "core/test_pipeline.py", "sim/test_stages.py"),
)
"""The tests of CI that run whole GPUs to check their hardware. Those of other GPUs are left out."""
PROGRAMS, TESTS, SWEEPS, WIDER = "random programs", "directed tests", "sweeps", "wider stimulus"


@dataclass(frozen=True)
class Step:
    stage: str
    name: str
    function: str
    arguments: dict


def steps(config, seeds, wider):
    """The regression is the first `seeds` programs, the tests and the sweeps. `wider` ones follow.

    A search runs a check many times while many faults are left, so the short programs go first
    and the long ones last.
    """

    def programs(stage, chosen):
        for first in range(0, len(chosen), SEEDS_PER_JOB):
            part = chosen[first : first + SEEDS_PER_JOB]
            yield Step(stage, f"{stage} from {part[0]}", "run_programs", {"programs": part})

    by_size = sorted(range(seeds), key=lambda seed: size(generate(config, seed)))
    short, long = by_size[: 3 * seeds // 4], by_size[3 * seeds // 4 :]
    return [
        *programs(PROGRAMS, short),
        *(Step(TESTS, name, "run_tests", {"file": f"verif/{name}"}) for name in DIRECTED),
        *programs(SWEEPS, [each.name for each in ISA.built_for(config)]),
        *programs(PROGRAMS, long),
        *programs(WIDER, list(range(seeds, seeds + wider))),
    ]


class Findings:
    """For each fault's number: the first check that failed, and the first change at the ports."""

    def __init__(self):
        self.failures, self.differences, self.excited = {}, {}, set()
        self.checks, self.cycles = Counter(), Counter()

    def add(self, stage, outcome):
        for number, check, message in outcome["failures"]:
            self.failures.setdefault(number, (stage, check, message))
        for number, check, aspect in outcome["differences"]:
            self.differences.setdefault(number, (aspect, check))
        self.excited.update(outcome["excited"])
        self.checks[stage] += outcome["checks"]
        self.cycles[stage] += outcome["cycles"]


def sources():
    """What the checks read. A new reason changes no result, so it keeps the journal valid."""
    return Bundle.of(packages=[*EDDY, "verif"], without=[REASONS])


def run(config, mutable, faults, plan, workers, journal, on_progress):
    """Steps go `workers` at a time, each time with the faults that are still left."""
    bundle, findings = sources(), Findings()
    for start in range(0, len(plan), workers):
        left = [f.number for f in faults if f.connected and f.number not in findings.failures]
        on_progress(start, len(left))
        if not left:
            break
        given = {"config": asdict(config), "entry": str(mutable.entry), "left": left}
        given["noticed"] = sorted(findings.differences)
        wave = plan[start : start + workers]
        jobs = [Job(s.name, f"verif.mutation.job:{s.function}", given | s.arguments) for s in wave]
        with closing(run_jobs(jobs, bundle, workers=workers, journal=journal)) as running:
            results = {result.name: result for result in running}
        for step in wave:
            if (result := results[step.name]).error:
                raise ToolError(f"{step.name}: {result.error}")
            findings.add(step.stage, result.value)
    return findings
