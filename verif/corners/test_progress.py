"""Warps that spin on a lock must not keep its holder from a unit that they have filled."""

import itertools
from contextlib import closing

import pytest

from eddy.sim.native import NativeTransport
from eddy_arch import Config
from eddy_arch.config import SCHEDULERS
from eddy_arch.faults import Fault
from verif.corners.launching import fault_of

WORK = "", "div a1, s1, s1", "lw a1, 64(s0); sw a1, 128(s0)"


@pytest.mark.large
@pytest.mark.parametrize("simd_width", [4, 1])
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_lock_is_released_however_long_the_spinners_loop_is(scheduler, simd_width):
    small = {"matrix_dim": 0, "fpu": False, "dcache_misses": 1, "simd_width": simd_width}
    config = Config.preset("tiny", warps=32, scheduler=scheduler, **small)
    for latency, padding, work in itertools.product((1, 20), range(6), WORK):
        # Each lane has a lock in a line of its own. The youngest warps get there first.
        code = f"""csrr s0, mscratch; csrr t1, lane_id; slli t1, t1, 4; add s0, s0, t1
            csrr s1, warp_id; andi t1, s1, 16; xori t1, t1, 16; slli t1, t1, 2
            late: addi t1, t1, -1; bge t1, zero, late
            spin: {"addi a2, zero, 1; " * padding} addi t5, zero, 1
            amoswap.w t5, t5, (s0); bnez t5, spin
            {work}
            sw zero, 0(s0); exit"""
        with closing(NativeTransport(config, mem_latency=latency)) as rtl:
            assert fault_of(rtl, code, 3, config.threads) is Fault.NONE
