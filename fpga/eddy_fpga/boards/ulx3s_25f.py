"""Radiona's ULX3S with a small ECP5."""

from dataclasses import replace

from amaranth_boards.ulx3s import ULX3S_25F_Platform

from eddy_fpga.boards import ulx3s_85f

BOARD = replace(
    ulx3s_85f.BOARD,
    name="ulx3s-25f",
    platform=ULX3S_25F_Platform,
    preset="nano",
    clock_mhz=50,
    other_presets={},
)
