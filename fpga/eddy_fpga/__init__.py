"""Eddy on an FPGA board. docs/fpga.md has the block diagram.

board      what describes a board; boards/ has a file for each that comes with Eddy
families/  a file for each family of FPGAs: its PLL, its cells and its tools
top        the top level: clocks, pads and LEDs around the `soc`
soc        the GPU, its memory, the host link and any scan-out, for any FPGA
memory/    how the GPU and the link share device memory, and block RAM as that memory
sdram/     the SDRAM controller
link/      the UART bridge, and the protocol that the host shares with it
video/     a picture in device memory, as DVI
flow/      from all that to a bitstream, or to a project for the maker's tool
"""

from .board import Board
from .families.floorplan import Region
from .sdram.chip import SdramChip

__all__ = ["Board", "Region", "SdramChip"]
