"""One Raft node, as the core's `Raft` describes it. Calls are queued; `tick` carries them out, syncs, then answers."""

from __future__ import annotations

import logging
import math
import random
from collections.abc import Callable, Set
from typing import TYPE_CHECKING

from ..core.allocator.raft import MAX_PAYLOAD
from ..core.model.records import RaftStatus
from ..core.model.storage import Disk
from . import messages
from .entries import ADD_VOTER, PAYLOAD, REMOVE_VOTER, Malformed, is_voter_id
from .journal import Journal
from .log import Log

if TYPE_CHECKING:
    from .member import Member

RETRY_WRITE_AFTER = 1.0

logger = logging.getLogger(__name__)


class RaftNode:
    _member: Member | None  # None until the first good tick in a group
    _calls: list[Callable[[Member], None]]
    _asked: bool  # one of those calls is a request to the leader
    _status: RaftStatus | None  # as of the last sync
    _returned: int  # the index up to which `tick` has handed out payloads
    _next_tick: float

    def __init__(self, chassis_id: str, disk: Disk, rng: random.Random) -> None:
        self._journal = Journal(chassis_id, disk, rng)
        self._rng = rng
        self._reachable: frozenset[str] = frozenset()
        self._eligible = True
        self._stored = 0
        self._now = 0.0
        self._start()

    @property
    def voter_id(self) -> str:
        return self._journal.voter_id

    @property
    def group(self) -> str | None:
        return self._journal.group

    @property
    def journal_size(self) -> int:
        return self._journal.size

    @property
    def floor(self) -> int:
        return self._journal.log.floor if self._journal.log else 0

    @property
    def status(self) -> RaftStatus | None:
        return self._status

    @property
    def idle_leader(self) -> bool:
        # A leader's log ends in its own term, so this covers the no-op too.
        log = self._journal.log
        return self._leads() and not self._asked and log is not None and log.commit_index == log.last.position

    @property
    def next_tick(self) -> float:
        return self._next_tick

    def join(self, group: str, founder: str) -> None:
        if group != self.group:
            self._journal.join(group, founder)
            self._start()

    def renew(self, chassis_id: str) -> None:
        self._journal.renew(chassis_id)
        self._start()

    def set_reachable(self, voter_ids: Set[str]) -> None:
        if voter_ids != self._reachable:
            self._reachable = reachable = frozenset(voter_ids)
            self._enqueue(lambda member: member.set_reachable(reachable))

    def set_eligible(self, eligible: bool) -> None:
        if eligible != self._eligible:
            self._eligible, self._next_tick = eligible, self._now
            if not eligible and self._leads():
                self._stop()

    def set_stored(self, length: int) -> None:
        self._stored = length

    def compact(self) -> None:
        log = self._journal.log
        if log and self._member and self._journal.is_overgrown and self._returned >= log.first.position:
            log.rebase(log.base_at(self._returned, self._stored))

    def receive(self, sender: str, message: bytes) -> None:
        if sender == self.voter_id or not is_voter_id(sender):
            return
        try:
            decoded = messages.decode(message)
        except Malformed as problem:
            logger.debug("Dropped a Raft message from %s, because %s.", sender, problem)
        else:
            self._enqueue(lambda member: member.receive(sender, decoded))

    def propose(self, payload: bytes) -> None:
        if len(payload) > MAX_PAYLOAD:
            raise ValueError(f"a payload of {len(payload)} bytes is over the limit of {MAX_PAYLOAD}")
        self._ask(lambda member: member.append(PAYLOAD + payload))

    def add_voter(self, voter_id: str) -> None:
        self._change_voters(ADD_VOTER, voter_id)

    def remove_voter(self, voter_id: str) -> None:
        self._change_voters(REMOVE_VOTER, voter_id)

    def hand_over(self, voter_id: str) -> None:
        self._ask(lambda member: member.engine.hand_over(voter_id))

    def tick(self, now: float) -> tuple[list[tuple[str, bytes]], list[bytes]]:
        self._now = now
        try:
            return self._turn()
        except OSError:
            # Nothing of this cycle gets out. The node starts over as a follower once the journal can be written.
            self._stop()
            self._next_tick = now + RETRY_WRITE_AFTER
            raise

    def _turn(self) -> tuple[list[tuple[str, bytes]], list[bytes]]:
        self._journal.sync()  # while the disk is failing, get no further ahead of it
        log = self._journal.log
        if log is None:
            self._next_tick = math.inf
            return [], []
        if self._member is None:
            from .member import Member  # most switches never vote, and so never load the library

            self._member = Member(self.voter_id, log, self._reachable, self._rng, self._now)
        member, calls = self._member, self._calls
        self._calls, self._asked = [], False
        member.engine.set_time(self._now)
        member.stored = self._stored
        member.set_eligible(self._eligible)
        for call in calls:
            call(member)
        outgoing = member.finish_turn()

        self._journal.sync()  # rule 1: nothing below is seen before this returns

        self._status = _status(log, member.engine.leads())
        self._next_tick = member.engine.next_timer()
        committed = [payload for index, payload in member.engine.take_committed() if index > self._returned]
        self._returned = log.commit_index
        return [(peer, messages.encode(message)) for peer, message in outgoing], committed

    def _start(self) -> None:
        self._status = _status(self._journal.log, leader=False) if self._journal.log else None
        self._returned = 0
        self._next_tick = self._now
        self._stop()

    def _stop(self) -> None:
        self._member = None
        self._calls = []
        self._asked = False
        if self._status:
            self._status = RaftStatus(self._status.term, False, self._status.voters)

    def _leads(self) -> bool:
        return self._status is not None and self._status.leader

    def _enqueue(self, call: Callable[[Member], None]) -> None:
        if self.group is not None:
            self._calls.append(call)
            self._next_tick = self._now

    def _ask(self, call: Callable[[Member], None]) -> None:
        if self._leads():
            self._asked = True
            self._enqueue(call)

    def _change_voters(self, kind: bytes, voter_id: str) -> None:
        if self._may_change_voters() and is_voter_id(voter_id):
            self._ask(lambda member: member.append(kind + voter_id.encode()))

    def _may_change_voters(self) -> bool:
        """Rule 5: two changes at once can leave two majorities with no voter in common."""
        return self.idle_leader


def _status(log: Log, leader: bool) -> RaftStatus:
    return RaftStatus(log.term, leader, tuple(sorted(log.voters)))
