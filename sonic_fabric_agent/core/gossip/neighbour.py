"""A gossip neighbour, and its life cycle as three tables of states. An event that a table lacks changes nothing.

`Standing` says whether we gossip with it at all, `Sync` how far we have caught up with it, and `Branch` where its
stream is in the flooding tree.
"""

from collections.abc import Set
from dataclasses import dataclass
from enum import Enum, auto
from math import inf

from ..model.entries import LedgerPosition, foreign
from ..model.messages import Hello, Keepalive, Pull


class Standing(Enum):
    MEMBER = auto()
    TWIN = auto()  # it claims our own chassis id
    FOREIGN = auto()  # it is in another fabric
    REMOVED = auto()  # it was, or it says that we were
    TOO_OLD = auto()  # it is at level 1, and would misread a ledger above that


class Sync(Enum):
    NEW = auto()
    FIRST_PULL = auto()
    CAUGHT_UP = auto()  # we have had all that it had, at least once
    PULLING = auto()


class Branch(Enum):
    OFF_TREE = auto()
    PARENT = auto()
    FORMER_PARENT = auto()  # its news may still have come down the tree, so that is not sent up
    CHILD = auto()


class Event(Enum):
    PULLED = auto()
    ANSWERED = auto()
    UNANSWERED = auto()  # the pull timed out, or only part of the answer came
    AGREED = auto()  # its keepalive shows that it has what we have
    SUBSCRIBES = auto()
    # One of these is found at every flush.
    IS_PARENT = auto()
    IS_CHILD = auto()
    IS_NEITHER = auto()


SYNC = {
    Sync.NEW: {Event.PULLED: Sync.FIRST_PULL, Event.ANSWERED: Sync.CAUGHT_UP, Event.AGREED: Sync.CAUGHT_UP},
    Sync.FIRST_PULL: {Event.ANSWERED: Sync.CAUGHT_UP, Event.UNANSWERED: Sync.NEW, Event.AGREED: Sync.PULLING},
    Sync.CAUGHT_UP: {Event.PULLED: Sync.PULLING},
    Sync.PULLING: {Event.ANSWERED: Sync.CAUGHT_UP, Event.UNANSWERED: Sync.CAUGHT_UP},
}
BRANCH = {
    Branch.OFF_TREE: {Event.IS_PARENT: Branch.PARENT, Event.IS_CHILD: Branch.CHILD},
    Branch.PARENT: {Event.IS_NEITHER: Branch.FORMER_PARENT, Event.SUBSCRIBES: Branch.CHILD},
    Branch.FORMER_PARENT: {Event.IS_PARENT: Branch.PARENT, Event.SUBSCRIBES: Branch.OFF_TREE},
    Branch.CHILD: {Event.IS_PARENT: Branch.PARENT, Event.IS_NEITHER: Branch.OFF_TREE},
}


@dataclass(eq=False)
class Neighbour:
    """The far end of one stream that has said hello."""

    session: int
    port: str
    hello: Hello
    sync: Sync = Sync.NEW
    branch: Branch = Branch.OFF_TREE
    position: LedgerPosition | None = None  # its ledger, as last heard or sent
    heard: Keepalive | None = None
    told: tuple[Keepalive, LedgerPosition | None] | None = None
    keepalive_at: float = -inf
    has_my_version: int = -1
    has_my_layer: int | None = None
    backlog: tuple[str, ...] = ()  # the chassis ids of news that did not fit in its last message
    asks: Pull | None = None
    answered: bool = False  # one of its pulls
    pull_at: float = -inf  # when to pull from it
    pull_start: int = 0  # where its last answer broke off
    pull_deadline: float = -inf

    @property
    def on_tree(self) -> bool:
        return self.branch in (Branch.PARENT, Branch.CHILD)

    @property
    def above(self) -> bool:
        return self.branch in (Branch.PARENT, Branch.FORMER_PARENT)

    @property
    def pulling(self) -> bool:
        return self.sync in (Sync.FIRST_PULL, Sync.PULLING)

    @property
    def bars_us(self) -> bool:
        return self.heard is not None and self.heard.removed

    def note(self, event: Event) -> None:
        self.sync = SYNC[self.sync].get(event, self.sync)
        self.branch = BRANCH[self.branch].get(event, self.branch)

    def standing(self, chassis_id: str, ours: LedgerPosition | None, barred: Set[str]) -> Standing:
        """As seen by the switch with this chassis id and ledger, which bars these removed switches."""
        theirs = self.position
        if self.hello.chassis_id == chassis_id:
            return Standing.TWIN
        if foreign(ours, theirs):
            return Standing.FOREIGN
        if self.hello.chassis_id in barred or self.bars_us:
            return Standing.REMOVED
        if ours and self.hello.level == 1 < ours.level and not (theirs and ours.fabric_id in theirs.absorbed):
            return Standing.TOO_OLD
        return Standing.MEMBER
