"""The commands that list what there is."""

import click

from ...cabling.observed import SeenCable, seen_cables
from ...core.api.views import Finding, GetSwitch, SwitchView
from ...core.model.records import describe
from ..arguments import this_switch
from ..output import fields, findings, output_option, show, show_switches, table
from ..target import Target


@click.command()
@output_option
@click.pass_obj
def switches(target: Target, output: str) -> None:
    """List every switch."""
    with target.connect() as client:
        show_switches(client.fabric().switches, output)


@click.command()
@this_switch
@output_option
@click.pass_obj
def switch(target: Target, switch: str, output: str) -> None:
    """Show one switch (default: this one) and its ports."""
    with target.connect() as client:
        view = client.ask(GetSwitch(switch), SwitchView)
    show(view, output, lambda: _switch_text(view))


def _switch_text(view: SwitchView) -> str:
    rows = view.configuration
    summary = fields(
        [
            ("Name", view.name),
            ("Chassis id", view.chassis_id),
            ("Layer", None if view.layer is None else f"{view.layer} ({view.role})"),
            ("State", f"{view.state} [{view.reason.code}] {view.reason.message}" if view.reason else view.state),
            ("Drained", "yes" if view.drained else "no"),
            ("ASN", view.asn),
            ("Loopbacks", ", ".join(filter(None, (view.loopback_v4, view.loopback_v6))) or None),
            ("Subnets", ", ".join(filter(None, (view.subnet_v4, view.subnet_v6))) or None),
            ("Site revision", view.site_revision),
            ("CONFIG_DB", f"{rows.state}{'' if rows.managed else ', paused'}, checked {rows.last_check or 'never'}"),
        ]
    )
    ports = table(
        ("PORT", "DIRECTION", "STATE", "IPV4", "IPV6", "PEER", "TYPE"),
        (
            (
                p.name,
                p.direction,
                p.state,
                p.address_v4,
                p.address_v6,
                p.peer and describe(p.peer),
                p.peer and p.peer.type,
            )
            for p in view.ports
        ),
    )
    reasons = [Finding(view.name, p.name, p.reason.code, p.reason.message) for p in view.ports if p.reason]
    return "\n\n".join([summary, ports, *findings("Reasons", reasons)])


@click.command()
@output_option
@click.pass_obj
def links(target: Target, output: str) -> None:
    """List every cable once, upper end first."""
    with target.connect() as client:
        cables = list(seen_cables(client.fabric().switches))

    def row(cable: SeenCable) -> tuple[object, ...]:
        addresses = (end.address_v4 for end in cable.ends)
        return *map(cable.label, cable.ends), cable.type, cable.state, *addresses, cable.reason and cable.reason.code

    headings = "FROM", "TO", "TYPE", "STATE", "FROM ADDRESS", "TO ADDRESS", "REASON"
    show({"links": cables}, output, lambda: table(headings, map(row, cables)))
