"""Swapchains. Presenting an image copies it from the device to the window."""

from collections import deque
from contextlib import suppress

from eddy_arch.textures import Shape

from .codes import MemoryProperty, Refusal, Result, require
from .devices import Device, Queue, Work
from .entry import created, entry
from .formats import name_of
from .images import Image
from .layouts import Record, complete, pack, unpack
from .memory import DeviceMemory
from .queues import Fence
from .session import Object, Session
from .surfaces import FORMATS, MAX_IMAGES, SurfaceKHR


@created
class SwapchainKHR(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)
        if info.imageFormat not in FORMATS:
            allowed = " and ".join(map(name_of, FORMATS))
            message = f"a surface has {allowed}, not {name_of(info.imageFormat)}"
            raise Refusal(message, Result.ERROR_FORMAT_NOT_SUPPORTED)
        require(1 <= info.minImageCount <= MAX_IMAGES, f"a swapchain has up to {MAX_IMAGES} images")
        self._device = device
        self._surface: SurfaceKHR = info.surface
        self._size: tuple[int, int] = tuple(info.imageExtent)
        described = pack(
            "ImageCreateInfo",
            imageType=Shape.PLANE,
            format=info.imageFormat,
            extent=(*self._size, 1),
            mipLevels=1,
            arrayLayers=1,
            samples=1,
            usage=info.imageUsage,
        )
        [alike] = unpack("ImageCreateInfo", described, self.session)
        self.images = [Image(device, alike) for _ in range(info.minImageCount)]
        memories = [DeviceMemory(device, x.size, MemoryProperty.DEVICE_LOCAL) for x in self.images]
        for image, memory in zip(self.images, memories, strict=True):
            image.bind(memory, 0)
        self._parts: list[Object] = [*self.images, *memories]
        self.free = deque(range(len(self.images)))

    def status(self) -> Result:
        fits = self._surface.size() in (None, self._size)
        return Result.SUCCESS if fits else Result.SUBOPTIMAL_KHR

    def present(self, index: int) -> Work:
        image = self.images[index]
        # If the window has gone, `status` says so, and the device is not lost.
        pixels = self._device.gpu.driver.read(image.use(), image.size)
        with suppress(Refusal):
            self._surface.show(pixels, *self._size)
        self.free.append(index)
        yield from ()

    def destroy(self) -> None:
        super().destroy()
        for each in self._parts:
            each.destroy()


@entry("vkGetSwapchainImagesKHR", "Device SwapchainKHR count:ptr out:ptr")
def get_images(session: Session, swapchain: SwapchainKHR, count: int, out: int) -> Result:
    return session.enumerate(count, out, [pack("u64", x.publish()) for x in swapchain.images])


@entry("vkAcquireNextImageKHR", "Device SwapchainKHR timeout:u64 Semaphore? Fence? out:ptr")
def acquire(
    session: Session,
    device: Device,
    swapchain: SwapchainKHR,
    timeout: int,
    fence: Fence | None,
    out: int,
) -> Result:
    device.check()
    if not session.wait(lambda: bool(swapchain.free), "an image, and has them all", timeout):
        return Result.TIMEOUT if timeout else Result.NOT_READY
    session.write(out, "u32", swapchain.free[0])
    swapchain.free.popleft()
    if fence:
        fence.is_signalled = True
    return Result.SUCCESS


@entry("vkQueuePresentKHR", "Queue info:*PresentInfoKHR")
def present(session: Session, queue: Queue, info: Record) -> Result:
    results = []
    for swapchain, index in zip(complete(info).pSwapchains, info.pImageIndices, strict=True):
        is_held = index < len(swapchain.images) and index not in swapchain.free
        require(is_held, f"the program has not acquired image {index}")
        queue.device.submit(swapchain.present(index))
        results.append(swapchain.status())
    if info.pResults:
        session.write(info.pResults, "i32", *results)
    return max(results, default=Result.SUCCESS)
