"""The model's results and counters at the speed of compiled code, a warp at a time.

`eddy.model` is the specification. This follows it down to the order in which warps issue, so even
a race comes out the same. `verif/fast` holds the two together.

transport     the interpreter as a `Transport`
library       builds it for a number of lanes and an instruction table, and keeps it in the cache
tables        writes its constants and its decoder from `eddy_arch`
interpreter/  the C++. Each file has the name of the file of the model that it follows:
    State     `lanes`, `warp`, `state`
    Meaning   `integer`, `floating` with `rounding`, `cross_lane`, `csr`, `control`, `access`,
              `special`, `matrix` with `arithmetic`, `raster`, `texture` with `sampler` and
              `filtering`. An operation is a `case` in one of these
    Running   `scheduler` picks what issues, and `transport` has the control registers
"""

from .transport import FastTransport

__all__ = ["FastTransport"]
