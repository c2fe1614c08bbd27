"""Command buffers: their recording, and their run when they are submitted."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from eddy import graphics
from eddy.base.errors import Error

from ..table import HOPELESS
from .codes import PipelineBindPoint, Refusal, require
from .devices import Device, Work
from .entry import Function, created, entry, serve
from .layouts import Record, complete
from .limits import PUSH_BYTES
from .memory import Buffer
from .passes import OpenPass
from .pipelines import Pipeline, State
from .session import Object, Session
from .tables import Arena, Bound

_MOST_AT_ONCE = 65536


class Run:
    """One run of a command buffer, with the state that its commands have set."""

    def __init__(self, device: Device) -> None:
        self.device, self.gpu, self.driver = device, device.gpu, device.gpu.driver
        self.arena = Arena(self.driver)
        self.pipelines: dict[PipelineBindPoint, Pipeline] = {}
        self.sets: dict[PipelineBindPoint, dict[int, Bound]] = defaultdict(dict)
        self.push_constants = bytearray(PUSH_BYTES)
        self.dynamic: State = {}
        self.vertex_buffers: dict[int, tuple[Buffer, int]] = {}
        """Each with its offset."""
        self.indices: Callable[[int], graphics.Indices] | None = None
        """Gives those that are bound, with a number added."""
        self.open_pass: OpenPass | None = None
        self.occlusion = 0
        """The address of the word in which an active query counts."""

    @property
    def in_pass(self) -> OpenPass:
        if not self.open_pass:
            raise Refusal("it must be inside a render pass")
        return self.open_pass

    def flush(self) -> None:
        """Finishes all the commands so far."""
        if self.open_pass:
            self.open_pass.flush()

    def afterwards(self, action: Callable[[], None]) -> None:
        """Has something done once they are finished, and does not hurry them."""
        self.open_pass.afterwards(action) if self.open_pass else action()


class Command(NamedTuple):
    name: str
    function: Callable[..., Work | None]
    arguments: list[Any]


@created
class CommandPool(Object):
    def __init__(self, device: Device, info: Record) -> None:
        super().__init__(device)


class CommandBuffer(Object):
    is_dispatchable = True

    def __init__(self, pool: CommandPool) -> None:
        super().__init__(pool)
        self.commands: list[Command] = []
        self.refused: str | None = None
        """The first command that could not be recorded."""

    def reset(self) -> None:
        self.commands, self.refused = [], None

    def finished(self) -> list[Command]:
        require(not self.refused, f"the command buffer lacks a {self.refused}, which was refused")
        return [*self.commands]


def run_commands(device: Device, commands: list[Command]) -> Iterator[None]:
    run = Run(device)
    for name, function, arguments in commands:
        try:
            yield from function(run, *arguments) or ()
        except HOPELESS:
            raise
        except Error as error:
            raise Refusal(f"in {name}: {error}") from None
    require(not run.open_pass, "a command buffer ends inside a render pass")


def recorded(name: str, parameters: str, read: Callable[[Record], list[Command]]) -> None:
    """Adds a call that appends commands. `parameters` are those after the command buffer."""

    def record(session: Session, given: Record) -> None:
        buffer = given.command_buffer
        try:
            buffer.commands += read(given)
        except Error:
            buffer.refused = buffer.refused or name
            raise

    serve(name, f"CommandBuffer {parameters}", record)


def command(name: str, parameters: str = "") -> Callable[[Function], Function]:
    """As `entry`. The arguments are read when the command is recorded, and the function is called
    whenever it runs, with the `Run` first.
    """

    def add(function: Function) -> Function:
        wanted = [*inspect.signature(function).parameters][1:]

        def read(given: Record) -> list[Command]:
            return [Command(name, function, [complete(getattr(given, each)) for each in wanted])]

        recorded(name, parameters, read)
        return function

    return add


@entry("vkAllocateCommandBuffers", "Device info:*CommandBufferAllocateInfo out:ptr")
def allocate(session: Session, info: Record, out: int) -> None:
    count = info.commandBufferCount
    require(count <= _MOST_AT_ONCE, f"one call may allocate {_MOST_AT_ONCE:,}, not {count:,}")
    session.write(out, "u64", *(CommandBuffer(info.commandPool).publish() for _ in range(count)))


@entry("vkFreeCommandBuffers", "Device CommandPool count handles:*u64[count]")
def free(session: Session, handles: list[int]) -> None:
    for handle in filter(None, handles):
        session.look_up(handle, "CommandBuffer").destroy()


@entry("vkResetCommandPool", "Device pool:CommandPool flags")
def reset_pool(pool: CommandPool) -> None:
    for each in pool.children:
        assert isinstance(each, CommandBuffer)
        each.reset()


@entry("vkTrimCommandPoolKHR", "Device pool:CommandPool flags")
def trim_pool(pool: CommandPool) -> None:
    """A pool keeps no spare memory."""


@entry("vkBeginCommandBuffer", "CommandBuffer info:ptr")
@entry("vkResetCommandBuffer", "CommandBuffer flags")
def reset(command_buffer: CommandBuffer) -> None:
    command_buffer.reset()


@entry("vkEndCommandBuffer", "CommandBuffer")
def end(command_buffer: CommandBuffer) -> None:
    command_buffer.finished()


recorded(
    "vkCmdExecuteCommands",
    "count others:*CommandBuffer[count]",
    lambda given: [command for each in given.others for command in each.finished()],
)
