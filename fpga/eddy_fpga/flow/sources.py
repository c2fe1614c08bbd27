"""The top level of a board, as the tools read it."""

import re
from dataclasses import dataclass
from typing import ClassVar

from amaranth import Elaboratable

from eddy_rtl import Gpu
from eddy_rtl.lib import internals
from eddy_rtl.verilog import without_garbage_collection

from ..board import Board
from ..top import Top

TOP = "eddy"
ORIGIN = re.compile(r"(?P<block>[\w.$]*)@(?P<line>[\w./]+:\d+)")
"""A cell's `src` attribute: the path of its module below the top, and its line of Python."""

_MODULE = re.compile(rf"^module \\{TOP}\.?(\S*)\n.*?^end\n", re.MULTILINE | re.DOTALL)
_SOURCE = re.compile(r'attribute \\src ".*?(\w+/[\w.]+:\d+)"')
_ELEMENT = re.compile(r"(?<=\S)\[(\d+)\]")
"""Amaranth calls an array's element `x[0]`. ABC9 calls bit 0 of `x` the same, and Yosys aborts."""


@dataclass(frozen=True)
class Sources:
    rtlil: str
    constraints: str
    nextpnr_options: tuple[str, ...]


def elaborate(board: Board, gpu: Gpu, origins: bool = True) -> Sources:
    return elaborate_top(board, Top(board, gpu), origins)


@without_garbage_collection()
def elaborate_top(board: Board, top: Elaboratable, origins: bool = True) -> Sources:
    """With `origins`, every cell says where it came from, which survives flattening."""

    class Platform(board.platform):  # type: ignore[name-defined]
        """Writes only what is needed. Amaranth's own plan includes a slow Verilog dump."""

        @property
        def file_templates(self) -> dict[str, str]:
            every = super().file_templates
            return {name: every[name] for name in ("{{name}}.il", "{{name}}.lpf")}

        command_templates: ClassVar[list[str]] = []

    platform = Platform()
    with internals.sharing_expressions():
        files = platform.prepare(top, TOP, emit_src=origins).files
    device, package = internals.nextpnr_part(platform)
    options = device, "--package", package, "--speed", str(platform.speed)
    rtlil = _ELEMENT.sub(r"(\1)", _MODULE.sub(_mark_origins, files[f"{TOP}.il"]))
    return Sources(rtlil, files[f"{TOP}.lpf"], options)


def _mark_origins(module: re.Match[str]) -> str:
    # Amaranth numbers a module that shares its name with a signal.
    block = re.sub(r"\$\d+", "", module[1])
    return _SOURCE.sub(rf'attribute \\src "{block}@\1"', module[0])
