"""Opening the agent's port in SONiC's host firewall.

caclmgrd drops everything else as soon as one control-plane rule exists, SSH included. So ours must never be the only
one: it is added where an operator's rule is in force, and removed with the last of those.
"""

from typing import ClassVar

from ..core.model.intent import DesiredState
from ..core.model.types import TCP_PORT
from .db.interface import Row, Tables
from .rows import DesiredRow, DesiredRows, RowId, RowProducer

_NAME = "FABRIC_AGENT"
_SERVICES_WITH_PORTS = {"ANY", "NTP", "SNMP", "SSH"}
OPENING: dict[RowId, DesiredRow] = {
    ("ACL_TABLE", _NAME): DesiredRow(
        {"type": "CTRLPLANE", "stage": "ingress", "services@": "EXTERNAL_CLIENT", "policy_desc": "sonic-fabric-agent"}
    ),
    ("ACL_RULE", f"{_NAME}|NEIGHBOURS"): DesiredRow(
        {
            "PRIORITY": "9999",
            "PACKET_ACTION": "ACCEPT",
            "IP_TYPE": "IPV6",
            "SRC_IPV6": "fe80::/10",
            "L4_DST_PORT": str(TCP_PORT),
        }
    ),
}


class Firewall(RowProducer):
    ranks: ClassVar = {"ACL_TABLE": 0, "ACL_RULE": 1}

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return OPENING if desired.has_key and drops_by_default(config) else {}

    def claims(self, desired: DesiredState, config: Tables) -> dict[RowId, None]:
        return dict.fromkeys(OPENING)

    def serves_gossip(self, row: RowId) -> bool:
        return True


def drops_by_default(config: Tables) -> bool:
    """Whether caclmgrd turns any rule but ours into an iptables rule. When in doubt, no."""
    for key, row in config["ACL_RULE"].items():
        name = key.partition("|")[0]
        table = config["ACL_TABLE"].get(name, {})
        if name != _NAME and table.get("type") == "CTRLPLANE" and _in_force(table, row):
            return True
    return False


def _in_force(table: Row, row: Row) -> bool:
    rule = {name.upper() for name, value in row.items() if value}
    services = set(table.get("services@", "").split(","))
    has_port = "EXTERNAL_CLIENT" in services and not rule.isdisjoint({"L4_DST_PORT", "L4_DST_PORT_RANGE"})
    has_family = not rule.isdisjoint({"SRC_IP", "DST_IP", "SRC_IPV6", "DST_IPV6"})
    return {"PRIORITY", "PACKET_ACTION"} <= rule and has_family and (has_port or bool(services & _SERVICES_WITH_PORTS))
