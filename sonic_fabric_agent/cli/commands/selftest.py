"""`fabricctl selftest`, and the agent's part of `show techsupport`."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from socket import gethostname
from typing import TypeVar

import click

from ...config.paths import SETTINGS_FILE
from ...core.api.requests import Diff, Events, Explain, Explanation, GetDiff, GetEvents
from ...core.api.views import FabricView, GetFabric, GetStatus, GetSwitch, StatusView, SwitchView
from ...core.model.errors import BadInput, Refused
from ...selftest.checks import run_checks
from ...selftest.results import Outcome, Result
from ...sonic.db.connect import open_database
from ...sonic.host import sonic_version
from ..output import output_option, plain, show
from ..target import Target
from .doctor import diagnose

T = TypeVar("T")

FORMAT = 1
PATIENCE = 5.0
_COLOURS = {Result.PASS: "green", Result.FAIL: "red", Result.NOT_APPLICABLE: "yellow"}


@click.command()
@output_option
@click.pass_obj
def selftest(target: Target, output: str) -> None:
    """Prove on this switch that the agent's work took effect. Changes nothing, and exits 1 if a check fails."""
    target.local_folder()
    outcomes = _outcomes(target)
    passed = all(outcome.result is not Result.FAIL for outcome in outcomes)
    show({**_heading(), "passed": passed, "checks": outcomes}, output, lambda: "\n".join(map(_line, outcomes)))
    raise SystemExit(0 if passed else 1)


@click.command()
@click.pass_obj
def dump(target: Target) -> None:
    """Print this agent's state as JSON, without the key, as `show techsupport` collects it."""
    folder = target.local_folder()
    parts: dict[str, Callable[[], object]] = {
        "settings": lambda: (folder.read(SETTINGS_FILE) or b"").decode(errors="replace"),
        "doctor": lambda: diagnose(target),
        "selftest": lambda: _outcomes(target),
        "status": lambda: _ask(target, GetStatus(), StatusView),
        "explain": lambda: _ask(target, Explain("", None), Explanation),
        "diff": lambda: _ask(target, GetDiff(""), Diff),
        "events": lambda: _ask(target, GetEvents(1000), Events),
        "fabric": lambda: _ask(target, GetFabric(), FabricView),
    }
    report = _heading()
    for name, collect in parts.items():
        try:
            report[name] = plain(collect())
        except (BadInput, Refused, OSError) as error:  # a report is wanted most when something is broken
            report[name] = {"error": str(error)}
    click.echo(json.dumps(report, indent=2))


def _heading() -> dict[str, object]:
    return {
        "version": FORMAT,
        "switch": gethostname(),
        "at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "agent_version": version("sonic-fabric-agent"),
        "sonic_version": sonic_version(),
    }


def _ask(target: Target, request: object, reply: type[T], timeout: float = 20) -> T:
    with target.connect() as client:
        return client.ask(request, reply, timeout)


def _outcomes(target: Target) -> list[Outcome]:
    def greet(address: str) -> SwitchView:
        return _ask(replace(target, host=address), GetSwitch(""), SwitchView, PATIENCE)

    with closing(open_database()) as database:
        return run_checks(lambda: _ask(target, GetFabric(), FabricView, PATIENCE), database, greet)


def _line(outcome: Outcome) -> str:
    result = click.style(outcome.result.replace("-", " ").ljust(16), fg=_COLOURS[outcome.result])
    return f"{result}{outcome.check:<19}{outcome.message}"
