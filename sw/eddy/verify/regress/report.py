"""What a regression found: a summary, JUnit XML and functional coverage."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from eddy.base.jobs import Result
from eddy.verify.functional import plan
from eddy_arch import Config

from .batches import Batch

SHOWN_FAILURES = 5
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Report:
    def __init__(self, batches: Sequence[Batch]) -> None:
        self._batches = {batch.name: batch for batch in batches}
        self.results: dict[str, Result] = {}
        self.tally = Counter[str]()
        self.programs = Counter[str]()

    def add(self, result: Result) -> None:
        self.results[result.name] = result
        if result.error is None:
            failed = len(result.value["failures"])
            self.tally.update(result.value["tally"])
            self.programs.update(
                passed=len(self._batches[result.name].seeds) - failed, failed=failed
            )

    def problems(self, result: Result) -> list[str]:
        """A text for each, whose first line can stand alone."""
        if result.error is not None:
            return [f"{result.name}: {result.error}\n{result.output}".strip()]
        replay = self._batches[result.name].hardware.replay_command
        return [
            f"{result.name}, seed {seed}: {text}\nreplay: {replay(seed)}"
            for seed, text in result.value["failures"]
        ]

    @property
    def passed(self) -> bool:
        return bool(self.results) and not any(map(self.problems, self.results.values()))

    def summary(self, interrupted: bool) -> str:
        results = [self.results[name] for name in self._batches if name in self.results]
        firsts = [problems[0] for each in results if (problems := self.problems(each))]
        jobs = {
            "passed": len(results) - len(firsts),
            "failed": len(firsts),
            "not run": len(self._batches) - len(results),
        }
        verdict = "FAILED" if firsts else "PASSED" if results and not interrupted else "INCOMPLETE"
        lines = [f"{text}\n" for text in firsts[:SHOWN_FAILURES]]
        lines += [
            f"jobs: {', '.join(f'{count} {what}' for what, count in jobs.items())}"
            f" ({sum(each.resumed for each in results)} from an earlier run)",
            f"programs: {self.programs['passed']} passed, {self.programs['failed']} failed",
            f"{self.tally['instructions']:,} warp instructions agree in lockstep",
            f"{plan.score(self._configs(), self.tally)} hit",
            verdict,
        ]
        return "\n".join(lines)

    def coverage(self) -> str:
        return f"# Functional coverage\n\n{plan.report(self._configs(), self.tally)}"

    def junit(self) -> str:
        """A test case for each job."""
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="regress")
        for name in self._batches:
            group, _, seeds = name.rpartition("/")
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=seeds)
            if (result := self.results.get(name)) is None:
                ElementTree.SubElement(case, "skipped", message="the run ended before this job")
                continue
            case.set("time", f"{result.seconds:.3f}")
            if text := _NOT_XML.sub("?", "\n\n".join(self.problems(result))):
                kind = "failure" if result.error is None else "error"
                ElementTree.SubElement(case, kind, message=text.partition("\n")[0]).text = text
        counted = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
        for attribute, path in counted.items():
            suite.set(attribute, str(len(suite.findall(f"testcase{path}"))))
        ElementTree.indent(root)
        return ElementTree.tostring(root, encoding="unicode")

    def _configs(self) -> list[Config]:
        return list(dict.fromkeys(batch.hardware.config for batch in self._batches.values()))
