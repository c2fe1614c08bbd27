"""The words of `cuda block 1 thread (5,2)`, and the thread that they mean."""

import re

from eddy.base.errors import Error
from eddy.model.launch import Dim3

from .launch import Launch
from .threads import Thread, coordinates

_ALIASES = {"sm": "core"}
_SOFTWARE, _HARDWARE = ("block", "thread"), ("core", "warp", "lane")
_ONLY_ONE = ("kernel", "grid", "device")
"""cuda-gdb has several of each. Here, 0 is the launch that has stopped."""
_TERM = re.compile(r"\s*([a-z]+)\s*(?:\(?\s*(\d{1,10}(?:\s*,\s*\d{1,10}){0,2})\s*\)?)?\s*")
_USAGE = "write `cuda block X,Y,Z thread X,Y,Z` or `cuda core N warp N lane N`, or a part of one"


def describe(launch: Launch, thread: Thread) -> str:
    place = f"core {thread.warp.core}, warp {thread.warp.number}, lane {thread.lane}"
    return f"{launch.name}: {launch.threads.name(thread)}, on {place}"


def choose(launch: Launch, current: Thread, words: str) -> Thread:
    """What is not named stays as it is, if that thread is live, and else is the first that is."""
    wanted = _parse(words)
    names = _HARDWARE if wanted.keys() & _HARDWARE else _SOFTWARE
    kept = {name: _coordinates(launch, current)[name] for name in names}
    for asked in (kept | wanted, {name: kept[name] for name in names[:-1]} | wanted, wanted):
        for thread in launch.threads.live():
            if asked.items() <= _coordinates(launch, thread).items():
                return thread
        if names[-1] in wanted and len(wanted) == 1:
            break
    raise Error(_why_not(launch, wanted))


def _parse(words: str) -> dict[str, Dim3]:
    if _TERM.sub("", words):
        raise Error(f"cannot read {words!r}: {_USAGE}")
    wanted = {}
    for word, numbers in _TERM.findall(words):
        name = _ALIASES.get(word, word)
        if name not in (*_SOFTWARE, *_HARDWARE, *_ONLY_ONE):
            raise Error(f"there is no {word!r}: {_USAGE}")
        if numbers and name not in _ONLY_ONE:
            x, y, z, *_ = *map(int, numbers.split(",")), 0, 0
            wanted[name] = x, y, z
    return wanted


def _coordinates(launch: Launch, thread: Thread) -> dict[str, Dim3]:
    hardware = zip(_HARDWARE, (thread.warp.core, thread.warp.number, thread.lane), strict=True)
    software = {"block": thread.block.position, "thread": launch.threads.position(thread)}
    return software | {name: (number, 0, 0) for name, number in hardware}


def _why_not(launch: Launch, wanted: dict[str, Dim3]) -> str:
    shape = launch.machine.launch
    for name, whole, sides in (("block", "grid", shape.grid), ("thread", "block", shape.block)):
        if name in wanted and any(at >= side for at, side in zip(wanted[name], sides, strict=True)):
            return (
                f"{name} {coordinates(wanted[name])} is outside the {whole} of {coordinates(sides)}"
            )
    resident = {warp.block.position for warp in launch.threads.warps()}
    if "block" in wanted and wanted["block"] not in resident:
        return (
            f"block {coordinates(wanted['block'])} has ended, or has not started. `info cuda "
            f"blocks` has those that run; `break LINE if blockIdx.x == {wanted['block'][0]}` "
            "stops in it, with `continue` or `reverse-continue`"
        )
    return "no live thread is there; `info cuda warps` has those that are"
