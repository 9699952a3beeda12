"""What an agent knows, for those outside it to read."""

from dataclasses import dataclass

from ..allocator.membership import find_leader
from ..gossip.neighbour import Neighbour
from ..gossip.table import Table
from ..model.ledger import Ledger
from ..model.records import SwitchRecord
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
