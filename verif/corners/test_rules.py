"""Programs that meet the edges of the counters' rules, which random ones seldom do."""

import pytest

from eddy.runtime.control import Control
from eddy.verify.checks.runner import failure_of
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.case import Case
from eddy_arch import csrs
from eddy_arch.faults import Fault
from eddy_arch.memory_map import MEMORY_BASE
from verif.corners.launching import fault_of

pytestmark = pytest.mark.slow


def test_only_a_warp_that_wrote_its_rounding_mode_rounds_each_lane_apart(config):
    others = sorted((csrs.IGNORED | csrs.WRITABLE) - {csrs.Csr.FRM, csrs.Csr.FCSR})
    rounds = "fadd.s f1, f0, f0, dyn; fadd.s f2, f0, f0, rne; fmin.s f3, f0, f0; mul a1, zero, zero"
    writes = "; ".join(f"csrrw zero, {int(number)}, zero" for number in others)
    code = f"""fmv.w.x f0, zero; {writes}; csrr a0, frm; csrr a0, fcsr; {rounds}
        csrr a0, block_x; csrr a1, warp_id; add a0, a0, a1; andi a0, a0, 3; beqz a0, out
        andi a0, a0, 1; beqz a0, whole; csrrsi zero, frm, 1; j out
        whole: csrrw zero, fcsr, zero\nout: {rounds}"""
    case = Case(config, 0, code, (), (8, 1, 1), (config.threads, 1, 1))
    assert failure_of(case, Hardware(config)) is None


def test_each_register_is_a_scalar_and_then_in_a_latch_of_each_pipe(config):
    code = "csrr s1, lane_id; csrr s0, mscratch; sh2add s0, s1, s0\n"
    for name in (f"x{number}" for number in range(1, 32) if number not in (2, 8, 9)):
        code += f"""addi {name}, zero, 5; add {name}, {name}, {name}; add {name}, {name}, s1
            mul {name}, {name}, {name}; sw {name}, 0(s0); lw {name}, 0(s0); sw {name}, 0(s0)\n"""
    for name in (f"f{number}" for number in range(32)):
        code += f"""fmv.w.x {name}, zero; fmin.s {name}, {name}, {name}; flw {name}, 0(s0)
            fmadd.s {name}, {name}, {name}, {name}, rne; fsw {name}, 0(s0)\n"""
    case = Case(config, 0, code, (), (1, 1, 1), (config.threads, 1, 1))
    assert failure_of(case, Hardware(config)) is None


def test_a_store_that_misses_fetches_its_line_only_in_a_stack(gpu, config):
    lines = [config.bus_bytes << bit for bit in range(12)]
    top = MEMORY_BASE + config.heap_bytes
    heap = "; ".join(f"li a0, {top - below}; sb a0, 0(a0); lb a1, 0(a0)" for below in lines)
    assert fault_of(gpu, f"{heap}; exit", 1, 1) is Fault.NONE
    assert Control(gpu, config).counters()["dcache_hits"] == 0
    depths = [*(4 << bit for bit in range(11)), config.stack_bytes]
    stack = "; ".join(f"li a0, {n}; sub a0, a2, a0; sb a0, 0(a0); lb a1, 0(a0)" for n in depths)
    code = f"csrr a0, lane_id; bnez a0, out; csrr a2, stack_top; {stack}\nout: exit"
    assert fault_of(gpu, code, 1, config.threads) is Fault.NONE
    assert Control(gpu, config).counters()["dcache_hits"] == config.warps * len(depths)
