"""The native simulator: a design and the C++ in harness/, as a shared library behind ctypes."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_uint32, c_uint64, c_void_p
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Any

from eddy.base.cache import cached, digest, progress
from eddy.base.errors import ToolError
from eddy.base.toolchain import toolchain

from . import clock_gates, verilate
from .design import Design

_HARNESS = Path(__file__).with_name("harness")
_WRAPPER = "harness"
_LAUNCHES = "trace_launches"
"""A bit for each command queue with a launch in progress. It is 0 for a design that has none."""


class Outcome(IntEnum):
    DONE = 0
    NO_ANSWER = 1
    VIOLATION = 2
    FAILED = 3


class Settings(ctypes.Structure):
    _fields_ = (
        *(("bytes", c_void_p), ("written", c_void_p), ("size", c_uint64), ("base", c_uint64)),
        *(("latency", c_uint64), ("seed", c_uint64), ("stall", c_double), ("timing", c_void_p)),
        *(("waves", c_char_p), ("wave_start", c_uint64), ("wave_end", c_uint64)),
        *(("cores", c_uint32), ("channels", c_uint32)),
        *(("channel_words", POINTER(c_uint32)), ("row_words", c_uint32)),
    )


_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    # The result, then the arguments.
    "eddy_open": (c_void_p, POINTER(Settings)),
    "eddy_close": (None, c_void_p),
    "eddy_reset": (c_int, c_void_p),
    "eddy_read": (c_int, c_void_p, c_uint32, POINTER(c_uint32)),
    "eddy_write": (c_int, c_void_p, c_uint32, c_uint32),
    "eddy_run": (c_int, c_void_p, c_uint32),
    "eddy_begin_launch": (None, c_void_p, c_uint64, c_bool),
    "eddy_end_launch": (None, c_void_p),
    "eddy_fail_memory": (None, c_void_p, c_uint64, c_uint64),
    "eddy_memory_idle": (c_bool, c_void_p),
    "eddy_take_memory_counts": (None, c_void_p, c_int, POINTER(c_uint64)),
    "eddy_trace_words": (c_uint64, c_void_p),
    "eddy_take_trace": (None, c_void_p, c_void_p),
    "eddy_keep_stages": (None, c_void_p, POINTER(c_uint32), c_uint32),
    "eddy_stage_words": (c_uint64, c_void_p),
    "eddy_take_stages": (None, c_void_p, c_void_p),
    "eddy_complaint": (c_char_p, c_void_p),
    "eddy_write_coverage": (None, c_void_p, c_char_p),
}
_COVERAGE_FLAGS = ("--coverage-line", "--coverage-toggle", "--coverage-max-width", str(1 << 20))


@lru_cache(maxsize=4)
def load(design: Design, waves: bool, coverage: bool = False) -> ctypes.CDLL:
    """The library, built now unless it is in the cache. A regression opens one design often."""
    path = build(design, waves, coverage)
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise ToolError(f"cannot load the simulator: {error}; delete {path.parent}") from error
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def build(design: Design, waves: bool, coverage: bool = False) -> Path:
    """Waves and coverage need libraries of their own: watching signals slows each cycle."""
    tools = toolchain()
    recipe = verilate.Recipe(
        optimise=("-O1",),
        verilator_flags=("--no-trace-top",),
        compiler_flags=("-fvisibility=hidden",),
        linker_flags=tools.library_flags,
        waves=waves,
    )
    wrapper = _wrapper(design)
    if coverage:
        wrapper = f"/*verilator coverage_off*/\n{wrapper}"
        recipe = replace(
            recipe,
            verilator_flags=(*recipe.verilator_flags, *_COVERAGE_FLAGS),
            compiler_flags=(*recipe.compiler_flags, "-DVM_COVERAGE=1"),
            runtime=("verilated_cov",),
        )

    def make(entry: Path) -> None:
        sources = [entry / "harness.v", entry / "design.v"]
        sources[0].write_text(wrapper, encoding="utf-8")
        text = design.verilog.read_text(encoding="utf-8")
        is_watched = waves or coverage
        sources[1].write_text(text if is_watched else clock_gates.with_clock_gates(text), "utf-8")
        with progress("Compiling the simulator, once for this configuration"):
            driver = _HARNESS / "harness.cpp"
            verilate.build(tools, recipe, sources, _WRAPPER, driver, entry / "simulator.so")
        sources[1].unlink()

    files = *sorted(_HARNESS.iterdir()), Path(verilate.__file__), Path(clock_gates.__file__)
    makers = (file.read_bytes() for file in files)
    key = digest(design.identity, wrapper, repr(recipe), tools.identity, *makers)
    return cached("simulators", key, make) / "simulator.so"


def _wrapper(design: Design) -> str:
    """A module that registers every input of the design.

    Verilator evaluates whatever depends on an input of the top level three times a cycle, and the
    rest once. Waves show only the design, and the `cycle` of the launch.
    """
    ports = [("rst", 1, True), *(port for port in design.ports if port[1])]
    inputs = [(name, width) for name, width, is_input in ports if is_input]
    outputs = [(name, width) for name, width, is_input in ports if not is_input]
    lacks_launches = _LAUNCHES not in dict(outputs)
    outputs += [(_LAUNCHES, 1)] * lacks_launches
    header = [
        "input clk",
        "input [63:0] next_cycle",
        *(f"input [{width - 1}:0] {name}" for name, width in inputs),
        *(f"output [{width - 1}:0] {name}" for name, width in outputs),
    ]
    links = [f".{name}({name}{'_q' * is_input})" for name, _, is_input in ports]
    lines = [
        "/*verilator tracing_off*/",
        f"module {_WRAPPER}({', '.join(header)});",
        *(f"  reg [{width - 1}:0] {name}_q;" for name, width in inputs),
        *(f"  always @(posedge clk) {name}_q <= {name};" for name, _ in inputs),
        *[f"  assign {_LAUNCHES} = 0;"] * lacks_launches,
        "  /*verilator tracing_on*/",
        "  reg [63:0] cycle;",
        "  always @(posedge clk) cycle <= next_cycle;",
        f"  {design.top} {design.top}(.clk(clk), {', '.join(links)});",
        "endmodule",
    ]
    return "\n".join(lines) + "\n"
