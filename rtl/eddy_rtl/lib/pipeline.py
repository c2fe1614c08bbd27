"""The valid bits of a pipeline whose stages all move, or all stand still."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream


def pipeline(
    m: Module, source: stream.Interface, sink: stream.Interface, stages: int, ends: Value | int = 1
) -> Signal:
    """Gives the enable of its registers. `source` enters again and again, until it `ends`."""
    moves, valid = Signal(), Signal(stages)
    m.d.comb += [
        moves.eq(sink.ready | ~sink.valid),
        source.ready.eq(moves & ends),
        sink.valid.eq(valid[-1]),
    ]
    with m.If(moves):
        m.d.sync += valid.eq(Cat(source.valid, valid))
    return moves
