"""The leases, for people and for other tools."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import click

from ...core.api.views import FabricView
from ...core.model.addressing import loopback_v6
from ..output import output_option_with, show, table
from ..target import Target

_GROUP = re.compile(r"all|ungrouped|fabric|role_\w+|layer_\d+")  # a host of such a name would hide the group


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
        click.echo(_csv(rows), nl=False)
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


def _csv(rows: Sequence[LeaseRow]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("prefix", "kind", "switch", "chassis_id", "asn"))
    for row in rows:
        prefixes = [
            (f"{row.loopback_v4}/32", "loopback"),
            (row.subnet_v4, "subnet"),
            (row.loopback_v6 and f"{row.loopback_v6}/128", "loopback"),
            (row.subnet_v6, "subnet"),
        ]
        # No formulas, even in a spreadsheet that splits at semicolons.
        name = re.sub(r'(^|;)(?=[\s"]*[-=+@])', r"\1'", row.name)
        writer.writerows((prefix, kind, name, row.chassis_id, row.asn) for prefix, kind in prefixes if prefix)
    return text.getvalue()


class _Unsafe(str):
    """Text that Ansible must not take for a template."""


def _inventory(rows: Sequence[LeaseRow], fabric: FabricView) -> str:
    import yaml  # slow to import

    switches = {switch.chassis_id: switch for switch in fabric.switches}
    # In a host's name, Ansible would read ":22" as a port, "[1:9]" as a range and a leading "-" as an ssh option.
    plain = {row.chassis_id: re.sub(r"^[-.]|[^A-Za-z0-9_.-]|^$", "_", row.name) for row in rows}
    uses = Counter(plain.values())
    hosts: dict[str, Any] = {}
    groups: dict[str, Any] = {}
    for row in rows:
        name, switch = plain[row.chassis_id], switches.get(row.chassis_id)
        unique = uses[name] == 1 and not _GROUP.fullmatch(name)
        host = name if unique else f"{name}-{row.chassis_id.replace(':', '')}"
        facts = {f"fabric_{key}": value for key, value in vars(row).items() if value is not None}
        hosts[host] = {"ansible_host": row.loopback_v4, **facts}
        if name != row.name:
            hosts[host]["fabric_name"] = _Unsafe(row.name)
        if switch and switch.role:
            for group in (f"role_{switch.role.replace('-', '_')}", f"layer_{switch.layer}"):
                groups.setdefault(group, {"hosts": {}})["hosts"][host] = {}

    class Dumper(yaml.SafeDumper):
        pass

    Dumper.add_representer(_Unsafe, lambda dumper, text: dumper.represent_scalar("!unsafe", str(text)))
    return yaml.dump({"fabric": {"hosts": hosts, "children": groups}}, Dumper=Dumper, sort_keys=False)
