"""`config fabric-agent`. SONiC copies this file to the host, so it can import only what the host has: click 7 or 8."""

import os

import click


@click.command(
    "fabric-agent",
    add_help_option=False,  # fabricctl gives its own
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def fabric_agent(arguments):
    """Look after the self-addressing fabric."""
    terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
    os.execvp("docker", ["docker", "exec", "--interactive", *terminal, "fabric-agent", "fabricctl", *arguments])


def register(cli):
    cli.add_command(fabric_agent)
