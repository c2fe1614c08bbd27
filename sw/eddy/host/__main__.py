"""The server of a program that was started by itself. Its client gives it a socket as input."""

import os
import socket

from .journal import Journal
from .options import Options
from .server import Server


def main() -> None:
    # The program's files are none of ours, and a pipe of its own must close when it says so.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    # Ctrl-C is the program's to answer. If that ends it, the server follows.
    server = Server(Options(), Journal(), on_interrupt=lambda: None)
    server.admit(connection)
    server.serve()


if __name__ == "__main__":
    main()
