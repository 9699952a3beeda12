"""What SONiC's daemons have made of CONFIG_DB so far, and writes that must wait for them.

The daemons work at their own pace. A wait is worked out afresh from what they have published, so nothing of it needs to
be stored, and an agent that restarts half way finds it again.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from ..core.model.prefixes import is_prefix, overlap
from ..core.model.types import slot_of
from .db.interface import Database, Db, Row, Table, Tables

_ON_LINK = ("", "0.0.0.0", "::")


@dataclass(frozen=True)
class Wait:
    until: str  # ends the sentence "The agent waits until ...", and tells one wait from another
    rows: Set[tuple[str, str]]  # those whose writes are held back
    limit: float  # after so many seconds, they are made anyway
    is_grace: bool = False  # there is nothing to see, so reaching the limit is no surprise
    flush: str | None = None  # a port whose neighbours will not leave by themselves


class Effects:
    """One look. Each table is read when it is first needed, which raises DatabaseDown."""

    def __init__(self, database: Database, config: Tables, firewall: str = "", bgp_is_down: bool = False) -> None:
        self.bgp_is_down = bgp_is_down
        self.firewall = firewall  # the INPUT chain, as it was last listed
        self._database = database
        self._config = config
        self._tables: dict[tuple[Db, str], Table] = {}

    def table(self, db: Db, name: str) -> Table:
        if (db, name) not in self._tables:
            self._tables[db, name] = self._database.read(db, [name])[name]
        return self._tables[db, name]

    def stale_addresses(self) -> set[str]:
        """The ports from which intfmgrd has yet to take an address that CONFIG_DB no longer has."""
        applied = self.table(Db.STATE, "INTERFACE_TABLE").keys() - self._config["INTERFACE"].keys()
        return {key.partition("|")[0] for key in applied if "|" in key and _is_port(key.partition("|")[0])}

    @cached_property
    def stale_routes(self) -> dict[str, str]:
        """Routes in APPL_DB that rest on an address which their port no longer has, each with that port."""
        return {
            prefix: port
            for prefix, row in self.table(Db.APPL, "ROUTE_TABLE").items()
            for port, hop in _next_hops(row)
            if prefix not in self._static and self._is_stale(port, prefix if hop in _ON_LINK else hop)
        }

    def stale_blackholes(self) -> set[str]:
        routes = self.table(Db.APPL, "ROUTE_TABLE")
        return {prefix for prefix, row in routes.items() if row.get("blackhole") == "true"} - self._static

    def has_learnt_routes(self, ports: Set[str]) -> bool:
        hops = (hop for row in self.table(Db.APPL, "ROUTE_TABLE").values() for hop in _next_hops(row))
        return any(port in ports and gateway not in _ON_LINK for port, gateway in hops)

    @cached_property
    def routed_ports(self) -> set[str]:
        return {port for row in self.table(Db.APPL, "ROUTE_TABLE").values() for port, _ in _next_hops(row)}

    @cached_property
    def stale_neighbours(self) -> set[str]:
        """The ports that have a neighbour outside all their subnets."""
        neighbours = (key.partition(":") for key in self.table(Db.APPL, "NEIGH_TABLE"))
        return {port for port, _, address in neighbours if self._is_stale(port, address)}

    @cached_property
    def _static(self) -> set[str]:
        return {key.rpartition("|")[2] for key in self._config["STATIC_ROUTE"]}

    @cached_property
    def _subnets(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for port, _, address in (key.partition("|") for key in self._config["INTERFACE"] if "|" in key):
            found.setdefault(port, []).extend(filter(is_prefix, [address]))
        return found

    def _is_stale(self, port: str, address: str) -> bool:
        if not (_is_port(port) and is_prefix(address)) or address.startswith(("fe80:", "169.254.")):
            return False  # the key of a route in a VRF is no prefix
        return not any(overlap(address, subnet) for subnet in self._subnets.get(port, []))


def _is_port(name: str) -> bool:
    return slot_of(name) is not None


def _next_hops(route: Row) -> Iterator[tuple[str, str]]:
    return zip(route.get("ifname", "").split(","), route.get("nexthop", "").split(","), strict=False)
