"""Vulkan's formats: their names, how Eddy stores them, and what it can do with each."""

import re
import struct
from dataclasses import dataclass
from functools import cache

from eddy.runtime.images import Colour, Format
from eddy_arch import Config
from eddy_arch.textures import Encoding

from .codes import FormatFeature as Feature
from .codes import ImageAspect, Refusal, Result


def _each(layouts: str, kinds: str = "UNORM") -> list[str]:
    parts = (layout.partition("_") for layout in layouts.split())
    return [f"{bits}_{kind}{bar}{tail}" for bits, bar, tail in parts for kind in kinds.split()]


_FIXED, _WIDE = "UNORM SNORM USCALED SSCALED UINT SINT", "UINT SINT SFLOAT"
_ASTC = "4x4 5x4 5x5 6x5 6x6 8x5 8x6 8x8 10x5 10x6 10x8 10x10 12x10 12x12"
NAMES = [
    "UNDEFINED",
    *_each("R4G4_PACK8 R4G4B4A4_PACK16 B4G4R4A4_PACK16 R5G6B5_PACK16 B5G6R5_PACK16"),
    *_each("R5G5B5A1_PACK16 B5G5R5A1_PACK16 A1R5G5B5_PACK16"),
    *_each("R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8 A8B8G8R8_PACK32", f"{_FIXED} SRGB"),
    *_each("A2R10G10B10_PACK32 A2B10G10R10_PACK32", _FIXED),
    *_each("R16 R16G16 R16G16B16 R16G16B16A16", f"{_FIXED} SFLOAT"),
    *_each("R32 R32G32 R32G32B32 R32G32B32A32 R64 R64G64 R64G64B64 R64G64B64A64", _WIDE),
    *_each("B10G11R11_PACK32 E5B9G9R9_PACK32", "UFLOAT"),
    *("D16_UNORM", "X8_D24_UNORM_PACK32", "D32_SFLOAT", "S8_UINT"),
    *("D16_UNORM_S8_UINT", "D24_UNORM_S8_UINT", "D32_SFLOAT_S8_UINT"),
    *(
        f"{family}_{kind}_BLOCK"
        for families, kinds in (
            (["BC1_RGB", "BC1_RGBA", "BC2", "BC3"], "UNORM SRGB"),
            (["BC4", "BC5"], "UNORM SNORM"),
            (["BC6H"], "UFLOAT SFLOAT"),
            (["BC7", "ETC2_R8G8B8", "ETC2_R8G8B8A1", "ETC2_R8G8B8A8"], "UNORM SRGB"),
            (["EAC_R11", "EAC_R11G11"], "UNORM SNORM"),
            ([f"ASTC_{block}" for block in _ASTC.split()], "UNORM SRGB"),
        )
        for family in families
        for kind in kinds.split()
    ),
]
"""Those of Vulkan 1.0, by number."""

_ENCODINGS = {"USCALED": "UINT", "SSCALED": "SINT", "SFLOAT": "FLOAT"}
_DEPTHS = {"D16": Encoding.UNORM16, "D24": Encoding.FLOAT32, "D32": Encoding.FLOAT32}


@dataclass(frozen=True)
class Storage:
    """A format that Eddy has. Depth and stencil lie in separate planes of an image."""

    name: str
    planes: dict[ImageAspect, Format]

    @property
    def is_scaled(self) -> bool:
        return "SCALED" in self.name

    @property
    def has_24_bits(self) -> bool:
        """Such depth is kept as floats, and converted on its way to or from a buffer."""
        return "D24" in self.name

    def features(self, config: Config) -> Feature:
        """Those of its images, in either tiling."""
        first, is_colour = next(iter(self.planes.values())), ImageAspect.COLOR in self.planes
        if self.is_scaled or first.channels == 3:
            return Feature(0)
        is_blended, is_srgb = not first.encoding.is_integer, first.encoding is Encoding.SRGB8
        if is_srgb and first.channels < 4:
            return Feature(0)
        features = Feature.TRANSFER_SRC | Feature.TRANSFER_DST
        if config.has_textures:
            features |= Feature.SAMPLED_IMAGE | Feature.BLIT_SRC | Feature.BLIT_DST
            features |= Feature.SAMPLED_IMAGE_FILTER_LINEAR * is_blended
            features |= Feature.STORAGE_IMAGE * (is_colour and not is_srgb)
            features |= Feature.STORAGE_IMAGE_ATOMIC * (self.name in ("R32_UINT", "R32_SINT"))
        if config.has_rasteriser and is_colour:
            features |= Feature.COLOR_ATTACHMENT | Feature.COLOR_ATTACHMENT_BLEND * is_blended
        elif config.has_rasteriser:
            features |= Feature.DEPTH_STENCIL_ATTACHMENT
        return features

    def buffer_features(self, config: Config) -> Feature:
        if ImageAspect.COLOR not in self.planes or "SRGB" in self.name:
            return Feature(0)
        of_images, features = self.features(config), Feature(0)
        if Feature.STORAGE_IMAGE in of_images:
            features |= Feature.UNIFORM_TEXEL_BUFFER | Feature.STORAGE_TEXEL_BUFFER
        features |= Feature.STORAGE_TEXEL_BUFFER_ATOMIC * (
            Feature.STORAGE_IMAGE_ATOMIC in of_images
        )
        return features | Feature.VERTEX_BUFFER * config.has_rasteriser


@cache
def find(number: int) -> Storage | None:
    name = NAMES[number] if number < len(NAMES) else ""
    planes = {}
    for prefix, encoding in _DEPTHS.items():
        if name.removeprefix("X8_").startswith(prefix):
            planes[ImageAspect.DEPTH] = Format(encoding, 1)
    if name.endswith("S8_UINT"):
        planes[ImageAspect.STENCIL] = Format(Encoding.UINT8, 1)
    if found := re.fullmatch(r"[RGBA](8|16|32)((?:[RGBA]\1)*)_([A-Z]+)(_PACK32)?", name):
        # A packed format lists its channels from the highest byte down.
        order = re.sub(r"\d", "", name.partition("_")[0])[:: -1 if found[4] else 1]
        swizzle = "".join(str(order.index(x)) if x in order else "_+"[x == "A"] for x in "RGBA")
        encoding = Encoding[_ENCODINGS.get(found[3], found[3]) + found[1]]
        planes[ImageAspect.COLOR] = Format(encoding, len(order), swizzle)
    return Storage(name, planes) if planes else None


def name_of(number: int) -> str:
    return f"VK_FORMAT_{NAMES[number]}" if number < len(NAMES) else f"the format {number}"


def require_format(number: int, config: Config, feature: Feature) -> Storage:
    found = find(number)
    if not found or feature not in found.features(config) | found.buffer_features(config):
        use = "an image" if feature == Feature.TRANSFER_DST else f"a {feature.name}"
        message = f"Eddy does not support {name_of(number)} for {use}"
        raise Refusal(message, Result.ERROR_FORMAT_NOT_SUPPORTED)
    return found


def clear_colour(value: bytes, aspect: ImageAspect, format: Format) -> Colour:
    """What a `VkClearValue`, which is a union, means for one plane."""
    if aspect != ImageAspect.COLOR:
        depth, stencil = struct.unpack_from("fI", value)
        return (min(max(0.0, depth), 1) if aspect == ImageAspect.DEPTH else stencil & 0xFF, 0, 0, 0)
    encoding = format.encoding
    return struct.unpack("4" + ("Ii"[encoding.is_signed] if encoding.is_integer else "f"), value)
