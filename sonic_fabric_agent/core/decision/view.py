"""What an agent knows, for those outside it to read."""

from dataclasses import dataclass, replace

from ..allocator.membership import find_leader
from ..gossip.neighbour import Neighbour
from ..gossip.table import Table
from ..model.ledger import Ledger
from ..model.reasons import ReasonCode
from ..model.records import SwitchRecord, SwitchState
from ..topology.graph import Graph
from .cycle import Cycle


@dataclass(frozen=True)
class AgentView:
    """Only the agent changes these. Take a new view after waiting."""

    record: SwitchRecord
    ledger: Ledger | None
    table: Table
    graph: Graph
    neighbours: tuple[Neighbour, ...]
    cycle: Cycle | None  # the last one
    voter_id: str
    may_propose: bool  # it leads, and has no other change under way

    @property
    def leader(self) -> SwitchRecord | None:
        return find_leader(self.table, self.graph, self.ledger) if self.ledger else None

    def records(self) -> dict[str, SwitchRecord]:
        """Every switch that can be reached, has a lease, or was removed and is still cabled.

        They go by chassis id, and in its order, so that no answer depends on the order in which news came.
        """
        return dict(sorted(self._records().items()))

    def _records(self) -> dict[str, SwitchRecord]:
        records = {record.chassis_id: record for record in self.table.by_boot.values() if record.boot in self.graph}
        records[self.record.chassis_id] = self.record
        if self.ledger is None:
            return records
        for chassis_id in self._barred_neighbours(list(records.values())) if self.ledger.removed else ():
            if (stone := self.ledger.removed.get(chassis_id)) and chassis_id not in records:
                last = self.table.records.get(chassis_id) or SwitchRecord(chassis_id, 0, 0, stone.name)
                held = replace(last, state=SwitchState.HELD, reason=ReasonCode.REMOVED())
                records[chassis_id] = replace(
                    held, listed=(), quiet=None, lease=None, layer=None, warnings=(), drained=False
                )
        for chassis_id, lease in self.ledger.leases.items():
            if chassis_id not in records:
                last = self.table.records.get(chassis_id) or SwitchRecord(chassis_id, 0, 0, lease.name)
                records[chassis_id] = replace(last, state=SwitchState.UNREACHABLE, reason=ReasonCode.UNREACHABLE())
        return records

    @staticmethod
    def _barred_neighbours(records: list[SwitchRecord]) -> set[str]:
        ports = (port for record in records for port in record.listed)
        held = (port.unlinked_peer for port in ports if port.says(ReasonCode.REMOVED_END.code))
        return {str(peer.chassis_id) for peer in held if peer}
