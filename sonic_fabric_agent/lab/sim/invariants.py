"""The promises as checks on a simulated fabric. They judge by disks, rows and cables."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import combinations, takewhile
from math import inf

from ...cabling.model import End
from ...consensus import journal
from ...core.model.addressing import ASN_BASE
from ...core.model.ledger import Ledger
from ...core.model.prefixes import overlap
from ...core.model.reasons import ReasonCode
from ...core.model.records import Lease, PortState, SwitchState
from ...core.model.types import TCP_PORT
from ...runtime.ledger_file import LEDGER_FILE
from ...runtime.state_file import STATE_FILE, State, StateFile
from ...sonic.db.interface import Db, Write
from ...sonic.presets import sample_rows
from ...sonic.rows import RowId
from ...wire import framing
from ...wire.convert import Protobuf
from .disk import MemoryDisk
from .switch import SimSwitch
from .world import World

_CODES = {why.code for why in ReasonCode}
_FOUND_BY_PROBES = ReasonCode.LINK_LOSSY.code, ReasonCode.LARGE_FRAMES_DROPPED.code
_FORMAT_1 = b"sonic-fabric-agent state 1\n"


class Broken(AssertionError):
    def __init__(self, promise: int, what: str) -> None:
        super().__init__(f"promise {promise}: {what}")
        self.promise = promise


@dataclass
class Invariants:
    """Checks the switch that has just taken a step. The fields say what operators did, since they may change things."""

    world: World
    tier: Callable[[str], int] | None = None  # of each switch, unless every link is known to be the right way up
    outsiders: set[str] = field(default_factory=set)  # switches without the key
    operator_rows: dict[str, set[RowId]] = field(default_factory=dict)
    recabled: set[End] = field(default_factory=set)  # ends that have had another cable
    wiped: set[str] = field(default_factory=set)  # switches that have lost their state
    announced: set[str] = field(default_factory=set)  # switches whose links a command under way may take away
    announced_ends: set[End] = field(default_factory=set)  # the same, for a command that concerns one cable
    may_renumber: bool = False  # an operator has recovered or merged while leases were unknown

    def __post_init__(self) -> None:
        self.stored: dict[str, State | None] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        self._ledgers: dict[tuple[str, int], object] = {}  # by Raft group and length
        self._granted: dict[str, dict[str, Lease]] = {}  # Raft group -> every lease that anybody ever stored from it
        self._writes_seen = {
            name: (s.database, len(s.database.agent_writes)) for name, s in self.world.switches.items()
        }
        self.highest_level = 1  # of any ledger that was ever stored
        self._ran: dict[str, int] = {}  # by chassis id: the highest level that the switch has ever supported
        self._shared: dict[str, set[RowId]] = {}
        self._records: dict[str, object] = {}
        self._working: dict[End, tuple[End, set[RowId]]] = {}  # with the far end
        self.world.after_step = self.check

    def check(self, switch: SimSwitch) -> None:
        if switch.release:
            self._ran[switch.node.mac] = max(self._ran.get(switch.node.mac, 1), switch.release.level)
        stranded, switch.bgp.stranded = switch.bgp.stranded, []
        if stranded and not switch.runs_first_release:
            raise Broken(9, f"{switch.name} restarted BGP before the route of {stranded[0]} was withdrawn")
        files = {name: data for name in (STATE_FILE, LEDGER_FILE) if (data := switch.disk.read(name)) is not None}
        if files != self._files.get(switch.name, {}):
            self._files[switch.name] = files
            before, self.stored[switch.name] = self.stored.get(switch.name), StateFile(MemoryDisk(files)).load()
            self._check_stored(switch, before, self.stored[switch.name])
        database, seen = self._writes_seen.get(switch.name, (None, 0))
        writes = switch.database.agent_writes[seen if database is switch.database else 0 :]
        if writes:
            self._writes_seen[switch.name] = switch.database, len(switch.database.agent_writes)
            self._check_writes(switch, writes)
        agent = switch.runtime.agent if switch.runtime else None
        if agent and agent.record is not self._records.get(switch.name):
            record = self._records[switch.name] = agent.record
            reasons = [record.reason] if record.state is not SwitchState.READY and agent.view.cycle else []
            reasons += [port.reason for port in record.ports if port.state in (PortState.WAITING, PortState.HELD)]
            if any(reason is None or reason.code not in _CODES for reason in reasons):
                raise Broken(7, f"{switch.name} or a port of it is not ready and does not say why")
            for end in (End(switch.name, port.name) for port in record.ports if port.says(*_FOUND_BY_PROBES)):
                if end not in self.world.ever_impaired:
                    raise Broken(7, f"{end} is called bad, though its cable is sound")

    def note_commands_done(self) -> None:
        """What they announced has happened, and excuses nothing from now on."""
        self.announced, self.announced_ends = set(), set()
        self._working.clear()
        self._granted.clear()
        self.note_working_links()

    def note_working_links(self) -> None:
        """From now on, the rows of the links that carry BGP must stay."""
        for cable in self.world.cables():
            for end, far in (cable, cable[::-1]):
                if end.node in self.world.switches and (peers := self.world.sessions(end)):
                    rows = self.world.switches[end.node].database.config["INTERFACE"]
                    addresses = {("INTERFACE", key) for key in rows if key.startswith(f"{end.port}|")}
                    keys = [f"default|{peer}" for peer in peers] if self.world.switches[end.node].bgp.frrcfgd else peers
                    if self._points_down(end, far):
                        self._working[end] = far, addresses | {("BGP_NEIGHBOR", key) for key in keys}

    def _points_down(self, end: End, far: End) -> bool:
        """While cables are missing, a link may be laid upside down or within a tier. Only such a one may turn round."""
        if (tier := self.tier) is None or far.node not in self.world.switches:
            return True
        upper, lower = sorted((end, far), key=lambda each: tier(each.node))
        rows = self.world.switches[upper.node].peers_on(upper.port)
        numbers_it = any(int(ip_address(row["local_addr"])) % 4 == 1 for row in rows.values())
        return numbers_it and tier(lower.node) - tier(upper.node) == 1

    def check_restored(self, switch: SimSwitch) -> None:
        state, config = self.stored.get(switch.name), switch.database.config
        if state is None or state.local_state.lease is None:
            return
        wanted = [("LOOPBACK_INTERFACE", f"Loopback0|{state.local_state.lease.loopback_v4}/32")]
        # A recabled port keeps its old addresses until BGP is back to withdraw their routes. That takes 15 s to see.
        bgp_is_back = switch.bgp.is_running and self.world.clock.now > switch.bgp.started_at + 16
        addressed = {key.partition("|")[0] for key in config["INTERFACE"] if "|" in key}
        links = (link for link in state.local_state.links if bgp_is_back or link.port not in addressed)
        wanted += [("INTERFACE", f"{link.port}|{address}") for link in links for address in link.addresses]
        if missing := [key for table, key in wanted if key not in config[table]]:
            raise Broken(3, f"{switch.name} has not restored {missing[0]}")

    def _check_stored(self, switch: SimSwitch, before: State | None, state: State | None) -> None:
        if state is None:
            return
        local_state = state.local_state
        if switch.name in self.outsiders and (local_state.lease or local_state.entries):
            raise Broken(5, f"{switch.name} has no fabric key, and was told of leases")
        had = before.local_state if before else None
        if (
            had
            and had.lease
            and had.lease != local_state.lease
            and not (self.may_renumber or switch.name in self.announced)
        ):
            raise Broken(2, f"{switch.name} went from {had.lease} to {local_state.lease}")
        if local_state.entries and not (had and had.entries == local_state.entries):
            self._check_ledger(switch, Ledger(local_state.entries, Protobuf))

    def _check_ledger(self, switch: SimSwitch, ledger: Ledger) -> None:
        position = ledger.position
        content = position.hash, position.level, set(ledger.objects())
        if self._ledgers.setdefault((position.group, position.length), content) != content:
            raise Broken(1, f"{switch.name} holds another ledger than the others had at length {position.length}")
        self.highest_level = max(self.highest_level, ledger.level)
        if behind := [lease.name for id_, lease in ledger.leases.items() if self._ran.get(id_, inf) < ledger.level]:
            raise Broken(11, f"the fabric is at level {ledger.level}, which {behind[0]} has never supported")
        granted = self._granted.setdefault(position.group, {})
        if self.announced:  # a command may move a lease, so only those that are held at one time must be apart
            granted.clear()
        for lease in ledger.leases.values():
            if granted.setdefault(lease.chassis_id, lease) != lease:
                raise Broken(1, f"{lease.name} was granted both {granted[lease.chassis_id]} and {lease}")
        for one, other in combinations(granted.values(), 2):
            if _clash(one, other):
                raise Broken(1, f"{one} overlaps {other}")
        if ledger.level == 1 and not self._files[switch.name][STATE_FILE].startswith(_FORMAT_1):
            raise Broken(11, f"{switch.name} has stored a state that release 0.1 cannot read, at level 1")

    def _check_writes(self, switch: SimSwitch, writes: list[Write]) -> None:
        state = self.stored.get(switch.name)
        owned = {(row.table, row.key) for row in state.ownership.rows} if state else set()
        former = {(row.table, row.key) for row in state.ownership.former} if state else set()
        # A row that SONiC shares with the agent is written once more when it is given back.
        shared = self._shared.setdefault(switch.name, set())
        shared |= {row for row in owned if row[0] in ("DEVICE_METADATA", "BGP_DEVICE_GLOBAL")}
        config = switch.database.config
        for write in writes:
            row = write.table, write.key
            if row in self.operator_rows.get(switch.name, ()):
                raise Broken(4, f"{switch.name} changed the operator's row {'|'.join(row)}")
            if write.fields is not None and write.table != "PORT" and row not in owned | shared | former:
                raise Broken(3, f"{switch.name} wrote {'|'.join(row)} before storing it")
            # Under frrcfgd, a row that is applied again is gone for a moment, and stays on the list meanwhile.
            is_renewed = write.key.startswith("default|") and row in owned
            if write.fields is None and write.key not in config[write.table] and not is_renewed:
                self._check_removal(switch, row)

    def _check_removal(self, switch: SimSwitch, row: RowId) -> None:
        for end, (far, rows) in list(self._working.items()):
            if end.node == switch.name and row in rows:
                touched = {end.node, far.node} & (self.wiped | self.announced)
                if not (touched or self.may_renumber or end in self.recabled | self.announced_ends):
                    raise Broken(2, f"{end} lost {'|'.join(row)}, though no operator or new cable touched it")
                del self._working[end]


def has_only_format_1(switch: SimSwitch) -> bool:
    """Whether release 0.1 would start from this disk."""
    first = {STATE_FILE: _FORMAT_1, journal.FILE: framing.header(journal.MAGIC, 1)}
    return all((switch.disk.read(name) or header).startswith(header) for name, header in first.items())


def check_loopbacks_unique(world: World, written_off: Collection[str] = ()) -> None:
    """At every moment, so that an address which is handed out while it is still in use shows."""
    holders: dict[str, str] = {}
    for name, switch in world.switches.items():
        if name in written_off or not (switch.runtime and switch.runtime.agent and switch.bgp.asn):
            continue
        samples = sample_rows(switch.database.config)
        for key in switch.database.config["LOOPBACK_INTERFACE"]:
            if "|" in key and ("LOOPBACK_INTERFACE", key) not in samples and holders.setdefault(key, name) != name:
                raise Broken(1, f"{key} is on both {name} and {holders[key]}")


def check_addresses_unique(world: World) -> None:
    """For a fabric that has settled: no two interfaces anywhere hold one address."""
    holders: dict[str, str] = {}
    for switch in (switch for switch in world.switches.values() if switch.powered):
        config = switch.database.read(Db.CONFIG, ["PORT", "INTERFACE", "LOOPBACK_INTERFACE", "BGP_NEIGHBOR"])
        samples = sample_rows(config)
        for table in ("INTERFACE", "LOOPBACK_INTERFACE"):
            for key in config[table]:
                if "|" in key and (table, key) not in samples:
                    here = f"{switch.name}:{key}"
                    if holders.setdefault(key.partition("|")[2], here) != here:
                        raise Broken(1, f"{here} is also at {holders[key.partition('|')[2]]}")


def check_beyond_rows(world: World, members: Collection[str]) -> None:
    """For a fabric that has settled: the hash seeds, the blackholes and the firewall."""
    seeds = {name: world.switches[name].database.tables[Db.APPL]["SWITCH_TABLE"]["switch"] for name in members}
    layers = {name: agent.record.layer for name, agent in world.agents().items()}
    for a, b in ((a.node, b.node) for a, b in world.cables() if {a.node, b.node} <= {*members}):
        if layers[a] != layers[b] and seeds[a] == seeds[b]:
            raise Broken(9, f"{a} and {b} are in different layers, and hash alike")
    for switch in (world.switches[name] for name in members):
        config = switch.database.config
        blocks = [key.rpartition("|")[2] for key, row in config["STATIC_ROUTE"].items() if "nexthop" in row]
        expected = 1 + (1 if switch.bgp.frrcfgd else 2) * any(
            key.endswith("/128") for key in config["LOOPBACK_INTERFACE"]
        )
        if sum(bool(switch.bgp.frrcfgd) or not prefix.endswith("/64") for prefix in blocks) != expected:
            raise Broken(9, f"{switch.name} drops {blocks}, which are not just its own blocks")
        before_a_drop = takewhile(lambda rule: "DROP" not in rule, switch.swss.chain)
        if switch.swss.chain and not any(str(TCP_PORT) in rule for rule in before_a_drop):
            raise Broken(3, f"the firewall of {switch.name} is not open to its neighbours")


def _clash(one: Lease, other: Lease) -> bool:
    prefixes = [[p for p in (lease.loopback_v4, lease.subnet_v4, lease.subnet_v6) if p] for lease in (one, other)]
    return one.asn == other.asn != ASN_BASE or any(overlap(a, b) for a in prefixes[0] for b in prefixes[1])
