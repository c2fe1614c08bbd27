"""Eddy in a LiteX SoC. It needs the extra `litex`. See docs/integration.md.

core          the GPU as a LiteX module, with its bridges to the SoC's bus
placement     `add_eddy`: its place in the SoC's address map, and its interrupt
eddy_litex.h  the C driver's way to the GPU, and the care of the CPU's data cache
"""

from importlib.util import find_spec
from pathlib import Path

from eddy.base.errors import ToolError
from eddy.base.text import read_text

from .. import sources

if find_spec("litex") is None:
    raise ToolError("LiteX is missing: install Eddy with its extra, as in pip install '.[litex]'")

from .core import EddyCore
from .placement import add_eddy

__all__ = ["EddyCore", "add_eddy", "write_driver"]


def write_driver(folder: Path | str) -> None:
    """The C driver and eddy_litex.h. It refuses to replace a file that has been edited."""
    header = Path(__file__).with_name("eddy_litex.h")
    sources.write_driver(Path(folder), {header.name: read_text(header).encode()})
