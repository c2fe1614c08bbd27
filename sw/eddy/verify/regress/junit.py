"""Results as JUnit XML, whatever characters they have."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from xml.etree import ElementTree

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}


@dataclass(frozen=True)
class Verdict:
    """`kind` is `failure`, `error` or `skipped`, or None for a test that passed."""

    name: str
    kind: str | None
    text: str
    seconds: float = 0


def printable(text: str) -> str:
    """With Python's escape for each character that XML or UTF-8 cannot hold."""
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def document(suite_name: str, verdicts: Iterable[Verdict]) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=suite_name)
    for each in verdicts:
        group, _, name = printable(each.name).rpartition("/")
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
        case.set("time", f"{each.seconds:.3f}")
        if each.kind:
            text = printable(each.text)
            ElementTree.SubElement(case, each.kind, message=text.partition("\n")[0]).text = text
    for attribute, path in _COUNTED.items():
        suite.set(attribute, str(len(suite.findall(f"testcase{path}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
