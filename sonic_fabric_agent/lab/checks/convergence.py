"""Whether a lab has converged. Here the agents' word is held against the cables; routes.py then asks the kernels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...cabling.model import Cable, End, Node
from ...core.allocator.grants import in_line
from ...core.api.views import FabricView, PortView, SwitchView
from ...core.model.reasons import ReasonCode
from ...core.model.records import PeerType, PortState, Reason, SwitchState
from ...core.model.text import printable
from .paths import next_hops

SETTLED = (SwitchState.READY, SwitchState.HELD)
# A port held for one of these only reflects its far end. If all is well there, it has yet to catch up.
REFLECTED = (ReasonCode.NO_AGENT.code, ReasonCode.FAR_END_HELD.code)


@dataclass(frozen=True)
class Verdict:
    switches: int
    answering: int
    leased: int
    ready: int
    cables: int
    cables_up: int
    held: tuple[str, ...]  # what only an operator can help, and so does not stand in the way
    problems: tuple[str, ...]  # none once converged

    def summary(self) -> str:
        of = self.switches
        return (
            f"agents {self.answering}/{of}  leases {self.leased}/{of}  "
            f"links {self.cables_up}/{self.cables}  ready {self.ready}/{of}"
        )

    def explain(self, limit: int = 20) -> str:
        rest = [f"and {len(self.problems) - limit} more"] if len(self.problems) > limit else []
        return "\n".join(f"  {printable(line, 500)}" for line in (*self.problems[:limit], *rest))


def judge_agents(
    nodes: Mapping[str, Node], cables: Sequence[Cable], views: Mapping[str, FabricView], silent: Mapping[str, str]
) -> Verdict:
    """`cables` are those between running nodes. `silent` has the last log line of each agent that does not answer."""
    own = {name: view.local for name, view in views.items()}
    held = {name for name, switch in own.items() if switch.state is SwitchState.HELD}
    ports = {End(name, port.name): port for name, switch in own.items() for port in switch.ports}
    far_ends = {near: far for cable in cables for near, far in (cable.ends, cable.ends[::-1])}

    problems = [
        f"{name}: the agent does not answer." + (f" Its log ends: {line}" if line else "")
        for name, line in silent.items()
    ]
    problems += [
        _state(name, switch.state, switch.reason) for name, switch in own.items() if switch.state not in SETTLED
    ]
    problems += [line for name, view in views.items() if name not in held and (line := _lease_behind(name, view))]
    problems += [
        f"{end} has a cable, but no such port in CONFIG_DB."
        for end in far_ends
        if end.node in own.keys() - held and end not in ports
    ]
    for end, port in ports.items():
        far = far_ends.get(end)
        if end.node in held or set_aside(port):
            continue
        if far is None:
            if port.state is PortState.UP:
                problems.append(f"{end} is still reported up, with nothing running at the far end.")
        elif far.node in held or (far in ports and set_aside(ports[far])):
            continue
        elif port.state is not PortState.UP:
            problems.append(_state(end, port.state, port.reason))
        elif not _names(port, far, nodes[far.node]):
            problems.append(f"{end} is cabled to {far}, but still reports another neighbour.")

    switch_ends = [ends for cable in cables if (ends := [end for end in cable.ends if not nodes[end.node].server])]
    up = [ends for ends in switch_ends if all(end in ports and ports[end].state is PortState.UP for end in ends)]
    links = [Cable(*ends) for ends in up if len(ends) == 2]
    return Verdict(
        switches=len(own) + len(silent),
        answering=len(own),
        leased=sum(switch.asn is not None for switch in own.values()),
        ready=sum(switch.state is SwitchState.READY for switch in own.values()),
        cables=len(switch_ends),
        cables_up=len(up),
        held=(
            *(_state(name, switch.state, switch.reason) for name, switch in own.items() if name in held),
            *(
                _state(end, p.state, p.reason)
                for end, p in ports.items()
                if p.state is PortState.HELD and end.node not in held
            ),
        ),
        problems=tuple(problems or _stale_views(views, links, held)),
    )


def judge_by_one(
    nodes: Mapping[str, Node], cables: Sequence[Cable], running: Sequence[Node], view: FabricView
) -> Verdict | None:
    """A verdict from one agent's gossip, if that shows a switch still at work. Asking all would only slow them down."""
    heard = {switch.chassis_id: switch for switch in view.switches if switch.state is not SwitchState.UNREACHABLE}
    views = {node.name: replace(view, local=heard[node.mac]) for node in running if node.mac in heard}
    if all(other.local.state in SETTLED for other in views.values()):
        return None
    return judge_agents(nodes, cables, views, {node.name: "" for node in running if node.name not in views})


def set_aside(port: PortView) -> bool:
    """Whether the port waits for an operator."""
    code = port.reason and port.reason.code
    held = port.state is PortState.HELD and code not in REFLECTED
    return held or port.state is PortState.EXCLUDED or code == ReasonCode.PORT_SHUT.code


def _lease_behind(name: str, view: FabricView) -> str | None:
    """Whether a command or a changed setting has yet to reach a switch that still calls itself ready."""
    me, settings = view.local, view.settings
    lease = next((lease for lease in view.leases if lease.chassis_id == me.chassis_id), None)
    if lease is None or settings is None or me.state is not SwitchState.READY or not me.configuration.managed:
        return None
    if (me.asn, me.loopback_v4, me.subnet_v4) != (lease.asn, lease.loopback_v4, lease.subnet_v4):
        return f"{name} has not taken up its new lease."
    if any(
        other.state is SwitchState.READY and (other.site_revision or 0) > (me.site_revision or 0)
        for other in view.switches
    ):
        return f"{name} has not applied the latest revision of the site."
    if bool(me.subnet_v6) != settings.ipv6:
        return f"{name} has not switched IPv6 {'on' if settings.ipv6 else 'off'}."
    return None if in_line(lease, settings, me.layer == 0) is lease else _state(name, me.state, ReasonCode.ROLLING())


def _state(what: object, state: str, reason: Reason | None) -> str:
    return f"{what} is {state}" + (f": {reason.message} ({reason.code})" if reason else ".")


def _names(port: PortView, far: End, node: Node) -> bool:
    if port.peer is None or node.server or port.peer.type is PeerType.EDGE:
        return port.peer is not None and port.peer.type is not PeerType.SWITCH
    return (port.peer.chassis_id, port.peer.port) == (node.mac, far.port)


def _stale_views(views: Mapping[str, FabricView], links: Sequence[Cable], held: set[str]) -> Iterator[str]:
    """Any switch answers for the whole fabric, so gossip must have arrived as well."""
    known = {name: {(s.chassis_id, _gist(s)) for s in view.switches} for name, view in views.items()}
    for name, view in views.items():
        if name not in held:
            latest = view.local.chassis_id, _gist(view.local)
            for other in next_hops(links, name).keys() - held:
                if latest not in known[other]:
                    yield f"{other} has not heard the latest from {name}."


def _gist(switch: SwitchView) -> tuple[object, ...]:
    ports = tuple((port.name, port.state) for port in switch.ports)
    return switch.state, switch.layer, switch.asn, switch.subnet_v6, switch.drained, switch.configuration.managed, ports
