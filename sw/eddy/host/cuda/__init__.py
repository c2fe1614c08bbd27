"""CUDA for whole programs: `eddy cc`, and the libraries that its programs call.

A call turns its work into tasks, which follow those that CUDA's rules for streams put before them.
They run while the program waits. A kernel's fault is kept until the program next waits for the
device, as on any GPU.

cc/           `eddy cc`: nvcc's command line, the build, and a folder that stands for a toolkit
api           the table of every call; `library` builds its C side, with `launch.c`
calls/        the handlers, by subject; `table` adds one to the table
declarations  numbers, structs and prototypes, read from the headers that programs include
errors        the codes, and their texts
state         what a program has: its threads, handles, streams and contexts
context       one GPU of a program: its window of addresses, the order of its work, its fault
regions       what lies at an address
modules       the program's module files, and the kernels and variables in them
launches      a kernel's arguments, its limits and its run
arrays        CUDA arrays, and the other memory that textures read
references    the `texture<...>` and `surface<...>` variables, and what each launch finds in them
graphs        work that is recorded, to be done later
properties    what a GPU says of itself
libraries/    cuBLAS and cuRAND, as more rows of the table
"""
