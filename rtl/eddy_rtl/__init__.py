"""Eddy's hardware, in Amaranth. docs/architecture.md has the block diagram.

system/     the top level: control registers, the launch sequence, the block dispatcher
core/       a core's pipeline, and the state of its warps and lanes
execute/    the execution units
memory/     caches, shared memory, and the way to AXI
matrix/     the systolic array, its accumulators and its copy engine
layouts     the payloads that cross between those
sets        sets of warps or lanes, as bits
ram         block RAM with no bypass
components  the parts that a user can replace; with `user_counters`, a user can `count` anything
verilog     all of it as Verilog; `subexpressions` keeps that small
"""

from .components import Components
from .system.gpu import Gpu
from .user_counters import count

__all__ = ["Components", "Gpu", "count"]
