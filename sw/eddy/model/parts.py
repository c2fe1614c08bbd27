"""The parts of the RTL that a difference can point at: their files, and their modules in waves."""

import inspect
import re
from dataclasses import dataclass
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from eddy_arch.matrix import COPIES
from eddy_arch.operations import Unit

from .decode import Decoded


class Part(Enum):
    """A file of `eddy_rtl`, and then the modules to look at. A `*` stands for any number."""

    LAUNCHER = "core/launcher.py", "core_{core}.launcher", "dispatcher"
    DECODE = "core/decode.py", "core_{core}.decode"
    SCOREBOARD = "core/scoreboard.py", "core_{core}.scoreboard"
    RECONVERGENCE = "core/reconvergence.py", "core_{core}.reconvergence"
    BARRIERS = "core/barriers.py", "core_{core}.barriers"
    COMMIT = "core/commit.py", "core_{core}.commit"
    ALU = "execute/alu.py", "core_{core}.alu.alu_{lane}", "core_{core}.alu"
    CSR = "execute/csr.py", "core_{core}.alu.csr", "core_{core}.alu"
    CROSS_LANE = "execute/cross_lane.py", "core_{core}.alu.cross_lane", "core_{core}.alu"
    CONTROL = "execute/warp_control.py", "core_{core}.resolve.control", "core_{core}.resolve"
    MULTIPLY_ADD = "execute/multiply_add.py", "core_{core}.fpu.multiply_add_*"
    DIVIDER = "execute/divider.py", "core_{core}.fpu.divider_*"
    SFU = "execute/sfu/unit.py", "core_{core}.fpu.sfu_*"
    DOUBLE = "execute/double/unit.py", "core_{core}.fpu.double_unit_*"
    WIDENER = "execute/double/widener.py", "core_{core}.fpu.widener_*"
    TEXTURE = "graphics/texture/unit.py", "core_{core}.fpu.texture_unit_*"
    RASTERISER = "graphics/raster/unit.py", "core_{core}.fpu.rasteriser_*"
    RESOLVE = "execute/resolve.py", "core_{core}.resolve", "core_{core}.first_fault"
    ADDRESS = "execute/address.py", "core_{core}.load_store.address", "core_{core}.load_store"
    LOAD_STORE = "memory/load_store.py", "memory.load_store{core}"
    RESERVATIONS = "memory/reservations.py", "memory.load_store{core}.lookup"
    CACHE = "memory/data_stage.py", "memory.load_store{core}.data_stage"
    SHARED = "memory/shared.py", "memory.load_store{core}.shared", "memory.load_store{core}"
    BUS = "memory/bus.py", "memory.bus"
    COMMANDS = "matrix/commands.py", "core_{core}.matrix.unit.commands"
    QUEUE = (
        "matrix/queue.py",
        "core_{core}.matrix.unit.copies",
        "core_{core}.matrix.unit.multiplies",
    )
    COPIER = "matrix/copier.py", "core_{core}.matrix.unit.copier"
    MULTIPLIER = "matrix/multiplier.py", "core_{core}.matrix.unit.multiplier"
    ARRAY = "matrix/array.py", "core_{core}.matrix.unit.multiplier.datapath.array"
    WIDE_ARRAY = "matrix/wide_array.py", "core_{core}.matrix.unit.multiplier.datapath.array"
    MOVES = "matrix/moves.py", "core_{core}.matrix.unit.moves"
    COMMAND_PROCESSOR = "system/commands/processor.py", "commands"
    CONSOLE = "system/console.py", "console"


_OF_UNIT = {
    Unit.ALU: Part.ALU,
    Unit.CSR: Part.CSR,
    Unit.CROSS_LANE: Part.CROSS_LANE,
    Unit.CONTROL: Part.CONTROL,
    Unit.MULTIPLY: Part.MULTIPLY_ADD,
    Unit.FPU: Part.MULTIPLY_ADD,
    Unit.DIVIDE: Part.DIVIDER,
    Unit.SFU: Part.SFU,
    Unit.DOUBLE: Part.DOUBLE,
    Unit.WIDEN: Part.WIDENER,
    Unit.TEXTURE: Part.TEXTURE,
    Unit.RASTER: Part.RASTERISER,
    Unit.LOAD_STORE: Part.LOAD_STORE,
    Unit.MATRIX: Part.MULTIPLIER,
    Unit.ACCUMULATOR: Part.MOVES,
}


def part_of(decoded: Decoded) -> Part:
    """The one that executes an instruction."""
    copies = decoded.unit is Unit.MATRIX and decoded.op in COPIES
    return Part.COPIER if copies else _OF_UNIT[decoded.unit]


def judge_of(decoded: Decoded | None) -> Part:
    """The one that decides whether an instruction is a fault."""
    judges = {
        Unit.LOAD_STORE: Part.ADDRESS,
        Unit.MATRIX: Part.COMMANDS,
        Unit.ACCUMULATOR: Part.MOVES,
    }
    return judges.get(decoded.unit, Part.RESOLVE) if decoded else Part.DECODE


@dataclass(frozen=True)
class Suspect:
    """`name` is the end of `file`, and the same on every machine."""

    name: str
    file: str
    scopes: tuple[str, ...]


def suspect(part: Part, decoded: Decoded | None, components: Any, core: int, lane: int) -> Suspect:
    """`components` is an `eddy_rtl.Components` or None. `lane` is one of a beat."""
    name, *patterns = part.value
    replaceable = {Part.ALU: "alu", Part.ARRAY: "array", Part.WIDE_ARRAY: "array"}
    own = getattr(components, replaceable.get(part, ""), None)
    for unit in components.units if components and decoded and part is Part.ALU else ():
        if decoded and type(decoded.op) in unit.operations:
            module = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unit.__name__).lower()
            own, patterns = unit, [f"core_{{core}}.fpu.{module}_*"]
    scopes = tuple(each.format(core=core, lane=lane) for each in patterns)
    if own:
        file = _file_of(own)
        return Suspect(Path(file).name, file, scopes)
    package = find_spec("eddy_rtl")
    folder = Path(package.origin).parent if package and package.origin else Path("eddy_rtl")
    return Suspect(name, str(folder / name), scopes)


def _file_of(kind: Any) -> str:
    try:
        return inspect.getfile(kind)
    except (TypeError, OSError):  # A notebook's class, or one that a function makes.
        return str(getattr(kind, "__name__", kind))
