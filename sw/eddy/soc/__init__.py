"""What the CPU of an SoC needs to run kernels with no Python. See docs/firmware.md.

registers  the control registers, as a C header
image      compiled kernels and the layout of their arguments, as a C header
names      the C names in that header
exporting  `export`: a Python function as C. It uses the next three in turn
recording  a device that notes the function's launches, fills and copies
plan       where each array lives; `relocation` finds what changes when the code moves
function   the C function and its image, as a header
driver/    the freestanding C that loads and launches those
sources    the driver's files, and whether a copy of one has been edited
testbench/ a self-checking Verilog testbench, and its kernel
fusesoc    a FuseSoC core file for the Verilog and that testbench
litex/     the GPU in a LiteX SoC
verilator  lends Eddy's Verilator to the makefiles of other tools
"""

from .exporting import Input, export
from .image import image_header
from .registers import HEADER_NAME, register_header
from .sources import driver_files, is_unedited, write_driver

__all__ = [
    "HEADER_NAME",
    "Input",
    "driver_files",
    "export",
    "image_header",
    "is_unedited",
    "register_header",
    "write_driver",
]
