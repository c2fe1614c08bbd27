"""The `.cu` files of a whole program, each of which is compiled for the host and for the device.

sides        clang's two runs on such a file, with this machine's C and C++ libraries
module_file  the device's half, as it lies in an object file until a program loads it
linking      makes a program for one device from module files
"""

from .linking import link_modules, own_name
from .module_file import ModuleFile, NoModule
from .sides import compile_for_host

__all__ = ["ModuleFile", "NoModule", "compile_for_host", "link_modules", "own_name"]
