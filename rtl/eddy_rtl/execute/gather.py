"""Puts the beats of a warp side by side again."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.hdl import ShapeLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..ports.layouts import per_lane, per_thread


class Gather(wiring.Component):
    """Keeps a value for each lane of a warp. `held` shows a beat's `values` a cycle after `write`.

    The `values` of a `uniform` instruction go to every beat.
    """

    write: Signal
    beat: Signal
    uniform: Signal
    values: data.View
    held: data.View

    def __init__(self, config: Config, shape: ShapeLike) -> None:
        self._config = config
        super().__init__(
            {
                "write": In(1),
                "beat": In(range(config.beats)),
                "uniform": In(1),
                "values": In(per_lane(config, shape)),
                "held": Out(per_thread(config, shape)),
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
