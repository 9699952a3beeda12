"""Declaring edge ports, as `[[edge]]` tables in a switch's agent.toml."""

from dataclasses import asdict, replace
from typing import Any

from ..config.schema import EDGE_KEYS
from ..core.api.requests import AddEdge, RemoveEdge, Report
from ..core.decision.links import edge_links
from ..core.gossip.relay import Task
from ..core.model.addressing import pool_holding
from ..core.model.config import Edge
from ..core.model.errors import BadInput, Refused
from ..core.model.local_state import LocalState
from ..core.model.records import describe
from .context import Context
from .forwarding import on_switch
from .switch import change_local_config


@on_switch
def add_edge(request: AddEdge, context: Context) -> Task[Report]:
    port, me = context.port(request.port), context.agent.record
    here = f"{me.name}:{port.name}"
    new = Edge(port.name, **{name: _read(name, getattr(request, name)) for name in ("address", "peer", "asn")})
    if port.link and port.link.to_switch:
        raise Refused(f"{here} has a link to {describe(port.link.peer)}. Unplug it and run `fabricctl forget` first.")
    if port.name in context.cycle.excluded:
        raise Refused(f"{here} is excluded or released. Run `fabricctl port include` first.")
    if pool := pool_holding(context.ledger.settings, [new.address]):
        raise BadInput(f"{new.address} lies in the fabric's pool {pool}. Give an address outside it.")
    edges = context.cycle.local_config.edges
    kept = [old for old in edges if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    lines = [
        f"Make {here} an edge port: {new.address} peers with {new.peer} in AS {new.asn}.",
        f"No route is filtered here. The router needs the ASN that `fabricctl switch {me.name}` shows.",
    ]
    return _declare(context, request.dry_run, lines, new.port, (*kept, new))


@on_switch
def remove_edge(request: RemoveEdge, context: Context) -> Task[Report]:
    edges = context.cycle.local_config.edges
    port = request.port if any(old.port == request.port for old in edges) else context.port(request.port).name
    here = f"{context.agent.record.name}:{port}"
    if all(old.port != port for old in edges):
        raise Refused(f"{here} is not an edge port.")
    kept = tuple(old for old in edges if old.port != port)
    return _declare(context, request.dry_run, [f"Make {here} an ordinary port again."], port, kept)


def _read(name: str, given: object) -> Any:
    try:
        return EDGE_KEYS[name](given)
    except ValueError as fix:
        raise BadInput(f"The {name} cannot be {given!r}. {fix}") from None


def _declare(context: Context, dry_run: bool, lines: list[str], port: str, edges: tuple[Edge, ...]) -> Task[Report]:
    def amend(local_state: LocalState) -> LocalState:
        """As the next cycle would, so that the rows can be listed now."""
        others = (link for link in local_state.links if link.port != port)
        return replace(local_state, links=(*others, *filter(None, [edge_links(edges).get(port)])))

    return change_local_config(context, dry_run, lines, amend, edge=[asdict(edge) for edge in edges] or None)
