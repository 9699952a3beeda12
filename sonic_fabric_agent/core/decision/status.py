"""How the switch and its ports stand, once the desired state has been tried."""

from ..model.addressing import bgp_peers
from ..model.intent import ApplyResult
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Link, PeerType, PortRecord, PortState, Reason, RowsState, SwitchState
from ..model.text import some
from .addresses import follows_bfd
from .cycle import Cycle, PortContext
from .policies import refused_routes, session_trouble
from .probing import probe_trouble

_HELD_BY_OPERATOR = ReasonCode.PAUSED.code, ReasonCode.UNCONFIGURED.code
_DISK_ERROR = ReasonCode.DISK_ERROR.code
LLDP_HOLD_DOWN = 15.0  # a row that is being rewritten is back within one of SONiC's polls


def port_records(cycle: Cycle, result: ApplyResult) -> tuple[PortRecord, ...]:
    stored = {link.port: link for link in cycle.local_state.links}
    records, excluded = [], cycle.excluded
    for port in cycle.ports:
        link = stored.get(port.name)  # not port.link: nothing is told before it is stored
        state, reason = (PortState.EXCLUDED, None) if port.name in excluded else _port_state(cycle, port, link, result)
        live = port.far is not None and link == port.link
        lanes, alias, mtu = port.observed.lanes, port.observed.alias, port.observed.mtu
        sessions = len(bgp_peers(link)) - len(cycle.missing_sessions(link)) if link else None
        lldp = port.history.lldp if port.history else None
        record = PortRecord(
            *(port.name, lanes, state, reason, link, live, port.unlinked_peer, alias, mtu),
            sessions=sessions,
            drained=link is not None and port.name in cycle.drained_ports | result.in_maintenance,
            speed=port.observed.speed,
            fec=port.observed.settings.get("fec"),
            mac=_server_mac(port),
            wants_turn=port.wants_turn,
            refused=refused_routes(cycle, link)[0] if link else 0,
            follows_bfd=link is not None and follows_bfd(cycle, link),
            probing=port.probing,
            loss=port.loss,
            edge_name=lldp.name if lldp and link and link.peer.type is PeerType.EDGE else None,
        )
        records.append(record)
    if quiet := [
        port.name for port in cycle.ports if port.far and _lldp_quiet(cycle, port) and not port.observed.lldp_incomplete
    ]:
        cycle.warnings.append(ReasonCode.LLDP_STALE(count=len(quiet), ports=some(quiet)))
    return tuple(records)


def _server_mac(port: PortContext) -> str | None:
    if not (port.link and port.link.peer.type is PeerType.SERVER and port.history):
        return None
    lldp = port.history.lldp
    return port.history.dhcp_client or port.observed.neighbour_mac or (lldp.mac if lldp else None)


def failing_ports(cycle: Cycle) -> set[str]:
    """Those with a session that either end misses. This end's own word goes stale when its BGP dies."""
    return {
        port.name
        for port in cycle.ports
        if port.link
        and port.observed.up
        and (cycle.missing_sessions(port.link) or (port.far_port and port.far_port.says(ReasonCode.BGP_DOWN.code)))
    }


def _lldp_quiet(cycle: Cycle, port: PortContext) -> bool:
    history = port.history
    if history is None or history.quiet_since is None or not (history.lldp or port.observed.lldp_incomplete):
        return False
    return cycle.passed(history.quiet_since + LLDP_HOLD_DOWN)


