"""Makes the model and the RTL agree again, after a launch that the model did not follow to its end.

Registers and shared memory outlive a launch, and a later kernel may read them, if only to spill a
register that it never set. The host can reach neither, so a program clears them on the RTL.
"""

from eddy.transport import PAGE_BYTES, TracedTransport, written_pages
from eddy_arch import Config, textures
from eddy_arch.csrs import Csr
from eddy_arch.isa import FLOAT_BASE
from eddy_arch.matrix import Descriptor, Slot
from eddy_arch.memory_map import ACCUMULATOR_BASE, MEMORY_BASE, SHARED_BASE
from eddy_arch.registers import Command, Register
from eddy_arch.table import ISA

from .lanes import broadcast
from .machine import Machine
from .past import Past
from .writers import Outsider

_BLANK = 1024
_BLANK_DESCRIPTOR = (
    textures.Descriptor.unpack(b"")
    ._replace(**dict.fromkeys(("red", "green", "blue", "alpha"), textures.Source.ZERO))
    .pack()
)
_SLICE = 1024
_CYCLES_PER_INSTRUCTION = 64  # Far more than working hardware needs.


def _clearing_program(config: Config) -> list[int]:
    """A bare program. Each thread clears every `threads`th word of shared memory, then itself."""
    pointer, other = 5, 6
    step = 4 * config.threads
    rounds = max(config.shared_bytes // step, 1)
    counter, stride = 7, 8

    def constant(rd: int, value: int) -> list[int]:
        low = ISA["addi"].encode(xd=rd, xs1=rd, imm_i=value)
        return [ISA["lui"].encode(xd=rd, imm_u=value + 0x800), low]

    clear_matrix_unit = [
        *(ISA[f"mset.{name}"].encode() for name in ("a", "as", "b", "bs")),
        *constant(pointer, ACCUMULATOR_BASE),
        *constant(other, ACCUMULATOR_BASE + config.accumulator_bytes),
        ISA["msw"].encode(xs1=pointer),
        ISA["addi"].encode(xd=pointer, xs1=pointer, imm_i=4 * config.lanes),
        ISA["bne"].encode(xs1=pointer, xs2=other, imm_b=-8),
    ]
    # The descriptor at `_BLANK` gives zero in every component.
    clear_texture_unit = [
        ISA["tex.set"].encode(),
        *constant(pointer, MEMORY_BASE + _BLANK),
        ISA["tex"].encode(xs1=pointer),
        ISA["lui"].encode(xd=pointer),
    ]
    return [
        ISA["addi"].encode(xd=other, imm_i=config.warps),
        ISA["auipc"].encode(xd=pointer),
        ISA["addi"].encode(xd=pointer, xs1=pointer, imm_i=12),
        ISA["wspawn"].encode(xs1=other, xs2=pointer),
        ISA["addi"].encode(xd=other, imm_i=-1),
        ISA["tmc"].encode(xs1=other),
        ISA["csrrs"].encode(xd=pointer, csr=Csr.MHARTID),
        *constant(other, min(step, config.shared_bytes) // 4 - 1),
        ISA["and"].encode(xd=pointer, xs1=pointer, xs2=other),
        *constant(other, SHARED_BASE),
        ISA["sh2add"].encode(xd=pointer, xs1=pointer, xs2=other),
        *constant(counter, rounds),
        *constant(stride, step),
        ISA["sw"].encode(xs1=pointer),
        ISA["add"].encode(xd=pointer, xs1=pointer, xs2=stride),
        ISA["addi"].encode(xd=counter, xs1=counter, imm_i=-1),
        ISA["bne"].encode(xs1=counter, imm_b=-12),
        *(clear_matrix_unit if config.matrix_dim else []),
        *(ISA["lui"].encode(xd=rd) for rd in range(1, FLOAT_BASE)),
        *(ISA["fmv.w.x"].encode(fd=rd) for rd in range(FLOAT_BASE) if config.fpu),
        *(clear_texture_unit if config.has_textures else []),
        *([ISA["rast.begin"].encode()] if config.has_rasteriser else []),
        ISA["tmc"].encode(),
    ]


def _clear_rtl(rtl: TracedTransport, config: Config) -> None:
    words = _clearing_program(config)
    code = b"".join(word.to_bytes(4, "little") for word in words)
    code = code.ljust(_BLANK, b"\0") + _BLANK_DESCRIPTOR
    displaced = rtl.read_memory(0, len(code))
    rtl.write_memory(0, code)
    rtl.write_register(Register.BARE, 1)
    rtl.write_register(Register.ENTRY, MEMORY_BASE)
    rtl.write_register(Register.COMMAND, Command.START)
    # Hardware that cannot finish this has a fault, which the next launch will show.
    instructions = config.warps * (len(words) + config.accumulator_bytes // config.lanes)
    instructions += config.shared_bytes // config.lanes
    for _ in range(0, instructions * _CYCLES_PER_INSTRUCTION, _SLICE):
        finished = rtl.wait(_SLICE)
        rtl.take_trace()
        if finished:
            break
    rtl.reset()
    rtl.take_trace()
    rtl.write_memory(0, displaced)


def recover(rtl: TracedTransport, machine: Machine, past: Past) -> None:
    """The RTL must be idle, and is left reset. Device memory keeps what the RTL made of it."""
    config, memory = machine.config, machine.memory
    _clear_rtl(rtl, config)
    for core in machine.cores:
        core.accumulators[:] = 0
        for warp in core.warps:
            warp.descriptors = dict.fromkeys(Slot, Descriptor())
            warp.registers = [broadcast(0, config.lanes)] * len(warp.registers)
            warp.high_halves.clear()
            warp.clear_graphics()
    memory.bytes[memory.shared_location(0) :] = 0
    memory.console.clear()
    past.clear_cores()
    for offset in pages_in_doubt(rtl, machine):
        if (page := rtl.read_memory(offset, PAGE_BYTES)) != memory.read(offset, PAGE_BYTES):
            memory.write(offset, page)
            past.memory.overwritten(Outsider.FORGOTTEN, offset, PAGE_BYTES)


def pages_in_doubt(rtl: TracedTransport, machine: Machine) -> list[int]:
    """The offsets of those that either side has written since they were last found equal."""
    size, pages = machine.config.memory_bytes, machine.memory.written_pages
    pages.update(written_pages(rtl, size))
    return sorted(page * PAGE_BYTES for page in pages if page * PAGE_BYTES < size)
