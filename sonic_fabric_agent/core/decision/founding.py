"""Agreeing on the one spine that founds the fabric.

Each top spine endorses one ballot, and stores that before it says so. It moves on only when that ballot is withdrawn,
and a candidate withdraws only if it has not founded. So no two ballots ever have a majority.
"""

from dataclasses import replace
from random import Random

from ..allocator.raft import chassis_of
from ..model.addressing import draw_pool_v6
from ..model.entries import LedgerEntry, Origin
from ..model.levels import at_level
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Ballot
from ..model.settings import Settings
from .cycle import Cycle


def random_id(rng: Random) -> str:
    return f"{rng.getrandbits(64):016x}"


def first_entry(settings: Settings, founder: str, level: int, rng: Random) -> LedgerEntry:
    """A setting that needs a higher level is left out, and the founder reports it as a mistake in its agent.toml."""
    settings = replace(at_level(settings, level), pool_v6=settings.pool_v6 or draw_pool_v6(rng))
    return LedgerEntry(random_id(rng), 0, Origin(random_id(rng), 1, founder), settings, level=level)


def founding_level(cycle: Cycle) -> int:
    """The highest level that this switch, and every one that it can see, supports."""
    greeted = (neighbour.hello.level for port in cycle.ports for neighbour in port.streams)
    return min([cycle.release.level, *greeted, *(record.level for record in cycle.others())])


def take_part_in_founding(cycle: Cycle) -> str:
    others = cycle.others()
    spines = [record for record in others if record.top_spine]
    counts = [record.top_spine_count for record in spines]
    if cycle.top_spine:
        counts.append(cycle.local_config.top_spine_count)
    _endorse(cycle, [record.endorses for record in spines if record.endorses == Ballot(record.voter_id, record.round)])
    if not counts:
        raise Waiting(ReasonCode.NO_TOP_SPINE())

    needed = max(counts) // 2 + 1
    mine = Ballot(cycle.voter_id, cycle.local_state.round)
    endorsed = cycle.local_state.endorses == mine and 1 + sum(record.endorses == mine for record in spines) >= needed
    if endorsed and _looked_around(cycle) and not any(record.fabric_id for record in others):
        cycle.remember(
            entries=(first_entry(cycle.local_config.fabric, cycle.voter_id, founding_level(cycle), cycle.rng),)
        )
    if len(counts) < needed:
        raise Waiting(ReasonCode.NOT_FOUNDED(needed=needed, count=max(counts), seen=len(counts)))
    raise Waiting(ReasonCode.NO_LEASE() if others else ReasonCode.NO_NEIGHBOURS())


def _endorse(cycle: Cycle, standing: list[Ballot | None]) -> None:
    local_state = cycle.local_state
    mine = Ballot(cycle.voter_id, local_state.round)
    if local_state.endorses and local_state.endorses != mine and not _withdrawn(cycle, local_state.endorses):
        return
    ballots = [mine, *filter(None, standing)]
    choice = min(ballots, key=lambda ballot: ballot.voter_id) if cycle.top_spine else None
    cycle.remember(endorses=choice, round=local_state.round + (local_state.endorses == mine != choice))


def _withdrawn(cycle: Cycle, ballot: Ballot) -> bool:
    if chassis_of(ballot.voter_id) == cycle.local_state.chassis_id:
        return True  # ours, under an earlier voter id
    candidate = cycle.reachable(chassis_of(ballot.voter_id))
    if candidate is None or candidate.fabric_id:
        return False
    return candidate.voter_id != ballot.voter_id or candidate.round > ballot.round


def _looked_around(cycle: Cycle) -> bool:
    """Whether every neighbour that may hold a fabric has been heard. A wiped spine must not found a second one."""
    pending = any(port.name in cycle.dial and not port.far and not port.held for port in cycle.ports)
    return (
        cycle.has_key
        and not pending
        and any(port.far or (port.link and port.link.peer.chassis_id) for port in cycle.ports)
    )
