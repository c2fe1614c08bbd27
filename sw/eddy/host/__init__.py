"""Whole programs, whose GPU is Eddy: `eddy exec` and `eddy cc`.

A program's library is a thin client. Each of its functions sends its arguments to a server in
Python, which has the one runtime and does the work. During a call the server may read and write
the program's memory, and call its functions. So an API is written in Python alone:

    API = Api(__name__, State, failed=error_code, refused=-1, types={"dim3": "3I", "error_t": "i"})

    @API.call("error_t copyIn(void* to, const void* from, size_t size)")
    def copy_in(state: State, to: int, source: int, size: int) -> int:
        state.process.gpu(0).driver.write(to, state.process.memory.read(source, size))
        return 0

`library.archive(API)` or `library.shared(API)` then has the C function `copyIn`.

What an API is written with:

table      `Api`: C prototypes, each with the function that serves it
process    `Process`: the program that is calling, its thread, its GPUs and its callbacks
memory     `HostMemory`: its memory, in which a bad pointer is an exception
mirrors    keeps some of that memory and its copy on a GPU alike
gpu        `Gpu`: a `Device`, and its pending work; `tasks` has copies and events for it
library    builds the client: `stubs` writes its functions, and `client/` has the rest

What serves it:

launcher   starts a program and serves it until it ends; a program that was started by itself
           runs `__main__` instead
server     takes one call at a time, from any number of processes; `children` stops its tools
wire       the messages on a socket
options    which GPUs a program gets; `selection` picks launches for the RTL
reporter   follows a GPU's launches, and moves those that are picked from `fast` to the RTL
journal    what ran where, for `--report`; `progress` shows a long launch on a terminal
workload   lets `eddy profile` and `eddy sweep` take a program as they take a script

The APIs:

cuda/      the CUDA runtime and its libraries
opencl/    an installable client driver for OpenCL 1.2
vulkan/    one for Vulkan 1.0

A whole machine, which has a server of its own:

qemu/      Eddy as a PCIe card of QEMU
"""
