"""A FuseSoC core file, in the format CAPI2, for the Verilog and its testbench."""

import os
import re
from importlib.metadata import version
from pathlib import Path

from eddy.base.errors import Error

from .testbench import TESTBENCH_TOP

_PLAIN = re.compile(r"\w[\w./-]*", re.ASCII)
"""FuseSoC reads a name as an expression, and hands it to make and to a shell."""

_OPENING = """\
CAPI=2:
# Written by `eddy verilog`.
name: "::{name}:{version}"
description: Eddy, a RISC-V SIMT GPU, with AXI4 for memory and AXI4-Lite for control

filesets:
  rtl:
    files: ["{verilog}"]
    file_type: verilogSource
"""
_TESTBENCH = """\
  testbench:
    files: ["{testbench}"]
    file_type: verilogSource

parameters:
  max_cycles:
    datatype: int
    paramtype: plusarg
    description: Fail if the test has not ended by then
  waves:
    datatype: str
    paramtype: plusarg
    description: An FST file to write waves to
"""
_TARGETS = """
targets:
  default:
    description: What a core that depends on this one gets
    filesets: [rtl]
    toplevel: eddy_gpu

  lint:
    description: Verilator's lint
    filesets: [rtl]
    toplevel: eddy_gpu
    flow: lint
    flow_options: {{tool: verilator}}
"""
_SIMULATIONS = """
  sim:
    description: The testbench under Icarus Verilog
    filesets: [rtl, testbench]
    toplevel: {top}
    parameters: [max_cycles, waves]
    flow: sim
    flow_options: {{tool: icarus}}

  sim_verilator:
    description: The testbench under Verilator
    filesets: [rtl, testbench]
    toplevel: {top}
    parameters: [max_cycles]
    flow: sim
    flow_options: {{tool: verilator, mode: binary}}
"""


def core_file(path: Path, verilog: Path, testbench: Path | None = None) -> str:
    """The text for `path`, which gives the core its name."""
    if path.suffix != ".core" or not _PLAIN.fullmatch(path.stem):
        raise Error(
            f"FuseSoC needs a core file named with letters, digits, _ and -, then .core, "
            f"such as eddy_gpu.core, and not {path.name!r}"
        )
    parts = [_OPENING, _TESTBENCH, _TARGETS, _SIMULATIONS] if testbench else [_OPENING, _TARGETS]
    return "".join(parts).format(
        name=path.stem,
        version=version("eddy-gpu"),
        verilog=_seen_from(path, verilog),
        testbench=testbench and _seen_from(path, testbench),
        top=TESTBENCH_TOP,
    )


def _seen_from(core: Path, file: Path) -> str:
    real, folder = (Path(os.path.realpath(each.parent)) for each in (file, core))
    if not real.is_relative_to(folder):
        raise Error(f"FuseSoC needs {file} to be in the folder of {core}, or below it")
    name = (real.relative_to(folder) / file.name).as_posix()
    if not _PLAIN.fullmatch(name):
        raise Error(f"FuseSoC cannot take the name {name!r}: use letters, digits, _, - and dots")
    return name
