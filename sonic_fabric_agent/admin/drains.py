"""Commands that move traffic off a switch or a link, and back."""

from collections.abc import Sequence, Set
from dataclasses import replace
from functools import partial

from ..core.api.between_agents import GetSessionCounts, SessionCounts
from ..core.api.requests import Drain, ShutPort, Undrain, UnshutPort
from ..core.decision.intent import sessions_of
from ..core.model.addressing import bgp_peers
from ..core.model.errors import Pending, Refused
from ..core.model.local_state import EndDrain, RaisePort
from ..core.model.policy import DEFAULTS
from ..core.model.reasons import ReasonCode
from ..core.model.records import Link, SwitchRecord, describe
from ..core.model.text import natural, some
from ..sonic.frr import session_counts
from .context import Context
from .local_changes import at_both_ends, change_local_config, giving_up
from .operations import Change, RunsOn, Task, gather, operation

MOVE_TIMEOUT = 120.0


@operation(RunsOn.NAMED, exclusive=True)
def drain(request: Drain, context: Context) -> Change:
    me, config = context.view.record, context.cycle.local_config
    _require_managed(context)
    if request.port:
        link = _link_with_bgp(context, request.port)
        line = f"Drain the link from {me.name}:{link.port} to {describe(link.peer)}: its BGP sessions are shut down."
        change = change_local_config(
            context, [line], port=link.port, drained_ports=_listed(config.drained_ports | {link.port})
        )
    else:
        lines = [f"Drain {me.name}: it announces only its loopback, so traffic takes other paths."]
        lines += [] if request.wait else ["BGP needs some seconds more to move the traffic. `--wait` waits for that."]
        change, link = change_local_config(context, lines, drained=True), None
        change = giving_up(change, context, request.giving_up)
    return replace(change, confirm=partial(_routes_moved, context, change, link)) if request.wait else change


@operation(RunsOn.NAMED)
def undrain(request: Undrain, context: Context) -> Change:
    me, drained = context.view.record, context.cycle.local_config.drained_ports
    if not request.port:  # the drain may not be ours, as after SONiC's own `TSA`
        return change_local_config(context, [f"Undrain {me.name}."], EndDrain(), drained=False)
    port = request.port if request.port in drained else context.port(request.port).name
    if port in me.port and port not in drained and (reason := me.port[port].reason):
        if reason.code == ReasonCode.SESSION_SHUT.code:
            raise Refused(reason.message)
        if reason.code == ReasonCode.AUTO_DRAINED.code:
            raise Refused(f"{reason.message} `fabricctl settings set auto_drain=false` brings it back now.")
    lines = [f"Undrain the link of {me.name}:{port}."]
    link = me.port[port].link if port in me.port else None
    far = context.views().records.get(str(link.peer.chassis_id)) if link and link.to_switch else None
    if (
        link
        and far
        and (far_port := far.port.get(str(link.peer.port)))
        and far_port.drained
        and not request.this_end_only
    ):
        lines.append(f"It was drained at {describe(link.peer)}, so {far.name} does that.")
        change = change_local_config(context, lines, port=port, drained_ports=_listed(drained - {port}))
        return at_both_ends(context, change, far, Undrain("", far_port.name, this_end_only=True, by=request.by))
    return change_local_config(context, lines, port=port, drained_ports=_listed(drained - {port}))


@operation(RunsOn.NAMED, exclusive=True, level=2)
def shut_port(request: ShutPort, context: Context) -> Change:
    port, shut = context.port(request.port).name, context.cycle.local_config.shut_ports
    here = f"{context.view.record.name}:{port}"
    _require_managed(context)
    if port in context.cycle.excluded:
        raise Refused(f"{here} is excluded or released, so the agent leaves it alone. Use SONiC's own command.")
    line = f"Shut {here}, and keep it down through reboots and reloads. `fabricctl port unshut` ends that."
    return change_local_config(context, [line], port=port, shut_ports=_listed(shut | {port}))


@operation(RunsOn.NAMED, level=2)
def unshut_port(request: UnshutPort, context: Context) -> Change:
    shut = context.cycle.local_config.shut_ports
    port = request.port if request.port in shut else context.port(request.port).name
    if port in context.cycle.excluded and port not in shut:
        raise Refused(f"{port} is excluded or released, so the agent leaves it alone. Use SONiC's own command.")
    line = f"Bring {context.view.record.name}:{port} up."
    return change_local_config(context, [line], RaisePort(port), port=port, shut_ports=_listed(shut - {port}))


@operation(RunsOn.ASKED, public=False, level=2)
def counts(request: GetSessionCounts, context: Context) -> Task[SessionCounts]:
    try:
        return SessionCounts(session_counts((yield from context.ask_frr(lambda frr: frr.summary()))))
    except (ValueError, AttributeError, TypeError):
        raise Refused(f"The summary of FRR on {context.view.record.name} cannot be read.") from None


def _listed(ports: Set[str]) -> list[str] | None:
    """An empty list leaves the file, since release 0.1 would not know its key."""
    return sorted(ports, key=natural) or None


def _require_managed(context: Context) -> None:
    if context.cycle.local_config.paused:
        raise Refused(f"{context.view.record.name} is paused, and would go on carrying traffic. Resume it first.")


def _link_with_bgp(context: Context, name: str) -> Link:
    port = context.port(name)
    if port.link is None or not bgp_peers(port.link):
        here = f"{context.view.record.name}:{port.name}"
        raise Refused(f"{here} has no BGP session to drain. `fabricctl port shut` takes a port down.")
    return port.link


def _routes_moved(context: Context, change: Change, only: Link | None) -> Task[Sequence[str]]:
    """Asks FRR at both ends of each link, until nothing but a loopback is announced over it, or it has no session."""
    assert change.confirm
    yield from change.confirm()
    deadline = context.now + MOVE_TIMEOUT
    while waiting := (yield from _still_announcing(context, only)):
        if context.now >= deadline:
            raise Pending(f"The drain is stored, but after {MOVE_TIMEOUT:g} s it is pending on {some(waiting)}.")
        yield from context.sleep(0.3)
    return ()


def _still_announcing(context: Context, only: Link | None) -> Task[list[str]]:
    me, cycle = context.view.record, context.cycle
    links = [only] if only else list(cycle.local_state.links)
    far_ends = (cycle.reachable(link.peer.chassis_id) for link in links if link.to_switch)
    asked: dict[int, SwitchRecord] = {record.boot: record for record in (me, *far_ends) if record and record.level > 1}
    answers = yield from gather({boot: context.call(record, GetSessionCounts()) for boot, record in asked.items()})
    ours, theirs = ({ends[side] for link in links for ends in bgp_peers(link)} for side in (0, 1))
    allowed = -1 if only else 1
    # The one route that such a server is sent is the default route, and no loopback.
    defaults_only = {
        each.peer_address for each in sessions_of(cycle, links) if each.policy and each.policy.send == DEFAULTS
    }
    waiting = []
    for boot, answer in answers.items():
        if isinstance(answer, Refused):
            waiting += [f"{me.name} ({answer})"] if boot == me.boot else []
        elif any(
            (each.peer in theirs and each.sent > (min(allowed, 0) if each.peer in defaults_only else allowed))
            if boot == me.boot
            else (each.peer in ours and each.received > allowed)
            for each in answer.sessions
        ):
            waiting.append(asked[boot].name)
    return waiting
