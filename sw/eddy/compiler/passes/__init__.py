"""Edits to the IR, which `driver` runs in order. Most come before LLVM's optimiser.

A front end marks kernels with the section `.kernel`, and passes each parameter as one IR
argument, as the `ilp32` and `lp64` ABIs do.

What the program consists of
  annotations   attributes that the headers leave for the passes
  pointers      takes CUDA from its host's 64-bit pointers to the lanes' 32 bits
  limits        refuses what is too large
  variables     those that the host can reach
  block_memory  those that each block has its own copy of, and their addresses
  kernels       each kernel's entry, and which functions are needed
  sources       which code is the user's, and has source lines
  unoptimised   keeps the optimiser from the user's code, for `-O0`

What it means where C++ leaves that open
  assumptions   takes back what clang lets the optimiser assume
  arithmetic    conversions out of range, wide shifts and division by zero
  rotations     the pairs of shifts that `arithmetic` takes as one rotation
  unset         local variables that are read before they are set
  threads       `volatile` and `__restrict__` among many threads
  long_words    64 bits in one piece, where there is `fp64`

Its speed
  ids           a thread's ids as constants; `global_ids` reads three of them as one
  descriptors   likewise the words of a texture's descriptor
  small_structs keeps the floats of a `float2` out of the integer registers
  constant_loads  those of a shader's uniforms, which no store can change
  aliasing      which accesses are to shared memory, for the scheduler
  special_functions  the special-function unit's instructions, and `--use_fast_math`'s divisions
  precision     warns of software `double` that looks like an accident

`templates` lets a pass write its new instructions as text.
"""
