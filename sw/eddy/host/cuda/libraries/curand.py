"""cuRAND's generators for the host. One that is made for the host's memory also runs on the GPU."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from eddy.base.sizes import ceil_div
from eddy.runtime import DeviceArray

from ..state import State
from .calls import Handle, Library, Refused

_KERNEL = Path(__file__).with_name("curand.cu")
_STREAM_BYTES = 80
_TYPE_ERROR, _OUT_OF_RANGE, _LENGTH_NOT_MULTIPLE = 103, 104, 105


@dataclass(frozen=True)
class Kind:
    """cuRAND takes its numbers from this many `streams` in turn, at least `width` from each."""

    state: str
    streams: int
    width: int = 1


_XORWOW = Kind("curandStateXORWOW", 4096)
_KINDS = {100: _XORWOW, 101: _XORWOW, 121: Kind("curandStateMRG32k3a", 81920)}
_KINDS[161] = Kind("curandStatePhilox4_32_10", 65536, 4)


class Generator(Handle):
    """`streams` holds their states, and `turn` is the next to give numbers."""

    def __init__(self, state: State, kind: Kind, on_host: bool) -> None:
        super().__init__(state)
        self.kind, self.on_host = kind, on_host
        self.seed = self.offset = self.turn = 0
        self.streams: DeviceArray | None = None


LIBRARY = Library("curand", Generator, no_handle=101, no_memory=102, bad_value=104, failed=201)


def _create(state: State, place: int, number: int, on_host: bool) -> None:
    if number not in _KINDS:
        raise Refused(_TYPE_ERROR, "Eddy has the generators XORWOW, MRG32K3A and PHILOX4_32_10")
    LIBRARY.open(Generator(state, kind=_KINDS[number], on_host=on_host), place)


LIBRARY.function("CreateGenerator(void* place, int kind)")(partial(_create, on_host=False))
LIBRARY.function("CreateGeneratorHost(void* place, int kind)")(partial(_create, on_host=True))
LIBRARY.method("DestroyGenerator()")(LIBRARY.close)
LIBRARY.method("SetStream(void* stream)")(Handle.set_stream)
LIBRARY.method("GenerateSeeds()")(lambda generator: None)  # Each stream is seeded at its first use.


@LIBRARY.function("GetVersion(int* version)")
def get_version(state: State, place: int) -> None:
    state.memory.pack("i", place, 10300)


@LIBRARY.method("SetPseudoRandomGeneratorSeed(unsigned long long seed)")
def set_seed(generator: Generator, seed: int) -> None:
    generator.seed, generator.streams = seed, None


@LIBRARY.method("SetGeneratorOffset(unsigned long long offset)")
def set_offset(generator: Generator, offset: int) -> None:
    generator.offset, generator.streams = offset, None


@LIBRARY.method("SetGeneratorOrdering(int order)")
def set_ordering(generator: Generator, order: int) -> None:
    if order not in range(100, 105):
        raise Refused(_OUT_OF_RANGE, f"{order} is no ordering of a pseudorandom generator")
    generator.streams = None


def _generate(
    c_type: str, draw: str, generator: Generator, to: int, count: int, a: float = 0, b: float = 0
) -> None:
    from eddy.ops.lines import block_size

    kind, dtype = (
        generator.kind,
        np.dtype({"unsigned": "u4", "float": "f4", "double": "f8"}[c_type]),
    )
    in_pairs = "normal" in draw
    if in_pairs and count % 2:
        raise Refused(_LENGTH_NOT_MULTIPLE, f"normal numbers come in pairs, but {count} is odd")
    if "poisson" in draw and not 0 < a < math.inf:
        raise Refused(_OUT_OF_RANGE, f"the mean must be above 0, not {a}")
    if not count:
        return
    gpu, width = generator.gpu, max(kind.width, 1 + in_pairs)
    out = gpu.empty(count, dtype) if generator.on_host else generator.array(to, count, dtype)
    words = width * (2 if c_type == "double" and "MRG" not in kind.state else 1)
    macros: dict[str, int | str] = {"T": c_type, "DRAW": draw, "WIDTH": width, "WORDS": words}
    macros |= {"STATE": kind.state, "STREAMS": kind.streams, "STREAM_BYTES": _STREAM_BYTES}
    kernel, block = gpu.library_kernel(_KERNEL, "generate", macros), block_size(gpu.config)

    def run() -> None:
        skipped, unwanted = divmod(generator.offset, kind.width)
        if generator.streams is None:
            generator.streams = gpu.zeros(kind.streams * _STREAM_BYTES, np.uint8)
            generator.turn = skipped % kind.streams
        else:
            unwanted = 0
        turns, seeding = ceil_div(count + unwanted, width), (generator.seed, skipped)
        arguments = (out, count, generator.streams, generator.turn, unwanted, *seeding, a, b)
        kernel(ceil_div(min(turns, kind.streams), block), block, arguments)
        generator.turn = (generator.turn + turns) % kind.streams

    generator.run(run)
    if generator.on_host:
        generator.give_to_host(to, out)


_DISTRIBUTIONS = {
    "(void* to, size_t count)": ("unsigned", "curand(state)"),
    "Poisson(void* to, size_t count, double mean)": ("unsigned", "curand_poisson(state, a)"),
}
for _type, _name, _suffix in (("float", "", ""), ("double", "Double", "_double")):
    _shape = f"{_name}(void* to, size_t count, {_type} mean, {_type} deviation)"
    _DISTRIBUTIONS |= {
        f"Uniform{_name}(void* to, size_t count)": (_type, f"curand_uniform{_suffix}(state)"),
        f"Normal{_shape}": (_type, f"mean + deviation * curand_normal{_suffix}(state)"),
        f"LogNormal{_shape}": (_type, f"curand_log_normal{_suffix}(state, mean, deviation)"),
    }
for _prototype, _row in _DISTRIBUTIONS.items():
    LIBRARY.method(f"Generate{_prototype}")(partial(_generate, *_row))
