"""Tables of operands at which arithmetic tends to go wrong.

Nothing says what a new instruction makes of a register. It may be an integer, a float, four bytes,
two halves or a count, so `ANYTHING` has the corners of them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from random import Random

from . import values

Row = tuple[int, ...]
WORD = 2**32
_SIGN = 2**31
_COUNTS = (*range(34), 63, 64, 65, 255, 256)
_BYTES = (0, 1, 0x7F, 0x80, 0xFE, 0xFF)
_HALVES = (
    *(0, 1, 0xFF, 0x100, 0x7FFF, 0x8000, 0x8001, 0xFFFF),
    *(0x3FF, 0x400, 0x3C00, 0x7BFF, 0x7C00, 0xFC00, 0x7C01, 0x7E00),  # Of FP16.
    *(0x3F80, 0x7F7F, 0x7F80, 0xFF80, 0x7FC0),  # Of BF16.
)
_RANDOM_ROWS = 100


@dataclass(frozen=True)
class Kind:
    """Any three of `few` meet, and any two of `corners`. An only operand takes all of `many`."""

    few: Sequence[int]
    corners: Sequence[int]
    many: Sequence[int]
    bits: int = 32


def _each_once(*groups: Sequence[int]) -> list[int]:
    return list(dict.fromkeys(value for group in groups for value in group))


def _integers() -> Kind:
    few = [each % WORD for each in (0, 1, -1, 2, _SIGN - 1, _SIGN, _SIGN + 1, 0x5555_5555)]
    edges = [(1 << bits) + step for bits in (5, 7, 8, 15, 16) for step in (-1, 0)]
    others = [3, 33, 2**24 + 1, 2**30, _SIGN - 2, 0x00FF_00FF, 0xAAAA_AAAA]
    negative = [WORD - each for each in (2, 32, 128, 129, 256, 2**15, 2**15 + 1, 2**16, 2**30)]
    corners = _each_once(few, edges, others, negative)
    runs = [(sign << bit) + step for bit in range(32) for sign in (1, -1) for step in (-1, 0, 1)]
    return Kind(few, corners, _each_once(corners, [each % WORD for each in runs]))


def _floats(exponent_bits: int, fraction_bits: int) -> Kind:
    top, bias, full = 2**exponent_bits - 1, 2 ** (exponent_bits - 1) - 1, 2**fraction_bits - 1
    half, sign = 2 ** (fraction_bits - 1), 2 ** (exponent_bits + fraction_bits)

    def numbers(pairs: Sequence[tuple[int, int]], signs: Sequence[int] = (0, sign)) -> list[int]:
        return [each | power << fraction_bits | rest for power, rest in pairs for each in signs]

    few = numbers([(0, 0), (bias, half), (top, 0)])
    few += numbers([(0, 1), (top - 1, full), (top, half), (top, 1)], signs=[0])
    # Around one, where rounding begins, and the least and the greatest of each class.
    near = [(bias, 0), (bias, 1), (bias - 1, full), (bias - fraction_bits - 1, 0), (bias + 31, 0)]
    ends = [(0, 1), (0, full), (1, 0), (top - 1, full), (top, half)]
    corners = _each_once(few, numbers(near + ends))
    # The exponents at which a half, a float or an integer runs out, and each bit of a fraction.
    powers = [*range(-26, 34), *range(-151, -124, 2), *range(126, 130)]
    fractions = (0, half, full)
    pairs = [(bias + n, rest) for n in powers for rest in fractions if 0 < bias + n < top]
    pairs += [(power, 1 << bit) for power in (0, bias, top) for bit in range(fraction_bits)]
    return Kind(
        few, corners, _each_once(corners, numbers(pairs)), 1 + exponent_bits + fraction_bits
    )


def _in_parts(rng: Random, operands: int, bits: int, codes: Sequence[int]) -> Iterator[Row]:
    """The codes meet in each byte, or half: beside zeros, beside any bits, and in all at once."""
    hole = 2**bits - 1
    for parts in product(codes, repeat=operands):
        yield tuple(part * (WORD // hole) for part in parts)
        for shift in range(0, 32, bits):
            yield tuple(part << shift for part in parts)
            yield tuple(part << shift | rng.getrandbits(32) & ~(hole << shift) for part in parts)


def _packed(rng: Random, operands: int) -> list[Row]:
    return [*_in_parts(rng, operands, 8, _BYTES), *_in_parts(rng, operands, 16, _HALVES)]


INTEGER, DOUBLE, _SINGLE = _integers(), _floats(11, 52), _floats(8, 23)
_BOXED_HALVES = [0xFFFF_0000 | each for each in _floats(5, 10).many]
SINGLE = Kind(_SINGLE.few, _SINGLE.corners, _each_once(_SINGLE.many, _BOXED_HALVES))
ANYTHING = Kind(
    _each_once(INTEGER.few, SINGLE.few),
    _each_once(INTEGER.corners, SINGLE.corners),
    _each_once(INTEGER.many, _COUNTS, SINGLE.corners, [word for (word,) in _packed(Random(0), 1)]),
)


def _related(rng: Random, kind: Kind) -> Iterator[Row]:
    """Pairs that are equal or nearly, and whose sum, difference or product is at a limit."""
    size = 2**kind.bits
    for a in (*kind.few, *(rng.getrandbits(kind.bits) for _ in range(8))):
        near = [a, -a, size // 2 - a, a - size // 2, size // 2 // (a or 1), size // (a or 1)]
        yield from ((a, (b + step) % size) for b in near for step in (-1, 0, 1))
    for bit in range(kind.bits):
        one, any_bits = 1 << bit, rng.getrandbits(kind.bits)
        yield from ((one - 1, 1), (one, one), (one, size - one), (any_bits, any_bits ^ one))


def _pairs(rng: Random, first: Kind, second: Kind) -> list[Row]:
    rows: list[Row] = list(product(first.corners, second.corners))
    if first.bits == second.bits:
        rows += _related(rng, first)
    if first is ANYTHING:
        shifted = (1, _SIGN, WORD - 1, _SIGN - 1, rng.getrandbits(32), rng.getrandbits(32))
        rows += [*product(shifted, _COUNTS), *product(_COUNTS, shifted), *_packed(rng, 2)]
    return rows


def _triples(rng: Random, kinds: Sequence[Kind]) -> list[Row]:
    rows = few_rows(kinds)
    if kinds[0] is SINGLE:
        rows += [values.operands(rng, floating=True) for _ in range(3 * _RANDOM_ROWS)]
    if kinds[0] is not ANYTHING:
        return rows
    for places in combinations(range(3), 2):
        for pair in _pairs(rng, ANYTHING, ANYTHING):
            given = dict(zip(places, pair, strict=True))
            rows.append(tuple(given.get(place, rng.getrandbits(32)) for place in range(3)))
    for a, b in product(INTEGER.corners, repeat=2):  # The third brings the others to a limit.
        sums = (limit - part for limit in (0, _SIGN) for part in (a + b, a * b))
        rows += [(a, b, (c + step) % WORD) for c in sums for step in (-1, 0)]
    return rows


def few_rows(kinds: Sequence[Kind]) -> list[Row]:
    """Every mix of the classes that coverage tells apart."""
    return list(product(*(kind.few for kind in kinds)))


def rows_for(kinds: Sequence[Kind]) -> list[Row]:
    """Operands for an instruction that reads up to three registers of these kinds."""
    rng = Random(0)
    match kinds:
        case [only]:
            rows: list[Row] = [(value,) for value in only.many]
        case [first, second]:
            rows = _pairs(rng, first, second)
        case [_, _, _]:
            rows = _triples(rng, kinds)
        case _:
            return [()]
    rows += [tuple(rng.getrandbits(kind.bits) for kind in kinds) for _ in range(_RANDOM_ROWS)]
    rows = list(dict.fromkeys(rows))
    rng.shuffle(rows)  # So that the lanes of a warp have little in common.
    return rows


def immediates(name: str) -> Sequence[int]:
    """Values for a field of an instruction word, as assembly has them."""
    if name in ("shamt", "uimm"):
        return range(32)
    if name == "imm_u":
        return sorted({each >> 12 for each in INTEGER.many})
    edges = [sign * (1 << bit) + step for bit in range(12) for sign in (1, -1) for step in (-1, 0)]
    fitting = sorted({each for each in (*edges, 33, 0x555, -0x556) if -2048 <= each < 2048})
    if name == "csr":
        return [each % 4096 for each in fitting]
    return [each for each in fitting if each % 2 == 0] if name in ("imm_b", "imm_j") else fitting
