"""What the headers of CUDA's APIs declare, so that a program and the server cannot disagree.

The headers are written plainly for this: an enumerator has its value, and a member its type.
"""

import re
from functools import cache
from typing import Any

import numpy as np

from eddy.compiler.front_end import INCLUDE

_HEADERS = (
    *("driver_types.h", "texture_types.h", "cuda_runtime_api.h"),
    *("cuda.h", "eddy/driver_textures.h", "nvrtc.h"),
)
_TEXT = re.sub(r"//.*| EDDY_OR\(\w+\)", "", "".join((INCLUDE / x).read_text() for x in _HEADERS))

ENUMS: dict[str, dict[str, int]] = {
    name: {key: int(value) for key, value in re.findall(r"(\w+) = (-?\d+)", body)}
    for body, name in re.findall(r"typedef enum \w+ \{(.*?)\} (\w+);", _TEXT, re.DOTALL)
}
NUMBERS: dict[str, int] = {
    **{name: int(value) for name, value in re.findall(r"(?m)^#define (\w+) (-?\d+)$", _TEXT)},
    **{name: value for each in ENUMS.values() for name, value in each.items()},
}
PROTOTYPES: dict[str, str] = {
    found[1]: found[0][:-1]
    for found in re.finditer(r"(?m)^(?:const char\*|\w+) (\w+)\([^()]*\);", _TEXT)
}
TWINNED = set(re.findall(r"EDDY_TWIN\((cu\w+)\)", (INCLUDE / "eddy" / "per_thread.h").read_text()))
"""The calls that also have a name with `_ptsz`, under which stream 0 is the thread's own."""
_HANDLES = [
    *re.findall(r"typedef (?:const )?struct \w+\* (\w+);", _TEXT),
    *re.findall(r"typedef void \(\*(\w+)\)", _TEXT),
]
_LONG_WORDS = re.findall(r"typedef unsigned long long (\w+);", _TEXT)
BY_VALUE: dict[str, str] = {
    **dict.fromkeys([*ENUMS, "CUdevice"], "i"),
    **dict.fromkeys(_HANDLES, "P"),
    **dict.fromkeys(_LONG_WORDS, "Q"),
    **{"dim3": "3I", "cudaExtent": "3Q", "cudaPitchedPtr": "4Q"},
}
"""The format, for the `struct` module, of each type that a call takes by value."""

_STRUCTS = {
    name: body
    for body, name in re.findall(r"typedef (?:struct|union) \w+ \{(.*?)\} (\w+);", _TEXT, re.DOTALL)
}
_UNIONS = re.findall(r"typedef union (\w+)", _TEXT)
_SCALARS = {
    "char": "u1",
    "float": "f4",
    "int": "i4",
    "unsigned": "u4",
    "size_t": "u8",
    "dim3": "3u4",
}


@cache
def layout(name: str) -> np.dtype[Any]:
    """A type of the headers, as a C compiler lays it out."""
    if "*" in name or name in (*_HANDLES, *_LONG_WORDS):
        return np.dtype("u8")
    if name not in _STRUCTS:
        return np.dtype("i4" if name in ENUMS else _SCALARS[name])
    fields = [
        (member, layout(type_name), (int(count),) if count else ())
        for type_name, members in re.findall(r"(?:const )?(\w+\**) ([^;]+);", _STRUCTS[name])
        for member, count in re.findall(r"(\w+)(?:\[(\d+)\])?", members)
    ]
    if name in _UNIONS:
        names, formats, _ = zip(*fields, strict=True)
        return np.dtype(
            {"names": names, "formats": formats, "offsets": [0] * len(names)}, align=True
        )
    return np.dtype(fields, align=True)
