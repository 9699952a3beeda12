"""The commands that declare edge ports in agent.toml. Like the key and the spine flag, they work on the file."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from ..core.errors import BadInput, Refused
from ..core.facts import Edge
from ..daemon.files import read_settings
from ..daemon.folder import Folder
from ..daemon.settings import EDGE_KEYS, SETTINGS_FILE
from ..daemon.settings_editor import edited
from ..daemon.values import read_port
from .target import Target


@click.group()
def edge() -> None:
    """Peer with a router outside the fabric, on a port of this switch."""


@edge.command()
@click.argument("port")
@click.option("--address", required=True, metavar="ADDRESS/LENGTH", help="This switch's address, outside the pools.")
@click.option("--peer", required=True, metavar="ADDRESS", help="The router's address.")
@click.option("--asn", required=True, metavar="ASN", help="The router's ASN.")
@click.pass_obj
def add(target: Target, /, **given: str) -> None:
    """Declare an edge port, or change one. Run it once for IPv4 and once for IPv6."""
    fields = {}
    for name, text in given.items():
        try:
            fields[name] = EDGE_KEYS[name](text)
        except ValueError as fix:
            raise BadInput(f"The {name} cannot be {text!r}. {fix}") from None
    new, folder = Edge(**fields), target.local_folder()
    kept = [old for old in _edges(folder) if (old.port, ":" in old.address) != (new.port, ":" in new.address)]
    _store(folder, [*kept, new])
    click.echo(f"{new.port} is an edge port: {new.address} peers with {new.peer} in AS {new.asn}.")
    click.echo("The router needs this switch's ASN, which `fabricctl switch` shows. No route is filtered here.")


@edge.command()
@click.argument("port")
@click.pass_obj
def remove(target: Target, port: str) -> None:
    """Make an edge port an ordinary one again."""
    try:
        port = read_port(port)
    except ValueError as fix:
        raise BadInput(f"The port cannot be {port!r}. {fix}") from None
    folder = target.local_folder()
    edges = _edges(folder)
    if all(old.port != port for old in edges):
        raise Refused(f"{port} is not an edge port of this switch.")
    _store(folder, [old for old in edges if old.port != port])
    click.echo(f"{port} is no longer an edge port.")


def _edges(folder: Folder) -> tuple[Edge, ...]:
    return read_settings(folder.read(SETTINGS_FILE) or b"").edges


def _store(folder: Folder, edges: Sequence[Edge]) -> None:
    tables = [asdict(each) for each in edges]
    folder.replace(SETTINGS_FILE, edited(folder.read(SETTINGS_FILE), SETTINGS_FILE, {"edge": tables or None}))
