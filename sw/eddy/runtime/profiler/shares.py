"""How the cores' cycles divide between work and losses, from the counters alone.

A warp of several beats keeps a pipe busy for several cycles, in which nothing need issue. The
counters call such a cycle a stall, but it is work. And since the pipes work side by side, a warp
may wait for memory while the ALU does all that it can: nothing is lost then either.
"""

from collections.abc import Mapping

from eddy_arch.counters import STALLS

PIPES = {"ALU": "alu_beats", "FPU": "fpu_beats", "load-store unit": "load_store_beats"}
ISSUE = "issue"


class Shares:
    """Each is a fraction of the cycles of all the cores."""

    def __init__(self, counters: Mapping[str, int]) -> None:
        stalls = {each.name.removeprefix("stall_"): counters[each.name] for each in STALLS}
        cycles = max(counters["instructions"] + sum(stalls.values()), 1)

        self.issue = counters["instructions"] / cycles
        self.pipes = {name: counters[counter] / cycles for name, counter in PIPES.items()}
        """In how many each pipe took a beat."""
        self.busiest, self.busy = max(
            [(ISSUE, self.issue), *self.pipes.items()], key=lambda each: each[1]
        )
        """`ISSUE` or a pipe, and its share. With warps of one beat, it is always the first."""

        later_beats = max(counters["load_store_beats"] - counters["memory_instructions"], 0)
        stalls |= {"alu": 0, "fpu": 0, "load_store": max(stalls["load_store"] - later_beats, 0)}
        scale = min((1 - self.busy) / max(sum(stalls.values()), 1), 1 / cycles)
        self.losses = {name: count * scale for name, count in stalls.items()}
        """By the stall's name. Together they are at most the time that the busiest part is idle."""
        self.work = 1 - sum(self.losses.values())
