"""Radiona's ULX3S with the largest ECP5."""

from amaranth_boards.ulx3s import ULX3S_85F_Platform

from eddy_fpga import Board, Region

_CORE, _MATRIX, _MEMORY = "gpu.core_0", "gpu.core_0.matrix.unit", "gpu.memory.load_store0"
_TEXTURES = f"{_CORE}.fpu.texture_unit_?"
_SAMPLER = f"{_TEXTURES}.sampler_0"
# Rows 22, 46, 70 and 82 have RAMs, and 10, 34 and 58 multipliers. The SDRAM is on the right.
_FLOORPLAN = (
    # Top right, if there is no matrix unit: the texture unit, and below it the rasteriser.
    Region(f"{_SAMPLER}.footprint", (34,), 58, 70),
    Region(f"{_SAMPLER}.addresses", (34,), 73, 83),
    Region(f"{_SAMPLER}.cache", (22,), 105, 120),
    Region(f"{_SAMPLER}.filter", (22,), 78, 102),
    Region(f"{_SAMPLER}.filter", (10,), 69, 119),
    Region(f"{_SAMPLER}.filter", (34,), 87, 119),
    Region(_TEXTURES, (22,), 62, 75),
    Region(_TEXTURES, (46,), 78, 84),
    Region(f"{_CORE}.fpu.rasteriser_?", (58,), 78, 92),
    # Bottom left: the lanes side by side, with a row of RAMs for each of the three operands.
    Region(f"{_CORE}.operands", (46, 70, 82), 4, 75),
    Region(f"{_CORE}.fpu", (58,), 4, 75),
    # Top left: fetch, issue and reconvergence.
    Region(f"{_CORE}.fetch", (22,), 49, 60),
    # Top right: the matrix unit.
    Region(f"{_MATRIX}.commands", (22,), 69, 73),
    Region(f"{_MATRIX}.commands", (34,), 73, 78),
    Region(f"{_MATRIX}.multiplier", (10,), 78, 119),
    Region(f"{_MATRIX}.accumulators", (22,), 78, 102),
    Region(f"{_MATRIX}.multiplier", (22,), 105, 120),
    # Bottom right: the memory system.
    Region(f"{_MEMORY}.shared", (46,), 87, 120),
    Region(f"{_MEMORY}.lookup", (70,), 84, 102),
    Region(f"{_MEMORY}.data_stage", (70,), 105, 120),
    Region("gpu.memory.bus", (82,), 100, 105),
)

BOARD = Board(
    name="ulx3s-85f",
    description="Radiona ULX3S",
    platform=ULX3S_85F_Platform,
    preset="ulx3s",
    floorplan=_FLOORPLAN,
    programmer=("--board", "ulx3s"),
    clock_mhz=45,  # The chip is so full that not every placement reaches 50.
    other_presets={"ulx3s-graphics": 50},
    reset_button="button_fire",
    # If the ESP32's GPIO0 is low, it may restart and take over the FPGA. Up to revision 3.0.x that
    # is L2, and F1 is its enable. From 3.1.6 on it is F1, and L2 is its GPIO22.
    held_high=("L2", "F1"),
    ftdi=True,
)
