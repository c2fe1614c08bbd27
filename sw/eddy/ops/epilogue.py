"""The host's side of `kernels/epilogue.h`: a formula that a product's kernel stores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy.runtime import DeviceArray

from .elements import Dtype
from .formulas import Formula
from .functions import c_name
from .generator import Element, words
from .launches import Launch


@dataclass(frozen=True)
class Epilogue:
    """`out[...] = formula`, over (batch, row, column). Its term `Sum` is of `sum_type`.

    `out` must share no memory with anything that the kernel reads. If it is `transposed`, the
    kernel computes the transpose of each matrix: its rows are the columns of `out`.
    """

    formula: Formula
    sum_type: Dtype
    out: DeviceArray
    transposed: bool = False

    @property
    def _axes(self) -> tuple[int, int, int]:
        return (0, 2, 1) if self.transposed else (0, 1, 2)

    @property
    def strides(self) -> NDArray[np.uint32]:
        """The kernel's `Strides`."""
        layouts = Element(self.formula, self.out).layouts
        return words([each.strides[axis] for axis in self._axes for each in layouts])

    @property
    def joins_batches(self) -> bool:
        """Whether a row past the last of one matrix is the first of the next, in every operand."""
        batch, rows, _ = self.out.shape
        layouts = Element(self.formula, self.out).layouts
        return batch == 1 or all(each.strides[0] == rows * each.strides[1] for each in layouts)

    def launch(
        self,
        file: str,
        macros: Mapping[str, int | str],
        threads: tuple[int | tuple[int, ...], int],
        arguments: tuple[Any, ...],
        multiply_adds: int = 0,
        along: int = 1,
    ) -> Launch:
        """Of the kernel of `kernels/FILE.cu`, whose last parameters are `EPILOGUE_PARAMETERS`.

        Its threads step `along` that axis of the result.
        """
        element = Element(self.formula, self.out)
        return Launch(
            self.out.device,
            element.source(file, [each.strides[self._axes[along]] for each in element.layouts]),
            file,
            {**macros, "SUM_TYPE": c_name(self.sum_type)},
            *threads,
            (*arguments, *element.arguments, self.strides),
            multiply_adds,
            self.sum_type.kind != "f",
        )
