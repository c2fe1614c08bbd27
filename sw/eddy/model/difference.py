"""A disagreement between the RTL and the model, before it is put into words."""

from dataclasses import KW_ONLY, dataclass

from .history import Step
from .parts import Part
from .warp import Warp
from .writers import Read


@dataclass
class Difference(Exception):
    """`what` differs. `pc` is the instruction to blame, which `warp` executed."""

    what: str
    rtl: int | str | None = None
    model: int | str | None = None
    warp: Warp | None = None
    pc: int | None = None
    lane: int | None = None
    _: KW_ONLY
    part: Part | None = None
    """The hardware to blame, unless it is the instruction's unit."""
    step: Step | None = None
    """That execution of the instruction, unless it is the warp's last."""
    register: int | None = None
    """The one that the RTL wrote unasked, or read too early."""
    read: Read | None = None
    """What the instruction loaded."""
    offset: int | None = None
    """The byte of device memory that differs."""
