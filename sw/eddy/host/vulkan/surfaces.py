"""Surfaces: an X11 window, which `window.c` reaches on the program's own connection, or none."""

from enum import IntEnum

from eddy.graphics.state import MAX_SIDE

from .codes import ImageUsage, Refusal, Result
from .entry import destroyed, entry, give
from .formats import NAMES
from .instances import Instance
from .layouts import Record, pack
from .session import Object, Session

FORMATS = NAMES.index("B8G8R8A8_SRGB"), NAMES.index("B8G8R8A8_UNORM")
"""As an X server of 24 or 32 bits has its pixels."""
MAX_IMAGES = 16
_MODES = 0, 1, 2, 3
"""Immediate, mailbox, FIFO and relaxed FIFO. X11 has no blanking to wait for, so all are alike."""
_USAGE = ~(ImageUsage.DEPTH_STENCIL_ATTACHMENT | ImageUsage.STORAGE)
_ANY_SIZE = 2**32 - 1


class Request(IntEnum):
    """What `eddy_window` does. window.c has the same list."""

    CONNECTION_OF_DISPLAY = 0
    MEASURE = 1
    SHOW = 2


class SurfaceKHR(Object):
    """With no `connection`, it shows nothing, and has whatever size its swapchain has."""

    def __init__(self, instance: Instance, connection: int = 0, window: int = 0) -> None:
        super().__init__(instance)
        self._function, self._connection, self._window = instance.windows, connection, window

    def _ask(self, request: Request, *words: int) -> int:
        given = self._connection, self._window, *words
        if not (answer := self.session.process.invoke(self._function, request, *given)):
            message = f"the window {self._window:#x} has gone, or libxcb.so.1 cannot be loaded"
            raise Refusal(message, Result.ERROR_SURFACE_LOST_KHR)
        return answer

    def size(self) -> tuple[int, int] | None:
        if not self._connection:
            return None
        measured = self._ask(Request.MEASURE)
        return measured & 0xFFFF, measured >> 16 & 0xFFFF

    def has_true_colour(self) -> bool:
        return not self._connection or self._ask(Request.MEASURE) >> 32 in (24, 32)

    def show(self, pixels: bytes, width: int, height: int) -> None:
        if self._connection:
            address = self.session.memory.allocate(len(pixels))
            try:
                self.session.memory.write(address, pixels)
                self._ask(Request.SHOW, address, width, height)
            finally:
                self.session.memory.free(address)


def _on_window(instance: Instance, connection: int, window: int) -> SurfaceKHR:
    if not connection:
        message = "the connection to the X server is null, or libX11-xcb.so.1 cannot be loaded"
        raise Refusal(message, Result.ERROR_INITIALIZATION_FAILED)
    instance.session.read(connection, "u32")  # It is an error here if it points nowhere.
    return SurfaceKHR(instance, connection, window)


@entry("vkCreateXcbSurfaceKHR", "Instance info:*XcbSurfaceCreateInfoKHR allocator:ptr out:ptr")
def create_for_xcb(session: Session, instance: Instance, info: Record, out: int) -> None:
    give(session, out, lambda: _on_window(instance, info.connection, info.window))


@entry("vkCreateXlibSurfaceKHR", "Instance info:*XlibSurfaceCreateInfoKHR allocator:ptr out:ptr")
def create_for_xlib(session: Session, instance: Instance, info: Record, out: int) -> None:
    session.read(info.dpy, "u32")
    connection = session.process.invoke(instance.windows, Request.CONNECTION_OF_DISPLAY, info.dpy)
    give(session, out, lambda: _on_window(instance, connection, info.window))


@entry("vkCreateHeadlessSurfaceEXT", "Instance info:ptr allocator:ptr out:ptr")
def create_headless(session: Session, instance: Instance, out: int) -> None:
    give(session, out, lambda: SurfaceKHR(instance))


destroyed("SurfaceKHR", parent="Instance")


@entry(
    "vkGetPhysicalDeviceXcbPresentationSupportKHR", "PhysicalDevice family connection:ptr visual"
)
@entry("vkGetPhysicalDeviceXlibPresentationSupportKHR", "PhysicalDevice family display,visual:ptr")
def can_present(family: int) -> bool:
    return family == 0


@entry("vkGetPhysicalDeviceSurfaceSupportKHR", "PhysicalDevice family SurfaceKHR out:ptr")
def surface_support(session: Session, family: int, surface: SurfaceKHR, out: int) -> None:
    session.write(out, "u32", family == 0 and surface.has_true_colour())


@entry("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", "PhysicalDevice SurfaceKHR out:ptr")
def capabilities(session: Session, surface: SurfaceKHR, out: int) -> None:
    size = surface.size()
    session.write(
        out,
        "SurfaceCapabilitiesKHR",
        minImageCount=2,
        maxImageCount=MAX_IMAGES,
        currentExtent=size or (_ANY_SIZE, _ANY_SIZE),
        minImageExtent=size or (1, 1),
        maxImageExtent=size or (MAX_SIDE, MAX_SIDE),
        maxImageArrayLayers=1,
        supportedTransforms=1,  # The identity.
        currentTransform=1,
        supportedCompositeAlpha=1,  # Opaque.
        supportedUsageFlags=_USAGE | ImageUsage.STORAGE * session.process.config.has_textures,
    )


@entry("vkGetPhysicalDeviceSurfaceFormatsKHR", "PhysicalDevice SurfaceKHR count:ptr out:ptr")
def surface_formats(session: Session, surface: SurfaceKHR, count: int, out: int) -> Result:
    return session.enumerate(count, out, [pack("SurfaceFormatKHR", each) for each in FORMATS])


@entry("vkGetPhysicalDeviceSurfacePresentModesKHR", "PhysicalDevice SurfaceKHR count:ptr out:ptr")
def present_modes(session: Session, surface: SurfaceKHR, count: int, out: int) -> Result:
    return session.enumerate(count, out, [pack("u32", each) for each in _MODES])
