"""What a ledger is made of: its entries, the objects that they write, and a position in it."""

from dataclasses import dataclass, field

from .levels import Extensible
from .records import Lease, Tombstone
from .settings import Settings
from .types import ChassisId, Counter


@dataclass(frozen=True, slots=True)
class Origin:
    """How an epoch began, by founding or by recovery."""

    fabric_id: str
    epoch: Counter
    founder: str  # the voter id with which its Raft group starts


@dataclass(frozen=True, slots=True)
class LedgerObject:
    """Its value stays in bytes, so that it can be stored and copied by an agent that does not know its kind."""

    kind: str
    key: str
    data: bytes
    revision: Counter = 1  # the length of the ledger when it was last put


@dataclass(frozen=True, slots=True)
class LedgerWrite:
    kind: str
    key: str
    data: bytes | None  # None deletes the object
    expected: Counter  # the revision that it must have; 0 if it must not exist


@dataclass(frozen=True)
class LedgerEntry(Extensible):
    """One change or, if it has an origin, the whole ledger so far: the start of an epoch, or a snapshot."""

    group: str  # the epoch's Raft group: random, since two recoveries may pick the same epoch number
    index: int
    origin: Origin | None = None
    # Level 1 can say only these.
    settings: Settings | None = None
    leases: tuple[Lease, ...] = ()
    absorbed: tuple[str, ...] = ()  # fabrics whose switches now belong to this one
    removed: tuple[Tombstone, ...] = ()  # each ends that switch's lease
    purged: tuple[ChassisId, ...] = ()  # tombstones that go; so does that of a switch that gets a lease
    level: int = 1  # the fabric's, from this entry on
    writes: tuple[LedgerWrite, ...] = ()  # all are made, or none
    objects: tuple[LedgerObject, ...] = ()  # with an origin only
    hash: int | None = None  # on a snapshot: that of the entries that it stands for


@dataclass(frozen=True, slots=True)
class LedgerPosition:
    """Which ledger a switch holds, and how much of it."""

    fabric_id: str
    epoch: int
    group: str
    length: int
    absorbed: tuple[str, ...]
    level: int = 1
    hash: int | None = field(default=None, compare=False)  # of every entry so far. Release 0.1 gives none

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
