"""Stand-in for neighsyncd: the kernel's neighbours go to APPL_DB."""

import asyncio
import socket
import struct
from collections.abc import Iterator
from ipaddress import ip_address

from .. import linux
from .database import APPL_DB, CONFIG_DB, Row
from .producers import produce

RTM_NEWNEIGH, NDA_DST, NDA_LLADDR, SO_RCVBUFFORCE = 28, 1, 2, 33
RESOLVED = 0x02 | 0x04 | 0x08 | 0x10 | 0x80  # NUD_REACHABLE, STALE, DELAY, PROBE, PERMANENT
_HEADER = struct.Struct("=4xH10xB3xiH2x")  # nlmsghdr's type; ndmsg's family, interface and state


async def neighsyncd() -> None:
    """It reads the events themselves. There is one whenever an entry ages, too many to run `ip` for each."""
    known: dict[tuple[int, bytes], tuple[str, Row]] = {}
    with linux.netlink(linux.NEIGHBOURS) as listener:
        listener.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        async with APPL_DB.connect() as appl, CONFIG_DB.connect() as config:
            while True:
                message = await asyncio.get_running_loop().sock_recv(listener, 4096)
                kind, family, index, state = _HEADER.unpack_from(message)
                if family not in (socket.AF_INET, socket.AF_INET6):
                    continue
                attributes = dict(_attributes(message[_HEADER.size :]))
                entry, mac = (index, attributes[NDA_DST]), attributes.get(NDA_LLADDR, b"").hex(":")
                if kind != RTM_NEWNEIGH or not state & RESOLVED:
                    if entry in known:
                        await produce(appl, "NEIGH_TABLE", [(known.pop(entry)[0], None)])
                elif (entry not in known or known[entry][1]["neigh"] != mac) and (port := _name(index)):
                    address = ip_address(attributes[NDA_DST])
                    link_local = address.version == 6 and address.is_link_local
                    if link_local and await config.hget(f"INTERFACE|{port}", "ipv6_use_link_local_only") != "enable":
                        continue
                    known[entry] = f"{port}:{address}", {"neigh": mac, "family": f"IPv{address.version}"}
                    await produce(appl, "NEIGH_TABLE", [known[entry]])


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    while data:
        length, kind = struct.unpack_from("=HH", data)
        yield kind, data[4:length]
        data = data[(length + 3) & ~3 :]


def _name(index: int) -> str | None:
    try:
        return socket.if_indextoname(index)
    except OSError:
        return None  # the port has gone since
