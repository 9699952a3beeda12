"""Checks that send packets over each cable to another member."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from ..core.api.views import PortView, SwitchView
from ..core.model.addressing import far_address
from ..core.model.errors import Refused
from ..core.model.probes import FAULTS, Probing
from ..core.model.records import PeerType, PortState
from ..core.model.text import some
from ..sonic.host import run_on_host
from ..transport.beacon import TOKEN_BYTES, Beacon, Beacons
from ..transport.kernel import interface_index
from .results import NotApplicable

TRIES, PATIENCE = 4, 0.5  # for beacons
AT_ONCE = 32

Greet = Callable[[str], SwitchView]  # asks the agent at an address who it is, over TLS


class Neighbours:
    def __init__(self, me: SwitchView, greet: Greet) -> None:
        self._me, self._greet = me, greet

    @property
    def ports(self) -> list[PortView]:
        lit = (port for port in self._me.ports if port.state not in (PortState.DOWN, PortState.IDLE))
        if not (found := [port for port in lit if port.peer and port.peer.type is PeerType.SWITCH]):
            raise NotApplicable("No cable that is up leads to another member.")
        return found

    def beacons(self) -> Iterator[str]:
        return (f"{port.name} got no answer to a beacon" for port in self.ports if port.name not in self._answers)

    def tls(self) -> Iterator[str]:
        return self._on_each(self._shake_hands)

    def full_frames(self) -> Iterator[str]:
        return self._on_each(_ping)

    def probes(self) -> list[str]:
        """The agent sends them all the time, so this goes by what it has seen."""
        ports = [port for port in self.ports if port.address_v4]
        if faults := [f"{port.name} {FAULTS[port.probing]}" for port in ports if port.probing in FAULTS]:
            return faults
        for probing, what in ((Probing.UNPROBEABLE, "cannot be probed"), (None, "have no result yet")):
            if names := [port.name for port in ports if port.probing is probing]:
                raise NotApplicable(f"These links {what}, since no probe has ever returned: {some(names, 64)}.")
        if not ports:
            raise NotApplicable("No link to another member has addresses.")
        return []

    def _on_each(self, check: Callable[[PortView], str | None]) -> Iterator[str]:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return filter(None, list(pool.map(check, self.ports)))

    def _shake_hands(self, port: PortView) -> str | None:
        assert port.peer
        if (address := self._answers.get(port.name)) is None:
            return f"{port.name} has no neighbour address to try"
        try:
            far = self._greet(f"{address}%{port.name}")
        except Refused as error:
            return f"{port.name}: {str(error).rstrip('.')}"
        return None if far.chassis_id == port.peer.chassis_id else f"{port.name} is answered by {far.name}"

    @cached_property
    def _answers(self) -> dict[str, str]:
        return asyncio.run(_solicit([port.name for port in self.ports]))


async def _solicit(ports: list[str]) -> dict[str, str]:
    """The link-local address on each port that answers a beacon, which shows that beacons cross both ways."""
    names, answers = {index: port for port in ports if (index := interface_index(port))}, {}

    def heard(index: int, address: str, beacon: Beacon) -> None:
        if beacon.answer and index in names:
            answers[names[index]] = address

    beacons = Beacons(heard)
    beacon = Beacon(bytes(TOKEN_BYTES // 2) + secrets.token_bytes(TOKEN_BYTES // 2), dialling=True, answer=False)
    for _ in range(TRIES):
        for index in (index for index, port in names.items() if port not in answers):
            beacons.send(index, beacon)  # its token is the lower, so the far end waits for a call and makes none
        await asyncio.sleep(PATIENCE if len(answers) < len(names) else 0)
    beacons.close()
    return answers


def _ping(port: PortView) -> str | None:
    if not (port.address_v4 and port.mtu):
        return f"{port.name} has no {'MTU' if port.address_v4 else 'address'} to try"
    size = str(port.mtu - 28)  # less the headers of IPv4 and ICMP
    try:
        run_on_host(
            "ping", "-nqc1", "-w3", "-Mdo", "-s", size, "-I", port.name, far_address(port.address_v4), timeout=5
        )
    except OSError:
        return f"{port.name} got no answer to a ping of {port.mtu} bytes"
    return None
