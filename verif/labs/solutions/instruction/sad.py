"""Lab 6. The instruction `sad`, said three times: to the tools, to the model and in hardware."""

from enum import IntEnum

import numpy as np

from eddy.model import defines
from eddy_arch.isa import Instruction, encoding
from eddy_arch.table import CUSTOM_3, ISA
from eddy_rtl.execute.alu import Alu


class MyOp(IntEnum):
    """What the decoder tells the ALU: any number below 64 that `AluOp` does not use."""

    SAD = 63


# Part 1: the table.
TABLE = ISA.extended(Instruction("sad", "xd, xs1, xs2", encoding(CUSTOM_3, 2, 1), MyOp.SAD, "Lab"))


# Part 2: the model. `a` and `b` are `uint32` arrays, with an element for each lane.
@defines(MyOp.SAD)
def sad(a, b):
    total = np.zeros_like(a)
    for shift in (0, 8, 16, 24):
        x, y = a >> shift & 255, b >> shift & 255
        total += np.maximum(x, y) - np.minimum(x, y)
    return total


# Part 3: the RTL. Each lane has one of these. `self.a` and `self.b` are 32-bit signals.
class SadAlu(Alu):
    def operations(self, m):
        total = sum(abs(self.a.word_select(i, 8) - self.b.word_select(i, 8)) for i in range(4))
        return {**super().operations(m), MyOp.SAD: total}
