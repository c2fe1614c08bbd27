"""What hardware and software agree on, as plain data.

config      the parameters of a device, and the presets
isa         how an instruction is described; `table` lists them, `operations` names what they do
csrs        registers that a thread reads with `csrr`
memory_map  where a pointer leads
matrix      the matrix unit's descriptors and limits; `formats` has the numbers that it reads
special     the tables of the special-function unit
simt        lane states and the constants of reconvergence
registers   the control registers that a host sees
faults      why a kernel stops early
counters    what each core counts
trace       what the RTL reports to the lockstep checker
"""

from .config import Config
from .errors import ConfigError, Error

__all__ = ["Config", "ConfigError", "Error"]
