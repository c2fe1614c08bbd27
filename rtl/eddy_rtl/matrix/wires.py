"""Rotators, butterflies and saturation."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Value

from ..lib.words import named


def rotated(m: Module, items: Sequence[Value], amount: Value) -> list[Value]:
    """Item `i` of the result is `items[(i + amount) % len(items)]`."""
    items = list(items)
    for level in range(len(items).bit_length() - 1):
        moved = items[1 << level :] + items[: 1 << level]
        items = [named(m, Mux(amount[level], *pair)) for pair in zip(moved, items, strict=True)]
    return items


def exchanged(m: Module, items: Sequence[Value], pattern: Value) -> list[Value]:
    """A butterfly network: item `i` of the result is `items[i ^ pattern]`."""
    items = list(items)
    for level in range(len(items).bit_length() - 1):
        items = [
            named(m, Mux(pattern[level], items[index ^ 1 << level], item))
            for index, item in enumerate(items)
        ]
    return items


def rotated_bytes(m: Module, value: Value, amount: Value, size: int) -> list[Value]:
    """`size` bytes of `value`, from byte `amount` on and round again."""
    words = rotated(m, [value.word_select(i, 32) for i in range(len(value) // 32)], amount[2:])
    pairs = zip(words, words[1:] + words[:1], strict=True)
    words = [named(m, Cat(pair).bit_select(8 * amount[:2], 32)) for pair in pairs]
    return [words[i // 4 % len(words)].word_select(i % 4, 8) for i in range(size)]


def saturated(value: Value, bits: int) -> Value:
    """`value`, or all ones if it does not fit in `bits`."""
    return Mux(value[bits:].any(), (1 << bits) - 1, value[:bits])
