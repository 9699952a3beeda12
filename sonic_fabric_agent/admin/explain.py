"""Each step's result, and where each address came from."""

from collections.abc import Iterator
from contextlib import suppress

from ..core.api.requests import Explain, Explanation, StepResult
from ..core.decision.cycle import Cycle, PortContext
from ..core.model.addressing import ASN_BASE, asn_of, asn_text, bgp_peers, link_addresses, loopback_v6
from ..core.model.port_settings import FLAPPING
from ..core.model.probes import FAULTS, Probing
from ..core.model.reasons import Waiting
from ..core.model.records import Link, PeerType, Reason, SwitchRecord, describe
from ..core.model.site import Role
from ..core.model.site_document import to_document
from ..core.model.types import slot_of
from ..sonic import transceivers
from ..sonic.counters import describe_counters
from ..sonic.db.interface import DatabaseDown
from .attachments import is_switch
from .context import Context
from .explain_peer import explain_peer
from .operations import Task, operation

_PROBING = {
    **FAULTS,
    Probing.CLEAN: "is clean",
    Probing.UNPROBEABLE: "cannot be probed: the neighbour routes no packet back out of the port that it came in by",
}


def _where(request: Explain, context: Context) -> SwitchRecord:
    """Any switch explains a server or an address."""
    views = context.views()
    return views.find(request.switch) if is_switch(views, request.switch) else context.view.record


@operation(_where)
def explain(request: Explain, context: Context) -> Task[Explanation]:
    record, cycle = context.view.record, context.cycle
    if request.switch and not is_switch(context.views(), request.switch):
        if request.port:
            context.views().find(request.switch)  # only a switch has ports, and this says so
        return Explanation(tuple((yield from explain_peer(context, request.switch))))
    if not request.port:
        return Explanation(tuple(_switch(cycle, record)))
    port = context.port(request.port)
    first, *rest = _port(port, cycle, record)
    dark = () if port.observed.up else _dark(port, context)
    return Explanation((first, *_declared(port, cycle), *dark, *rest[:-1], *_quality(port, context), rest[-1]))


def _quality(port: PortContext, context: Context) -> Iterator[StepResult]:
    if port.probing:
        sent, lost = (
            [counts[port.name, is_large] for is_large in (False, True)]
            for counts in (context.probes.sent, context.probes.lost)
        )
        tally = (
            f"Since the agent started, {lost[0]} of {sent[0]} small and {lost[1]} of {sent[1]} large probes were lost."
        )
        yield StepResult("probes", port.probing not in FAULTS, None, f"The link {_PROBING[port.probing]}. {tally}")
    with suppress(DatabaseDown):
        if figures := context.read_counters(port.name):
            yield _done("counters", f"SONiC has {describe_counters(figures)}.")


def _declared(port: PortContext, cycle: Cycle) -> Iterator[StepResult]:
    if rule := cycle.rules.get(port.name):
        values = ", ".join(f"{key} {value}" for key, value in to_document(rule, nested=False).items())
        yield _done("declared", f"{values}, in {_declared_in(port.name, cycle)}.")


def _declared_in(port: str, cycle: Cycle) -> str:
    return "agent.toml" if any(rule.covers(port) for rule in cycle.local_config.rules) else "the site"


def _dark(port: PortContext, context: Context) -> Iterator[StepResult]:
    observed = port.observed
    now = ", ".join(f"{field} {observed.settings[field]}" for field in FLAPPING if field in observed.settings)
    can = " and ".join(f"{field} {', '.join(values)}" for field, values in observed.supported.items() if values)
    yield _done("settings", f"It has {now or 'no speed or FEC'}. The chip reports {can or 'no supported values'}.")
    with suppress(DatabaseDown):
        yield _done("module", transceivers.describe_module(context.read_state(transceivers.TABLE).get(port.name)))


def _done(step: str, message: str) -> StepResult:
    return StepResult(step, True, None, message)


def _waiting(step: str, reason: Reason) -> StepResult:
    return StepResult(step, False, reason.code, reason.message)


def _switch(cycle: Cycle, record: SwitchRecord) -> Iterator[StepResult]:
    for name, result in cycle.results.items():
        step = name.replace("_", " ")
        yield _waiting(step, result.reason) if isinstance(result, Waiting) else _done(step, result)
    if lease := cycle.local_state.lease:
        source = {asn_of(lease.loopback_v4): f"{ASN_BASE} plus the low 24 bits of {lease.loopback_v4}"}
        source[ASN_BASE] = "the one that top spines share"
        yield _done("ASN", f"{lease.asn} is {source.get(lease.asn, 'pinned')}.")
        if lease.subnet_v6:
            yield _done("IPv6", f"{loopback_v6(lease)} is the first address of the leased {lease.subnet_v6}.")
        peers = [peer for link in cycle.local_state.links for _, peer in bgp_peers(link)]
        established = len(cycle.observed.established.intersection(peers))
        summary = f"The rows are {record.configuration.state}; {established} of {len(peers)} sessions are established."
        yield StepResult("BGP", established == len(peers), None, summary)
    yield _waiting("ready", record.reason) if record.reason else _done("ready", "The switch is ready.")


def _port(port: PortContext, cycle: Cycle, record: SwitchRecord) -> Iterator[StepResult]:
    observed, link, lease = port.observed, port.link, cycle.local_state.lease
    state = "up" if observed.up else "shut down" if observed.admin_up is False else "down"
    yield _done(
        "port", f"{observed.name} (alias {observed.alias}, {observed.lanes} lanes, slot {observed.slot}) is {state}."
    )
    if link:
        how = {PeerType.SWITCH: "a handshake", PeerType.EDGE: _declared_in(port.name, cycle)}
        if cycle.role(port.name) is Role.SERVER:
            how[PeerType.SERVER] = "its declared role"
        known_by = how.get(link.peer.type, "LLDP" if link.peer.chassis_id else "its silence")
        yield _done("peer", f"The far end is {describe(link.peer)} ({link.peer.type}), known by {known_by}.")
        if link.addresses:
            yield _done("addresses", f"{' and '.join(link.addresses)}: {_source(link, cycle)}.")
        for _, peer in bgp_peers(link):
            up = peer in cycle.observed.established
            yield StepResult("BGP", up, None, f"The session to {peer}, {asn_text(link)}, is {'' if up else 'not '}up.")
    elif lease and (address := link_addresses(lease, observed.name, upper_end=True)[0]):
        yield _done(
            "addresses", f"None yet. Facing south it will get {address}, slot {observed.slot} of {lease.subnet_v4}."
        )
    told = record.port[observed.name]
    yield _waiting("state", told.reason) if told.reason else _done("state", f"The port is {told.state}.")


def _source(link: Link, cycle: Cycle) -> str:
    if link.peer.type is PeerType.EDGE:
        return f"declared in {_declared_in(link.port, cycle)}"
    ours = link.upper == cycle.local_state.chassis_id
    name, port = (cycle.observed.hostname, link.port) if ours else (link.peer.name, str(link.peer.port))
    lease = cycle.ledger.leases.get(str(link.upper)) if cycle.ledger else None
    subnet = lease.subnet_v4 if lease else "subnet"
    return f"{name} is the upper end, so this is its {subnet} + 4 x slot {slot_of(port)} ({port}) + {1 if ours else 2}"
