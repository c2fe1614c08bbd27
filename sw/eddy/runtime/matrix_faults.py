"""Words for the faults of the matrix unit."""

from eddy_arch import Config
from eddy_arch.faults import Fault
from eddy_arch.formats import OPERAND_FORMATS, SCALE_BLOCK, Format
from eddy_arch.matrix import MAX_ROWS, ORIGIN_BITS, SHAPE_FIELDS, SIDE_BITS, TEXEL_FORMATS
from eddy_arch.memory_map import MEMORY_BASE, SHARED_BASE

from .control import Descriptor, FaultRecord

TILE_TOO_LARGE = (
    f"a tile's rows and columns must each be 0 to {(1 << SIDE_BITS) - 1}; take a part() of it"
)
TEXELS_TOO_FAR = (
    f"a copy of texels starts at an x and a y from {-(1 << ORIGIN_BITS - 1)} to "
    f"{(1 << ORIGIN_BITS - 1) - 1}, in a layer from 0 to {(1 << SIDE_BITS) - 1} and a level from "
    f"0 to {(1 << SHAPE_FIELDS['format']) - 1}"
)


def explain_matrix_fault(fault: FaultRecord, launch: Descriptor, config: Config) -> str:
    where = f"address {fault.address:#010x}"
    shared = config.shared_bytes if launch.bare else launch.shared_bytes
    accumulators = config.accumulator_bytes if launch.bare else launch.accumulator_bytes
    match fault.kind:
        case Fault.TILE_FORMAT:
            return _bad_format(fault.address, config)
        case Fault.TILE_SHAPE:
            return (
                f"the tile at {where} has the wrong shape for this multiply: A must be M x K, B "
                f"K x N and the accumulators M x N, with no side 0, M at most {MAX_ROWS}, and one "
                f"scale for every {SCALE_BLOCK} of K in an MX format"
            )
        case Fault.TILE_OUT_OF_RANGE if fault.address >= SHARED_BASE:
            return (
                f"the tile at {where} is out of range: it leaves the block's {shared} bytes of "
                "shared memory; check its rows, columns and stride"
            )
        case Fault.TILE_OUT_OF_RANGE:
            return (
                f"the tile at {where} is out of range: a multiply reads only shared memory, and a "
                f"copy also reaches device memory, from {MEMORY_BASE:#x} to "
                f"{MEMORY_BASE + config.heap_bytes:#x}"
            )
        case Fault.ACCUMULATOR_MISALIGNED:
            return (
                f"misaligned accumulators at {where}: a move starts at a multiple of warpSize "
                f"({config.lanes}) accumulators, and each row of a multiply at a multiple of "
                f"matrix_dim ({config.matrix_dim})"
            )
    return (
        f"the accumulators at {where} are out of range: the block has {accumulators} bytes of "
        "them; check the index, and that the array is declared __accumulator__"
    )


def explain_texels_fault(fault: FaultRecord, launch: Descriptor, config: Config) -> str:
    """Of `mcopy.tex`. The fault's address is the texture's handle, or the tile's pointer."""
    match fault.kind:
        case Fault.TILE_FORMAT if fault.address in set(Format):
            allowed = ", ".join(each.name.lower() for each in TEXEL_FORMATS)
            return (
                f"texels do not convert to {Format(fault.address).name.lower()}, only to {allowed}"
            )
        case Fault.TILE_SHAPE:
            return (
                "a copy of texels takes 1, 2 or 4 components of each, and its tile's columns must "
                "be a multiple of that number"
            )
        case Fault.TILE_OUT_OF_RANGE if fault.address < SHARED_BASE:
            return (
                f"a copy of texels cannot use address {fault.address:#010x}: its source must be "
                "a texture's handle, and its tile must be in shared memory"
            )
    return explain_matrix_fault(fault, launch, config)


def _bad_format(number: int, config: Config) -> str:
    if number not in set(Format):
        return f"a tile has format {number}, which is none of 0 to {max(Format):d}"
    name = Format(number).name.lower()
    if number in OPERAND_FORMATS and number not in config.formats:
        return (
            f"the matrix unit is built without the format {name}: add it to "
            f'matrix_formats="{config.matrix_formats}"'
        )
    pairing = "without mixed_products, A and B must both be integers or both floats, and "
    return (
        f"a tile of {name} has no place in this multiply: "
        f"{'' if config.mixed_products else pairing}e8m0 is for the scales alone"
    )
