"""Reads the Itanium names that clang gives to OpenCL's built-in functions."""

import re
from dataclasses import dataclass, replace

NUMBERS = {
    "c": "char",
    "h": "uchar",
    "s": "short",
    "t": "ushort",
    "i": "int",
    "j": "uint",
    "l": "long",
    "m": "ulong",
    "f": "float",
    "d": "double",
}
IMAGES = {
    "image1d_t": "Image<1>*",
    "image1d_buffer_t": "Image<1>*",
    "image1d_array_t": "Image<1, true>*",
    "image2d_t": "Image<2>*",
    "image2d_array_t": "Image<2, true>*",
    "image3d_t": "Image<3>*",
}
"""Each with its type in `include/eddy/opencl/images.h`."""
_OPAQUE = {
    "9ocl_event": "event_t",
    "11ocl_sampler": "sampler_t",
    **{
        f"{len(code)}{code}": name
        for name in IMAGES
        for code in (f"ocl_{name.removesuffix('_t')}_{access}" for access in ("ro", "wo"))
    },
}
_ELEMENTS = {**NUMBERS, "Dh": "half", "v": "void", **_OPAQUE}

_TOKEN = re.compile(
    r"(?P<pointer>P)|(?P<qualifiers>(?:U3AS\d|U\d+CL(?:private|global|local|constant)|[rVK])+)"
    rf"|Dv(?P<width>\d+)_|S(?P<earlier>\d?)_|(?P<element>{'|'.join(_ELEMENTS)})"
)


@dataclass(frozen=True)
class Type:
    """A scalar, a vector or a pointer to one. Address spaces and qualifiers make no difference."""

    element: str
    width: int = 1
    is_pointer: bool = False


def demangle(symbol: str) -> tuple[str, list[Type]] | None:
    """The name and the parameters, or None if no built-in function could have this symbol."""
    found = re.fullmatch(r"_Z(\d+)(\w+)", symbol)
    if not found:
        return None
    name, codes = found[2][: int(found[1])], found[2][int(found[1]) :]
    tokens = list(_TOKEN.finditer(codes))
    if "".join(each[0] for each in tokens) != codes:
        return None
    seen: list[Type] = []

    def next_type() -> Type:
        token = tokens.pop(0)
        if token["earlier"] is not None:
            return seen[int(token["earlier"] or -1) + 1]
        if token["element"]:
            result = Type(_ELEMENTS[token["element"]])
        elif token["width"]:
            result = Type(next_type().element, int(token["width"]))
        else:
            result = replace(next_type(), is_pointer=bool(token["pointer"]))
        # Later parameters can refer to any type but C's own scalars.
        if not token["element"] or token["element"] in _OPAQUE:
            seen.append(result)
        return result

    parameters = []
    while tokens:
        parameters.append(next_type())
    return name, [each for each in parameters if each != Type("void")]
