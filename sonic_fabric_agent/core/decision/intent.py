"""What to configure."""

from collections.abc import Container, Iterable

from ..model.addressing import bgp_peers, loopback_v6
from ..model.intent import BgpSession, DesiredState, Router
from ..model.local_state import EndDrain, RaisePort
from ..model.records import Lease, Link
from .cycle import Cycle


def desired_state(cycle: Cycle) -> DesiredState:
    """It follows from the stored state and the ports alone, so a switch can restore itself with nobody's help."""
    config, state, excluded = cycle.local_config, cycle.local_state, cycle.excluded
    if config.unconfigured:
        return DesiredState()
    ports = {port.name: port for port in cycle.observed.ports if port.name not in excluded}
    links = [link for link in state.links if link.port in ports and state.lease]
    sessions = sessions_of(links, config.drained_ports)
    return DesiredState(
        has_key=cycle.has_key,
        frozen=cycle.outdated,
        take_over=config.take_over,
        drained=config.drained,
        end_drain=EndDrain() in cycle.amendments and cycle.observed.drained,
        router=router_of(state.lease) if state.lease else None,
        addresses=addresses_of(links),
        sessions=sessions,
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
        unknown_peers=cycle.observed.established - {session.peer_address for session in sessions},
    )


def router_of(lease: Lease) -> Router:
    return Router(lease.asn, lease.loopback_v4, lease.subnet_v4, loopback_v6(lease), lease.subnet_v6, lease.late_ipv6)


def addresses_of(links: Iterable[Link]) -> tuple[tuple[str, str], ...]:
    return tuple((link.port, address) for link in links for address in link.addresses)


def sessions_of(links: Iterable[Link], drained: Container[str] = ()) -> tuple[BgpSession, ...]:
    return tuple(
        BgpSession(
            link.port,
            *ends,
            link.peer_asn,
            link.peer.type,
            link.peer.name,
            link.bgp_keepalive,
            link.bgp_holdtime,
            link.port in drained,
        )
        for link in links
        if link.peer_asn
        for ends in bgp_peers(link)
    )
