"""The servers, for people and for other tools."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ...cabling.observed import far_addresses
from ...core.api.views import SwitchView
from ...core.model.prefixes import host
from ...core.model.records import PeerType
from ...core.model.text import natural
from ..inventory import as_csv, as_inventory, host_names, safe_name
from ..output import output_option_with, show, table
from ..target import Target

Row = dict[str, str | None]
_COLUMNS = {
    "SERVER": "name",
    "INTERFACE": "interface",
    "SWITCH": "switch",
    "PORT": "port",
    "STATE": "state",
    "ADDRESS": "address_v4",
    "GATEWAY": "gateway_v4",
    "ADDRESS V6": "address_v6",
    "GATEWAY V6": "gateway_v6",
    "MAC": "mac",
}


@click.command()
@output_option_with("csv", "ansible")
@click.pass_obj
def servers(target: Target, output: str) -> None:
    """List every server port, with the server's MAC, address and gateway.

    -o csv gives a row for each port. -o ansible gives an inventory, with a host for each server.
    """
    with target.connect() as client:
        found = sorted(
            _servers(client.fabric().switches), key=lambda each: (not each[1]["name"], natural(each[1]["name"] or ""))
        )
    rows = [row for _, row in found]
    cells = ([row[key] for key in _COLUMNS.values()] for row in rows)
    if output == "csv":
        click.echo(as_csv(list(_COLUMNS.values()), cells), nl=False)
    elif output == "ansible":
        click.echo(_inventory(found), nl=False)
    else:
        show({"servers": rows}, output, lambda: table(list(_COLUMNS), cells))


def _inventory(found: Sequence[tuple[str, Row]]) -> str:
    links: dict[str, list[Row]] = {}
    for key, row in found:
        links[key] = [*links.get(key, ()), row] if row["address_v4"] else links.get(key, [])
    names = host_names(
        {key: own[0]["name"] or f"{own[0]['switch']}-{own[0]['port']}" for key, own in links.items() if own}
    )
    hosts: dict[str, Any] = {}
    groups: dict[str, Any] = {}
    for key, name in names.items():
        facts = [{field: str(value) for field, value in row.items() if value is not None} for row in links[key]]
        hosts[name] = {"ansible_host": host(facts[0]["address_v4"]), "fabric_links": facts}
        for link in facts:
            group = f"switch_{safe_name(link['switch']).replace('-', '_').replace('.', '_')}"
            groups.setdefault(group, {"hosts": {}})["hosts"][name] = {}
    return as_inventory("servers", hosts, groups)


def _servers(views: Sequence[SwitchView]) -> Iterator[tuple[str, Row]]:
    """Each port, with what tells its server from others."""
    for view in views:
        for port in view.ports:
            if port.peer and port.peer.type is PeerType.SERVER:
                address_v4, address_v6 = far_addresses(port)
                yield (
                    port.peer.chassis_id or f"{view.chassis_id}-{port.name}",
                    {
                        "name": port.peer.name,
                        "interface": port.peer.port,
                        "switch": view.name,
                        "switch_chassis_id": view.chassis_id,
                        "port": port.name,
                        "state": port.state,
                        "address_v4": address_v4,
                        "gateway_v4": port.address_v4 and host(port.address_v4),
                        "address_v6": address_v6,
                        "gateway_v6": port.address_v6 and host(port.address_v6),
                        "mac": port.peer_mac,
                    },
                )
