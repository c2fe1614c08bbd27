"""A thread's ids, which the headers read by calling `__eddy_read_NAME` for the CSR `NAME`."""

from collections.abc import Mapping

from eddy_arch import Config
from eddy_arch.csrs import Csr
from eddy_arch.registers import MAX_GRID

from ..ir import I32, Instruction, Module
from .templates import declare_pure, expand

READ = "__eddy_read_"


def describe_id_reads(module: Module, config: Config) -> None:
    """An id is a constant of its thread, with a known range: reads may move and merge."""
    bounds: Mapping[str, tuple[int, int]] = {
        "LANE_ID": (0, config.lanes),
        **{f"THREAD_{axis}": (0, config.threads) for axis in "XYZ"},
        **{f"BLOCK_DIM_{axis}": (1, config.threads + 1) for axis in "XYZ"},
        **{f"BLOCK_{axis}": (0, most) for axis, most in zip("XYZ", MAX_GRID, strict=True)},
        **{f"GRID_DIM_{axis}": (1, most + 1) for axis, most in zip("XYZ", MAX_GRID, strict=True)},
        "GLOBAL_Y": (0, MAX_GRID[1] * config.threads),
        "GLOBAL_Z": (0, MAX_GRID[2] * config.threads),
    }
    for call in module.instructions:
        if call.callee.startswith(READ):
            call.options, call.flags = [], []  # Or two reads would not look alike.
            reader = declare_pure(module, call.callee, I32)
            known = bounds.get(call.callee.removeprefix(READ))
            reader.flags = ["noundef", *(["range(i32 {}, {})".format(*known)] if known else [])]


def expand_id_reads(module: Module) -> None:
    """After optimisation, since assembly cannot be declared safe to move."""

    def read(call: Instruction) -> list[Instruction] | None:
        if not call.callee.startswith(READ):
            return None
        csr = Csr[call.callee.removeprefix(READ)]
        return expand(
            call, f'%result = call i32 asm "csrr $0, {csr:#x}", "=r"() nounwind memory(none)'
        )

    module.rewrite(read)
