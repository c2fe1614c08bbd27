"""Eddy's hardware, in Amaranth. docs/architecture.md has the block diagram.

Imports run down this list, and the parts of one group do not import each other.

verilog        all of it as Verilog

system/        the top level: control registers, the launch sequence, the block dispatcher

core/          a core's pipeline, and the state of its warps and lanes

graphics/      the texture unit and the rasteriser

execute/       the execution units
memory/        caches, shared memory, and the way to AXI
matrix/        the systolic array, its accumulators and its copy engine

ports/         the payloads and signatures that cross between those
components     the parts that a user can replace
user_counters  with which a user can `count` anything

lib/           words, sets, RAMs, queues and floating-point arithmetic
"""

from .components import Components
from .system.gpu import Gpu
from .user_counters import count

__all__ = ["Components", "Gpu", "count"]
