"""Everything that a job reads, as one archive, so that workers need no shared disk."""

import io
import os
import sys
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Self

from eddy.base.errors import ConfigError

from ..cache import cached, digest

EDDY = ("eddy", "eddy_arch", "eddy_fpga", "eddy_rtl")
MAX_BYTES = 64 << 20
PACKAGES, FILES = "packages", "files"


@dataclass(frozen=True)
class Bundle:
    """A copy of the source as it is now, so edits reach the workers and later ones do not."""

    key: str
    archive: bytes = field(repr=False)

    @classmethod
    def of(
        cls,
        files: Iterable[str | os.PathLike[str]] = (),
        packages: Iterable[str] = EDDY,
        without: Collection[Path] = (),
    ) -> Self:
        """Jobs can import `packages`, and find each of `files` under its last name.

        A directory goes whole, but for hidden files, bytecode, the files in `without`, and links
        that lead out of all of `files`.
        """
        roots: dict[str, Path] = {}
        for name in packages:
            roots[f"{PACKAGES}/{name.replace('.', '/')}"] = _package_directory(name)
        for path in (Path(os.path.abspath(Path(each).expanduser())) for each in files):  # noqa: PTH100
            if not path.exists():
                raise ConfigError(f"cannot send {path} to the workers: there is no such file")
            if (other := roots.setdefault(f"{FILES}/{path.name}", path)) != path:
                raise ConfigError(f"{other} and {path} would have one name on a worker: rename one")

        contents, room = {}, MAX_BYTES
        named = [path.resolve() for name, path in roots.items() if name.startswith(FILES)]
        # An installer may make each file of a package a link into its own store.
        walks = (
            _walk(name, path, named if name.startswith(FILES) else None)
            for name, path in sorted(roots.items())
        )
        for name, file in chain.from_iterable(walks):
            if file in without:
                continue
            if (room := room - file.stat().st_size) < 0:
                raise ConfigError(f"at most {MAX_BYTES >> 20} MiB can travel; {file} is past that")
            contents[name] = file.read_bytes()
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in contents.items():
                archive.writestr(name, data)
        return cls(digest(*contents, *contents.values()), buffer.getvalue())

    def unpacked(self) -> Path:
        """A directory in this machine's cache, with `PACKAGES` and `FILES`."""

        def unpack(entry: Path) -> None:
            (entry / FILES).mkdir()
            with zipfile.ZipFile(io.BytesIO(self.archive)) as archive:
                archive.extractall(entry)

        return cached("bundles", self.key, unpack)


def _package_directory(name: str) -> Path:
    spec = find_spec(name)
    if not (spec and spec.submodule_search_locations):
        raise ConfigError(f"cannot send {name} to the workers: it is not a package")
    return Path(next(iter(spec.submodule_search_locations)))


def _walk(
    name: str, path: Path, allowed: Collection[Path] | None, above: tuple[Path, ...] = ()
) -> Iterator[tuple[str, Path]]:
    """A link is followed only into the folders that are `allowed`, and never back `above`."""
    real = Path(os.path.realpath(path))
    if allowed is not None and not any(map(real.is_relative_to, allowed)):
        print(
            f"eddy: warning: the link {path} leaves its folder, so the workers do not get it",
            file=sys.stderr,
        )
    elif real.is_file():
        yield name, path
    elif real.is_dir() and real not in above:
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and child.name != "__pycache__":
                yield from _walk(f"{name}/{child.name}", child, allowed, (*above, real))
