"""Serving each port that a server is on, or may turn out to be on."""

import asyncio
import socket
import time
from collections.abc import Callable
from functools import partial
from ipaddress import IPv6Address
from math import inf

from ..core.model.addressing import far_address
from ..core.model.intent import DhcpIntent, DhcpPort
from ..core.model.prefixes import host
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from . import sockets, v4, v6
from .common import of_family, packed
from .sockets import Endpoint, Receiver

HOLD = 10.0  # how long a request waits for its port's address
NEW_CLIENT_GAP = 10.0  # or a server could keep the whole fabric gossiping about its MAC
ADVERTISE_AFTER = 1.0, 3.0, 8.0, 60.0  # the last repeats
ADVERTISE_GAP = 1.0

Heard = Callable[[str, str | None], None]  # given a port, and the MAC of the host that asks there


class DhcpService:
    def __init__(self, heard: Heard) -> None:
        self._heard = heard
        self._ports: dict[
            tuple[str, int], PortService
        ] = {}  # by name and index: swss makes new interfaces as it starts

    def follow(self, intent: DhcpIntent | None) -> Reason | None:
        """Call this after every cycle. Returns what keeps a port from being served."""
        indexes = {name: index for index, name in socket.if_nameindex()} if intent else {}
        wanted = {(p.name, indexes[p.name]): p for p in (intent.ports if intent else ()) if p.name in indexes}
        for key in self._ports.keys() - wanted.keys():
            self._ports.pop(key).close()
        trouble = None
        for key, port in wanted.items():
            assert intent
            if key not in self._ports:
                self._ports[key] = PortService(port, key[1], intent, self._heard)
            try:
                self._ports[key].follow(port, intent)
            except OSError as error:
                trouble = trouble or ReasonCode.DHCP_ERROR(port=port.name, error=error.strerror or error)
        return trouble

    def close(self) -> None:
        self.follow(None)


class PortService:
    def __init__(self, port: DhcpPort, index: int, intent: DhcpIntent, heard: Heard) -> None:
        self._port, self._index, self._intent, self._heard = port, index, intent, heard
        self._endpoints: dict[str, Endpoint] = {}  # by purpose, or by the address that it relays from
        self._held: dict[int, tuple[float, Callable[[], None]]] = {}  # by family: until when, and how to go on
        self._client: tuple[str | None, float] = None, -inf
        self._advertisement: asyncio.TimerHandle | None = None
        self._advertised: DhcpPort | None = None
        self._advertised_at = -inf

    def follow(self, port: DhcpPort, intent: DhcpIntent) -> None:
        self._port, self._intent = port, intent
        self._open()
        if port != self._advertised:
            self._advertised = port
            self._advertise(0)
        held, self._held = self._held, {}
        for family, (until, go_on) in held.items():
            if time.monotonic() < until:
                go_on()
                self._held |= {family: (until, go_on)} if family in self._held else {}

    def close(self) -> None:
        if self._advertisement:
            self._advertisement.cancel()
        for endpoint in self._endpoints.values():
            endpoint.close()

    def _open(self) -> None:
        port, index = self._port, self._index
        wanted: dict[str, tuple[Callable[[], socket.socket], Receiver]] = {
            "v4": (partial(sockets.for_clients_v4, port.name), self._asked_v4),
            "v6": (partial(sockets.for_clients_v6, port.name, index), self._asked_v6),
            "ra": (partial(sockets.for_solicitations, port.name, index), self._solicited),
        }
        for version, address, back in ((4, port.address_v4, self._back_v4), (6, port.address_v6, self._back_v6)):
            if address and self._relays(version):
                wanted[host(address)] = partial(sockets.for_relaying, host(address)), back
        for key in self._endpoints.keys() - wanted.keys():
            self._endpoints.pop(key).close()
        for key, (make, receive) in wanted.items():
            if key not in self._endpoints:
                self._endpoints[key] = Endpoint(make(), receive)

    def _relays(self, version: int) -> list[str]:
        return of_family(self._intent.options.relay, version)

    def _send(self, endpoint: str, data: bytes, *address: object) -> bool:
        return endpoint in self._endpoints and self._endpoints[endpoint].send(data, *address)

    def _note(self, mac: str | None) -> None:
        now, (last, since) = time.monotonic(), self._client
        if mac and mac != last and now >= since + NEW_CLIENT_GAP:
            self._client = mac, now
        self._heard(self._port.name, self._client[0])

    def _asked_v4(self, data: bytes, source: str) -> None:
        if (request := v4.parse_request(data)) is None:
            return
        self._note(request.mac)
        port, intent = self._port, self._intent
        if port.address_v4 and not self._relays(4):
            self._to_client_v4(v4.answer(request, port, intent))
        elif not (port.address_v4 and self._relay(port.address_v4, bytes(v4.relayed(request, port, intent)))):
            self._held[4] = time.monotonic() + HOLD, partial(self._asked_v4, data, source)

    def _relay(self, address: str, message: bytes) -> int:
        """To how many servers it could be sent."""
        version, number = (6, v6.SERVER_PORT) if ":" in address else (4, v4.SERVER_PORT)
        return sum(self._send(host(address), message, server, number) for server in self._relays(version))

    def _back_v4(self, data: bytes, source: str) -> None:
        if source in self._relays(4):
            self._to_client_v4(v4.relayed_back(data, self._port))

    def _to_client_v4(self, reply: v4.Message | None) -> None:
        """A broadcast needs no ARP, and there is nobody else on the cable."""
        if reply and self._port.address_v4:
            address = far_address(self._port.address_v4)
            has_it = reply.ciaddr == packed(address)
            self._send("v4", bytes(reply), address if has_it else "255.255.255.255", v4.CLIENT_PORT)

    def _asked_v6(self, data: bytes, source: str) -> None:
        if not IPv6Address(source).is_link_local or (request := v6.parse_request(data)) is None:
            return
        self._note(None)
        port, intent = self._port, self._intent
        if port.address_v6 is None:
            self._held[6] = time.monotonic() + HOLD, partial(self._asked_v6, data, source)
        elif self._relays(6):
            self._relay(port.address_v6, v6.relayed(request, source, port, intent))
        elif reply := v6.answer(request, port, intent):
            self._send("v6", bytes(reply), source, v6.CLIENT_PORT, 0, self._index)

    def _back_v6(self, data: bytes, source: str) -> None:
        if source in self._relays(6) and (reply := v6.relayed_back(data)):
            self._send("v6", reply[1], str(IPv6Address(reply[0])), v6.CLIENT_PORT, 0, self._index)

    def _solicited(self, data: bytes, source: str) -> None:
        if time.monotonic() >= self._advertised_at + ADVERTISE_GAP:
            self._advertise(len(ADVERTISE_AFTER))

    def _advertise(self, count: int) -> None:
        """Often at first, since either end's link-local address may not be usable yet."""
        if self._advertisement:
            self._advertisement.cancel()
        if self._port.address_v6:
            if self._send("ra", v6.router_advertisement(self._port), v6.ALL_NODES, 0, 0, self._index):
                self._advertised_at = time.monotonic()
            else:
                count = min(count, 1)
            pause = ADVERTISE_AFTER[min(count, len(ADVERTISE_AFTER) - 1)]
            self._advertisement = asyncio.get_running_loop().call_later(pause, self._advertise, count + 1)
