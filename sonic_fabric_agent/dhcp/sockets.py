"""The sockets of one port. Each has a rate limit of its own, so a flood costs no other port anything."""

import asyncio
import socket
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from ..transport.token_bucket import TokenBucket
from . import v4, v6
from .common import packed

RATE, BURST = 10, 20  # packets a second
PAUSE = 0.5
LARGEST = 2048
_IP_FREEBIND, _ICMP6_FILTER = 15, 1

Receiver = Callable[[bytes, str], None]  # given a packet, and its source address
_Option = tuple[int, int, int | bytes]


class Endpoint:
    def __init__(self, sock: socket.socket, receive: Receiver) -> None:
        self._socket, self._receive = sock, receive
        self._bucket = TokenBucket(RATE, BURST)
        self._loop = asyncio.get_running_loop()
        self._resumption: asyncio.TimerHandle | None = None
        self._listen()

    def send(self, data: bytes, *address: Any) -> bool:
        """A port may go down at any time, and a client asks again."""
        with suppress(OSError):
            return bool(self._socket.sendto(data, address))
        return False

    def close(self) -> None:
        if self._resumption:
            self._resumption.cancel()
        self._loop.remove_reader(self._socket)
        self._socket.close()

    def _listen(self) -> None:
        self._loop.add_reader(self._socket, self._read)

    def _read(self) -> None:
        if not self._bucket.allows_one():  # the kernel drops what does not fit the buffer meanwhile
            self._loop.remove_reader(self._socket)
            self._resumption = self._loop.call_later(PAUSE, self._listen)
            return
        try:
            data, source = self._socket.recvfrom(LARGEST)
        except OSError:
            return
        self._receive(data, source[0].partition("%")[0])


def for_clients_v4(port: str) -> socket.socket:
    return _udp("0.0.0.0", v4.SERVER_PORT, [_on(port), (socket.SOL_SOCKET, socket.SO_BROADCAST, 1)])


def for_clients_v6(port: str, index: int) -> socket.socket:
    only_v6 = socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1
    return _udp("::", v6.SERVER_PORT, [_on(port), only_v6, _joining(v6.ALL_SERVERS, index)])


def for_relaying(address: str) -> socket.socket:
    """On the port's own address, which the kernel may not have yet."""
    return _udp(address, v6.SERVER_PORT if ":" in address else v4.SERVER_PORT, [(socket.IPPROTO_IP, _IP_FREEBIND, 1)])


def for_solicitations(port: str, index: int) -> socket.socket:
    blocked = [0xFFFFFFFF] * 8
    blocked[v6.ROUTER_SOLICITATION // 32] ^= 1 << v6.ROUTER_SOLICITATION % 32
    options: list[_Option] = [
        _on(port),
        (socket.IPPROTO_ICMPV6, _ICMP6_FILTER, struct.pack("8I", *blocked)),
        (socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255),
        (socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_LOOP, 0),
        _joining(v6.ALL_ROUTERS, index),
    ]
    return _prepared(socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6), options, None)


def _on(port: str) -> _Option:
    return socket.SOL_SOCKET, socket.SO_BINDTODEVICE, port.encode()


def _joining(group: str, index: int) -> _Option:
    return socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, packed(group) + struct.pack("I", index)


def _udp(address: str, number: int, options: list[_Option]) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
    return _prepared(sock, [(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1), *options], (address, number))


def _prepared(sock: socket.socket, options: Iterable[_Option], address: tuple[str, int] | None) -> socket.socket:
    try:
        sock.setblocking(False)
        for option in ((socket.SOL_SOCKET, socket.SO_RCVBUF, 8192), *options):
            sock.setsockopt(*option)
        if address:
            sock.bind(address)
    except OSError:
        sock.close()
        raise
    return sock
