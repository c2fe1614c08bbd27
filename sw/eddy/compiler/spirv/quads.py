"""Brings a quad's four lanes together before a derivative, which is a shuffle that does not wait.

The order of the blocks alone nearly does: lanes that are ahead stand still until the rest arrive.
But a forced turn lets them run on. So wherever a branch may have come first, the lanes wait with
`join`, as `spirv/quads.h` explains. A shader whose derivatives precede its branches pays nothing.
"""

import re

from .code import END, Code, Line
from .errors import at_most

MAX_NESTING = 200
"""Of constructs around a derivative. Each takes two of a lane's levels."""

_CALL = re.compile(r"(\w+)(?:<[\w ]+>)?\(")
_NEVER_BRANCH = {
    *("at", "constant", "bound", "to_read", "smooth", "linear", "flat", "coordinate", "as_float"),
    *("as_bits", "int", "unsigned", "min", "max", "fmaf", "fminf", "fmaxf", "fabsf", "clamped"),
    *("sqrtf", "rsqrtf", "derivative_x", "derivative_y", "point_coordinate"),
}


class Region:
    """A construct: a selection, a loop, a loop's body, a call, or with no `parent` the shader."""

    def __init__(self, parent: "Region | None" = None, is_loop: bool = False) -> None:
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_in_loop: bool = is_loop or bool(parent and parent.is_in_loop)
        self.waits = False  # Lanes meet somewhere in it. That is known only at the end.


class Quads:
    def __init__(self, code: Code) -> None:
        self._code = code
        self.region = self._whole = Region()
        self._quad = code.declare("Quad")
        self._say(self._whole, "begin()")
        self._together_at = len(code.lines)
        self._derivatives = 0
        self._first_lingering: int | None = None

    def _say(self, region: Region, call: str) -> None:
        self._code.do(lambda _: f"{self._quad}.{call};" if region.waits else "")

    def enter(self, is_loop: bool = False) -> Region:
        if is_loop and (first := self._first_lingering) is not None:
            # A loop need not end for values that the shader meant to discard.
            leave = f"if (stage.discarded) goto {END};"
            self._code.do(lambda _: leave if self._derivatives > first else "")
        self.region = Region(self.region, is_loop)
        self._say(self.region, f"enter({self.region.depth})")
        return self.region

    def leave(self, region: Region) -> None:
        self._say(region, f"leave({region.depth})")
        self.region = region.parent or region

    def finish(self) -> None:
        self.leave(self._whole)

    def meet(self) -> None:
        """Before a derivative."""
        self._derivatives += 1
        if any(map(_may_branch, self._code.lines[self._together_at :])):
            at_most(self.region.depth, MAX_NESTING, "constructs around a derivative")
            region: Region | None = self.region
            while region and not region.waits:
                region.waits, region = True, region.parent
            self._say(self.region, f"meet({self.region.depth})")
        self._together_at = len(self._code.lines)

    def discard_if(self, condition: str, label: str) -> None:
        """If a derivative follows, the lane lingers as a helper. Otherwise it goes to `label`."""
        before, jump = self._derivatives, f"if ({condition}) goto {label};"
        if self.region.is_in_loop:
            return self._code.do(jump)
        if self._first_lingering is None:
            self._first_lingering = before
        linger = f"if (all_active(stage.discarded |= {condition})) goto {END};"
        return self._code.do(lambda _: linger if self._derivatives > before else jump)


def _may_branch(line: Line) -> bool:
    if line.is_label or not isinstance(line.text, str):
        return True
    return (
        "?" in line.text or "if (" in line.text or not _NEVER_BRANCH >= {*_CALL.findall(line.text)}
    )
