"""A stage's inputs and outputs, in the terms of `Vertex` and `Fragment` in graphics' stages.h."""

from collections.abc import Iterator
from typing import NamedTuple

from .binary import Decorations
from .code import Code
from .errors import at_most, require, unsupported
from .grammar import BUILT_INS
from .interface import Stage
from .spaces import Pointer, Table, Variable
from .types import FLOAT, INTEGER, Array, Struct, Type, Vector

MAX_LOCATIONS = 32
MAX_COLOURS = 4
MAX_CLIP_DISTANCES = 8


def _axes(name: str) -> tuple[str, list[str]]:
    return "uuu", [f"{name}.{axis}" for axis in "xyz"]


# The kinds of each, and its scalars. A pixel has one sample, at its centre.
_INPUTS: dict[Stage, dict[str, tuple[str, list[str]]]] = {
    Stage.VERTEX: {
        "VertexIndex": ("u", ["stage.index"]),
        "InstanceIndex": ("u", ["stage.instance"]),
        "BaseVertex": ("u", ["stage.base_vertex()"]),
        "BaseInstance": ("u", ["stage.base_instance()"]),
    },
    Stage.FRAGMENT: {
        "FragCoord": ("ffff", [f"stage.coordinate({n})" for n in range(4)]),
        "PointCoord": ("ff", [f"stage.point_coordinate({n})" for n in range(2)]),
        "FrontFacing": ("b", ["stage.is_front()"]),
        "HelperInvocation": ("b", ["stage.is_helper"]),
        "SampleId": ("u", ["0u"]),
        "SamplePosition": ("ff", ["0.5f", "0.5f"]),
        "SampleMask": ("u", ["unsigned(!stage.is_helper)"]),
    },
    Stage.COMPUTE: {
        "NumWorkgroups": _axes("gridDim"),
        "WorkgroupSize": _axes("blockDim"),
        "WorkgroupId": _axes("blockIdx"),
        "LocalInvocationId": _axes("threadIdx"),
        "GlobalInvocationId": _axes("__eddy::globalIdx"),
        "LocalInvocationIndex": ("u", ["__eddy::thread_rank()"]),
    },
}
_OUTPUTS = {
    (Stage.VERTEX, "Position"): ("ffff", "stage.position[{n}] = {value};"),
    (Stage.VERTEX, "PointSize"): ("f", "stage.point_size = {value};"),
    (Stage.FRAGMENT, "FragDepth"): ("f", "stage.depth = {value};"),
    (Stage.FRAGMENT, "SampleMask"): ("u", "stage.discarded |= ~{value} & 1;"),
}


class _Place(NamedTuple):
    """Of one scalar: its number in a built-in, or else 4 * location + component."""

    kind: str
    slot: int
    decorations: Decorations
    built_in: str = ""
    built_in_kinds: str = ""


def _clip_number(place: _Place) -> int:
    require(place.kind == FLOAT, "ClipDistance has the wrong type")
    at_most(place.slot + 1, MAX_CLIP_DISTANCES, "clip distances")
    return place.slot


