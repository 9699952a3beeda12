"""The views that ask a switch itself, since gossip does not carry them."""

import json
from time import sleep

import click

from ...core.api.events import Event
from ...core.api.requests import Diff, Events, Explain, Explanation, GetDiff, GetEvents
from ..arguments import switch_argument, this_switch
from ..output import output_option, plain, show, table
from ..target import Target

FOLLOW_EVERY = 2.0
FOLLOW_DEPTH = 1000


@click.command()
@switch_argument
@click.argument("port", required=False)
@output_option
@click.pass_obj
def explain(target: Target, switch: str, port: str | None, output: str) -> None:
    """Show each step's result for a switch or a port, and where each address came from."""
    with target.connect() as client:
        view = client.ask(Explain(switch, port), Explanation)
    rows = ((s.step, "done" if s.done else "waiting", f"[{s.code}] " * bool(s.code) + s.message) for s in view.steps)
    show(view, output, lambda: table(("STEP", "STATE", "RESULT"), rows))


@click.command()
@this_switch
@output_option
@click.pass_obj
def diff(target: Target, switch: str, output: str) -> None:
    """Show the rows that the agent would change on a paused or held switch (default: this one)."""
    with target.connect() as client:
        view = client.ask(GetDiff(switch), Diff)
    lines = [*map(str, view.changes), *(f"[{reason.code}] {reason.message}" for reason in view.conflicts)]
    show(view, output, lambda: "\n".join(lines) or "No row would change.")


@click.command()
@click.option("-n", "--limit", type=click.IntRange(1, FOLLOW_DEPTH), default=50, show_default=True, help="How many.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing new ones; as JSON, one object a line.")
@output_option
@click.pass_obj
def events(target: Target, limit: int, follow: bool, output: str) -> None:
    """Show what has happened on every switch, and who gave which command."""
    with target.connect() as client:
        latest = client.ask(GetEvents(FOLLOW_DEPTH if follow else limit), Events).events
        if not follow:
            show(Events(latest), output, lambda: "\n".join(map(_line, latest)))
            return
        fresh, printed = list(latest[-limit:]), {event.chassis_id: event for event in latest}
        while True:
            for event in fresh:
                if output == "json":
                    click.echo(json.dumps(plain(event)))
                else:
                    show([event], output, lambda: _line(event))  # noqa: B023
            sleep(FOLLOW_EVERY)
            latest = client.ask(GetEvents(FOLLOW_DEPTH), Events).events
            fresh = [event for event in latest if _is_after(event, printed.get(event.chassis_id))]
            printed |= {event.chassis_id: event for event in fresh}


def _is_after(event: Event, other: Event | None) -> bool:
    return other is None or (event.at, event.serial) > (other.at, other.serial)


def _line(event: Event) -> str:
    return f"{event.at}  {event.switch}  " + (f"{event.by}: " if event.by else "") + event.message
