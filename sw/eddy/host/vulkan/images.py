"""Images, their views, and samplers. Both tilings are plain rows, and a layout changes nothing."""

import struct
from dataclasses import replace

from eddy.base.sizes import round_up
from eddy.graphics import Compare
from eddy.graphics.renderer import require_rasteriser
from eddy.runtime import images
from eddy_arch.textures import Addressing, Shape

from .codes import (
    REMAINING,
    BorderColor,
    Filter,
    FormatFeature,
    ImageAspect,
    ImageUsage,
    Refusal,
    Result,
    SamplerAddressMode,
    known,
    refuse_if,
    require,
)
from .devices import Device
from .entry import created, entry
from .formats import require_format
from .instances import image_limits
from .layouts import Record
from .limits import ALIGNMENT, MAX_ANISOTROPY
from .memory import Resource, placed
from .session import Object, Session

VIEW_3D, VIEW_CUBE, VIEW_CUBE_ARRAY = 2, 3, 6
_ADDRESSING = {
    SamplerAddressMode.REPEAT: Addressing.WRAP,
    SamplerAddressMode.MIRRORED_REPEAT: Addressing.MIRROR,
    SamplerAddressMode.CLAMP_TO_EDGE: Addressing.CLAMP,
    SamplerAddressMode.CLAMP_TO_BORDER: Addressing.BORDER,
}
_BORDERS = (0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 1)


def _some(first: int, count: int, total: int, what: str) -> range:
    chosen = range(first, total if count == REMAINING else first + count)
    fits = chosen and chosen.stop <= total
    require(fits, f"an image of {total} {what} has no {count} from number {first} on")
    return chosen


@created
class Image(Resource):
    """Its `planes` follow each other. The address of each is its offset."""

    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        config = device.config
        if info.usage & (ImageUsage.COLOR_ATTACHMENT | ImageUsage.DEPTH_STENCIL_ATTACHMENT):
            require_rasteriser(config)
        if info.usage & (ImageUsage.SAMPLED | ImageUsage.STORAGE):
            images.require_textures(config)
        most = image_limits(config, info.format, info.imageType, info.usage, info.flags)
        refuse_if(info.samples != 1, f"multisampling ({info.samples} samples a pixel)")
        given = *info.extent, info.arrayLayers
        allowed = *most["maxExtent"], most["maxArrayLayers"]
        if any(side > limit for side, limit in zip(given, allowed, strict=True)):
            message = f"an image's sides and layers may be at most {allowed}, not {given}"
            raise Refusal(message, Result.ERROR_FORMAT_NOT_SUPPORTED)

        self.format = require_format(info.format, config, FormatFeature.TRANSFER_DST)
        self.shape, self.levels, self.layers = Shape(info.imageType), info.mipLevels, given[3]
        self.planes: dict[ImageAspect, images.Image] = {}
        self.size = 0
        for aspect, format in self.format.planes.items():
            sides = given[0], given[1], given[2] * self.layers
            start = round_up(self.size, ALIGNMENT)
            self.planes[aspect] = plane = images.Image(
                start, format, *sides, self.shape, self.levels
            )
            self.size = start + plane.bytes

    def aspects(self, mask: int) -> list[ImageAspect]:
        found = [each for each in self.planes if each & mask]
        require(found, f"an image of VK_FORMAT_{self.format.name} has no aspect {mask:#x}")
        return found

    def levels_of(self, subresources: Record) -> range:
        return _some(subresources.baseMipLevel, subresources.levelCount, self.levels, "levels")

    def level(self, aspect: ImageAspect, level: int, first: int, count: int) -> images.Image:
        """Some layers of one level. A volume has one layer, with all its slices."""
        _some(level, 1, self.levels, "levels")
        layers, plane = _some(first, count, self.layers, "layers"), self.planes[aspect].level(level)
        return plane if self.shape is Shape.VOLUME else plane.layer(first, len(layers))

    def texels(self, aspect: ImageAspect, which: Record, writes: bool = False) -> images.Image:
        """A `VkImageSubresourceLayers`, for work that is running."""
        level = self.level(aspect, which.mipLevel, which.baseArrayLayer, which.layerCount)
        return placed(level, self.use(writes))


