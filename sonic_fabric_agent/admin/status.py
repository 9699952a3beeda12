"""Building the views from one agent's table, so that any switch answers for the whole fabric."""

from collections.abc import Iterator
from functools import cached_property

from ..core.allocator.membership import raft_members
from ..core.allocator.raft import chassis_of
from ..core.allocator.rollout import ipv6_changes, to_roll, why_not_pinned
from ..core.allocator.turns import still_dark
from ..core.api.views import FabricView, Finding, PortView, StatusView, SwitchView, VoterView
from ..core.decision.view import AgentView
from ..core.model.addressing import link_addresses, loopback_v6
from ..core.model.errors import BadInput, Refused
from ..core.model.levels import FIRST_RELEASE
from ..core.model.objects import LONG_OPERATION
from ..core.model.reasons import DRAINED_LINK, ReasonCode
from ..core.model.records import Lease, PeerType, PortRecord, PortState, Reason, SwitchRecord, SwitchState
from ..core.model.text import natural, parse_mac, some
from ..core.topology.service import Service

# An operator's own choice, or a neighbour that is none of our business or can do no harm.
_HARMLESS = {
    why.code
    for why in (
        ReasonCode.PORT_SHUT,
        ReasonCode.SILENT_PORT,
        ReasonCode.FOREIGN_SWITCH,
        ReasonCode.LLDP_INCOMPLETE,
        ReasonCode.LINK_DRAINED,
        ReasonCode.AUTO_DRAINED,
        ReasonCode.SESSION_SHUT,
        ReasonCode.LLDP_SHOWS_SWITCH,
        ReasonCode.SERVER_BGP_DOWN,  # a server that has lost every session is an outage too
        ReasonCode.ROUTES_REFUSED,
    )
}
# These only show that something is wrong at the other end.
_ECHOES = {
    why.code for why in (ReasonCode.FAR_END_HELD, ReasonCode.BGP_DOWN, ReasonCode.LINK_DOWN, ReasonCode.NOT_ADDRESSED)
}
_WITHOUT_BGP = ReasonCode.BGP_NOT_RUNNING.code, ReasonCode.CONVERTING.code, ReasonCode.NOT_IN_EFFECT.code


