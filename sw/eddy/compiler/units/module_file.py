"""A module file: the device's half of a `.cu` file, not yet compiled for any one GPU.

It is one line of JSON, and a zero byte. So it can pass through a program as a C string.

| Key           | Holds                                                                   |
|---------------|-------------------------------------------------------------------------|
| `format`      | `"eddy module"`, and `version` has its number                           |
| `name`        | what messages call the source                                           |
| `relocatable` | whether it is linked with the program's other such modules              |
| `system`      | the folders of the host's libraries; none if it has only kernels        |
| `options`     | those of its compilation                                                |
| `managed`     | whether it has `__managed__` variables, and so is loaded before `main`  |
| `ir`          | LLVM IR, whose debug information describes its kernels and variables    |
| `made_for`    | a hash of the headers and of the GPU's macros, on which the IR depends  |
| `files`       | the user's sources by their paths, the main one first                   |

For a GPU with other macros, or in a later Eddy, the IR is made again from `files`. `ir` and
`files` are JSON again, compressed with zlib, and written in base 64.
"""

import base64
import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from eddy.base.cache import cached, digest
from eddy.base.errors import CompileError
from eddy.base.text import read_text

from .. import cuda
from ..driver import explaining
from ..front_end import INCLUDE
from ..options import Options
from ..source import Source
from ..target import Target
from ..tools import decode, encode, scratch_directory, zig_identity
from . import sides

VERSION = 1
_START = '{"format": "eddy module", '
_PACKED = ("ir", "files")
_MANAGED = 'c"managed\\00"'
"""The annotation that `__managed__` leaves."""


class NoModule(CompileError):
    """The bytes are no module file that this version can read."""


@dataclass(frozen=True)
class ModuleFile:
    name: str
    files: Mapping[str, str]
    options: Sequence[str]
    system: Sequence[str] = ()
    relocatable: bool = False
    managed: bool = False
    ir: str = ""
    made_for: str = ""

    @classmethod
    def compile(cls, source: Source, target: Target, options: Sequence[str]) -> Self:
        """Of a file of a whole program. Directories among the `options` must be absolute."""
        with scratch_directory() as directory, explaining(source):
            ir = sides.translate(source, target, Options.parse(options), directory)
        files = {str(source.directory / Path(source.name).name): source.text}
        files |= {str(each): read_text(each, CompileError) for each in sorted(source.headers)}
        return cls(source.name, files, options, sides.host_directories())._with(ir, target)

    def translated(self, target: Target, warn: bool = False) -> Self:
        """With IR for `target`."""
        if self.made_for == _identity(target):
            return self
        if warn:
            return self._with(self._translate(target, self.options), target)

        def build(entry: Path) -> None:
            (entry / "ir").write_bytes(encode(self._translate(target, [*self.options, "-w"])))

        entry = cached("modules", digest(self.encode(), _identity(target)), build)
        return self._with(decode((entry / "ir").read_bytes()), target)

    @property
    def source(self) -> Source:
        path, text = next(iter(self.files.items()))
        return Source(self.name, text, Path(path).parent)

    def _with(self, ir: str, target: Target) -> Self:
        return replace(self, ir=ir, made_for=_identity(target), managed=_MANAGED in ir)

    def _translate(self, target: Target, words: Sequence[str]) -> str:
        """From a copy of the user's folders, which holds only `files`."""
        with scratch_directory() as root, scratch_directory() as directory:

            def moved(path: str | Path) -> Path:
                return root / os.path.normpath(Path("/", path)).lstrip("/")

            for path, text in self.files.items():
                for folder in Path(path).parents:  # A path may lead through one, and out with `..`.
                    moved(folder).mkdir(parents=True, exist_ok=True)
                moved(path).write_bytes(encode(text))
            options = Options.parse(words)
            copies = (f"-I{moved(each)}" for each in options.directories)
            first = (str(moved(x)) if x in self.files else x for x in options.pre_includes)
            preprocessor = *copies, *options.preprocessor
            options = replace(options, preprocessor=preprocessor, pre_includes=tuple(first))
            source = replace(self.source, directory=moved(self.source.directory))
            front_end = sides.translate if self.system else cuda.translate
            try:
                with explaining(source):
                    return front_end(source, target, options, directory).replace(str(root), "")
            except CompileError as error:
                raise CompileError(str(error).replace(str(root), "")) from None

    def encode(self) -> bytes:
        fields = asdict(self)
        fields |= {key: _pack(fields[key]) for key in _PACKED}
        return json.dumps({"format": "eddy module", "version": VERSION, **fields}).encode() + b"\0"

    @classmethod
    def decode(cls, data: bytes) -> Self:
        if not data.startswith(_START.encode()):
            raise NoModule(
                "this is no module of Eddy's, which cannot load PTX or cubin files: make one with "
                "`eddy cc -cubin FILE.cu`, or with NVRTC"
            )
        try:
            fields = json.loads(data.partition(b"\0")[0])
            del fields["format"]
            if (version := fields.pop("version")) != VERSION:
                raise NoModule(f"this module has version {version}, and Eddy reads {VERSION}")
            return cls(**fields | {key: _unpack(fields[key]) for key in _PACKED})
        except (ValueError, KeyError, TypeError, zlib.error) as error:
            raise NoModule(f"this module is damaged: {error}") from None

    @classmethod
    def all_in(cls, program: bytes) -> Iterator[Self]:
        """Those that an object file or an executable holds."""
        whole = re.escape(_START.encode()) + rb'"version": \d+, "name": [^\0]*'
        return map(cls.decode, re.findall(whole, program))


def _pack(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def _unpack(text: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(text)))


def _identity(target: Target) -> str:
    return digest(_headers(), *target.flags, *target.macros)


@cache
def _headers() -> str:
    return digest(zig_identity(), *(each.read_bytes() for each in sorted(INCLUDE.rglob("*.h"))))
