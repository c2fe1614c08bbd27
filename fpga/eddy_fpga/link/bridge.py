"""Carries out the requests of `protocol`."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from eddy_rtl.lib import sets
from eddy_rtl.ports import axi

from ..memory.words import Words
from .framing import REPLY, REQUEST
from .protocol import CRC_BYTES, HEADER, HEADER_BYTES, VERSION, Operation, Outcome

RESET_CYCLES = 256
"""Long enough for the SDRAM controller to finish every read that the GPU had asked for."""


class Bridge(wiring.Component):
    """Serves one request at a time, and memory a byte at a time.

    The header of the last reply is kept. A request with the same sequence number gets it again,
    and does nothing.
    """

    request: wiring.PureInterface
    reply: stream.Interface
    control: wiring.PureInterface
    memory: wiring.PureInterface
    irq: Signal
    gpu_reset: Signal

    def __init__(self, words: Words, clock_hz: int, address_bits: int) -> None:
        self._clock_hz = clock_hz
        super().__init__(
            {
                "request": In(REQUEST),
                "reply": Out(REPLY),
                "control": Out(axi.axi4_lite(address_bits)),
                "memory": Out(words.port),
                "irq": In(1),
                "gpu_reset": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        incoming, reply, control = self.request.bytes, self.reply, self.control
        access, word = self.memory.access, self.memory.word
        asked, answer = Signal(data.StructLayout(HEADER)), Signal(data.StructLayout(HEADER))
        index, fetched = Signal(range(HEADER_BYTES)), Signal(8)
        in_session, refused = Signal(), Signal()
        count, offset = asked.short, asked.word
        word_bytes = len(access.payload.mask)
        in_word = offset[: exact_log2(word_bytes)]

        def is_a(operation: Operation) -> Signal:
            return asked.code == operation

        def step() -> None:
            m.d.sync += [count.eq(count - 1), offset.eq(offset + 1)]

        clears, reads = is_a(Operation.CLEAR_MEMORY), is_a(Operation.READ_MEMORY)
        data_bytes = Mux(is_a(Operation.WRITE_MEMORY), count, 0)
        well_formed = (asked.code <= max(Operation)) & (self.request.left == data_bytes + CRC_BYTES)
        m.d.comb += [
            control.araddr.eq(asked.short),
            control.awaddr.eq(asked.short),
            control.wdata.eq(asked.word),
            control.wstrb.eq(-1),
            control.rready.eq(1),
            control.bready.eq(1),
            access.payload.address.eq(offset[len(in_word) :]),
            access.payload.mask.eq(sets.only(in_word, word_bytes)),
            access.payload.data.eq(Mux(clears, 0, incoming.payload).replicate(word_bytes)),
            access.payload.write.eq(~reads),
        ]
        with m.If(control.awready):
            m.d.sync += control.awvalid.eq(0)
        with m.If(control.wready):
            m.d.sync += control.wvalid.eq(0)
        with m.If(control.arready):
            m.d.sync += control.arvalid.eq(0)

        with m.FSM():
            with m.State("HEADER"), m.If(incoming.valid):
                m.d.comb += incoming.ready.eq(1)
                m.d.sync += asked.eq(Cat(asked.as_value()[8:], incoming.payload))
                m.d.sync += index.eq(index + 1)
                with m.If(index == HEADER_BYTES - 1):
                    m.next = "CHECK"

            with m.State("CHECK"):
                m.d.sync += refused.eq(~well_formed)
                m.next = "DECIDE"

            with m.State("DECIDE"):
                m.d.sync += answer.sequence.eq(asked.sequence)
                m.next = "OUTCOME"
                with m.If(refused):
                    pass
                with m.Elif(is_a(Operation.HELLO)):
                    m.d.sync += [answer.short.eq(VERSION), answer.word.eq(self._clock_hz)]
                    m.d.sync += in_session.eq(1)
                with m.Elif(in_session & ((asked.sequence != answer.sequence) | reads)):
                    m.d.sync += [answer.short.eq(asked.short), answer.word.eq(0)]
                    with m.Switch(asked.code):
                        with m.Case(Operation.RESET):
                            m.d.sync += [count.eq(RESET_CYCLES), self.gpu_reset.eq(1)]
                            m.next = "RESET"
                        with m.Case(Operation.READ_REGISTER):
                            m.d.sync += control.arvalid.eq(1)
                            m.next = "REGISTER"
                        with m.Case(Operation.WRITE_REGISTER):
                            m.d.sync += [control.awvalid.eq(1), control.wvalid.eq(1)]
                            m.next = "REGISTER"
                        with m.Case(Operation.WRITE_MEMORY, Operation.CLEAR_MEMORY):
                            m.next = "STORE"

            with m.State("RESET"):
                step()
                with m.If(count == 0):
                    m.d.sync += self.gpu_reset.eq(0)
                    m.next = "OUTCOME"

            with m.State("REGISTER"):
                with m.If(control.rvalid):
                    m.d.sync += answer.word.eq(control.rdata)
                with m.If(control.rvalid | control.bvalid):
                    m.next = "OUTCOME"

            with m.State("STORE"):
                with m.If(count == 0):
                    m.next = "OUTCOME"
                with m.Elif(clears | incoming.valid):
                    m.d.comb += [access.valid.eq(1), incoming.ready.eq(access.ready & ~clears)]
                    with m.If(access.ready):
                        step()

            with m.State("OUTCOME"):
                flags = {
                    Outcome.INTERRUPT: self.irq,
                    Outcome.REFUSED: refused,
                    Outcome.NO_SESSION: ~in_session,
                }
                outcome = sets.union(sets.when(on, int(flag)) for flag, on in flags.items())
                m.d.sync += answer.code.eq(outcome | int(Outcome.REPLY))
                # From here on, `count` is the data of the reply.
                with m.If(~reads | refused | ~in_session):
                    m.d.sync += count.eq(0)
                m.next = "ANSWER"

            with m.State("ANSWER"):
                ends = index == HEADER_BYTES - 1
                m.d.comb += [
                    reply.valid.eq(1),
                    reply.payload.byte.eq(answer.as_value().word_select(index, 8)),
                    reply.payload.last.eq(ends & (count == 0)),
                ]
                m.d.sync += index.eq(index + reply.ready)
                with m.If(reply.ready & ends):
                    m.next = "LOAD"

            with m.State("LOAD"):
                with m.If(count == 0):
                    m.d.comb += self.request.done.eq(1)
                    m.next = "HEADER"
                with m.Else():
                    m.d.comb += access.valid.eq(1)
                    with m.If(access.ready):
                        m.next = "AWAIT"

            with m.State("AWAIT"), m.If(word.valid):
                m.d.sync += fetched.eq(word.payload.word_select(in_word, 8))
                step()
                m.next = "DATA"

            with m.State("DATA"):
                m.d.comb += [
                    reply.valid.eq(1),
                    reply.payload.byte.eq(fetched),
                    reply.payload.last.eq(count == 0),
                ]
                with m.If(reply.ready):
                    m.next = "LOAD"
        return m
