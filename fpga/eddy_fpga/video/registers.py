"""The registers of video out, which the host reaches over the link."""

from enum import IntEnum

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from eddy_arch.registers import ADDRESS_BITS
from eddy_rtl.ports import axi
from eddy_rtl.system.axi_lite import AxiLiteSubordinate

from .mode import PICTURE

BASE = 1 << ADDRESS_BITS
"""On the link, they follow the GPU's. A board with no video has the GPU's here again."""
MAGIC = 0x31495644  # "DVI1"


class Register(IntEnum):
    MAGIC = 0x00
    ROW_PIXELS = 0x04  # The most pixels that memory is sure to give in the time of a line.
    LATE_LINES = 0x08  # Lines that were black because their row came late. It stops at 65,535.
    FLIP = 0x0C  # A write asks for the next picture. It reads 1 until that has replaced the last.

    # The fields of the next `PICTURE`, which cannot be read. A write withdraws a waiting FLIP.
    OFFSET = 0x20
    PITCH = 0x24
    WIDTH = 0x28
    HEIGHT = 0x2C
    SCALE = 0x30
    LEFT = 0x34
    TOP = 0x38


class Registers(wiring.Component):
    """`picture` changes only at `frame_ends`, and then all at once, so no frame is torn."""

    bus: wiring.PureInterface
    picture: data.View
    frame_ends: Signal
    late_line: Signal

    def __init__(self, row_pixels: int) -> None:
        self._row_pixels = row_pixels
        super().__init__(
            {
                "bus": In(axi.axi4_lite(ADDRESS_BITS)),
                "picture": Out(PICTURE),
                "frame_ends": In(1),
                "late_line": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.axi_lite = subordinate = AxiLiteSubordinate()
        connect(m, flipped(self.bus), subordinate.bus)
        port = subordinate.registers
        upcoming, flips, late_lines = Signal(PICTURE), Signal(), Signal(16)

        with m.If(self.frame_ends & flips):
            m.d.sync += [self.picture.eq(upcoming), flips.eq(0)]
        # After a reset in the middle of a frame, the scan misses the rows of the old picture.
        with m.If(self.late_line & self.picture.height.any() & ~late_lines.all()):
            m.d.sync += late_lines.eq(late_lines + 1)

        with m.If(port.write), m.Switch(port.write_address):
            with m.Case(Register.FLIP):
                m.d.sync += flips.eq(1)
            for name in PICTURE.members:
                with m.Case(Register[name.upper()]):
                    m.d.sync += [upcoming[name].eq(port.write_data), flips.eq(0)]

        readable = {
            Register.MAGIC: MAGIC,
            Register.ROW_PIXELS: self._row_pixels,
            Register.LATE_LINES: late_lines,
            Register.FLIP: flips,
        }
        with m.Switch(port.read_address):
            for register, value in readable.items():
                with m.Case(register):
                    m.d.comb += port.read_data.eq(value)
        return m


def share_bus(
    m: Module, link: wiring.PureInterface, gpu: wiring.PureInterface, video: wiring.PureInterface
) -> None:
    """Gives each access of the `link` to the one whose address it has.

    The link makes one at a time, and holds both addresses until the answer has come.
    """
    for bus, is_chosen in ((gpu, link.araddr < BASE), (video, link.araddr >= BASE)):
        for name, member in link.signature.members.items():
            ours, theirs = getattr(link, name), getattr(bus, name)
            if member.flow is Out:
                m.d.comb += theirs.eq(ours & is_chosen if name.endswith("valid") else ours)
            else:
                with m.If(is_chosen):
                    m.d.comb += ours.eq(theirs)