class Interface:
    def __init__(self, code: Code, stage: Stage) -> None:
        self._code, self._stage = code, stage
        self._attributes: dict[int, str] = {}
        self._outputs: list[tuple[Variable, list[_Place]]] = []
        self._location = 0
        self.varyings = self.clip_distances = 0
        self.colours: set[int] = set()
        self.written_built_ins: set[str] = set()

    def input(self, type_: Type, decorations: Decorations) -> Pointer:
        parts = [self._read(each) for each in self._places(type_, decorations)]
        return Pointer(type_, Table(self._code, type_, parts))

    def output(self, type_: Type, decorations: Decorations) -> Pointer:
        """A variable, which `finish` passes on."""
        places = self._places(type_, decorations)
        variable = Variable(self._code, type_)
        self._outputs.append((variable, places))
        return Pointer(type_, variable)

    def finish(self) -> None:
        distances: list[str] = []
        for variable, places in self._outputs:
            for word, place in enumerate(places):
                value = variable.element(place.kind, str(word))
                if not variable.may_have_written(word):
                    continue
                if place.built_in == "ClipDistance" and self._stage is Stage.VERTEX:
                    distances += ["0"] * (_clip_number(place) + 1 - len(distances))
                    distances[place.slot] = value
                else:
                    self._code.do(self._write(place, value))
        for value in reversed(distances):
            self._code.do(f"stage.pass({self.varyings}, {value});")
            self.varyings += 1
        self.clip_distances = len(distances)

    def _places(self, type_: Type, decorations: Decorations) -> list[_Place]:
        self._code.spend(len(type_.kinds))
        require(not type_.has_handles, "an input or output holds no image or sampler")
        self._location = decorations.get("Location", -1)
        return list(self._walk(type_, decorations))

    def _walk(self, type_: Type, decorations: Decorations) -> Iterator[_Place]:
        """Each scalar or vector takes the next location."""
        self._code.spend(1)
        if "BuiltIn" in decorations:
            name = BUILT_INS[decorations["BuiltIn"]]
            yield from (_Place(x, n, {}, name, type_.kinds) for n, x in enumerate(type_.kinds))
        elif isinstance(type_, Struct):
            for member in type_.members:
                self._location = member.decorations.get("Location", self._location)
                yield from self._walk(member.type, {**decorations, **member.decorations})
        elif isinstance(type_, Array) and not isinstance(type_, Vector):
            for _ in range(type_.count):
                yield from self._walk(type_.element, decorations)
        else:
            first = decorations.get("Component", 0)
            require(self._location >= 0, "an input or output has neither Location nor BuiltIn")
            require(self._stage is not Stage.COMPUTE, "a compute shader has no Location")
            require(first + type_.size <= 4, "an input or output passes its location's end")
            require(type_.has <= {INTEGER, FLOAT}, "an input or output holds integers or floats")
            at_most(self._location + 1, MAX_LOCATIONS, "locations of inputs or outputs")
            slots = enumerate(type_.kinds, 4 * self._location + first)
            self._location += 1
            yield from (_Place(kind, slot, decorations) for slot, kind in slots)

    def _read(self, place: _Place) -> str:
        if place.built_in == "ClipDistance" and self._stage is Stage.FRAGMENT:
            return f"stage.clip_distance({_clip_number(place)})"
        if place.built_in:
            if place.built_in not in _INPUTS[self._stage]:
                unsupported(f"built-in {place.built_in} as an input of this stage")
            kinds, parts = _INPUTS[self._stage][place.built_in]
            require(kinds == place.built_in_kinds, f"{place.built_in} has the wrong type")
            return parts[place.slot]
        if self._stage is Stage.VERTEX:
            location, component = divmod(place.slot, 4)
            if location not in self._attributes:
                attribute = f" = stage.attribute({location})"
                self._attributes[location] = self._code.declare("const eddy::Texel", attribute)
            bits = "" if place.kind == FLOAT else ".bits"
            return f"{self._attributes[location]}{bits}[{component}]"
        if place.kind != FLOAT:
            return f"stage.flat({place.slot})"
        if "Flat" in place.decorations:
            return f"as_float(stage.flat({place.slot}))"
        return (
            f"stage.{'linear' if 'NoPerspective' in place.decorations else 'smooth'}({place.slot})"
        )

    def _write(self, place: _Place, value: str) -> str:
        if place.built_in:
            if (self._stage, place.built_in) not in _OUTPUTS:
                unsupported(f"built-in {place.built_in} as an output of this stage")
            kinds, statement = _OUTPUTS[self._stage, place.built_in]
            require(kinds == place.built_in_kinds, f"{place.built_in} has the wrong type")
            self.written_built_ins.add(place.built_in)
            return statement.format(n=place.slot, value=value)
        if self._stage is Stage.VERTEX:
            self.varyings = max(self.varyings, place.slot + 1)
            return f"stage.{'pass' if place.kind == FLOAT else 'pass_bits'}({place.slot}, {value});"
        if place.decorations.get("Index"):
            unsupported("decoration Index, for blending with two sources")
        location, component = divmod(place.slot, 4)
        at_most(location + 1, MAX_COLOURS, "outputs of colour")
        self.colours.add(location)
        if place.kind == FLOAT:
            return f"stage.colours[{location}].set({component}, {value});"
        return f"stage.colours[{location}].bits[{component}] = {value};"
