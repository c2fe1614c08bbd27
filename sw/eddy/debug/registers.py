"""A thread's registers, and their description for GDB."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from eddy.model.lanes import WORD, broadcast
from eddy_arch import Config
from eddy_arch.isa import FLOAT_BASE

from .threads import Thread

PC = 32
"""Its number for GDB."""
_FLAG_BITS = 5
_POINTERS = {1: "code_ptr", 2: "data_ptr"}


@dataclass(frozen=True)
class Register:
    feature: str
    name: str
    read: Callable[[Thread], int]
    write: Callable[[Thread, int], None] | None = None
    type: str = "int"
    size: int = 4


def registers_of(config: Config) -> list[Register]:
    """In the order of their numbers."""
    return [*_integers(), *(_floats(config) if config.fpu else ()), *_places()]


def describe(registers: list[Register]) -> str:
    lines = ["<target><architecture>riscv:rv32</architecture><osabi>none</osabi>"]
    for feature, members in groupby(registers, lambda each: each.feature):
        lines.append(f'<feature name="{feature}">')
        lines += (f'<reg name="{x.name}" bitsize="{8 * x.size}" type="{x.type}"/>' for x in members)
        lines.append("</feature>")
    return "\n".join([*lines, "</target>"])


def _integers() -> Iterator[Register]:
    feature = "org.gnu.gdb.riscv.cpu"
    for n in range(FLOAT_BASE):
        yield Register(feature, f"x{n}", *_access(n, 4), _POINTERS.get(n, "int"))
    yield Register(feature, "pc", lambda thread: thread.pc, type="code_ptr")


def _floats(config: Config) -> Iterator[Register]:
    feature = "org.gnu.gdb.riscv.fpu"
    type_, size = ("ieee_double", 8) if config.has_fp64 else ("ieee_single", 4)
    for n in range(FLOAT_BASE):
        yield Register(feature, f"f{n}", *_access(FLOAT_BASE + n, size), type_, size)

    def flags(thread: Thread) -> int:
        return int(thread.warp.fflags[thread.lane])

    def mode(thread: Thread) -> int:
        return int(thread.warp.frm[thread.lane])

    yield Register(feature, "fflags", flags)
    yield Register(feature, "frm", mode)
    yield Register(feature, "fcsr", lambda thread: mode(thread) << _FLAG_BITS | flags(thread))


def _places() -> Iterator[Register]:
    feature = "eddy.simt"
    yield Register(feature, "lane_id", lambda thread: thread.lane)
    yield Register(feature, "warp_id", lambda thread: thread.warp.number)
    yield Register(feature, "core_id", lambda thread: thread.warp.core)
    yield Register(feature, "active_lanes", _companions, type="uint32")


def _companions(thread: Thread) -> int:
    """The lanes that would issue with it. None do while it waits."""
    return next((mask for mask in thread.warp.groups.values() if mask >> thread.lane & 1), 0)


def _access(
    number: int, size: int
) -> tuple[Callable[[Thread], int], Callable[[Thread, int], None]]:
    return partial(_read, number, size), partial(_write, number, size)


def _read(number: int, size: int, thread: Thread) -> int:
    low = int(thread.warp.registers[number][thread.lane])
    return int(thread.warp.high_half(number)[thread.lane]) << 32 | low if size > 4 else low


def _write(number: int, size: int, thread: Thread, value: int) -> None:
    warp, mask = thread.warp, 1 << thread.lane
    warp.write(number, mask, broadcast(value & WORD, warp.lanes))
    if size > 4:
        warp.write_high(number, mask, broadcast(value >> 32, warp.lanes))
