"""The last steps: what to configure, and, once that has been tried, how the switch and its ports stand."""

from ..facts import Intent, Outcome
from ..model import Link, PeerType, PortRecord, PortState, Reason, RowsState, SwitchState
from ..reasons import Waiting, Why
from ..text import some
from .turn import PortTurn, Turn

_BY_ORDER = Why.PAUSED.code, Why.UNCONFIGURED.code
LLDP_PATIENCE = 15.0  # a row that is being rewritten is back within one of SONiC's polls


def intent(turn: Turn) -> Intent:
    """It follows from the stored memory and the ports alone, so a switch can restore itself with nobody's help."""
    if turn.local.unconfigured:
        return Intent()
    memory, excluded = turn.memory, turn.excluded
    ports = {port.name: port for port in turn.seen.ports if port.name not in excluded}
    return Intent(
        has_key=turn.has_key,
        take_over=turn.local.take_over,
        drained=turn.local.drained,
        lease=memory.lease,
        links=tuple(link for link in memory.links if link.addresses and link.port in ports),
        link_local=tuple(name for name in memory.link_local if name in ports),
        raise_ports=tuple(name for name, port in ports.items() if port.admin_up is None and turn.has_key),
        shut_ports=frozenset(name for name, port in ports.items() if port.admin_up is False),
        excluded_ports=excluded,
    )


def port_records(turn: Turn, outcome: Outcome) -> tuple[PortRecord, ...]:
    stored = {link.port: link for link in turn.memory.links}
    records, excluded = [], turn.excluded
    for at in turn.ports:
        port = at.port
        link = stored.get(port.name)  # not at.link: nothing is told before it is stored
        state, reason = (PortState.EXCLUDED, None) if port.name in excluded else _port_state(turn, at, link, outcome)
        live = at.far is not None and link == at.link
        records.append(PortRecord(port.name, port.lanes, state, reason, link, live, at.stranger, port.alias, port.mtu))
    if quiet := [at.port.name for at in turn.ports if at.far and _lldp_quiet(turn, at) and not at.port.lldp_incomplete]:
        turn.warnings.append(Why.LLDP_STALE(count=len(quiet), ports=some(quiet)))
    return tuple(records)


def _lldp_quiet(turn: Turn, at: PortTurn) -> bool:
    sighting = at.sighting
    if sighting is None or sighting.quiet_since is None or not (sighting.lldp or at.port.lldp_incomplete):
        return False
    return turn.passed(sighting.quiet_since + LLDP_PATIENCE)


def _port_state(turn: Turn, at: PortTurn, link: Link | None, outcome: Outcome) -> tuple[PortState, Reason | None]:
    port = at.port
    if port.admin_up is False:
        return PortState.DOWN, turn.why(at, Why.PORT_SHUT)
    if port.name in outcome.held_ports:
        return PortState.HELD, outcome.held_ports[port.name]
    if not port.up:
        return (PortState.DOWN, turn.why(at, Why.LINK_DOWN)) if link else (PortState.IDLE, None)
    if at.held:
        return PortState.HELD, at.reason

    # A server need not run BGP.
    missing = turn.missing_sessions(link) if link and link.peer.type is not PeerType.SERVER else []
    if link and link.addresses and not missing:
        if at.reason and at.reason.code == Why.LINK_MOVING.code:
            return PortState.WAITING, at.reason
        if link.peer.type is PeerType.SERVER and outcome.configuration.state is not RowsState.APPLIED:
            return PortState.WAITING, outcome.obstacle
        incomplete = port.lldp_incomplete and _lldp_quiet(turn, at)
        return PortState.UP, at.reason or (turn.why(at, Why.LLDP_INCOMPLETE) if incomplete else None)
    if at.far and _held_there(at):
        return PortState.HELD, turn.why(at, Why.FAR_END_HELD)
    if missing and link and (at.far or not link.to_switch):
        return PortState.WAITING, turn.why(at, Why.BGP_DOWN, address=missing[0])
    return PortState.WAITING, at.reason or turn.why(at, Why.NOT_ADDRESSED)


def _held_there(at: PortTurn) -> bool:
    port = at.far_port
    if (at.far and at.far.state is SwitchState.HELD) or (port and port.state is PortState.EXCLUDED):
        return True
    # Two ends must not hold each other for good.
    return bool(port and port.state is PortState.HELD and port.reason and port.reason.code != Why.FAR_END_HELD.code)


def switch_state(
    turn: Turn, ports: tuple[PortRecord, ...], outcome: Outcome, was_ready: bool
) -> tuple[SwitchState, Reason | None]:
    waits = [result for result in turn.results.values() if isinstance(result, Waiting)]
    not_ready = SwitchState.DEGRADED if was_ready else SwitchState.WAITING
    if held := next((wait for wait in waits if wait.held), None):
        return SwitchState.HELD, held.reason
    if outcome.configuration.state is RowsState.CONFLICT or (outcome.obstacle and outcome.obstacle.code in _BY_ORDER):
        return SwitchState.HELD, outcome.obstacle
    if outcome.obstacle and (turn.memory.lease or outcome.obstacle.code == Why.DISK_ERROR.code):
        return not_ready, outcome.obstacle
    if turn.memory.lease is None:
        return SwitchState.WAITING, waits[0].reason if waits else Why.NO_LEASE()
    if down := [port.name for port in ports if port.reason and port.reason.code == Why.BGP_DOWN.code]:
        return not_ready, Why.SESSIONS_DOWN(ports=some(down))
    return SwitchState.READY, None
