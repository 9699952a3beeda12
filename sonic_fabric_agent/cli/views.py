"""The commands that only look."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ..core.addressing import far_address, loopback_v6
from ..core.model import Peer, PeerType, PortState
from ..core.steps.turn import describe
from ..core.views import Finding, GetSwitch, PortView, StatusView, SwitchView
from .output import fields, output_option, show, show_switches, table
from .target import Target

_WORST_FIRST = [PortState.HELD, PortState.DOWN, PortState.WAITING, PortState.EXCLUDED, PortState.IDLE, PortState.UP]


@click.command()
@output_option
@click.pass_obj
def status(target: Target, output: str) -> None:
    """Show the fabric's health, and what is waiting and why. Exits 1 if it is unhealthy."""
    with target.connect() as client:
        view = client.status()
    show(view, output, lambda: _status_text(view))
    raise SystemExit(0 if view.healthy else 1)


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
    return "\n\n".join([summary, *_findings("Problems", view.problems), *_findings("Warnings", view.warnings)])


def _findings(title: str, findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        lines = (f"  {f.switch}{':' + f.port if f.port else ''} [{f.code}] {f.message}" for f in findings)
        yield "\n".join([f"{title}:", *lines])


@click.command()
@output_option
@click.pass_obj
def switches(target: Target, output: str) -> None:
    """List every switch."""
    with target.connect() as client:
        show_switches(client.fabric().switches, output)


@click.command()
@click.argument("name", metavar="NAME|CHASSIS")
@output_option
@click.pass_obj
def switch(target: Target, name: str, output: str) -> None:
    """Show one switch and its ports."""
    with target.connect() as client:
        view = client.ask(GetSwitch(name), SwitchView)
    show(view, output, lambda: _switch_text(view))


def _switch_text(view: SwitchView) -> str:
    rows = view.configuration
    summary = fields(
        [
            ("Name", view.name),
            ("Chassis id", view.chassis_id),
            ("Layer", None if view.layer is None else f"{view.layer} ({view.role})"),
            ("State", f"{view.state} [{view.reason.code}] {view.reason.message}" if view.reason else view.state),
            ("ASN", view.asn),
            ("Loopbacks", ", ".join(filter(None, (view.loopback_v4, view.loopback_v6))) or None),
            ("Subnets", ", ".join(filter(None, (view.subnet_v4, view.subnet_v6))) or None),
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
    return "\n\n".join([summary, ports, *_findings("Reasons", reasons)])


@click.command()
@output_option
@click.pass_obj
def links(target: Target, output: str) -> None:
    """List every cable once, upper end first."""
    with target.connect() as client:
        cables = list(_cables(client.fabric().switches))

    def row(cable: dict[str, Any]) -> tuple[object, ...]:
        a, b = (describe(Peer(cable["type"], end["name"], end["chassis_id"], end["port"])) for end in cable["ends"])
        addresses = (end["address_v4"] for end in cable["ends"])
        return a, b, cable["type"], cable["state"], *addresses, cable["reason"] and cable["reason"].code

    headings = "FROM", "TO", "TYPE", "STATE", "FROM ADDRESS", "TO ADDRESS", "REASON"
    show({"links": cables}, output, lambda: table(headings, map(row, cables)))


def _cables(views: Sequence[SwitchView]) -> Iterator[dict[str, Any]]:
    ends = {(view.chassis_id, port.name): port for view in views for port in view.ports}
    listed: set[tuple[str | None, str | None]] = set()
    for view in views:  # these come layer by layer
        for port in view.ports:
            peer = port.peer
            if peer is None or (view.chassis_id, port.name) in listed:
                continue
            far = ends.get((str(peer.chassis_id), str(peer.port))) if peer.type is PeerType.SWITCH else None
            if far and far.peer and (far.peer.chassis_id, far.peer.port) == (view.chassis_id, port.name):
                listed.add((peer.chassis_id, peer.port))
            else:
                far = None
            worst = min(port, far or port, key=lambda end: (_WORST_FIRST.index(end.state), end.reason is None))
            near_end = _end(view.name, view.chassis_id, port.name, port.address_v4, port.address_v6)
            far_end = _end(peer.name, peer.chassis_id, peer.port, *_far_addresses(port))
            yield {"type": peer.type, "state": worst.state, "reason": worst.reason, "ends": [near_end, far_end]}


def _far_addresses(port: PortView) -> Iterator[str | None]:
    for address in (port.address_v4, port.address_v6):
        yield address and f"{far_address(address)}/{address.partition('/')[2]}"


def _end(*values: str | None) -> dict[str, str | None]:
    return dict(zip(("name", "chassis_id", "port", "address_v4", "address_v6"), values, strict=True))


@click.command()
@output_option
@click.pass_obj
def leases(target: Target, output: str) -> None:
    """List every lease. Leases never expire."""
    with target.connect() as client:
        fabric = client.fabric()
    names = {view.chassis_id: view.name for view in fabric.switches}
    rows = [
        {
            "name": names.get(lease.chassis_id, lease.name),
            "chassis_id": lease.chassis_id,
            "asn": lease.asn,
            "loopback_v4": lease.loopback_v4,
            "subnet_v4": lease.subnet_v4,
            "loopback_v6": loopback_v6(lease),
            "subnet_v6": lease.subnet_v6,
        }
        for lease in fabric.leases
    ]
    headings = "NAME", "CHASSIS", "ASN", "LOOPBACK", "SUBNET", "LOOPBACK V6", "SUBNET V6"
    show({"leases": rows}, output, lambda: table(headings, (list(row.values()) for row in rows)))


COMMANDS = [status, switches, switch, links, leases]
