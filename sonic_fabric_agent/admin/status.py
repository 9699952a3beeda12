"""Building the views from one agent's table, so that any switch answers for the whole fabric."""

from ..core.allocator.membership import raft_members
from ..core.allocator.raft import chassis_of
from ..core.api.views import FabricView, PortView, StatusView, SwitchView, VoterView
from ..core.decision.view import AgentView
from ..core.model.addressing import link_addresses, loopback_v6
from ..core.model.errors import BadInput, Refused
from ..core.model.levels import FIRST_RELEASE
from ..core.model.reasons import DRAINED_LINK, ReasonCode
from ..core.model.records import Lease, PeerType, PortRecord, PortState, SwitchRecord, SwitchState
from ..core.model.text import natural, parse_mac, some
from .health import Health, finding_of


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
        problems, warnings = Health(self._view, self.records).findings(self._sorted())
        ledger, table, graph = self._ledger, self._view.table, self._view.graph
        leader = self._view.leader
        informed = [leader] if leader else raft_members(table, graph, ledger) if ledger else []
        raft_status = informed[0].raft_status if informed else None
        voters = tuple(self._voter(voter, leader) for voter in (raft_status.voters if raft_status else ()))
        margin = sum(voter.reachable for voter in voters) - (len(voters) // 2 + 1) if ledger else None
        if margin is not None and (leader is None or margin < 0):
            leader = None
            problems.insert(0, finding_of(self._view.record, None, ReasonCode.NO_QUORUM()))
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
        return PortView(
            name=port.name,
            lanes=port.lanes,
            direction=direction,
            state=port.state,
            reason=port.reason,
            address_v4=v4,
            address_v6=v6,
            peer=peer,
            alias=port.alias,
            mtu=port.mtu,
            drained=port.drained or port.says(*DRAINED_LINK),
            speed=port.speed,
            fec=port.fec,
            peer_mac=port.mac,
            refused_routes=port.refused,
            group=link.group if link else None,
            bfd=link.bfd if link else False,
            probing=port.probing if link else None,
            loss_permille=port.loss if link else 0,
            edge_name=port.edge_name if link else None,
            edge_peer_v4=link.edge_peer_v4 if link else None,
            edge_peer_v6=link.edge_peer_v6 if link else None,
        )
