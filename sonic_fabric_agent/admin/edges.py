"""Declaring edge ports."""

from dataclasses import astuple, replace
from typing import Any

from ..config.schema import EDGE_KEYS
from ..core.api.requests import AddEdge, RemoveEdge
from ..core.decision.policies import FILTERING_LEVEL
from ..core.model.checks import EDGE_CLASH, check_edge, edges_clash
from ..core.model.config import Edge
from ..core.model.errors import BadInput, Refused
from ..core.model.local_state import Amendment, ForgetLink
from ..core.model.records import PeerType, describe
from ..core.model.site import EdgePeer, Role
from ..core.topology.service import Kind
from .context import Context
from .ledger_changes import edge_obstacle
from .local_changes import change_local_config, giving_up
from .operations import Change, RunsOn, operation
from .roles import edges_setting, edit_role, has_site


@operation(RunsOn.NAMED, exclusive=True)
def add_edge(request: AddEdge, context: Context) -> Change:
    port, me = context.port(request.port), context.view.record
    here = f"{me.name}:{port.name}"
    new = Edge(port.name, **{name: _read(name, getattr(request, name)) for name in ("address", "peer", "asn")})
    if port.link and port.link.to_switch:
        raise Refused(f"{here} has a link to {describe(port.link.peer)}. Unplug it and run `fabricctl forget` first.")
    if port.name in context.cycle.excluded:
        raise Refused(f"{here} is excluded or released. Run `fabricctl port include` first.")
    if why := edge_obstacle([new.address], new.asn, context.ledger):
        raise BadInput(f"This edge cannot work: {why}. Give an address and an ASN from outside the fabric.")
    others = [old for old in _edges(context) if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    try:
        check_edge(new)
    except ValueError as fix:
        raise BadInput(f"This edge cannot work: {fix}") from None
    if clash := next((old for old in others if edges_clash(old, new, same_port=old.port == new.port)), None):
        raise BadInput(f"This edge clashes with that of {clash.port}. {EDGE_CLASH}")
    is_filtered = context.ledger.level >= FILTERING_LEVEL
    filters = "It may announce anything but the fabric's own routes." if is_filtered else "No route is filtered here."
    lines = [
        f"Make {here} an edge port: {new.address} peers with {new.peer} in AS {new.asn}.",
        f"{filters} The router needs the ASN that `fabricctl switch {me.name}` shows.",
    ]
    # A router that is declared anew is not expected to announce what the last one did.
    return giving_up(_declare(context, lines, new.port, (*others, new), ForgetLink(new.port)), context, [new.port])


@operation(RunsOn.NAMED, exclusive=True)
def remove_edge(request: RemoveEdge, context: Context) -> Change:
    edges = _edges(context)
    port = request.port if any(old.port == request.port for old in edges) else context.port(request.port).name
    here = f"{context.view.record.name}:{port}"
    if all(old.port != port for old in edges):
        raise Refused(f"{here} is not an edge port.")
    kept = tuple(old for old in edges if old.port != port)
    change = _declare(context, [f"Make {here} an ordinary port again."], port, kept)
    return replace(change, intended=lambda client: client.kind is Kind.OUTSIDE and not _has_other_edges(context, port))


def _has_other_edges(context: Context, port: str) -> bool:
    """With the last edge goes the promise of a path to the outside."""
    own = context.view.record.chassis_id, port
    links = ((record, each.link) for record in context.views().records.values() for each in record.ports if each.link)
    return any(link.peer.type is PeerType.EDGE and (record.chassis_id, link.port) != own for record, link in links)


def _read(name: str, given: object) -> Any:
    try:
        return EDGE_KEYS[name].parser(given)
    except ValueError as fix:
        raise BadInput(f"The {name} cannot be {given!r}. {fix}") from None


def _edges(context: Context) -> list[Edge]:
    """Those of this switch, wherever they are declared."""
    rules = context.cycle.rules
    absent = [edge for edge in context.cycle.local_config.edges if edge.port not in rules]
    return [*(Edge(port, *astuple(peer)) for port, rule in rules.items() for peer in rule.peers), *absent]


def _declare(context: Context, lines: list[str], port: str, edges: tuple[Edge, ...], *amendments: Amendment) -> Change:
    if not has_site(context):
        return change_local_config(context, lines, *amendments, port=port, edge=edges_setting(edges))
    peers = tuple(EdgePeer(edge.address, edge.peer, edge.asn) for edge in edges if edge.port == port)
    role = Role.EXCLUDED if context.cycle.role(port) is Role.EXCLUDED else Role.EDGE if peers else Role.AUTO
    return edit_role(context, lines, port, role, peers, *amendments)
