"""Routes and paths."""

from collections.abc import Iterator
from itertools import groupby

import click

from ...core.api.paths import (
    Capacity,
    GetRoutes,
    Hop,
    Outcome,
    PeerRoutes,
    Routes,
    Trace,
    TraceView,
    Way,
    WhatIf,
    WhatIfView,
)
from ...core.model.site_parsers import speed_text
from ...core.model.text import some
from ..arguments import name_argument, not_empty
from ..drawing.picture import layer_name
from ..output import findings, output_option, paragraph, show, table
from ..target import Target

PATIENCE = 120.0  # each hop may take ten seconds not to answer


@click.command()
@name_argument("source", metavar="FROM")
@name_argument("destination", metavar="TO")
@click.option("-6", "--ipv6", is_flag=True, help="Follow IPv6, where neither end is an address.")
@output_option
@click.pass_obj
def trace(target: Target, source: str, destination: str, ipv6: bool, output: str) -> None:
    """Show every path between two switches, servers or addresses, both ways. Exits 1 if one is broken."""
    with target.connect() as client:
        view = client.ask(Trace(source, destination, ipv6), TraceView, PATIENCE)
    show(
        view, output, lambda: "\n\n".join([*map(_way, view.ways), *findings("Problems", view.problems), _verdict(view)])
    )
    raise SystemExit(0 if view.passed else 1)


def _way(way: Way) -> str:
    lines = [
        click.style(f"From {way.source} to {way.target}" + f" ({way.address})" * (way.address != way.target), bold=True)
    ]
    width = max((len(hop.switch) for hop in way.hops), default=0)
    for (_, layer), hops in groupby(way.hops, lambda hop: (hop.distance, hop.layer)):
        for place, hop in enumerate(hops):
            lines.append(f"  {'' if place else layer_name(layer):<10}{hop.switch:<{width}}  {_doing(hop)}")
    return "\n".join(lines if way.hops else [*lines, "  It has no working link to the fabric, so nothing enters."])


def _doing(hop: Hop) -> str:
    if hop.reason:
        colour = "yellow" if hop.outcome is Outcome.UNKNOWN else "red"
        return click.style(f"{hop.outcome}: {hop.reason.message}", fg=colour)
    if not hop.next_hops:
        return "is there"
    onward = (
        f"{each.name} ({each.port})" + (click.style(f" [{each.reason.code}]", fg="red") if each.reason else "")
        for each in hop.next_hops
    )
    return f"{hop.prefix} -> {', '.join(onward)}" + ", and out of the fabric" * (hop.outcome is Outcome.EXITS)


def _verdict(view: TraceView) -> str:
    unknown = list(dict.fromkeys(h.switch for way in view.ways for h in way.hops if h.outcome is Outcome.UNKNOWN))
    unseen = f" Those through {some(unknown)} could not be followed." if unknown else ""
    if view.problems:
        return f"Some paths are broken.{unseen}"
    if not view.passed:
        return f"No path is seen to arrive.{unseen}"
    return f"No path is seen to be broken.{unseen}" if unknown else "Every path works."


@click.command()
@click.option(
    "--from",
    "name",
    callback=not_empty,
    metavar="NAME",
    help="Only a server's or an edge router's, or those on a switch or SWITCH:PORT.",
)
@output_option
@click.pass_obj
def routes(target: Target, name: str, output: str) -> None:
    """List what servers and edges announce: accepted, and refused with the reason."""
    with target.connect() as client:
        view = client.ask(GetRoutes(name), Routes, PATIENCE)

    def text() -> str:
        rows = [
            (peer.name or peer.type, f"{peer.switch}:{peer.port}", *row) for peer in view.peers for row in _rows(peer)
        ]
        listed = table(("FROM", "PORT", "PREFIX", "STATE", "REASON"), rows) if rows else "No server or edge is listed."
        return "\n\n".join([listed, *paragraph("Not listed", view.unanswered)])

    show({"peers": view.peers, "unanswered": view.unanswered}, output, text)


def _rows(peer: PeerRoutes) -> Iterator[tuple[str | None, str, str | None]]:
    yield from ((prefix, "accepted", None) for prefix in peer.accepted)
    yield from ((route.prefix, "refused", f"It {route.why}.") for route in peer.refused)
    if peer.unlisted:
        yield None, "unlisted", f"{peer.unlisted} routes are too many to list."
    elif not (peer.accepted or peer.refused):
        yield (None, "up", "It announces nothing.") if peer.sessions else (None, "down", "It has no BGP session.")


@click.command("what-if")
@click.argument("parts", nargs=-1, required=True, metavar="SWITCH[:PORT]...")
@output_option
@click.pass_obj
def what_if(target: Target, parts: tuple[str, ...], output: str) -> None:
    """Say who would lose a path, or how much capacity, without these switches and cables. Changes nothing."""
    if not all(part.strip() for part in parts):
        raise click.UsageError("The name of a switch or a port is empty.")
    with target.connect() as client:
        view = client.ask(WhatIf(parts), WhatIfView)
    lost = [*paragraph("Cut off", view.cut_off)] or ["Nobody would be cut off."]
    reduced = [table(("LOSES CAPACITY", "LINKS", "SPEED"), map(_capacity, view.reduced))] if view.reduced else []
    show(view, output, lambda: "\n\n".join([*lost, *reduced]))


def _capacity(each: Capacity) -> tuple[str, str, str | None]:
    speeds = f"{speed_text(each.mbps_before)} -> {speed_text(each.mbps_after)}" if each.mbps_before else None
    return each.name, f"{each.links_before} -> {each.links_after}", speeds
