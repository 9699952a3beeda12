"""The fabric's health, once or as it changes."""

import sys
from contextlib import suppress
from datetime import datetime
from time import sleep

import click

from ...core.api.views import StatusView
from ...core.model.errors import Refused
from ..output import fields, findings, output_option, show
from ..target import Target

WATCH_INTERVAL = 2.0


@click.command()
@click.option("-w", "--watch", is_flag=True, help="Show it again whenever it changes, until Ctrl-C.")
@output_option
@click.pass_obj
def status(target: Target, watch: bool, output: str) -> None:
    """Show the fabric's health, and what is waiting and why. Exits 1 if it is unhealthy."""
    view = _watch(target, output) if watch else _ask(target)
    if view and not watch:
        show(view, output, lambda: _status_text(view))
    raise SystemExit(0 if view and view.healthy else 1)


def _ask(target: Target) -> StatusView:
    with target.connect() as client:
        return client.status()


def _watch(target: Target, output: str) -> StatusView | None:
    """Returns the last status, or None if the agent had stopped answering."""
    shown: StatusView | str | None = None
    with suppress(KeyboardInterrupt):
        while True:
            latest: StatusView | str
            try:
                latest = _ask(target)
            except Refused as refusal:  # a restart of the agent is one of the things that people watch
                latest = str(refusal)
            if latest != shown:
                _show_change(latest, output)
            shown = latest
            sleep(WATCH_INTERVAL)
    return shown if isinstance(shown, StatusView) else None


def _show_change(view: StatusView | str, output: str) -> None:
    if output == "table":
        click.clear()  # only on a terminal; a pipe gets one status after another
        click.echo(fields([("Since", f"{datetime.now():%Y-%m-%d %H:%M:%S}")]))
    if isinstance(view, str):
        click.echo(f"fabricctl: {view}", err=True)
        return
    if output == "yaml":
        click.echo("---")
    show(view, output, lambda: _status_text(view) + ("" if sys.stdout.isatty() else "\n"))


def _status_text(view: StatusView) -> str:
    voters = ", ".join(voter.name + ("" if voter.reachable else " (unreachable)") for voter in view.voters)
    margin = view.quorum_margin
    quorum = None if margin is None else "lost" if margin < 0 else f"margin {margin} (voters that may still fail)"
    summary = fields(
        [
            ("Health", click.style("healthy", fg="green") if view.healthy else click.style("unhealthy", fg="red")),
            ("Fabric", f"{view.fabric_id}, epoch {view.epoch}" if view.fabric_id else "not founded"),
            ("Switches", f"{view.switches_ready} of {view.switches} ready"),
            ("Leader", view.leader),
            ("Voters", voters or None),
            ("Quorum", quorum),
        ]
    )
    return "\n\n".join([summary, *findings("Problems", view.problems), *findings("Warnings", view.warnings)])
