"""The files from which GDB learns of the code.

To GDB, the program is a file that has only `threadIdx` and its kin, and each module is a shared
library. So it sets its breakpoints anew whenever a launch brings another module.
"""

from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from elftools.elf.elffile import ELFFile

from eddy.base.cache import digest
from eddy.compiler import Image
from eddy.compiler.target import Target
from eddy.compiler.tools import clang, scratch_directory, zig
from eddy_arch import Config
from eddy_arch.memory_map import ACCUMULATOR_BASE, SHARED_BASE
from eddy_arch.table import ISA

from .spaces import IDS, IDS_BASE

# Without a symbol of data there, GDB would look for code at a shared variable's address.
_SECTIONS = f"""SECTIONS {{
    .data {IDS_BASE:#x} : {{ *(.data .sdata) }}
    .accumulators {ACCUMULATOR_BASE:#x} (NOLOAD) : {{ __accumulators__ = .; . += 1M; }}
    .shared {SHARED_BASE:#x} (NOLOAD) : {{ __shared__ = .; . += 0xFFFF; }}
}}"""


def program_file(config: Config) -> bytes:
    """It also tells GDB in which registers a function returns a float."""
    target = Target(config, ISA)
    flags = [*target.flags, "-target-abi", target.abi, "-x", "c", "-emit-obj"]
    with scratch_directory() as directory:
        clang([*flags, "-debug-info-kind=limited", "-dwarf-version=4"], directory, IDS, "ids.o")
        (directory / "script.ld").write_text(_SECTIONS)
        zig(
            ["ld.lld", "--nmagic", "--entry=0", "--script=script.ld", "ids.o", "-o", "elf"],
            directory,
        )
        return (directory / "elf").read_bytes()


@lru_cache(maxsize=64)
def is_debuggable(image: Image) -> bool:
    """Eddy's own kernels are not: they were compiled as always."""
    return not image.kernels or _opened(image).get_section_by_name(".debug_frame") is not None


@lru_cache(maxsize=64)
def ready_at(image: Image, entry: int) -> int | None:
    """The last instruction of a kernel's prologue, at which its arguments are in place."""
    if not image.kernels:
        return None
    size = max(each.size for each in image.symbols.values() if each.address == entry)
    dwarf = _opened(image).get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    for program in filter(None, map(dwarf.line_program_for_CU, dwarf.iter_CUs())):
        for row in filter(None, (each.state for each in program.get_entries())):
            if row.prologue_end and entry < row.address < entry + size:
                return int(row.address) - 4
    return None


def _opened(image: Image) -> Any:
    return ELFFile(BytesIO(image.elf))


class Libraries:
    """The modules that GDB knows of, as files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[Image, Path] = {}

    def load(self, image: Image) -> list[range] | None:
        """None if GDB has it. Otherwise, the addresses of those modules that it displaces."""
        if any(each.elf == image.elf for each in self._loaded):
            return None
        displaced = [each for each in self._loaded if _overlap(each, image)]
        for each in displaced:
            del self._loaded[each]
        self._loaded[image] = self._folder / f"module-{digest(image.elf)[:8]}.elf"
        self._loaded[image].write_bytes(image.elf)
        return [extent for each in displaced for extent in each.extents]

    def describe(self) -> str:
        lines = ["<library-list>"]
        for image, path in self._loaded.items():
            start = next(_opened(image).iter_segments("PT_LOAD"))["p_vaddr"]
            lines.append(f'<library name={quoteattr(str(path))}><segment address="{start:#x}"/>')
            lines.append("</library>")
        return "\n".join([*lines, "</library-list>"])


def _overlap(one: Image, other: Image) -> bool:
    return any(a.start < b.stop and b.start < a.stop for a in one.extents for b in other.extents)
