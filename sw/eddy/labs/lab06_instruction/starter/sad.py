"""Lab 6. The instruction `sad`, said three times: to the tools, to the model and in hardware."""

from enum import IntEnum

import numpy as np
from amaranth import Const

from eddy.model import defines
from eddy_arch.isa import Instruction, encoding  # noqa: F401
from eddy_arch.table import ISA
from eddy_rtl.execute.alu import Alu


class MyOp(IntEnum):
    """What the decoder tells the ALU: any number below 64 that `AluOp` does not use."""

    SAD = 63


# Part 1: the table. TODO: give `extended` one `Instruction`.
TABLE = ISA.extended()


# Part 2: the model. `a` and `b` are `uint32` arrays, with an element for each lane.
@defines(MyOp.SAD)
def sad(a, b):
    total = np.zeros_like(a)
    # TODO
    return total


# Part 3: the RTL. Each lane has one of these. `self.a` and `self.b` are 32-bit signals.
class SadAlu(Alu):
    def operations(self, m):
        total = Const(0)
        # TODO
        return {**super().operations(m), MyOp.SAD: total}
