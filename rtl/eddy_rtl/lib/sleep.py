"""Marks a large block that is idle for long, so that its clock may be stopped."""

from amaranth import Module, Signal, Value


def may_sleep(m: Module, submodule: str, awake: Value) -> None:
    """Promises that no clock edge matters to a submodule in a cycle when `awake` is low.

    The hardware is the same with or without this. It only gets a signal `SUBMODULE__awake`, which a
    chip could give to a clock gate. Eddy's simulator does that: see `eddy.sim.clock_gates`.
    """
    m.d.comb += Signal(name=f"{submodule}__awake").eq(awake)
