"""A logical device, and its one queue.

Work runs in the call that submits it. Only a wait for an event stops it, and then it goes on in the
call that sets the event.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from eddy.base.errors import Error
from eddy.graphics import Renderer

from ..mirrors import Mirror
from ..table import HOPELESS
from . import limits
from .codes import Refusal, Result, refuse_if, require
from .entry import destroyed, entry, give
from .instances import PhysicalDevice, require_extensions
from .layouts import Record, layout
from .session import Object, Session

FEATURES_2 = 1000059000
"""The `sType` of `VkPhysicalDeviceFeatures2`."""

Work = Iterator[None]
"""It yields when it must wait for the program."""


class Device(Object):
    is_dispatchable = True

    def __init__(self, physical: PhysicalDevice, info: Record) -> None:
        super().__init__(physical)
        require_extensions(info.ppEnabledExtensionNames, limits.DEVICE_EXTENSIONS)
        self.config = physical.config
        self._check_features(info)
        for each in info.pQueueCreateInfos:
            if (each.queueFamilyIndex, each.queueCount) != (0, 1):
                message = "Eddy has one family of queues, and one queue in it"
                raise Refusal(message, Result.ERROR_INITIALIZATION_FAILED)
        self.gpu = self.session.process.gpu(physical.index)
        self.queue = Queue(self)
        self._is_lost = False
        self._work = deque[Work]()
        self._mirrors: dict[Mirror, bool] = {}  # Those that work has used, and whether it wrote.

    def _check_features(self, info: Record) -> None:
        session, present = self.session, limits.features(self.config)
        chained = (at for kind, at in session.chain(info.pNext) if kind == FEATURES_2)
        lists = [session.read(at, "PhysicalDeviceFeatures2").features for at in chained]
        absent = [
            name
            for each in filter(None, [info.pEnabledFeatures, *lists])
            for name in layout("PhysicalDeviceFeatures").members
            if getattr(each, name) and name not in present
        ]
        refuse_if(absent, ", ".join(absent))

    @property
    def owner(self) -> Object:
        return self

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.gpu, max_cycles=self.gpu.limit)

    def check(self) -> None:
        if self._is_lost:  # The user has been told why.
            raise Refusal("", Result.ERROR_DEVICE_LOST)

    def is_idle(self) -> bool:
        self.check()
        return not self._work

    def submit(self, work: Work) -> None:
        self.check()
        self._work.append(work)
        self.advance()

    def advance(self) -> None:
        """Runs all the work that can run. An error in it loses the device."""
        try:
            while self._work:
                is_over = next(self._work[0], True)
                if not is_over:
                    break
                self._work.popleft()
            for mirror, was_written in self._mirrors.items():
                if was_written:
                    mirror.to_host()
        except HOPELESS:
            raise
        except Error as error:
            self._is_lost = True
            self._work.clear()
            raise Refusal(str(error), Result.ERROR_DEVICE_LOST) from None
        finally:
            self._mirrors.clear()

    def share(self, mirror: Mirror, writes: bool) -> None:
        """Work is about to use memory that the program has mapped."""
        if mirror not in self._mirrors:
            mirror.to_device()
        self._mirrors[mirror] = writes or self._mirrors.get(mirror, False)


class Queue(Object):
    is_dispatchable = True

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.device = device


@entry("vkCreateDevice", "PhysicalDevice info:*DeviceCreateInfo allocator:ptr out:ptr")
def create(session: Session, physical_device: PhysicalDevice, info: Record, out: int) -> None:
    give(session, out, lambda: Device(physical_device, info))


destroyed("Device", parent="")


@entry("vkGetDeviceQueue", "Device family index out:ptr")
def get_queue(session: Session, device: Device, family: int, index: int, out: int) -> None:
    session.write(out, "u64", 0 if family or index else device.queue.publish())
    require(not family and not index, f"there is no queue {index} of family {family}")


@entry("vkDeviceWaitIdle", "Device")
def wait_for_device(device: Device) -> None:
    device.session.wait(device.is_idle, "work that waits for an event")


@entry("vkQueueWaitIdle", "Queue")
def wait_for_queue(queue: Queue) -> None:
    wait_for_device(queue.device)


@entry("vkQueueBindSparse", "Queue count infos:ptr fence:ptr")
def bind_sparse() -> None:
    refuse_if(True, "sparseBinding")
