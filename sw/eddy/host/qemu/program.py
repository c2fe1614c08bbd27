"""A program for a Linux guest: a user's C files, the driver, and the images of their kernels."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from eddy import soc
from eddy.base.errors import CompileError, Error
from eddy.compiler import compile_source
from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.table import ISA

from .registers import HEADER_NAME, register_header

DEMO = tuple(Path(__file__).with_name("demo") / name for name in ("demo.c", "kernels.cu"))

_KERNELS = (".cu", ".cl")
_FLAGS = ("-static", "-s", "-O1", "-Wall", "-Werror=implicit-function-declaration")
"""From -O2 on, GCC makes vector loads and stores, not all of which KVM can pass to a BAR."""


def driver_files() -> dict[str, bytes]:
    """The driver of an SoC, and what finds the card for it under Linux."""
    sources = sorted(Path(__file__).with_name("driver").glob("*.[ch]"))
    own = {each.name: each.read_bytes() for each in sources}
    return soc.driver_files() | own | {HEADER_NAME: register_header().encode()}


def write_driver(folder: Path) -> None:
    soc.write_driver(folder, driver_files())


def build(
    files: Sequence[Path],
    compiler: Path,
    config: Config,
    isa: InstructionSet = ISA,
    with_driver: bool = True,
) -> tuple[bytes, str]:
    """The program, and the C compiler's warnings. C includes the kernels of NAME.cu as NAME.h.

    Without `with_driver`, the driver's headers are there but not its functions.
    """
    for each in files:
        if each.suffix not in (".c", *_KERNELS):
            raise Error(f"{each} is not a .c, .cu or .cl file")
    if not (sources := [each.absolute() for each in files if each.suffix == ".c"]):
        raise Error("a program needs a .c file with `main`, beside its kernels")
    contents = driver_files()
    for name, header in _images([each for each in files if each.suffix in _KERNELS], config, isa):
        if name in contents:
            raise Error(f"two headers would be named {name}: give the kernels' file another name")
        contents[name] = header.encode()
    with tempfile.TemporaryDirectory(prefix="eddy-") as scratch:
        folder = Path(scratch)
        for name, data in contents.items():
            (folder / name).write_bytes(data)
        sources += sorted(folder.glob("*.c")) if with_driver else []
        done = subprocess.run(
            [compiler, *_FLAGS, "-I", folder, "-o", folder / "program", *sources, "-lm"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise CompileError(done.stderr.strip())
        return (folder / "program").read_bytes(), done.stderr


def _images(
    files: Sequence[Path], config: Config, isa: InstructionSet
) -> Iterator[tuple[str, str]]:
    """Each lies after the last, so that all can be loaded at once."""
    address = MEMORY_BASE
    for each in files:
        program = compile_source(each, config, isa=isa)
        image = program.link(address + -address % program.alignment)
        address = image.end
        yield f"{each.stem}.h", soc.image_header(image, config, each.stem)
