"""What orchagent has programmed, written as ASIC_DB holds it."""

import json
from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b

from ...sonic.db.interface import Row

Hop = tuple[str, str]  # a port, and a neighbour's address on it. That is empty for a connected route

SWITCH = "oid:0x21000000000000"
_TYPES = {
    "PORT": 0x1,
    "VIRTUAL_ROUTER": 0x3,
    "NEXT_HOP": 0x4,
    "NEXT_HOP_GROUP": 0x5,
    "ROUTER_INTERFACE": 0x6,
    "HOSTIF": 0xD,
    "NEXT_HOP_GROUP_MEMBER": 0x2D,
}


@lru_cache(1 << 14)
def oid(kind: str, *identity: object) -> str:
    """An object keeps its id for as long as it means the same."""
    return f"oid:0x{_TYPES[kind]:x}00{blake2b(repr(identity).encode(), digest_size=5).hexdigest()}"


ROUTER, CPU = oid("VIRTUAL_ROUTER"), oid("PORT", "CPU")


class Objects:
    def __init__(self, seed: str, ports: Mapping[str, Row]) -> None:
        self.rows: dict[str, Row] = {}
        self._targets: dict[tuple[Hop, ...], str] = {}
        self._put("SWITCH", SWITCH, ECMP_DEFAULT_HASH_SEED=seed)
        self._put("VIRTUAL_ROUTER", ROUTER)
        self._put("PORT", CPU)
        for port, row in ports.items():
            ours = self._put("PORT", oid("PORT", port), **_port_attributes(row))
            self._put("HOSTIF", oid("HOSTIF", port), TYPE="SAI_HOSTIF_TYPE_NETDEV", OBJ_ID=ours, NAME=port)

    def router_interface(self, port: str) -> None:
        attributes = {"TYPE": "SAI_ROUTER_INTERFACE_TYPE_PORT", "PORT_ID": oid("PORT", port)}
        self._put("ROUTER_INTERFACE", oid("ROUTER_INTERFACE", port), VIRTUAL_ROUTER_ID=ROUTER, **attributes)

    def neighbour(self, hop: Hop, mac: str) -> None:
        key = _entry({"ip": hop[1], "rif": oid("ROUTER_INTERFACE", hop[0]), "switch_id": SWITCH})
        self._put("NEIGHBOR_ENTRY", key, DST_MAC_ADDRESS=mac.upper())
        self._next_hop(hop)

    def route(self, prefix: str, hops: tuple[Hop, ...]) -> None:
        """With no hops, it drops."""
        if not hops:
            self._put("ROUTE_ENTRY", _route(prefix), PACKET_ACTION="SAI_PACKET_ACTION_DROP")
            return
        if hops not in self._targets:
            self._targets[hops] = self._next_hop(hops[0]) if len(hops) == 1 else self._group(hops)
        self._put("ROUTE_ENTRY", _route(prefix), NEXT_HOP_ID=self._targets[hops])

    def route_to_cpu(self, prefix: str) -> None:
        self._put("ROUTE_ENTRY", _route(prefix), PACKET_ACTION="SAI_PACKET_ACTION_FORWARD", NEXT_HOP_ID=CPU)

    def _next_hop(self, hop: Hop) -> str:
        interface = oid("ROUTER_INTERFACE", hop[0])
        if not hop[1]:
            return interface
        attributes = {"TYPE": "SAI_NEXT_HOP_TYPE_IP", "IP": hop[1], "ROUTER_INTERFACE_ID": interface}
        return self._put("NEXT_HOP", oid("NEXT_HOP", hop), **attributes)

    def _group(self, hops: tuple[Hop, ...]) -> str:
        kind = "SAI_NEXT_HOP_GROUP_TYPE_DYNAMIC_ORDERED_ECMP"
        group = self._put("NEXT_HOP_GROUP", oid("NEXT_HOP_GROUP", hops), TYPE=kind)
        for hop in hops:
            member = oid("NEXT_HOP_GROUP_MEMBER", group, hop)
            self._put("NEXT_HOP_GROUP_MEMBER", member, NEXT_HOP_GROUP_ID=group, NEXT_HOP_ID=self._next_hop(hop))
        return group

    def _put(self, kind: str, key: str, **attributes: str) -> str:
        row = {f"SAI_{kind}_ATTR_{name}": value for name, value in attributes.items()}
        self.rows[f"ASIC_STATE:SAI_OBJECT_TYPE_{kind}:{key}"] = row or {"NULL": "NULL"}
        return key


@lru_cache(1 << 12)
def _route(prefix: str) -> str:
    return _entry({"dest": prefix, "switch_id": SWITCH, "vr": ROUTER})


def _port_attributes(row: Row) -> dict[str, str]:
    attributes = {
        "MTU": row.get("mtu", "").isdigit() and str(int(row["mtu"]) + 22),
        "SPEED": row.get("speed"),
        "FEC_MODE": "fec" in row and f"SAI_PORT_FEC_MODE_{row['fec'].upper()}",
        "AUTO_NEG_MODE": "autoneg" in row and str(row["autoneg"] == "on").lower(),
    }
    return {name: value for name, value in attributes.items() if value}


def _entry(fields: Mapping[str, str]) -> str:
    return json.dumps(fields, separators=(",", ":"))
