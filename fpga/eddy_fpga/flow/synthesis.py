"""The Yosys script: `synth_ecp5`, with the mapping to LUTs told what is slow in a full chip.

ABC finds the longest path, and then saves area on every other until it is nearly as long. So a
delay that it does not know about turns short paths into critical ones.
"""

from .sources import TOP

NETLIST = f"{TOP}.json"

WIRE_PS = 1000
"""From one LUT to the next. Yosys assumes a third of this."""
BLOCK_PS = 5500
"""How much later than a flip-flop's the output of a block RAM or a multiplier comes."""

_BLOCKS = "t:DP16KD t:MULT18X18D %u"
_BALANCE = "&sopb -R 10 -C 8", "&st"
_MAP = "&synch2", f"&if -W {WIRE_PS} -v"
_MAPPING = "&sweep", *_BALANCE, *_BALANCE, *_MAP, "&st", *_BALANCE, *_MAP
"""Balancing sums of products takes a sixth off the longest path, for no more area."""


def _steps(first: str, last: str) -> str:
    # Wide LUTs cost much area for little speed.
    return f"synth_ecp5 -top {TOP} -nowidelut -run {first}:{last}"


SYNTHESIS = (
    f"read_rtlil {TOP}.il",
    _steps("", "coarse"),
    # Amaranth names every field of every port. Each later pass is quicker without those aliases.
    "proc",
    "flatten",
    "delete t:$scopeinfo",
    "opt_clean -purge",
    _steps("coarse", "map_gates"),
    # A short sum is quicker in LUTs, which ABC can merge with their neighbours, than in a chain.
    "techmap t:$alu r:Y_WIDTH<=6 %i",
    _steps("map_gates", "map_luts"),
    # While ABC runs, a slow buffer follows each output of a block.
    "read_verilog -lib -specify <<END",
    "(* abc9_box *) module late(input A, output Y);",
    f"specify (A => Y) = {BLOCK_PS}; endspecify endmodule",
    "END",
    f"splitnets {_BLOCKS} %co1",
    "opt_clean",
    f"select -set outputs {_BLOCKS} %co1 w:* %i",
    f"scatter {_BLOCKS}",
    "insbuf -buf late A Y @outputs",
    "abc9 -maxlut 4 -script +" + ";".join(_MAPPING).replace(" ", ","),
    "chtype -map late $_BUF_",
    # The last step would name every cell, slowly.
    _steps("map_cells", "check"),
    "hierarchy -purge_lib",
    "check -assert",
    "blackbox =A:whitebox",
    f"write_json {NETLIST}",
)
