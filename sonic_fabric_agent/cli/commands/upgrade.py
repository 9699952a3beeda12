"""The commands for moving a fabric to a new release."""

import click

from ...core.api.requests import FinalizeUpgrade
from ...core.api.views import GetUpgradeStatus, UpgradeStatus
from ...core.model.text import some
from ..confirm import changes
from ..output import fields, output_option, show, table
from ..target import Target


@click.group()
def upgrade() -> None:
    """Show each switch's release, or finish an upgrade."""


@upgrade.command()
@output_option
@click.pass_obj
def status(target: Target, output: str) -> None:
    """Show the fabric's feature level, and each switch's release, SONiC version and level."""
    with target.connect() as client:
        view = client.ask(GetUpgradeStatus(), UpgradeStatus)
    show(view, output, lambda: _status_text(view))


def _status_text(view: UpgradeStatus) -> str:
    rows = (
        (s.name, s.chassis_id, s.agent_version, s.sonic_version, s.level, None if s.reachable else "unreachable")
        for s in view.switches
    )
    summary = fields([("Fabric level", view.level or "not founded"), ("Next step", _next_step(view))])
    return f"{summary}\n\n{table(('NAME', 'CHASSIS', 'RELEASE', 'SONIC', 'LEVEL', 'STATE'), rows)}"


def _next_step(view: UpgradeStatus) -> str | None:
    if view.level is None:
        return None
    if view.supported_level and view.supported_level > view.level:
        return f"run `fabricctl upgrade finalize` to raise it to level {view.supported_level}"
    newest = max([view.level, *(switch.level or 0 for switch in view.switches)])
    if behind := [switch.name for switch in view.switches if switch.level and switch.level < newest]:
        return f"upgrade {some(behind)}"
    return "bring back or remove the switches that cannot be reached" if newest > view.level else "none"


@upgrade.command()
@changes(FinalizeUpgrade)
def finalize() -> None:
    """Raise the fabric's feature level, once every switch supports it. There is no going back after this."""
