"""The commands for the fabric's settings."""

import click

from ...config.schema import FABRIC_KEYS
from ...core.api import requests
from ...core.model.errors import BadInput, Refused
from ...core.model.text import as_text
from ..confirm import change, change_options, force_option
from ..output import output_option, show, table
from ..target import Target


@click.group(invoke_without_command=True)
@output_option
@click.pass_context
def settings(context: click.Context, output: str) -> None:
    """Show or change the fabric's settings: pools, IPv6, BGP timers, peering with servers."""
    if context.invoked_subcommand is None:
        with context.obj.connect() as client:
            current = client.fabric().settings
        if current is None:
            raise Refused("The fabric is not founded yet. Until it is, agent.toml's [fabric] table holds the settings.")
        rows = [
            (name, as_text(getattr(current, name)), each.help.removesuffix(".")) for name, each in FABRIC_KEYS.items()
        ]
        show(current, output, lambda: table(("SETTING", "VALUE", "MEANING"), rows))


@settings.command(name="set")
@click.argument("pairs", metavar="NAME=VALUE...", nargs=-1, required=True)
@force_option
@change_options
@click.pass_obj
def set_settings(target: Target, pairs: tuple[str, ...], force: bool, yes: bool, dry_run: bool) -> None:
    """Change settings, as in: set bgp_keepalive=1 bgp_holdtime=3.

    `fabricctl settings` lists them. Whatever resets BGP sessions rolls through the switches in turn.
    """
    if not all("=" in pair for pair in pairs):
        raise BadInput("Write each setting as NAME=VALUE, such as ipv6=false. `fabricctl settings` lists the names.")
    change(target, requests.ChangeSettings(dict(pair.split("=", 1) for pair in pairs), force=force), yes, dry_run)


@settings.command()
@click.argument("prefix")
@click.option("--loopbacks", is_flag=True, help="A pool for loopbacks, not for subnets.")
@force_option
@change_options
@click.pass_obj
def add_pool(target: Target, prefix: str, loopbacks: bool, force: bool, yes: bool, dry_run: bool) -> None:
    """Add an IPv4 pool to a running fabric."""
    change(
        target,
        requests.ChangeSettings({"loopback_pools" if loopbacks else "pools_v4": prefix}, True, force),
        yes,
        dry_run,
    )
