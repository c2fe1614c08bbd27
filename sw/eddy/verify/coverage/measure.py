"""Measures line, toggle and functional coverage, and writes them as one page."""

import gc
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from eddy.base.cache import progress
from eddy.base.outputs import Outputs
from eddy.sim import library
from eddy.verify.hardware import Hardware
from eddy_rtl import Components, Gpu
from eddy_rtl.verilog import GPU_TOP

from ..suite import Program, Suite
from . import counts, monitors, workload
from .report import Report

PAGE = "index.html"


def _count(hardware: Hardware, seeds: range, out: Path) -> Report:
    components = hardware.extensions.components or Components()
    with progress("Elaborating the GPU"):
        watched = monitors.watch(
            Gpu(hardware.config, isa=hardware.isa, components=components, trace=True), GPU_TOP
        )
    library.build(watched.design, waves=False, coverage=True)
    gc.freeze()  # Or each collection during the run would search the netlist.
    programs: list[Program] = [*(each.name for each in Suite(hardware).table), *seeds]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Programs", total=len(programs))
        tally, counted = workload.run(
            hardware, watched.design, programs, out, lambda: bar.advance(task)
        )
    return Report(hardware.config, counts.by_source(watched, counted), tally, isa=hardware.isa)


def _is_page(path: Path) -> bool:
    return b"<title>Coverage of Eddy</title>" in path.read_bytes()


def measure(hardware: Hardware, seeds: range, out: Path) -> Report:
    """Leaves the page and Verilator's counts in `out`. Raises `Failure` if a program fails."""
    out.mkdir(parents=True, exist_ok=True)
    outputs = Outputs()
    outputs.implied(out / PAGE, _is_page)
    (out / PAGE).unlink(missing_ok=True)
    report = _count(hardware, seeds, out)
    outputs.write({out / PAGE: report.page().encode()})
    return report
