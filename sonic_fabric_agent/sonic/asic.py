"""What ASIC_DB says that the chip was told."""

import json
from collections import Counter
from dataclasses import dataclass

from .db.interface import Database, Db

_OBJECT = "ASIC_STATE:SAI_OBJECT_TYPE_"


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
