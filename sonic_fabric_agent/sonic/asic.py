"""What ASIC_DB says that the chip was told."""

import json
from collections import Counter
from dataclasses import dataclass

from .db.interface import Database, Db

_OBJECT = "ASIC_STATE:SAI_OBJECT_TYPE_"
_FRAMING = 22  # what orchagent adds to an MTU: the header, a VLAN tag and the checksum


@dataclass(frozen=True)
class Asic:
    routes: dict[str, int]  # each prefix, with its number of next hops. One that is dropped has none
    to_cpu: frozenset[str]  # the switch's own addresses, without a length
    router_interfaces: frozenset[str]  # the ports that have one
    hash_seed: int | None


def read_asic(database: Database) -> Asic | None:
    """None if ASIC_DB has no routes at all, as before swss has started."""
    kinds = "ROUTE_ENTRY", "NEXT_HOP_GROUP_MEMBER", "NEXT_HOP", "HOSTIF", "ROUTER_INTERFACE", "SWITCH"
    found = database.read(Db.ASIC, [_OBJECT + kind for kind in kinds])
    entries, members, next_hops, host_interfaces, interfaces, switches = (found[_OBJECT + kind] for kind in kinds)
    widths = Counter(row.get("SAI_NEXT_HOP_GROUP_MEMBER_ATTR_NEXT_HOP_GROUP_ID") for row in members.values())
    routes, to_cpu = {}, set()
    for key, row in entries.items():
        prefix, target = json.loads(key)["dest"], row.get("SAI_ROUTE_ENTRY_ATTR_NEXT_HOP_ID", "oid:0x0")
        dropped = row.get("SAI_ROUTE_ENTRY_ATTR_PACKET_ACTION") == "SAI_PACKET_ACTION_DROP" or target == "oid:0x0"
        routes[prefix] = 0 if dropped else widths.get(target, 1)
        if not (dropped or target in widths or target in next_hops or target in interfaces):  # so it is the CPU's port
            to_cpu.add(prefix.partition("/")[0])
    routed = {row.get("SAI_ROUTER_INTERFACE_ATTR_PORT_ID") for row in interfaces.values()}
    ports = (row for row in host_interfaces.values() if row.get("SAI_HOSTIF_ATTR_OBJ_ID", "") in routed)
    seed = next((row.get("SAI_SWITCH_ATTR_ECMP_DEFAULT_HASH_SEED") for row in switches.values()), None)
    names = frozenset(row["SAI_HOSTIF_ATTR_NAME"] for row in ports)
    return Asic(routes, frozenset(to_cpu), names, int(seed) if seed else None) if routes else None


def port_settings(database: Database) -> frozenset[tuple[str, str, str]]:
    """Each a port, a field and its value, spelt as in CONFIG_DB."""
    found = database.read(Db.ASIC, [f"{_OBJECT}HOSTIF", f"{_OBJECT}PORT"])
    settings = set()
    for interface in found[f"{_OBJECT}HOSTIF"].values():
        row = found[f"{_OBJECT}PORT"].get(interface.get("SAI_HOSTIF_ATTR_OBJ_ID", ""), {})
        mtu = row.get("SAI_PORT_ATTR_MTU", "")
        values = {
            "mtu": str(int(mtu) - _FRAMING) if mtu.isdecimal() else None,
            "speed": row.get("SAI_PORT_ATTR_SPEED"),
            "fec": row.get("SAI_PORT_ATTR_FEC_MODE", "").removeprefix("SAI_PORT_FEC_MODE_").lower(),
            "autoneg": {"true": "on", "false": "off"}.get(row.get("SAI_PORT_ATTR_AUTO_NEG_MODE", "")),
        }
        settings |= {
            (interface.get("SAI_HOSTIF_ATTR_NAME", ""), field, value) for field, value in values.items() if value
        }
    return frozenset(settings)
