"""One process of a program, as the handlers of its calls see it."""

import math
import struct
import time
from collections.abc import Mapping
from pathlib import Path

from eddy.compiler.target import Target
from eddy_arch import Config

from .gpu import TURN_SECONDS, Gpu
from .journal import Journal
from .memory import HostMemory
from .options import Options
from .wire import Kind, Wire

_WORDS = 6
"""The most arguments of a function that the server calls. Each is an integer or a pointer."""
CALLBACK_SECONDS, MEMORY_SECONDS = 0.2, 2.0
"""A program may wait in no call: for a callback, or for a change in its memory. So GPUs that owe it
one of those run unasked, once it has left them alone for this long."""
_LOOK_MILLISECONDS = 50
_CLIENT_THREADS = 2


class Process:
    """It has GPUs of its own, which go when it does. `helpers` has `wire.HELPERS`' addresses."""

    def __init__(
        self, wire: Wire, pid: int, helpers: Mapping[str, int], options: Options, journal: Journal
    ) -> None:
        self._wire, self._pid = wire, pid
        self._options, self._journal = options, journal
        self._gpus: dict[int, Gpu] = {}
        self.memory = HostMemory(wire, lambda name, *words: self.invoke(helpers[name], *words))
        self.thread = 0
        """The number of the thread whose call is being served. None is used twice."""
        self.owed: dict[object, float] = {}
        """The callbacks to come, each with the seconds after which the GPUs run unasked for it."""
        self.is_leaving = False

    @property
    def config(self) -> Config:
        """That of every GPU. Asking for it opens none."""
        return self._options.config

    @property
    def target(self) -> Target:
        """What its kernels are compiled for."""
        return Target(self.config, self._options.extensions.isa)

    @property
    def gpu_count(self) -> int:
        return self._options.gpus

    @property
    def overlaps_launches(self) -> bool:
        options = self._options
        return options.config.queues > 1 and not (options.sanitize or options.on_rtl)

    @property
    def next_look(self) -> int:
        """The milliseconds until `run_unasked` is to be called, or 0 for never."""
        if (left := self._patience()) == math.inf:
            return 0
        return _LOOK_MILLISECONDS if left > 0 else 1

    @property
    def is_sanitized(self) -> bool:
        """If so, kernels are to be compiled with gaps between their shared arrays."""
        return self._options.sanitize

    @property
    def directory(self) -> Path:
        """Its working directory."""
        return Path(f"/proc/{self._pid}/cwd").resolve()

    @property
    def has_other_threads(self) -> bool:
        """Whether it has any but the one that is calling, and those of the client."""
        return len([*Path(f"/proc/{self._pid}/task").glob("*")]) > 1 + _CLIENT_THREADS

    def gpu(self, index: int) -> Gpu:
        """One of `range(gpu_count)`. It is opened on first use."""
        if index not in self._gpus:
            self._gpus[index] = Gpu(index, self._options, self._journal, self.print)
        return self._gpus[index]

    def finish(self, retry: bool = False) -> None:
        """Waits for all GPUs. The end of one's work may give another more."""
        while busy := self.busy_gpus:
            busy[0].finish(retry)

    def run_unasked(self) -> None:
        began = time.monotonic()
        while self._patience() <= 0 and time.monotonic() < began + TURN_SECONDS:
            owed = len(self.owed)
            for gpu in self.busy_gpus:
                gpu.run_unasked()
            if len(self.owed) < owed:
                return

    def leave(self) -> None:
        """What it has not waited for still runs, and is reported."""
        self.is_leaving = True
        self.finish()

    @property
    def busy_gpus(self) -> list[Gpu]:
        return [each for each in self._gpus.values() if each.is_busy]

    def _patience(self) -> float:
        """The seconds that are left until its GPUs run unasked."""
        if not (busy := self.busy_gpus):
            return math.inf
        writes = MEMORY_SECONDS if any(each.host_writes for each in busy) else math.inf
        wait = min(writes, min(self.owed.values(), default=math.inf))
        return min(each.used_at for each in busy) + wait - time.monotonic()

    def reset_gpu(self, index: int) -> None:
        """Drops its work and its memory."""
        if gpu := self._gpus.pop(index, None):
            gpu.discard()

    def invoke(self, function: int, *words: int) -> int:
        """Calls a function of the program now, in the calling thread. It may not use the API."""
        self._wire.send(Kind.INVOKE, function, data=_packed(words))
        return self._wire.receive(Kind.ANSWER).a

    def later(self, function: int, *words: int) -> None:
        """Has a function called just before this call returns. It may use the API."""
        if not self.is_leaving:  # By then an interpreter has gone, and its functions with it.
            self._wire.send(Kind.LATER, function, data=_packed(words))

    def print(self, text: str) -> None:
        """Through the program's own `stdout`, and so in order with what it prints itself."""
        self._wire.send(Kind.PRINT, data=text.encode(errors="surrogateescape"))

    def close(self) -> None:
        for index in list(self._gpus):
            self.reset_gpu(index)


def _packed(words: tuple[int, ...]) -> bytes:
    return struct.pack(f"{_WORDS}Q", *(w % 2**64 for w in words), *[0] * (_WORDS - len(words)))
