"""The ledger: the committed changes of one epoch, and the settings and leases that they add up to.

Raft orders the changes among the voters; gossip copies them to every switch. A change states its results and its own
index, so any prefix of the list is consistent, and replaying it never depends on the allocator's code.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from .records import Lease, Settings, Tombstone
from .types import ChassisId, Counter


@dataclass(frozen=True, slots=True)
class Origin:
    """How an epoch began, by founding or by recovery."""

    fabric_id: str
    epoch: Counter
    founder: str  # the voter id with which its Raft group starts


@dataclass(frozen=True)
class LedgerEntry:
    group: str  # the epoch's Raft group: random, since two recoveries may pick the same epoch number
    index: int
    origin: Origin | None = None  # on the first change only
    settings: Settings | None = None
    leases: tuple[Lease, ...] = ()
    absorbed: tuple[str, ...] = ()  # fabrics whose switches now belong to this one
    removed: tuple[Tombstone, ...] = ()
    purged: tuple[ChassisId, ...] = ()  # tombstones that go; so does that of a switch that gets a lease


@dataclass(frozen=True, slots=True)
class LedgerPosition:
    """Which ledger a switch holds, and how much of it."""

    fabric_id: str
    epoch: int
    group: str
    length: int
    absorbed: tuple[str, ...]

    def supersedes(self, other: "LedgerPosition | None") -> bool:
        """Whether the holder of `other` must give it up for this ledger."""
        if other is None:
            return True
        if other.fabric_id == self.fabric_id:
            return (self.epoch, self.group) > (other.epoch, other.group)
        if self.fabric_id in other.absorbed and other.fabric_id in self.absorbed:  # each was told to join the other
            return (self.epoch, self.fabric_id) > (other.epoch, other.fabric_id)
        return other.fabric_id in self.absorbed

    def includes(self, fabric_id: str | None) -> bool:
        return fabric_id is None or fabric_id == self.fabric_id or fabric_id in self.absorbed


def foreign(one: LedgerPosition | None, other: LedgerPosition | None) -> bool:
    """Whether two switches are in fabrics that must not mix."""
    return bool(one and other and not one.includes(other.fabric_id) and not other.includes(one.fabric_id))


class Ledger:
    def __init__(self, entries: tuple[LedgerEntry, ...]) -> None:
        first = entries[0]
        if first.origin is None or first.settings is None or first.index != 0:
            raise ValueError("a ledger must begin with its origin and settings")
        self.origin = first.origin
        self.settings = first.settings
        self.entries: tuple[LedgerEntry, ...] = ()
        self.leases: dict[str, Lease] = {}
        self.removed: dict[str, Tombstone] = {}
        self.position = LedgerPosition(self.origin.fabric_id, self.origin.epoch, first.group, 0, ())
        self.extend(entries)

    def extend(self, entries: Iterable[LedgerEntry]) -> None:
        """Append each change that is next in line. One worked out from any other state is passed over."""
        position = self.position
        taken: list[LedgerEntry] = []
        absorbed = position.absorbed
        for entry in entries:
            if (entry.group, entry.index) == (position.group, position.length + len(taken)):
                taken.append(entry)
                self._apply(entry)
                absorbed += entry.absorbed
        if taken:
            self.entries += tuple(taken)
            self.position = LedgerPosition(
                position.fabric_id, position.epoch, position.group, len(self.entries), absorbed
            )

    def next_entry(self) -> LedgerEntry:
        return LedgerEntry(self.position.group, self.position.length)

    def taken(self) -> list[Lease]:
        """The leases whose addresses nobody else may get."""
        return [*self.leases.values(), *(stone.lease for stone in self.removed.values() if stone.lease)]

    def _apply(self, entry: LedgerEntry) -> None:
        self.settings = entry.settings or self.settings
        for stone in entry.removed:
            self.leases.pop(stone.chassis_id, None)
            self.removed[stone.chassis_id] = stone
        for chassis_id in (*entry.purged, *(lease.chassis_id for lease in entry.leases)):
            self.removed.pop(chassis_id, None)
        self.leases.update((lease.chassis_id, lease) for lease in entry.leases)
