"""The memory system. docs/memory.md has the diagram and the reasons.

system        MemorySystem: a load-store unit for each core, the ordering point and the bus
load_store    one core's pipeline:
  coalescer     splits a request into parts of one line, or one pass over the banks
  prefetch_gate fills free cycles with lines that one of prefetchers asks for
  lookup        decides hit or miss, and gives each part its turn in the memory order:
    kinds         which parts fetch, keep and write their lines
    tags          the sets and ways, in set_ram and flags, with replacement, pending and
                  invalidations
    linked        `lr.w` and `sc.w`, using reservations
    io_stores     stores to I/O
    reports       the trace's record and the counters' events
  miss_queue    holds misses, and whatever must stay behind them
  data_stage    moves data between the lanes and the cache or shared, using atomics
                and long_atomics
ordering      grants one miss or write a cycle, and tells the caches about writes
bus           keeps that order on AXI, using hazards
l2            a shared cache, which takes the place of ordering and has its own bus
clients       request the bus for instruction caches, samplers, copy engines and commands
icache        a core's instruction cache
shapes        the payloads between those; `ports.memory` has what the cores see
"""

from .system import MemorySystem

__all__ = ["MemorySystem"]
