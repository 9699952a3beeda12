"""The engine, behind the checks that make it safe on a network that loses, repeats and reorders.

The rule numbers are those of docs/consensus.md.
"""

import random
from collections.abc import Set
from itertools import takewhile

from ..wire.raft_pb2 import RaftBase
from .engine import Engine
from .log import Log
from .messages import APPEND, APPEND_REPLY, VOTE, VOTE_REQUEST, Message, append_reply


class Member:
    def __init__(self, voter_id: str, log: Log, reachable: Set[str], rng: random.Random, now: float) -> None:
        self.engine = Engine(voter_id, log, rng, now)
        self.stored = 0  # the length of the ledger on disk
        self._eligible = True
        self._id = voter_id
        self._log = log
        self._last_vote: dict[str, int] = {}  # the term in which each peer last voted for us
        self._last_resend: dict[str, tuple[int, int]] = {}  # the term and index that each peer was last resent from
        self._announced = (0, 0)  # the last and the committed index at the end of the previous turn
        self._derive_voters()
        self.set_reachable(reachable)

    def set_reachable(self, voter_ids: Set[str]) -> None:
        self._reachable = voter_ids
        self.engine.set_reachable(voter_ids)
        self._review_candidacy()

    def set_eligible(self, eligible: bool) -> None:
        self._eligible = eligible
        self._review_candidacy()

    def append(self, command: bytes) -> None:
        # Rule 7: a follower would forward it, and after a restart could take another request's answer for its own.
        if self.engine.leads():
            self.engine.append(command)

    def receive(self, sender: str, message: Message) -> None:
        if message["type"] in (VOTE, APPEND_REPLY):
            self._receive_reply(sender, message)
        elif message["type"] == VOTE_REQUEST:
            self._receive_vote_request(sender, message)
        elif message["term"] < self._log.term:
            self._refuse(sender)  # the library stays silent, and an old leader would never learn why
        elif message["type"] == APPEND:
            self._receive_append(sender, message)
        else:
            self.engine.deliver(sender, message)
        self._review_candidacy()

    def finish_turn(self) -> list[tuple[str, Message]]:
        """Run the timers, and return all that is to be sent."""
        self.engine.run_timers()
        progress = (self._log.last.position, self._log.commit_index)
        if self.engine.leads() and progress != self._announced:
            self.engine.replicate()
        self._announced = progress
        self._review_candidacy()
        return [(peer, message) for peer, message in self.engine.take_messages() if peer in self._reachable]

    def _derive_voters(self) -> None:
        """Rule 6: the voters are the founder and every change in the log, committed or not."""
        self.engine.set_peers(self._log.voters - {self._id})

    def _review_candidacy(self) -> None:
        """The library has no pre-vote, so a node that cannot win must not run its term up."""
        voters = self._log.voters
        can_win = self._id in voters and 2 * (1 + len((voters - {self._id}) & self._reachable)) > len(voters)
        self.engine.allow_campaign(can_win and self._eligible and not self.engine.leads())

    def _receive_vote_request(self, candidate: str, request: Message) -> None:
        last = self._log.last
        is_ahead = (request["last_log_term"], request["last_log_index"]) > (last.term, last.position)
        if is_ahead:
            # Give way even if it cannot have this vote. Our campaigns may go to former voters and never reach it,
            # and it would then trail our term from one election to the next.
            self.engine.restart_election_timer()
        if request["term"] < self._log.term:
            self._refuse(candidate)
        elif candidate in self._log.voters or is_ahead:
            # Nobody tells a voter that it was removed, and its campaigns must not unseat the leader.
            # But an outsider that is ahead of us may have been added without our knowing yet.
            self.engine.deliver(candidate, request)

    def _receive_reply(self, sender: str, reply: Message) -> None:
        if sender not in self._log.voters:  # rule 4
            return
        if reply["term"] > self._log.term:
            self.engine.follow(reply["term"])
        elif self._is_stale(reply):
            return
        elif reply["type"] == VOTE:
            if self._is_first_vote(sender):
                self.engine.deliver(sender, reply)
        elif self.engine.leads() and reply["next_node_idx"] <= self._log.last.position + 1:
            self.engine.deliver(sender, reply)
            if not reply["success"]:
                self._resend(sender, reply["next_node_idx"])

    def _is_stale(self, reply: Message) -> bool:
        """Rule 4: a reply from an earlier term speaks of entries that may since have been replaced."""
        return bool(reply["term"] < self._log.term)

    def _is_first_vote(self, sender: str) -> bool:
        """Rule 4: the library counts votes, not voters."""
        first = self._last_vote.get(sender) != self._log.term
        self._last_vote[sender] = self._log.term
        return first

    def _resend(self, peer: str, index: int) -> None:
        # Once only: every message in flight draws the same refusal. If this is lost, the heartbeats take over.
        if self._last_resend.get(peer) != (self._log.term, index):
            self._last_resend[peer] = (self._log.term, index)
            self.engine.replicate()

    def _receive_append(self, leader: str, append: Message) -> None:
        if (base := append.get("base")) and self._may_take(base):
            self._hear_leader(leader, append, matched=0)
            self._log.rebase(base)
            self.engine.follow_base()
        if self._log.term_at(append["prevLogIdx"]) == append["prevLogTerm"]:
            self._truncate_only_on_conflict(leader, append)
            self._derive_voters()
        else:
            self._hear_leader(leader, append, matched=0)
            self._refuse(leader)

    def _may_take(self, base: RaftBase) -> bool:
        """Rule 9: a voter counts as having the entries up to a base only once their payloads are on its own disk."""
        lacks_it = base.index > self._log.commit_index and self._log.term_at(base.index) != base.term
        return lacks_it and base.floor <= self.stored

    def _truncate_only_on_conflict(self, leader: str, append: Message) -> None:
        """Rule 3: the library drops all that follows an append, so a late one would drop acknowledged entries."""
        held = list(takewhile(lambda entry: self._log.term_at(entry.position) == entry.term, append["entries"]))
        matched, new = append["prevLogIdx"] + len(held), append["entries"][len(held) :]
        if not new:
            self._hear_leader(leader, append, matched)
            self.engine.send(leader, append_reply(accepted=True, next_index=matched + 1))
        elif matched >= self._log.commit_index:  # no sound leader contradicts a committed entry
            rest = {"prevLogIdx": matched, "prevLogTerm": self._log.term_at(matched), "entries": new}
            self.engine.deliver(leader, append | rest)

    def _hear_leader(self, leader: str, append: Message, matched: int) -> None:
        """Pass on the term and the commit index, in a form that leaves the entries alone."""
        commit_index = min(append["commit_index"], matched)
        self.engine.deliver(leader, {"type": APPEND, "term": append["term"], "commit_index": commit_index})

    def _refuse(self, sender: str) -> None:
        # Name a point that is sure to match. The library would step back one entry for each heartbeat.
        last = self._log.last
        matched = last.position if last.term == self._log.term else self._log.commit_index
        self.engine.send(sender, append_reply(accepted=False, next_index=matched + 1))
