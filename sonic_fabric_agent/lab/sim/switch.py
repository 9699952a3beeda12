"""A simulated switch: the real Runtime over a disk, databases and a BGP service in memory."""

from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import cache
from math import inf
from random import Random
from typing import TYPE_CHECKING

from ...cabling.model import Node
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.model.errors import BadInput, Refused
from ...core.model.levels import FIRST_RELEASE
from ...core.model.messages import PeerMessage
from ...core.model.prefixes import host, is_prefix, overlap
from ...runtime.platform import Platform
from ...runtime.runtime import Runtime
from ...sonic.db.interface import DatabaseDown, Db, Row, Tables, Write
from ...sonic.frrcfgd.render import DRAIN
from ...sonic.jobs import T
from ...sonic.observe import TABLES
from ..factory import factory_config
from .bgp import ROUTE_MAP_DELAY, SimBgp, is_plain
from .database import MemoryDatabase
from .disk import MemoryDisk, PowerCut
from .installer import SimInstaller
from .probes import SimProbes
from .releases import OWN, SimRelease
from .swss import SimSwss

if TYPE_CHECKING:
    from .world import World

_CABLING_TABLES = ("PORT", "INTERFACE", "BGP_NEIGHBOR", "DEVICE_METADATA")


class SimSwitch:
    def __init__(self, world: "World", node: Node) -> None:
        self.world = world
        self.node = node
        self.name = node.name
        self.disk = MemoryDisk()
        self.saved: Tables = factory_config(node)
        self.database = MemoryDatabase(self._changed, self._written)
        self.bgp = SimBgp(self)
        self.swss = SimSwss(self)
        self.probes = SimProbes(self)
        self.installer = SimInstaller(self)
        self.powered = False
        self.release: SimRelease | None = OWN
        self.runtime: Runtime | None = None
        self.keys: Sequence[bytes] = ()
        self.accept: Set[str] = frozenset()
        self.dial: Mapping[str, str | None] = {}
        self.established: dict[str, list[str]] = {}  # port -> the peers reported in STATE_DB
        self.plain_asns: dict[str, str | None] = {}  # of the rows that bgpcfgd has made sessions of
        self._was_shifted = False
        self.shift_changed = -inf
        self._peers: dict[str, dict[str, Row]] | None = None
        self._wake_at = inf

    @property
    def is_returning(self) -> bool:
        """It is undrained, but FRR has yet to announce its routes."""
        return not self.is_shifted and self.world.clock.now < self.shift_changed + ROUTE_MAP_DELAY

    @property
    def is_shifted(self) -> bool:
        config = self.database.config
        return config["BGP_DEVICE_GLOBAL"].get("STATE", {}).get("tsa_enabled") == "true" or DRAIN[1] in config[DRAIN[0]]

    @property
    def runs_first_release(self) -> bool:
        return self.release is not None and self.release.version == FIRST_RELEASE

    def power_on(self) -> None:
        if self.powered:
            return
        self.powered, self.established = True, {}
        self.database = MemoryDatabase(self._changed, self._written)
        self.database.load(self.saved)
        self.database.put(Db.APPL, "LLDP_LOC_CHASSIS", "", {"lldp_loc_chassis_id": self.node.mac})
        self.swss.start()
        self.bgp.restart()
        self.start_agent()

    def power_off(self) -> None:
        self.stop_agent()
        self.powered = False
        self.bgp.stop()
        self.world.lose_carrier(self)

    def reboot(self) -> None:
        self.power_off()
        self.power_on()

    def wipe_state(self) -> None:
        self.disk.files = {name: data for name, data in self.disk.files.items() if name in (KEY_FILE, SETTINGS_FILE)}
        self.reboot()

    def save_config(self) -> None:
        self.saved = {table: dict(rows) for table, rows in self.database.config.items()}

    def reload_config(self) -> None:
        """`config reload`: CONFIG_DB is empty for a moment, and BGP starts again from the saved file."""
        database = self.database
        database.flush()
        self._peers = None
        self.bgp.stop()

        def load() -> None:
            if self.powered and self.database is database:
                database.load(self.saved)
                self.swss.start()
                self.bgp.restart()

        self.world.clock.after(0.5, load)

    def peers_on(self, port: str) -> dict[str, Row]:
        """The sessions of this port that are not shut, each with its local_addr and the peer's asn."""
        if self._peers is None:
            config, lost = self.database.config, self.swss.lost
            keys = (key for key in config["INTERFACE"] if ("INTERFACE", key) not in lost)
            ports = {key.partition("|")[2].partition("/")[0]: key.partition("|")[0] for key in keys}
            self._peers = {}
            for address, row in () if self.bgp.frrcfgd else config["BGP_NEIGHBOR"].items():
                if (
                    (on := ports.get(row.get("local_addr", "none"))) in config["INTERFACE"]
                    and "asn" in row
                    and is_plain(address, row)
                    and ("BGP_NEIGHBOR", address) not in self.swss.lost
                    and row.get("admin_status") != "down"
                ):
                    self._peers.setdefault(str(on), {})[address] = row
            self._add_frr_peers(self._peers, [key for key in config["INTERFACE"] if ("INTERFACE", key) not in lost])
        return self._peers.get(port, {})

    def _add_frr_peers(self, peers: dict[str, dict[str, Row]], interfaces: list[str]) -> None:
        for peer, neighbour in self.bgp.frr.neighbours.items():
            for port, _, address in (key.partition("|") for key in interfaces if neighbour.families):
                is_here = (port, address) == (peer, "") or (
                    is_prefix(peer) and is_prefix(address) and overlap(peer, address)
                )
                if is_here and port in interfaces and not neighbour.is_shut:
                    peers.setdefault(port, {})[peer] = {"local_addr": host(address), "asn": neighbour.asn}

    def sessions_changed(self) -> None:
        self._peers = None
        self.world.touch(self)

    def start_agent(self) -> None:
        if self.powered and self.runtime is None and self.release:
            rng, clock = Random(self.world.rng.getrandbits(64)), self.time_of_day
            platform = Platform(
                self.disk,
                self.database,
                self,
                self.bgp,
                self.swss,
                self.probes,
                _at_once,
                clock,
                rng,
                self.release,
                lambda: self.saved,
                lambda: self.swss.run,
                lambda: self.installer,
                "sim",
            )
            try:
                self.runtime = self.release.start(platform)
            except PowerCut:
                self.power_off()
            self.wake()

    def install(self, release: SimRelease) -> None:
        """As a package upgrade does, in either direction."""
        self.stop_agent()
        self.release = release
        self.start_agent()

    def stop_agent(self) -> None:
        self.runtime = None
        self.set_keys(())

    def set_keys(self, keys: Sequence[bytes]) -> None:
        if keys != self.keys:
            withdrawn, self.keys = not set(self.keys) <= set(keys), keys
            self.world.streams.review(self, close_all=withdrawn)

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None:
        if (accept, dial) != (self.accept, self.dial):
            self.accept, self.dial = accept, dial
            self.world.streams.review(self)

    def send(self, session: int, message: PeerMessage | bytes) -> None:
        self.world.streams.send(session, message)

    def drop(self, session: int) -> None:
        self.world.streams.close(session)

    def wake(self, moment: float = -inf) -> None:
        moment = max(moment, self.world.clock.now)
        if moment < self._wake_at:
            self._wake_at = moment
            self.world.clock.at(moment, self._step)

    def _step(self) -> None:
        now = self.world.clock.now
        if now < self._wake_at:
            return
        self._wake_at = inf
        if self.runtime:
            try:
                self.wake(max(self.runtime.step(now), now + 0.0005))
            except PowerCut:
                self.power_off()
            self.world.after_step(self)

    def lose(self, table: str, key: str) -> None:
        """The kernel or FRR loses what a row stands for, and CONFIG_DB keeps the row."""
        self.swss.lost.add((table, key))
        self.bgp.lose(key)
        self.sessions_changed()

    def _written(self, write: Write) -> None:
        """intfmgrd applies an address at any write. bgpcfgd forgets a row only when it is deleted."""
        if (write.table, write.key) in self.swss.lost and (write.fields is None or "INTERFACE" in write.table):
            self.swss.lost.remove((write.table, write.key))
            self.sessions_changed()

    def _changed(self, db: Db, table: str) -> None:
        if self.runtime and table in TABLES.get(db, ()):
            self.runtime.cache.changed(db, table)
            self.wake()
        if db == Db.CONFIG and table in ("INTERFACE", "PORT"):
            self.swss.follow_soon()
        if table in ("BGP_DEVICE_GLOBAL", DRAIN[0]) and self.is_shifted != self._was_shifted:
            self.shift_changed, self._was_shifted = self.world.clock.now, self.is_shifted
        if db == Db.CONFIG:
            self.bgp.changed(table)
        if db == Db.CONFIG and table in _CABLING_TABLES:
            self.sessions_changed()

    def time_of_day(self) -> str:
        return _time_of_day(int(self.world.clock.now))


@cache
def _time_of_day(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _at_once(work: Callable[[], T]) -> "Future[T]":
    future: Future[T] = Future()
    try:
        future.set_result(work())
    except (OSError, DatabaseDown, BadInput, Refused) as error:
        future.set_exception(error)
    return future
