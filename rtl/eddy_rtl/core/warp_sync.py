"""`sync.warp`: whom each lane waits for, and whose wait is over."""

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..lib import sets
from ..lib.warp_state import WarpTable
from ..ports import payloads
from ..ports.layouts import pulses


class WarpSync(wiring.Component):
    """Keeps the members that each lane named. `met` follows the other inputs in the same cycle.

    A lane has met its members when each of them that is live is `waiting` too, and has named it.
    """

    members: stream.Interface
    warp: Signal
    live: Signal
    waiting: Signal
    met: Signal

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "members": In(pulses(payloads.lane_operands(config))),
                "warp": In(range(config.warps)),
                "live": In(config.lanes),
                "waiting": In(config.lanes),  # The lanes that are at a `sync.warp`.
                "met": Out(config.lanes),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        config, given, named = self._config, self.members.p, []
        for lane, is_given in enumerate(given.lanes):
            m.submodules[f"lane_{lane}"] = table = WarpTable(config.lanes, config.warps)
            value = given.values[lane % config.beat_lanes]
            table.write(given.warp, value, self.members.valid & is_given)
            named.append(table.read(self.warp))

        met = []
        for lane, members in enumerate(named):
            wait_for_it = self.waiting & Cat(others[lane] for others in named) | 1 << lane
            met.append(~(members & self.live & ~wait_for_it).any())
        m.d.comb += self.met.eq(sets.when(self.waiting.any(), self.waiting & Cat(met)))
        return m
