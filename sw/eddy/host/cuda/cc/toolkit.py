"""A folder laid out as CUDA's toolkit is, for a build that takes the path of one.

bin/nvcc     runs `eddy cc`
include/     the headers, for files that the host's compiler reads
lib64/       the library, under each name that a build may ask for
eddy.cmake   a toolchain file
"""

import shlex
import shutil
import sys
from pathlib import Path

from eddy.base.cache import cached, digest
from eddy.compiler import cuda
from eddy.compiler.front_end import INCLUDE

from ..library import archive

_NAMES = ("cudart", "cudart_static", "cuda", "cudadevrt", "nvrtc", "cublas", "curand", "nvToolsExt")
_CMAKE = Path(__file__).with_name("eddy.cmake")


def toolkit() -> Path:
    library = archive()
    headers = sorted(
        each for each in INCLUDE.rglob("*.h") if not each.is_relative_to(INCLUDE / "host")
    )
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m eddy cc "$@"\n'

    def build(folder: Path) -> None:
        for name in "bin", "lib64":
            (folder / name).mkdir()
        (folder / "lib").symlink_to("lib64")
        (folder / "bin" / "nvcc").write_text(script, encoding="utf-8")
        (folder / "bin" / "nvcc").chmod(0o755)
        for name in _NAMES:
            shutil.copyfile(library, folder / "lib64" / f"lib{name}.a")
        shutil.copyfile(_CMAKE, folder / _CMAKE.name)
        cuda.write_short_headers(folder / "include")
        for each in headers:
            copy = folder / "include" / each.relative_to(INCLUDE)
            copy.parent.mkdir(exist_ok=True, parents=True)
            shutil.copyfile(each, copy)

    texts = (each.read_bytes() for each in (*headers, _CMAKE, Path(__file__), Path(cuda.__file__)))
    return cached("toolkits", digest(script, library.parent.name, *texts), build)
