"""Puts the beats of a warp side by side again."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config


class Gather(wiring.Component):
    """Keeps a bit for each lane of a warp. `held` shows a beat's `values` a cycle after `write`.

    The `values` of a `uniform` instruction go to every beat.
    """

    write: Signal
    beat: Signal
    uniform: Signal
    values: Signal
    held: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "write": In(1),
                "beat": In(range(config.beats)),
                "uniform": In(1),
                "values": In(config.beat_lanes),
                "held": Out(config.lanes),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        kept = [
            Signal.like(self.values, name=f"beat_{beat}", reset_less=True)
            for beat in range(self._config.beats)
        ]
        for beat, values in enumerate(kept):
            with m.If(self.write & (self.uniform | (self.beat == beat))):
                m.d.sync += values.eq(self.values)
        m.d.comb += self.held.eq(Cat(kept))
        return m
