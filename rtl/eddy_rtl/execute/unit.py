"""The protocol of the units in the FPU's pipe."""

from collections.abc import Sequence
from enum import IntEnum
from typing import ClassVar

from amaranth import Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config

from ..ports import layouts


class ExecutionUnit(wiring.Component):
    """Answers each `request` with a `result`, in order, after any number of cycles.

    Both are one beat. A result has its request's `ticket` and `mask`, and `last` set. The result of
    a lane must depend only on the operands of that lane: one lane may work for all.
    """

    operations: ClassVar[tuple[type[IntEnum], ...]]
    """Instructions whose `op` is of one of these enums come here."""

    credits: ClassVar[int] = 2
    """Instructions that can be on their way here, or wait in the queue before `request`."""

    operand_bits: ClassVar[int] = 32
    """With 64 it can take doubles. `double.halves.Halves` sends one back, as two results."""

    sleeps: ClassVar[bool] = False
    """Whether nothing in it changes while it owes no result, so that its clock may be stopped."""

    woken_by: Sequence[Value] = ()
    """Inputs that keep its clock going all the same, for work that comes by another port."""

    request: stream.Interface
    result: stream.Interface
    launch_begins: Signal

    def __init__(self, config: Config, **more_ports: wiring.Member) -> None:
        self.config = config
        super().__init__(
            {
                "request": In(stream.Signature(layouts.arithmetic(config, self.operand_bits))),
                "result": Out(stream.Signature(layouts.result(config))),
                "launch_begins": In(1),
                **more_ports,
            }
        )

    @staticmethod
    def is_built(config: Config) -> bool:
        """Whether a GPU of this configuration has the unit."""
        return True
