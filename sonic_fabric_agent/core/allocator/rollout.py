"""Which switches take a change that resets BGP sessions together.

A switch's *failure domain* is itself and whatever is cabled directly below it: switches, servers and the outside. Two
switches whose domains overlap never go together, and none goes while there is trouble in its own.
"""

from collections.abc import Iterator, Sequence

from ..model.ledger import Ledger
from ..model.reasons import ReasonCode
from ..model.records import Lease, Link, PeerType, PortState, SwitchRecord, SwitchState
from ..model.text import natural
from ..topology.redundancy import cut_off_without
from .grants import converts, to_roll
from .turns import at_best, cable_at, losses

ROLL_GAP = 20.0  # SONiC reports sessions every 15 s, so any sooner "ready" may be old news
_OUTSIDE = "the outside"

_Move = tuple[SwitchRecord, Lease]


def widest_step(switches: int) -> int:
    return max(1, switches // 8)


class Rollout:
    """The leader's progress. It begins with one switch, and takes twice as many each time that the last are well."""

    def __init__(self) -> None:
        self._width = 1
        self._touched: set[object] = set()  # the domains of the last step

    def next_step(self, ledger: Ledger, members: list[SwitchRecord]) -> list[Lease]:
        if not (pending := sorted(to_roll(ledger, members), key=lambda move: natural(move[0].name))):
            self._width, self._touched = 1, set()
            return []
        troubled = {key for record in members for key in _trouble_at(record, ledger)}
        if troubled & self._touched:  # the change itself may be the cause, and must not spread
            return []
        calm = [move for move in pending if troubled.isdisjoint(_domain(move[0]))]
        if harmless := [lease for record, lease in calm if not _resets_sessions(record, lease)]:
            return harmless
        following = {each.chassis_id for each in members if each.configuration.managed and each.level >= ledger.level}
        able = [move for move in calm if _is_followed(move[0], following)]
        if step := _safe_step(able, members, min(self._width, widest_step(len(members)))):
            self._width, self._touched = 2 * len(step), set().union(*(_domain(record) for record, _ in step))
        return [lease for _, lease in step]


def _safe_step(moves: list[_Move], members: list[SwitchRecord], width: int) -> list[_Move]:
    step, taken = list[_Move](), set[object]()
    for record, lease in moves:
        if len(step) < width and taken.isdisjoint(domain := _domain(record)):
            step.append((record, lease))
            taken |= domain
    # Domains that lie apart can still hold the only two paths between some racks.
    while len(step) > 1:
        if not (cut_off_without([record for record, _ in step], members) or _strands_somebody(step, members)):
            return step
        del step[len(step) // 2 :]
    return next(([move] for move in moves if _may_go_alone(move, members)), [])


def _domain(record: SwitchRecord) -> set[object]:
    return {record.chassis_id, *record.servers, *(_lower_end(record, port.link) for port in record.listed if port.link)}


def _lower_end(record: SwitchRecord, link: Link) -> str:
    if link.peer.type is PeerType.EDGE:
        return _OUTSIDE
    return link.peer.chassis_id if link.upper == record.chassis_id and link.peer.chassis_id else record.chassis_id


def _trouble_at(record: SwitchRecord, ledger: Ledger) -> Iterator[object]:
    if (lease := ledger.leases.get(record.chassis_id)) is None:
        return
    if record.lease == lease and record.says(ReasonCode.SESSIONS_DOWN.code):  # its other links work
        failing = (port.link for port in record.listed if port.link and port.says(ReasonCode.BGP_DOWN.code))
        yield from (_lower_end(record, link) for link in failing)
    elif record.lease != lease or record.state in (SwitchState.WAITING, SwitchState.DEGRADED):
        yield from _domain(record)


def _resets_sessions(record: SwitchRecord, lease: Lease) -> bool:
    # A link's timers are its upper end's, so that no switch has all its uplinks reset at once.
    owns_session = any(p.link and p.link.peer_asn and p.link.upper == record.chassis_id for p in record.listed)
    owns_session |= bool(record.quiet and record.quiet.has_sessions)
    old = record.lease
    if old is None or old.numbers != lease.numbers or converts(record, lease):
        return True
    return owns_session and (old.bgp_keepalive, old.bgp_holdtime) != (lease.bgp_keepalive, lease.bgp_holdtime)


def _is_followed(record: SwitchRecord, following: set[str]) -> bool:
    """A neighbour whose agent is stopped, paused or too old would not follow, and its working link would stay down."""
    links = ((port, port.link) for port in record.listed if port.link and port.state is PortState.UP)
    return all(
        port.live and following >= {record.chassis_id, link.peer.chassis_id} for port, link in links if link.to_switch
    )


def _may_go_alone(move: _Move, members: list[SwitchRecord]) -> bool:
    """A rack that is cabled to this switch alone has to bear it. One whose other paths are down does not."""
    now, anyway = (cut_off_without([move[0]], members, all_cables=each) for each in (False, True))
    return len(now) <= len(anyway) and not _strands_somebody([move], members)


def _strands_somebody(step: Sequence[_Move], members: list[SwitchRecord]) -> bool:
    """Whether a server or the outside has a second switch, but depends just now on one that is to be converted."""
    converting = (record for record, lease in step if converts(record, lease))
    cables = [
        cable_at(each, port) for each in converting for port in each.ports if port.link and not port.link.to_switch
    ]
    records = {member.chassis_id: member for member in members}
    return bool(cables and losses(records, ends := frozenset().union(*cables)) - losses(at_best(records), ends))
