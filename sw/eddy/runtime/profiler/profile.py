"""One launch, with all the forms in which it can be shown and saved."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from eddy.base.errors import Error
from eddy.base.outputs import replace_files
from eddy.runtime.checks import shown

from . import export, saved
from .diagnosis import Analysis
from .page import page_of

PathLike = str | os.PathLike[str]


class Profile(Analysis):
    """`Run.profile` makes one. A notebook shows its page, and `print` its first sentence."""

    def html(self) -> str:
        return page_of(self)

    def compare(self, other: "Profile") -> "Comparison":
        """A page that opens with this launch and the other side by side."""
        if not isinstance(other, Profile):
            raise Error(f"a profile is compared with another profile, not with {shown(other)}")
        return Comparison(self, other)

    def save(self, path: PathLike) -> None:
        """Writes the page to `*.html`, or to `*.json` all that `load` needs."""
        suffix = _file(path).suffix.lower()
        if suffix not in (".html", ".json"):
            raise Error(f"a profile is saved as *.html or *.json, not as {_file(path).name!r}")
        _write(path, self.html() if suffix == ".html" else saved.to_json(self))

    def save_perfetto(self, path: PathLike) -> None:
        _write(path, export.perfetto(self))

    def save_konata(self, path: PathLike) -> None:
        _write(path, export.konata(self))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return saved.read(cls, _file(path))

    def __repr__(self) -> str:
        return f"<eddy.Profile of {self.kernel}: {self.cycles:,} cycles, {self.bottleneck.cause}>"

    def _repr_html_(self) -> str:
        return _framed(self.html())


@dataclass(frozen=True)
class Comparison:
    """`Profile.compare` makes one. A notebook shows its page."""

    first: Profile
    second: Profile

    def html(self) -> str:
        return page_of(self.first, self.second)

    def save(self, path: PathLike) -> None:
        if _file(path).suffix.lower() != ".html":
            raise Error(f"a comparison is saved as *.html, not as {_file(path).name!r}")
        _write(path, self.html())

    def _repr_html_(self) -> str:
        return _framed(self.html())


def _framed(page: str) -> str:
    """A frame keeps the page's styles and the notebook's apart."""
    style = "width: 100%; height: 48em; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _file(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise Error(f"a profile's file is named by a path, not by {shown(path)}")
    return Path(path)


def _write(path: PathLike, text: str) -> None:
    replace_files({_file(path): text.encode(errors="replace")})
