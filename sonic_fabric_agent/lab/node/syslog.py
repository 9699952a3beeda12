"""Stand-in for rsyslogd. SONiC's own daemons log nowhere else."""

import asyncio
import os
import re
import socket
import sys
from contextlib import suppress

from ...core.model.text import printable

SOCKET = "/dev/log"
DEBUG = 7


def listen() -> None:
    """Copies messages to the log of the node's first process, for as long as that runs."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
    listener.bind(SOCKET)
    os.chmod(SOCKET, 0o666)
    asyncio.get_running_loop().add_reader(listener, _copy, listener)


def _copy(listener: socket.socket) -> None:
    with suppress(BlockingIOError):
        while True:
            message = re.match(r"(?s)<(\d+)>(.*)", listener.recv(1 << 16).decode(errors="replace"))
            if message and int(message[1]) % 8 != DEBUG:
                print(printable(message[2].strip("\0\n"), 4096), file=sys.stderr)