@created
class ImageView(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        self._image, which = info.image, info.subresourceRange
        self.is_cube = info.viewType in (VIEW_CUBE, VIEW_CUBE_ARRAY)
        self._aspect = self._image.aspects(which.aspectMask)[0]
        own = require_format(info.format, device.config, FormatFeature.TRANSFER_DST)
        sizes = [{a: x.bytes for a, x in each.planes.items()} for each in (own, self._image.format)]
        require(sizes[0] == sizes[1], f"a view of {self._image.format.name} cannot be {own.name}")

        levels = self._image.levels_of(which)
        self._planes: dict[ImageAspect, images.Image] = {}
        for aspect, format in own.planes.items():
            plane = replace(self._image.planes[aspect], format=format).level(levels[0], len(levels))
            if plane.shape is not Shape.VOLUME or info.viewType != VIEW_3D:
                layers = _some(which.baseArrayLayer, which.layerCount, plane.depth, "layers")
                plane = plane.layer(layers[0], len(layers))
            self._planes[aspect] = plane
        seen = self._planes[self._aspect]
        self._seen = replace(seen, format=_swizzled(seen.format, info.components))

    def texels(self, writes: bool) -> images.Image:
        """What a shader sees."""
        return placed(self._seen, self._image.use(writes))

    def attachment(self, aspect: ImageAspect, layer: int) -> images.Image:
        plane = self._planes.get(aspect)
        if not plane or layer >= plane.depth:
            raise Refusal(f"a framebuffer's view has no {aspect.name} in layer {layer}")
        return placed(plane.level(0).layer(layer), self._image.use(writes=True))


def _swizzled(format: images.Format, components: list[int]) -> images.Format:
    require(max(components) < 7, f"{max(components)} is no VkComponentSwizzle")
    choices = ((own, "_", "+", *format.swizzle) for own in format.swizzle)
    chosen = (each[n] for each, n in zip(choices, components, strict=True))
    return replace(format, swizzle="".join(chosen))


@created
class Sampler(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        images.require_textures(device.config)
        modes = info.addressModeU, info.addressModeV, info.addressModeW
        x, y, z = (_ADDRESSING[known(SamplerAddressMode, each)] for each in modes)
        has_border = Addressing.BORDER in (x, y, z)
        self._state = images.Sampler(
            (x, y, z),
            normalised=not info.unnormalizedCoordinates,
            magnify_linear=known(Filter, info.magFilter) is Filter.LINEAR,
            minify_linear=known(Filter, info.minFilter) is Filter.LINEAR,
            levels_linear=bool(info.mipmapMode),
            border=_BORDERS[known(BorderColor, info.borderColor) // 2 if has_border else 0],
            bias=info.mipLodBias,
            least_detail=info.minLod,
            most_detail=info.maxLod,
        )
        compare = known(Compare, info.compareOp, "compareOp") + 1 if info.compareEnable else 0
        is_smooth = self._state.magnify_linear and self._state.minify_linear
        self.is_anisotropic: bool = info.anisotropyEnable and info.maxAnisotropy >= 2 and is_smooth
        anisotropy = int(min(info.maxAnisotropy, MAX_ANISOTROPY)) if self.is_anisotropic else 1
        self._spare = struct.pack("II", compare, anisotropy - 1)

    def describe(self, view: ImageView) -> bytes:
        clamped = replace(self._state, addressing=(Addressing.CLAMP,) * 3)
        state = clamped if view.is_cube else self._state
        return images.describe(view.texels(writes=False), state, self._spare)


@entry("vkGetImageSubresourceLayout", "Device Image which:*ImageSubresource out:ptr")
def subresource_layout(session: Session, image: Image, which: Record, out: int) -> None:
    level = image.level(image.aspects(which.aspectMask)[0], which.mipLevel, which.arrayLayer, 1)
    pitches = level.row_pitch, level.slice_pitch, level.slice_pitch
    session.write(out, "SubresourceLayout", level.address, level.bytes, *pitches)
