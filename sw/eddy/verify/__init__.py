"""Verification of the RTL against the model: what `eddy regress` runs, and benches for blocks.

regress/     many programs on many configurations, as jobs for local cores or a cluster
coverage/    lines and toggles, as Verilator counts them
replay       programs one after another in this process
campaign     from a program that fails to a small one with its waves
suite        the programs that a GPU can be given: seeds and sweeps
checks/      runs a program in lockstep, and judges it
functional/  the cover points, and how to find them in a run
stimulus/    random programs and sweeps, and how to make a failing one small
hardware     the GPU under test
programs     assembles and starts a program, with no compiler or runtime
bench        cocotb tests of one block
"""
