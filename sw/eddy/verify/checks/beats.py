"""The beats that each instruction takes, and the words that it reads and writes.

These are the rules of "Wide warps on narrow pipes" in docs/architecture.md.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from eddy.model.decode import Decoded
from eddy.model.warp import Warp
from eddy_arch import Config
from eddy_arch.csrs import PER_THREAD, Csr
from eddy_arch.operations import ControlOp, CrossLaneOp, CsrOp, MatrixOp, RasterOp, Rounding, Unit
from eddy_arch.simt import STACK_POINTER

from .bounds import Bounds

REJOIN_BYTES = 1024
"""Fetch compares so much of a PC with those at which lanes wait."""
_GRAPHICS = Unit.TEXTURE, Unit.RASTER
SLOW_UNITS = Unit.DIVIDE, Unit.SFU, Unit.DOUBLE, Unit.WIDEN, *_GRAPHICS
_FPU_UNITS = Unit.MULTIPLY, Unit.FPU, *SLOW_UNITS
_SILENT_ON_X0 = (Unit.ALU, Unit.CROSS_LANE, Unit.CONTROL)
_OWN_COUNTERS = {Unit.SFU: "sfu_beats", Unit.DOUBLE: "double_beats", Unit.WIDEN: "double_beats"}
_EXACT = (
    *("alu_beats", "fpu_beats", "load_store_beats", "skipped_beats", "saved_beats"),
    *("sfu_beats", "double_beats", "register_reads", "latch_reads"),
)


class Kind(NamedTuple):
    """What all executions of an instruction word have in common."""

    pipe: str
    has_result: bool
    is_lanewise: bool  # Lanes with equal operands do the same, and one can stand for all.
    is_vote: bool
    sets_rounding: bool
    steers: bool


def kind_of(decoded: Decoded, own_units: Collection[type[IntEnum]] = ()) -> Kind:
    unit, op = decoded.unit, decoded.op
    changes = op is CsrOp.WRITE or any(decoded.sources) or decoded.immediate != 0
    if unit is Unit.CSR:
        is_lanewise = not changes and decoded.csr not in PER_THREAD
    elif unit is Unit.LOAD_STORE:
        is_lanewise = not (op.is_store or op.is_atomic)
    else:
        is_lanewise = unit not in (Unit.CROSS_LANE, Unit.ACCUMULATOR, *_GRAPHICS)
        is_lanewise |= op is RasterOp.LEFT
    in_fpu = unit in _FPU_UNITS or type(op) in own_units
    return Kind(
        pipe="fpu" if in_fpu else "load_store" if unit is Unit.LOAD_STORE else "alu",
        has_result=decoded.rd is not None and (decoded.rd != 0 or unit not in _SILENT_ON_X0),
        is_lanewise=is_lanewise,
        is_vote=unit is Unit.CROSS_LANE and op <= CrossLaneOp.VOTE_BALLOT,
        sets_rounding=unit is Unit.CSR and changes and decoded.csr in (Csr.FRM, Csr.FCSR),
        steers=unit is Unit.CONTROL or (unit is Unit.MATRIX and op >= MatrixOp.COPY),
    )


@lru_cache(4096)
def _active_beats(mask: int, width: int) -> tuple[int, ...]:
    """The lanes of each beat that has any."""
    beats = (mask & (1 << width) - 1 << first for first in range(0, mask.bit_length(), width))
    return tuple(filter(None, beats))


@dataclass
class _Registers:
    """Of one warp. `written` and `in_scalar` have a set of lanes for each register."""

    written: Counter[int] = field(default_factory=Counter)
    in_scalar: Counter[int] = field(default_factory=Counter)
    latched: dict[str, int] = field(default_factory=dict)  # A register for each pipe.
    set_rounding_as: tuple[object, int] | None = None  # Its block and index when it wrote `frm`.
    last_write: tuple[int, int] = (0, 0)  # The register and words, if they went to a latch.


class BeatCounts:
    def __init__(self, config: Config, own_units: Collection[type[IntEnum]]) -> None:
        self._config, self._own_units = config, own_units
        self._width, self._has_scalars = config.beat_lanes, config.has_scalar_registers
        self._counts = Counter[str]()
        self._warps: defaultdict[Warp, _Registers] = defaultdict(_Registers)
        self._kinds: dict[int, Kind] = {}  # By PC.
        self._is_known = True  # Not once an instruction has read what an earlier launch left.

    def note(self, warp: Warp, mask: int, decoded: Decoded) -> bool:
        """Counts an instruction that has just executed, and says whether it is uniform."""
        if (kind := self._kinds.get(warp.pc)) is None:
            kind = self._kinds[warp.pc] = kind_of(decoded, self._own_units)
        state, threads = self._warps[warp], (warp.block.position, warp.index)
        vector_lanes = self._count_scalar_reads(state, mask, decoded)

        is_whole = mask == warp.all_lanes and decoded.rd != STACK_POINTER
        fits = self._has_scalars and (is_whole or not kind.has_result)
        may_round_apart = decoded.rounding == Rounding.DYN and state.set_rounding_as == threads
        is_uniform = fits and kind.is_lanewise and not any(vector_lanes) and not may_round_apart
        to_scalar = fits and kind.has_result and (is_uniform or kind.is_vote)
        if kind.sets_rounding:
            state.set_rounding_as = threads

        steps = self._count_beats(mask, decoded, is_uniform, to_scalar, vector_lanes)
        self._counts[f"{kind.pipe}_beats"] += len(steps)
        self._count_vector_reads(state, decoded, vector_lanes, steps)
        self._count_writes(state, mask, decoded, kind, to_scalar)
        if state.latched and (kind.steers or _may_rejoin(warp, mask)):
            state.latched.clear()
        return is_uniform

    def expected(self) -> dict[str, Bounds]:
        """A result is spared its bank only if the instruction that replaces it came in time."""
        if not self._is_known:
            return {}
        counts, writes = self._counts, self._counts["register_writes"]
        exact = {name: Bounds(counts[name], counts[name]) for name in _EXACT}
        return exact | {"register_writes": Bounds(writes - counts["replaced"], writes)}

    def _count_scalar_reads(self, state: _Registers, mask: int, decoded: Decoded) -> list[int]:
        """Gives, for each source, the lanes that do not find it in a scalar register."""
        if not self._has_scalars:
            return [mask] * len(decoded.sources)
        vector_lanes = []
        for place, register in enumerate(decoded.sources):
            in_scalar = mask & state.in_scalar[register] if register else mask
            if register and mask & ~state.written[register]:
                self._is_known = False
            if in_scalar:
                self._counts["register_reads"] += 1 + (place in decoded.doubles)
            vector_lanes.append(mask & ~in_scalar)
        return vector_lanes

    def _count_beats(
        self,
        mask: int,
        decoded: Decoded,
        is_uniform: bool,
        to_scalar: bool,
        vector_lanes: list[int],
    ) -> tuple[int, ...]:
        """Gives the lanes of each cycle that the instruction takes in its pipe."""
        config, counts, unit = self._config, self._counts, decoded.unit
        active = _active_beats(mask, self._width)
        empty = config.beats - len(active)
        if is_uniform or config.skip_beats:
            counts["skipped_beats"] += empty
        if is_uniform:
            counts["saved_beats"] += len(active) - 1
        steps = active[:1] if is_uniform else active
        if unit in _OWN_COUNTERS:
            counts[_OWN_COUNTERS[unit]] += len(steps)
        if is_uniform or to_scalar:  # A vote answers once, at its last beat.
            return steps
        if unit is Unit.CROSS_LANE:
            steps += active[1:]
        elif decoded.op is ControlOp.WSPAWN or (unit is Unit.ACCUMULATOR and vector_lanes[0]):
            steps += active[1:][-1:]  # Each beat needs an operand of the highest lane.
        return steps if config.skip_beats else steps + (0,) * empty

    def _count_vector_reads(
        self, state: _Registers, decoded: Decoded, vector_lanes: list[int], steps: tuple[int, ...]
    ) -> None:
        """A bank reads the first source once, however many others name it too."""
        counts, whole_beats = self._counts, len(steps) * self._width
        for place, lanes in enumerate(vector_lanes):
            if not lanes:
                continue
            register, words = decoded.sources[place], whole_beats
            if self._has_scalars:
                words = sum([(lanes & step).bit_count() for step in steps])
            if place in decoded.doubles:
                counts["register_reads"] += whole_beats
            if register in state.latched.values():
                counts["latch_reads"] += words
            elif not (place and register == decoded.sources[0] and self._config.has_latches):
                counts["register_reads"] += words

    def _count_writes(
        self, state: _Registers, mask: int, decoded: Decoded, kind: Kind, to_scalar: bool
    ) -> None:
        (last, last_words), state.last_write, rd = state.last_write, (0, 0), decoded.rd
        if not kind.has_result or rd is None:
            return
        words = 1 if to_scalar else mask.bit_count()
        self._counts["register_writes"] += words * (1 + ("fd" in decoded.instruction.doubles))
        self._counts["replaced"] += last_words * (rd == last)
        state.written[rd] |= mask
        state.in_scalar[rd] = mask if to_scalar else state.in_scalar[rd] & ~mask
        if self._config.has_latches:
            state.latched = {pipe: held for pipe, held in state.latched.items() if held != rd}
            if not to_scalar:
                state.latched.pop(kind.pipe, None)
            if not to_scalar and rd:
                state.latched[kind.pipe], state.last_write = rd, (rd, words)


def _may_rejoin(warp: Warp, mask: int) -> bool:
    """Whether other runnable lanes seem to wait at the next instruction."""
    return any(
        lanes & ~mask and (pc - warp.pc) % REJOIN_BYTES == 4
        for (_, pc), lanes in warp.groups.items()
    )
