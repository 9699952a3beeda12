"""Sending probes, and counting those that return.

A packet socket needs no route, and is not behind the host's firewall. The kernel drops its own copy of a probe
silently, since that has one of the switch's addresses as its source.
"""

import ctypes
import logging
import secrets
import socket
import struct
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from ..core.model.probes import Batch, ProbeTarget
from ..core.model.types import TCP_PORT

log = logging.getLogger(__name__)

SMALL = 64
_BUFFER = 2 << 20  # a round of large probes
_IPV4, _SO_ATTACH_FILTER, _SO_SNDBUFFORCE, _SO_RCVBUFFORCE = 0x0800, 26, 32, 33
_NETWORK_CONTROL = 0xC0  # so that a full queue is not taken for a bad cable
_HEADERS = 28
_TAG = struct.Struct("!II")  # whose it is, and the number of its batch


class Prober:
    """It is never woken by a packet. Those of a round are read at the next, and counted at the one after."""

    def __init__(self) -> None:
        self._id = secrets.randbits(32)
        self._serial = 0
        self._rounds: list[dict[int, Batch]] = [{}, {}]
        self._returned: Counter[tuple[int, str]] = Counter()
        try:
            self._socket: socket.socket | None = _open(self._id)
        except OSError as error:
            self._socket = None
            log.warning("Cannot send probes (%s), so loss on this switch's links shows only at their far ends.", error)

    def exchange(self, batches: Sequence[Batch]) -> list[Batch]:
        if self._socket is None:
            return []
        self._read(self._socket)
        ended, returned = self._rounds.pop(0), self._returned
        counted = [
            Batch(target, is_large, sent, min(sent, returned[serial, target.port]))
            for serial, (target, is_large, sent, _) in ended.items()
        ]
        self._returned = Counter({key: count for key, count in returned.items() if key[0] in self._rounds[0]})
        self._rounds.append({})
        for batch in batches:
            self._send(self._socket, batch)
        return counted

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _send(self, raw: socket.socket, batch: Batch) -> None:
        self._serial = (self._serial + 1) % 2**32
        size = batch.target.mtu if batch.is_large else SMALL
        headers, address = _prepared(batch.target, size)
        packet, sent = (headers + _TAG.pack(self._id, self._serial)).ljust(size, b"\xa5"), 0
        try:
            while sent < batch.sent:
                raw.sendto(packet, address)
                sent += 1
        except OSError:
            pass  # the port is down, or has yet to get its MTU. What never left is not lost
        if sent:
            self._rounds[-1][self._serial] = batch if sent == batch.sent else batch._replace(sent=sent)

    def _read(self, raw: socket.socket) -> None:
        for _ in range(1000):
            try:
                packet, source = raw.recvfrom(SMALL)
            except OSError:
                return
            self._returned[_TAG.unpack_from(packet, _HEADERS)[1], source[0]] += 1


def _open(own_id: int) -> socket.socket:
    raw = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, socket.htons(_IPV4))
    # Classic BPF: load the tag's second word, which a shorter packet fails; then keep the start of those with our id.
    steps = (0x20, 0, 0, _HEADERS + 4), (0x20, 0, 0, _HEADERS), (0x15, 0, 1, own_id), (6, 0, 0, SMALL), (6, 0, 0, 0)
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    raw.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(steps), ctypes.addressof(program)))
    with suppress(BlockingIOError):
        while True:
            raw.recv(1)  # what came before the filter
    for forced, plain in ((_SO_RCVBUFFORCE, socket.SO_RCVBUF), (_SO_SNDBUFFORCE, socket.SO_SNDBUF)):
        try:
            raw.setsockopt(socket.SOL_SOCKET, forced, _BUFFER)
        except PermissionError:
            raw.setsockopt(socket.SOL_SOCKET, plain, _BUFFER)
    return raw


@lru_cache(maxsize=2048)
def _prepared(target: ProbeTarget, size: int) -> tuple[bytes, tuple[str, int, int, int, bytes]]:
    """The headers of IPv4 and UDP, and where to send them."""
    ends = socket.inet_aton(target.source) + socket.inet_aton(target.address)
    start = struct.pack("!BBHHHBB", 0x45, _NETWORK_CONTROL, size, 0, 0x4000, 64, socket.IPPROTO_UDP)
    checksum = -int.from_bytes(start + ends) % 0xFFFF
    headers = start + checksum.to_bytes(2) + ends + struct.pack("!4H", TCP_PORT, TCP_PORT, size - 20, 0)
    return headers, (target.port, _IPV4, 0, 0, bytes.fromhex(target.mac.replace(":", "")))
