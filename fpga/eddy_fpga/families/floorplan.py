"""Where on the chip a block's RAMs and multipliers go."""

from typing import NamedTuple


class Region(NamedTuple):
    """Those of `block` are spread from `left` to `right`, over `rows` of RAMs or of multipliers.

    The placer then draws the block's logic to them. The numbers are those of nextpnr's grid.
    `block` may have a shell's wildcards. What one region has no room for is left to later ones.
    """

    block: str
    rows: tuple[int, ...]
    left: int
    right: int


class Site(NamedTuple):
    """A place for one `kind` of cell."""

    x: int
    y: int
    name: str
    kind: str
