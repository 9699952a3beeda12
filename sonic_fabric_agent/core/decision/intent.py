"""What to configure."""

from collections.abc import Iterable, Iterator

from ..model.addressing import bgp_peers, expected_asn, loopback_v6
from ..model.intent import BgpSession, DesiredState, DhcpIntent, DhcpPort, Router
from ..model.local_state import Conversion, EndDrain, RaisePort
from ..model.port_settings import Outcome
from ..model.reasons import ReasonCode
from ..model.records import Lease, Link, PeerType
from ..model.site import Role
from .cycle import Cycle
from .policies import policy_of


def desired_state(cycle: Cycle) -> DesiredState:
    """It follows from the stored state and the ports alone, so a switch can restore itself with nobody's help."""
    config, state, excluded = cycle.local_config, cycle.local_state, cycle.excluded
    if config.unconfigured:
        return DesiredState(manager=cycle.manager)
    ports = {port.name: port for port in cycle.observed.ports if port.name not in excluded}
    links = [link for link in state.links if link.port in ports and state.lease]
    sessions, is_converting = sessions_of(cycle, links), state.conversion is Conversion.RESTARTING
    return DesiredState(
        has_key=cycle.has_key,
        frozen=cycle.outdated,
        take_over=config.take_over,
        drained=config.drained or state.was_drained_to_convert,
        end_drain=EndDrain() in cycle.amendments and cycle.observed.drained,
        router=router_of(state.lease) if state.lease else None,
        manager=cycle.manager,
        is_converting=is_converting,
        addresses=addresses_of(links),
        sessions=() if is_converting else sessions,
        link_local=tuple(name for name in state.link_local if name in ports),
        raise_ports=tuple(
            name
            for name, port in ports.items()
            if port.admin_up is None and cycle.has_key and name not in config.shut_ports
        ),
        keep_down=tuple(name for name in ports if name in config.shut_ports and cycle.has_key),
        force_up=tuple(name for name in ports if RaisePort(name) in cycle.amendments and not ports[name].admin_up),
        shut_ports=frozenset(name for name, port in ports.items() if port.admin_up is False),
        excluded_ports=excluded,
        pools=cycle.ledger.settings.pools if cycle.ledger and state.lease and not cycle.outdated else (),
        port_settings=tuple(_port_settings(cycle)) if cycle.has_key else (),
        serves_dhcp=dhcp_intent(cycle) is not None and _may_have_servers(cycle),
        established=cycle.observed.established,
        unknown_peers=cycle.observed.established - {session.peer_address for session in sessions},
    )


def _port_settings(cycle: Cycle) -> Iterator[tuple[str, str, str | None]]:
    ports = {(port.name, port.lanes): port for port in cycle.observed.ports} if cycle.local_state.attempts else {}
    for each in (each for each in cycle.local_state.attempts if (each.port, each.lanes) in ports):
        actual = ports[each.port, each.lanes].settings.get(each.field)
        if each.outcome is Outcome.CRASHED:  # a saved configuration may bring it back at any time
            yield from [(each.port, each.field, each.previous)] if actual == each.value else ()
        # Another run of swss must not be given a value that may have ended the last.
        elif actual != each.value and (
            each.outcome is Outcome.ACCEPTED or each.swss_run == cycle.swss_run or cycle.is_preview
        ):
            yield each.port, each.field, each.value


def dhcp_intent(cycle: Cycle) -> DhcpIntent | None:
    """Like the rows, it follows from the stored state."""
    state, options = cycle.local_state, cycle.site.dhcp
    if options is None or state.lease is None or cycle.local_config.unconfigured or cycle.observed.runs_dhcp:
        return None
    links, excluded, ports = {link.port: link for link in state.links}, cycle.excluded, []
    for port in (port.observed for port in cycle.ports if port.name not in excluded):
        link = links.get(port.name)
        if link and link.peer.type is PeerType.SERVER and port.up:
            ports.append(DhcpPort(port.name, link.address_v4, link.address_v6, port.mtu))
        # A client asks the moment that it has a carrier, which is before SONiC tells us of that.
        elif link.peer.type is PeerType.SERVER if link else cycle.role(port.name) in (Role.AUTO, Role.SERVER):
            ports.append(DhcpPort(port.name))
    return DhcpIntent(options, state.chassis_id, state.known_as or cycle.observed.hostname, tuple(ports))


def _may_have_servers(cycle: Cycle) -> bool:
    """Only there is DHCP trapped, since a chip may trap what it should pass on between a relay and its server."""
    is_silent = any(port.reason and port.reason.code == ReasonCode.SILENT_PORT.code for port in cycle.ports)
    has_one = any(link.peer.type is PeerType.SERVER for link in cycle.local_state.links)
    return is_silent or has_one or bool(cycle.ports_declared(Role.SERVER))


def router_of(lease: Lease) -> Router:
    return Router(lease.asn, lease.loopback_v4, lease.subnet_v4, loopback_v6(lease), lease.subnet_v6, lease.late_ipv6)


def addresses_of(links: Iterable[Link]) -> tuple[tuple[str, str], ...]:
    return tuple((link.port, address) for link in links for address in link.addresses)


def sessions_of(cycle: Cycle, links: Iterable[Link]) -> tuple[BgpSession, ...]:
    return tuple(
        BgpSession(
            link.port,
            *ends,
            expected_asn(link),
            link.peer.type,
            link.peer.name,
            link.bgp_keepalive,
            link.bgp_holdtime,
            link.port in cycle.drained_ports,
            policy_of(cycle, link, cycle.local_state.scope),
            link.bfd,
        )
        for link in links
        for ends in bgp_peers(link)
    )
