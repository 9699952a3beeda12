"""How commands name a switch or a port."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ..core.model.text import parse_mac


def not_empty(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    """An empty name is mostly a variable that was not set, and must not stand for this switch."""
    if value is not None and not value.strip():
        raise click.BadParameter("It is empty.")
    return value or ""


def name_argument(name: str, **options: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.argument(name, callback=not_empty, **options)


switch_argument = name_argument("switch")
this_switch = name_argument("switch", required=False)
switch_option = click.option("--switch", callback=not_empty, metavar="SWITCH", help="Only that one's.")


def switch_or_port_argument(command: Callable[..., None]) -> Callable[..., None]:
    """This switch, SWITCH, or one of its ports."""

    @click.argument("place", nargs=-1, metavar="[SWITCH[:PORT]]")
    @functools.wraps(command)
    def wrapper(place: tuple[str, ...], **options: Any) -> None:
        whole = len(place) == 1 and (":" not in place[0] or parse_mac(place[0]))
        switch, port = (_named(place)[0], "") if whole else _split(place) if place else ("", "")
        command(switch=switch, port=port, **options)

    return wrapper


def port_argument(command: Callable[..., None]) -> Callable[..., None]:
    """SWITCH PORT, SWITCH:PORT as messages write it, or a port of this switch."""

    @click.argument("place", nargs=-1, required=True, metavar="[SWITCH] PORT")
    @functools.wraps(command)
    def wrapper(place: tuple[str, ...], **options: Any) -> None:
        switch, port = _split(place)
        command(switch=switch, port=port, **options)

    return wrapper


def optional_port_argument(command: Callable[..., None]) -> Callable[..., None]:
    @click.argument("place", nargs=-1, metavar="[[SWITCH:]PORT]")
    @functools.wraps(command)
    def wrapper(place: tuple[str, ...], **options: Any) -> None:
        switch, port = _split(place) if place else ("", "")
        command(switch=switch, port=port, **options)

    return wrapper


def _split(place: tuple[str, ...]) -> tuple[str, str]:
    if len(place) > 2:
        raise click.UsageError("Name one port, such as leaf1 Ethernet8.")
    switch, colon, port = ":".join(place).rpartition(":")
    _named((switch, port) if colon else (port,))
    return switch, port


def _named(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(name.strip() for name in names):
        raise click.UsageError("The name of a switch or a port is empty.")
    return names
