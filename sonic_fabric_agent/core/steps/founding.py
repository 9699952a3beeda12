"""Agreeing on the one spine that founds the fabric.

Each top spine endorses one ballot, and stores that before it says so. It moves on only when that ballot is withdrawn,
and a candidate withdraws only if it has not founded. So no two ballots ever have a majority.
"""

from dataclasses import replace
from random import Random

from ..addressing import draw_pool_v6
from ..ledger import Change, Origin
from ..model import Ballot, Settings
from ..raft import chassis_of
from ..reasons import Waiting, Why
from .turn import Turn


def random_id(rng: Random) -> str:
    return f"{rng.getrandbits(64):016x}"


def first_change(settings: Settings, founder: str, rng: Random) -> Change:
    settings = replace(settings, pool_v6=settings.pool_v6 or draw_pool_v6(rng))
    return Change(random_id(rng), 0, Origin(random_id(rng), 1, founder), settings)


def take_part_in_founding(turn: Turn) -> str:
    others = turn.others()
    spines = [record for record in others if record.top_spine]
    counts = [record.top_spine_count for record in spines]
    if turn.local.top_spine:
        counts.append(turn.local.top_spine_count)
    _endorse(turn, [record.endorses for record in spines if record.endorses == Ballot(record.voter_id, record.round)])
    if not counts:
        raise Waiting(Why.NO_TOP_SPINE())

    needed = max(counts) // 2 + 1
    mine = Ballot(turn.voter_id, turn.memory.round)
    endorsed = turn.memory.endorses == mine and 1 + sum(record.endorses == mine for record in spines) >= needed
    if endorsed and _looked_around(turn) and not any(record.fabric_id for record in others):
        turn.remember(changes=(first_change(turn.local.fabric, turn.voter_id, turn.rng),))
    if len(counts) < needed:
        raise Waiting(Why.NOT_FOUNDED(needed=needed, count=max(counts), seen=len(counts)))
    raise Waiting(Why.NO_LEASE() if others else Why.NO_NEIGHBOURS())


def _endorse(turn: Turn, standing: list[Ballot | None]) -> None:
    memory = turn.memory
    mine = Ballot(turn.voter_id, memory.round)
    if memory.endorses and memory.endorses != mine and not _withdrawn(turn, memory.endorses):
        return
    ballots = [mine, *filter(None, standing)]
    choice = min(ballots, key=lambda ballot: ballot.voter_id) if turn.local.top_spine else None
    turn.remember(endorses=choice, round=memory.round + (memory.endorses == mine != choice))


def _withdrawn(turn: Turn, ballot: Ballot) -> bool:
    if chassis_of(ballot.voter_id) == turn.memory.chassis_id:
        return True  # ours, under an earlier voter id
    candidate = turn.reachable(chassis_of(ballot.voter_id))
    if candidate is None or candidate.fabric_id:
        return False
    return candidate.voter_id != ballot.voter_id or candidate.round > ballot.round


def _looked_around(turn: Turn) -> bool:
    """Whether every neighbour that may hold a fabric has been heard. A wiped spine must not found a second one."""
    pending = any(at.port.name in turn.dial and not at.far and not at.held for at in turn.ports)
    return turn.has_key and not pending and any(at.far or (at.link and at.link.peer.chassis_id) for at in turn.ports)
