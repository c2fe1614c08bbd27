"""The packets of GDB's remote protocol, on a socket that loses nothing."""

import re
import select
import socket

MAX_PACKET_BYTES = 0x4000
_INTERRUPT = b"\x03"
_PACKET = re.compile(rb"\$([^#]*)#..", re.DOTALL)


class HungUp(Exception):
    """GDB has gone, or wants the program killed."""


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._received = b""
        self.acknowledges = True
        self.resumed_thread = "0"
        """That which `bs` and `bc` mean. GDB names it only when it changes."""

    def receive(self) -> str:
        """Whatever comes between packets is dropped."""
        while not (found := _PACKET.search(self._received)):
            if len(self._received) > 2 * MAX_PACKET_BYTES:
                raise HungUp
            self._fill()
        self._received = self._received[found.end() :]
        if self.acknowledges:
            self._write(b"+")
        return found[1].decode("latin-1")

    def send(self, text: str | bytes) -> None:
        data = text.encode() if isinstance(text, str) else text
        data = re.sub(rb"[$#}*]", lambda each: bytes([ord("}"), each[0][0] ^ 0x20]), data)
        self._write(b"$%b#%02x" % (data, sum(data) % 256))

    def print(self, text: str) -> None:
        """On GDB's console, while it waits for a stop or for a `monitor` command."""
        data, most = text.encode(errors="replace"), MAX_PACKET_BYTES // 4
        for start in range(0, len(data), most):
            self.send("O" + data[start : start + most].hex())

    def is_interrupted(self) -> bool:
        """Whether the user has pressed Ctrl-C since the last packet."""
        if select.select([self._connection], [], [], 0)[0]:
            self._fill()
        return _INTERRUPT in self._received

    def _fill(self) -> None:
        try:
            more = self._connection.recv(MAX_PACKET_BYTES)
        except OSError:
            raise HungUp from None
        if not more:
            raise HungUp
        self._received += more

    def _write(self, data: bytes) -> None:
        try:
            self._connection.sendall(data)
        except OSError:
            raise HungUp from None
