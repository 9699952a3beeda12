"""What a change would do. It is made on a copy, which is then compared with the fabric as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..allocator.grants import converts, grants, ipv6_changes, to_roll
from ..allocator.turns import losses
from ..model.addressing import AS_TRANS, asn_text, bgp_peers
from ..model.ledger import Ledger
from ..model.objects import put
from ..model.policy import accepted_from, scope_of
from ..model.reasons import ReasonCode
from ..model.records import Link, Peer, PeerType, PortRecord, PortState, Records, SwitchRecord, describe
from ..model.site import PortRule, Role, Site, Turn
from ..model.site_rules import entries_of, is_top_spine, rules_in_force
from ..model.text import natural
from ..model.types import updated
from ..topology.flips import flips
from ..topology.redundancy import cut_off_without
from ..topology.service import Client, Kind, Service
from .addresses import addressed, declares_bfd
from .links import declared_link
from .view import AgentView


@dataclass(frozen=True)
class Forecast:
    before: Records
    after: Records
    interrupts: str | None = None  # a switch that carries nothing for some seconds in between

    def changed(self) -> list[SwitchRecord]:
        """The switches whose leases or links change, as they are now."""
        return [record for key, record in self.before.items() if _gist(record) != _gist(self.after[key])]

    def losses(self) -> set[Client]:
        """Who would lose a last path, whether or not the switches whose agents are away still forward."""
        lost: set[Client] = set()
        for cautious in (False, True):
            before = Service(self.before, cautious=cautious)
            lost |= Service(self.after, cautious=cautious, was=before).lost_since(before)
        if (returning := _with_sessions_back(self.before)) != self.before:
            before = Service(returning)
            lost |= Service(_with_sessions_back(self.after), was=before).lost_since(before)
        lost |= losses(self.before, ends) if (ends := [*self._losing_bfd()]) else set()
        return lost | self._interrupted() if self.interrupts else lost

    def _losing_bfd(self) -> Iterator[Turn]:
        """FRR resets their sessions, all at once."""
        for key, record in self.before.items():
            for port in (port for port in record.ports if port.link and port.link.bfd):
                if (link := self.after[key].port.get(port.name, port).link) and not link.bfd:
                    yield Turn(key, port.name)

    def _interrupted(self) -> set[Client]:
        """The other racks that depend on that switch just now. One that is cabled to it alone has to bear it."""
        switch = self.before[str(self.interrupts)]
        during = {**self.before, switch.chassis_id: replace(switch, drained=True)}
        bearing = {
            rack.chassis_id for rack in (switch, *cut_off_without([switch], self.before.values(), all_cables=True))
        }
        return {
            each
            for each in Forecast(self.before, during).losses()
            if each.kind is Kind.RACK and each.key not in bearing
        }

    def link_lines(self) -> list[str]:
        """A line for each cable whose addresses or sessions change."""
        lines: dict[frozenset[tuple[str | None, str | None]], str] = {}
        for record in sorted(self.changed(), key=lambda record: (record.layer or 0, natural(record.name))):
            after = self.after[record.chassis_id]
            for old in record.ports:
                new = after.port.get(old.name, old)
                if (link := old.link or new.link) and (effects := _effects(record, old, after, new)):
                    ends = frozenset({(record.chassis_id, old.name), link.far_end})
                    lines.setdefault(ends, f"  {record.name}:{old.name} to {describe(link.peer)} {effects}.")
        for record, port, peer in self._to_newcomers():
            ends = frozenset({(record.chassis_id, port), (peer.chassis_id, peer.port)})
            lines.setdefault(ends, f"  {record.name}:{port} to {describe(peer)} gets addresses and BGP sessions.")
        for record, link in flips(self.before, self.after):
            ends = frozenset({(record.chassis_id, link.port), link.far_end})
            lines[ends] = (
                f"  {record.name}:{link.port} to {describe(link.peer)} soon turns round, as {link.peer.name} will be "
                "the upper end: it gets new addresses, and has its BGP sessions reset."
            )
        return list(lines.values())

    def _to_newcomers(self) -> Iterator[tuple[SwitchRecord, str, Peer]]:
        """The cables to switches that get a lease. Their addresses depend on layers that are not known yet."""
        newcomers = {key for key, record in self.before.items() if self.after[key].lease and not record.lease}
        for record in (record for record in self.after.values() if newcomers and record.lease):
            for port in (port for port in record.ports if port.state is not PortState.EXCLUDED):
                peer = port.link.peer if port.link else port.unlinked_peer
                if peer and peer.chassis_id in newcomers:
                    yield record, port.name, peer


def settled(ledger: Ledger, view: AgentView, records: Records) -> Ledger:
    """Lets `ledger`, a copy, take all the leases that its leader would go on to grant or change at once."""
    members = [record for record in records.values() if record.boot in view.graph]
    while leases := grants(ledger, view.graph, members, records)[0] or ipv6_changes(ledger, records):
        ledger.extend([ledger.next_entry(*map(put, leases))])
    return ledger


def rolled(ledger: Ledger, records: Records) -> Ledger:
    """A copy in which every changed setting has rolled through the switches."""
    leases = [lease for _, lease in to_roll(ledger, list(records.values()))]
    return ledger.after(ledger.next_entry(*map(put, leases))) if leases else ledger


def forecast(records: Records, before: Ledger | None, after: Ledger) -> Forecast:
    """Both sides follow their ledger, so that a switch which is merely behind does not show as a change."""
    now = caught_up(records, before)
    then = {key: following(redeclared(record, before, after), after) for key, record in now.items()}
    return Forecast(now, then)


def _with_sessions_back(records: Records) -> Records:
    """Whoever only waits for BGP, as after a new lease, still has a path to lose."""

    def back(port: PortRecord) -> PortRecord:
        is_due = port.state is PortState.WAITING and port.live and port.link and port.link.addresses
        return replace(port, state=PortState.UP, sessions=1) if is_due else port

    return {key: record.with_ports(map(back, record.ports)) for key, record in records.items()}


def caught_up(records: Records, ledger: Ledger | None) -> Records:
    """With what earlier commands have committed, and the switches have yet to do."""
    if ledger is None:
        return records

    def declared(record: SwitchRecord) -> SwitchRecord:
        if (record.site_read or 0) >= ledger.site.revision:
            return record
        rules = rules_of(record, ledger)
        return record.with_ports(_under(rules.get(p.name, PortRule(p.name)), p) for p in record.ports)

    return {key: following(declared(record), ledger) for key, record in records.items()}


def rules_of(record: SwitchRecord, ledger: Ledger) -> dict[str, PortRule]:
    """What is in force on the switch's ports once it has acted on this ledger."""
    entries, edits = entries_of(ledger.site, record.subject), ledger.untaken(record.chassis_id, record.edits)
    return rules_in_force(entries, edits, record.own_rules, tuple(record.port))


