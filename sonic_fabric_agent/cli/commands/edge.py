"""The commands for ports that face a router outside the fabric."""

import click

from ...core.api.requests import AddEdge, RemoveEdge
from ...core.model.parsers import read_asn
from ..arguments import port_argument
from ..confirm import changes, force_option


@click.group()
def edge() -> None:
    """Peer with a router outside the fabric."""


@edge.command()
@port_argument
@click.option("--address", required=True, metavar="ADDRESS/LENGTH", help="The switch's address, outside the pools.")
@click.option("--peer", required=True, metavar="ADDRESS", help="The router's address.")
@click.option("--asn", required=True, type=read_asn, metavar="ASN", help="The router's ASN.")
@force_option
@changes(AddEdge)
def add() -> None:
    """Declare an edge port, or change one. Run it once for IPv4 and once for IPv6."""


@edge.command()
@port_argument
@force_option
@changes(RemoveEdge)
def remove() -> None:
    """Make an edge port an ordinary one again."""
