"""`show fabric`, a plugin of SONiC's command. It runs on the host, so it can import only click 7 or 8."""

import json
import os
import shutil
import socket
import sys

import click

LOOKING = (
    *("status", "switches", "switch", "links", "leases", "servers", "topology"),
    *("check", "diff", "doctor", "events", "explain", "selftest", "whois", "trace", "routes", "what-if"),
)
VIEWS_SOCKET = "/run/fabric-agent/views.sock"
_PASSING_ON = {"ignore_unknown_options": True, "allow_interspersed_args": False}


def run(*arguments):
    if shutil.which("fabricctl"):
        os.execvp("fabricctl", ["fabricctl", *arguments])
    if os.access("/var/run/docker.sock", os.W_OK) or not os.path.exists(VIEWS_SOCKET):
        terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
        os.execvp("docker", ["docker", "exec", "--interactive", *terminal, "fabric-agent", "fabricctl", *arguments])
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as views:
        views.connect(VIEWS_SOCKET)
        socket.send_fds(views, [json.dumps(arguments).encode()], [0, 1, 2])
        sys.exit(int(views.recv(16) or 1))


@click.command("fabric-agent", context_settings=_PASSING_ON)
@click.argument("view", type=click.Choice(LOOKING), default="status")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def fabric_agent(view, arguments):
    """Show the self-addressing fabric. Each view has its own --help."""
    run(view, *arguments)


def _view(name):
    @click.command(name, add_help_option=False, context_settings=_PASSING_ON, help=f"Run `fabricctl {name}`")
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def view(arguments):
        run(name, *arguments)

    return view


def register(cli):
    cli.add_command(fabric_agent)
    # SONiC has this group for the links inside a chassis, and its commands stay.
    group = cli.commands.setdefault("fabric", click.Group("fabric", help="Show fabric information"))
    for name in LOOKING:
        group.commands.setdefault(name, _view(name))
    group.invoke_without_command, group.no_args_is_help = True, False
    group.callback = lambda: click.get_current_context().invoked_subcommand or run("status")
