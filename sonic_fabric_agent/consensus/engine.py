"""pysyncobj with no thread, socket, file, clock or pickle. No other module uses its private names."""

import _socket
import math
import random
import socket
from collections import deque
from collections.abc import Set
from contextvars import ContextVar
from typing import Any

from pysyncobj import SyncObj, SyncObjConf, syncobj
from pysyncobj.node import Node
from pysyncobj.transport import Transport

from ..core.allocator.raft import MAX_PAYLOAD
from .entries import ADD_VOTER, PAYLOAD, voter_change
from .log import Log
from .messages import Message

HEARTBEAT = 0.8  # two must fit in the 1.75 s after which release 0.1 campaigns
ELECTION_TIMEOUT = (2.5, 3.5)
STEP_DOWN_AFTER = 3.75
# Term after term means that votes take longer than the timeouts, as on a starved processor. So those are stretched.
STRETCH = {3: 2, 4: 4}  # by the number of new terms within STORM seconds
STORM = 90.0
_JUST_AFTER = 1e-6  # the library acts once a deadline has passed, not when it is reached

# Rule 2: the library's snapshots can lose committed entries in three ways. `Log.rebase` takes their place.
NEVER_COMPACT: dict[str, Any] = {"logCompactionMinEntries": math.inf, "logCompactionMinTime": math.inf}

# The library finds its clock and its journal through module globals, so these two hold for the whole process.
_now: ContextVar[float] = ContextVar("now")
syncobj.monotonicTime = _now.get
syncobj.createJournal = lambda log: log
# Importing the library replaces this with a function that works only on Windows.
socket.inet_ntop = _socket.inet_ntop


class _Outbox(Transport):  # type: ignore[misc]
    def __init__(self, log: Log) -> None:
        super().__init__(None, None, ())
        self._log = log
        self.messages: list[tuple[str, Message]] = []

    def send(self, node: Node, message: Message) -> bool:
        log = self._log
        if message.get("prevLogIdx") == log.first.position > 1:
            message = {**message, "base": log.base_at(log.first.position, log.floor)}
        self.messages.append((node.id, {**message, "term": log.term}))  # rule 4: its replies carry no term
        return True


