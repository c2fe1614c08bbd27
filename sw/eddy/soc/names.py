"""Names for a C header, from those of a kernel's source. C and C++ must both accept them."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from .sources import driver_files

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue contract_assert decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof
    typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
_PREDEFINED = "linux unix i386 mips sparc sun mc68000 powerpc PPC MIPSEB MIPSEL WIN32 WIN64 WINNT"
"""Macros that GCC defines on one system or another, unless it is told to be strict."""
_OF_THE_STANDARD_HEADERS = re.compile(
    r"NULL|(size|ptrdiff|max_align|nullptr|u?int(ptr|max|(_least|_fast)?\d+))_t"
    r"|(U?INT(PTR|MAX|(_LEAST|_FAST)?\d+)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH)"
)
"""Of stddef.h and stdint.h, which the driver includes."""
_OF_THE_COMPILER = re.compile(r"_[A-Z_]")
_LETTERS = (
    "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01f5"  # Latin
    "\u0391-\u03a1\u03a3-\u03ce\u0401-\u040c\u040e-\u044f\u0451-\u045c"  # Greek, Cyrillic
    "\u3041-\u3093\u30a1-\u30f6\u4e00-\u9fa5\uac00-\ud7a3"  # Kana, Han, Hangul
)
"""Of those that C99 admits in a name, in its Annex D."""


def identifier(text: str) -> str:
    """`text` if that has the form of a name. `ns::sum<int, 4>` gives `ns_sum_int_4`."""
    text = re.sub(rf"[^{_LETTERS}\x00-\x7f]", lambda found: f"u{ord(found[0]):04x}", text)
    if re.search(r"\W", text):
        text = re.sub(r"[\W_]+", "_", text).strip("_")
    is_allowed = re.match(r"\D", text) and not _OF_THE_COMPILER.match(text)
    return text if is_allowed else f"x{text}"


def prefix_from(name: str) -> str:
    """For all that a header defines, from the name of its file or its function."""
    return identifier(re.sub(r"[\W_]+", "_", name).strip("_"))


def distinct(wanted: Sequence[tuple[str, bool]], taken: Collection[str] = ()) -> list[str]:
    """A name for each text. One that is taken or reserved gets underscores.

    A text with True has the first claim to itself, so that no other's name takes its place.
    """
    names, used = [identifier(text) for text, _ in wanted], set[str]()
    is_own = [
        claims and name == text and not _is_reserved(name)
        for name, (text, claims) in zip(names, wanted, strict=True)
    ]
    for index in sorted(range(len(names)), key=lambda each: not is_own[each]):
        while names[index] in used or names[index] in taken or _is_reserved(names[index]):
            names[index] += "_"
        used.add(names[index])
    return names


def spelt(code: str) -> str:
    """In ASCII, which older compilers need. To C, each name stays the same."""
    return re.sub(r"[^\x00-\x7f]", lambda found: f"\\u{ord(found[0]):04x}", code)


def _is_reserved(name: str) -> bool:
    return name in _reserved() or bool(_OF_THE_STANDARD_HEADERS.fullmatch(name))


@cache
def _reserved() -> set[str]:
    headers = "".join(data.decode() for name, data in driver_files().items() if name[-2:] == ".h")
    of_the_driver = re.findall(r"(?<!struct )(?<!enum )\b(?:eddy|EDDY)_\w+", headers)
    return {*_KEYWORDS.split(), *_PREDEFINED.split(), *of_the_driver}
