"""`show fabric-agent`. SONiC copies this file to the host, so it can import only what the host has: click 7 or 8."""

import os

import click

LOOKING = (
    *("status", "switches", "switch", "links", "leases", "servers", "topology"),
    *("check", "diff", "doctor", "events", "explain", "selftest", "whois", "trace", "routes", "what-if"),
)


@click.command("fabric-agent", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("view", type=click.Choice(LOOKING), default="status")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def fabric_agent(view, arguments):
    """Show the self-addressing fabric. Each view has its own --help."""
    terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
    os.execvp("docker", ["docker", "exec", "--interactive", *terminal, "fabric-agent", "fabricctl", view, *arguments])


def register(cli):
    cli.add_command(fabric_agent)
