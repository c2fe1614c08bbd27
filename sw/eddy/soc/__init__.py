"""What the CPU of an SoC needs to run kernels with no Python. See docs/firmware.md.

registers  the control registers, as a C header
image      compiled kernels and the layout of their arguments, as a C header
names      the C names in that header
driver/    the freestanding C that loads and launches those
sources    the driver's files, and whether a copy of one has been edited
testbench/ a self-checking Verilog testbench, and its kernel
fusesoc    a FuseSoC core file for the Verilog and that testbench
verilator  lends Eddy's Verilator to the makefiles of other tools
"""

from .image import image_header
from .registers import HEADER_NAME, register_header
from .sources import driver_files, is_unedited, write_driver

__all__ = [
    "HEADER_NAME",
    "driver_files",
    "image_header",
    "is_unedited",
    "register_header",
    "write_driver",
]
