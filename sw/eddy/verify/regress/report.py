"""What a regression found: its failures by cause, a summary, JUnit XML and functional coverage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from eddy.base.jobs import Result

from ..functional import plan
from ..suite import Program, label
from .batches import Batch
from .junit import Verdict, document, printable

SHOWN_CAUSES = 10
"""So many are printed in full, shrunk and given waves. The XML has every failure."""
_NAMED_PROGRAMS = 6


@dataclass(frozen=True)
class Found:
    """One program that failed."""

    batch: Batch
    program: Program
    text: str

    @property
    def place(self) -> str:
        return f"{self.batch.name}, {label(self.program)}"

    def described(self, text: str | None = None) -> str:
        replay = self.batch.suite.replay_command(self.program)
        return printable(f"{self.place}: {text or self.text}\nreplay: {replay}")


@dataclass
class Group:
    """The failures with one cause. `shrunk` is the report of its `example`, once that is small."""

    number: int
    cause: str
    found: dict[tuple[str, Program], Found] = field(default_factory=dict)
    shrunk: str | None = None
    remark: str = ""  # Where its waves are, or why it has none.

    @property
    def example(self) -> Found:
        """A sweep shrinks to one instruction, and the native driver shrinks soonest."""

        def cost(found: Found) -> tuple[bool, bool]:
            return isinstance(found.program, int), found.batch.suite.hardware.driver != "native"

        return min(self.found.values(), key=cost)

    @property
    def heading(self) -> str:
        names = list(dict.fromkeys(label(each.program) for each in self.found.values()))
        more = f" and {len(names) - _NAMED_PROGRAMS} more" * (len(names) > _NAMED_PROGRAMS)
        listed = ", ".join(names[:_NAMED_PROGRAMS])
        return printable(f"cause {self.number}: {self.cause} ({listed}{more})")

    def __str__(self) -> str:
        if self.number > SHOWN_CAUSES:
            return self.heading
        lines = self.heading, self.example.described(self.shrunk), printable(self.remark)
        return "\n".join(filter(None, lines)) + "\n"


class Report:
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = {batch.name: batch for batch in batches}
        self.results: dict[str, Result] = {}
        self.groups: dict[str, Group] = {}
        self.tally = Counter[str]()
        self.passed_programs = 0

    def add_failure(self, job: str, program: Program, cause: str, text: str) -> Group | None:
        """Gives its group, if that is new. The same failure may be added again."""
        is_new = cause not in self.groups
        group = self.groups.setdefault(cause, Group(len(self.groups) + 1, cause))
        group.found[job, program] = Found(self._batches[job], program, text)
        return group if is_new else None

    def add(self, result: Result) -> list[Group]:
        """Gives the groups that are new."""
        self.results[result.name] = result
        if result.error is not None:
            return []
        failures = result.value["failures"]
        self.tally.update(result.value["tally"])
        self.passed_programs += len(self._batches[result.name].programs) - len(failures)
        return list(filter(None, [self.add_failure(result.name, *each) for each in failures]))

    @property
    def passed(self) -> bool:
        return bool(self.results) and not self.groups and not self._errors()

    def summary(self, interrupted: bool) -> str:
        kinds = Counter(each.kind for each in self._verdicts())
        failed = kinds["failure"] + kinds["error"]
        resumed = sum(each.resumed for each in self.results.values())
        verdict = "PASSED" if self.results and not interrupted else "INCOMPLETE"
        lines = [f"{printable(text)}\n" for text in list(self._errors().values())[:SHOWN_CAUSES]]
        lines += [
            *map(str, self.groups.values()),
            f"jobs: {kinds[None]} passed, {failed} failed, {kinds['skipped']} not run"
            f" ({resumed} from an earlier run)",
            f"programs: {self.passed_programs} passed, "
            f"{sum(len(group.found) for group in self.groups.values())} failed",
            f"{self.tally['instructions']:,} warp instructions agree in lockstep",
            f"hit {plan.score(self._points())}",
            "FAILED" if failed else verdict,
        ]
        return "\n".join(lines)

    def coverage(self) -> str:
        return f"# Functional coverage\n\n{plan.report(self._points())}"

    def junit(self) -> str:
        """A test case for each job."""
        return document("regress", self._verdicts())

    def _verdicts(self) -> list[Verdict]:
        texts: dict[str, list[str]] = {name: [] for name in self._batches}
        for group in self.groups.values():
            example = group.example
            for each in group.found.values():
                shrunk = group.shrunk if each is example else None
                texts[each.batch.name].append(each.described(shrunk))
        verdicts = []
        for name, problems in texts.items():
            result, kind = self.results.get(name), "failure" if problems else None
            if result and result.error is not None:
                kind, problems = "error", [_described(result), *problems]
            elif result is None and not problems:
                kind, problems = "skipped", ["the run ended before this job"]
            seconds = result.seconds if result else 0
            verdicts.append(Verdict(name, kind, "\n\n".join(problems), seconds))
        return verdicts

    def _errors(self) -> dict[str, str]:
        """Of the jobs that did not run to their end, one for each reason."""
        failed = reversed(self.results.values())
        return {each.error: _described(each) for each in failed if each.error is not None}

    def _points(self) -> plan.Table:
        hardware = [batch.suite.hardware for batch in self._batches.values()]
        configs = list(dict.fromkeys(each.config for each in hardware))
        return plan.table(configs, self.tally, hardware[0].isa)


def _described(failed: Result) -> str:
    return f"{failed.name}: {failed.error}\n{failed.output}".strip()
