"""From the lanes of a beat to those of its warp, and back. Beat 0 has the lowest lanes."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from eddy_arch import Config


def first_lane(config: Config, beat: Value) -> Value:
    return Cat(Const(0, exact_log2(config.beat_lanes)), beat)


def part(config: Config, of_warp: Value, beat: Value) -> Value:
    """A beat's share of something that has the same number of bits for each lane of a warp."""
    return of_warp.word_select(beat, len(of_warp) // config.beats)


def active(config: Config, mask: Value) -> Value:
    """The set of beats that have a lane of a warp's `mask`."""
    return Cat(mask.word_select(beat, config.beat_lanes).any() for beat in range(config.beats))


def in_warp(config: Config, ticket: data.View, lanes: Value) -> Value:
    """The lanes of the warp that some `lanes` of a ticket's beat stand for."""
    placed = lanes << first_lane(config, ticket.beat)
    return Mux(ticket.scalar, lanes[0].replicate(config.lanes), placed)[: config.lanes]


def each_lane(ticket: data.View, values: data.View) -> list[Value]:
    """The `values` of a ticket's beat. Those of a scalar are all lane 0's."""
    return [Mux(ticket.scalar, values[0], value) for value in values]


def halves(ticket: data.View, mask: Value) -> tuple[Value, Value]:
    """The lanes whose low words, and whose high words, are in the `mask` of a request of pairs."""
    words = Cat(Mux(ticket.second, 0, mask), Mux(ticket.second, mask, 0))
    return words[0::2], words[1::2]
