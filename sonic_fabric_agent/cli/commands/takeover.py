"""The commands for bringing a configured switch under the agent, and for giving it back."""

import click

from ...core.api import requests
from ..arguments import switch_argument, this_switch
from ..confirm import changes, force_option


@click.command()
@this_switch
@changes(requests.Pause)
def pause() -> None:
    """Stop the agent on a switch (default: this one) from writing. It needs no quorum."""


@click.command()
@this_switch
@force_option
@changes(requests.Resume)
def resume() -> None:
    """Let a paused or unconfigured switch be configured again."""


@click.command()
@this_switch
@force_option
@changes(requests.Unconfigure)
def unconfigure() -> None:
    """Remove all that the agent wrote on a switch (default: this one), and nothing else."""


@click.command()
@switch_argument
@click.option("--loopback", metavar="ADDRESS", help="The IPv4 loopback. The ASN follows, unless that is pinned.")
@click.option("--subnet", metavar="PREFIX", help="The IPv4 subnet for its links.")
@click.option("--asn", type=click.IntRange(1, 2**32 - 2), metavar="ASN", help="The ASN.")
@force_option
@changes(requests.Pin)
def pin() -> None:
    """Give a switch a loopback, subnet or ASN of your choice."""
