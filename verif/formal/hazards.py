"""The scoreboard and issue together admit no hazard."""

from unittest.mock import patch

from amaranth import Array, Cat, Fragment, Module, Mux, Signal
from amaranth.lib.wiring import connect

from eddy_arch.isa import RD, RS1, RS2, RS3
from eddy_rtl.core import issue as issue_module
from eddy_rtl.core import scoreboard
from eddy_rtl.core.issue import Issue
from eddy_rtl.core.schedulers import RoundRobin
from eddy_rtl.ports import layouts
from eddy_rtl.ports.fields import extract
from eddy_rtl.ports.payloads import Pipe, RegisterKind

from .harness import any_one, assume, cover, free, implies, past, prove

FIELDS = RD, RS1, RS2, RS3


def _any_instruction(m, instruction):
    """Arithmetic or an access, on any of x0, x1, f0 and f1."""
    form, is_access = instruction.form, Signal()
    free(m, instruction.warp, instruction.has_result, is_access, form.destination, form.sources)
    free(m, *(instruction.word[field.pieces[0][0]] for field in FIELDS))
    m.d.comb += form.pipe.eq(Mux(is_access, Pipe.LOAD_STORE, Pipe.FPU))
    assume(m, implies(instruction.has_result, form.destination != RegisterKind.NONE))


def no_hazard(config, arithmetic_tags=layouts.ARITHMETIC_TAGS, depth=issue_module.DEPTH):
    """No instruction issues while a register that it reads or writes is still to be written.

    Results come back in any order and after any time. Units fill, and the core halts, at will.
    """
    with (
        patch.multiple(layouts, ARITHMETIC_TAGS=arithmetic_tags),
        patch.multiple(scoreboard, ARITHMETIC_TAGS=arithmetic_tags),
        patch.multiple(issue_module, ARITHMETIC_TAGS=arithmetic_tags, DEPTH=depth),
    ):
        return Fragment.get(_harness(config, depth), platform=None)


def _harness(config, depth):
    m = Module()
    m.submodules.scoreboard = board = scoreboard.Scoreboard(config)
    m.submodules.issue = issue = Issue(config, RoundRobin(config.warps), len(Pipe))
    decoded, issued, release = board.decoded, issue.issued, board.releases[0]
    connect(m, board.tagged, issue.tagged)
    m.d.comb += [
        issue.demand.tags.eq(board.needed),
        *(port.eq(busy) for port, busy in zip(issue.busy, board.busy, strict=True)),
        board.claim.valid.eq(issued.valid & issued.p.has_result),
        board.claim.p.eq(issued.p),
    ]

    def is_busy(ticket):
        return Array(board.busy)[ticket.tag].bit_select(ticket.warp, 1)

    _any_instruction(m, decoded.p)
    free(m, decoded.valid, release.valid, release.p.warp, release.p.tag, issue.halt, *issue.room)
    free(m, issue.demand.resources, *issue.reading)
    assume(m, implies(release.valid, (release.p.tag < len(board.busy)) & is_busy(release.p)))
    for warp in range(config.warps):
        queued, arrives = Signal(range(depth + 1)), decoded.valid & (decoded.p.warp == warp)
        m.d.sync += queued.eq(queued + arrives - (issued.valid & (issued.p.warp == warp)))
        assume(m, implies(arrives, queued < depth))

    warp = any_one(m, range(config.warps)) if config.warps > 1 else 0
    number, is_float = any_one(m, 1), any_one(m, 1)
    assume(m, number | is_float)  # x0 has no hazards.
    kind = Mux(is_float, RegisterKind.FLOAT, RegisterKind.INTEGER)
    kinds = issued.p.form.destination, *issued.p.form.sources
    named = Cat(
        (extract(issued.p.word, field) == number) & (its == kind)
        for field, its in zip(FIELDS, kinds, strict=True)
    )
    uses = issued.valid & (issued.p.warp == warp) & named.any()

    owed, tag = Signal(), Signal.like(issued.p.tag)
    with m.If(uses & named[0] & issued.p.has_result):
        m.d.sync += [owed.eq(1), tag.eq(issued.p.tag)]
    with m.Elif(release.valid & (release.p.warp == warp) & (release.p.tag == tag)):
        m.d.sync += owed.eq(0)

    prove(m, ~(uses & owed))
    # Nor while an earlier instruction of its warp has yet to read a beat, or to be judged.
    is_reading = Cat(each.bit_select(warp, 1) for each in issue.reading).any()
    issues = issued.valid & (issued.p.warp == warp)
    prove(m, ~(issues & past(m, issues | is_reading)))
    prove(m, implies(board.claim.valid, ~is_busy(board.claim.p)))
    cover(m, uses & past(m, past(m, owed)))
    cover(m, owed & issued.valid & (issued.p.warp == warp))
    return m
