"""Stops the clock of each block that `eddy_rtl.lib.sleep` marks as idle.

Verilator evaluates all the logic behind a clock at each of its edges, whether or not a register is
enabled. So an idle array would cost as much as a busy one. Waves, coverage and cocotb get the
Verilog as it is, and a test compares the two cycle by cycle.
"""

import re

_AWAKE = re.compile(r"^  (?:wire|reg) (\w+)__awake\b", re.MULTILINE)
_END = "endmodule"


def with_clock_gates(verilog: str) -> str:
    return _END.join(map(_gated, verilog.split(_END)))


def _gated(module: str) -> str:
    """As in a chip's clock gate, the enable changes only while the clock is low."""
    for name in _AWAKE.findall(module):
        instance = re.compile(rf"^(  \S+ +{name} \(\n(?:    .*\n)*?    \.clk\()clk", re.MULTILINE)
        gate = (
            f"  reg {name}__ticks = 1;\n"
            f"  always @(negedge clk) {name}__ticks <= {name}__awake | rst;\n"
        )
        module = instance.sub(rf"{gate}\1clk & {name}__ticks", module)
    return module
