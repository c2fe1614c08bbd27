"""From the words of a lookup's passes to its four components."""

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_arch.textures import Encoding, Source, linear_of_srgb

from ...lib.words import extend, named, registered
from . import numbers, shapes
from .numbers import BLEND_CYCLES, ENCODE_CYCLES
from .shapes import encoding_is

LANES = 4
# The cycle in which each step begins.
DECODE = 1
ALONG_X, ALONG_Y, ALONG_Z, ALONG_LEVELS, ENCODE = range(2, 2 + 5 * BLEND_CYCLES, BLEND_CYCLES)
GATHER = ENCODE + ENCODE_CYCLES


class Filter(wiring.Component):
    """Takes a pass a cycle. The `answer` comes `GATHER` + 1 cycles after a lookup's last pass.

    Each lane blends one channel along x, then y, then between two slices, then between two levels.
    Two slices or levels are two passes, of which the second is blended with the first.
    """

    texels: stream.Interface
    answer: stream.Interface

    def __init__(self, config: Config) -> None:
        super().__init__(
            {
                "texels": In(stream.Signature(shapes.texels(config))),
                "answer": Out(stream.Signature(shapes.answer(config))),
            }
        )
        self._moves = Signal(name="moves")
        self._valid = Signal(GATHER + 1, name="valid")
        self._recipes = [self.texels.p.recipe]

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        moves, recipes, valid = self._moves, self._recipes, Signal(GATHER, name="in_flight")
        first_word = self.texels.p.words[0][0]
        for cycle in range(1, GATHER + 1):
            recipes.append(registered(m, recipes[-1], moves, f"recipe_{cycle}"))
            first_word = registered(m, first_word, moves)
        # The first of two slices or levels ends where it is kept for the second.
        kept = Signal.like(valid)
        m.d.comb += [
            kept[ALONG_Z].eq(_is_first_of_two(recipes[ALONG_Z].slice)),
            kept[ALONG_LEVELS].eq(_is_first_of_two(recipes[ALONG_LEVELS].level)),
            moves.eq(self.answer.ready | ~self.answer.valid),
            self.texels.ready.eq(moves),
            self._valid.eq(Cat(self.texels.valid, valid)),
        ]
        with m.If(moves):
            m.d.sync += valid.eq(self._valid & ~kept)

        words = registered(m, self.texels.p.words, moves, "words")
        floats = [self._lane(m, lane, words) for lane in range(LANES)]
        self._gather(m, floats, first_word)
        return m

    def _lane(self, m: Module, lane: int, words: data.View) -> Value:
        moves, recipes = self._moves, self._recipes

        def number(row: int, column: int) -> data.View:
            light = self._light(m, lane, self.texels.p.words[row][column], f"{row}{column}")
            decoded = numbers.decode(m, lane, recipes[DECODE].encoding, words[row][column], light)
            kept: data.View = registered(m, decoded, moves, "decoded")
            return kept

        weight = recipes[ALONG_X].x_weight
        upper, lower = (
            numbers.blend(m, lane, number(y, 0), number(y, 1), weight, moves) for y in (0, 1)
        )
        blended = numbers.blend(m, lane, upper, lower, recipes[ALONG_Y].y_weight, moves)
        for cycle, step in (ALONG_Z, "slice"), (ALONG_LEVELS, "level"):
            before = registered(m, blended, moves & self._valid[cycle], f"first_{step}")
            start = numbers.NUMBER(Mux(recipes[cycle][step].is_second, before, blended))
            blended = numbers.blend(m, lane, start, blended, recipes[cycle][step].weight, moves)
        return numbers.encode(m, lane, blended, recipes[ENCODE + 2].encoding, moves)

    def _light(self, m: Module, lane: int, word: Value, name: str) -> Value:
        """A cycle later: what a lane's byte stands for in sRGB, in 16 bits. Alpha is linear."""
        code = word.word_select(lane, 8)
        if lane == LANES - 1:
            alpha: Value = registered(m, code, self._moves).replicate(2)
            return alpha
        m.submodules[f"srgb_{lane}_{name}"] = rom = Memory(
            shape=16, depth=256, init=linear_of_srgb()
        )
        port = rom.read_port()
        m.d.comb += [port.addr.eq(code), port.en.eq(self._moves)]
        return Value.cast(port.data)

    def _gather(self, m: Module, floats: list[Value], first_word: Value) -> None:
        """Puts each word's channels in their places. Integers come from the first texel."""
        recipe, channels = (
            self._recipes[GATHER],
            Signal(data.ArrayLayout(32, LANES), reset_less=True),
        )
        is_integer = named(m, encoding_is(recipe.encoding, lambda x: x.is_integer))
        is_signed = named(m, encoding_is(recipe.encoding, lambda x: x.is_signed))
        with m.If(self._moves):
            m.d.sync += self.answer.valid.eq(self._valid[GATHER] & recipe.is_last_word)
        with m.If(self._moves & self._valid[GATHER]):
            with m.If(recipe.word == 0):
                m.d.sync += channels.eq(0)
            for bits in 8, 16, 32:
                with m.If(recipe.encoding.matches(*(x for x in Encoding if x.bits == bits))):
                    for number, channel in enumerate(channels):
                        word, lane = divmod(number, 32 // bits)
                        integer = extend(first_word.word_select(lane, bits), is_signed)
                        with m.If(recipe.word == word):
                            m.d.sync += channel.eq(Mux(is_integer, integer, floats[lane]))

        recipe = registered(m, recipe, self._moves, "answered")
        constants: dict[int, int] = {Source.ONE: 0x3F80_0000, Source.INTEGER_ONE: 1}
        values = Array([*channels, *(Const(constants.get(n, 0), 32) for n in range(LANES, 8))])
        m.d.comb += [
            self.answer.p.components.eq(Cat(values[source] for source in recipe.sources)),
            self.answer.p.lane.eq(recipe.lane),
        ]


def _is_first_of_two(step: data.View) -> Value:
    return step.weight.any() & ~step.is_second
