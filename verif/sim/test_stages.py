"""The stages that a core shows in each cycle agree with its counters and its trace."""

from collections import defaultdict, deque

import numpy as np
import pytest

import eddy
from eddy.sim.native import NativeTransport
from eddy_arch import Config, trace
from verif.tiers import GPUS

SOURCE = """
__global__ void mixed(float* x) {
    __shared__ float tile[64];
    int t = threadIdx.x;
    tile[t] = t % 3 ? x[t * 9] / 3 : x[t] * x[t + 1];
    __syncthreads();
    x[blockIdx.x * 16 + t] = tile[15 - t];
}"""


class Keeping(NativeTransport):
    def __init__(self, config):
        super().__init__(config, trace=True)
        self.keep_stages()
        self.rows = []

    def take_trace(self):
        self.rows += (rows := super().take_trace()).tolist()
        return rows


def each_cycle(config, rows):
    """The fields of each cycle, from the launch's first."""
    cycles = []
    for cycle, _, *words in rows.tolist():
        bits, fields = sum(word << 32 * n for n, word in enumerate(words)), {}
        for name, width in trace.stages(config).items():
            bits, fields[name] = divmod(bits, 1 << width)
        cycles += [*cycles[-1:] * (cycle - len(cycles)), fields]
    return cycles


@pytest.fixture(scope="module", params=GPUS, ids=["one beat", "four beats"])
def launch(request):
    config = Config.preset("tiny", **request.param)
    with eddy.Device(rtl := Keeping(config), config, check=True) as device:
        run = device.compile(SOURCE).get_function("mixed")(3, 16, (device.zeros(256, np.float32),))
        counters = run.counters
        return config, counters, rtl.rows, each_cycle(config, rtl.take_stages())


def test_the_events_add_up_to_the_counters(launch):
    _, counters, _, cycles = launch
    totals = dict.fromkeys(trace.EVENTS, 0)
    for fields in filter(lambda fields: fields["running"], cycles):
        happened = [name for name in trace.EVENTS if fields[name]]
        stalls = [name for name in happened if name.startswith("stall_")]
        for name in set(happened) - set(stalls if fields["issue"] else stalls[1:]):
            totals[name] += 1
    assert totals == {name: counters[name] for name in totals}
    assert totals["stall_memory"] and totals["shared_accesses"] and totals["fpu_beats"]


def test_each_instruction_passes_the_stages_in_order(launch):
    config, _, rows, cycles = launch

    def visits(stage, delay):
        return [(n + delay, each[stage] - 1) for n, each in enumerate(cycles) if each[stage]]

    channel = trace.CHANNELS.index(trace.ISSUE)
    warp = trace.HEADER_WORDS + trace.ISSUE.fields.index("warp")
    executed = [(row[0], row[warp]) for row in rows if row[2] == channel]
    assert visits("issue", 2 + config.read_delay) == executed
    assert visits("decode", 1) == visits("scoreboard", 0)
    assert sorted(w for _, w in visits("decode", 0)) == sorted(w for _, w in executed)


def test_no_instruction_issues_while_a_tag_that_it_needs_is_busy(launch):
    queues, busy, waits = defaultdict(deque), defaultdict(int), 0
    for fields in launch[3]:
        assert fields["queued"] == sum(1 << warp - 1 for warp in queues if queues[warp])
        waits += sum(bool(queue[0][0] & busy[warp]) for warp, queue in queues.items() if queue)
        if warp := fields["issue"]:
            needed, own = queues[warp].popleft()
            assert not needed & busy[warp]
            busy[warp] |= own
        if warp := fields["scoreboard"]:
            queues[warp].append((fields["needed_tags"], fields["own_tag"]))
        for pipe in trace.PIPES:
            busy[fields[f"{pipe}_release"]] &= ~(1 << fields[f"{pipe}_release_tag"])
    assert waits and not any(busy.values())


def test_nothing_is_kept_unless_it_is_asked_for():
    config = Config.preset("tiny")
    with eddy.Device(rtl := NativeTransport(config), config) as device:
        mixed = device.compile(SOURCE).get_function("mixed")
        assert mixed(1, 16, (device.zeros(256, np.float32),)).cycles
        assert not len(rtl.take_stages())
