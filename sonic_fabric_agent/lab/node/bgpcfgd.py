"""Stand-in for bgpcfgd: CONFIG_DB changes become FRR commands.

It keeps the original's blind spots. It never learns whether FRR took a command, never changes the ASN, the announced
loopback or the source address, and changes nothing about an existing peer but its admin_status.
"""

import asyncio
import logging

from .database import CONFIG_DB, STATE_DB, Change, Row, follow
from .frr import configure, loopback_addresses, parse_address

TABLES = {
    "DEVICE_METADATA": CONFIG_DB,
    "LOOPBACK_INTERFACE": CONFIG_DB,
    "INTERFACE": CONFIG_DB,
    "INTERFACE_TABLE": STATE_DB,
    "BGP_NEIGHBOR": CONFIG_DB,
    "STATIC_ROUTE": CONFIG_DB,
    "BGP_DEVICE_GLOBAL": CONFIG_DB,
}
OPTIONS = {"rrclient": "route-reflector-client", "nhopself": "next-hop-self"}
ANNOUNCED, KEPT_LOCAL = 1, 2  # route tags
SHIFTED = "12345:12345"  # the community on what a switch still announces during TSA


class Bgpcfgd:
    def __init__(self) -> None:
        self._metadata: Row = {}
        self._interfaces: set[str] = set()
        self._sources: set[int] = set()
        self._peers: set[str] = set()
        self._waiting: list[tuple[str, Row]] = []
        self._sent_groups: list[str] = []
        self._routes: dict[str, list[str]] = {}
        self._redistributing = False
        self._shifted = False

    def handle(self, change: Change) -> list[str]:
        table, key, row = change
        match table:
            case "INTERFACE_TABLE":
                return self._set_source(key) if row else []
            case "BGP_NEIGHBOR":
                peer = key.removeprefix("default|")
                return self._delete_peer(peer) if row is None else self._set_peer(peer, row)
            case "STATIC_ROUTE":
                return self._set_route(key.removeprefix("default|"), row) + self._redistribute()
            case "BGP_DEVICE_GLOBAL":
                return self._shift_traffic((row or {}).get("tsa_enabled") == "true")
            case "DEVICE_METADATA" if key == "localhost":
                self._metadata = row or {}
            case "INTERFACE" | "LOOPBACK_INTERFACE":
                (self._interfaces.discard if row is None else self._interfaces.add)(key)
        waiting, self._waiting = self._waiting, []
        return [command for peer in waiting for command in self._set_peer(*peer)] + self._redistribute()

    def _set_source(self, key: str) -> list[str]:
        for version, address in loopback_addresses([key]).items():
            if version not in self._sources:
                self._sources.add(version)
                family, name = ("ip", "RM_SET_SRC") if version == 4 else ("ipv6", "RM_SET_SRC6")
                rule = [f"route-map {name} permit 10", f"set src {address.ip}", "exit"]
                return [*rule, f"{family} protocol bgp route-map {name}"]
        return []

    def _set_peer(self, peer: str, row: Row) -> list[str]:
        if not self._can_take_peers() or (peer not in self._peers and not self._has_local_address(row)):
            self._waiting.append((peer, row))
            return []
        if peer in self._peers:
            shutdown = {"up": [f"no neighbor {peer} shutdown"], "down": [f"neighbor {peer} shutdown"]}
            return self._in_bgp(shutdown.get(row.get("admin_status", ""), []))
        self._peers.add(peer)  # even if FRR is bound to reject it, so that completing the row later does not help
        settings = [f"remote-as {row.get('asn', '')}", f"description {row.get('name', '')}", "timers connect 10"]
        if (timers := (row.get("keepalive", "60"), row.get("holdtime", "180"))) != ("60", "180"):
            settings.append(f"timers {' '.join(timers)}")
        if row.get("admin_status", self._metadata.get("default_bgp_status")) == "down":
            settings.append("shutdown")
        # A field with a line break in it gives FRR a command of its own.
        commands = [line for setting in settings for line in f"neighbor {peer} {setting}".split("\n")]
        if address := parse_address(peer):
            options = [option for field, option in OPTIONS.items() if row.get(field, "0") != "0"]
            commands += _in_family(address.version, peer, f"peer-group PEER_V{address.version}", *options, "activate")
        return self._peer_groups() + self._in_bgp(["bgp suppress-fib-pending", *commands])

    def _delete_peer(self, peer: str) -> list[str]:
        # One that is still waiting stays in the queue, and appears when its address does.
        if peer not in self._peers:
            return []
        if "bgp_asn" not in self._metadata:
            raise KeyError("bgp_asn")
        self._peers.remove(peer)
        return self._in_bgp([f"no neighbor {peer}"])

    def _can_take_peers(self) -> bool:
        has_id = "bgp_router_id" in self._metadata or 4 in loopback_addresses(self._interfaces)
        return has_id and "Loopback0" in self._interfaces and {"bgp_asn", "type"} <= self._metadata.keys()

    def _has_local_address(self, row: Row) -> bool:
        if "local_addr" not in row:
            return True
        wanted = parse_address(row["local_addr"])
        return wanted is not None and any(
            name in self._interfaces and (address := parse_address(text)) is not None and address.ip == wanted.ip
            for name, _, text in (key.partition("|") for key in self._interfaces if "|" in key)
        )

    def _peer_groups(self) -> list[str]:
        """Rendered anew for each new peer, so a change of the switch's type applies with the next one."""
        policies = ["route-map FROM_BGP_PEER_V6 permit 1", "set ipv6 next-hop prefer-global", "on-match next", "exit"]
        groups = []
        for version in (4, 6):
            inbound, outbound = f"FROM_BGP_PEER_V{version}", f"TO_BGP_PEER_V{version}"
            policies += [f"route-map {inbound} permit 100", "exit", f"route-map {outbound} permit 100", "exit"]
            settings = ["soft-reconfiguration inbound", f"route-map {inbound} in", f"route-map {outbound} out"]
            if self._metadata["type"] == "ToRRouter":
                settings.append("allowas-in 1")
            groups += [f"neighbor PEER_V{version} peer-group", *_in_family(version, f"PEER_V{version}", *settings)]
        sent, self._sent_groups = self._sent_groups, policies + self._in_bgp(groups)
        return [] if sent == self._sent_groups else self._sent_groups

    def _shift_traffic(self, away: bool) -> list[str]:
        """TSA: peers hear of nothing but the loopbacks."""
        if away == self._shifted:
            return []
        self._shifted = away
        commands = []
        for version, family in ((4, "ip"), (6, "ipv6")):
            permit, deny = (f"route-map TO_BGP_PEER_V{version} {rule}" for rule in ("permit 20", "deny 40"))
            match = f"match {family} address prefix-list PL_LoopbackV{version}"
            rules = [permit, match, f"set community {SHIFTED}", "exit", deny, "exit"]
            commands += rules if away else [f"no {permit}", f"no {deny}"]
        return commands

    def _set_route(self, prefix: str, row: Row | None) -> list[str]:
        old, new = self._routes.pop(prefix, []), []
        if row is not None and (address := parse_address(prefix)):
            tag = KEPT_LOCAL if row.get("advertise") == "false" else ANNOUNCED
            hops = row.get("nexthop", "").split(",")
            hops = [row.get("ifname", "") if hop in ("0.0.0.0", "::") else hop for hop in hops]
            hops = ["blackhole"] if row.get("blackhole") == "true" else hops
            family = "ip" if address.version == 4 else "ipv6"
            options = f"tag {tag}" if row.get("distance", "0") == "0" else f"{row['distance']} tag {tag}"
            new = self._routes[prefix] = [f"{family} route {prefix} {hop} {options}" for hop in hops if hop]
        return [f"no {route}" for route in old if route not in new] + [route for route in new if route not in old]

    def _redistribute(self) -> list[str]:
        """Static routes are announced while there are any. Connected ones never are."""
        if self._redistributing == bool(self._routes) or "bgp_asn" not in self._metadata:
            return []
        self._redistributing = bool(self._routes)
        rule = f"{'' if self._routes else 'no '}redistribute static route-map STATIC_ROUTE_FILTER"
        families = self._in_bgp(
            [line for v in (4, 6) for line in (f"address-family ipv{v}", rule, "exit-address-family")]
        )
        if self._routes:
            return ["route-map STATIC_ROUTE_FILTER permit 10", f"match tag {ANNOUNCED}", "exit", *families]
        return [*families, "no route-map STATIC_ROUTE_FILTER"]

    def _in_bgp(self, commands: list[str]) -> list[str]:
        # CONFIG_DB's ASN, which FRR rejects, with all that follows, if it was started with another.
        return [f"router bgp {self._metadata.get('bgp_asn')}", *commands, "!"] if commands else []


def _in_family(version: int, peer: str, *settings: str) -> list[str]:
    return [f"address-family ipv{version}", *(f"neighbor {peer} {item}" for item in settings), "exit-address-family"]


async def bgpcfgd() -> None:
    daemon = Bgpcfgd()
    try:
        async for changes in follow(TABLES):
            # The original takes its tables in any order. This is the worst.
            changes.sort(key=lambda change: change.table != "DEVICE_METADATA" or "bgp_asn" in (change.row or {}))
            await configure([command for change in changes for command in daemon.handle(change)])
    except KeyError:
        logging.exception("Got an exception")
        await asyncio.Future()  # a second thread keeps the original's process alive, so nothing restarts it
