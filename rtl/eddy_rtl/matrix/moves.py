"""Moves between the lanes' registers and the accumulators."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config, trace
from eddy_arch.faults import Fault
from eddy_arch.memory_map import ACCUMULATOR_BASE
from eddy_arch.operations import AccumulatorOp

from ..lib import sets
from ..lib.words import delayed, registered
from ..ports import beats
from ..ports.layouts import pulses, queue_beats, result, trace_record
from . import accumulators, layouts


class Moves(wiring.Component):
    """Takes a beat of a move every cycle, and never waits for the array.

    A bad pointer is a `fault` in the cycle of the move, which then does nothing. Otherwise the move
    takes effect two cycles later. At most `queue_beats` results may be waiting or on their way.
    """

    move: stream.Interface
    fault: Signal
    accumulators: Any
    result: stream.Interface
    quiet: Signal
    record: stream.Interface

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "move": In(pulses(layouts.move(config))),
                "fault": Out(Fault),
                "accumulators": Out(accumulators.port(config, config.beat_lanes)),
                "result": Out(stream.Signature(result(config))),
                "quiet": Out(1),
                "record": Out(pulses(trace_record(config, trace.MOVE))),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, move, port = self._config, self.move.payload, self.accumulators
        bits = len(move.accumulators.bytes)
        offset, outside = move.pointer[:bits], move.pointer[bits:] != ACCUMULATOR_BASE >> bits
        with m.If((offset & (4 * config.lanes - 1)).any()):
            m.d.comb += self.fault.eq(Fault.ACCUMULATOR_MISALIGNED)
        with m.Elif(outside | (offset >= move.accumulators.bytes)):
            m.d.comb += self.fault.eq(Fault.ACCUMULATOR_OUT_OF_RANGE)

        placing = delayed(m, self.move.valid & (self.fault == Fault.NONE), 1, reset=True)
        move = registered(m, move, self.move.valid)
        word = move.pointer[2 : config.accumulator_bytes.bit_length() - 1]
        word |= beats.first_lane(config, move.ticket.beat)
        located = accumulators.locate(m, config, word, move.accumulators)
        bank = sets.only(located.bank, accumulators.BANKS, placing)
        loads = move.op == AccumulatorOp.LOAD
        m.d.sync += [
            port.reads.eq(placing & loads),
            port.writes.eq(Mux(placing & ~loads, move.mask, 0)),
            self.record.valid.eq(placing),
            self.record.payload.warp.eq(move.ticket.warp),
            self.record.payload.mask.eq(beats.in_warp(config, move.ticket, move.mask)),
        ]
        m.d.comb += [
            port.source.eq(registered(m, located)),
            port.target.eq(port.source),
            port.upcoming.reads.eq(sets.when(loads, bank)),
            port.upcoming.writes.eq(sets.when(~loads, bank)),
        ]
        for new, value in zip(port.new, move.data, strict=True):
            m.d.comb += new.eq(registered(m, value, placing))

        # The queue leaves out the fields of a result that never change.
        fields = result(config).members
        loaded = Signal(
            data.StructLayout({key: fields[key] for key in ("value", "mask", "ticket")})
        )
        results = fifo.SyncFIFO(width=loaded.shape().size, depth=queue_beats(config))
        m.submodules.results = results
        oldest = loaded.shape()(results.r_data)
        m.d.comb += [
            *(value.eq(old) for value, old in zip(loaded.value, port.old, strict=True)),
            loaded.mask.eq(delayed(m, move.mask, 2)),
            loaded.ticket.eq(delayed(m, move.ticket, 2)),
            results.w_en.eq(delayed(m, port.reads, 1, reset=True)),
            results.w_data.eq(loaded),
            results.r_en.eq(self.result.ready),
            self.result.valid.eq(results.r_rdy),
            self.result.payload.value.eq(oldest.value),
            self.result.payload.mask.eq(oldest.mask),
            self.result.payload.ticket.eq(oldest.ticket),
            self.result.payload.last.eq(1),
            self.quiet.eq(~placing & ~self.record.valid & ~results.w_en & ~results.r_rdy),
        ]
        return m
