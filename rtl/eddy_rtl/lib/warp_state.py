"""Two ways to keep a value for each warp."""

from typing import Any

from amaranth import Elaboratable, Module, Mux, Shape, Signal, Value
from amaranth.build import Platform
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib.memory import Memory

from . import sets


class WarpTable(Elaboratable):
    """A value for each warp, in RAM. Reads take no cycle, and see a write from the next one.

    Each call of `read` or `write` adds a port. Every writer gets a RAM of its own, and the table
    remembers who wrote each warp last. Two must not write the same warp in one cycle.
    """

    def __init__(self, shape: ShapeLike, warps: int) -> None:
        self._shape, self._warps = shape, warps
        self._reads: list[tuple[Value, Signal]] = []
        self._writes: list[tuple[Value, ValueLike, ValueLike]] = []
        self._clears: list[Value] = []

    def read(self, warp: Value) -> Any:
        value = Signal(self._shape)
        self._reads.append((warp, value))
        return value

    def write(self, warp: Value, value: ValueLike, when: ValueLike) -> None:
        self._writes.append((warp, value, when))

    def clear(self, warps: Value) -> None:
        """Has a set of `warps` read as zero until they are next written. A reset clears all."""
        self._clears.append(warps)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        width = Shape.cast(self._shape).width
        if width == 0:
            return m
        written = [sets.only(warp, self._warps, when) for warp, _, when in self._writes]

        for writer, (warp, value, when) in enumerate(self._writes):
            m.submodules[f"ram_{writer}"] = ram = Memory(shape=width, depth=self._warps, init=[])
            port = ram.write_port()
            m.d.comb += [port.addr.eq(warp), port.data.eq(value), port.en.eq(when)]

            newest = Signal(self._warps, name=f"newest_{writer}")
            is_tracked = writer or self._clears  # Else it is the newest if no other is.
            if is_tracked:
                last = newest & ~sets.union(written) | written[writer]
                m.d.sync += newest.eq(last & ~sets.union(self._clears) if self._clears else last)
            for wanted, result in self._reads:
                port = ram.read_port(domain="comb")
                m.d.comb += port.addr.eq(wanted)
                with m.If(sets.has(newest, wanted) if is_tracked else 1):
                    m.d.comb += Value.cast(result).eq(port.data)

        return m


class WarpLabels(Elaboratable):
    """A small number for each warp, stored as a set of warps for each of its bits.

    That makes it cheap to find every warp that has a given label.
    """

    def __init__(self, bits: int, warps: int) -> None:
        self.warp = Signal(range(warps))
        self.label = Signal(bits)
        self.write = Signal()
        self._warps = warps
        self._planes = [Signal(warps, name=f"plane_{bit}") for bit in range(bits)]

    def of(self, warp: Value) -> Value:
        return sets.union(sets.has(plane, warp) << bit for bit, plane in enumerate(self._planes))

    def among(self, warps: Value, label: Value) -> Value:
        """Those of `warps` that have `label`."""
        for plane, bit in zip(self._planes, label, strict=True):
            warps &= Mux(bit, plane, ~plane)
        return warps

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        written = sets.only(self.warp, self._warps, self.write)
        for plane, bit in zip(self._planes, self.label, strict=True):
            m.d.sync += plane.eq(plane & ~written | sets.when(bit, written))
        return m
