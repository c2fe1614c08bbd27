"""The handlers. Each takes the process's `State`, and then the arguments of its C function.

registration  what clang's code says of a program's modules, before `main`
devices       errors, properties, limits and resets
allocations   device, managed and pinned memory
pools         allocations in a stream's order
copies        copies and fills in one to three dimensions, and those of variables
streams       streams, events and callbacks
kernels       launches, attributes and occupancy
graphs        capture, and graphs that are built node by node
driver        the driver API, where it differs from the runtime API
nvrtc         compiling while the program runs
"""
