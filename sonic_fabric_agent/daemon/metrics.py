"""What Prometheus is told: the whole fabric as this switch sees it, and this switch's own ports in detail."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from netaddr import IPSet
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ..admin.status import ViewBuilder
from ..cabling.faults import find_faults
from ..cabling.observed import seen_cables
from ..core.api.views import FabricView, PortView, StatusView, SwitchView
from ..core.decision.view import AgentView
from ..core.model.addressing import bgp_peers
from ..core.model.probes import ALL
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, PortState, RowsState, SwitchState
from ..core.topology.service import OUTAGES
from ..runtime.runtime import Runtime
from ..sonic.counters import BIT_ERROR_RATIOS, COUNTS, read_counters
from ..sonic.db.interface import DatabaseDown
from ..sonic.sessions import Reports

_PORT = "switch", "port", "peer", "peer_port"
_DRAINED = ReasonCode.LINK_DRAINED.code, ReasonCode.AUTO_DRAINED.code


class Metrics:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def page(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        agent = self._runtime.agent
        if agent is None:
            yield _health(False)
            return
        views = ViewBuilder(agent.view)
        fabric = views.fabric()
        yield from _status(views.status())
        yield from _switches(fabric)
        yield from _links(fabric)
        yield from _policies(fabric)
        yield from _pools(fabric)
        yield from _own(agent.view)
        yield from _own_ports(fabric.local, agent.view, self._runtime.reconciler.supervision.sessions.reports)
        yield from _own_errors(fabric.local, self._runtime)
        repairs = self._runtime.reconciler.repairs
        yield CounterMetricFamily("sonic_fabric_local_repairs", "Rows that this agent had to put back.", repairs)


def _gauge(name: str, text: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    gauge = GaugeMetricFamily(f"sonic_fabric_{name}", text, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge


def _counter(name: str, text: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    counter = CounterMetricFamily(f"sonic_fabric_{name}", text, labels=labels)
    for label_values, value in values.items():
        counter.add_metric(label_values, value)
    return counter


def _health(healthy: bool) -> Metric:
    return _gauge("healthy", "1 if `fabricctl status` finds no problem.", (), {(): healthy})


def _status(status: StatusView) -> Iterator[Metric]:
    yield _health(status.healthy)
    yield _gauge("problems", "Problems by reason code.", ["code"], Counter((p.code,) for p in status.problems))
    outages = {(p.code, p.switch, p.port or ""): 1 for p in status.problems if p.code in OUTAGES}
    yield _gauge(
        "outage", "1 for each rack, server or way out that gets no traffic.", ["code", "switch", "port"], outages
    )
    if status.quorum_margin is not None:
        text = "Voters that may still fail; negative without a quorum."
        yield _gauge("quorum_margin", text, (), {(): status.quorum_margin})
        yield _gauge("voters", "Voters of the allocator, reachable or not.", (), {(): len(status.voters)})


def _switches(fabric: FabricView) -> Iterator[Metric]:
    switches, labels = fabric.switches, ["switch", "chassis_id"]
    counts = Counter(switch.state for switch in switches)
    yield _gauge("switches", "Switches by state.", ["state"], {(state,): counts[state] for state in SwitchState})
    states = {(switch.name, switch.chassis_id, switch.state): 1 for switch in switches}
    yield _gauge("switch_state", "1 for the state that each switch is in.", [*labels, "state"], states)
    drained = {(switch.name, switch.chassis_id): 1 for switch in switches if switch.drained}
    yield _gauge("switch_drained", "1 for each drained switch.", labels, drained)
    versions = {(s.name, s.chassis_id, s.agent_version or "", s.sonic_version or ""): 1 for s in switches}
    yield _gauge(
        "switch_info", "1, with each switch's versions.", [*labels, "agent_version", "sonic_version"], versions
    )


def _links(fabric: FabricView) -> Iterator[Metric]:
    cables = list(seen_cables(fabric.switches))
    counts = Counter((cable.type, cable.state) for cable in cables)
    states = PortState.UP, PortState.WAITING, PortState.DOWN, PortState.HELD
    links = {(kind, state): counts[kind, state] for kind in PeerType for state in states}
    yield _gauge("links", "Cables by what is on the far end, and by state.", ["type", "state"], links)
    faults = Counter((fault.code,) for fault in find_faults(fabric.switches, cables))
    yield _gauge("cabling_faults", "What `fabricctl check` finds, by code.", ["code"], faults)
    troubled = {
        (*(text or "" for end in cable.ends for text in (end.name, end.port)), cable.reason.code): 1
        for cable in cables
        if cable.reason and cable.type is PeerType.SWITCH
    }
    yield _gauge("link_trouble", "1 for each cable between switches that has a reason.", [*_PORT, "code"], troubled)
    losses = {_ends(s, p): p.loss_permille / ALL for s in fabric.switches for p in s.ports if p.loss_permille}
    yield _gauge("link_loss_ratio", "The share of its probes that each end of a lossy link loses.", _PORT, losses)


def _ends(switch: SwitchView, port: PortView) -> tuple[str, ...]:
    peer = port.peer
    return switch.name, port.name, port.edge_name or (peer and peer.name) or "", (peer and peer.port) or ""


def _policies(fabric: FabricView) -> Iterator[Metric]:
    labels = ["switch", "port", "peer"]
    ports = {_ends(s, p)[:3]: p for s in fabric.switches for p in s.ports if p.peer}
    refused = {key: port.refused_routes for key, port in ports.items() if port.refused_routes}
    yield _gauge("refused_routes", "Routes of a server or an edge router that are refused.", labels, refused)
    tripped = (key for key, port in ports.items() if port.reason and port.reason.code == ReasonCode.PREFIX_LIMIT.code)
    text = "1 for each server or edge router that has announced too many routes."
    yield _gauge("prefix_limit", text, labels, dict.fromkeys(tripped, 1))


def _pools(fabric: FabricView) -> Iterator[Metric]:
    if (settings := fabric.settings) is None:
        return
    leases = [*fabric.leases, *(stone.lease for stone in fabric.removed if stone.lease)]
    loopbacks = IPSet(settings.loopback_pools)
    pools = {
        "loopbacks_v4": (loopbacks, [lease.loopback_v4 for lease in leases], 1),
        "subnets_v4": (IPSet(settings.pools_v4) - loopbacks, [lease.subnet_v4 for lease in leases], 1),
    }
    if settings.ipv6 and settings.pool_v6:
        pools["subnets_v6"] = IPSet([settings.pool_v6]), [x.subnet_v6 for x in leases if x.subnet_v6], 2**64
    sizes: dict[tuple[str, ...], int] = {}
    used: dict[tuple[str, ...], int] = {}
    for name, (pool, leased, unit) in pools.items():
        sizes[name,], used[name,] = pool.size // unit, (pool & IPSet(leased)).size // unit
    yield _gauge("pool_size", "IPv4 addresses, or IPv6 /64s, in the pools.", ["pool"], sizes)
    yield _gauge("pool_used", "IPv4 addresses, or IPv6 /64s, leased or reserved.", ["pool"], used)


def _own(view: AgentView) -> Iterator[Metric]:
    rows = view.record.configuration
    applied = rows.state is RowsState.APPLIED
    yield _gauge("local_rows_applied", "1 if this switch's CONFIG_DB is as intended.", (), {(): applied})
    yield _gauge("local_paused", "1 if this agent is paused.", (), {(): not rows.managed})
    sessions: Counter[tuple[str, ...]] = Counter({("switch", "established"): 0, ("switch", "down"): 0})
    for port in view.record.ports:
        if (link := port.link) and bgp_peers(link) and view.cycle and not port.says(*_DRAINED):
            down = len(view.cycle.missing_sessions(link))
            sessions[link.peer.type, "established"] += len(bgp_peers(link)) - down
            sessions[link.peer.type, "down"] += down
    yield _gauge("local_bgp_sessions", "This switch's BGP sessions, by peer and state.", ["type", "state"], sessions)


def _own_ports(me: SwitchView, view: AgentView, reports_of: Reports) -> Iterator[Metric]:
    """Every switch is scraped, so the fabric's ports on each would be too many series."""
    ports = {(*_ends(me, port), port.peer.type): port for port in me.ports if port.peer}
    labels, established = [*_PORT, "type"], view.cycle.observed.established if view.cycle else ()
    up = {key: port.state is PortState.UP for key, port in ports.items()}
    yield _gauge("local_link_up", "1 if the link of this port is up.", labels, up)
    yield _gauge("local_link_drained", "1 if it is drained.", labels, {key: p.drained for key, p in ports.items()})
    links = ((key, link) for key, port in ports.items() if (link := view.record.port[port.name].link))
    peers = {(*key, peer): peer for key, link in links for _, peer in bgp_peers(link)}
    labels, sessions = [*labels, "address"], {key: peer in established for key, peer in peers.items()}
    yield _gauge("local_session_up", "1 if this BGP session is established.", labels, sessions)
    reports = {key: report for key, peer in peers.items() if (report := reports_of.get(peer))}
    counts = {
        (*key, kind): getattr(each, kind) for key, each in reports.items() for kind in ("received", "sent", "refused")
    }
    yield _gauge("local_session_prefixes", "Its prefixes: received, sent or refused.", [*labels, "kind"], counts)


def _own_errors(me: SwitchView, runtime: Runtime) -> Iterator[Metric]:
    ends = {port.name: _ends(me, port) for port in me.ports if port.peer}
    for name, text, counts in (("sent", "counted", runtime.probes.sent), ("lost", "lost", runtime.probes.lost)):
        sized = {(*ends[port], "large" if large else "small"): n for (port, large), n in counts.items() if port in ends}
        yield _counter(f"local_probes_{name}", f"Probes that this agent has {text}.", [*_PORT, "size"], sized)
    try:
        found = read_counters(runtime.platform.database, ends)
    except DatabaseDown:
        return
    figures = {(*ends[port], name): value for port, each in found.items() for name, value in each.items()}
    errors = {key: value for key, value in figures.items() if key[-1] in COUNTS}
    yield _counter("local_port_errors", "SONiC's error and FEC counters.", [*_PORT, "kind"], errors)
    ratios = {key: value for key, value in figures.items() if key[-1] in BIT_ERROR_RATIOS}
    yield _gauge("local_port_bit_error_ratio", "Before FEC and after it.", [*_PORT, "kind"], ratios)
