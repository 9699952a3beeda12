"""Stand-in for orchagent and syncd: APPL_DB's queues become ASIC_DB. The kernel forwards without it."""

from collections.abc import Mapping
from typing import Any

from .asic_db import Hop, Objects, oid
from .database import APPL_DB, ASIC_DB, CONFIG_DB, COUNTERS_DB, STATE_DB, Change, Row, read_table
from .ports import front_ports
from .producers import consume, produce

TABLES = ("SWITCH_TABLE", "PORT_TABLE", "INTF_TABLE", "VLAN_MEMBER_TABLE", "NEIGH_TABLE", "ROUTE_TABLE")
DEFAULTS = ("0.0.0.0/0", "::/0")
SEEDS = {"LeafRouter": "10", "SpineRouter": "25"}


class Orchagent:
    def __init__(self, port_rows: Mapping[str, Row]) -> None:
        self._port_rows = port_rows
        self.routes: dict[str, tuple[Hop, ...]] = {}
        self._seed = "0"
        self._neighbours: dict[Hop, str] = {}
        self._addresses: set[tuple[str, str]] = set()
        self._interfaces: set[str] = set()
        self._removing: set[str] = set()  # deleted, but still in use. Until it goes, it takes no address

    def handle(self, change: Change) -> None:
        table, key, row = change
        name, _, rest = key.partition(":")
        match table:
            case "SWITCH_TABLE":
                self._seed = (row or {}).get("ecmp_hash_seed", self._seed)
            case "INTF_TABLE" if rest:
                (self._addresses.add if row else self._addresses.discard)((name, rest))
            case "INTF_TABLE" if row:
                self._interfaces.add(name)
            case "INTF_TABLE" if name in self._interfaces:
                self._interfaces.remove(name)
                self._removing.add(name)
            case "VLAN_MEMBER_TABLE" if not row and rest in self._interfaces:
                raise RuntimeError(f"{rest} cannot leave {name}, since it has a router interface")
            case "NEIGH_TABLE" if row:
                self._neighbours[name, rest] = row.get("neigh", "")
            case "NEIGH_TABLE":
                self._neighbours.pop((name, rest), None)
            case "ROUTE_TABLE":
                self._set_route(key if "/" in key else _host(key), row)

    def _set_route(self, prefix: str, row: Row | None) -> None:
        self.routes.pop(prefix, None)
        if row and row.get("blackhole") == "true":
            self.routes[prefix] = ()
        elif row and row.get("ifname", "").startswith("Ethernet"):  # so a route to a loopback is never programmed
            gateways = ("" if hop in ("0.0.0.0", "::") else hop for hop in row.get("nexthop", "").split(","))
            self.routes[prefix] = tuple(sorted(zip(row["ifname"].split(","), gateways, strict=False)))

    def program(self, ports: set[str]) -> Mapping[str, Any]:
        """All that ASIC_DB is to hold now."""
        paths = set(self.routes.values())
        self._removing &= {port for hops in (*paths, self._neighbours) for port, _ in hops}
        routed = self._removing | (self._interfaces & ports)
        usable = {hops for hops in paths if all(port in routed for port, _ in hops)}
        objects = Objects(self._seed, {port: self._port_rows.get(port, {}) for port in ports})
        for port in routed:
            objects.router_interface(port)
        for hop, mac in self._neighbours.items():
            if hop[0] in routed:
                objects.neighbour(hop, mac)
        for prefix, hops in (*((default, ()) for default in DEFAULTS), *self.routes.items()):
            if not hops or hops in usable:
                objects.route(prefix, hops)
        objects.route_to_cpu("fe80::/10")
        for name, address in self._addresses:
            if name not in self._removing:
                objects.route_to_cpu(_host(address.partition("/")[0]))
        return objects.rows


def _host(address: str) -> str:
    return f"{address}/{128 if ':' in address else 32}"


async def orchagent(port_rows: Mapping[str, Row]) -> None:
    """`port_rows` are those that portmgrd has passed on."""
    daemon = Orchagent(port_rows)
    async with ASIC_DB.connect() as asic, COUNTERS_DB.connect() as counters, STATE_DB.connect() as state:
        mirrors = _Mirror(asic), _Mirror(counters), _Mirror(state)
        async for changes in consume(TABLES):
            for change in changes:
                daemon.handle(change)
            ports = front_ports()
            names = {"COUNTERS_PORT_NAME_MAP": {port: oid("PORT", port) for port in ports}} if ports else {}
            defaults = {f"ROUTE_TABLE|{it}": {"state": "ok" if it in daemon.routes else "na"} for it in DEFAULTS}
            for mirror, rows in zip(mirrors, (daemon.program(ports), names, defaults), strict=True):
                await mirror.show(rows)


async def swssconfig() -> None:
    """Each start of swss sets the hash seed that goes with the switch's type."""
    kind = (await read_table(CONFIG_DB, "DEVICE_METADATA")).get("localhost", {}).get("type", "")
    seed = SEEDS.get(kind, "0")
    async with APPL_DB.connect() as client:
        await produce(client, "SWITCH_TABLE", [("switch", {"ecmp_hash_seed": seed, "lag_hash_seed": seed})])


class _Mirror:
    """Rows in a database, of which only the changes are written."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._shown: Mapping[str, Row] = {}

    async def show(self, rows: Mapping[str, Row]) -> None:
        pipeline = self._client.pipeline()
        for key, row in self._shown.items():
            if key not in rows or row.keys() - rows[key].keys():
                pipeline.delete(key)
        for key, row in rows.items():
            if self._shown.get(key) != row:
                pipeline.hset(key, mapping=row)
        await pipeline.execute()
        self._shown = rows
