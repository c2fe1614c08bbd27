"""The sweeps of the instruction table, and the counters' checks."""

from collections import Counter
from dataclasses import replace

import pytest

from eddy.runtime.control import Control
from eddy.verify import programs
from eddy.verify.checks import runner
from eddy.verify.functional import plan
from eddy.verify.hardware import Hardware
from eddy.verify.stimulus.case import Statement
from eddy.verify.stimulus.generator import generate
from eddy.verify.stimulus.sweep import sweep
from eddy.verify.suite import Failed, Suite
from eddy_arch import Config
from eddy_arch.counters import COUNTERS
from eddy_arch.isa import Instruction, encoding
from eddy_arch.operations import AluOp
from eddy_arch.table import CUSTOM_3, ISA
from verif.tiers import FOUR_BEATS, WITH_DOUBLES

TINY, IN_BEATS = Config.preset("tiny"), Config.preset("tiny", **FOUR_BEATS)


def missed_bins(config, names):
    """Of the bins of these instructions, those that their own sweeps leave."""
    suite, missed = Suite(Hardware(config)), []
    points = {point.name: bins for point, bins in plan.table([config], Counter()).items()}
    for name in names:
        tally = suite.run(name)
        assert not isinstance(tally, Failed), f"{tally.error}\n{tally.case}"
        own = [f"operands: {each}" for each in points["operands"] if each.startswith(f"{name}(")]
        missed += [each for each in (f"instruction: {name}", *own) if not tally[each]]
    return missed


def test_a_sweep_of_each_sort_meets_every_class_of_operands():
    assert missed_bins(TINY, ["clz", "fmin.s", "lh", "amocas.w", "csrrsi", "pred", "mmul"]) == []


@pytest.mark.slow
def test_every_sweep_passes_and_meets_every_class_of_operands():
    assert missed_bins(IN_BEATS, [each.name for each in ISA.built_for(IN_BEATS)]) == []


@pytest.mark.slow
def test_the_sweeps_of_doubles_do_too():
    names = ["fld", "fsd", "fmin.d", "fcvt.s.d", "fmvp.d.x", "amocas.l", "fmadd.d"]
    assert missed_bins(WITH_DOUBLES, names) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "syntax",
    [
        *("", "xd", "fd, xs1", "xd, fs1, fs2, rm", "fd, fs1, fs2, fs3", "xd, uimm, shamt"),
        *("xd, xs1, csr", "xs1, xs2, imm_s", "xs1, xs2, imm_b", "xd, imm_j", "xd, imm_u"),
    ],
)
def test_a_row_of_any_shape_has_a_sweep_and_a_place_in_random_programs(syntax):
    reads_rd = syntax.startswith("xd, ")
    own = Instruction("own", syntax, encoding(CUSTOM_3), AluOp.XOR, "Mine", reads_rd=reads_rd)
    isa = ISA.extended(own)
    for case in (*sweep(TINY, isa, own), generate(TINY, 0, isa=isa, focus=[own])):
        words = programs.assemble(case.source, isa, case.origin)
        assert any(word & own.mask == own.match for word in words)


def one_warp(config, body):
    shape = {"grid": (1, 1, 1), "block": (config.lanes, 1, 1), "interruption": None}
    return replace(generate(config, 1), prologue="", statements=(Statement(body),), **shape)


def test_operands_fall_into_the_classes_of_their_values():
    body = """li a0, 0x7fffffff; csrr a1, lane_id; sub a2, a0, a1
        lui a3, 0x80000; fmv.w.x f0, a3; fmv.w.x f1, a1; fmax.s f2, f0, f1"""
    tally = runner.run(one_warp(TINY, body), Hardware(TINY))
    hit = {name.removeprefix("operands: ") for name in tally}
    assert {name for name in hit if name.startswith(("sub(", "fmax.s("))} == {
        *("sub(max, 0)", "sub(max, 1)", "sub(max, positive)"),
        *("fmax.s(-0, +0)", "fmax.s(-0, subnormal)"),
    }


def test_nearly_any_counter_that_is_one_too_high_fails_a_program(monkeypatch):
    body = """csrr s0, mscratch; csrr a0, lane_id; sh2add s0, a0, s0; lw a1, 0(s0)
        amoadd.w a2, a1, (s0); mul a3, a2, a2; beqz a0, out; addi a3, a3, 1\nout:"""
    case, read, passed = one_warp(IN_BEATS, body), Control.counters, set()
    hardware = Hardware(IN_BEATS)
    for name in ("", *(each.name for each in COUNTERS)):
        spoil = lambda self, name=name: Counter(read(self)) + Counter([name])  # noqa: E731
        monkeypatch.setattr(Control, "counters", spoil)
        if runner.failure_of(case, hardware) is None:
            passed.add(name)
    # These two depend on timing, and verif/corners has programs that fix them.
    assert passed == {"", "turns", "register_conflicts"}
