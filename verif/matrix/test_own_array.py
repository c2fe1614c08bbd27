"""A user's array in the place of Eddy's. The labs run kernels on two."""

import gc

import pytest
from amaranth.lib import wiring

from eddy_arch import Config, ConfigError
from eddy_rtl.matrix import MatrixUnit
from eddy_rtl.matrix.array import SystolicArray
from eddy_rtl.matrix.cell import Cell
from eddy_rtl.matrix.wide_array import WideArray
from eddy_rtl.verilog import to_rtlil
from verif.matrix.reference import FAST_ARRAY

CONFIG = Config.preset("tiny", matrix_formats="int8", **FAST_ARRAY)
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.mark.parametrize(("base", "planes"), [(SystolicArray, 1), (WideArray, 2)])
def test_a_subclass_that_names_a_cell_gets_it_in_every_place(base, planes):
    built = []

    class MyCell(Cell):
        def elaborate(self, platform):
            built.append(self)
            return super().elaborate(platform)

    class MyArray(base):
        cell = MyCell

    to_rtlil(MatrixUnit(CONFIG, MyArray), "unit")
    assert len(built) == planes * CONFIG.matrix_dim**2


class NoPorts(wiring.Component):
    def __init__(self, numbers):
        super().__init__({})


class Instant(SystolicArray):
    def __init__(self, numbers):
        super().__init__(numbers)
        self.latency = 0


@pytest.mark.parametrize(
    ("kind", "complaint"), [(NoPorts, "needs the port row"), (Instant, "at least 1, not 0")]
)
def test_an_array_that_cannot_be_used_is_refused_with_the_reason(kind, complaint):
    with pytest.raises(ConfigError, match=complaint):
        to_rtlil(MatrixUnit(CONFIG, kind), "unit")
    gc.collect()  # What was never built warns now, and not in a later test.
