"""The verdicts as a few lines, and in full as Markdown."""

import re
from collections import Counter

from .verdicts import Kind, scores


def summary(verdicts):
    counts, (results, timing, strict) = Counter(each.kind for each in verdicts), scores(verdicts)
    tally = ", ".join(f"{counts[kind]} {kind.name.lower()}" for kind in Kind if counts[kind])

    def judged(score):
        return (
            f"{score}: the target of {score.target:.0%} is {'not ' * (not score.meets_target)}met"
        )

    return (
        f"Faults: {len(verdicts)} ({tally}).\n"
        f"With those that change results against it, the regression catches {judged(results)}.\n"
        f"With those that change only timing or counters too, it catches {judged(timing)}.\n"
        f"With the silent ones too, it catches {strict}."
    )


def details(verdict):
    fault, kind = verdict.fault, verdict.kind
    lines = f"fault {fault.number}, {kind.name.lower()}: {fault}", fault.code, verdict.evidence
    return "\n  ".join(filter(None, lines))


def _text(text):
    return re.sub(r"([\\`*_<>\[\]|&~$])", r"\\\1", text)


def _table(header, rows):
    lines = [header, ["---"] * len(header), *([_text(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _row(verdict):
    fault = verdict.fault
    place = f"{fault.file}:{fault.line}"
    return fault.number, place, fault.code, fault.change, fault.instance, verdict.evidence


def is_report(path):
    return path.read_bytes().startswith(b"# Mutation\n\n```sh\nnox -s mutation")


def markdown(verdicts, findings, command):
    parts = sorted({verdict.fault.part for verdict in verdicts})
    counts = Counter((verdict.kind, verdict.fault.part) for verdict in verdicts)
    by_part = [[k.name.lower(), k.value, *(counts[k, part] for part in parts)] for k in Kind]
    first = Counter(stage for stage, _, _ in findings.failures.values())
    by_stage = [[s, n, f"{findings.cycles[s]:,}", first[s]] for s, n in findings.checks.items()]
    sections = [
        "# Mutation",
        f"```sh\n{command}\n```\n\nAdd `--only N` to replay fault N alone.",
        summary(verdicts),
        _table(["Verdict", "Meaning", *parts], by_part),
        _table(["Stage", "Checks", "Cycles", "Faults that first fail here"], by_stage),
    ]
    for kind in sorted(Kind, key=lambda kind: kind is Kind.CAUGHT):
        if rows := [_row(verdict) for verdict in verdicts if verdict.kind is kind]:
            header = ["Fault", "Line", "Code", "Change", "Instance", "Evidence"]
            sections += [f"## {kind.name.capitalize()}", _table(header, rows)]
    return "\n\n".join(sections) + "\n"
