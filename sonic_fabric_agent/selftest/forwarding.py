"""Checks of the kernel, STATE_DB and ASIC_DB against what the agent says that this switch has."""

import json
from collections.abc import Iterator
from functools import cached_property

from ..core.api.views import FabricView, PortView
from ..core.model.errors import Refused
from ..core.model.prefixes import halves, host, network_of
from ..core.model.records import PeerType, PortState, SwitchState
from ..core.model.text import natural
from ..core.model.types import Manager
from ..sonic.asic import Asic, read_asic
from ..sonic.db.interface import Database, Db
from ..sonic.effects import Effects
from ..sonic.host import run_on_host
from ..sonic.kernel import HostKernel
from .results import NotApplicable


class Forwarding:
    def __init__(self, fabric: FabricView, database: Database) -> None:
        self._fabric, self._me, self._database = fabric, fabric.local, database

    def router_interfaces(self) -> Iterator[str]:
        if not self._ports:
            raise NotApplicable("No port is in use.")
        ports = (port.name for port in self._ports)
        return (f"{port} has no router interface" for port in ports if port not in self._asic.router_interfaces)

    def addresses(self) -> Iterator[str]:
        self._require_lease()
        me, kernel = self._me, HostKernel().addresses()
        state = self._database.read(Db.STATE, ["INTERFACE_TABLE"])["INTERFACE_TABLE"]
        ours = [("Loopback0", f"{me.loopback_v4}/32"), *[("Loopback0", f"{me.loopback_v6}/128")] * bool(me.loopback_v6)]
        ours += [
            (port.name, address) for port in self._ports for address in (port.address_v4, port.address_v6) if address
        ]
        for interface, address in ours:
            places = {
                "the kernel": (interface, address) in kernel,
                "STATE_DB": f"{interface}|{address}" in state,
                "ASIC_DB": host(address) in self._asic.to_cpu,
            }
            if missing := [place for place, has_it in places.items() if not has_it]:
                yield f"{address} of {interface} is not in {' or '.join(missing)}"

    def routes(self) -> Iterator[str]:
        self._require_lease()
        learnt = _learnt_routes()
        others = [each for each in self._fabric.switches if each.chassis_id != self._me.chassis_id]
        if not (others or learnt):
            raise NotApplicable("There is no other switch.")
        for prefix, width in sorted(learnt.items()):
            if (found := self._asic.routes.get(prefix, 0)) != width:
                yield f"{prefix} has {width} next hops in the kernel and {found} in ASIC_DB"
        for other in others:
            # BGP takes no route from its own ASN, and none through a drained switch.
            is_owed = other.state is SwitchState.READY and other.asn != self._me.asn and not self._anything_drained
            if is_owed and f"{other.loopback_v4}/32" not in learnt:
                yield f"there is no route to {other.name} ({other.loopback_v4})"

    def blackholes(self) -> Iterator[str]:
        self._require_lease()
        me, blocks = self._me, [str(self._me.subnet_v4)]
        if me.subnet_v6:
            blocks += [me.subnet_v6] if me.bgp_manager is Manager.FRRCFGD else halves(me.subnet_v6)
        return (f"{block} has no drop route" for block in blocks if self._asic.routes.get(block) != 0)

    def leftovers(self) -> Iterator[str]:
        config = self._database.read(Db.CONFIG, ["INTERFACE", "STATIC_ROUTE"])
        stale = Effects(self._database, config).stale_routes
        # The factory's /31s are looked for in ASIC_DB too, since orchagent may have failed to remove one.
        connected = {str(network_of(address).cidr) for _, address in HostKernel().addresses()} | _learnt_routes().keys()
        samples = {each for each in self._asic.routes if each.startswith("10.0.") and each.endswith("/31")} - connected
        for prefix in sorted({*stale, *samples}, key=natural):
            yield f"{prefix} is stranded" + (f" on {stale[prefix]}" if prefix in stale else "")

    def hash_seed(self) -> Iterator[str]:
        cabled = {port.peer.chassis_id for port in self._me.ports if port.peer and port.peer.type is PeerType.SWITCH}
        others = [each for each in self._fabric.switches if each.chassis_id in cabled and each.layer != self._me.layer]
        if not (others := [each for each in others if each.state is not SwitchState.UNREACHABLE]):
            raise NotApplicable("No switch of another layer can be reached.")
        if (seed := self._asic.hash_seed) is None:
            raise Refused("ASIC_DB has no hash seed.")
        for other in others:
            if other.hash_seed is None:
                yield f"{other.name} does not report its seed"
            elif other.hash_seed == seed:
                yield f"{other.name} in layer {other.layer} has seed {seed} too"

    def _require_lease(self) -> None:
        if self._me.loopback_v4 is None:
            raise NotApplicable("This switch has no lease yet.")

    @property
    def _anything_drained(self) -> bool:
        return any(each.drained or any(port.drained for port in each.ports) for each in self._fabric.switches)

    @property
    def _ports(self) -> list[PortView]:
        return [port for port in self._me.ports if port.state in (PortState.UP, PortState.WAITING) and port.peer]

    @cached_property
    def _asic(self) -> Asic:
        if (asic := read_asic(self._database)) is None:
            raise Refused("ASIC_DB has no routes. Is swss running?")
        return asic


def _learnt_routes() -> dict[str, int]:
    """BGP's routes in the kernel, each with its number of next hops."""
    found = {}
    for family, default in (("-4", "0.0.0.0/0"), ("-6", "::/0")):
        for route in json.loads(run_on_host("ip", "-json", family, "route", "show", "proto", "bgp", timeout=20)):
            prefix = default if route["dst"] == "default" else str(network_of(route["dst"]))
            found[prefix] = 0 if route.get("type") == "blackhole" else len(route.get("nexthops", [route]))
    return found
