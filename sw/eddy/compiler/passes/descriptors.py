"""The words of a texture's or a surface's descriptor, which `<eddy/handles.h>` reads by a call."""

from eddy_arch import Config
from eddy_arch.memory_map import MEMORY_BASE
from eddy_arch.textures import DESCRIPTOR_ALIGNMENT

from ..ir import I32, Instruction, Module
from .templates import declare_pure, expand

_READ = "__eddy_descriptor_word"


def describe_descriptor_reads(module: Module) -> None:
    """No store changes a descriptor, and no handle makes a read fault: reads may move and merge."""
    for call in module.instructions:
        if call.callee == _READ:
            call.options, call.flags = [], []
            declare_pure(module, _READ, I32, I32, I32)


def expand_descriptor_reads(module: Module, config: Config) -> None:
    """After optimisation. A bad handle is made an address in the heap, where no load faults."""
    load = f"""
        %low = and i32 %handle, {config.memory_bytes - DESCRIPTOR_ALIGNMENT}
        %fits = icmp ult i32 %low, {config.heap_bytes}
        %offset = select i1 %fits, i32 %low, i32 0
        %address = add i32 %offset, {MEMORY_BASE - 2**32}
        %start = inttoptr i32 %address to ptr
        %place = getelementptr i32, ptr %start, i32 %word
        %result = load i32, ptr %place, align 4"""

    def read(call: Instruction) -> list[Instruction] | None:
        if call.callee != _READ:
            return None
        handle, word = call.arguments
        return expand(call, load, handle=handle, word=word)

    module.rewrite(read)
