"""The commands for founding, merging and disasters."""

import json
from pathlib import Path

import click

from ...core.api.requests import Backup, Found, GetBackup, Join, Recover, Restore
from ..backup_file import as_document, read_backup
from ..confirm import change, change_options, changes, force_option
from ..files import write_whole
from ..target import Target


@click.command()
@changes(Found)
def found() -> None:
    """Found the fabric on this top spine now, without waiting for the others."""


@click.command()
@force_option
@changes(Recover)
def recover() -> None:
    """Start a new epoch from the known leases, when the quorum is gone for good."""


@click.command()
@click.argument("fabric_id", required=False)
@force_option
@changes(Join)
def join() -> None:
    """Move this switch's whole fabric into another that is cabled to it."""


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.pass_obj
def backup(target: Target, file: str) -> None:
    """Write the fabric's settings and leases to FILE, or print them. The key is not included."""
    with target.connect() as client:
        document = as_document(client.ask(GetBackup(), Backup, whole=True))
    text = json.dumps(document, indent=2) + "\n"
    if file == "-":
        click.echo(text, nl=False)
    else:
        write_whole(Path(file), text)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, exists=True, allow_dash=True, path_type=Path))
@force_option
@change_options
@click.pass_obj
def restore(target: Target, file: Path, force: bool, yes: bool, dry_run: bool) -> None:
    """Give every switch the lease that it has in a backup."""
    with click.open_file(str(file), "rb") as source:
        saved = read_backup(source.read(), str(file))
    change(target, Restore(saved, force), yes, dry_run)
