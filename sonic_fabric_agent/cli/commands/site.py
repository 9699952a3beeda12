"""The commands for the site file."""

import sys
from pathlib import Path

import click

from ...core.api.requests import ApplySite, CheckSite, GetSite, SiteCheck, SiteExport
from ...core.model.errors import Refused
from ...core.model.text import some
from ..confirm import TIMEOUT, change, change_options, force_option
from ..files import write_whole
from ..target import Target


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.pass_obj
def export(target: Target, file: str) -> None:
    """Write all that operators have declared to FILE, or print it."""
    from ..site_file import as_yaml  # YAML is slow to import

    with target.connect() as client:
        declared = client.ask(GetSite(), SiteExport, whole=True)
    if file == "-":
        click.echo(as_yaml(declared), nl=False)
    else:
        write_whole(Path(file), as_yaml(declared))
    if declared.unheard:
        click.echo(f"It lacks what only the agent.toml of {some(list(declared.unheard))} declares.", err=True)


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if the fabric differs from the file.")
@force_option
@change_options
@click.pass_obj
def apply(target: Target, file: str, check: bool, force: bool, yes: bool, dry_run: bool) -> None:
    """Make the fabric match a site file, in one change."""
    from ..site_file import SiteFile

    read = SiteFile(Path("/dev/stdin" if file == "-" else file))
    try:
        with target.connect() as client:
            found = client.ask(CheckSite(read.site, read.settings), SiteCheck, TIMEOUT)
    except Refused:
        read.check()  # the file's own mistakes need no fabric
        raise
    read.check(found.mistakes)
    if not check:
        return change(target, ApplySite(read.site, read.settings, force), yes, dry_run)
    click.echo(
        "\n".join(["The fabric differs from the file:", *found.differences])
        if found.differences
        else "The fabric matches the file."
    )
    sys.exit(1 if found.differences else 0)
