"""Render passes and framebuffers. Each subpass is one pass of the renderer."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from eddy import graphics
from eddy.graphics.renderer import require_rasteriser
from eddy.graphics.state import MAX_COLOURS
from eddy_arch.raster import TILE

from .codes import (
    UNUSED,
    AttachmentLoadOp,
    AttachmentStoreOp,
    FormatFeature,
    ImageAspect,
    refuse_if,
    require,
)
from .devices import Device
from .entry import created, entry
from .formats import clear_colour, require_format
from .images import ImageView
from .layouts import Record
from .limits import MAX_LAYERS
from .session import Object, Session


class Subpass(NamedTuple):
    """The numbers of its attachments, or `UNUSED`."""

    colours: list[int]
    depth: int
    inputs: list[int]


def rectangle(given: Record) -> graphics.Rectangle:
    return graphics.Rectangle(*given.offset, *given.extent)


@created
class RenderPass(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        require_rasteriser(device.config)
        self.attachments: list[Record] = info.pAttachments
        for each in self.attachments:
            refuse_if(each.samples > 1, f"multisampling ({each.samples} samples a pixel)")
        self.planes = [
            require_format(each.format, device.config, FormatFeature.TRANSFER_DST).planes
            for each in self.attachments
        ]
        self.subpasses = [self._subpass(each) for each in info.pSubpasses]
        require(self.subpasses, "a render pass needs a subpass")
        self.users: dict[int, list[int]] = defaultdict(list)
        """The subpasses of each attachment."""
        for number, (colours, depth, inputs) in enumerate(self.subpasses):
            for attachment in {*colours, depth, *inputs} - {UNUSED}:
                require(attachment < len(self.attachments), f"there is no attachment {attachment}")
                self.users[attachment].append(number)

    @staticmethod
    def _subpass(given: Record) -> Subpass:
        count, depth = given.colorAttachmentCount, given.pDepthStencilAttachment
        refuse_if(count > MAX_COLOURS, f"{count} colour attachments: at most {MAX_COLOURS}")
        resolved = (each.attachment != UNUSED for each in given.pResolveAttachments or ())
        refuse_if(any(resolved), "multisampling (a resolve attachment)")
        return Subpass(
            [each.attachment for each in given.pColorAttachments],
            depth.attachment if depth else UNUSED,
            [each.attachment for each in given.pInputAttachments],
        )


@created
class Framebuffer(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        self.views: list[ImageView] = info.pAttachments
        self.area, self.layers = graphics.Rectangle(0, 0, info.width, info.height), info.layers
        require(1 <= self.layers <= MAX_LAYERS, f"a framebuffer has 1 to {MAX_LAYERS:,} layers")


@entry("vkGetRenderAreaGranularity", "Device RenderPass out:ptr")
def granularity(session: Session, out: int) -> None:
    session.write(out, "Extent2D", TILE, TILE)


class OpenPass:
    """A render pass that has begun. It gathers a subpass's draws, and renders them together."""

    def __init__(self, device: Device, info: Record) -> None:
        self._device, self._pass, self._framebuffer = device, info.renderPass, info.framebuffer
        self._area = rectangle(info.renderArea) & self._framebuffer.area
        self._clear_values = [each.color for each in info.pClearValues]
        count = len(self._pass.attachments)
        require(len(self._framebuffer.views) == count, f"the framebuffer needs {count} attachments")
        self.number = 0
        """Of the subpass."""
        self._begun = set[int]()  # The attachments that are past their `loadOp`.
        self._draws: dict[int, list[graphics.Draw]] = defaultdict(list)  # By layer.
        self._afterwards: list[Callable[[], None]] = []

    @property
    def subpass(self) -> Subpass:
        found: Subpass = self._pass.subpasses[self.number]
        return found

    @property
    def layers(self) -> range:
        return range(self._framebuffer.layers)

    def add(self, draw: graphics.Draw, layer: int = 0) -> None:
        self._draws[layer].append(draw)

    def afterwards(self, action: Callable[[], None]) -> None:
        """Has something done once the draws so far are."""
        self._afterwards.append(action)

    def next_subpass(self) -> None:
        require(self.number + 1 < len(self._pass.subpasses), "there is no further subpass")
        self.flush(is_end=True)
        self.number += 1

    def flush(self, is_end: bool = False) -> None:
        """Renders the draws so far. Unless the subpass ends, its attachments go to memory."""
        for layer in self.layers:
            draws, (colours, depth, _) = self._draws.pop(layer, []), self.subpass
            depths, stencil = self._depth_and_stencil(depth, layer, is_end, draws)
            target = graphics.RenderPass(
                [self._attachment(each, ImageAspect.COLOR, layer, is_end) for each in colours],
                depths,
                stencil,
                self._area,
            )
            if draws or any(each and each.clear for each in target.attachments):
                self._device.renderer.render(target, draws)
        self._begun |= {*self.subpass.colours, self.subpass.depth}
        actions, self._afterwards = self._afterwards, []
        for action in actions:
            action()

    def _depth_and_stencil(
        self, number: int, layer: int, is_end: bool, draws: list[graphics.Draw]
    ) -> Iterator[graphics.Attachment | None]:
        """A plane that no draw tests, and that keeps no clear, need not be in the tiles."""
        pipelines = {each.pipeline for each in draws}
        tests = {
            ImageAspect.DEPTH: any(
                each.writes_depth or each.depth_test is not graphics.Compare.ALWAYS
                for each in pipelines
            ),
            ImageAspect.STENCIL: any({*each.stencil} != {graphics.Stencil()} for each in pipelines),
        }
        for aspect, is_tested in tests.items():
            found = self._attachment(number, aspect, layer, is_end)
            yield found if found and (is_tested or (found.clear and found.store)) else None

    def _attachment(
        self, number: int, aspect: ImageAspect, layer: int, is_end: bool
    ) -> graphics.Attachment | None:
        if number == UNUSED or aspect not in self._pass.planes[number]:
            return None
        given = self._pass.attachments[number]
        load, store = given.loadOp, given.storeOp
        if aspect is ImageAspect.STENCIL:
            load, store = given.stencilLoadOp, given.stencilStoreOp
        image, clear = self._framebuffer.views[number].attachment(aspect, layer), None
        if load == AttachmentLoadOp.CLEAR and number not in self._begun:
            require(number < len(self._clear_values), f"attachment {number} has no clear value")
            clear = clear_colour(self._clear_values[number], aspect, image.format)
        is_last = is_end and self.number == self._pass.users[number][-1]
        return graphics.Attachment(image, clear, store == AttachmentStoreOp.STORE or not is_last)
