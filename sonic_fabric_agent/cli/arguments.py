"""How commands name a switch or a port."""

import functools
from collections.abc import Callable
from typing import Any

import click

switch_argument = click.argument("switch")
this_switch = click.argument("switch", required=False, default="")


def port_argument(command: Callable[..., None]) -> Callable[..., None]:
    """SWITCH PORT, SWITCH:PORT as messages write it, or a port of this switch."""

    @click.argument("place", nargs=-1, required=True, metavar="[SWITCH] PORT")
    @functools.wraps(command)
    def wrapper(place: tuple[str, ...], **options: Any) -> None:
        if len(place) > 2:
            raise click.UsageError("Name one port, such as leaf1 Ethernet8.")
        switch, _, port = ":".join(place).rpartition(":")
        command(switch=switch, port=port, **options)

    return wrapper
