"""The socket that the designer listens on."""

import socket
import zlib
from contextlib import suppress

HOST = "127.0.0.1"

# Above the ports that browsers refuse, and below those that systems hand out by themselves.
_PORTS = range(20_000, 32_000)
_TRIES = 20


def bind(port: int, subject: str) -> socket.socket:
    """Binds `port`, or for 0 a free one: the same one for the same `subject`, while that is free.

    A browser keeps its drafts by port, so a server that moved would hide them.
    """
    first = zlib.crc32(subject.encode(errors="replace"))
    for number in range(first, first + _TRIES) if port == 0 else ():
        with suppress(OSError):
            return socket.create_server((HOST, _PORTS[number % len(_PORTS)]))
    return socket.create_server((HOST, port))
