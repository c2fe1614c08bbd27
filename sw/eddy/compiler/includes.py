"""The user's headers, made ready for clang, which reads only UTF-8.

Clang is shown a copy of each header that needs one, under the header's own name. They are found by
following `#include` lines. What only the preprocessor can find, clang reports after it has run.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from eddy.base.errors import CompileError
from eddy.base.text import decode, read_bytes

from .missing_libraries import MissingLibrary
from .tools import encode

_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]')
_ASKED_FOR = re.compile(r'__has_include\s*\(\s*["<]([^">\n]+)')
_OVERLAY, _OPENED, _STAND_INS = "overlay.json", "opened.txt", "stand-ins"


class Headers:
    """`search` is where they may lie, and `edit` is applied to the text of each."""

    def __init__(
        self,
        scratch: Path,
        search: Sequence[Path],
        edit: Callable[[str], str],
        libraries: Sequence[MissingLibrary],
    ) -> None:
        self._scratch, self._search, self._edit, self._libraries = scratch, search, edit, libraries
        self._seen: set[Path] = set()
        self._copies: dict[Path, Path] = {}
        self.stand_ins: dict[str, MissingLibrary] = {}
        """The headers of missing libraries that some file includes."""

    @property
    def prepared(self) -> int:
        """How many headers clang would not have read rightly by itself."""
        return len(self._copies) + len(self.stand_ins)

    def flags(self) -> list[str]:
        """For clang, when it runs in the scratch directory. They go before the system's paths."""
        files = [
            {"type": "file", "name": str(header), "external-contents": str(copy)}
            for header, copy in self._copies.items()
        ]
        overlay = {"version": 0, "use-external-names": False, "roots": files}
        (self._scratch / _OVERLAY).write_bytes(encode(json.dumps(overlay, ensure_ascii=False)))
        (self._scratch / _OPENED).write_bytes(b"")
        return [
            *(["-ivfsoverlay", _OVERLAY] if files else []),
            *("-header-include-file", _OPENED, "-isystem", str(self._scratch / _STAND_INS)),
        ]

    def opened(self, messages: str) -> list[Path]:
        """The user's headers that clang read when it last ran, or stopped at."""
        listed = os.fsdecode((self._scratch / _OPENED).read_bytes())
        names = re.sub(r"\\(.)", r"\1", listed).split("\n")[:-1]
        names += re.findall(r"byte order mark detected in '(.*)', but", messages)
        return [self._scratch / name for name in names]

    def follow(self, text: str, folder: Path) -> None:
        """Prepares what `text`, which lies in `folder`, includes at any depth."""
        self.prepare(self._included_by(text, folder))

    def prepare(self, headers: Iterable[Path]) -> None:
        """Prepares these, and what they include at any depth."""
        waiting = list(headers)
        while waiting:
            header = Path(os.path.normpath(found := waiting.pop()))
            if header in self._seen:
                continue
            self._seen.add(header)
            try:
                data = read_bytes(found, CompileError) if found.is_file() else b""
            except (CompileError, OSError):
                continue  # Clang says so itself, if it gets as far as including it.
            text = self._edit(decode(data))
            if encode(text) != data:
                copy = self._copies[header] = self._scratch / f"header{len(self._copies)}"
                copy.write_bytes(encode(text))
            waiting += self._included_by(text, header.parent)

    def _included_by(self, text: str, folder: Path) -> list[Path]:
        """Every file that may be meant. A missing library's header gets its stand-in.

        A text that asks whether the library is there is told the truth.
        """
        names = _INCLUDE.findall(text)
        for name in sorted({*names} - {*_ASKED_FOR.findall(text)}):
            if library := next((x for x in self._libraries if re.fullmatch(x.headers, name)), None):
                self.stand_ins[name] = library
                stand_in = self._scratch / _STAND_INS / name
                stand_in.parent.mkdir(parents=True, exist_ok=True)
                stand_in.write_bytes(encode(library.stand_in.replace("{header}", name)))
        return [each / name for name in names for each in (folder, *self._search)]
