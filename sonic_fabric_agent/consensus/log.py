"""What a node must remember of one group: its term, its vote and the entries."""

from ..wire.raft_pb2 import JournalChange, RaftBase
from .entries import ADD_VOTER, NO_OP, Entry, Malformed, decode_entries, encode_entry, voter_change


class Log:
    """Its first entry is a base, which stands for all that was committed before it."""

    def __init__(self, founder: str) -> None:
        self.founder = founder
        self.floor = 0  # the length of ledger that has the payloads up to the base
        self.rebased = False  # since it was last recorded, so that only a whole new journal can hold it
        self._kept: int | None = None  # the last index that is still as recorded; None if all are
        self.term = 0
        self.voted_for: str | None = None
        self.commit_index = 1
        self.entries = [Entry(NO_OP, 1, 0)]  # pysyncobj starts every log with this one
        self._voters_since = [(1, frozenset({founder}))]
        self._mark_recorded()

    @property
    def voters(self) -> frozenset[str]:
        """A change of voters holds from the moment it is in the log, committed or not."""
        return self._voters_since[-1][1]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def last(self) -> Entry:
        return self.entries[-1]

    def term_at(self, index: int) -> int | None:
        return (
            self.entries[index - self.first.position].term
            if self.first.position <= index <= self.last.position
            else None
        )

    def base_at(self, index: int, floor: int) -> RaftBase:
        voters = next(voters for since, voters in reversed(self._voters_since) if since <= index)
        return RaftBase(index=index, term=self.term_at(index), voters=sorted(voters), floor=floor)

    def rebase(self, base: RaftBase) -> None:
        """Start from a committed base. The entries after it stay if they follow from it."""
        rest = self._after(base.index) if self.term_at(base.index) == base.term else []
        self.entries = [Entry(NO_OP, base.index, base.term)]
        self._voters_since = [(base.index, frozenset(base.voters))]
        self.floor, self.commit_index, self.rebased = base.floor, max(self.commit_index, base.index), True
        for entry in rest:
            self.add(*entry)

    def take_whole(self) -> tuple[RaftBase, JournalChange]:
        self._kept, self.rebased = self.first.position, False
        change = self.take_change()
        assert change
        return self.base_at(self.first.position, self.floor), change

    def take_change(self) -> JournalChange | None:
        """What has changed since the last call, if anything."""
        if self._recorded == (self.term, self.voted_for, self.commit_index) and self._kept is None:
            return None
        kept = self.last.position if self._kept is None else self._kept
        self._mark_recorded()
        return JournalChange(
            term=self.term,
            voted_for=self.voted_for,
            kept_index=kept,
            entries=map(encode_entry, self._after(kept)),
            commit_index=self.commit_index,
        )

    def replay(self, change: JournalChange) -> None:
        kept_term = self.term_at(change.kept_index)
        if kept_term is None or change.term < self.term:
            raise Malformed("a record does not follow from the one before it")
        self.deleteEntriesFrom(change.kept_index - self.first.position + 1)
        for entry in decode_entries(change.entries, change.kept_index, kept_term, change.term):
            self.add(*entry)
        if self.term_at(change.commit_index) is None:
            raise Malformed("a record commits an entry that is not there")
        self.term, self.voted_for, self.commit_index = change.term, change.voted_for or None, change.commit_index
        self._mark_recorded()

    def _after(self, index: int) -> list[Entry]:
        return self.entries[index - self.first.position + 1 :]

    def _mark_recorded(self) -> None:
        self._recorded = (self.term, self.voted_for, self.commit_index)
        self._kept = None

    def _mark_changed_after(self, kept: int) -> None:
        self._kept = kept if self._kept is None else min(self._kept, kept)

    # The rest is pysyncobj's Journal interface, less the methods that only its own compaction calls.

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, where: int | slice) -> Entry | list[Entry]:
        return self.entries[where]

    def add(self, command: bytes, index: int, term: int) -> None:
        self._mark_changed_after(index - 1)
        self.entries.append(Entry(command, index, term))
        if change := voter_change(command):
            kind, voter = change
            self._voters_since.append((index, self.voters | {voter} if kind == ADD_VOTER else self.voters - {voter}))

    def deleteEntriesFrom(self, kept: int) -> None:
        del self.entries[kept:]
        self._mark_changed_after(self.last.position)
        while self._voters_since[-1][0] > self.last.position:
            self._voters_since.pop()

    def getCurrentTerm(self) -> int:
        return self.term

    def getVotedForNodeId(self) -> str | None:
        return self.voted_for

    def setCurrentTerm(self, term: int, voted_for: str | None) -> None:
        self.term, self.voted_for = term, voted_for

    def getRaftCommitIndex(self) -> int:
        return self.commit_index

    def setRaftCommitIndex(self, index: int) -> None:
        self.commit_index = index

    def onOneSecondTimer(self) -> None:
        """Nothing here waits for a timer."""
