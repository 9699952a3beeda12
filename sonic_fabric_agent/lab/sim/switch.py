"""A simulated switch: the real Runtime over a disk, databases and a BGP service in memory."""

import json
from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Future
from datetime import UTC, datetime
from math import inf
from random import Random
from typing import TYPE_CHECKING

from ...cabling.model import End, Node
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.model.messages import PeerMessage
from ...runtime.platform import Platform
from ...runtime.runtime import Runtime
from ...sonic.db.interface import Db, Row, Tables
from ...sonic.observe import TABLES
from ..factory import factory_config
from .database import MemoryDatabase
from .disk import MemoryDisk, PowerCut
from .releases import OWN, SimRelease

if TYPE_CHECKING:
    from .world import World

BGP_START = 1.0
ROUTE_MAP_DELAY = 5.0
_CABLING_TABLES = ("PORT", "INTERFACE", "BGP_NEIGHBOR", "DEVICE_METADATA")


class SimBgp:
    """Like SONiC's, it takes its ASN and loopbacks from CONFIG_DB only when it starts."""

    def __init__(self, switch: "SimSwitch") -> None:
        self.asn: str | None = None
        self.starts = 0
        self._config: str | None = None
        self._switch = switch

    def running_config(self) -> str:
        if self._config is None:
            raise OSError("bgpd is not up")
        return self._config

    def summary(self) -> str:
        """A switch announces one prefix while it is drained, and more otherwise."""
        switch, world = self._switch, self._switch.world
        peers: dict[str, object] = {}
        self.running_config()
        for port in world.cabled_ports(switch.name):
            far = world.switches.get(world.far_ends(End(switch.name, port))[0].node)
            counts = {"pfxSnt": self._announced(), "pfxRcd": far.bgp._announced() if far else 9}
            peers |= {peer: {"state": "Established", **counts} for peer in world.sessions(End(switch.name, port))}
        return json.dumps({"ipv4Unicast": {"peers": peers}})

    def _announced(self) -> int:
        switch = self._switch
        return 1 if switch.is_shifted and switch.world.clock.now >= switch.shift_changed + ROUTE_MAP_DELAY else 9

    def stop(self) -> None:
        self.asn, self._config = None, None
        self.starts += 1
        self._switch.world.touch(self._switch)

    def restart(self) -> None:
        self.stop()
        config, start = self._switch.database.config, self.starts
        asn = config["DEVICE_METADATA"].get("localhost", {}).get("bgp_asn")
        networks = [key.partition("|")[2] for key in config["LOOPBACK_INTERFACE"] if key.startswith("Loopback0|")]

        def started() -> None:
            if self.starts == start:
                self.asn = asn
                self._config = "".join(
                    [f"!\nrouter bgp {asn}\n" if asn else "", *(f" network {n}\n" for n in networks)]
                )
                self._switch.world.touch(self._switch)

        self._switch.world.clock.after(BGP_START, started)


class SimSwitch:
    def __init__(self, world: "World", node: Node) -> None:
        self.world = world
        self.node = node
        self.name = node.name
        self.disk = MemoryDisk()
        self.saved: Tables = factory_config(node)
        self.database = MemoryDatabase(self._changed)
        self.bgp = SimBgp(self)
        self.powered = False
        self.release: SimRelease | None = OWN
        self.runtime: Runtime | None = None
        self.keys: Sequence[bytes] = ()
        self.accept: Set[str] = frozenset()
        self.dial: Mapping[str, str | None] = {}
        self.established: dict[str, list[str]] = {}  # port -> the peers reported in STATE_DB
        self.steps = 0
        self.shift_changed = -inf
        self._peers: dict[str, dict[str, Row]] | None = None
        self._wake_at = inf

    @property
    def is_shifted(self) -> bool:
        return self.database.config["BGP_DEVICE_GLOBAL"].get("STATE", {}).get("tsa_enabled") == "true"

    def power_on(self) -> None:
        if self.powered:
            return
        self.powered, self.established = True, {}
        self.database = MemoryDatabase(self._changed)
        self.database.load(self.saved)
        self.database.put(Db.APPL, "LLDP_LOC_CHASSIS", "", {"lldp_loc_chassis_id": self.node.mac})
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
                self.bgp.restart()

        self.world.clock.after(0.5, load)

    def peers_on(self, port: str) -> dict[str, Row]:
        """The BGP_NEIGHBOR rows that are up and have their local address on this port."""
        if self._peers is None:
            config = self.database.config
            ports = {key.partition("|")[2].partition("/")[0]: key.partition("|")[0] for key in config["INTERFACE"]}
            self._peers = {}
            for address, row in config["BGP_NEIGHBOR"].items():
                if (
                    (on := ports.get(row.get("local_addr", "none"))) in config["INTERFACE"]
                    and "asn" in row
                    and row.get("admin_status") != "down"
                ):
                    self._peers.setdefault(str(on), {})[address] = row
        return self._peers.get(port, {})

    def start_agent(self) -> None:
        if self.powered and self.runtime is None and self.release:
            rng, clock = Random(self.world.rng.getrandbits(64)), self.time_of_day
            platform = Platform(
                self.disk, self.database, self, self.bgp, _at_once, clock, rng, self.release, lambda: self.saved, "sim"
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
            self.steps += 1
            try:
                self.wake(max(self.runtime.step(now), now + 0.0005))
            except PowerCut:
                self.power_off()
            self.world.after_step(self)

    def _changed(self, db: Db, table: str) -> None:
        if self.runtime and table in TABLES[db]:
            self.runtime.cache.changed(db, table)
            self.wake()
        if table == "BGP_DEVICE_GLOBAL":
            self.shift_changed = self.world.clock.now
        if db == Db.CONFIG and table in _CABLING_TABLES:
            self._peers = None
            self.world.touch(self)

    def time_of_day(self) -> str:
        return datetime.fromtimestamp(self.world.clock.now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _at_once(work: Callable[[], str | None]) -> "Future[str | None]":
    future: Future[str | None] = Future()
    try:
        future.set_result(work())
    except OSError as error:
        future.set_exception(error)
    return future
