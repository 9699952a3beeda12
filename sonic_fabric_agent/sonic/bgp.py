"""What the BGP managers have in common. One is the daemon of SONiC's that turns CONFIG_DB into FRR's configuration."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import ClassVar

from ..core.model.intent import DesiredState, Router
from ..core.model.types import Manager
from .conflicts import FOR_IDENTITY, FOR_SWITCH, fix_for
from .db.interface import Row, Tables, Write
from .effects import Effects, Wait
from .presets import SAMPLE_ASN
from .rows import METADATA, Conflict, DesiredRows, RowId, RowProducer

WITHDRAWAL_LIMIT, RESET_LIMIT = 30.0, 10.0
FLAG = "frr_mgmt_framework_config"  # in DEVICE_METADATA. It is true for frrcfgd
TRAFFIC_SHIFT: RowId = ("BGP_DEVICE_GLOBAL", "STATE")

_LETTING_GO = {
    METADATA: Write(*METADATA, {}, unset=("bgp_asn",)),
    TRAFFIC_SHIFT: Write(*TRAFFIC_SHIFT, {"tsa_enabled": "false"}),
}
_IN_FRR = "BGP_NEIGHBOR", "STATIC_ROUTE"


def manager_named_in(config: Tables) -> Manager:
    flag = config[METADATA[0]].get(METADATA[1], {}).get(FLAG)
    return Manager.FRRCFGD if flag == "true" else Manager.BGPCFGD


def withdrawal(effects: Effects, rows: Set[RowId] = frozenset()) -> Iterator[Wait]:
    """fpmsyncd removes nothing at a cold start, so a route that it has yet to withdraw would stay in the ASIC."""
    if effects.stale_addresses() or effects.stale_routes or effects.stale_blackholes():
        yield Wait("the old routes have left APPL_DB", rows, WITHDRAWAL_LIMIT)


def session_reset(effects: Effects, fabric_ports: Set[str]) -> Iterator[Wait]:
    """Neighbours end their sessions at a new ASN. A route that the new one rules out would otherwise stay for good."""
    if effects.has_learnt_routes(fabric_ports):
        yield Wait("the neighbours' routes have left APPL_DB", frozenset(), RESET_LIMIT, is_grace=True)


class BgpManager(RowProducer):
    """All that the agent knows of one manager's tables and habits."""

    name: ClassVar[Manager]
    state_tables: ClassVar[tuple[str, ...]]  # those of STATE_DB that tell of sessions. With none, FRR is asked
    reads_asn_at_start: ClassVar[bool]  # and at no other time
    # The tables of both managers, so that each removes the other's rows. A row comes after those that it names.
    ranks: ClassVar = {
        **dict.fromkeys(("DEVICE_METADATA", "BGP_DEVICE_GLOBAL"), 0),
        **dict.fromkeys(("BGP_GLOBALS", "PREFIX_SET", "AS_PATH_SET", "COMMUNITY_SET", "ROUTE_MAP_SET"), 1),
        "PREFIX": 2,
        **dict.fromkeys(("ROUTE_MAP", "BGP_GLOBALS_AF_NETWORK", "STATIC_ROUTE"), 3),
        "BGP_NEIGHBOR": 4,
        "BGP_NEIGHBOR_AF": 5,
    }
    reads = ("BGP_PEER_RANGE",)

    def established(self, tables: Tables) -> frozenset[str]:
        """The peers whose sessions are up, as far as `state_tables` tell."""
        return frozenset()

    @abstractmethod
    def is_drained(self, config: Tables) -> bool: ...

    @abstractmethod
    def runs_with(self, router: Router, running_config: str) -> bool:
        """Whether FRR has all of the router that only a restart could give it."""

    def beyond_rows(self, router: Router, is_filtering: bool, running_config: str) -> Iterable[str]:
        """The commands of vtysh that mend what no row can."""
        return ()

    def claims(self, desired: DesiredState, config: Tables) -> dict[RowId, None]:
        claimed = {METADATA: desired.take_over and desired.router, TRAFFIC_SHIFT: desired.end_drain}
        return dict.fromkeys(row for row, ours in claimed.items() if ours)

    def conflicts(self, wanted: DesiredRows, config: Tables, theirs: list[RowId]) -> Iterator[Conflict]:
        for table, key in theirs:
            if table in _IN_FRR:
                for spelling in {key.lower(), key.lower().removeprefix("default|"), f"default|{key}", key}:
                    if ours := wanted.get((table, spelling)):
                        yield Conflict(ours.port, (table, key), fix_for(ours.port))
        if METADATA not in wanted:
            return
        # The ASN is the whole switch's, so it changes only if nothing of an operator's depends on it.
        metadata, asn = config[METADATA[0]].get(METADATA[1], {}), wanted[METADATA].fields["bgp_asn"]
        if METADATA in theirs and metadata.get("bgp_asn") != asn:
            if metadata.get("bgp_asn", SAMPLE_ASN) != SAMPLE_ASN:
                yield Conflict(None, ("DEVICE_METADATA", "localhost|bgp_asn"), FOR_IDENTITY)
            yield from (
                Conflict(None, row, FOR_IDENTITY) for row in theirs if row[0] in ("BGP_NEIGHBOR", "BGP_PEER_RANGE")
            )
            if ("BGP_GLOBALS", "default") in theirs and self.name is Manager.FRRCFGD:
                yield Conflict(None, ("BGP_GLOBALS", "default"), FOR_IDENTITY)
        router_id = metadata.get("bgp_router_id")
        if router_id and ("LOOPBACK_INTERFACE", f"Loopback0|{router_id}/32") not in wanted:
            yield Conflict(None, ("DEVICE_METADATA", "localhost|bgp_router_id"), FOR_SWITCH)

    def is_distinctive(self, row: RowId) -> bool:
        return row not in _LETTING_GO

    def release_write(self, row: RowId) -> Write | None:
        return _LETTING_GO.get(row)

    def waits(self, writes: Sequence[Write], config: Tables, effects: Effects) -> Iterator[Wait]:
        # Without bgp_asn, bgpcfgd raises at each deletion that it has yet to handle, and leaves that row in FRR.
        if _LETTING_GO[METADATA] in writes:
            if any(write.table in _IN_FRR for write in writes):
                yield Wait("the peers are deleted", {METADATA}, WITHDRAWAL_LIMIT)
            yield from withdrawal(effects, {METADATA})

    def follow_ups(self, writes: list[Write], wanted: DesiredRows) -> Iterator[tuple[int, Write]]:
        # A session that outlives the loss of its IPv6 address announces an IPv4-mapped next hop until it is reset.
        written = {(write.table, write.key) for write in writes}
        addresses = (write.key for write in writes if write.table == "INTERFACE" and write.fields is not None)
        ports = {key.partition("|")[0] for key in addresses if ":" in key}
        for row, peer in wanted.items() if ports else ():
            if row[0] == "BGP_NEIGHBOR" and ":" in row[1] and peer.port in ports and row not in written:
                yield from ((self.rank((each.table, each.key)), each) for each in self.renew(row, peer.fields))

    def maintenance(self, row: RowId) -> Row:
        return {"admin_status": "down"} if row[0] == "BGP_NEIGHBOR" else {}  # `config bgp shutdown`

    def address_in(self, row: RowId, config: Tables) -> str | None:
        if row[0] in ("BGP_GLOBALS_AF_NETWORK", "BGP_NEIGHBOR_AF") and row[1].startswith("default|"):
            return row[1].split("|")[1 if row[0] == "BGP_NEIGHBOR_AF" else -1]
        return row[1].removeprefix("default|") if row[0] in _IN_FRR else None
