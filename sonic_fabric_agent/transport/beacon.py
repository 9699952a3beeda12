"""Beacons: how an agent tells the far end of a cable its link-local address.

A beacon is a neighbour solicitation, because ASICs trap those to the CPU and SONiC's firewall admits them. It asks for
an address that nobody has, so other hosts ignore it and no neighbour cache changes. It proves nothing: it only says
where a dial is worth trying.
"""

import asyncio
import logging
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address

log = logging.getLogger(__name__)

TOKEN_BYTES = 12

_SOLICITATION = 135
_TARGET = IPv6Address("fe80::736f:6e69:6366:6162").packed
# Each vendor chooses whether its chip traps a solicitation to all nodes, so it also goes to the target's own group.
_SOLICITED_NODE = "ff02::1:ff66:6162"
_GROUPS = "ff02::1", _SOLICITED_NODE
_ECHO = 0.05  # seconds within which the same beacon again is its other copy
_NONCE_OPTION = bytes([14, 2])  # RFC 3971, 16 bytes long
_HEAD = bytes([_SOLICITATION]) + bytes(7) + _TARGET + _NONCE_OPTION  # the kernel fills in the checksum
_BODY = struct.Struct(f"{TOKEN_BYTES}s??")
_ICMP6_FILTER = 1


@dataclass(frozen=True)
class Beacon:
    token: bytes  # random, and lasts as long as the sender serves the port
    dialling: bool  # the sender dials whoever it hears on this port
    answer: bool  # sent in reply to another, so it gets no reply itself

    def pack(self) -> bytes:
        return _HEAD + _BODY.pack(self.token, self.dialling, self.answer)

    @staticmethod
    def unpack(packet: bytes) -> "Beacon | None":
        if len(packet) < len(_HEAD) + _BODY.size or packet[4 : len(_HEAD)] != _HEAD[4:]:
            return None
        return Beacon(*_BODY.unpack_from(packet, len(_HEAD)))


class Beacons:
    """One socket for all ports. Calls `heard(interface index, address, beacon)`."""

    def __init__(self, heard: Callable[[int, str, Beacon], None]) -> None:
        self.get_through = False  # one has been heard, so this switch's ASIC and firewall pass them
        self._heard = heard
        self._socket: socket.socket | None = None
        self._joined: set[int] = set()
        self._last: dict[int, tuple[str, Beacon, float]] = {}
        try:
            self._socket = raw = socket.socket(
                socket.AF_INET6, socket.SOCK_RAW | socket.SOCK_NONBLOCK, socket.IPPROTO_ICMPV6
            )
        except OSError as error:
            log.warning("Cannot send beacons (%s), so only neighbours with a known address will be found.", error)
            return
        blocked = [0xFFFFFFFF] * 8
        blocked[_SOLICITATION // 32] ^= 1 << _SOLICITATION % 32
        raw.setsockopt(socket.IPPROTO_ICMPV6, _ICMP6_FILTER, struct.pack("8I", *blocked))
        raw.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)  # as neighbour discovery requires
        raw.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_LOOP, 0)
        asyncio.get_running_loop().add_reader(raw, self._read, raw)

    def send(self, index: int, beacon: Beacon) -> None:
        if self._socket is None:
            return
        with suppress(OSError):  # then it hears only the copy to all nodes
            if index not in self._joined:
                request = IPv6Address(_SOLICITED_NODE).packed + struct.pack("I", index)
                self._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, request)
                self._joined.add(index)
        for group in _GROUPS:
            with suppress(OSError):  # the interface is down or has no address yet
                self._socket.sendto(beacon.pack(), (group, 0, 0, index))

    def close(self) -> None:
        if self._socket:
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
            self._socket = None

    def _read(self, raw: socket.socket) -> None:
        for _ in range(64):  # then other work gets a turn
            try:
                packet, (address, _, _, index) = raw.recvfrom(128)
            except OSError:
                return
            if index and (beacon := Beacon.unpack(packet)):  # only a link-local sender comes with an index
                self.get_through = True
                last, now = self._last.pop(index, None), time.monotonic()
                if last is None or last[:2] != (address, beacon) or now > last[2] + _ECHO:
                    self._last[index] = address, beacon, now
                    self._heard(index, address, beacon)
