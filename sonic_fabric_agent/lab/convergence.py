"""Whether a lab has converged. The agents' word is held against the real cables, and then against the kernels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.model import PeerType, PortState, Reason, SwitchState
from ..core.reasons import Why
from ..core.text import natural, printable
from ..core.views import FabricView, PortView, SwitchView
from ..topology.model import Cable, End, Node
from .kernel import Kernel, lower_end
from .paths import next_hops

SETTLED = (SwitchState.READY, SwitchState.HELD)
# A port held for one of these only reflects its far end. If all is well there, it has yet to catch up.
REFLECTED = (Why.NO_AGENT.code, Why.FAR_END_HELD.code)


@dataclass(frozen=True)
class Survey:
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
) -> Survey:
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
    for end, port in ports.items():
        far = far_ends.get(end)
        if end.node in held or _set_aside(port):
            continue
        if far is None:
            if port.state is PortState.UP:
                problems.append(f"{end} is still reported up, with nothing running at the far end.")
        elif far.node in held or (far in ports and _set_aside(ports[far])):
            continue
        elif port.state is not PortState.UP:
            problems.append(_state(end, port.state, port.reason))
        elif not _names(port, far, nodes[far.node]):
            problems.append(f"{end} is cabled to {far}, but still reports another neighbour.")

    switch_ends = [ends for cable in cables if (ends := [end for end in cable.ends if not nodes[end.node].server])]
    up = [ends for ends in switch_ends if all(end in ports and ports[end].state is PortState.UP for end in ends)]
    links = [Cable(*ends) for ends in up if len(ends) == 2]
    return Survey(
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
) -> Survey | None:
    """A survey from one agent's gossip, if that shows a switch still at work. Asking all would only slow them down."""
    heard = {switch.chassis_id: switch for switch in view.switches if switch.state is not SwitchState.UNREACHABLE}
    views = {node.name: replace(view, local=heard[node.mac]) for node in running if node.mac in heard}
    if all(other.local.state in SETTLED for other in views.values()):
        return None
    return judge_agents(nodes, cables, views, {node.name: "" for node in running if node.name not in views})


def _set_aside(port: PortView) -> bool:
    reflected = port.reason is not None and port.reason.code in REFLECTED
    return port.state is PortState.EXCLUDED or (port.state is PortState.HELD and not reflected)


def _state(what: object, state: str, reason: Reason | None) -> str:
    return f"{what} is {state}" + (f": {reason.message} ({reason.code})" if reason else ".")


def _names(port: PortView, far: End, node: Node) -> bool:
    if port.peer is None or node.server:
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
    return switch.state, switch.layer, switch.asn, tuple((port.name, port.state) for port in switch.ports)


def judge_kernels(
    survey: Survey, cables: Sequence[Cable], views: Mapping[str, FabricView], kernels: Mapping[str, Kernel]
) -> Survey:
    problems = list(_unaddressed(cables, views, kernels))
    for version in (4, 6):
        # Asked of the kernels, since a link that is held may have kept its addresses and its sessions.
        links = [c for c in cables if c.a.node in views and c.b.node in views and _addressed(c, kernels, version)]
        problems += _wrong_routes(links, views, kernels, version)
    return replace(survey, problems=tuple(problems))


def _addressed(cable: Cable, kernels: Mapping[str, Kernel], version: int) -> bool:
    a, b = (
        {ours for ours in kernels[end.node].link_addresses(end.port) if ours.version == version} for end in cable.ends
    )
    return any(one.network == other.network and one != other for one in a for other in b)


def _unaddressed(
    cables: Sequence[Cable], views: Mapping[str, FabricView], kernels: Mapping[str, Kernel]
) -> Iterator[str]:
    ports = {End(name, port.name): port for name, view in views.items() for port in view.local.ports}
    for cable in cables:
        for near, far in (cable.ends, cable.ends[::-1]):
            if near in ports and ports[near].state is PortState.UP:
                present = kernels[near.node].link_addresses(near.port)
                for address in {ports[near].address_v4, ports[near].address_v6} - {None, *map(str, present)}:
                    yield f"{near} does not have {address} in its kernel."
                if far.node not in views and {*map(lower_end, present)} != {
                    *kernels[far.node].link_addresses(far.port)
                }:
                    yield f"{far} has not taken the other end of {near}'s addresses."


def _wrong_routes(
    links: Sequence[Cable], views: Mapping[str, FabricView], kernels: Mapping[str, Kernel], version: int
) -> Iterator[str]:
    sharing_asn = {
        name for name, view in views.items() if view.settings and view.settings.shared_top_asn and view.local.layer == 0
    }
    wanted: dict[str, dict[str, frozenset[str] | None]] = {name: {} for name in views}
    for target, view in views.items():
        for name, ports in next_hops(links, target, sharing_asn).items():
            wanted[name] |= dict.fromkeys(_prefixes(view.local, version), ports)
    # Those of stopped switches too: routes to them must have gone.
    owners = {prefix: s.name for view in views.values() for s in view.switches for prefix in _prefixes(s, version)}
    for name in views:
        for prefix, owner in owners.items():
            want, have = wanted[name].get(prefix, frozenset()), kernels[name].routes.get(prefix, frozenset())
            if want is not None and want != have:
                yield f"{name} routes {prefix} ({owner}) by {_listed(have)}, and should by {_listed(want)}."


def _prefixes(switch: SwitchView, version: int) -> list[str]:
    if version == 6:
        return [switch.subnet_v6] if switch.subnet_v6 else []  # it holds the loopback
    return [f"{switch.loopback_v4}/32", switch.subnet_v4] if switch.subnet_v4 else []


def _listed(ports: frozenset[str]) -> str:
    return ", ".join(sorted(ports, key=natural)) or "no port"
