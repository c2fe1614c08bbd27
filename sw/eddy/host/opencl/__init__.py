"""An installable client driver for OpenCL 1.2.

A command goes to its GPU as tasks, once those before it are there or over. That is in the call that
enqueues it, unless it waits for a user event or another GPU. Tasks run while the program waits.

icd        the library, and how the system's loader finds it; `api` is its whole table
entry      makes a handler of a function that takes objects and raises `codes`
objects    handles and counts of references; `session` has those of one process

Each of these has a kind of object, and its calls:

devices    the platform, and what its devices say of themselves
contexts   contexts
queues     command queues, markers and barriers; `events` runs their commands in order
buffers    buffers and sub-buffers; `transfers` reads, writes, copies, fills and maps their `boxes`
images     images; `image_transfers` does the same for them
samplers   samplers
programs   sources and binaries; `building` compiles them, and links an `executable`
kernels    kernels and their arguments; `launches` enqueues them
absent     what Eddy lacks
"""
