"""A simulated fabric: switches, cables, and what SONiC's daemons would make of them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from ...cabling.model import NO_AGENT, End, Node, Topology
from ...config.keys import format_keys
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.agent import Agent
from ...core.model.errors import BadInput, Refused
from ...core.model.reasons import DRAINED_LINK
from ...core.model.records import PortState, SwitchState
from ...core.model.types import DEFAULT_ROUTES, slot_of
from ...sonic.db.interface import Db, Row
from ..impairment import Impairment
from .clock import Clock
from .releases import release_in
from .streams import SimStreams
from .switch import SimSwitch


class World:
    """The same seed and the same calls give the same run."""

    def __init__(self, topology: Topology, seed: int = 0) -> None:
        self.rng = Random(seed)
        self.clock = Clock()
        self.streams = SimStreams(self)
        self.key = self.rng.randbytes(32)
        self.nodes: dict[str, Node] = {}
        self.switches: dict[str, SimSwitch] = {}
        self.after_step: Callable[[SimSwitch], None] = lambda switch: None
        self.after_bgp: Callable[[SimSwitch], None] = lambda switch: None  # its FRR has taken commands
        self.lldp_runs = True
        self.speakers: dict[str, int] = {}  # the servers and routers that run BGP, with their ASNs
        self.gateways: set[str] = set()  # those of them that announce a default route
        self.announced: dict[str, list[str]] = {}  # further routes of theirs
        self.ever_impaired: set[End] = set()
        self.impaired: dict[End, Impairment] = {}  # by both ends. Only probes feel it
        self._segments: dict[str, dict[str, tuple[End, ...]]] = {}  # node -> port -> the other ends of its cable
        self._touched: set[str] = set()
        self._spine_count = sum(node.top_spine for node in topology.nodes.values())
        for node in topology.nodes.values():
            self.add(node)
        for cable in topology.cables:
            self.plug(*cable.ends)

    def add(self, node: Node) -> None:
        """Rack a node, switched off."""
        self.nodes[node.name], self._segments[node.name] = node, {}
        if not node.server:
            switch = self.switches[node.name] = SimSwitch(self, node)
            if node.agent:
                switch.release = None if node.agent == NO_AGENT else release_in(Path(node.agent))
            if node.agent == NO_AGENT:
                return
            switch.disk.files[KEY_FILE] = format_keys([self.key]).encode()
            if node.top_spine:
                switch.disk.files[SETTINGS_FILE] = b"top_spine = true\ntop_spine_count = %d\n" % self._spine_count

    def power_on(self, spread: float = 0.0) -> None:
        """Start the switches that the topology powers, in a random order over `spread` seconds."""
        for switch in self.switches.values():
            if switch.node.powered and not switch.powered:
                self.clock.after(self.rng.uniform(0, spread), switch.power_on)

    def plug(self, *ends: End) -> None:
        """A cable, or with more than two ends a shared segment."""
        for end in ends:
            self._segments[end.node][end.port] = tuple(other for other in ends if other != end)
            if switch := self.switches.get(end.node):
                self.touch(switch)
                self.streams.review(switch)

    def unplug(self, end: End) -> None:
        for gone in (end, *self.far_ends(end)):
            self._set_down(gone)
            del self._segments[gone.node][gone.port]

    def impair(self, end: End, impairment: Impairment | None) -> None:
        """None mends the cable."""
        ends = end, *self.far_ends(end)
        self.impaired = {each: fault for each, fault in self.impaired.items() if each not in ends}
        self.impaired |= dict.fromkeys(ends, impairment) if impairment else {}
        self.ever_impaired.update(self.impaired)

    def far_ends(self, end: End) -> tuple[End, ...]:
        return self._segments[end.node].get(end.port, ())

    def cabled_ports(self, name: str) -> list[str]:
        return list(self._segments[name])

    def cables(self) -> list[tuple[End, End]]:
        ends = (End(name, port) for name, ports in self._segments.items() for port in ports)
        return [(end, far) for end in ends for far in self.far_ends(end) if end < far]

    def lose_carrier(self, switch: SimSwitch) -> None:
        for port, far_ends in self._segments[switch.name].items():
            for end in (End(switch.name, port), *(far_ends if len(far_ends) == 1 else ())):
                self._set_down(end)

    def touch(self, switch: SimSwitch) -> None:
        """Something changed on a switch. Port state, LLDP and BGP follow after a moment."""
        if switch.name not in self._touched:
            self._touched.add(switch.name)
            self.clock.after(self.rng.uniform(0.05, 0.2), lambda: self._follow(switch))

    def run_bgp(self, host: str, asn: int | None, *, gateway: bool = False) -> None:
        """Start BGP on a server or a router, or stop it."""
        self.speakers.pop(host, None)
        self.speakers |= {host: asn} if asn else {}
        (self.gateways.add if gateway else self.gateways.discard)(host)
        for far_ends in self._segments[host].values():
            self.touch(self.switches[far_ends[0].node])

    def routes_of(self, host: str) -> list[str]:
        return [*self.announced.get(host, ()), *(DEFAULT_ROUTES if host in self.gateways else ())]

    def has_carrier(self, end: End) -> bool:
        return self._lit(end) and any(self._lit(far) and self._agree(end, far) for far in self.far_ends(end))

    def sessions(self, end: End) -> list[str]:
        """The peer addresses with which BGP would be established on this port, going by the rows at both ends."""
        near = self.switches[end.node]
        found = []
        for far_end in self.far_ends(end):
            far = self.switches.get(far_end.node)
            if far_end.node in self.speakers and self._lit(end) and self._lit(far_end) and near.bgp.asn:
                asns = str(self.speakers[far_end.node]), "external"
                found += [address for address, row in near.peers_on(end.port).items() if row["asn"] in asns]
            elif far and self._lit(end) and self._lit(far_end) and self._agree(end, far_end):
                theirs = far.peers_on(far_end.port)
                found += [
                    address
                    for address, row in near.peers_on(end.port).items()
                    if (back := theirs.get(row["local_addr"]))
                    and (back["local_addr"], row["asn"], back["asn"]) == (address, far.bgp.asn, near.bgp.asn)
                ]
        return found

    def agents(self) -> dict[str, Agent]:
        """Those that are running, by their switches' names."""
        runtimes = ((name, switch.runtime) for name, switch in self.switches.items())
        return {name: agent for name, runtime in runtimes if runtime and (agent := runtime.agent)}

    def ask(self, name: str, request: object) -> Any:
        """Do on a switch what fabricctl would, letting time pass until the answer comes."""
        switch, answers = self.switches[name], list[Any]()
        runtime = switch.runtime
        if runtime:
            runtime.ask(request, answers.append)
            switch.wake()
        while not answers:
            if runtime is None or switch.runtime is not runtime:
                raise Refused(f"No agent answers on {name}.")
            self.clock.run(0.01)
        if isinstance(answers[0], BadInput | Refused):
            raise answers[0]
        return answers[0]

    def settle(self, timeout: float = 120) -> list[str]:
        """Run until the fabric has converged and stayed so. Return what kept it from that."""
        deadline, calm = self.clock.now + timeout, 0
        while calm < 4 and self.clock.now < deadline:
            self.clock.run(0.5)
            calm = 0 if next(self.problems(), None) else calm + 1
        return list(self.problems())

    def problems(self) -> Iterator[str]:
        for switch in self.switches.values():
            if not (switch.powered and switch.release):
                continue
            if not (switch.runtime and switch.runtime.agent):
                yield f"{switch.name}: the agent is not running"
                continue
            record = switch.runtime.agent.record
            if record.state not in (SwitchState.READY, SwitchState.HELD):
                yield f"{switch.name} is {record.state}: {record.reason.message if record.reason else ''}"
            if switch.swss.lost and not switch.runs_first_release:  # the audit has yet to find it
                yield f"{switch.name} has lost what {'|'.join(min(switch.swss.lost))} stands for"
            for name in self._segments[switch.name] if record.state is not SwitchState.HELD else ():
                end, port = End(switch.name, name), record.port.get(name)
                if port is None or not self.has_carrier(end) or port.state in (PortState.HELD, PortState.EXCLUDED):
                    continue
                if port.state is not PortState.UP:
                    yield f"{end} is {port.state}: {port.reason.message if port.reason else ''}"
                elif (
                    port.link
                    and port.link.to_switch
                    and not port.says(*DRAINED_LINK)
                    and len(self.sessions(end)) < len(port.link.addresses)
                ):
                    yield f"{end} is reported up, but the rows at its ends give no BGP session"
        yield from self._unheard()

    def _unheard(self) -> Iterator[str]:
        """Any switch answers for the whole fabric, so gossip must have arrived as well."""
        for half in self.streams.halves.values():
            near, far = half.runtime.agent, self.streams.halves[half.far_session].runtime.agent
            if not (near and far):
                continue
            ours, theirs = near.view, far.view
            linked = far.record.boot in ours.graph.neighbours and near.record.boot in theirs.graph.neighbours
            if linked and ours.table.hash != theirs.table.hash:
                yield f"{half.end.node} and {half.far_end.node} have not heard the same news"

    def _lit(self, end: End) -> bool:
        switch = self.switches.get(end.node)
        if switch is None:
            return self.nodes[end.node].powered
        return switch.powered and switch.database.config["PORT"].get(end.port, {}).get("admin_status") == "up"

    def _agree(self, one: End, other: End) -> bool:
        """A link between switches needs one FEC. An end that names none takes any."""
        rows = (
            self.switches[end.node].database.config["PORT"][end.port]
            for end in (one, other)
            if end.node in self.switches
        )
        return len({row["fec"] for row in rows if "fec" in row}) < 2

    def _set_down(self, end: End) -> None:
        self.streams.unplug(end)
        if switch := self.switches.get(end.node):
            switch.database.put(Db.APPL, "PORT_TABLE", end.port, {"oper_status": "down"})
            switch.database.put(Db.APPL, "LLDP_ENTRY_TABLE", end.port, None)
            self._report_sessions(switch, end.port, [])
            self.touch(switch)

    def _follow(self, switch: SimSwitch) -> None:
        self._touched.discard(switch.name)
        for port, far_ends in self._segments[switch.name].items():
            for end in (End(switch.name, port), *far_ends):
                if (owner := self.switches.get(end.node)) and owner.powered and slot_of(end.port) is not None:
                    self._follow_port(owner, end)

    def _follow_port(self, switch: SimSwitch, end: End) -> None:
        up = self.has_carrier(end)
        switch.database.put(Db.APPL, "PORT_TABLE", end.port, {"oper_status": "up" if up else "down"})
        if self.lldp_runs:
            heard = [far for far in self.far_ends(end) if up and self._lit(far)]
            switch.database.put(Db.APPL, "LLDP_ENTRY_TABLE", end.port, self.lldp_row(heard[-1]) if heard else None)
        self._report_sessions(switch, end.port, self.sessions(end) if up else [])

    def _report_sessions(self, switch: SimSwitch, port: str, established: list[str]) -> None:
        before, switch.established[port] = switch.established.get(port, []), established
        for address in before:
            if switch.bgp.frrcfgd or not any(address in addresses for addresses in switch.established.values()):
                switch.database.put(Db.STATE, "NEIGH_STATE_TABLE", address, None)
        for address in () if switch.bgp.frrcfgd else established:  # bgpmon does not run beside frrcfgd
            switch.database.put(Db.STATE, "NEIGH_STATE_TABLE", address, {"state": "Established"})
        if self.gateways or switch.database.tables[Db.STATE]["ROUTE_TABLE"]:
            ports = (name for name, ends in self._segments[switch.name].items() if ends[0].node in self.gateways)
            families = {":" in address for name in ports for address in switch.established.get(name, ())}
            for route in DEFAULT_ROUTES:
                switch.database.put(
                    Db.STATE, "ROUTE_TABLE", route, {"state": "ok" if (":" in route) in families else "na"}
                )

    def lldp_row(self, sender: End) -> Row:
        node, switch = self.nodes[sender.node], self.switches.get(sender.node)
        alias = switch.database.config["PORT"].get(sender.port, {}).get("alias") if switch else None
        return {
            "lldp_rem_chassis_id": node.mac,
            "lldp_rem_port_id": alias or sender.port,
            "lldp_rem_sys_name": node.hostname,
            "lldp_rem_sys_desc": "Debian GNU/Linux 12 Linux 6.1.0"
            if node.server
            else "SONiC Software Version: SONiC.sim",
            "lldp_rem_sys_cap_enabled": "00 00" if node.server else "28 00",
        }
