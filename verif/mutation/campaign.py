"""Puts the faults through the regression, and those that survive through a wider stimulus."""

from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from eddy.base.errors import ToolError
from eddy.base.jobs import Bundle, Job, run_jobs
from eddy.base.jobs.bundle import EDDY
from eddy.verify.regress.batches import SEEDS_PER_JOB

REASONS = Path(__file__).with_name("reasons.toml")
DIRECTED = (
    *(
        "corners",
        "core/test_pipeline.py",
        "kernels",
        "runtime/test_failures.py",
        "sim/test_whole_kernels.py",
    ),
    *("matrix/test_kernels.py", "matrix/test_errors.py", "matrix/test_streams.py"),
)
"""The tests of `make test` that run kernels on the whole GPU to check its hardware."""
PROGRAMS, TESTS, WIDER = "random programs", "directed tests", "wider stimulus"


@dataclass(frozen=True)
class Step:
    stage: str
    name: str
    function: str
    arguments: dict


def steps(seeds, wider):
    """The regression is the first `seeds` programs, then the tests. `wider` programs follow."""

    def programs(stage, start, stop):
        for first, end in pairwise([*range(start, stop, SEEDS_PER_JOB), stop]):
            arguments = {"seeds": list(range(first, end))}
            yield Step(stage, f"seeds {first}-{end - 1}", "run_programs", arguments)

    tests = (Step(TESTS, name, "run_tests", {"file": f"verif/{name}"}) for name in DIRECTED)
    return [*programs(PROGRAMS, 0, seeds), *tests, *programs(WIDER, seeds, seeds + wider)]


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
    return Bundle.of(packages=[*EDDY, "verif", "examples"], without=[REASONS])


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
