"""The one form that every format takes inside the array."""

from dataclasses import dataclass, replace
from typing import Self

from amaranth import Value, signed
from amaranth.lib import data

from eddy_arch import Config
from eddy_arch.formats import ENCODINGS, SCALE_BIAS, Float
from eddy_arch.matrix import PRODUCT_GUARD_BITS, SIGNIFICAND_BITS

FRACTION_BITS = SIGNIFICAND_BITS - 1
INTEGER_BITS = 9
"""Holds both INT8 and UINT8."""
LARGEST_INTEGER_BIT = 7


def is_nonzero(operand: data.View) -> Value:
    """True of NaN too."""
    return operand.significand.any() | operand.special.any()


@dataclass(frozen=True)
class Numbers:
    """The widths that the formats of a configuration need, and no more."""

    dim: int
    code_bits: int
    has_floats: bool
    exponents: range
    """What the lowest bit of a decoded significand can weigh. A field counts from the first."""

    @classmethod
    def of(cls, config: Config) -> Self:
        limits = []
        for each in config.formats:
            if isinstance(number := ENCODINGS[each].number, Float):
                scale = SCALE_BIAS if each.is_scaled else 0
                smallest = 1 - number.bias - FRACTION_BITS - scale
                largest = (1 << number.exponent_bits) - 1 - number.bias + scale
                limits += [smallest - FRACTION_BITS, largest - FRACTION_BITS]
        if limits and config.mixed_products and any(each.is_integer for each in config.formats):
            limits += [-FRACTION_BITS, LARGEST_INTEGER_BIT - FRACTION_BITS]
        exponents = range(min(limits, default=0), max(limits, default=0) + 1)
        code_bits = max(8, *(each.bits for each in config.formats))
        return cls(config.matrix_dim, code_bits, bool(limits), exponents)

    @property
    def integers(self) -> Self:
        """For hardware that never sees a float."""
        return replace(self, has_floats=False, exponents=range(1))

    @property
    def significand_bits(self) -> int:
        return SIGNIFICAND_BITS + 1 if self.has_floats else INTEGER_BITS

    @property
    def guard_bits(self) -> int:
        return PRODUCT_GUARD_BITS if self.has_floats else 0

    @property
    def operand(self) -> data.StructLayout:
        """One that is `special` is NaN if `zero`, and else infinite. Integers have exponent 0."""
        return data.StructLayout(
            {
                "significand": signed(self.significand_bits),
                "exponent": range(len(self.exponents)),
                "zero": int(self.has_floats),
                "special": int(self.has_floats),
            }
        )

    @property
    def sum(self) -> signed:
        """Wide enough for a column of products, so a sum is never normalised on its way down."""
        product_bits = 2 * (self.significand_bits - 1) + self.guard_bits
        return signed(product_bits + self.dim.bit_length())

    @property
    def scale(self) -> data.StructLayout:
        """The largest exponent of a sum's products, and their infinities. NaN counts as both."""
        return data.StructLayout(
            {
                "exponent": range(2 * len(self.exponents) - 1),
                "plus_infinity": int(self.has_floats),
                "minus_infinity": int(self.has_floats),
            }
        )
