"""The views that ask a switch itself, since gossip does not carry them."""

import json
import re
from datetime import UTC, datetime, timedelta
from time import sleep

import click

from ...core.api.events import Event
from ...core.api.requests import Diff, Events, Explain, Explanation, GetDiff, GetEvents
from ...core.model.text import some
from ..arguments import name_argument, switch_option, this_switch
from ..output import output_option, plain, show, table
from ..target import Target

FOLLOW_EVERY = 2.0
FOLLOW_DEPTH = 1000
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@click.command()
@name_argument("switch", metavar="SWITCH|SERVER|ADDRESS")
@click.argument("port", required=False)
@output_option
@click.pass_obj
def explain(target: Target, switch: str, port: str | None, output: str) -> None:
    """Show each step's result for a switch, a port, a server or an address."""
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


def _read_since(context: click.Context, parameter: click.Parameter, text: str | None) -> str:
    if text is None:
        return ""
    try:
        if ago := re.fullmatch(r"([0-9]{1,7}) ?([smhd])", text.strip().lower()):
            moment = datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
        else:
            moment = datetime.fromisoformat(text.strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")[:19] + "Z"
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "Write how long ago, such as 90s, 10m, 2h or 1d, or a time: 2026-12-25T10:00."
        ) from None


@click.command()
@click.option("-n", "--limit", type=click.IntRange(1, FOLLOW_DEPTH), default=50, show_default=True, help="How many.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing new ones; as JSON, one object a line.")
@switch_option
@click.option("--since", callback=_read_since, metavar="WHEN", help="How long ago, as in 10m, or a time in UTC.")
@output_option
@click.pass_obj
def events(target: Target, limit: int, follow: bool, switch: str, since: str, output: str) -> None:
    """Show what has happened on every switch, and who gave which command."""
    request = GetEvents(FOLLOW_DEPTH if follow else limit, switch=switch, since=since)
    with target.connect() as client:
        answer = client.ask(request, Events)
        latest = answer.events
        if answer.unanswered:
            click.echo(f"The events of these switches are missing: {some([*answer.unanswered])}.", err=True)
        if not follow:
            show(answer, output, lambda: "\n".join(map(_line, latest)))
            return
        fresh, seen = latest[-limit:], dict.fromkeys(latest)
        while True:
            for event in fresh:
                if output == "json":
                    click.echo(json.dumps(plain(event)))
                else:
                    show([event], output, lambda: _line(event))  # noqa: B023
            sleep(FOLLOW_EVERY)
            # Neither time nor serial says what is new: clocks step back, and agents restart.
            fresh = tuple(event for event in client.ask(request, Events).events if event not in seen)
            seen = dict.fromkeys([*seen, *fresh][-20 * FOLLOW_DEPTH :])


def _line(event: Event) -> str:
    return f"{event.at}  {event.switch}  " + (f"{event.by}: " if event.by else "") + event.message
