"""The commands for the fabric key. All but `rotate` work on files, so the agent need not be running."""

import sys

import click

from ...config.directory import StateDirectory
from ...config.keys import PREFIX, fingerprint, format_keys, new_key
from ...config.loader import keys_in, read_keys
from ...config.paths import KEY_FILE
from ...core.api.requests import RotateKey
from ...core.model.errors import BadInput, Refused
from ..confirm import changes
from ..files import write_secret
from ..target import Target


@click.group()
def key() -> None:
    """Make, install or rotate the fabric key."""


@key.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
def new(file: str | None) -> None:
    """Make a key, and write it to FILE or print it. Install the same one on every switch."""
    text = format_keys([new_key()])
    if file is None:
        click.echo(text, nl=False)
    else:
        write_secret(file, text)


@key.command()
@click.argument("file", default="-")
@click.option("--force", is_flag=True, help="Replace a different key that is installed.")
@click.pass_obj
def install(target: Target, file: str, force: bool) -> None:
    """Install the key from FILE, or from standard input."""
    folder = target.local_folder()
    if file.lower().startswith(PREFIX):
        raise BadInput("Give the key in a file or on standard input: other users can read a command line.")
    if file == "-" and sys.stdin.isatty():
        keys = read_keys(click.prompt("Fabric key", hide_input=True).encode(), "the key")
    else:
        with click.open_file(file, "rb") as source:
            keys = read_keys(source.read(), "standard input" if file == "-" else file)
    if not force and (installed := _installed(folder)) and not set(installed) & set(keys):
        raise Refused(
            f"Key {fingerprint(installed[0])} is installed, and this is key {fingerprint(keys[0])}. "
            "Give --force to replace it, or use `fabricctl key rotate` to change a running fabric's key."
        )
    folder.replace(KEY_FILE, format_keys(keys).encode())
    click.echo(f"Installed key {fingerprint(keys[0])}.")


def _installed(folder: StateDirectory) -> tuple[bytes, ...]:
    try:
        return keys_in(folder)
    except BadInput:
        return ()


@key.command(name="fingerprint")
@click.pass_obj
def show_fingerprint(target: Target) -> None:
    """Print a short name for the installed key, to compare switches without showing it."""
    target.local_folder()
    click.echo("\n".join(map(fingerprint, target.keys())))


@key.command()
@click.option("--force", is_flag=True, help="Go ahead although some switches cannot be reached.")
@changes(RotateKey)
def rotate() -> None:
    """Replace the key on every switch, with no link lost."""