class Engine(SyncObj):  # type: ignore[misc]
    """Every call acts at the time last given to the constructor or to `set_time`."""

    def __init__(self, voter_id: str, log: Log, rng: random.Random, now: float) -> None:
        _now.set(now)
        self._log = log
        self._term = log.term
        self._new_terms: deque[float] = deque(maxlen=max(STRETCH))  # when each began
        self._rng = rng
        self._outbox = _Outbox(log)
        self._may_campaign = False
        self._settings = SyncObjConf(
            autoTick=False,
            journalFile=log,
            dynamicMembershipChange=True,
            commandsWaitLeader=False,
            appendEntriesPeriod=HEARTBEAT,
            raftMinTimeout=ELECTION_TIMEOUT[0],
            raftMaxTimeout=ELECTION_TIMEOUT[1],
            appendEntriesBatchSizeBytes=len(PAYLOAD) + MAX_PAYLOAD + 1,  # an entry this big would be sent in pickles
            **NEVER_COMPACT,
        )
        super().__init__(Node(voter_id), (), self._settings, nodeClass=Node, transport=self._outbox)
        self._committed: list[tuple[int, bytes]] = []
        self.follow_base()

    def set_time(self, now: float) -> None:
        _now.set(now)

    def follow_base(self) -> None:
        """All up to the log's base counts as committed and applied."""
        self._SyncObj__raftCommitIndex = self._log.commit_index
        self._SyncObj__raftLastApplied = max(self.raftLastApplied, self._log.first.position)

    def take_committed(self) -> list[tuple[int, bytes]]:
        """The index and payload of each entry that has been committed since the last call, or since the base."""
        committed, self._committed = self._committed, []
        return committed

    def leads(self) -> bool:
        return bool(self._isLeader())

    def set_peers(self, voter_ids: Set[str]) -> None:
        """Name the other voters. Not for a leader, which tracks each one's progress."""
        self._SyncObj__otherNodes = set(map(Node, voter_ids))

    def set_reachable(self, voter_ids: Set[str]) -> None:
        self._SyncObj__connectedNodes = set(map(Node, voter_ids))

    def allow_campaign(self, allowed: bool) -> None:
        if allowed and not self._may_campaign:
            self.restart_election_timer()  # there may be a leader that it has had no chance to hear
        self._may_campaign = allowed

    def restart_election_timer(self) -> None:
        # A sole voter has nobody to wait for.
        wait = self._SyncObj__generateRaftTimeout() if self._SyncObj__otherNodes else -math.inf
        self._SyncObj__raftElectionDeadline = _now.get() + wait
        self._SyncObj__transferInProgress = False

    def follow(self, term: int) -> None:
        """Enter a later term, whose leader is not known yet."""
        self._SyncObj__setCurrentTerm(term, None)
        self._SyncObj__setState(syncobj._RAFT_STATE.FOLLOWER)
        self._SyncObj__raftLeader = None

    def deliver(self, sender: str, message: Message) -> None:
        self._outbox._onMessageReceived(Node(sender), message)

    def send(self, recipient: str, message: Message) -> None:
        self._outbox.send(Node(recipient), message)

    def append(self, command: bytes) -> None:
        self._applyCommand(command, None)
        self._checkCommandsToApply()

    def replicate(self) -> None:
        """Send now what would wait for the heartbeat. The library's own unbatched mode would open a pipe."""
        self._SyncObj__sendAppendEntries()

    def hand_over(self, voter_id: str) -> None:
        self.transferLeadership(Node(voter_id))

    def run_timers(self) -> None:
        """Campaign, commit, send heartbeats or step down, whichever is due."""
        self._settings.leaderFallbackTimeout = STEP_DOWN_AFTER * self._stretch()
        self.doTick(0)

    def next_timer(self) -> float:
        if self.leads() and self._SyncObj__otherNodes:
            return float(self._SyncObj__newAppendEntriesTime) + _JUST_AFTER
        if self._may_campaign:
            return float(self._SyncObj__raftElectionDeadline) + _JUST_AFTER
        return math.inf

    def take_messages(self) -> list[tuple[str, Message]]:
        messages, self._outbox.messages = self._outbox.messages, []
        return sorted(messages, key=lambda pair: pair[0])  # the library walks sets, in an order that varies by run

    def _stretch(self) -> int:
        now = _now.get()
        if self._log.term != self._term:
            self._term = self._log.term
            self._new_terms.append(now)
        return STRETCH.get(sum(now - began < STORM for began in self._new_terms), 1)

    # The rest replaces private methods of the library.

    def _SyncObj__generateRaftTimeout(self) -> float:
        return self._rng.uniform(*ELECTION_TIMEOUT) * self._stretch()

    def _SyncObj__sendAppendEntries(self) -> None:
        # Rule 2: to a voter that is behind the base, the library would send a snapshot of its own.
        next_indexes = self._SyncObj__raftNextIndex
        for node, index in next_indexes.items():
            next_indexes[node] = max(index, self._log.first.position + 1)
        super()._SyncObj__sendAppendEntries()

    def _SyncObj__connectedToAnyone(self) -> bool:
        return self._may_campaign  # it is asked only before a campaign

    def _SyncObj__parseChangeClusterRequest(self, command: bytes) -> tuple[str, str] | None:
        if change := voter_change(command):
            kind, voter = change
            return "add" if kind == ADD_VOTER else "rem", voter
        return None

    def _SyncObj__doApplyCommand(self, command: bytes) -> None:
        # Rule 6: the library would repeat a change of voters here, and so undo any later one that is in the log.
        if command.startswith(PAYLOAD):
            self._committed.append((self.raftLastApplied + 1, command[1:]))
