"""From a board and a configuration to a bitstream.

build     the steps in turn, and the verdict
sources   elaborates the top level into RTLIL and pin constraints
synthesis the script that Yosys runs
tools     finds and runs Yosys, nextpnr and ecppack
netlist   what each block of the synthesised design takes
timing    the clock reached, and the critical path
advice    which `Config` field to lower
report    all of that, as text and as JSON
"""
