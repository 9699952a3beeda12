"""What the lab's background processes ask of Linux: programs, netlink events and sysctls."""

import asyncio
import ctypes
import fcntl
import logging
import os
import socket
import struct
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ..core.model.errors import Refused
from ..core.model.text import printable

CLONE_NEWNET = 0x40000000
LINKS = 0x1  # RTMGRP_LINK
NEIGHBOURS = 0x4  # RTMGRP_NEIGH
ROUTES = 0x40 | 0x400  # RTMGRP_IPV4_ROUTE, RTMGRP_IPV6_ROUTE
ADDRESSES = 0x10 | 0x100  # RTMGRP_IPV4_IFADDR, RTMGRP_IPV6_IFADDR
SIOCETHTOOL, ETHTOOL_STXCSUM = 0x8946, 0x17

IP_BATCH = ("ip", "-force", "-batch", "-")

_libc = ctypes.CDLL(None, use_errno=True)


def system_call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")


def in_network_of(pid: int) -> list[str]:
    return ["nsenter", f"--net=/proc/{pid}/ns/net"]


def set_sysctls(values: Mapping[str, int]) -> None:
    for name, value in values.items():
        Path("/proc/sys", name.replace(".", "/")).write_text(str(value))


def stop_offloading(interface: str) -> None:
    """As `ethtool -K INTERFACE tx off`."""
    request = (ctypes.c_uint32 * 2)(ETHTOOL_STXCSUM, 0)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as any_socket:
        fcntl.ioctl(any_socket, SIOCETHTOOL, struct.pack("16sP16x", interface.encode(), ctypes.addressof(request)))


async def run(*command: str, lines: Iterable[str] = ()) -> str:
    """A program's output, given lines on its input."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        output, errors = await process.communicate(_joined(lines))
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
    if process.returncode:
        complaint = " ".join((errors or output).decode(errors="replace").split())
        raise Refused(f"{' '.join(command)} failed: {printable(complaint, 500)}")
    return output.decode(errors="replace")


async def attempt(*command: str, lines: list[str], file: str | None = None) -> None:
    """Gives a program commands, if there are any. Like SONiC's daemons, it logs a failure and carries on.

    With `file`, they are written there, and its name ends the command line.
    """
    if lines:
        try:
            if file:
                Path(file).write_bytes(_joined(lines))
            await (run(*command, file) if file else run(*command, lines=lines))
        except Refused as error:
            logging.warning("%s", error)


def _joined(lines: Iterable[str]) -> bytes:
    """Whatever a line holds, it stays one line."""
    return "".join(printable(line, 1024) + "\n" for line in lines).encode()


def socket_in(pid: int | str, family: int, kind: int, protocol: int) -> socket.socket:
    """A socket in the network namespace of a process."""
    with open("/proc/thread-self/ns/net") as ours, open(f"/proc/{pid}/ns/net") as theirs:
        system_call("setns", theirs.fileno(), CLONE_NEWNET)
        try:
            return socket.socket(family, kind | socket.SOCK_NONBLOCK, protocol)
        finally:
            system_call("setns", ours.fileno(), CLONE_NEWNET)


def netlink(groups: int, pid: int | str = "self") -> socket.socket:
    """A socket that hears of changes to interfaces."""
    listener = socket_in(pid, socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    listener.bind((0, groups))
    return listener


async def changes(listener: socket.socket) -> AsyncIterator[None]:
    """Yields at once, and then after each burst of events. Callers read the state anew, so overflow loses nothing."""
    while True:
        yield
        with suppress(OSError):
            await asyncio.get_running_loop().sock_recv(listener, 1)
            while True:
                listener.recv(1)
