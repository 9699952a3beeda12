"""How every command that changes the fabric behaves: show what will change, ask, then do it."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import click

from ..core.errors import Refused
from ..core.requests import Report
from .target import Target

F = TypeVar("F", bound=Callable[..., Any])

TIMEOUT = 900


def change_options(command: F) -> F:
    command = click.option("--dry-run", is_flag=True, help="Only show what would change.")(command)
    return click.option("-y", "--yes", is_flag=True, help="Do not ask before changing it.")(command)


def change(target: Target, request: Any, yes: bool, dry_run: bool) -> None:
    with target.connect() as client:
        preview = client.ask(replace(request, dry_run=True), Report).lines
        click.echo("\n".join(preview))
        if dry_run:
            return
        if not yes and not (sys.stdin.isatty() and click.confirm("Go ahead?")):
            raise Refused("Nothing was changed. Give --yes to go ahead without being asked.")
        done = client.ask(request, Report, TIMEOUT).lines
    click.echo("\n".join([*(line for line in done if line not in preview), "Done."]))
