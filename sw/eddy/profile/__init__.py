"""Where the cycles of a launch went, from the RTL's counters and trace.

tap        a transport that hands the trace of each launch to a `capture`, which may put it by
recorder   follows the trace into a `recording`, and charges every cycle to an instruction
systolic   helps it with the rows of the array, and works out their operands
profile    `Profile`: what was recorded, with its source lines and its file format
metrics    occupancy, coalescing, the roofline and the other figures that follow from it
diagnosis  names the bottlenecks, and the line to look at for each
page       the report, from `page.html`; `drawings` lays out `pictures.html` and feeds `array.js`
export     files for Perfetto and Konata
session    collects the launches of a whole script, for `eddy profile`
"""

from .diagnosis import Finding
from .profile import Profile

__all__ = ["Finding", "Profile"]
