"""The golden model: what every instruction means, in NumPy, with a lane to an array element.

State      `state` has the cores and their barriers, `warp` the lanes, `memory` the three spaces,
           `launch` the blocks; `lanes` converts between masks and arrays
Meaning    `integer`, `floating`, `cross_lane`, `csr`, `control` and `access` define the operations,
           `decode` finds them from the table, `units` applies them, `machine` is one whole step;
           `rounding` is the arithmetic of `floating`, and `shortcuts` only makes that faster
           `special` is the special-function unit, `matrix` the matrix unit, and `graphics` the
           texture unit and the rasteriser
Alone      `transport` has the control registers, and `scheduler` picks what issues;
           `processor` works through the command queues, for `fast` too
Lockstep   `lockstep` wraps the RTL, `checker` follows its trace, `writes` holds the results that it
           still owes, `accesses` follows its loads and stores, `blocks` checks its dispatcher,
           `commands` follows its queues, `leftovers` allows for a launch that one dropped,
           `recovery` makes both agree again afterwards
Cause      `explanation` turns a `difference` into a `Mismatch`, with the `parts` of the RTL and the
           `past`: each warp's `history`, and the last `writers` of memory
Sanitizer  `sanitizer` watches the model alone for a kernel's mistakes, with `races`
Debugger   `observer` is how `eddy.debug` records a launch
"""

from .decode import defines
from .lockstep import Lockstep
from .transport import ModelTransport

__all__ = ["Lockstep", "ModelTransport", "defines"]
