"""The fabricctl command."""

import gc
import sys
from pathlib import Path

import click

from ..config.directory import StateDirectory
from ..config.environment import forbid_core_dumps, prepare_grpc
from ..config.paths import FOLDER, SOCKET
from ..core.model.errors import BadInput, Refused
from .commands import COMMANDS, SECTIONS
from .target import Target


class Sectioned(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:<11}", each.get_short_help_str(100)) for name, each in commands.items()])


@click.group(
    cls=Sectioned,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.option("--host", help="Ask the agent at this address, with the fabric key or a credential.")
@click.option("--key-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The key for --host.")
@click.option(
    "--credential",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An operator's .key file, for --host. Its .ca file must be beside it.",
)
@click.option("--socket", default=SOCKET, show_default=True, help="The local agent's socket.")
@click.option("--folder", default=FOLDER, show_default=True, help="The local agent's folder.")
@click.version_option(package_name="sonic-fabric-agent")
@click.pass_context
def fabricctl(
    context: click.Context, host: str | None, key_file: Path | None, credential: Path | None, socket: str, folder: str
) -> None:
    """Look at and look after a SONiC fabric. Any switch answers for all of it.

    Exit status: 0 done, 1 refused or unreachable, 2 bad usage or input.
    """
    if credential and (key_file or not host):
        raise click.UsageError("--credential goes with --host, in place of --key-file.")
    context.obj = Target(socket, StateDirectory(folder), host, key_file, credential)


def main() -> None:
    forbid_core_dumps()
    prepare_grpc()
    gc.freeze()  # or Python would search all that is loaded for garbage before it exits
    try:
        fabricctl(prog_name="fabricctl")
    except (BadInput, Refused) as error:
        click.echo(f"fabricctl: {error}", err=True)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    except OSError as error:
        hint = " Run this with sudo." if isinstance(error, PermissionError) else ""
        click.echo(f"fabricctl: {error.filename or 'a file'}: {error.strerror}.{hint}", err=True)
        sys.exit(2 if isinstance(error, FileNotFoundError | IsADirectoryError) else 1)


if __name__ == "__main__":
    main()
