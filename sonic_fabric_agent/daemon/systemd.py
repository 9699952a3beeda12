"""What the agent tells systemd, as sd_notify(3) describes. Without systemd, nothing is sent."""

import os
import socket
import time
from contextlib import suppress
from math import inf

WATCHDOG_GAP = 1.0


class Systemd:
    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")  # or the systemctl that we run would use it too
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._status: str | None = None
        self._next_sign = -inf

    @property
    def is_starting(self) -> bool:
        return bool(self._address) and self._status is None

    def needs_time(self, seconds: float, status: str) -> None:
        self._send(f"EXTEND_TIMEOUT_USEC={int(seconds * 1e6)}\nSTATUS={status}")

    def ready(self, status: str) -> None:
        """Lets BGP start. `systemctl status` shows the text."""
        if status != self._status and self._send(f"READY=1\nSTATUS={' '.join(status.split())}"):
            self._status = status

    def alive(self) -> None:
        if (now := time.monotonic()) >= self._next_sign:
            self._next_sign = now + WATCHDOG_GAP
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> bool:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
                return True
        return False
