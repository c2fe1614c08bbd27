"""The host's side of an FPGA board. `eddy_fpga` is the board's.

frames     messages to bytes on the line, and back
link       a session: each request is sent until it is answered
transport  the transport behind `Device("serial:PORT")`
screen     shows an array on the board's video out
loader     has openFPGALoader load a bitstream
"""

from .screen import late_lines, show

__all__ = ["late_lines", "show"]
