"""`fabricctl roll`."""

import hashlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from typing import Any

import click

from ...core.api.requests import Report
from ...core.api.roll import AT_ONCE, SETTLE, AbortRoll, AdvanceRoll, BeginRoll, RollProgress, Visit
from ...core.model.errors import BadInput, Refused
from ...core.model.text import printable, word
from ..confirm import TIMEOUT, ask_to_go_ahead, change, change_options, force_option, who
from ..rolling import Roller, Running
from ..target import Target


class _WithCommand(click.Command):
    """Click drops the `--` that parts the switches from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


@click.command(cls=_WithCommand)
@click.argument("switches", nargs=-1, metavar="[SWITCH]... -- COMMAND...")
@click.option("--no-drain", is_flag=True, help="Do not drain: for a command that leaves forwarding alone.")
@click.option("--skip", metavar="SWITCH", multiple=True, help="Leave that switch as it is.")
@click.option("--at-once", type=click.IntRange(1, 64), default=AT_ONCE, show_default=True, help="The most in one turn.")
@click.option(
    "--settle",
    type=click.IntRange(0, 3600),
    default=SETTLE,
    show_default=True,
    help="Seconds that a switch must stay well.",
)
@click.option("--timeout", type=click.IntRange(1), default=900, show_default=True, help="Seconds to wait for a switch.")
@click.option("--resume", is_flag=True, help="Go on with the halted roll, although the command is another.")
@click.option("--abort", is_flag=True, help="Give the unfinished roll up.")
@force_option
@change_options
@click.pass_context
def roll(
    context: click.Context, /, switches: tuple[str, ...], abort: bool, yes: bool, dry_run: bool, **options: Any
) -> None:
    """For each switch in a safe order: drain it, run COMMAND here, wait until it is well, and undrain it.

    COMMAND gets FABRIC_SWITCH and FABRIC_LOOPBACK in its environment. The roll halts at the first failure, and
    leaves that switch drained. Run it again to resume.
    """
    target, command = context.obj, context.meta["command"]
    if abort and not (switches or command):
        return change(target, AbortRoll(), yes, dry_run)
    if abort or not command:
        raise click.UsageError("Give either a command after --, as in `roll -- ./upgrade.sh`, or --abort alone.")
    if not shutil.which(command[0]):
        raise BadInput(f"{printable(command[0])} is no program here. For a shell's syntax, use sh -c '...'.")
    settle, timeout, token = options.pop("settle"), options.pop("timeout"), secrets.randbelow(2**32 - 1) + 1
    digest = hashlib.sha256(os.fsencode("\0".join([*sorted(switches), "--", *command]))).hexdigest()[:16]
    request = BeginRoll(token, digest, switches, by=who(), **options)
    with target.connect() as client:
        preview = client.ask(replace(request, dry_run=True), Report, TIMEOUT)
        click.echo("\n".join(preview.lines))
        if dry_run:
            return None
        ask_to_go_ahead(yes)
        client.ask(replace(request, expect=preview.digest), Report, TIMEOUT)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    steps = partial(_advance, target), partial(_start, command), click.echo, time.monotonic, time.sleep
    try:
        Roller(AdvanceRoll(token, settle=settle), *steps, timeout).run()
    except Refused as refusal:
        drained = "" if request.no_drain else " A switch whose turn it was stays drained."
        raise Refused(f"The roll has halted. {refusal}{drained} Run it again to resume.") from None
    return click.echo("Done.")


def _advance(target: Target, request: AdvanceRoll) -> RollProgress | str:
    from ..client import Unreachable

    try:
        with target.connect() as client:  # anew, since gRPC waits ever longer before it redials
            return client.ask(request, RollProgress, 5 if request.halt else TIMEOUT)
    except Unreachable as error:
        return str(error)


def _start(command: list[str], visit: Visit) -> Running:
    """A hostname is a switch's own word, and goes into the operator's shell commands."""
    name = visit.name if word(visit.name) == visit.name and not visit.name.startswith("-") else visit.chassis_id
    environment = os.environ | {
        "FABRIC_SWITCH": name,
        "FABRIC_LOOPBACK": visit.loopback,
        "FABRIC_CHASSIS": visit.chassis_id,
    }
    try:
        return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL).poll
    except OSError as error:
        raise Refused(f"{printable(command[0])} cannot be run: {error.strerror}.") from None
