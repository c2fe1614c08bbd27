"""The GPU with its faults and a monitor, as one simulator that stands in for the real one."""

import json
import shutil
import tempfile
from contextlib import chdir
from dataclasses import asdict
from functools import reduce
from operator import or_, xor
from pathlib import Path

from amaranth import Cat, ClockSignal, Const, Instance, Module, Mux, ResetSignal, Signal
from amaranth.lib import wiring

from eddy.base.cache import cached, digest, progress
from eddy.base.jobs import Bundle
from eddy.sim.design import Design, component_design
from eddy_arch.registers import Register
from eddy_rtl import Components, Gpu, verilog

from .faults import Fault, Planted
from .search import ASPECTS, Observation

_HERE = Path(__file__).parent
_MAKERS = ("faults.py", "monitor.v", "mutable.py", "naming.py", "reach.py", "sites.py")
_FAULTS = "faults.json"
_FOR_EVER = 2**62


def _fold(*values):
    """64 bits that change if any one bit of the values does. Reset hides them."""
    bits = Cat(values)
    words = [Cat(bits[at : at + 64], Const(0, 64))[:64] for at in range(0, len(bits), 64)]
    return Mux(ResetSignal(), 0, reduce(xor, (w.rotate_left(7 * n) for n, w in enumerate(words))))


def _offer(port, channel):
    """The payload of an AXI channel, where it has a meaning."""
    names = [name for name in port.signature.members if name.startswith(channel)]
    fields = {name.removeprefix(channel): getattr(port, name) for name in names}
    valid, _ = fields.pop("valid"), fields.pop("ready")
    if "strb" in fields:
        fields["data"] &= Cat(strobe.replicate(8) for strobe in fields["strb"])
    return Mux(valid, Cat(fields.values()), 0)


def _handshakes(port):
    for channel in ("aw", "w", "b", "ar", "r"):
        valid = getattr(port, f"{channel}valid")
        yield Cat(valid, valid & getattr(port, f"{channel}ready"))


class Monitored(wiring.Component):
    """The trace's payloads are left out of the sums: lockstep checks all that mean anything."""

    def __init__(self, planted):
        self._planted = planted
        super().__init__(planted.component.signature)
        for name in self.signature.members:
            setattr(self, name, getattr(planted.component, name))

    def elaborate(self, platform):
        m, memory, control = Module(), self.m_axi, self.s_axil
        m.submodules.gpu = self._planted.fragment
        is_counter, read = Signal(), _offer(control, "r")
        with m.If(control.arvalid & control.arready):
            m.d.sync += is_counter.eq(control.araddr >= Register.COUNTERS)
        requests = (_offer(memory, channel) for channel in ("aw", "w", "ar"))
        m.submodules.monitor = Instance(
            "mutation_monitor",
            p_FAULTS=len(self._planted.faults),
            i_clk=ClockSignal(),
            o_on=self._planted.on,
            i_excited=self._planted.excited,
            i_timing=_fold(*_handshakes(memory), *_handshakes(control), self.irq, self.trace_valid),
            i_values=_fold(*requests, _offer(control, "b"), Mux(is_counter, 0, read)),
            i_counters=_fold(Mux(is_counter, read, 0)),
        )
        return m


class Mutable:
    """A cache entry that is a `Design`, with a list of its faults."""

    def __init__(self, entry):
        self.entry, self.design = Path(entry), Design(Path(entry))
        self.lines, faults = json.loads((self.entry / _FAULTS).read_bytes())
        self.faults = [Fault(**each) for each in faults]

    @classmethod
    def of(cls, config, extensions, seed, count):
        """A user's own parts may depend on any file, so with those it is planted every time."""

        def plant():
            components = extensions.components or Components()
            gpu = Gpu(config, isa=extensions.isa, components=components, trace=True)
            with progress("Planting the faults"), verilog.without_garbage_collection():
                planted = Planted(gpu, seed, count)
                design = component_design(Monitored(planted), verilog.GPU_TOP)
                return design, json.dumps([planted.lines, [*map(asdict, planted.faults)]])

        makers = Bundle.of([_HERE / name for name in _MAKERS], ["eddy_arch", "eddy_rtl"]).key
        if extensions or ".py:" in config.scheduler:
            design, faults = plant()
            key = digest(makers, design.identity, faults)
            return cls(cached("mutants", key, lambda entry: _store(entry, design, faults)))
        key = digest(makers, repr(config), str(seed), str(count))
        return cls(cached("mutants", key, lambda entry: _store(entry, *plant())))


def _store(entry, design, faults):
    monitor = (_HERE / "monitor.v").read_text(encoding="utf-8")
    facts = json.loads(design.verilog.with_suffix(".json").read_bytes())
    copy = Path(shutil.copy(design.verilog, entry))
    with copy.open("a", encoding="utf-8") as file:
        file.write(monitor)
    facts["identity"] = digest(design.identity, monitor)
    copy.with_suffix(".json").write_text(json.dumps(facts), encoding="utf-8")
    (entry / _FAULTS).write_text(faults, encoding="utf-8")


def observe(check, numbers, limit):
    """Calls `check`, which gives its failure or None, with these faults on in every device."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("mutant.txt").write_text(f"{sum(1 << n for n in numbers):x} {limit or _FOR_EVER}\n")
        (log := Path("ports.txt")).touch()
        failure = check()
        devices = [[int(n, 16) for n in line.split()] for line in log.read_text().splitlines()]
    cycles, excited, *sums = zip(*devices, strict=True) if devices else [(0,)] * (2 + len(ASPECTS))
    if limit and max(cycles) >= limit:
        failure = f"it had not ended after {limit} cycles"
    ever = reduce(or_, excited)
    return Observation(
        failure,
        max(cycles),
        frozenset(n for n in range(ever.bit_length()) if ever >> n & 1),
        dict(zip(ASPECTS, sums, strict=True)),
    )
