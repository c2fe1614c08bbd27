"""The host's side of a device: all that stands between a user's call and a transport.

What users hold:

device         `Device`: opens a backend, compiles, and makes arrays
arrays         `DeviceArray`; `shapes` has its shapes and types, `layouts` its strides
               and `orders` their names; `host_values` has its Python values, and `array_methods`
               the operators and methods that `eddy.arrays` carries out
module         `Module`: compiled code in device memory, or a bare program
kernel         `Kernel`: checks a launch and submits it
streams        `Stream` and `Event`

What a call passes through, in order:

configuration  presets, TOML files and settings to a `Config`
backends       a backend's name to a transport
arguments      checks arguments against a signature, and packs them; `elements` compares types
queue          orders `tasks`, the copies and launches, and lets time pass while the host waits
run            a launch as a task of the queue, and the `Run` that reports it
copies         likewise, to the device, from it and within it
feeder         puts the tasks of streams in the device's command queues, each of which has a `ring`;
               `precedence` says which launch is next
launch         watches a launch to its end, or `queued_launch` does; `watchdog` has their limits
reports        an outcome to an error that names the thread and the source line
hazards        likewise for what the sanitizer found
witness        turns a mismatch into a `saved_launch`, which `replay` runs again
driver         a device's transport, memory and queue; `allocator` hands out its `gaps`
heap           the memory of `malloc` on the device
control        the control registers; `console` and `interrupts` serve printing and Ctrl-C

Beside that path:

texture_memory CUDA's arrays, and `texture_handles` its textures and surfaces, as `images`
checks         refusals of an option's value
opencl_images  OpenCL's formats, and an image as its kernels take it; `opencl_handles` makes
               one of a texture
library        compiles the kernels that come with Eddy
profiler/      a launch's trace and counters to its `Profile`
energy/        its counters to an estimate of its picojoules
watchers       lets a command see and change the devices of a program; `script` runs one for it
extensions     `--isa` and `--component`: `references` finds what they name in `user_files`
tuning         the tilings that `eddy tune` found, and their file
provenance     what a saved result was measured with
"""

from .arguments import LocalMemory
from .arrays import DeviceArray
from .device import Device
from .kernel import Kernel
from .module import Module
from .run import Run
from .streams import Event, Stream, get_elapsed_cycles

__all__ = [
    "Device",
    "DeviceArray",
    "Event",
    "Kernel",
    "LocalMemory",
    "Module",
    "Run",
    "Stream",
    "get_elapsed_cycles",
]
