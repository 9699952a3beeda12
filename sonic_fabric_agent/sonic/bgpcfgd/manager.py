"""bgpcfgd's tables and habits."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from ...core.model.intent import DesiredState
from ..bgp import WITHDRAWAL_LIMIT, BgpManager, Supervisor, withdrawal
from ..conflicts import FOR_IDENTITY, FOR_SWITCH, fix_for
from ..db.interface import Row, Tables, Write
from ..effects import Effects, Wait
from ..frr import BgpService
from ..jobs import Submit
from ..presets import SAMPLE_ASN
from ..rows import METADATA, Conflict, DesiredRows, RowId, Running, wrong_fields
from .render import TRAFFIC_SHIFT, render
from .restart import BgpSupervisor

_LETTING_GO = {
    METADATA: Write(*METADATA, {}, unset=("bgp_asn",)),
    TRAFFIC_SHIFT: Write(*TRAFFIC_SHIFT, {"tsa_enabled": "false"}),
}
_IN_FRR = "BGP_NEIGHBOR", "STATIC_ROUTE"
# bgpcfgd ignores any other edit to a peer. It ignores a new name too, but that is not worth a session.
_EDITABLE = {"admin_status", "name"}


class Bgpcfgd(BgpManager):
    ranks: ClassVar = {"DEVICE_METADATA": 0, "BGP_DEVICE_GLOBAL": 0, "STATIC_ROUTE": 3, "BGP_NEIGHBOR": 4}
    reads = ("BGP_PEER_RANGE",)
    state_tables = ("NEIGH_STATE_TABLE",)

    def runs_on(self, metadata: Row) -> bool:
        return metadata.get("frr_mgmt_framework_config", "").lower() != "true"

    def established(self, tables: Tables) -> frozenset[str]:
        return frozenset(peer for peer, row in tables["NEIGH_STATE_TABLE"].items() if row.get("state") == "Established")

    def is_drained(self, config: Tables) -> bool:
        return config[TRAFFIC_SHIFT[0]].get(TRAFFIC_SHIFT[1], {}).get("tsa_enabled") == "true"

    def supervisor(self, service: BgpService, submit: Submit) -> Supervisor:
        return BgpSupervisor(service, submit)

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return render(desired)

    def claims(self, desired: DesiredState, config: Tables) -> dict[RowId, None]:
        claimed = {METADATA: desired.take_over and desired.router, TRAFFIC_SHIFT: desired.end_drain}
        return dict.fromkeys(row for row, ours in claimed.items() if ours)

    def conflicts(self, wanted: DesiredRows, config: Tables, theirs: list[RowId]) -> Iterator[Conflict]:
        for table, key in theirs:
            if table in _IN_FRR:
                for spelling in {key.lower(), key.lower().removeprefix("default|"), f"default|{key}"}:
                    if ours := wanted.get((table, spelling)):
                        yield Conflict(ours.port, (table, key), fix_for(ours.port))
        if METADATA not in wanted:
            return
        # The ASN is the whole switch's, so it changes only if nothing of an operator's depends on it.
        metadata = config[METADATA[0]].get(METADATA[1], {})
        if METADATA in theirs:
            if metadata.get("bgp_asn", SAMPLE_ASN) != SAMPLE_ASN:
                yield Conflict(None, ("DEVICE_METADATA", "localhost|bgp_asn"), FOR_IDENTITY)
            yield from (
                Conflict(None, row, FOR_IDENTITY) for row in theirs if row[0] in ("BGP_NEIGHBOR", "BGP_PEER_RANGE")
            )
        router_id = metadata.get("bgp_router_id")
        if router_id and ("LOOPBACK_INTERFACE", f"Loopback0|{router_id}/32") not in wanted:
            yield Conflict(None, ("DEVICE_METADATA", "localhost|bgp_router_id"), FOR_SWITCH)

    def is_distinctive(self, row: RowId) -> bool:
        return row[0] == "BGP_NEIGHBOR" or super().is_distinctive(row)

    def upsert(self, row: RowId, fields: Row, actual: Row | None) -> list[Write]:
        if row == METADATA and "type" not in (actual or {}):
            fields = {**fields, "type": "LeafRouter"}  # bgpcfgd creates no peer without a type; any other is left alone
        if row[0] == "BGP_NEIGHBOR" and actual is not None and wrong_fields(fields, actual).keys() - _EDITABLE:
            return self.renew(row, fields)
        return super().upsert(row, fields, actual)

    def letting_go(self, row: RowId) -> Write | None:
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
        returning = {key.partition("|")[2].partition("/")[0] for key in addresses if ":" in key}
        for row, peer in wanted.items() if returning else ():
            if peer.fields.get("local_addr") in returning and row not in written:
                yield from ((self.rank(row), write) for write in self.renew(row, peer.fields))

    def maintenance(self, row: RowId) -> Row:
        return {"admin_status": "down"} if row[0] == "BGP_NEIGHBOR" else {}  # `config bgp shutdown`

    def address_in(self, row: RowId, config: Tables) -> str | None:
        return row[1].removeprefix("default|") if row[0] in _IN_FRR else None

    def lost_by(self, row: RowId, fields: Row, running: Running) -> str | None:
        table, key = row
        if table == "BGP_NEIGHBOR":
            is_shut = f"neighbor {key} shutdown" in running.frr
            has_it = f"neighbor {key} remote-as {fields.get('asn')}" in running.frr
            return None if has_it and is_shut == (fields.get("admin_status") == "down") else "FRR"
        if table == "STATIC_ROUTE":
            route = f" route {key.removeprefix('default|')} {fields.get('ifname', 'blackhole')}"
            needed = (route, "redistribute static")
            return None if all(any(part in line for line in running.frr) for part in needed) else "FRR"
        return None

    def renew(self, row: RowId, fields: Row) -> list[Write]:
        return [Write(*row, None), Write(*row, fields)]  # bgpcfgd does nothing for a row that it believes FRR to have
