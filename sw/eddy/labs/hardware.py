"""For labs in Amaranth: a student's block alone, and then in a GPU.

A block alone runs in Amaranth's own simulator, which needs no build. So a GPU is built only around
hardware that already works.
"""

import gc
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

from amaranth import ClockDomain, Module, Value
from amaranth.back import rtlil
from amaranth.hdl import DriverConflict, UnusedElaboratable
from amaranth.lib import wiring
from amaranth.sim import Simulator, SimulatorContext

import eddy_rtl
from eddy.base.toolchain import toolchain
from eddy.runtime import Device
from eddy_arch import Config
from eddy_rtl.lib import internals

from .attempt import Attempt, Failed

VERILATOR = {"The hardware labs": toolchain}
"""For `Lab.prepare`. The GPU itself cannot be built before its student has written a part."""
BLOCK_SECONDS = 20
"""For `Step.cpu_seconds`, where the step simulates a block alone."""

Ports = Mapping[str, wiring.Member]
_LOOP_ADVICE = "A register, assigned with `m.d.sync`, breaks a loop."


def small_gpu(**fields: Any) -> Config:
    """Has no more than a lab needs, since every edit of the hardware builds it again."""
    return Config.preset("tiny", **{"lanes": 2, "fpu": False, "matrix_dim": 0} | fields)


def open_gpu(attempt: Attempt, config: Config, **options: Any) -> Device:
    """The RTL in lockstep with the model. One device serves all the steps of a check."""
    if config not in attempt.kept:
        device = Device("rtl", config, check=True, **options)
        attempt.kept[config] = attempt.cleanup.enter_context(device)
    kept: Device = attempt.kept[config]
    return kept


def student_class(
    attempt: Attempt,
    reference: str,
    ports: Ports,
    *arguments: object,
    clocked: bool = True,
    may_borrow: bool = False,
) -> Any:
    """The class that `"file.py:Class"` names, once an instance has proved to be sound hardware."""
    _silence_unused_blocks(attempt)
    file, _, name = reference.partition(":")
    kind = getattr(attempt.load(file), name, None)
    if not (isinstance(kind, type) and issubclass(kind, wiring.Component)):
        raise Failed(f"{file} must have a class {name}(wiring.Component), as the starter's has.")
    with _calls_into_rtl() as borrowed:
        block = kind(*arguments)
        for port, member in ports.items():
            if port not in block.signature.members or block.signature.members[port] != member:
                raise Failed(f"{name} must keep the starter's port `{port}`: {member!r}.")
        check_netlist(attempt, block, clocked=clocked)
    if borrowed and not may_borrow:
        raise Failed(
            f"{name} is built with Eddy's own {borrowed[0]}. Write it in {file}, in plain Amaranth."
        )
    return kind


def _silence_unused_blocks(attempt: Attempt) -> None:
    """Amaranth warns when it frees a block that was only looked at, or that an error cut short."""
    if UnusedElaboratable not in attempt.kept:
        attempt.kept[UnusedElaboratable] = True
        attempt.cleanup.enter_context(
            warnings.catch_warnings(action="ignore", category=UnusedElaboratable)
        )
        attempt.cleanup.callback(gc.collect)


def check_netlist(
    attempt: Attempt, block: wiring.Component, clocked: bool = True, advice: str = _LOOP_ADVICE
) -> None:
    """Refuses what would hang a simulator, or be silently dead in it. `advice` is for a loop."""
    name = type(block).__name__

    def only_sync(domain: str) -> ClockDomain:
        if domain != "sync" or not clocked:
            allowed = "`m.d.comb` and `m.d.sync`" if clocked else "`m.d.comb`: it has no clock"
            raise Failed(f"{name} uses `m.d.{domain}`, but may use only {allowed}.")
        return ClockDomain(domain)

    try:
        rtlil.convert(block, missing_domain=only_sync)
    except TypeError as error:
        if not str(error).startswith("Object None is not"):
            raise
        raise Failed("`elaborate` must return its Module: end it with `return m`.") from None
    except internals.CombinationalCycle as error:
        steps = re.findall(r"(?m)^  (.*):(\d+): (?!signal)", str(error))
        theirs = sorted({(file, int(n)) for file, n in steps if str(attempt.folder) in file})
        lines = [
            f"{file}:{n}: {attempt.text(file).splitlines()[n - 1].strip()}" for file, n in theirs
        ]
        opening = "There is a combinational loop: a signal depends on itself within one cycle."
        raise Failed("\n".join([opening, *lines[:6], advice if clocked else ""])) from None
    except DriverConflict as error:
        raise Failed(
            f"A signal may have one driver, and an input has one already:\n{error}"
        ) from None


@contextmanager
def _calls_into_rtl() -> Iterator[list[str]]:
    """The functions of Eddy's RTL that run meanwhile, whether inherited, wrapped or called.

    `eddy_rtl.count` and the naming of signals are left out: they are the answer to no lab.
    """
    called: list[str] = []
    allowed = eddy_rtl.count.__module__, internals.__name__

    def watch(frame: FrameType, event: str, argument: object) -> None:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("eddy_rtl.") and module not in allowed:
            called.append(f"{module}.{frame.f_code.co_qualname}")

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield called
    finally:
        sys.setprofile(before)


def simulate(
    block: wiring.Component, cycles: Iterable[Mapping[str, Any]], watched: Sequence[str]
) -> list[dict[str, Any]]:
    """Gives the block each cycle's inputs, and reads the `watched` ports before the clock's edge.

    An input that a cycle leaves out is 0. An array of ports takes a sequence and gives a list.
    A struct takes its bits.
    """
    seen: list[dict[str, Any]] = []
    members = block.signature.members
    inputs = {name: getattr(block, name) for name in members if members[name].flow == wiring.In}

    def read(context: SimulatorContext, port: Any) -> Any:
        return [context.get(each) for each in port] if isinstance(port, list) else context.get(port)

    async def bench(context: SimulatorContext) -> None:
        for given in cycles:
            for name, port in inputs.items():
                if isinstance(port, list):
                    for index, each in enumerate(port):
                        context.set(each, int(given[name][index]) if name in given else 0)
                else:
                    context.set(Value.cast(port), int(given.get(name, 0)))
            seen.append({name: read(context, getattr(block, name)) for name in watched})
            await context.tick()

    top = Module()
    top.domains.sync = ClockDomain()
    top.submodules.block = block
    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


def latency_of(block: wiring.Component, allowed: range) -> int:
    """The cycles that a student's pipeline says that it takes."""
    latency = getattr(block, "latency", None)
    if type(latency) is not int or latency not in allowed:
        raise Failed(
            f"{type(block).__name__}'s `latency` must be {allowed[0]} to {allowed[-1]} cycles, "
            f"not {latency!r}."
        )
    return latency
