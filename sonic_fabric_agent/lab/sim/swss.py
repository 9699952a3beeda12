"""A simulated switch's kernel, and the daemons of swss that lie between CONFIG_DB and the ASIC."""

from functools import lru_cache
from typing import TYPE_CHECKING

from ...core.model.prefixes import is_prefix, network_of
from ...sonic.db.interface import Db, Table
from ...sonic.kernel import Addresses, KernelRoute
from ..factory import SUPPORTED
from ..node.asic_db import Objects
from .routes import routes_to

if TYPE_CHECKING:
    from .switch import SimSwitch

LAG = 0.25


class SimSwss:
    """It follows CONFIG_DB after a while. Routes reach APPL_DB only while BGP runs, and no start of BGP removes one."""

    def __init__(self, switch: "SimSwitch") -> None:
        self.chain: list[str] = []  # of ip6tables
        self.chain_v4: list[str] = []
        self.lost: set[tuple[str, str]] = set()  # rows that the kernel or FRR has lost
        self.run = ""  # as systemd tells one start from the next
        self.refused: set[str] = set()  # values of ports that its chip does not take
        self._starts = 0
        self._switch = switch
        self._applied: set[str] = set()  # keys of INTERFACE
        self._is_due = False
        self._ports: Table = {}

    def start(self) -> None:
        database = self._switch.database
        self.chain, self.chain_v4, self.lost, self._applied = [], [], set(), set()
        database.tables[Db.APPL]["ROUTE_TABLE"].clear()
        database.tables[Db.STATE]["INTERFACE_TABLE"].clear()
        self._starts, self._ports = self._starts + 1, {}
        self.run = str(self._starts)
        for port in database.config["PORT"]:
            database.put(Db.STATE, "PORT_TABLE", port, SUPPORTED)
        database.put(Db.APPL, "SWITCH_TABLE", "switch", {"ecmp_hash_seed": "10"})
        self.follow_soon()

    def follow_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._switch.world.clock.after(LAG, self._follow)

    def announce_routes(self) -> None:
        for key in self._applied:
            port, _, address = key.partition("|")
            route = {"ifname": port, "nexthop": "::" if ":" in address else "0.0.0.0"}
            self._switch.database.put(Db.APPL, "ROUTE_TABLE", _network(address), route)

    def unwithdrawn(self) -> list[str]:
        """The addresses that CONFIG_DB no longer has, and whose routes a restart of BGP would strand."""
        database = self._switch.database
        gone = self._applied - database.config["INTERFACE"].keys()
        return sorted(key for key in gone if _network(key.partition("|")[2]) in database.tables[Db.APPL]["ROUTE_TABLE"])

    def _follow(self) -> None:
        database, bgp_runs, self._is_due = self._switch.database, self._switch.bgp.is_running, False
        wanted = {key for key in database.config["INTERFACE"] if "|" in key and is_prefix(key.partition("|")[2])}
        for key in self._applied ^ wanted:
            database.put(Db.STATE, "INTERFACE_TABLE", key, {"state": "ok"} if key in wanted else None)
            if bgp_runs and key not in wanted:
                database.put(Db.APPL, "ROUTE_TABLE", _network(key.partition("|")[2]), None)
        self._applied = wanted
        self._program_ports()
        if bgp_runs:
            self.announce_routes()

    def _program_ports(self) -> None:
        database = self._switch.database
        if database.config["PORT"] != self._ports:
            self._ports = dict(database.config["PORT"])
            taken = {
                port: {field: value for field, value in row.items() if value not in self.refused}
                for port, row in self._ports.items()
            }
            for name, row in Objects("0", taken).rows.items():
                _, kind, key = name.split(":", 2)
                database.put(Db.ASIC, f"ASIC_STATE:{kind}", key, row)

    # As the agent's Kernel

    def addresses(self) -> Addresses:
        config = self._switch.database.config
        rows = {(table, key) for table in ("INTERFACE", "LOOPBACK_INTERFACE") for key in config[table]} - self.lost
        return frozenset((key.partition("|")[0], key.partition("|")[2]) for _, key in rows if "|" in key)

    def routes_to(self, address: str) -> list[KernelRoute]:
        return routes_to(self._switch, address)

    def flush_neighbours(self, port: str) -> None:
        neighbours = self._switch.database.tables[Db.APPL]["NEIGH_TABLE"]
        for key in [key for key in neighbours if key.startswith(f"{port}:")]:
            del neighbours[key]

    def add_neighbour(self, port: str, address: str, mac: str) -> None:
        self._switch.database.put(Db.APPL, "NEIGH_TABLE", f"{port}:{address}", {"neigh": mac})

    def solicit_routers(self, port: str) -> None:
        """Simulated sessions wait for no advertisement."""

    def ip6tables(self, *arguments: str) -> str:
        return _edit(self.chain, *arguments)

    def iptables(self, *arguments: str) -> str:
        return _edit(self.chain_v4, *arguments)


def _edit(chain: list[str], *arguments: str) -> str:
    rule = " ".join(("-A", *arguments[1:]))
    if arguments[0] == "-I":
        chain.insert(0, rule)
    elif arguments[0] == "-D":
        chain.remove(rule)
    return "\n".join(["-P INPUT ACCEPT", *chain])


@lru_cache(maxsize=65536)
def _network(address: str) -> str:
    return str(network_of(address).cidr)
