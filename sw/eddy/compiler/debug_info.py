"""Source names and types, read from the debug metadata of clang's IR."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from eddy.base.dtypes import to_dtype
from eddy.base.errors import CompileError

from .ir import Function, Module, Node
from .signature import IS_POINTER, Kind, Parameter, Signature

_QUALIFIERS = {"const_type": "const", "volatile_type": "volatile"}
_TRANSPARENT = ("typedef", "restrict_type", "atomic_type", "enumeration_type", *_QUALIFIERS)
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_NO_FIELDS = ("BitField", "Artificial", "Virtual", "StaticMember")
"""Members that a NumPy record cannot have."""
_MAX_TYPE_BYTES = 2**31 - 1
_LOCAL_SPACE = 3
_SMALL_FLOATS = {"__half": "float16", "__nv_bfloat16": "bfloat16", "__bf16": "bfloat16"}
"""These are structs to the compiler, and numbers to the host."""
_MATRIX_ELEMENTS = {
    **dict.fromkeys(["eddy::e4m3", "eddy::mxfp8"], "float8_e4m3fn"),
    **dict.fromkeys(["eddy::e5m2", "eddy::mxfp8_e5m2"], "float8_e5m2"),
    "eddy::fp4": "float4_e2m1fn",
    "eddy::e8m0": "float8_e8m0fnu",
}
"""So are these, in an array."""
_OPENCL_SAMPLER, _OPENCL_IMAGE = "opencl_sampler_t", re.compile(r"opencl_(image\w+)_([rw])o_t")
"""To clang, a sampler or an image is a pointer to a struct of such a name."""


class Entity(Node):
    """A type, a variable or a function of the source."""

    @property
    def tag(self) -> str:
        return self.text("tag").removeprefix("DW_TAG_")

    @property
    def qualified_name(self) -> str:
        """The name, after those of the namespaces, classes and functions around it."""
        outer = self["scope"].qualified_name if self["scope"] else ""
        return "::".join(filter(None, (outer, self.text("name"))))

    @property
    def bare(self) -> "Entity":
        """The type behind qualifiers, typedefs and enums."""
        return self["baseType"].bare if self.tag in _TRANSPARENT and self["baseType"] else self

    @property
    def is_const(self) -> bool:
        inherits = self.tag in (*_TRANSPARENT, "array_type")
        return self.tag == "const_type" or (inherits and self["baseType"].is_const)


def type_name(node: Entity) -> str:
    base = node["baseType"]
    if image := _OPENCL_IMAGE.fullmatch(node.bare["baseType"].text("name")):
        return f"{'read' if image[2] == 'r' else 'write'}_only {image[1]}_t"
    if node.tag in _POINTERS:
        return f"{type_name(base)}*"
    if node.tag in _QUALIFIERS:
        words = _QUALIFIERS[node.tag], type_name(base)
        return " ".join(words[::-1] if base.tag in _POINTERS else words)
    if node.tag == "restrict_type":
        return type_name(base)
    if node.tag == "array_type":
        return type_name(base) + "".join(f"[{each.text('count')}]" for each in node["elements"])
    return node.qualified_name or ("(unnamed)" if node else "void")


def _members(record: Entity) -> Iterator[tuple[str, Entity, int]]:
    """Name, type and offset of each member, those of bases and unnamed unions included."""
    for member in record["elements"]:
        is_plain = not any(flag in member.text("flags") for flag in _NO_FIELDS)
        if member.tag in ("member", "inheritance") and is_plain:
            offset = member.number("offset") // 8
            if member.text("name"):
                yield member.text("name"), member["baseType"], offset
            else:
                inner = _members(member["baseType"].bare)
                yield from ((name, node, offset + within) for name, node, within in inner)


def dtype_of(node: Entity) -> np.dtype[Any]:
    node = node.bare
    size, encoding = node.number("size") // 8, node.text("encoding").removeprefix("DW_ATE_")
    if size > _MAX_TYPE_BYTES:
        raise CompileError(
            f"the type {type_name(node)} has {size:,} bytes, and the limit is {_MAX_TYPE_BYTES:,}"
        )
    if node.tag in _POINTERS:
        return np.dtype(f"u{size or 4}", metadata={IS_POINTER: True})
    if _width(node) == 3:
        return np.dtype((dtype_of(node["baseType"]), 4))
    if node.tag == "array_type":
        shape = tuple(max(each.number("count"), 0) for each in node["elements"])
        return np.dtype((dtype_of(node["baseType"]), shape))
    if node.text("name") in _SMALL_FLOATS:
        return to_dtype(_SMALL_FLOATS[node.text("name")])
    if encoding and size <= 8:
        code = {"boolean": "b", "float": "f", "signed": "i", "signed_char": "i"}.get(encoding, "u")
        return np.dtype(f"{code}{size}")
    members = {name: (dtype_of(member), offset) for name, member, offset in _members(node)}
    formats, offsets = [d for d, _ in members.values()], [o for _, o in members.values()]
    return np.dtype({"names": [*members], "formats": formats, "offsets": offsets, "itemsize": size})


def _kind(node: Entity, dtype: np.dtype[Any]) -> Kind:
    if node.bare.tag in _POINTERS:
        if (name := node.bare["baseType"].text("name")) == _OPENCL_SAMPLER:
            return Kind.SAMPLER
        return Kind.IMAGE if _OPENCL_IMAGE.fullmatch(name) else Kind.POINTER
    if dtype.names is not None or dtype.shape:
        return Kind.STRUCT
    return {"b": Kind.BOOL, "i": Kind.INTEGER, "u": Kind.INTEGER}.get(dtype.kind, Kind.FLOAT)


def _element(pointee: Entity) -> np.dtype[Any] | None:
    while pointee.bare.tag == "array_type":
        pointee = pointee.bare["baseType"]
    if name := _MATRIX_ELEMENTS.get(pointee.bare.qualified_name):
        return to_dtype(name)
    dtype = dtype_of(pointee)
    is_bytes = pointee.bare.text("name") in ("char", "unsigned char")
    # `uint8_t*` says what it points to; `unsigned char*` is C's way to say "any bytes".
    is_untyped = is_bytes and not type_name(pointee).endswith("int8_t")
    return None if is_untyped or not dtype.itemsize else dtype


def _width(node: Entity) -> int:
    is_vector = "DIFlagVector" in node.bare.text("flags")
    return next(iter(node.bare["elements"])).number("count") if is_vector else 1


def _alignment(node: Entity) -> int:
    """Debug information states only one that the source asks for."""
    if stated := node.number("align") // 8:
        return stated
    if node.tag in (*_TRANSPARENT, "array_type", "member", "inheritance") and node["baseType"]:
        return _alignment(node["baseType"])
    if node["elements"]:
        members = (each for each in node["elements"] if each.tag in ("member", "inheritance"))
        stored = (each for each in members if "StaticMember" not in each.text("flags"))
        return max(map(_alignment, stored), default=1)
    return max(math.gcd(node.number("size") // 8, 16), 1)


def _attached_numbers(module: Module, function: Function, kind: str) -> tuple[int, ...]:
    numbers = module.node(function.metadata.get(kind))
    return tuple(numbers.number(str(place)) for place, _ in enumerate(numbers))


def signature_of(module: Module, kernel: Function, launch_bounds: list[int] | None) -> Signature:
    function = Entity(module.metadata, kernel.metadata.get("dbg"))
    variables = (each for each in function["retainedNodes"] if each.text("arg"))
    names = {each.number("arg"): each.text("name") for each in variables}
    spaces = dict(enumerate(_attached_numbers(module, kernel, "kernel_arg_addr_space"), start=1))
    parameters, end = [], 0
    for position, node in enumerate([*function["type"]["types"]][1:], start=1):
        dtype, pointee = dtype_of(node), node.bare["baseType"]
        kind = Kind.LOCAL if spaces.get(position) == _LOCAL_SPACE else _kind(node, dtype)
        if kind is Kind.POINTER:
            dtype = np.dtype(np.uint32)  # The lanes read only the low word.
        offset = end + -end % math.gcd(dtype.itemsize, 4)
        element = _element(pointee) if kind is Kind.POINTER else None
        width = _width(pointee if kind is Kind.POINTER else node)
        name, declared = (
            names.get(position, ""),
            "__local " * (kind is Kind.LOCAL) + type_name(node),
        )
        parameters.append(
            Parameter(name, declared, kind, dtype, offset, element, width, _alignment(node))
        )
        end = offset + dtype.itemsize
    return Signature(
        function.qualified_name,
        tuple(parameters),
        max_threads=launch_bounds[0] or None if launch_bounds else None,
        required_block=_attached_numbers(module, kernel, "reqd_work_group_size") or None,
    )
