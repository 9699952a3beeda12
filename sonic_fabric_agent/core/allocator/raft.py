"""What the allocator needs from Raft. `consensus/` provides it."""

from collections.abc import Set
from typing import Protocol

from ..model.records import RaftStatus

MAX_PAYLOAD = 900_000


class Raft(Protocol):
    """One node. Only `tick` touches the disk, and nothing leaves before it has."""

    @property
    def voter_id(self) -> str:
        """`chassis/incarnation`. The incarnation is random, and lives and dies with the journal."""

    @property
    def group(self) -> str | None:
        """The group that the journal belongs to."""

    @property
    def journal_size(self) -> int:
        """Bytes synced so far, those since compacted included. It never shrinks under one `voter_id`."""

    @property
    def floor(self) -> int:
        """The length of ledger that stands in for the payloads that the log no longer has."""

    @property
    def status(self) -> RaftStatus | None:
        """None outside a group."""

    @property
    def idle_leader(self) -> bool:
        """This node leads, and all that it holds or was asked is committed and has been returned by `tick`."""

    @property
    def next_tick(self) -> float:
        """When `tick` is next due if nothing is received or asked. Infinite if there is nothing to do."""

    def join(self, group: str, founder: str) -> None:
        """Leave any other group for this one, whose first and only founding voter is `founder`."""

    def renew(self, chassis_id: str) -> None:
        """Become a new node, outside any group."""

    def set_reachable(self, voter_ids: Set[str]) -> None:
        """Name the nodes that messages can reach. A node that cannot reach a majority does not campaign."""

    def set_eligible(self, eligible: bool) -> None:
        """A node that is not eligible votes and keeps the log, but does not lead."""

    def set_stored(self, length: int) -> None:
        """Give the length of the ledger on disk. The node takes no log whose floor is above that."""

    def compact(self) -> None:
        """Allow the node to drop every payload returned so far, since the stored ledger has them."""

    def receive(self, sender: str, message: bytes) -> None:
        """Take a message that may be late, repeated or malformed."""

    def propose(self, payload: bytes) -> None:
        """Ask to commit `payload`. This and the three below do nothing on a follower."""

    def add_voter(self, voter_id: str) -> None: ...

    def remove_voter(self, voter_id: str) -> None: ...

    def hand_over(self, voter_id: str) -> None:
        """Ask another voter to lead."""

    def tick(self, now: float) -> tuple[list[tuple[str, bytes]], list[bytes]]:
        """Return (recipient, message) pairs to send, and newly committed payloads: after a start, all it has."""


def chassis_of(voter_id: str) -> str:
    return voter_id.partition("/")[0]
