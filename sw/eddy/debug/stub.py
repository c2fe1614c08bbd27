"""Answers GDB while a launch is stopped, as its remote protocol describes."""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from eddy.base.errors import Error
from eddy.model.lanes import WORD

from . import focus
from .breakpoints import Breakpoints, Touch, Watchpoint
from .launch import Launch
from .motion import Motion
from .registers import PC, Register, describe
from .stops import Resumption, Stop
from .symbols import Libraries
from .threads import Thread
from .views import VIEWS
from .wire import MAX_PACKET_BYTES, HungUp, Wire

_FEATURES = (
    *(f"PacketSize={MAX_PACKET_BYTES:x}", "QStartNoAckMode+", "vContSupported+"),
    *(f"qXfer:{name}:read+" for name in ("features", "threads", "libraries")),
    *("ConditionalBreakpoints+", "ReverseStep+", "ReverseContinue+"),
)
_ALWAYS = {"qAttached": "0", "vCont?": "vCont;c;C;s;S;r", "qSymbol::": "OK"}
_WATCH_KINDS = {"2": Touch.WRITE, "3": Touch.READ, "4": Touch.EITHER}
_WATCH_NAMES = {Touch.WRITE: "watch", Touch.READ: "rwatch", Touch.EITHER: "awatch"}
_OK, _FAILED, _UNKNOWN = "OK", "E01", ""
_ANY_THREAD = ("", "0", "-1")
_HEX = "([0-9a-fA-F]+)"

Answer = str | bytes | Resumption


class Detached(Exception):
    """GDB lets the program run on without it, and waits for an answer."""


