"""Declaring edge ports, as `[[edge]]` tables in a switch's agent.toml."""

from dataclasses import asdict, replace
from typing import Any

from ..config.schema import EDGE_KEYS
from ..core.api.requests import AddEdge, RemoveEdge
from ..core.model.config import Edge
from ..core.model.errors import BadInput, Refused
from ..core.model.local_state import Amendment, ForgetLink
from ..core.model.records import PeerType, describe
from ..core.topology.service import Kind
from .context import Context
from .ledger_changes import edge_obstacle
from .local_changes import change_local_config, giving_up
from .operations import Change, RunsOn, operation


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
    edges = context.cycle.local_config.edges
    kept = [old for old in edges if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    lines = [
        f"Make {here} an edge port: {new.address} peers with {new.peer} in AS {new.asn}.",
        f"No route is filtered here. The router needs the ASN that `fabricctl switch {me.name}` shows.",
    ]
    # A router that is declared anew is not expected to announce what the last one did.
    return giving_up(_declare(context, lines, new.port, (*kept, new), ForgetLink(new.port)), context, [new.port])


@operation(RunsOn.NAMED, exclusive=True)
def remove_edge(request: RemoveEdge, context: Context) -> Change:
    edges = context.cycle.local_config.edges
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


def _declare(context: Context, lines: list[str], port: str, edges: tuple[Edge, ...], *amendments: Amendment) -> Change:
    return change_local_config(context, lines, *amendments, port=port, edge=[asdict(edge) for edge in edges] or None)
