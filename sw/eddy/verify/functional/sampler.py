"""Finds the bins of `plan` in the trace of a launch that lockstep has accepted."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy.model.decode import Decoded, Decoder
from eddy.model.lanes import lanes_of
from eddy.transport import TracedTransport
from eddy_arch import trace
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.matrix import Slot
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.operations import MatrixOp, MemoryOp, RasterOp, Unit
from eddy_arch.raster import COVERED

from ..stimulus.case import Case
from .plan import CLASSES, PIXELS, SAME_CYCLE, SHARED_SAMPLER, WORDS


class Recorder:
    """A transport that keeps a copy of its trace."""

    def __init__(self, rtl: TracedTransport) -> None:
        self._rtl = rtl
        self.chunks: list[NDArray[np.uint32]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rtl, name)

    def take_trace(self) -> NDArray[np.uint32]:
        rows = self._rtl.take_trace()
        if len(rows):
            self.chunks.append(rows)
        return rows


class Sampler:
    """`words` are the program of `case`, and `rows` its trace."""

    def __init__(self, case: Case, words: Sequence[int], rows: NDArray[np.uint32]) -> None:
        self._config, self._rows = case.config, rows
        decoder = Decoder(case.config, case.isa)
        self._issues = self._select("issue", "core", "warp", "pc", "mask", "turn", "serial")
        code = {MEMORY_BASE + case.origin + 4 * at: word for at, word in enumerate(words)}
        self._at = {
            pc: decoded
            for pc in {issue[2] for issue in self._issues}
            if pc in code and (decoded := decoder.decode(code[pc]))
        }

    def bins(self) -> set[str]:
        points = [self.instruction, self.mask, self.turn, self.hazard, self.access, self.warps]
        points += [self.beats, self.write, self.special, self.texture, self.raster]
        points += [self.matrix] if self._config.matrix_dim else []
        return {f"{point.__name__}: {name}" for point in points for name in point()}

    def _select(self, name: str, *fields: str) -> list[tuple[int, ...]]:
        channels = trace.channels(self._config)
        ports = [index for index, each in enumerate(channels) if each.name == name]
        columns = ("cycle", "core", "channel", *channels[ports[0]].fields)
        for field in channels[ports[0]].lane_fields:
            columns += tuple(self._each_lane(field))
        chosen = self._rows[np.isin(self._rows[:, 2], ports)]
        return list(map(tuple, chosen[:, [columns.index(each) for each in fields]].tolist()))

    def _each_lane(self, field: str) -> list[str]:
        return [f"{field}{lane}" for lane in range(self._config.beat_lanes)]

    def _active(self, mask: int, words: Sequence[int]) -> list[int]:
        """Those of a record's `words` that belong to the lanes of `mask`."""
        return [words[lane % len(words)] for lane in lanes_of(mask)]

    def instruction(self) -> Iterator[str]:
        return (decoded.instruction.name for decoded in self._at.values())

    def mask(self) -> Iterator[str]:
        widths = {1: "one lane"} | {self._config.lanes: "all lanes"}
        for pc, mask in set(self._select("issue", "pc", "mask")):
            if pc in self._at:
                yield f"{self._at[pc].unit.name}, {widths.get(mask.bit_count(), 'some lanes')}"

    def _active_beats(self, mask: int) -> list[int]:
        width = self._config.beat_lanes
        return [beat for beat in range(self._config.beats) if mask >> beat * width & 2**width - 1]

    def beats(self) -> Iterator[str]:
        for pc, mask in set(self._select("issue", "pc", "mask")):
            active, unit = self._active_beats(mask), pc in self._at and self._at[pc].unit.name
            shapes = {
                "in one beat": len(active) == 1,
                "in every beat": len(active) == self._config.beats,
                "with an empty beat between": active[-1] - active[0] >= len(active),
            }
            yield from (f"{unit}, {shape}" for shape, holds in shapes.items() if unit and holds)

    def write(self) -> Iterator[str]:
        """Only a write to the scalar registers has lanes of more than one beat."""
        writes = self._select("write", "cycle", "core", "warp", "register", "mask")
        if len({each[:2] for each in writes}) < len(writes):
            yield "two pipes in one cycle"
        whole = {mask for *_, mask in writes if len(self._active_beats(mask)) > 1}
        for mask in {mask for *_, register, mask in writes if register >= 2 * FLOAT_BASE}:
            yield "a scalar double" if mask in whole else "a double"
        scalars: set[tuple[int, ...]] = set()
        for _, *register, mask in writes if whole else ():
            if mask in whole:
                scalars.add(tuple(register))
            elif tuple(register) in scalars:
                scalars.remove(tuple(register))
                if mask.bit_count() < self._config.beat_lanes or mask >> self._config.beat_lanes:
                    yield "some lanes of a scalar"
        if whole:
            yield "a scalar"

    def turn(self) -> Iterator[str]:
        pairs = set(self._select("issue", "pc", "turn"))
        return (self._at[pc].unit.name for pc, turn in pairs if turn and pc in self._at)

    def hazard(self) -> Iterator[str]:
        by_warp = sorted(self._issues, key=lambda issue: issue[:2])
        neighbours = {(a[2], b[2]) for a, b in pairwise(by_warp) if a[:2] == b[:2] and a[3] & b[3]}
        for first, second in (map(self._at.get, pcs) for pcs in neighbours):
            if first and second and first.rd:
                if first.rd in second.sources:
                    yield f"{first.unit.name}, read"
                if first.rd == second.rd:
                    yield f"{first.unit.name}, overwritten"

    def access(self) -> Iterator[str]:
        """A core's accesses take effect in the order of their instructions."""
        parts = self._select(
            "access", "core", "mask", "failed", "lows", "highs", *self._each_lane("offset")
        )
        for core in range(self._config.cores):
            own = iter(part[1:] for part in parts if part[0] == core)
            for issuer, _, pc, mask, *_ in self._issues:
                decoded = self._at.get(pc)
                if issuer != core or not decoded or decoded.unit is not Unit.LOAD_STORE:
                    continue
                kind = "store" if decoded.rd is None else "load"
                kind, left = "atomic" if decoded.op.is_atomic else kind, mask
                other = mask if decoded.instruction.doubles else 0  # The lanes' high words.
                while left | other and (part := next(own, None)):
                    lanes, failed, lows, highs, *offsets = part
                    left, other = left & ~(lows if highs else lanes), other & ~highs
                    if lows or highs:
                        yield f"64 bits, {'in one piece' if lows == highs else 'the words apart'}"
                    yield f"{kind}, {'whole' if lanes == mask else 'in parts'}"
                    if kind == "atomic" and lanes.bit_count() > 1:
                        differ = len(set(self._active(lanes, offsets))) > 1
                        yield f"atomic, lanes on {WORDS[differ]}"
                    if decoded.op is MemoryOp.SC:
                        yield "sc.w fails" if failed & lanes else "sc.w succeeds"

    def special(self) -> Iterator[str]:
        return self._classes(Unit.SFU)

    def texture(self) -> Iterator[str]:
        return self._classes(Unit.TEXTURE)

    def raster(self) -> Iterator[str]:
        for words in self._results(lambda each: each.op is RasterOp.NEXT):
            yield from (PIXELS[bool(word) + bool(word & COVERED)] for word in words)

    def _classes(self, unit: Unit) -> Iterator[str]:
        bounds = 1, 0x0080_0000, 0x7F80_0000, 0x7F80_0001
        for words in self._results(lambda each: each.unit is unit):
            yield from (CLASSES[n] for n in set(np.digitize(np.array(words) & 0x7FFF_FFFF, bounds)))

    def _results(self, is_wanted: Callable[[Decoded], bool]) -> Iterator[list[int]]:
        """Of some instructions. One issues only once its register has had every earlier write."""
        if not any(map(is_wanted, self._at.values())):
            return
        fields = "cycle", "core", "warp"
        events: list[tuple[Any, ...]] = [
            (*when, self._at[pc].rd, is_wanted(self._at[pc]))
            for *when, pc in self._select("issue", *fields, "pc")
            if pc in self._at and self._at[pc].rd
        ]
        events += self._select("write", *fields, "register", "mask", *self._each_lane("value"))
        awaited: dict[tuple[int, int, int], int] = {}
        for _, core, warp, register, mask_or_wanted, *values in sorted(events, key=lambda x: x[0]):
            if not values:
                awaited[core, warp, register] = mask_or_wanted
            elif awaited.get((core, warp, register)):
                yield self._active(mask_or_wanted, values)

    def warps(self) -> Iterator[str]:
        launches = self._select("launch", "core", "warp")
        if not launches:
            yield "a bare program"
        if len(set(launches)) < len(launches):
            yield "a warp is used again"
        cores = [core for core, _ in set(launches)]
        yield from (f"core {n} is full" for n in cores if cores.count(n) == self._config.warps)

    def matrix(self) -> Iterator[str]:
        yield from (f"{Slot(n).name} is read" for (n,) in set(self._select("operand_read", "slot")))
        yield from (f"bank {n}" for (n,) in set(self._select("row", "bank")))
        widths = {-(-n // self._config.matrix_dim) for (n,) in self._select("row", "columns")}
        yield from (f"a sweep of {tiles} tiles" for tiles in widths - {1})
        for pair in SAME_CYCLE:
            one, other = (set(self._select(name, "cycle", "core")) for name in pair)
            if one & other:
                yield " with ".join(pair)
        if self._config.has_texel_copies and self._shares_sampler():
            yield SHARED_SAMPLER

    def _shares_sampler(self) -> bool:
        """Whether a warp's lookup issued between a copy of texels and its core's next write."""
        issues = self._select("issue", "cycle", "core", "pc")
        writes = [(*each, 0) for each in self._select("copy_write", "cycle", "core")]
        copying, looked_up = set(), set()
        for _, core, pc in sorted(issues + writes):
            if not pc:
                if core in looked_up:
                    return True
                copying.discard(core)
            elif (decoded := self._at.get(pc)) and decoded.op is MatrixOp.COPY_TEXELS:
                copying.add(core)
            elif decoded and decoded.unit is Unit.TEXTURE and decoded.sources and core in copying:
                looked_up.add(core)
        return False
