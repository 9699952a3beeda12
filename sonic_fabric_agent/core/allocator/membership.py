"""Who leads and who should vote, as far as gossip tells."""

from collections.abc import Mapping, Set
from enum import Enum, auto

from ..gossip.table import Table
from ..model.ledger import Ledger
from ..model.reasons import ReasonCode
from ..model.records import SwitchRecord
from ..topology.graph import Graph
from .raft import chassis_of

VOTERS = 3


class Move(Enum):
    ADD = auto()
    REMOVE = auto()
    HAND_OVER = auto()


def raft_members(table: Table, graph: Graph, ledger: Ledger) -> list[SwitchRecord]:
    """The reachable switches that have been in this epoch's Raft group, the best informed first."""
    group = ledger.position.group
    records = [record for record in table.by_boot.values() if record.raft_status and record.group == group]
    return sorted(
        (record for record in records if record.boot in graph),
        key=lambda record: (
            (record.raft_status.term, record.raft_status.leader, record.journal_size) if record.raft_status else ()
        ),
        reverse=True,
    )


def find_leader(table: Table, graph: Graph, ledger: Ledger) -> SwitchRecord | None:
    return next(
        (record for record in raft_members(table, graph, ledger) if record.raft_status and record.raft_status.leader),
        None,
    )


def next_move(
    me: str, voters: tuple[str, ...], overdue: Set[str], table: Table, graph: Graph, ledger: Ledger
) -> tuple[Move, str] | None:
    """The leader's next single step towards the right voters. `overdue` are those unreachable for too long."""
    present = {
        record.voter_id: record
        for record in table.by_boot.values()
        if record.boot in graph and record.group == ledger.position.group
    }
    # A wiped switch's old id goes before its new one comes, or the group would need a vote that no longer exists.
    present_chassis = {record.chassis_id for record in present.values()}
    if wiped := [voter for voter in voters if voter not in present and chassis_of(voter) in present_chassis]:
        return Move.REMOVE, wiped[0]

    unfit = {voter for voter, record in present.items() if record.level < ledger.level}
    unfit |= {voter for voter in (*voters, *present) if chassis_of(voter) in ledger.removed}
    overdue = overdue | unfit
    eligible = {voter: record for voter, record in present.items() if voter not in unfit}
    wanted = _wanted(voters, overdue, eligible, table, graph)
    joining = [voter for voter in wanted if voter not in voters]
    leaving = [voter for voter in voters if voter not in wanted]
    absent = [voter for voter in voters if voter not in present]
    if joining and (dead := [voter for voter in absent if voter in overdue]):
        return Move.REMOVE, dead[0]
    if absent or not wanted:
        return None  # with a voter away, any other change would only thin the quorum
    if joining:
        return Move.ADD, joining[0]
    if others := [voter for voter in leaving if voter != me]:
        return Move.REMOVE, others[0]
    return (Move.HAND_OVER, wanted[0]) if leaving else None


def _wanted(
    voters: tuple[str, ...], overdue: Set[str], present: Mapping[str, SwitchRecord], table: Table, graph: Graph
) -> list[str]:
    """Top spines, then switches of layer 1; among equals, those who vote already."""
    tops = [record for record in table.by_boot.values() if record.top_spine]
    expected = max([len(tops), *(record.top_spine_count for record in tops)])
    if not any(record.boot in graph for record in tops):
        expected = VOTERS  # as after a recovery with every spine gone
    ranked = [(0, False, voter) for voter in voters if voter not in present and voter not in overdue]
    for voter, record in present.items():
        layer = graph.layers.get(record.boot)
        can_store = record.journal_size and not (record.reason and record.reason.code == ReasonCode.DISK_ERROR.code)
        if layer is not None and (voter in voters or (layer <= 1 and can_store)):
            ranked.append((layer, voter not in voters, voter))
    return [voter for *_, voter in sorted(ranked)[: VOTERS if expected > 1 else 1]]


def barred(table: Table, graph: Graph, ledger: Ledger | None) -> frozenset[str]:
    """The removed switches. One without which there is no quorum is spared, until its vote has been moved."""
    if ledger is None or not ledger.removed:
        return frozenset()
    status = next((record.raft_status for record in raft_members(table, graph, ledger)), None)
    voters = set(map(chassis_of, status.voters if status else ()))
    others = (voters & graph.boot_of.keys()) - ledger.removed.keys()
    return frozenset(ledger.removed.keys() - (() if 2 * len(others) > len(voters) else voters))
