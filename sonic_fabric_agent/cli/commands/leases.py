"""The leases, for people and for other tools."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import click

from ...core.api.views import FabricView
from ...core.model.addressing import loopback_v6
from ..inventory import as_csv, as_inventory, host_names
from ..output import output_option_with, show, table
from ..target import Target


@dataclass(frozen=True)
class LeaseRow:
    name: str
    chassis_id: str
    asn: int
    loopback_v4: str
    subnet_v4: str
    loopback_v6: str | None
    subnet_v6: str | None


@click.command()
@output_option_with("csv", "ansible")
@click.pass_obj
def leases(target: Target, output: str) -> None:
    """List every lease. Leases never expire.

    -o csv gives a row for each prefix, for an IPAM. -o ansible gives an inventory.
    """
    with target.connect() as client:
        fabric = client.fabric()
    rows = lease_rows(fabric)
    if output == "csv":
        click.echo(as_csv(("prefix", "kind", "switch", "chassis_id", "asn"), _prefixes(rows)), nl=False)
    elif output == "ansible":
        click.echo(_inventory(rows, fabric), nl=False)
    else:
        headings = "NAME", "CHASSIS", "ASN", "LOOPBACK", "SUBNET", "LOOPBACK V6", "SUBNET V6"
        show({"leases": rows}, output, lambda: table(headings, map(astuple, rows)))


def lease_rows(fabric: FabricView) -> list[LeaseRow]:
    names = {switch.chassis_id: switch.name for switch in fabric.switches}
    return [
        LeaseRow(
            names.get(lease.chassis_id, lease.name),
            lease.chassis_id,
            lease.asn,
            lease.loopback_v4,
            lease.subnet_v4,
            loopback_v6(lease),
            lease.subnet_v6,
        )
        for lease in fabric.leases
    ]


def _prefixes(rows: Sequence[LeaseRow]) -> Iterator[tuple[object, ...]]:
    for row in rows:
        prefixes = [
            (f"{row.loopback_v4}/32", "loopback"),
            (row.subnet_v4, "subnet"),
            (row.loopback_v6 and f"{row.loopback_v6}/128", "loopback"),
            (row.subnet_v6, "subnet"),
        ]
        yield from ((prefix, kind, row.name, row.chassis_id, row.asn) for prefix, kind in prefixes if prefix)


def _inventory(rows: Sequence[LeaseRow], fabric: FabricView) -> str:
    switches = {switch.chassis_id: switch for switch in fabric.switches}
    names = host_names({row.chassis_id: row.name for row in rows})
    hosts: dict[str, Any] = {}
    groups: dict[str, Any] = {}
    for row in rows:
        host, switch = names[row.chassis_id], switches.get(row.chassis_id)
        facts = {f"fabric_{key}": value for key, value in vars(row).items() if value is not None}
        hosts[host] = {"ansible_host": row.loopback_v4, **facts}
        if switch and switch.role:
            for group in (f"role_{switch.role.replace('-', '_')}", f"layer_{switch.layer}"):
                groups.setdefault(group, {"hosts": {}})["hosts"][host] = {}
    return as_inventory("fabric", hosts, groups)
