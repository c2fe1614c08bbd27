"""Why a kernel stops early."""

from enum import Enum


class Fault(Enum):
    """The comment on each says what `Register.FAULT_ADDRESS` holds."""

    NONE = 0
    ILLEGAL_INSTRUCTION = 1  # Zero.
    MISALIGNED_ACCESS = 2  # The pointer. This comes before the next two.
    OUT_OF_RANGE = 3  # The pointer.
    SHARED_OUT_OF_RANGE = 4  # The pointer.
    STACK_OVERFLOW = 5  # The new sp. Checked in kernels, on results of `Unit.ALU`.
    BAD_JUMP = 6  # The target: misaligned, or outside device memory.
    TRAP = 7  # Zero. `ebreak` or `ecall`.
    BUS_ERROR = 8  # Zero, and so are hart and PC: memory answered with an AXI error.
    TILE_FORMAT = 9  # The `Format`: not built, or at odds with the other operand's.
    TILE_SHAPE = 10  # The tile's pointer.
    TILE_OUT_OF_RANGE = 11  # The tile's pointer.
    ACCUMULATOR_MISALIGNED = 12  # The pointer. This comes before the next.
    ACCUMULATOR_OUT_OF_RANGE = 13  # The pointer.
    # Only a queue's command has these. Hart and PC are zero.
    BAD_COMMAND = 14  # The address of its packet.
    OUT_OF_TIME = 15  # Zero. A launch took more cycles than its packet's `limit`.


class Trap(Enum):
    """Why compiled code executed `ebreak`. The next word is `addi x0, x0, reason`."""

    PLAIN = 0
    SHUFFLE_TOO_WIDE = 1
    ASSERTION = 2
    TILE_TOO_LARGE = 3
    BAD_HANDLE = 4  # Of a texture or a surface.
    OUTSIDE_SURFACE = 5
    TEXELS_TOO_FAR = 6
