"""Control and status registers of a thread.

Any other number, and a write to a CSR that is not `WRITABLE`, is an illegal instruction.
"""

from enum import IntEnum

from .config import Config


class Csr(IntEnum):
    FFLAGS = 0x001
    FRM = 0x002
    FCSR = 0x003
    MSCRATCH = 0x340  # One per core. Starts as the pointer to the kernel's arguments.
    MCYCLE = 0xB00
    MINSTRET = 0xB02  # Thread instructions of the core.
    MCYCLEH = 0xB80
    MINSTRETH = 0xB82
    CYCLE = 0xC00
    TIME = 0xC01
    INSTRET = 0xC02
    CYCLEH = 0xC80
    TIMEH = 0xC81
    INSTRETH = 0xC82
    MVENDORID = 0xF11
    MARCHID = 0xF12
    MIMPID = 0xF13
    MHARTID = 0xF14  # (core * warps + warp) * lanes + lane

    # Those of Vortex 2.
    LANE_ID = 0xCC0
    WARP_ID = 0xCC1
    CORE_ID = 0xCC2
    ACTIVE_WARPS = 0xCC3  # The first 32.
    ACTIVE_LANES = 0xCC4
    LANES = 0xFC0
    WARPS = 0xFC1
    CORES = 0xFC2
    SHARED_BASE = 0xFC3

    # Eddy's. A bare program reads zero for every index and dimension.
    THREAD_X = 0xCD0
    THREAD_Y = 0xCD1
    THREAD_Z = 0xCD2
    BLOCK_X = 0xCD4
    BLOCK_Y = 0xCD5
    BLOCK_Z = 0xCD6
    BLOCK_DIM_X = 0xCD8
    BLOCK_DIM_Y = 0xCD9
    BLOCK_DIM_Z = 0xCDA
    GRID_DIM_X = 0xCDC
    GRID_DIM_Y = 0xCDD
    GRID_DIM_Z = 0xCDE
    STACK_TOP = 0xCE0
    ABSENT_LANES = 0xCE1  # Lanes that are live, but not in the mask.
    GLOBAL_X = 0xCE4  # BLOCK_X * BLOCK_DIM_X + THREAD_X
    GLOBAL_Y = 0xCE5
    GLOBAL_Z = 0xCE6


FLOAT_CSRS = frozenset({Csr.FFLAGS, Csr.FRM, Csr.FCSR})
WRITABLE = FLOAT_CSRS | {Csr.MSCRATCH}

PER_THREAD = FLOAT_CSRS | {
    *(Csr.MHARTID, Csr.LANE_ID, Csr.STACK_TOP),
    *(Csr.THREAD_X, Csr.THREAD_Y, Csr.THREAD_Z, Csr.GLOBAL_X, Csr.GLOBAL_Y, Csr.GLOBAL_Z),
}
"""The others read the same in every lane of a warp."""

ALIASES = {
    Csr.CYCLE: Csr.MCYCLE,
    Csr.CYCLEH: Csr.MCYCLEH,
    Csr.TIME: Csr.MCYCLE,
    Csr.TIMEH: Csr.MCYCLEH,
    Csr.INSTRET: Csr.MINSTRET,
    Csr.INSTRETH: Csr.MINSTRETH,
}
"""What `rdcycle`, `rdtime` and `rdinstret` read."""

TIMING_DEPENDENT = frozenset({*ALIASES, *ALIASES.values(), Csr.ACTIVE_WARPS})
"""In lockstep, the model takes these from the RTL."""

IGNORED = frozenset(
    {
        *(0x180, 0x3A0, 0x3B0, 0x744),  # satp, pmpcfg0, pmpaddr0, mnstatus
        *range(0x300, 0x306),  # mstatus, misa, medeleg, mideleg, mie, mtvec
        *range(0x341, 0x344),  # mepc, mcause, mtval
        *(0xB01, 0xB81),  # No counter, but Vortex's runtime reads them with the others.
        *range(0xB03, 0xB20),  # mhpmcounter3 to 31
        *range(0xB83, 0xBA0),
    }
)
"""These read zero and ignore writes, as on Vortex 2."""


def built_for(config: Config) -> frozenset[Csr]:
    """The CSRs that a device of this configuration has, apart from the `IGNORED`."""
    return frozenset(Csr) if config.fpu else frozenset(Csr) - FLOAT_CSRS