class ViewBuilder:
    def __init__(self, view: AgentView) -> None:
        self._view = view
        self._ledger = view.ledger
        self._leases = self._ledger.leases if self._ledger else {}
        self.records = view.records()

    def find(self, name: str) -> SwitchRecord:
        if record := self.records.get(parse_mac(name) or ""):
            return record
        named = [record for record in self._sorted() if record.name == name]
        if len(named) > 1:
            candidates = ", ".join(f"{r.chassis_id} (layer {r.layer}, {r.state})" for r in named)
            raise BadInput(f"{len(named)} switches are named {name}. Give a chassis id: {candidates}.")
        if not named:
            raise Refused(f"No switch has the name or chassis id {name}. `fabricctl switches` lists them.")
        return named[0]

    def reachable(self) -> list[SwitchRecord]:
        return [record for record in self._sorted() if record.state is not SwitchState.UNREACHABLE]

    def unreachable(self) -> list[SwitchRecord]:
        return [record for record in self._sorted() if record.state is SwitchState.UNREACHABLE]

    def below(self, level: int) -> str:
        """The names of the switches that are not known to support a feature level."""
        return some([record.name for record in self._sorted() if record.level < level], 50)

    def fabric(self) -> FabricView:
        return FabricView(
            switches=tuple(map(self.switch, self._sorted())),
            local=self.switch(self._view.record),
            settings=self._ledger.settings if self._ledger else None,
            leases=tuple(self._leases.values()),
            removed=tuple(self._ledger.removed.values()) if self._ledger else (),
        )

    def switch(self, record: SwitchRecord) -> SwitchView:
        lease = record.lease or (
            self._leases.get(record.chassis_id) if record.state is SwitchState.UNREACHABLE else None
        )
        return SwitchView(
            name=record.name,
            chassis_id=record.chassis_id,
            layer=record.layer,
            role=self._role(record),
            state=record.state,
            reason=record.reason,
            asn=lease.asn if lease else None,
            loopback_v4=lease.loopback_v4 if lease else None,
            loopback_v6=loopback_v6(lease) if lease else None,
            subnet_v4=lease.subnet_v4 if lease else None,
            subnet_v6=lease.subnet_v6 if lease else None,
            configuration=record.configuration,
            ports=tuple(self._port(record, port, lease) for port in record.ports),
            drained=record.drained,
            agent_version=record.agent_version or (FIRST_RELEASE if record.boot else None),
            sonic_version=record.sonic_version,
            hash_seed=record.hash_seed,
            site_revision=record.site_revision,
            bgp_manager=record.bgp_manager,
        )

    def status(self) -> StatusView:
        problems, warnings = self._findings()
        ledger, table, graph = self._ledger, self._view.table, self._view.graph
        leader = self._view.leader
        informed = [leader] if leader else raft_members(table, graph, ledger) if ledger else []
        raft_status = informed[0].raft_status if informed else None
        voters = tuple(self._voter(voter, leader) for voter in (raft_status.voters if raft_status else ()))
        margin = sum(voter.reachable for voter in voters) - (len(voters) // 2 + 1) if ledger else None
        if margin is not None and (leader is None or margin < 0):
            leader = None
            problems.insert(0, _finding(self._view.record, None, ReasonCode.NO_QUORUM()))
        return StatusView(
            healthy=not problems,
            fabric_id=ledger.origin.fabric_id if ledger else None,
            epoch=ledger.origin.epoch if ledger else None,
            switches=len(self.records),
            switches_ready=sum(record.state is SwitchState.READY for record in self.records.values()),
            leader=leader.name if leader else None,
            voters=voters,
            quorum_margin=margin,
            problems=tuple(problems),
            warnings=tuple(warnings),
            site_revision=(ledger.site.revision or None) if ledger else None,
        )

    def _sorted(self) -> list[SwitchRecord]:
        return sorted(self.records.values(), key=lambda r: (r.layer is None, r.layer, natural(r.name), r.chassis_id))

    def _findings(self) -> tuple[list[Finding], list[Finding]]:
        outages = Service(self.records).outages()
        problems = [Finding(o.switch.name, o.port, o.reason.code, o.reason.message) for o in outages]
        warnings: list[Finding] = []
        for record in self._sorted():
            if record.reason and not record.says(ReasonCode.SESSIONS_DOWN.code):  # its ports say that, each for itself
                problems.append(_finding(record, None, record.reason))
            if record.state is SwitchState.UNREACHABLE:
                continue
            for note in (*record.warnings, *self._notes(record)):  # stray rows may draw another switch's traffic
                (problems if note.code == ReasonCode.STRAY_ROWS.code else warnings).append(_finding(record, None, note))
            if self._lacks_ipv6(record):
                problems.append(_finding(record, None, ReasonCode.NO_IPV6()))
            for port in record.listed:
                if port.reason and self._speaks_for_cable(record, port):
                    (warnings if _harmless(port, port.reason) else problems).append(_finding(record, port, port.reason))
        if self._ledger and (unfinished := self._ledger.values(LONG_OPERATION).get("")):
            note = ReasonCode.UNFINISHED(command=unfinished.command, switch=unfinished.switch)
            warnings.append(Finding(unfinished.switch, None, note.code, note.message))
        if self._ledger and (dark := still_dark(self._ledger, self.records)):
            ports = some([f"{record.name}:{port.name}" for record, port in dark])
            warnings.append(_finding(dark[0][0], None, ReasonCode.ROLL_HALTED(ports=ports)))
        if self._ledger and 0 not in self._view.graph.layers.values():
            problems.append(_finding(self._view.record, None, ReasonCode.NO_TOP_SPINE()))
        for stone in self._ledger.removed.values() if self._ledger else ():
            note = ReasonCode.NOT_PURGED(chassis_id=stone.chassis_id)
            warnings.append(Finding(stone.name, None, note.code, note.message))
        return problems, warnings

    def _speaks_for_cable(self, record: SwitchRecord, port: PortRecord) -> bool:
        """A cable is one finding: that of the end which is nearer the cause, or else of the upper end."""
        peer = port.unlinked_peer or (port.link.peer if port.link else None)
        far = self.records.get(str(peer.chassis_id)) if peer else None
        if port.says(ReasonCode.BGP_DOWN.code) and any(each and each.says(*_WITHOUT_BGP) for each in (record, far)):
            return False  # that switch's own reason is the cause
        far_port = far.port_named(peer.port) if far and peer and far.state is not SwitchState.UNREACHABLE else None
        back = far_port and (far_port.unlinked_peer or (far_port.link.peer if far_port.link else None))
        if not (
            far
            and far_port
            and far_port.reason
            and back
            and (back.chassis_id, back.port) == (record.chassis_id, port.name)
        ):
            return True
        return _rank(record, port) <= _rank(far, far_port)

    def _lacks_ipv6(self, record: SwitchRecord) -> bool:
        lease, ledger = self._leases.get(record.chassis_id), self._ledger
        if not (ledger and ledger.settings.ipv6 and lease and not lease.subnet_v6):
            return False
        return record.chassis_id not in self._due_ipv6

    @cached_property
    def _due_ipv6(self) -> set[str]:
        return {lease.chassis_id for lease in ipv6_changes(self._ledger, self.records)} if self._ledger else set()

    def _notes(self, record: SwitchRecord) -> Iterator[Reason]:
        """What an operator has begun and may forget, or cannot see from here."""
        if record.partial:
            yield ReasonCode.NEWER_RECORD()
        if record.drained:
            yield ReasonCode.DRAINED()
        if not record.configuration.managed and not record.reason:
            yield ReasonCode.NOT_MANAGED()
        if self._ledger and to_roll(self._ledger, [record]):
            yield ReasonCode.ROLLING()
        if self._ledger and (why := why_not_pinned(record, self._ledger)):
            yield ReasonCode.PIN_BLOCKED(why=why)

    def _voter(self, voter_id: str, leader: SwitchRecord | None) -> VoterView:
        chassis_id = chassis_of(voter_id)
        record = self.records.get(chassis_id)
        present = record is not None and record.state is not SwitchState.UNREACHABLE and record.voter_id == voter_id
        leads = leader is not None and leader.voter_id == voter_id
        return VoterView(record.name if record else chassis_id, chassis_id, present, leads)

    def _far_layer(self, port: PortRecord) -> int | None:
        if port.link is None or port.link.peer.type is not PeerType.SWITCH:
            return None
        far = self.records.get(str(port.link.peer.chassis_id))
        return far.layer if far and far.state is not SwitchState.UNREACHABLE else port.link.uplink_layer

    def _role(self, record: SwitchRecord) -> str | None:
        if record.layer is None:
            return None
        linked = [(port, port.link) for port in record.ports if port.link]
        kinds = {link.peer.type for _, link in linked}
        if PeerType.EDGE in kinds:
            return "edge-leaf"
        has_switch_under = any(
            link.peer.type is PeerType.SWITCH
            and (link.upper == record.chassis_id if (far := self._far_layer(port)) is None else far > record.layer)
            for port, link in linked
        )
        return "leaf" if PeerType.SERVER in kinds or (record.layer > 0 and not has_switch_under) else "spine"

    def _port(self, record: SwitchRecord, port: PortRecord, lease: Lease | None) -> PortView:
        far_layer, link = self._far_layer(port), port.link
        direction = None
        if record.layer is not None:
            direction = "north" if far_layer is not None and far_layer < record.layer else "south"
        v4, v6 = (link.address_v4, link.address_v6) if link else (None, None)
        if port.state is PortState.IDLE and lease:
            v4, v6 = link_addresses(lease, port.name, upper_end=True)
        peer = port.unlinked_peer or (link.peer if link else None)
        drained = port.drained or port.says(*DRAINED_LINK)
        details = port.alias, port.mtu, drained, port.speed, port.fec, port.mac, port.refused
        peering = (link.group, link.bfd, port.probing, port.loss, port.edge_name) if link else ()
        return PortView(port.name, port.lanes, direction, port.state, port.reason, v4, v6, peer, *details, *peering)


def _finding(record: SwitchRecord, port: PortRecord | None, reason: Reason) -> Finding:
    return Finding(record.name, port.name if port else None, reason.code, reason.message)


def _rank(record: SwitchRecord, port: PortRecord) -> tuple[object, ...]:
    code = port.reason.code if port.reason else ""
    cause = 0 if code == ReasonCode.PORT_SHUT.code or port.drained else 2 if code in _ECHOES else 1
    return cause, record.layer is None, record.layer, record.chassis_id, port.name


def _harmless(port: PortRecord, reason: Reason) -> bool:
    to_switch = port.link is not None and port.link.peer.type is PeerType.SWITCH
    return reason.code in _HARMLESS or (
        reason.code in (ReasonCode.LINK_DOWN.code, ReasonCode.CONFIG_CONFLICT.code) and not to_switch
    )
