"""Declaring edge ports, as `[[edge]]` tables in a switch's agent.toml."""

from dataclasses import asdict
from typing import Any

from ..config.schema import EDGE_KEYS
from ..core.api.requests import AddEdge, RemoveEdge, Report
from ..core.model.config import Edge
from ..core.model.errors import BadInput, Refused
from ..core.model.records import describe
from .context import Context
from .operations import RunsOn, Task, operation
from .switch import change_local_config


@operation(RunsOn.NAMED)
def add_edge(request: AddEdge, context: Context) -> Task[Report]:
    port, me = context.port(request.port), context.view.record
    here = f"{me.name}:{port.name}"
    new = Edge(port.name, **{name: _read(name, getattr(request, name)) for name in ("address", "peer", "asn")})
    if port.link and port.link.to_switch:
        raise Refused(f"{here} has a link to {describe(port.link.peer)}. Unplug it and run `fabricctl forget` first.")
    if port.name in context.cycle.excluded:
        raise Refused(f"{here} is excluded or released. Run `fabricctl port include` first.")
    if pool := context.ledger.settings.pool_holding([new.address]):
        raise BadInput(f"{new.address} lies in the fabric's pool {pool}. Give an address outside it.")
    edges = context.cycle.local_config.edges
    kept = [old for old in edges if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    lines = [
        f"Make {here} an edge port: {new.address} peers with {new.peer} in AS {new.asn}.",
        f"No route is filtered here. The router needs the ASN that `fabricctl switch {me.name}` shows.",
    ]
    return _declare(context, request.dry_run, lines, (*kept, new))


@operation(RunsOn.NAMED)
def remove_edge(request: RemoveEdge, context: Context) -> Task[Report]:
    edges = context.cycle.local_config.edges
    port = request.port if any(old.port == request.port for old in edges) else context.port(request.port).name
    here = f"{context.view.record.name}:{port}"
    if all(old.port != port for old in edges):
        raise Refused(f"{here} is not an edge port.")
    kept = tuple(old for old in edges if old.port != port)
    return _declare(context, request.dry_run, [f"Make {here} an ordinary port again."], kept)


def _read(name: str, given: object) -> Any:
    try:
        return EDGE_KEYS[name].parser(given)
    except ValueError as fix:
        raise BadInput(f"The {name} cannot be {given!r}. {fix}") from None


def _declare(context: Context, dry_run: bool, lines: list[str], edges: tuple[Edge, ...]) -> Task[Report]:
    return change_local_config(context, dry_run, lines, edge=[asdict(edge) for edge in edges] or None)
