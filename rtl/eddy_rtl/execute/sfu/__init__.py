"""The special-function unit: reciprocals, roots, powers of two, logarithms, sines and cosines.

`eddy_arch.special` explains the method, and has the table.

unit       `Sfu`: the pipeline's control, and a lane for each lane of a beat
lane       one lane's stages: reduce, look up, interpolate, scale, round
reduction  from an argument to a position on one of the table's curves
"""

from .unit import Sfu

__all__ = ["Sfu"]
