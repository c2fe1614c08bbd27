"""Finds the parts of a guest among the system's files, and names the packages that are missing."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from eddy.base import toolchain
from eddy.base.errors import ToolError

QEMU = "qemu-system-x86_64"
KERNEL_VARIABLE = "EDDY_GUEST_KERNEL"
KERNEL_PLACES = ("boot/vmlinuz-*", "usr/lib/modules/*/vmlinuz")
ROOT = Path("/")

_MODULES = ("uio", "uio_pci_generic")
"""They pass interrupts to user space. The second needs the first."""


class Parts(NamedTuple):
    qemu: Path
    compiler: Path
    busybox: Path
    kernel: Path
    modules: tuple[Path, ...]
    """None, if the kernel has them built in or lacks them."""


def program(name: str) -> Path:
    if not (found := shutil.which(name)):
        advice = "; on Debian it is in the package qemu-system-x86" if name == QEMU else ""
        raise ToolError(f"there is no program {name}{advice}")
    return Path(found)


def find_parts() -> Parts:
    """One error names all that is missing."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ToolError("the guest is built from the system's packages, so it needs x86-64 Linux")
    qemu, compiler, busybox = shutil.which(QEMU), shutil.which("gcc"), _static_busybox()
    kernel = _kernel()
    found = {
        "qemu-system-x86": qemu,
        "gcc": compiler,
        "libc6-dev": compiler and _has_static_library(compiler),
        "busybox-static": busybox,
        "linux-image-cloud-amd64": kernel,
    }
    missing = " ".join(package for package, part in found.items() if not part)
    if missing or not (qemu and compiler and busybox and kernel):
        other = f"\n{KERNEL_VARIABLE} may name any x86-64 vmlinuz that you can read instead."
        raise ToolError(
            f"the guest needs packages that are missing. On Debian: apt install {missing}"
            + ("" if kernel else other)
        )
    return Parts(Path(qemu), Path(compiler), busybox, kernel, tuple(_modules(kernel)))


def _has_static_library(compiler: str) -> bool:
    return Path(toolchain.run([compiler, "-print-file-name=libc.a"]).strip()).is_absolute()


def _static_busybox() -> Path | None:
    """The guest has no libraries, so the program of the package `busybox` will not do."""
    if found := shutil.which("busybox"):
        with suppress(OSError, ELFError), Path(found).open("rb") as file:
            if not any(ELFFile(file).iter_segments("PT_INTERP")):
                return Path(found)
    return None


def _kernel() -> Path | None:
    if chosen := os.environ.get(KERNEL_VARIABLE):
        if not _release(Path(chosen)):
            raise ToolError(f"{KERNEL_VARIABLE} is {chosen}, which is no vmlinuz that can be read")
        return Path(chosen).resolve()
    releases = {each: _release(each) for place in KERNEL_PLACES for each in ROOT.glob(place)}

    def rank(kernel: Path) -> tuple[bool, list[int]]:
        """One for clouds has few drivers, and boots soonest. Then the newest."""
        return "cloud" in releases[kernel], [*map(int, re.findall(r"\d+", releases[kernel]))]

    return max((each for each in releases if releases[each]), key=rank, default=None)


def _release(kernel: Path) -> str:
    """What `uname -r` would say, from the header of Linux's x86 boot protocol. Empty if none."""
    with suppress(OSError), kernel.open("rb") as file:
        setup = file.read(1 << 16)[0x200:]
        if setup[2:6] == b"HdrS":
            text = setup[int.from_bytes(setup[0xE:0x10], "little") :]
            return text.partition(b" ")[0].decode(errors="replace")
    return ""


def _modules(kernel: Path) -> Iterator[Path]:
    """Those of an installed kernel, or of a package that was only unpacked."""
    release = _release(kernel)
    roots = kernel.parent.parent, kernel.parent.parent / "usr", ROOT
    folders = [root / "lib/modules" / release / "kernel/drivers/uio" for root in roots]
    for name in _MODULES:
        yield from [each for folder in folders for each in folder.glob(f"{name}.ko*")][:1]
