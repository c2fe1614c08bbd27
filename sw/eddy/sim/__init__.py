"""Simulation of the RTL under Verilator.

Building
  design            the Verilog of the GPU, or of any component
  inputs            the variables and files that a design reads, which decide when it is stale
  verilate          turns Verilog and a C++ driver into a program or a library

At native speed
  native            the transport behind `Device("rtl")`
  library           builds and loads harness/, the C++ with the clock, the host and the AXI memory
  clock_gates       stops the clocks of idle blocks
  memory            the host's view of device memory
  dram/             when a DRAM would answer: its timings, its controller and its counters
  signal_lists      what GTKWave and Surfer are to show of a mismatch

A whole board
  board/            its top level or netlist, with an SDRAM model and a pseudo-terminal

Under cocotb
  bench             runs cocotb tests on an Amaranth component
  streams           clock, reset and ready/valid drivers for those tests
  payloads          a port's bits as dicts and lists
  cocotb_transport  a transport whose AXI ports are driven by `cocotb_server`
"""
