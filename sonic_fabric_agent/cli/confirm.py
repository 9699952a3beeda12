"""How every command that changes the fabric behaves: show what will change, ask, then do it."""

import functools
import getpass
import os
import socket
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import click

from ..core.api.requests import Command, Report
from ..core.model.errors import Refused
from .target import Target

F = TypeVar("F", bound=Callable[..., Any])

TIMEOUT = 900


def change_options(command: F) -> F:
    command = click.option("--dry-run", is_flag=True, help="Only show what would change.")(command)
    return click.option("-y", "--yes", is_flag=True, help="Do not ask before changing it.")(command)


force_option = click.option("--force", is_flag=True, help="Go ahead although it takes away a last path.")


def changes(request: type[Command]) -> Callable[[Callable[[], None]], Callable[..., None]]:
    """Make a command of a docstring and a request, whose fields are the command's arguments."""

    def decorate(documented: Callable[[], None]) -> Callable[..., None]:
        @change_options
        @functools.wraps(documented)
        def command(yes: bool, dry_run: bool, **arguments: Any) -> None:
            change(click.get_current_context().obj, request(**arguments), yes, dry_run)

        return command

    return decorate


def change(target: Target, request: Command, yes: bool, dry_run: bool) -> None:
    with target.connect() as client:
        preview = client.ask(replace(request, dry_run=True), Report, TIMEOUT)
        click.echo("\n".join(preview.lines))
        if dry_run:
            return
        ask_to_go_ahead(yes)
        report = client.ask(replace(request, by=who(), expect=preview.digest), Report, TIMEOUT)
    shown = set(preview.lines)
    ending = [f"Pending: {line}" for line in report.pending] or ["Done."]
    click.echo("\n".join([*(line for line in report.lines if line not in shown), *ending]))


def ask_to_go_ahead(yes: bool) -> None:
    if not yes and not (sys.stdin.isatty() and click.confirm("Go ahead?")):
        raise Refused("Nothing was changed. Give --yes to go ahead without being asked.")


def who() -> str:
    try:
        user = os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        user = f"uid {os.getuid()}"
    return f"{user}@{socket.gethostname()}"