def would_be_top_spine(record: SwitchRecord, site: Site) -> bool:
    flag = record.own_top_spine
    return bool(is_top_spine(entries_of(site, record.subject)) if flag is None else flag)


def redeclared(record: SwitchRecord, before: Ledger | None, after: Ledger) -> SwitchRecord:
    """The record with its new flag, and the links that follow from its ports' new roles."""
    if before and (is_top := would_be_top_spine(record, after.site)) != would_be_top_spine(record, before.site):
        record = replace(record, top_spine=is_top)
    old, new = rules_of(record, before) if before else {}, rules_of(record, after)

    def follow(port: PortRecord) -> PortRecord:
        was, rule = (rules.get(port.name, PortRule(port.name)) for rules in (old, new))
        return port if was.use == rule.use else _under(rule, port)

    if old == new:
        return record
    accepted = [each for rule in new.values() if rule.role is Role.EDGE for each in accepted_from(rule)]
    defaults = tuple(route for route in record.default_routes if any(each.holds(route) for each in accepted))
    return replace(record.with_ports(map(follow, record.ports)), default_routes=defaults)


def _under(rule: PortRule, port: PortRecord) -> PortRecord:
    def declared(link: Link | None) -> object:
        return link and (link.peer.type, link.addresses, link.edge_peer_v4, link.edge_peer_v6, link.peer_asn)

    link = declared_link(port.name, port.link, rule, port.state not in (PortState.IDLE, PortState.DOWN))
    if declared(link) == declared(port.link):
        return port
    state = PortState.EXCLUDED if rule.role is Role.EXCLUDED else PortState.WAITING
    return replace(port, link=link, state=state, sessions=0 if link else None)


