"""The RTL's decoder, on every code of every format."""

import random

import cocotb
import numpy as np
import pytest
from amaranth import Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eddy_arch import Config
from eddy_rtl.matrix.decoder import Decoder
from eddy_rtl.matrix.numbers import Numbers
from verif import bench
from verif.matrix import reference

WIDTH = 64
OPERAND = np.dtype([("significand", "<i2"), ("exponent", "<u2"), ("zero", "u1"), ("special", "u1")])


class Decoders(wiring.Component):
    """Many side by side, with fields that NumPy can read, so that few cycles cover every code."""

    def __init__(self, config):
        self._config = config
        operand = data.StructLayout({name: 8 * OPERAND[name].itemsize for name in OPERAND.names})
        super().__init__(
            {
                "format": In(4),
                "integer": In(1),
                "codes": In(data.ArrayLayout(32, WIDTH)),
                "scales": In(data.ArrayLayout(8, WIDTH)),
                "operands": Out(data.ArrayLayout(operand, WIDTH)),
            }
        )

    def elaborate(self, platform):
        m = Module()
        for index, operand in enumerate(self.operands):
            m.submodules[f"decoder_{index}"] = decoder = Decoder(self._config, self._config.formats)
            m.d.comb += [
                Value.cast(decoder.format).eq(self.format),
                decoder.code.eq(self.codes[index]),
                decoder.scale.eq(self.scales[index]),
                decoder.present.eq(1),
                decoder.integer.eq(self.integer),
                *(operand[name].eq(decoder.operand[name]) for name in OPERAND.names),
            ]
        return m


async def decoded(dut, codes, scales):
    padding = WIDTH * Decoder.latency + -len(codes) % WIDTH
    batches = [np.pad(each, (0, padding)).reshape(-1, WIDTH) for each in (codes, scales)]
    output = bytearray()
    for some_codes, some_scales in zip(*batches, strict=True):
        dut.codes.value = int.from_bytes(some_codes.astype("<u4"), "little")
        dut.scales.value = int.from_bytes(some_scales.astype("u1"), "little")
        await dut.clk.rising_edge
        output += int(str(dut.operands.value), 2).to_bytes(WIDTH * OPERAND.itemsize, "little")
    return np.frombuffer(output, OPERAND)[WIDTH * Decoder.latency :][: len(codes)]


@cocotb.test()
async def every_code_decodes_as_in_ml_dtypes_and_gfloat(dut):
    await bench.start(dut)
    config = bench.parameters()["config"]
    rng = np.random.default_rng(random.getrandbits(32))
    as_floats = [(each, False) for each in config.formats]
    for format, integer in [*as_floats, *((f, True) for f in config.formats if f.is_integer)]:
        dut.format.value, dut.integer.value = int(format), integer
        codes, scales = reference.every_code(format, rng)
        ignored = rng.integers(256, size=len(codes))
        got = await decoded(dut, codes, ignored if scales is None else scales)
        values = got["significand"].astype(np.float64)
        if not integer:
            assert ((abs(values) >= 1024) | (values == 0)).all(), "not normalised"
            np.testing.assert_array_equal(got["zero"], values == 0)
            values = np.ldexp(values, got["exponent"].astype(int) + Numbers.of(config).exponents[0])
        special = np.where(got["zero"], np.nan, np.copysign(np.inf, values))
        values = np.where(got["special"], special, values)
        np.testing.assert_array_equal(values, reference.values(format, codes, scales), format.name)


@pytest.mark.parametrize(
    "formats",
    [
        pytest.param("all", marks=pytest.mark.slow),
        pytest.param("int8,fp16", marks=pytest.mark.large),
    ],
)
def test_the_decoder(formats):
    config = Config(matrix_dim=4, matrix_formats=formats)
    bench.run(Decoders(config), __file__, config=config)
