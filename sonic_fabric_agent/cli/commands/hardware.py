"""The commands for replacing, removing and draining switches, and for their ports."""

import click

from ...core.api import requests
from ..arguments import name_argument, port_argument, switch_argument, switch_or_port_argument
from ..confirm import changes, force_option


@click.command()
@name_argument("old")
@name_argument("new")
@force_option
@changes(requests.Replace)
def replace() -> None:
    """Give the switch NEW the addresses and ASN of OLD, and hold OLD if it returns.

    Each is a hostname or a chassis id (the switch's MAC). By its chassis id, NEW need not be cabled yet. OLD keeps
    the key: see `decommission`.
    """


@click.command()
@switch_argument
@force_option
@changes(requests.Remove)
def remove() -> None:
    """Take a switch out of the fabric. Its addresses stay reserved, and it keeps the key: see `decommission`."""


@click.command()
@switch_argument
@click.option("--force", is_flag=True, help="Go ahead although it takes a last path, or others would miss the key.")
@changes(requests.Decommission)
def decommission() -> None:
    """Remove a switch, have it erase its key, state and rows, and rotate the key without it."""


@click.command()
@switch_argument
@changes(requests.Admit)
def admit() -> None:
    """Let a removed or replaced switch back in."""


@click.command()
@switch_argument
@changes(requests.Purge)
def purge() -> None:
    """Free a removed switch's addresses for others."""


@click.command()
@port_argument
@changes(requests.Forget)
def forget() -> None:
    """Forget a cable that is gone for good, at both its ends."""


@click.command()
@switch_or_port_argument
@force_option
@click.option("--wait", is_flag=True, help="Return only once the routes have moved.")
@changes(requests.Drain)
def drain() -> None:
    """Shift traffic away from a switch (default: this one), or from one of its links. That outlasts a reboot."""


@click.command()
@switch_or_port_argument
@changes(requests.Undrain)
def undrain() -> None:
    """Let a drained switch or link carry traffic again."""


@click.group()
def port() -> None:
    """Shut or exclude a port, or release it for a breakout."""


@port.command()
@port_argument
@force_option
@changes(requests.ReleasePort)
def release() -> None:
    """Free a port's cage for a breakout. The new ports are taken up by themselves."""


@port.command()
@port_argument
@force_option
@changes(requests.ExcludePort)
def exclude() -> None:
    """Remove the agent's rows from a port, and leave it alone."""


@port.command()
@port_argument
@changes(requests.IncludePort)
def include() -> None:
    """Use an excluded or released port again."""


@port.command()
@port_argument
@force_option
@changes(requests.ShutPort)
def shut() -> None:
    """Take a port down, and keep it down through reboots and reloads."""


@port.command()
@port_argument
@changes(requests.UnshutPort)
def unshut() -> None:
    """Bring a port up again, whoever shut it."""
