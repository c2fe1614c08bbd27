"""A user's part may have no input that the GPU leaves undriven."""

import gc

import pytest
from amaranth import Fragment
from amaranth.lib import wiring

from eddy_arch import Config, ConfigError
from eddy_rtl import Components
from eddy_rtl.core import schedulers
from eddy_rtl.execute.alu import Alu
from eddy_rtl.execute.alu_pipe import AluPipe
from eddy_rtl.matrix import MatrixUnit
from eddy_rtl.matrix.array import SystolicArray
from eddy_rtl.matrix.cell import Cell

CONFIG = Config.preset("tiny", matrix_formats="int8")
pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


def with_port(kind, member):
    """A subclass of `kind` with one more port, `extra`."""

    class Mine(kind):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.more = wiring.Signature({**super().signature.members, "extra": member})
            self.extra = self.more.create().extra

        @property
        def signature(self):
            return self.more

    return Mine


def scheduler(member):
    return schedulers.build(CONFIG, Components(scheduler=with_port(schedulers.RoundRobin, member)))


def alu(member):
    return AluPipe(CONFIG, Components(alu=with_port(Alu, member)))


def array(member):
    return MatrixUnit(CONFIG, with_port(SystolicArray, member))


def cell(member):
    return MatrixUnit(CONFIG, type("Array", (SystolicArray,), {"cell": with_port(Cell, member)}))


@pytest.mark.parametrize("part", [scheduler, alu, array, cell])
def test_an_input_that_nothing_drives_is_named(part):
    with pytest.raises(ConfigError, match="nothing drives the input 'extra' of Mine"):
        Fragment.get(part(wiring.In(4)), None)
    gc.collect()  # What was never built warns now, and not in a later test.


def test_an_input_inside_an_outgoing_interface_is_named_and_an_output_is_allowed():
    Fragment.get(scheduler(wiring.Out(4).array(2)), None)
    with pytest.raises(ConfigError, match=r"'extra\.ready'"):
        scheduler(wiring.Out(wiring.Signature({"ready": wiring.In(1)})))
    gc.collect()


@pytest.mark.parametrize("name", ["rr", "gto"])
def test_eddys_own_schedulers_have_only_inputs_that_are_driven(name):
    built = schedulers.build(Config.preset("tiny", scheduler=name), Components())
    assert ("launched" in built.signature.members) == (name == "gto")
    Fragment.get(built, None)
