"""An installable client driver for Vulkan 1.0. It draws with `eddy.graphics`: see docs/vulkan.md.

A command buffer is a list of Python calls, which run when it is submitted.

icd          the library, and how the system's loader finds it; `api` is its whole table
entry        makes a handler of a function that takes objects and structs, and raises `codes`
layouts      reads and writes the structs that `structs.txt` describes
session      the handles of one process, and its waits
limits       features, limits and extensions; `formats` has the formats

Each of these has some kinds of object, and their calls:

instances    instances and physical devices
devices      a device and its queue; `queues` has submission, fences, semaphores and events
memory       memory and buffers
images       images, views and samplers
descriptors  descriptor sets; `tables` turns them into what a shader reads
pipelines    pipelines, made of `shaders`
passes       render passes and framebuffers
queries      occlusion and timestamps
surfaces     X11 windows, which `window.c` paints; `swapchains` presents to them
commands     command buffers, whose commands are in:
    draws      draws, dispatches and their state
    clears     clears and fills
    transfers  copies and blits; `pixels` launches the `kernels/` of both
"""
