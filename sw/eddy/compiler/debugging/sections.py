"""Edits DWARF 4 where it is still assembly, with a directive for each number.

Clang gives a scope, or the life of a value, as the stretch between two labels. After `layout`
those instructions lie in pieces, so each stretch becomes a list of ranges.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

Pieces = Callable[[str, str], Iterable[tuple[str, str]]]
"""From the labels around a stretch of clang's code to those around each piece of it now."""

_HIGH_PC, _DATA4 = "\t.byte\t18", "\t.byte\t6"
_RANGES, _SECTION_OFFSET = "\t.byte\t85", "\t.byte\t23"
_POINTER_TAGS = ("\t.byte\t15", "\t.byte\t16", "\t.byte\t66")
_EIGHT_BYTES = ("\t.byte\t11", "\t.byte\t33", "\t.byte\t8")
"""`DW_AT_byte_size` as a constant of the abbreviation, which takes no room in the entries."""
_ZERO = "\t.byte\t0"

_CODE_LABEL = r"\.L(?:tmp|func_begin|func_end)\d+"
_LENGTH = re.compile(rf"\t\.word\t({_CODE_LABEL})-({_CODE_LABEL})")
_FROM_ADDRESS_ZERO = ("\t.word\t-1", "\t.word\t0")
_END_OF_LIST = ("\t.word\t0", "\t.word\t0")


def rewrite_sections(lines: Iterable[str], pieces: Pieces, wide_pointers: bool) -> Iterator[str]:
    """With `wide_pointers`, a pointer is described as 64 bits, though an address has 32."""
    new_lists: list[str] = []
    for head, body in _sections(lines):
        yield head
        if ".debug_abbrev" in head:
            yield from _abbreviations(body, wide_pointers)
        elif ".debug_info" in head:
            yield from _entries(body, pieces, new_lists)
        elif ".debug_ranges" in head or ".debug_loc" in head:
            yield from _lists(body, pieces)
        else:
            yield from body
    yield from ('\t.section\t.debug_ranges,"",@progbits', *new_lists)


def _sections(lines: Iterable[str]) -> list[tuple[str, list[str]]]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if line.startswith("\t.section\t"):
            sections.append((line, []))
        else:
            sections[-1][1].append(line)
    return sections


def _abbreviations(body: list[str], wide_pointers: bool) -> Iterator[str]:
    """Each has a code, a tag and a flag, and then pairs of an attribute and its form."""
    numbers = iter(body)
    for code in takewhile(lambda each: each != _ZERO, numbers):
        tag, has_children = next(numbers), next(numbers)
        yield from (code, tag, has_children)
        while (pair := (next(numbers), next(numbers))) != (_ZERO, _ZERO):
            yield from (_RANGES, _SECTION_OFFSET) if pair == (_HIGH_PC, _DATA4) else pair
        if wide_pointers and tag in _POINTER_TAGS:
            yield from _EIGHT_BYTES
        yield from pair
    yield _ZERO


def _entries(body: list[str], pieces: Pieces, new_lists: list[str]) -> Iterator[str]:
    """The offset of a list takes the place of each length of code, and has the same size."""
    for line in body:
        if length := _LENGTH.fullmatch(line):
            label = f".Lpieces{len(new_lists)}"
            ranges = _ranges(pieces(length[2], length[1]), [])
            new_lists += [f"{label}:", *_FROM_ADDRESS_ZERO, *ranges, *_END_OF_LIST]
            yield f"\t.word\t{label}"
        else:
            yield line


def _lists(body: list[str], pieces: Pieces) -> Iterator[str]:
    """An item is two words, and in a list of locations then the bytes of an expression."""
    item = r"\t\.word\t(.*)\n\t\.word\t(.*)\n((?:\t(?!\.word).*\n)*)"
    for found in re.finditer(rf"(.*:)\n|{item}", "\n".join([*body, ""])):
        label, start, end, expression = found.groups()
        if label:
            yield from (label, *_FROM_ADDRESS_ZERO)
        elif (start, end) == ("0", "0"):
            yield from _END_OF_LIST
        elif start != "-1":  # That gives a base, which the other items subtract.
            now = pieces(start.partition("-")[0], end.partition("-")[0])
            yield from _ranges(now, expression.splitlines())


def _ranges(pieces: Iterable[tuple[str, str]], expression: list[str]) -> Iterator[str]:
    for start, end in pieces:
        yield from (f"\t.word\t{start}", f"\t.word\t{end}", *expression)
