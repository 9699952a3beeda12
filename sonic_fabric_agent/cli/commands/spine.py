"""The commands for the top spine flag. They edit agent.toml, so the agent need not be running."""

import click

from ...config.directory import StateDirectory
from ...config.editor import edited
from ...config.paths import SETTINGS_FILE
from ..target import Target


@click.group()
def spine() -> None:
    """Flag this switch as a top spine, or clear the flag."""


@spine.command()
@click.option("--count", type=click.IntRange(1, 1024), help="How many top spines there are (at first: 2).")
@click.pass_obj
def on(target: Target, count: int | None) -> None:
    """Flag this switch as a top spine."""
    _edit(target.local_folder(), {"top_spine": True} | ({"top_spine_count": count} if count else {}))
    click.echo("This switch is flagged as a top spine.")


@spine.command()
@click.pass_obj
def off(target: Target) -> None:
    """Clear this switch's top spine flag."""
    _edit(target.local_folder(), {"top_spine": False})
    click.echo("This switch is not flagged as a top spine.")


def _edit(folder: StateDirectory, values: dict[str, int]) -> None:
    folder.replace(SETTINGS_FILE, edited(folder.read(SETTINGS_FILE), str(folder.path / SETTINGS_FILE), values))
