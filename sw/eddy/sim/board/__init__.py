"""A whole board under Verilator, with its UART on a pseudo-terminal.

simulator  runs one, in a process of its own
program    builds that process from the top level's RTL, or from its synthesised netlist
monitor    decodes the bits on the video pins, and holds them to the standard
gates      a netlist of ECP5 cells as plain Verilog
harness/   the C++ of the SDRAM and the two cables, and Verilog for the ECP5's block RAM
"""

from .simulator import BoardSimulator

__all__ = ["BoardSimulator"]
