"""What clang is told about the device."""

from dataclasses import dataclass, fields
from enum import IntEnum

from eddy_arch import Config, matrix, raster, textures
from eddy_arch.csrs import Csr
from eddy_arch.faults import Trap
from eddy_arch.formats import SCALE_BLOCK, Format
from eddy_arch.isa import InstructionSet
from eddy_arch.memory_map import SHARED_BASE

TRIPLE = "riscv32-unknown-elf"
DATA_LAYOUT = "e-m:e-p:32:32-i64:64-n32-S128"
WIDE_TRIPLE = "riscv64-unknown-elf"
"""What CUDA's front end compiles for, to get the sizes of a 64-bit host. See `passes.pointers`."""

_INTEGER_EXTENSIONS = ("m", "a", "zicsr", "zacas", "zba", "zbb", "zicond")
_FLOAT_EXTENSIONS = ("f", "zfhmin")
STANDARD_EXTENSIONS = ("i", *_INTEGER_EXTENSIONS, *_FLOAT_EXTENSIONS, "d")


class Stamp(IntEnum):
    """A live descriptor of CUDA's holds its handle xor one of these. Each is a single `lui`."""

    TEXTURE = 0x5E71_3000
    SURFACE = 0x5E71_5000


def _graphics_macros() -> dict[str, int]:
    enums = textures.Encoding, textures.Shape, textures.Addressing, textures.Source, Stamp
    return {
        **{f"{each.__name__.upper()}_{x.name}": x.value for each in enums for x in each},
        **{f"TEXTURE_{name.upper()}_AT": at for name, at in textures.FIELD_AT.items()},
        **{f"TEXTURE_{name.upper()}_BITS": bits for name, bits in textures.FIELD_BITS.items()},
        "TEXTURE_DESCRIPTOR_BYTES": textures.DESCRIPTOR_BYTES,
        **{f"RASTER_{name}": n for name, n in vars(raster).items() if isinstance(n, int)},
    }


@dataclass(frozen=True)
class Target:
    config: Config
    isa: InstructionSet

    @property
    def abi(self) -> str:
        return "ilp32f" if self.config.fpu else "ilp32"

    @property
    def flags(self) -> list[str]:
        """For clang's compiler proper and for its assembler."""
        extensions = (*_INTEGER_EXTENSIONS, *(_FLOAT_EXTENSIONS if self.config.fpu else ()))
        extensions += ("d",) * self.config.has_fp64
        features = (
            word for name in (*extensions, "relax") for word in ("-target-feature", f"+{name}")
        )
        return ["-triple", TRIPLE, *features]

    @property
    def header_macros(self) -> list[str]:
        """What the built-in headers depend on. They are precompiled once for each such list."""
        values = {
            "LANES": self.config.lanes,
            "FPU": self.config.fpu,
            "SFU": self.config.sfu,
            "FP64": self.config.fp64,
            "LONG_ATOMICS": self.config.has_long_atomics,
            "STACK_BYTES": self.config.stack_bytes,
            "SHARED_BASE": SHARED_BASE,
            **{f"CSR_{csr.name}": csr.value for csr in Csr},
            **{f"TRAP_{trap.name}": trap.value for trap in Trap},
            **_graphics_macros(),
        }
        return [f"-DEDDY_{name}={value:d}" for name, value in values.items()]

    @property
    def macros(self) -> list[str]:
        """Those, and every number in the configuration: `EDDY_WARPS`, `EDDY_SHARED_KIB` ..."""
        values = {each.name.upper(): getattr(self.config, each.name) for each in fields(Config)}
        values |= {f"FORMAT_{each.name}": each.value for each in Format} | {
            "MATRIX_FORMATS": self.config.format_mask,
            "MATRIX_MAX_ROWS": matrix.MAX_ROWS,
            "MATRIX_SCALE_BLOCK": SCALE_BLOCK,
            "MATRIX_ORIGIN_BITS": matrix.ORIGIN_BITS,
            "MATRIX_TEXEL_FORMATS": sum(1 << each for each in matrix.TEXEL_FORMATS),
            "MATRIX_TEXEL_COPIES": int(self.config.has_texel_copies),
            "MATRIX_SIDE_BITS": matrix.SIDE_BITS,
            "MATRIX_FORMAT_BIT": matrix.first_bit("format"),
            "MATRIX_TRANSPOSED_BIT": matrix.first_bit("transposed"),
        }
        numbers = (f"-DEDDY_{name}={+n}" for name, n in values.items() if not isinstance(n, str))
        return list(dict.fromkeys([*self.header_macros, *numbers]))
