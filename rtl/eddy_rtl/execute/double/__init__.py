"""`double`: two units of the FPU's pipe, built with `Config.fp64`.

unit      `DoubleUnit` has the arithmetic, on a few lanes that serve those of a beat in turn:
  lane      one pipelined multiply-add, which also rounds quotients and converts to narrower types
  quotient  finds the digits of a quotient or a root, a few in each cycle
widener   `Widener` has what is exact and cheap, in every lane: conversions to `double`, and moves
halves    sends a beat of doubles back as two results of 32 bits a lane
"""

from .unit import DoubleUnit
from .widener import Widener

__all__ = ["DoubleUnit", "Widener"]
