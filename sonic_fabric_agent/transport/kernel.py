"""What the kernel knows of interfaces, link-local addresses and routes."""

import asyncio
import socket
import struct
from collections.abc import Callable
from importlib import import_module
from ipaddress import IPv6Address, ip_address
from typing import Any
from urllib.parse import unquote

from ..core.model.text import parse_mac
from ..core.model.types import TCP_PORT

_LINKS_AND_IPV6_ADDRESSES = 0x1 | 0x100  # RTMGRP_LINK, RTMGRP_IPV6_IFADDR


async def _pyroute2() -> Any:
    """It is slow to import, and few switches ever need it. The thread spares Raft a stall."""
    return await asyncio.to_thread(import_module, "pyroute2")


def interface_index(name: str) -> int | None:
    try:
        return socket.if_nametoindex(name)
    except (OSError, ValueError):
        return None


def interface_name(index: int) -> str | None:
    try:
        return socket.if_indextoname(index)
    except OSError:
        return None


def link_local_of(mac: str) -> str | None:
    """The address that Linux gives an interface with this MAC, unless told otherwise."""
    if not (plain := parse_mac(mac)):
        return None
    octets = bytes.fromhex(plain.replace(":", ""))
    return str(IPv6Address(b"\xfe\x80" + bytes(6) + bytes([octets[0] ^ 2]) + octets[1:3] + b"\xff\xfe" + octets[3:]))


def source_for(address: str, index: int) -> str | None:
    """Our end of a connection to `address`: the same address if it is ours, and None if the interface has none yet."""
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((address, TCP_PORT, 0, index))  # chooses a source, and sends nothing
            source: str = probe.getsockname()[0]
    except OSError:
        return None
    return source if IPv6Address(source).is_link_local else None


async def neighbours(index: int) -> list[str]:
    """The link-local addresses that neighbour discovery has resolved on an interface, most recently confirmed first."""
    pyroute2 = await _pyroute2()
    rtnl, dump = pyroute2.netlink.rtnl, pyroute2.netlink.NLM_F_REQUEST | pyroute2.netlink.NLM_F_DUMP
    # Given NDA_IFINDEX the kernel does the filtering. Parsing a leaf's whole table here would take seconds.
    request = rtnl.ndmsg.ndmsg()
    request["family"] = socket.AF_INET6
    request["attrs"] = [("NDA_IFINDEX", index)]
    try:
        async with pyroute2.AsyncIPRoute(groups=0) as netlink:
            rows = [row async for row in await netlink.nlm_request(request, rtnl.RTM_GETNEIGH, dump)]
    except (pyroute2.NetlinkError, OSError):
        return []
    rows.sort(key=lambda row: row.get(("NDA_CACHEINFO", "ndm_confirmed")) or 0)
    return [
        row.get("NDA_DST") for row in rows if row.get("NDA_LLADDR") and ip_address(row.get("NDA_DST")).is_link_local
    ]


def split_peer(peer: str) -> tuple[str, int | None]:
    """The address in gRPC's name for a caller, and the interface index that comes with a link-local IPv6 one."""
    scheme, _, rest = unquote(peer).partition(":")
    if scheme not in ("ipv4", "ipv6"):
        return peer, None
    address, _, zone = rest.rpartition(":")[0].strip("[]").partition("%")
    if not zone:
        return address, None
    return address, int(zone) if zone.isdigit() else interface_index(zone)


async def arrival(peer: str) -> tuple[str, str | None]:
    """A caller's address, from `context.peer()`, and the interface by which we reach it, if there is one."""
    address, index = split_peer(peer)
    if index is None:
        pyroute2 = await _pyroute2()
        try:
            if not ip_address(address).is_link_local or "." in address:
                async with pyroute2.AsyncIPRoute(groups=0) as netlink:
                    index = (await netlink.route("get", dst=address))[0].get("RTA_OIF")
        except (pyroute2.NetlinkError, OSError, ValueError):
            pass
    return address, interface_name(index) if index else None


class InterfaceWatch:
    """Reports the indexes of interfaces whose state or IPv6 addresses changed, or None if the kernel lost count."""

    # Link and address messages both have the index here. Reading only that keeps a storm of flaps cheap.
    _INDEX = struct.Struct("=20xI")

    def __init__(self, changed: Callable[[set[int] | None], None]) -> None:
        self._changed = changed
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, socket.NETLINK_ROUTE)
        self._socket.bind((0, _LINKS_AND_IPV6_ADDRESSES))
        asyncio.get_running_loop().add_reader(self._socket, self._read)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()

    def _read(self) -> None:
        indexes: set[int] = set()
        try:
            for _ in range(256):
                indexes.update(self._INDEX.unpack(self._socket.recv(self._INDEX.size)))
        except BlockingIOError:
            pass
        except OSError:
            self._changed(None)
            return
        self._changed(indexes)
