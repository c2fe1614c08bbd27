"""What `eddy demo` and `eddy bench` run.

workloads    kernels from `kernels/`, with their inputs and NumPy's answers
measurement  the cycles, counters and processor time of some launches
tally        the same for all the launches of a program, whatever devices it opens
demo         the table of the demo's workloads
suites       the table of benchmark suites, and those about the core
matrix       the suites about how busy `eddy.ops` keeps the array
weights      the suite about narrow, sparse and streamed weights
convolution  the suite about the convolutions of real networks
board        the suite about how much of its SDRAM's peak a simulated board uses
memory       the suite about the L2 and DRAM
queues       the suite about how soon a command queue starts a launch
drawing      the suite about the texture unit, the rasteriser and the renderer
vortex       the suite that compares cycles with Vortex's, which `vortex.toml` holds
examples     the suite that runs the programs of `examples/`
simulator    the suites about the speed of simulation
growth       the suite about how the host's time grows with the size of a job
debugger     the suite that times a step backwards in GDB
figures      one row of results with its target, and the devices that a suite measures on
record       results as JSON, with what they were measured with
"""
