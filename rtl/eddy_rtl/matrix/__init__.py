"""The matrix unit. `unit.MatrixUnit` wires these together; docs/matrix.md has the picture.

commands      keeps descriptors, and has `checker` judge them
queue         holds commands until they finish, and releases the warps that wait
copier        runs copies, which `cutter` cuts into pieces
texels        the copier's third source: has the texture unit fetch texels, and converts them
multiplier    runs multiplies: walker -> loader (decoder) -> buffers, surveyor -> sequencer
datapath      feeder -> array (cell) or wide_array, as `own_array` chooses -> adder
accumulators  the RAM that the adders share with the lanes' `moves`

A *slice* is `matrix_dim` of K, and a *tile* is a square of B. A *panel* is what is loaded of A at
a time, and a *strip* what is loaded of B. In a *sweep*, every row of A passes the cells' weights.

`numbers` has the form of a number in the array, and `layouts` every other payload. `sharing` and
`wires` are small parts that several of these use.
"""

from .unit import EVENTS, MatrixUnit

__all__ = ["EVENTS", "MatrixUnit"]