def following(record: SwitchRecord, ledger: Ledger) -> SwitchRecord:
    """The record once its switch has acted on this ledger."""
    is_removed = record.chassis_id in ledger.removed
    lease = None if is_removed else ledger.leases.get(record.chassis_id, record.lease)

    has_edge = any(port.link and port.link.peer.type is PeerType.EDGE for port in record.ports)
    rules = rules_of(record, ledger) if ledger.site.server_groups or has_edge else {}

    def follow(port: PortRecord) -> PortRecord:
        if (old := port.link) is None:
            return port
        if is_removed or (old.to_switch and old.peer.chassis_id in ledger.removed):
            return replace(port, link=None, state=PortState.HELD, sessions=None)
        group = ledger.site.group(rules[port.name].group) if port.name in rules else None
        new = addressed(old, lease, ledger, group)
        if port.follows_bfd:
            new = updated(new, bfd=ledger.settings.bfd)
        elif record.can_bfd and new.is_routed and not old.to_switch:
            new = updated(new, bfd=declares_bfd(new, rules.get(port.name), group))
        if new is old:
            return port
        if old.to_switch or (
            old.address_v4 == new.address_v4 and new.peer_asn in (old.peer_asn, new.group and AS_TRANS)
        ):
            return replace(port, link=new)
        # A server or a router does not follow by itself.
        return replace(port, link=new, sessions=0, state=port.state if new.is_routed else PortState.HELD)

    return updated(record.with_ports(map(follow, record.ports)), lease=lease, scope=record.scope and scope_of(ledger))


def _gist(record: SwitchRecord) -> object:
    ports = [(_in_force(record, port), port.drained, port.state is PortState.DOWN) for port in record.ports]
    return record.lease, record.drained, record.scope, ports


def _in_force(record: SwitchRecord, port: PortRecord) -> Link | None:
    link = None if record.says(ReasonCode.UNCONFIGURED.code) else port.link
    return link and updated(link, had_session=False, had_defaults=(), was_probed=False)


def _effects(record: SwitchRecord, old: PortRecord, after: SwitchRecord, new: PortRecord) -> str:
    blank = Link(old.name, Peer(PeerType.FOREIGN))
    was, now = _in_force(record, old) or blank, _in_force(after, new) or blank
    effects = []
    if gone := [address for address in was.addresses if address not in now.addresses]:
        effects.append(f"loses {' and '.join(gone)}")
    if fresh := [address for address in now.addresses if address not in was.addresses]:
        effects.append(f"gets {' and '.join(fresh)}")
    had, has = (bool(bgp_peers(link) and not port.drained) for link, port in ((was, old), (now, new)))
    if had != has:
        effects.append(f"peers with {asn_text(now)}" if has else "ends its BGP sessions")
    elif has and _session(record, was) != _session(after, now):
        effects.append("has its BGP sessions reset")
    elif new.drained and now.peer_asn and _session(record, was) != _session(after, now):
        effects.append("stays drained, with new rows for its BGP sessions")
    if now.peer_asn and was.bfd != now.bfd:
        effects.append("gets BFD" if now.bfd else "loses BFD, which resets its BGP sessions")
    if new.state is PortState.DOWN and old.state is not PortState.DOWN:
        effects.append("goes down")
    return ", and ".join(effects)


def _session(record: SwitchRecord, link: Link) -> object:
    """What cannot change without resetting a link's IPv4 session. A new loopback or manager restarts BGP."""
    lease = record.lease
    own = (lease.asn, lease.loopback_v4, converts(record, lease) and lease.bgp_manager) if lease else None
    return own, link.address_v4, link.edge_peer_v4, link.peer_asn, link.bgp_keepalive, link.bgp_holdtime
