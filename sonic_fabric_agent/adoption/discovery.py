"""Finding the far end of a cable. LLDP gives the MAC of its eth0, which need not be that of its ports."""

import socket
import time
from contextlib import suppress
from ipaddress import IPv6Address

from ..transport.kernel import link_local_of

WAIT = 0.5
_ECHO_REQUEST, _ECHO_REPLY = b"\x80\0\0\0\0\0\0\0", b"\x81"


def mac_on(port: str, hint: str) -> str:
    """That of the one link-local address which answers a ping, or else the hint."""
    found = set(filter(None, map(_mac_in, _answering(port))))
    return found.pop() if len(found) == 1 else hint


def address_on(port: str, mac: str) -> str | None:
    return (address := link_local_of(mac)) and f"{address}%{port}"


def _answering(port: str) -> set[str]:
    found = set()
    with suppress(OSError), socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, port.encode())
        probe.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_LOOP, 0)
        probe.sendto(_ECHO_REQUEST, ("ff02::1", 0, 0, index := socket.if_nametoindex(port)))
        deadline = time.monotonic() + WAIT
        while (left := deadline - time.monotonic()) > 0:
            probe.settimeout(left)
            packet, (address, _, _, came_by) = probe.recvfrom(64)
            if packet.startswith(_ECHO_REPLY) and came_by == index:  # until it was bound, the socket heard every port
                found.add(address.partition("%")[0])
    return found


def _mac_in(address: str) -> str | None:
    octets = IPv6Address(address).packed
    mac = bytes([octets[8] ^ 2, *octets[9:11], *octets[13:]]).hex(":")
    return mac if link_local_of(mac) == address else None
