"""Builds the library that a program links with, once, with zig's C compiler."""

import platform
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from eddy.base import toolchain
from eddy.base.cache import cached, digest
from eddy.base.errors import ToolError
from eddy.compiler.tools import zig_directory, zig_identity

from . import stubs
from .table import Api

_CLIENT = Path(__file__).with_name("client")
_FLAGS = ("-std=gnu11", "-O2", "-g0", "-fPIC", "-fvisibility=hidden", "-Wall", "-Werror")

Sources = Sequence[Path] | dict[str, str]
"""An API's own C files and headers, or their texts by name. They may include `calls.h`."""


def check_platform() -> None:
    if sys.platform != "linux":
        raise ToolError(f"whole programs run only on Linux, not on {sys.platform}")


def archive(api: Api, sources: Sources = (), name: str = "libeddy.a") -> Path:
    """A static library. Link it with `-lpthread`."""
    return _build(api, sources, name, lambda objects: ["ar", "rcs", name, *objects])


def shared(api: Api, sources: Sources = (), name: str = "libeddy.so") -> Path:
    """A shared one, which takes the C library from the program that loads it."""
    # It is never unloaded, since it has a thread. Its calls of its own functions stay inside it,
    # though an OpenCL loader has others of the same names.
    link = ["ld.lld", "-shared", "-soname", name, "-z", "nodelete", "-Bsymbolic", "-o", name]
    return _build(api, sources, name, lambda objects: [*link, *objects])


def _build(api: Api, sources: Sources, name: str, link: Callable[[list[str]], list[str]]) -> Path:
    check_platform()
    files = _texts(sorted(_CLIENT.glob("*.[ch]"))) | _texts(sources)
    files |= {
        "settings.h": stubs.settings(api),
        "calls.h": stubs.header(api),
        "calls.c": stubs.source(api),
    }
    compiler = ["cc", "-target", f"{platform.machine()}-linux-gnu.2.28", *_FLAGS]
    objects = [each.removesuffix(".c") + ".o" for each in files if each.endswith(".c")]

    def build(folder: Path) -> None:
        for file, text in files.items():
            (folder / file).write_text(text, encoding="utf-8")
        steps = [[*compiler, "-c", each.removesuffix(".o") + ".c", "-o", each] for each in objects]
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), str(folder / "zig"))
        for step in (*steps, link(objects)):
            toolchain.run([zig_directory() / "zig", *step], folder, caches)

    key = digest(zig_identity(), *compiler, *link(objects), *files, *files.values())
    return cached("clients", key, build) / name


def _texts(sources: Sources) -> dict[str, str]:
    if isinstance(sources, dict):
        return sources
    return {each.name: each.read_text(encoding="utf-8") for each in sources}
