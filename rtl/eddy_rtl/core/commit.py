"""Commit: each pipe writes a result a cycle, if its bank of the register file is free."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib.words import registered
from ..ports import layouts
from ..ports.layouts import pulses
from ..ports.payloads import Pipe
from .register_file import bank_of

PATIENCE = 7
"""Cycles that the ALU's queue yields to loads and moves before it goes first."""


class Commit(wiring.Component):
    """Chooses the results that are written in the next cycle, no two of them in one bank.

    The FPU cannot wait, so it goes first: it is chosen when its result is `due`, a cycle before it
    comes. Then come loads, and then the ALU's pipe, whose results queue if they must. A tag is
    released as its last result is chosen, a cycle before the write: no reader reaches the register
    file sooner.
    """

    due: stream.Interface
    fpu: stream.Interface
    loaded: stream.Interface
    moved: stream.Interface
    alu: stream.Interface
    returned: Signal
    releases: list[stream.Interface]
    writes: list[stream.Interface]
    busy: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        result, ticket = layouts.result(config), layouts.ticket(config)
        super().__init__(
            {
                "due": In(pulses(ticket)),
                "fpu": In(pulses(result)),
                "loaded": In(stream.Signature(result)),
                "moved": In(stream.Signature(result)),  # From the accumulators.
                "alu": In(pulses(result)),
                "returned": Out(1),  # One of the ALU's results is chosen.
                "releases": Out(pulses(ticket)).array(len(Pipe)),
                "writes": Out(pulses(result)).array(len(Pipe)),
                "busy": Out(1),
            }
        )
        self._chosen = Signal(len(Pipe), name="chosen_pipes")
        self._overdue = Signal(name="overdue")
        self._queue = SyncFIFO(width=result.size, depth=layouts.queue_beats(config))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = self._queue
        oldest = self.alu.p.shape()(self._queue.r_data)

        with m.If(self.due.valid):
            self._choose(m, Pipe.FPU, self.due.p)
        m.d.comb += self.writes[Pipe.FPU.value].p.eq(self.fpu.p)

        loaded = self.loaded.p
        m.d.comb += self.loaded.ready.eq(
            ~self._meets(self.due.valid, self.due.p, loaded.ticket)
            & ~self._meets(self._overdue, oldest.ticket, loaded.ticket)
        )
        loads = self.loaded.valid & self.loaded.ready
        with m.If(loads):
            self._choose(m, Pipe.LOAD_STORE, loaded.ticket, loaded.last)
        m.d.comb += self.writes[Pipe.LOAD_STORE.value].p.eq(registered(m, loaded, loads, "loaded"))

        self._alu_pipe(m, oldest, loads)
        writing = Cat(each.valid for each in self.writes)
        m.d.sync += writing.eq(self._chosen)
        m.d.comb += self.busy.eq(writing.any() | self._queue.w_en | self._queue.r_rdy)
        return m

    def _alu_pipe(self, m: Module, oldest: data.View, loads: Value) -> None:
        """Its one write a cycle goes to a move, or else the `oldest` result, or else the newest."""
        queue, overdue = self._queue, self._overdue

        def is_free(ticket: data.View) -> Value:
            to_fpu = self._meets(self.due.valid, self.due.p, ticket)
            return ~to_fpu & ~self._meets(loads, self.loaded.p.ticket, ticket)

        # The newest comes too late in its cycle for anything but a register.
        newest, went_direct = registered(m, self.alu.p, self.alu.valid, "newest"), Signal()
        chosen = Signal.like(newest, reset_less=True)
        m.d.sync += [went_direct.eq(0), queue.w_en.eq(self.alu.valid)]
        m.d.comb += [
            queue.w_data.eq(newest),
            self.moved.ready.eq(~overdue & is_free(self.moved.p.ticket)),
            self.writes[Pipe.ALU.value].p.eq(Mux(went_direct, newest, chosen)),
        ]
        with m.If(self.moved.valid & self.moved.ready):
            self._choose(m, Pipe.ALU, self.moved.p.ticket)
            m.d.sync += chosen.eq(self.moved.p)
        with m.Elif(queue.r_rdy & is_free(oldest.ticket)):
            self._choose(m, Pipe.ALU, oldest.ticket)
            m.d.sync += chosen.eq(oldest)
            m.d.comb += [queue.r_en.eq(1), self.returned.eq(1)]
        # The beats of an instruction must stay in order, so that its last is written last.
        with m.Elif(self.alu.valid & ~queue.r_rdy & ~queue.w_en & is_free(self.alu.p.ticket)):
            self._choose(m, Pipe.ALU, self.alu.p.ticket)
            m.d.sync += [went_direct.eq(1), queue.w_en.eq(0)]
            m.d.comb += self.returned.eq(1)

        yielded = Signal(range(PATIENCE))
        with m.If(queue.r_en):
            m.d.sync += [yielded.eq(0), overdue.eq(0)]
        with m.Elif(queue.r_rdy & ~overdue):
            m.d.sync += [yielded.eq(yielded + 1), overdue.eq(yielded == PATIENCE - 1)]

    def _choose(self, m: Module, pipe: Pipe, ticket: data.View, last: Value | int = 1) -> None:
        release = self.releases[pipe.value]
        m.d.comb += [release.valid.eq(last & ~ticket.more), release.p.eq(ticket)]
        m.d.comb += self._chosen[pipe.value].eq(1)

    def _meets(self, valid: Value, one: data.View, other: data.View) -> Value:
        """Whether a `valid` result needs the same write port as another."""
        same = bank_of(self._config, one.beat) == bank_of(self._config, other.beat)
        if self._config.has_scalar_registers:
            same &= one.scalar == other.scalar
        return valid & same