class Stub:
    """It serves one stop. `motion` is that of the launch."""

    def __init__(
        self,
        wire: Wire,
        launch: Launch,
        motion: Motion,
        breakpoints: Breakpoints,
        registers: list[Register],
        libraries: Libraries,
        stop: Stop,
    ) -> None:
        self._wire, self._launch, self._motion = wire, launch, motion
        self._breakpoints, self._registers, self._libraries = breakpoints, registers, libraries
        self._stop = stop
        self._selected = stop.thread  # Whose registers and memory GDB means.
        self._document = b""  # That which it is reading.

    def reply(self) -> str:
        """The packet that tells of the stop."""
        stop = self._stop
        text = f"T{stop.signal:02x}thread:{self._launch.threads.number(stop.thread):x};"
        if stop.watchpoint:
            text += f"{_WATCH_NAMES[stop.watchpoint.kind]}:{stop.watchpoint.address:x};"
        return text + "replaylog:begin;" * stop.is_beginning

    def serve(self) -> Resumption:
        while not isinstance(answer := self._answer(self._wire.receive()), Resumption):
            self._wire.send(answer)
        self._motion.focus = self._selected
        return answer

    def _answer(self, packet: str) -> Answer:
        for pattern, handler in _HANDLERS:
            if found := pattern.fullmatch(packet):
                try:
                    return handler(self, *found.groups())
                except (LookupError, ValueError):
                    return _FAILED
                except Error as refusal:  # The protocol has no room for a reason.
                    print(f"eddy: {refusal}", file=sys.stderr, flush=True)
                    return _FAILED
        return _ALWAYS.get(packet, _UNKNOWN)

    def _thread(self, number: str) -> Thread:
        """The one that has stopped may have just ended."""
        threads = self._launch.threads
        if int(number, 16) == threads.number(self._stop.thread):
            return self._stop.thread
        if thread := threads.numbered(int(number, 16)):
            return thread
        raise LookupError(number)

    def _select(self, purpose: str, number: str) -> str:
        if purpose == "c":
            self._wire.resumed_thread = number
        elif number not in _ANY_THREAD:
            self._selected = self._thread(number)
        return _OK

    def _stop_acknowledging(self) -> str:
        self._wire.acknowledges = False
        return _OK

    def _transfer(self, name: str, offset: str, size: str) -> bytes:
        start, end = int(offset, 16), int(offset, 16) + int(size, 16)
        if start == 0:
            documents: dict[str, Callable[[], str]] = {
                "features": partial(describe, self._registers),
                "libraries": self._libraries.describe,
                "threads": self._list_threads,
            }
            self._document = documents[name]().encode(errors="surrogateescape")
        return (b"m" if end < len(self._document) else b"l") + self._document[start:end]

    def _list_threads(self) -> str:
        self._motion.was_shown()  # GDB asks for them only when it gives the user its prompt.
        threads, stopped = self._launch.threads, self._stop.thread
        listed = threads.live() if stopped.is_live else [*threads.live(), stopped]
        rows = (f'<thread id="{threads.number(x):x}" name="{threads.name(x)}"/>' for x in listed)
        return "\n".join(["<threads>", *rows, "</threads>"])

    def _register(self, number: int) -> str:
        register, thread = self._registers[number], self._selected
        value = register.read(thread)
        if number == PC and not thread.is_live:
            value = self._launch.history.issues[self._launch.history.now - 1].pc + 4
        return value.to_bytes(register.size, "little").hex()

    def _write_register(self, number: str, digits: str) -> str:
        register = self._registers[int(number, 16)]
        if not register.write:
            raise Error(f"{register.name} cannot be changed")
        value = int.from_bytes(bytes.fromhex(digits), "little")
        self._launch.change(partial(register.write, self._selected, value))
        return _OK

    def _read(self, address: str, size: str) -> str:
        wanted = int(address, 16), min(int(size, 16), MAX_PACKET_BYTES // 2)
        return self._launch.spaces.read(self._selected, *wanted).hex() or _FAILED

    def _write(self, address: str, digits: str) -> str:
        launch, thread, data = self._launch, self._selected, bytes.fromhex(digits)
        pieces = launch.spaces.locations(
            thread.warp.core, thread.block, int(address, 16), len(data)
        )
        if sum(map(len, pieces)) < len(data):
            return _FAILED
        for piece in pieces:
            part, data = bytearray(data[: len(piece)]), data[len(piece) :]
            launch.change(partial(launch.machine.memory.store_bytes, piece.start, part))
        return _OK

    def _set_breakpoint(self, action: str, address: str, conditions: str) -> str:
        if action == "z":
            self._breakpoints.remove(int(address, 16))
        else:
            codes = re.findall(rf"X[0-9a-f]+,{_HEX}", conditions)
            self._breakpoints.insert(int(address, 16), tuple(map(bytes.fromhex, codes)))
        return _OK

    def _set_watchpoint(self, action: str, kind: str, address: str, size: str) -> str:
        watchpoint = Watchpoint(_WATCH_KINDS[kind], int(address, 16) & WORD, int(size, 16))
        if action == "z":
            self._breakpoints.unwatch(watchpoint)
        else:
            self._breakpoints.watch(watchpoint, self._selected.block.position)
        return _OK

    def _resume(self, actions: str) -> Resumption:
        """An action is a letter, its numbers, and the thread that it is for unless for all."""
        first, *others = actions.split(";")
        action, _, number = first.partition(":")
        thread = self._thread(number) if number not in _ANY_THREAD else None
        if action[0] in "cC":
            return self._resumption(Resumption(thread=None if others else thread, is_alone=True))
        within = range(*(int(x, 16) for x in action[1:].split(","))) if action[0] == "r" else None
        step = Resumption(False, thread or self._selected, not others, within or range(0))
        return self._resumption(step)

    def _reverse(self, action: str) -> Resumption:
        number = self._wire.resumed_thread
        chosen = None if number in _ANY_THREAD else self._thread(number)
        if action == "c":
            return self._resumption(Resumption(True, chosen, is_alone=True))
        return self._resumption(Resumption(True, chosen or self._selected, True, range(0)))

    def _resumption(self, asked: Resumption) -> Resumption:
        thread = asked.thread
        if not thread or not (thread.is_live or asked.backwards):
            self._breakpoints.resume(stepping_from=None)
            return Resumption(asked.backwards)
        is_single_step = asked.steps_within == range(0)
        is_passing = self._breakpoints.resume(thread.pc if is_single_step else None)
        return replace(asked, is_passing=is_passing)

    def _monitor(self, digits: str) -> str:
        command, _, words = bytes.fromhex(digits).decode(errors="replace").strip().partition(" ")
        launch = self._launch
        try:
            if command in VIEWS:
                text = VIEWS[command](launch, self._selected)
            elif command == "find":
                thread = focus.choose(launch, self._selected, words) if words else self._selected
                text = f"Thread {launch.threads.number(thread)}\n{focus.describe(launch, thread)}\n"
            else:
                raise Error(f"choose from {', '.join(VIEWS)}")
        except Error as error:
            text = f"{error}\n"
        self._wire.print(text)
        return _OK

    def _leave(self, packet: str) -> str:
        if packet == "vKill":
            self._wire.send(_OK)
        raise Detached if packet == "D" else HungUp


_PACKETS: dict[str, Callable[..., Answer]] = {
    "qSupported.*": lambda stub: ";".join(_FEATURES),
    "QStartNoAckMode": Stub._stop_acknowledging,
    rf"qXfer:(\w+):read:[^:]*:{_HEX},{_HEX}": Stub._transfer,
    r"\?": Stub.reply,
    "qC": lambda stub: f"QC{stub._launch.threads.number(stub._stop.thread):x}",
    "H([gc])(.+)": Stub._select,
    f"T{_HEX}": lambda stub, number: stub._thread(number) and _OK,
    "g": lambda stub: "".join(map(stub._register, range(len(stub._registers)))),
    f"p{_HEX}": lambda stub, number: stub._register(int(number, 16)),
    f"P{_HEX}={_HEX}": Stub._write_register,
    f"m{_HEX},{_HEX}": Stub._read,
    f"M{_HEX},[0-9a-f]+:{_HEX}": Stub._write,
    f"([Zz])[01],{_HEX},(.*)": Stub._set_breakpoint,
    f"([Zz])([234]),{_HEX},{_HEX}": Stub._set_watchpoint,
    "vCont;([cCsSr].*)": Stub._resume,
    "b([cs])": Stub._reverse,
    f"qRcmd,{_HEX}": Stub._monitor,
    "(D|k|vKill);?.*": Stub._leave,
}
_HANDLERS = [(re.compile(pattern), handler) for pattern, handler in _PACKETS.items()]
