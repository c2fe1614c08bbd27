"""`eddy debug`: stock GDB on a kernel, forwards and backwards.

A launch is a history of instructions, which the model can replay from a snapshot. On the model it
grows as GDB goes on. On the RTL it is recorded whole, in lockstep, before GDB sees it.

Time       `history` goes to any instruction, with `snapshots`; `late_values` keeps what the RTL
           loaded, and `steering` chooses the next warp on the model
State      `threads` are what GDB selects, each with `registers` and its view of the `spaces`
Stopping   `motion` runs until the next of the `stops`, which may be one of the `breakpoints`,
           whose `conditions` it evaluates; `launch` adds faults and the sanitizer's findings
GDB        `stub` answers its packets, which `wire` frames; `symbols` gives it the code;
           `views` and `focus` serve the commands that `cuda.gdb` and `setup.gdb` add
Processes  `terminal` starts GDB beside the `program`'s process, whose `session` takes each launch
           over; `gdb` finds one that will do
"""