def _port_state(
    cycle: Cycle, port: PortContext, link: Link | None, result: ApplyResult
) -> tuple[PortState, Reason | None]:
    config, is_drained = cycle.local_config, port.name in cycle.local_config.drained_ports
    if port.observed.admin_up is False or (port.name in config.shut_ports and not config.paused):
        return PortState.DOWN, cycle.why(port, ReasonCode.PORT_SHUT)
    if port.name in result.held_ports:
        return PortState.HELD, result.held_ports[port.name]
    if not port.observed.up:
        return (PortState.DOWN, cycle.why(port, ReasonCode.LINK_DOWN)) if link else (PortState.IDLE, None)
    if port.held:
        return PortState.HELD, port.reason

    far_port = cycle.last_heard(link) if link else None  # so that a link stays drained while the far agent is away
    if link and port.name in result.in_maintenance:
        return PortState.UP, cycle.why(port, ReasonCode.SESSION_SHUT, switch=cycle.observed.hostname)
    if link and far_port and far_port.drained and far_port.says(ReasonCode.SESSION_SHUT.code):
        return PortState.UP, cycle.why(port, ReasonCode.SESSION_SHUT, switch=link.peer.name)
    if far_port and far_port.drained and far_port.says(ReasonCode.AUTO_DRAINED.code) and not is_drained:
        return PortState.UP, far_port.reason
    if link and link.is_routed and (is_drained or (far_port and far_port.drained)):
        return PortState.UP, cycle.why(port, ReasonCode.LINK_DRAINED)
    if why := cycle.observed.auto_drained.get(port.name):
        return PortState.UP, cycle.why(port, ReasonCode.AUTO_DRAINED, why=why)

    if link and not link.to_switch and (trouble := session_trouble(cycle, port, link)):
        return PortState.UP, trouble
    # A server need not run BGP.
    missing = cycle.missing_sessions(link) if link and link.peer.type is not PeerType.SERVER else []
    if link and (trouble := probe_trouble(cycle, port, link)):
        return PortState.WAITING if missing else PortState.UP, trouble
    if link and link.is_routed and not missing:
        if port.reason and port.reason.code == ReasonCode.LINK_MOVING.code:
            return PortState.WAITING, port.reason
        if link.peer.type is PeerType.SERVER and result.configuration.state is not RowsState.APPLIED:
            return PortState.WAITING, result.obstacle
        incomplete = port.observed.lldp_incomplete and _lldp_quiet(cycle, port)
        return PortState.UP, port.reason or (cycle.why(port, ReasonCode.LLDP_INCOMPLETE) if incomplete else None)
    if port.is_held_there:
        return PortState.HELD, cycle.why(port, ReasonCode.FAR_END_HELD)
    if missing and link and (port.far or not link.to_switch):
        report = cycle.observed.sessions.get(missing[0])
        why = f". FRR says: {report.why}" if report and report.why else ""
        return PortState.WAITING, cycle.why(port, ReasonCode.BGP_DOWN, address=missing[0], why=why)
    return PortState.WAITING, port.reason or cycle.why(port, ReasonCode.NOT_ADDRESSED)


def switch_state(
    cycle: Cycle, ports: tuple[PortRecord, ...], result: ApplyResult, ledger_trouble: Reason | None, was_ready: bool
) -> tuple[SwitchState, Reason | None]:
    waits = [step for step in cycle.results.values() if isinstance(step, Waiting)]
    not_ready = SwitchState.DEGRADED if was_ready else SwitchState.WAITING
    if held := next((wait for wait in waits if wait.held), None):
        return SwitchState.HELD, held.reason
    if result.configuration.state is RowsState.CONFLICT or (
        result.obstacle and result.obstacle.code in _HELD_BY_OPERATOR
    ):
        return SwitchState.HELD, result.obstacle
    if ledger_trouble:
        return not_ready, ledger_trouble
    if cycle.local_state.was_drained_to_convert and not (result.obstacle and result.obstacle.code == _DISK_ERROR):
        return not_ready, ReasonCode.CONVERTING(manager=cycle.local_state.lease and cycle.local_state.lease.bgp_manager)
    if result.obstacle and (cycle.local_state.lease or result.obstacle.code == _DISK_ERROR):
        return not_ready, result.obstacle
    if cycle.local_state.lease is None:
        return SwitchState.WAITING, waits[0].reason if waits else ReasonCode.NO_LEASE()
    if cycle.local_state.conversion:
        return not_ready, ReasonCode.BGP_NOT_RUNNING(what="has yet to be given its sessions")
    if down := [port.name for port in ports if port.reason and port.reason.code == ReasonCode.BGP_DOWN.code]:
        return not_ready, ReasonCode.SESSIONS_DOWN(ports=some(down))
    return SwitchState.READY, None
