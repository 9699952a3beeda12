"""Declaring edge ports, as `[[edge]]` tables in a switch's agent.toml."""

from dataclasses import asdict, replace
from typing import Any

from ...core.addressing import pool_holding
from ...core.errors import BadInput, Refused
from ...core.facts import Edge, Memory
from ...core.model import describe
from ...core.relay import Task
from ...core.requests import AddEdge, RemoveEdge, Report
from ...core.steps.peers import edge_links
from ..settings import EDGE_KEYS
from .context import Context
from .orders import order
from .routing import on_switch


@on_switch
def add_edge(request: AddEdge, context: Context) -> Task[Report]:
    at, me = context.port(request.port), context.agent.record
    here = f"{me.name}:{at.port.name}"
    new = Edge(at.port.name, **{name: _read(name, getattr(request, name)) for name in ("address", "peer", "asn")})
    if at.link and at.link.to_switch:
        raise Refused(f"{here} has a link to {describe(at.link.peer)}. Unplug it and run `fabricctl forget` first.")
    if at.port.name in context.turn.excluded:
        raise Refused(f"{here} is excluded or released. Run `fabricctl port include` first.")
    if pool := pool_holding(context.ledger.settings, [new.address]):
        raise BadInput(f"{new.address} lies in the fabric's pool {pool}. Give an address outside it.")
    edges = context.turn.local.edges
    kept = [old for old in edges if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    lines = [
        f"Make {here} an edge port: {new.address} peers with {new.peer} in AS {new.asn}.",
        f"No route is filtered here. The router needs the ASN that `fabricctl switch {me.name}` shows.",
    ]
    return _declare(context, request.dry_run, lines, new.port, (*kept, new))


@on_switch
def remove_edge(request: RemoveEdge, context: Context) -> Task[Report]:
    edges = context.turn.local.edges
    port = request.port if any(old.port == request.port for old in edges) else context.port(request.port).port.name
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
    def amend(memory: Memory) -> Memory:
        """As the next turn would, so that the rows can be listed now."""
        others = (link for link in memory.links if link.port != port)
        return replace(memory, links=(*others, *filter(None, [edge_links(edges).get(port)])))

    return order(context, dry_run, lines, amend, edge=[asdict(edge) for edge in edges] or None)
