"""The handlers. Each takes the process's `State`, and then the arguments of its C function.

registration  what clang's code says of a program's modules, before `main`
devices       errors, properties, limits and resets
allocations   device, managed and pinned memory
pools         allocations in a stream's order
copies        copies and fills in one to three dimensions, and those of variables
array_memory  CUDA arrays and their levels; `array_copies` fills and reads them
textures      texture and surface objects, and the binding of references
streams       streams, events and callbacks
kernels       launches, attributes and occupancy
graphs        capture, and graphs that are built node by node
driver        the driver API, where it differs from the runtime API; `driver_textures` has more
nvrtc         compiling while the program runs
"""
