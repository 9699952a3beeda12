"""bgpcfgd's tables and habits."""

from collections.abc import Iterator

from ...core.model.intent import DesiredState, Router
from ...core.model.types import Manager
from ..bgp import TRAFFIC_SHIFT, BgpManager
from ..db.interface import Row, Tables, Write
from ..frr import has_bfdd
from ..frr_config import Statement
from ..rows import METADATA, DesiredRows, RowId, Running, wrong_fields
from .render import is_closed, render

# bgpcfgd ignores any other edit to a peer. It ignores a new name too, but that is not worth a session.
_EDITABLE = {"admin_status", "name"}
_TSA_CLAUSES = "permit 20", "permit 30", "deny 40"


class Bgpcfgd(BgpManager):
    name = Manager.BGPCFGD
    state_tables = ("NEIGH_STATE_TABLE",)
    reads_asn_at_start = True

    def established(self, tables: Tables) -> frozenset[str]:
        return frozenset(peer for peer, row in tables["NEIGH_STATE_TABLE"].items() if row.get("state") == "Established")

    def is_drained(self, config: Tables) -> bool:
        return config[TRAFFIC_SHIFT[0]].get(TRAFFIC_SHIFT[1], {}).get("tsa_enabled") == "true"

    def runs_with(self, router: Router, running_config: str) -> bool:
        lines = {line.strip() for line in running_config.splitlines()}
        loopback = router.loopback_v6
        networks_v6 = f"network {router.subnet_v6}", f"network {loopback}/128"
        # A source address left from before IPv6 was turned off does no harm.
        lines = {line for line in lines if loopback or not (line.startswith("set src") and ":" in line)}
        sources = {line.removeprefix("set src ") for line in lines if line.startswith("set src ")}
        return (
            {f"router bgp {router.asn}", f"network {router.loopback_v4}/32"} <= lines
            and (loopback is None or router.late_ipv6 or not lines.isdisjoint(networks_v6))
            and sources <= {router.loopback_v4, loopback}
            and ("no bgp ebgp-requires-policy" in lines or not has_bfdd(running_config))  # or frrcfgd still runs
        )

    def rows(self, desired: DesiredState, config: Tables) -> DesiredRows:
        return render(desired, config)

    def upsert(self, row: RowId, fields: Row, actual: Row | None) -> list[Write]:
        if row == METADATA and "type" not in (actual or {}):
            fields = {**fields, "type": "LeafRouter"}  # bgpcfgd creates no peer without a type; any other is left alone
        if row[0] == "BGP_NEIGHBOR" and actual is not None:
            wrong = wrong_fields(fields, actual).keys()
            # A working session is closed without a reset. Any write to one that is closed would shut it.
            harmless = {"asn", "name"} if is_closed(fields) and not is_closed(actual) else _EDITABLE
            if wrong - harmless or (wrong and is_closed(actual)):
                return self.renew(row, fields)
        return super().upsert(row, fields, actual)

    def lost_by(self, row: RowId, fields: Row, running: Running) -> str | None:
        table, key = row
        if table == "BGP_NEIGHBOR" and is_closed(fields):  # the rest is the filters' affair
            return None if running.has_statement(f"neighbor {key} peer-group") else "FRR"
        if table == "BGP_NEIGHBOR":
            is_shut = f"neighbor {key} shutdown" in running.frr
            has_it = f"neighbor {key} remote-as {fields.get('asn')}" in running.frr
            return None if has_it and is_shut == (fields.get("admin_status") == "down") else "FRR"
        if table == "STATIC_ROUTE":
            route = f" route {key.removeprefix('default|')} {fields.get('ifname', 'blackhole')}"
            needed = (route, "redistribute static")
            return None if all(any(part in line for line in running.frr) for part in needed) else "FRR"
        return None

    def leftovers(self, config: Tables, running: Running) -> Iterator[Statement]:
        """bgpcfgd tries just once to end a drain, and only logs it if vtysh fails."""
        for name in () if self.is_drained(config) else ("TO_BGP_PEER_V4", "TO_BGP_PEER_V6"):
            clauses = [f"route-map {name} {clause}" for clause in _TSA_CLAUSES]
            if clauses[-1] in running.frr:
                yield from (Statement((), line) for line in clauses if line in running.frr)

    def renew(self, row: RowId, fields: Row) -> list[Write]:
        return [Write(*row, None), Write(*row, fields)]  # bgpcfgd does nothing for a row that it believes FRR to have
