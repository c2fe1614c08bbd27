"""The three pipes, which work side by side, and the units in them. Each takes a beat a cycle.

alu_pipe         gives its result in the same cycle:
  alu              integer arithmetic and logic, one for each lane
  csr              ids and counters; `float_csrs` holds each thread's `fcsr`
  cross_lane       votes and shuffles
  gather           keeps a bit of each lane, for votes and branches
resolve          is its next stage:
  warp_control     branches, jumps and the SIMT instructions
fpu_pipe         serves these and `graphics`, which follow the protocol of `unit`:
  multiply_add     multiplies and floating point, at a fixed latency; fpu/ has the arithmetic
  divider          division and square root, one beat at a time; `narrowed` gives it fewer lanes
  double/          arithmetic on doubles, and conversions to them
  sfu/             reciprocals, roots, powers, logarithms and sines, from a table
load_store_pipe  queues requests for the memory system:
  address          where a load or store leads
  word_pairs       an access of 64 bits as pairs of words
first_fault      keeps the fault that stops the core, of those that the pipes find
"""
