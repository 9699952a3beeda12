"""A simulated switch's bgp service, under either manager.

A plain row of bgpcfgd's is a session by itself. All else passes through a simulated FRR, as commands.
"""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...cabling.model import End
from ...core.model.addressing import AS_TRANS
from ...sonic.db.interface import Row
from ..node.frrcfgd import TABLES, Frrcfgd
from .frr import SimFrr
from .route_maps import RouteMaps

if TYPE_CHECKING:
    from .switch import SimSwitch

BGP_START = 1.0
ROUTE_MAP_DELAY = 5.0
FRRCFGD_LAG = 0.05


def is_plain(key: str, row: Row) -> bool:
    return "|" not in key and row.get("asn") != str(AS_TRANS)


class SimBgp:
    """Like SONiC's, it takes its manager, and under bgpcfgd its ASN and loopbacks, only when it starts."""

    def __init__(self, switch: "SimSwitch") -> None:
        self.starts = 0
        self.stranded: list[str] = []  # addresses whose routes a restart did not wait for
        self.frr = SimFrr()
        self.frrcfgd: Frrcfgd | None = None
        self.is_running = False
        self.started_at = 0.0
        self._switch = switch
        self._rows: dict[tuple[str, str], Row] = {}  # as the manager last saw them
        self._is_due = False

    @property
    def asn(self) -> str | None:
        return self.frr.asn

    def running_config(self) -> str:
        if not self.is_running:
            raise OSError("bgpd is not up")
        if self.frrcfgd:
            return f" zebra bgpd bfdd\n{self.frr.text()}"
        config, lost, lines = self._switch.database.config, self._switch.swss.lost, ["redistribute static"]
        for peer, row in config["BGP_NEIGHBOR"].items():
            if ("BGP_NEIGHBOR", peer) not in lost and ("BGP_NEIGHBOR", peer) not in self._rows:
                lines.append(f"neighbor {peer} remote-as {row.get('asn')}")
                lines += [f"neighbor {peer} shutdown"] if row.get("admin_status") == "down" else []
        for key, row in config["STATIC_ROUTE"].items():
            if ("STATIC_ROUTE", key) not in lost:
                lines.append(f"ip route {key.rpartition('|')[2]} {row.get('ifname', 'blackhole')}")
        return f"!\n{self.frr.text()}" + "\n".join(lines)

    def summary(self) -> str:
        return json.dumps(self.show("show bgp summary json")[0])

    def show(self, *questions: str) -> list[dict[str, Any]]:
        if not self.is_running:
            raise OSError("bgpd is not up")
        peers = self._peers() if any("summary" in question for question in questions) else {}
        words = (question.split() for question in questions)
        return [{"ipv4Unicast": {"peers": peers}} if each[2] == "summary" else self._routes(each) for each in words]

    def configure(self, commands: Sequence[str]) -> None:
        if not self.is_running:
            raise OSError("bgpd is not up")
        if rejected := self._run(commands):
            raise OSError(f"vtysh: {rejected[0]}")

    def takes(self, peer: str, prefix: str, as_path: str) -> bool:
        """Whether the route would be accepted from that peer."""
        neighbour = self.frr.neighbours.get(peer)
        if name := neighbour and neighbour.inbound.get(6 if ":" in prefix else 4):
            return RouteMaps(self.frr.statements).permits(name, prefix, as_path)
        return self.frrcfgd is None  # only bgpcfgd lets a session do without a route map

    def _peers(self) -> dict[str, dict[str, object]]:
        """A switch announces one prefix while it is drained, or none to a host, and more otherwise."""
        switch, world = self._switch, self._switch.world
        peers: dict[str, dict[str, object]] = {
            peer: {"state": "Idle (Admin)", "remoteAs": int(each.asn) if each.asn.isdigit() else 0}
            for peer, each in self.frr.neighbours.items()
            if each.is_shut
        }
        for end in (End(switch.name, port) for port in world.cabled_ports(switch.name)):
            far = world.far_ends(end)[0].node
            if far in world.speakers and world.has_carrier(end):
                turned_away = {"state": "Idle", "lastNotificationReason": "OPEN Message Error/Bad Peer AS"}
                peers |= dict.fromkeys(switch.peers_on(end.port), turned_away)  # type: ignore[arg-type]
            received = world.switches[far].bgp._announced() if far in world.switches else 9
            sent = self._announced() if far in world.switches else self._announced() - 1
            counts = {"pfxSnt": sent, "pfxRcd": received}
            peers |= {peer: {"state": "Established", **counts} for peer in world.sessions(end)}
        return peers

    def _routes(self, question: list[str]) -> dict[str, Any]:
        _, _, family, _, _, peer, kind, _ = question
        switch, world = self._switch, self._switch.world
        ends = (End(switch.name, port) for port in world.cabled_ports(switch.name))
        hosts = [world.far_ends(end)[0].node for end in ends if peer in world.sessions(end)]
        routes = {
            prefix: {"path": str(world.speakers[host])}
            for host in hosts
            for prefix in world.routes_of(host)
            if (":" in prefix) == (family == "ipv6")
        }
        taken = {prefix: route for prefix, route in routes.items() if self.takes(peer, prefix, route["path"])}
        if kind == "prefix-counts":
            return {"pfxCounter": len(taken), "ribTableWalkCounters": {"Adj-in": len(routes)}}
        refused = {prefix: route for prefix, route in routes.items() if prefix not in taken}
        return {"routes": taken} if kind == "routes" else {"receivedRoutes": refused}

    def _announced(self) -> int:
        switch = self._switch
        return 1 if switch.is_shifted and switch.world.clock.now >= switch.shift_changed + ROUTE_MAP_DELAY else 9

    # The manager

    def changed(self, table: str) -> None:
        if self.frrcfgd and table in TABLES and not self._is_due:
            self._is_due = True
            self._switch.world.clock.after(FRRCFGD_LAG, self._follow_frrcfgd)
        elif self.is_running and not self.frrcfgd and table == "BGP_NEIGHBOR":
            self._follow_bgpcfgd()

    def rewritten(self, peer: str) -> None:
        """bgpcfgd hears of a write that changes nothing, too."""
        if ("BGP_NEIGHBOR", peer) in self._rows and not self.frrcfgd:
            self._rows["BGP_NEIGHBOR", peer] = {}
            self._follow_bgpcfgd()

    def lose(self, key: str) -> None:
        if ("BGP_NEIGHBOR", key) in self._rows:
            self._run([f"router bgp {self.asn}", f"no neighbor {key.removeprefix('default|')}"])

    def _follow_frrcfgd(self) -> None:
        self._is_due, config = False, self._switch.database.config
        if self.frrcfgd and self._switch.database.loaded:
            rows = {(table, key): row for table in TABLES for key, row in config[table].items()}
            changes = [(*row, None) for row in reversed(self._rows) if row not in rows]
            changes += [(*row, fields) for row, fields in rows.items() if fields != self._rows.get(row)]  # type: ignore[misc]
            self._rows, running = rows, self.frr.text()
            self._run([command for change in changes for command in self.frrcfgd.handle(*change, running)])

    def _follow_bgpcfgd(self) -> None:
        rows, commands = self._switch.database.config["BGP_NEIGHBOR"], []
        for _, key in [row for row in self._rows if row[1] not in rows]:
            del self._rows["BGP_NEIGHBOR", key]
            commands.append(f"no neighbor {key.removeprefix('default|')}")
        for key, row in rows.items():
            seen, peer = self._rows.get(("BGP_NEIGHBOR", key)), key.removeprefix("default|")
            if row == seen or (seen is None and is_plain(key, row)):
                continue
            if seen is None:  # a row that was plain a moment ago has its session already
                asn = self._switch.plain_asns.get(key, row.get("asn"))
                version = 6 if ":" in peer else 4
                commands += [f"neighbor {peer} remote-as {asn}", f"neighbor {peer} peer-group PEER_V{version}"]
                commands += [f"address-family ipv{version}", f"neighbor {peer} activate", "exit"]
            commands.append(f"{'' if row.get('admin_status') == 'down' else 'no '}neighbor {peer} shutdown")
            self._rows["BGP_NEIGHBOR", key] = row
        self._switch.plain_asns = {key: row.get("asn") for key, row in rows.items() if is_plain(key, row)}
        if commands and self.asn:
            self._run([f"router bgp {self.asn}", *commands])

    def _run(self, commands: Sequence[str]) -> list[str]:
        rejected = self.frr.run(commands)
        self._switch.sessions_changed()
        self._switch.world.after_bgp(self._switch)
        return rejected

    # The service

    def stop(self) -> None:
        self.frr, self.frrcfgd, self.is_running, self._rows = SimFrr(), None, False, {}
        self.starts += 1
        self._switch.plain_asns = {}
        self._switch.sessions_changed()

    def restart(self) -> None:
        self.stranded += self._switch.swss.unwithdrawn() if self.is_running else []
        self.stop()
        config, start = self._switch.database.config, self.starts
        metadata = config["DEVICE_METADATA"].get("localhost", {})
        networks = [key.partition("|")[2] for key in config["LOOPBACK_INTERFACE"] if key.startswith("Loopback0|")]

        def started() -> None:
            if self.starts != start:
                return
            self.is_running, self.started_at = True, self._switch.world.clock.now
            self._switch.swss.lost = {row for row in self._switch.swss.lost if "INTERFACE" in row[0]}
            self._switch.swss.announce_routes()
            if metadata.get("frr_mgmt_framework_config") == "true":
                self.frrcfgd = Frrcfgd()
                self._follow_frrcfgd()
            elif asn := metadata.get("bgp_asn"):
                self._run([f"router bgp {asn}", *(f"network {network}" for network in networks)])
                self._follow_bgpcfgd()
            self._switch.sessions_changed()

        self._switch.world.clock.after(BGP_START, started)
