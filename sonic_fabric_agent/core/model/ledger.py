"""The ledger: the committed entries of one epoch, and the objects that they add up to.

Raft orders the entries among the voters; gossip copies them to every switch. An entry states its results and its own
index, so any prefix of the list is consistent, and replaying it never depends on the allocator's code.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from .entries import LedgerEntry, LedgerObject, LedgerPosition, LedgerWrite
from .errors import NeedsLevel, Refused, TooNew
from .levels import LEVEL
from .objects import (
    ENDORSEMENTS,
    KINDS,
    LEASE,
    OBJECTS_LEVEL,
    OPERATOR,
    PLACE,
    RETIRED,
    SETTINGS,
    SITE,
    TOMBSTONE,
    TURNS,
    Edit,
    Kind,
    delete,
    put,
)
from .operators import Endorsements, Operator
from .records import Lease, Retired, Tombstone
from .settings import Settings
from .site import NO_SITE, Place, PortEdit, Site, Turn
from .storage import Codec
from .text import parse_mac

# Entries give way to a snapshot once they outweigh both this and the last one, so each byte is rewritten about once.
SNAPSHOT_AFTER = 64 << 10


class Ledger:
    def __init__(self, entries: tuple[LedgerEntry, ...], codec: Codec) -> None:
        """Raises ValueError if the entries are corrupt."""
        self._codec = codec
        self._start(entries[0])
        self.extend(entries[1:])

    @property
    def level(self) -> int:
        return self.position.level

    @property
    def settings(self) -> Settings:
        return self.values(SETTINGS).get("") or Settings()

    @property
    def leases(self) -> Mapping[str, Lease]:
        return self.values(LEASE)

    @property
    def removed(self) -> Mapping[str, Tombstone]:
        return self.values(TOMBSTONE)

    @property
    def site(self) -> Site:
        return self.values(SITE).get("") or NO_SITE

    @property
    def turns(self) -> tuple[Turn, ...]:
        turns = self.values(TURNS).get("")
        return turns.ports if turns and turns.revision == self.site.revision else ()

    @property
    def operators(self) -> Mapping[str, Operator]:
        return self.values(OPERATOR)

    @property
    def endorsements(self) -> Endorsements:
        return self.values(ENDORSEMENTS).get("") or Endorsements()

    def removed_named(self, name: str) -> list[Tombstone]:
        """By hostname or chassis id."""
        return [stone for stone in self.removed.values() if name == stone.name or parse_mac(name) == stone.chassis_id]

    def place(self, chassis_id: str) -> Place:
        return self.values(PLACE).get(chassis_id) or Place(chassis_id)

    def untaken(self, chassis_id: str, edits: Iterable[PortEdit]) -> tuple[PortEdit, ...]:
        """Those of a switch's edits that are not in the site yet."""
        return tuple(edit for edit in edits if edit.serial > self.place(chassis_id).taken)

    def is_beyond(self, level: int) -> bool:
        """Whether an agent of that level must not act on it."""
        return self.partial or self.level > level

    def taken(self) -> list[Lease]:
        """The leases whose addresses nobody else may get."""
        return [*self.leases.values(), *(stone.lease for stone in self.removed.values() if stone.lease)]

    def values(self, kind: Kind) -> Mapping[str, Any]:
        return self._values[kind.name]

    def revision(self, kind: str, key: str) -> int:
        return self._revisions[kind].get(key, 0)

    def objects(self) -> Iterator[LedgerObject]:
        for kind, stored in self._data.items():
            yield from (LedgerObject(kind, key, data, self._revisions[kind][key]) for key, data in stored.items())

    def next_entry(self, *edits: Edit, absorbed: tuple[str, ...] = (), level: int | None = None) -> LedgerEntry:
        """The entry that makes these edits, in the form of the fabric's level, or of the one that it is raised to."""
        entry = LedgerEntry(self.position.group, self.position.length, absorbed=absorbed, level=level or self.level)
        if (needed := max((edit.level for edit in edits), default=1)) > entry.level:
            raise NeedsLevel(needed)
        writes = tuple(map(self._write_for, edits))
        if not self._as_expected(writes):
            raise Refused("Another change came first, and this one was not made. Try again.")
        return replace(entry, writes=writes) if entry.level >= OBJECTS_LEVEL else _with_level_1_edits(entry, edits)

    def after(self, *entries: LedgerEntry) -> "Ledger":
        """A copy that has taken these."""
        twin = copy(self)
        twin._hashes = list(self._hashes)
        twin._data, twin._revisions = _copied(self._data), _copied(self._revisions)
        twin._values = _copied(self._values)
        twin.extend(entries)
        return twin

    def extend(self, entries: Iterable[LedgerEntry]) -> None:
        """Take each entry that is next in line, and any snapshot that is ahead. Raises ValueError at a corrupt one.

        An entry that was worked out from any other state has another index or level, and is passed over.
        """
        for entry in entries:
            position = self.position
            if entry.group != position.group or entry.level < position.level or entry.index < position.length:
                continue
            if entry.origin:
                self._start(entry)
            elif entry.index == position.length:
                self._take_snapshot_if_due()  # first, so that neighbours can still be sent the entry alone
                self._append(entry)

    def entries_from(self, index: int) -> tuple[LedgerEntry, ...]:
        """What the holder of the first `index` entries lacks."""
        return self.entries[max(0, index - self.entries[0].index) :]

    def hash_at(self, length: int) -> int | None:
        """None if the ledger is shorter, or a snapshot has replaced that part."""
        offset = length - 1 - self.entries[0].index
        return self._hashes[offset] if 0 <= offset < len(self._hashes) else None

    def hash_after(self, entry: LedgerEntry) -> int:
        return _chain(self._hashes[-1], self._codec.encode(entry))

    def forks_from(self, other: LedgerPosition | None) -> bool:
        """Whether the two are known to have different entries at one index."""
        if other is None or other.group != self.position.group or other.hash is None:
            return False
        return self.hash_at(other.length) not in (None, other.hash)

    def _start(self, first: LedgerEntry) -> None:
        has_settings = first.settings or any(stored.kind == SETTINGS.name for stored in first.objects)
        is_placed = first.index == 0 or first.hash is not None
        if first.origin is None or not is_placed or not (has_settings or first.level > LEVEL):
            raise ValueError("a ledger must begin with its origin and settings")
        changes = self._read(first)
        self.origin = origin = first.origin
        self.partial = False  # something in it is from a later release, so its values cannot be acted on
        self._data: dict[str, dict[str, bytes]] = defaultdict(dict)
        self._revisions: dict[str, dict[str, int]] = defaultdict(dict)
        self._values: dict[str, dict[str, Any]] = defaultdict(dict)
        self._apply(first, changes)
        self._rebase(first, _chain(0, self._codec.encode(first)) if first.hash is None else first.hash)
        self.position = LedgerPosition(
            origin.fabric_id, origin.epoch, first.group, first.index + 1, first.absorbed, first.level, self._hashes[0]
        )

    def _rebase(self, first: LedgerEntry, hash_: int) -> None:
        self.entries: tuple[LedgerEntry, ...] = (first,)
        self._hashes = [hash_]  # after each entry
        self._room = max(SNAPSHOT_AFTER, len(self._codec.encode(first)))  # bytes until the next snapshot

    def _append(self, entry: LedgerEntry) -> None:
        changes = self._read(entry)
        changes = changes if self._as_expected(entry.writes) else []
        self._apply(entry, [*changes, *self._retirements(changes, entry.index + 1)])
        self.entries += (entry,)
        self._hashes.append(self.hash_after(entry))
        self._room -= len(self._codec.encode(entry))
        absorbed = self.position.absorbed + entry.absorbed
        self.position = replace(
            self.position, length=entry.index + 1, absorbed=absorbed, level=entry.level, hash=self._hashes[-1]
        )

    def _retirements(self, changes: list["_Change"], revision: int) -> Iterator["_Change"]:
        """Whoever wrote the entry, a lease that it replaces is retired, and a purge frees all of a switch's."""
        leased = {key: value for kind, key, _, _, value in changes if kind == LEASE.name and value}
        for key, new in leased.items():
            if retired := retire(self.values(RETIRED).get(key), self.leases.get(key), new):
                yield RETIRED.name, key, self._codec.encode(retired), revision, retired
        for kind, key, data, _, _ in changes:
            if kind == TOMBSTONE.name and data is None and key not in leased and key in self.removed:
                yield RETIRED.name, key, None, revision, None

    def _take_snapshot_if_due(self) -> None:
        position = self.position
        if self._room < 0 and OBJECTS_LEVEL <= position.level <= LEVEL and not self.partial:
            snapshot = LedgerEntry(
                position.group,
                position.length - 1,
                self.origin,
                absorbed=position.absorbed,
                level=position.level,
                objects=tuple(self.objects()),
                hash=position.hash,
            )
            # Decoding keeps one copy of equal entries, and all who hold this ledger make the same snapshot.
            self._rebase(self._codec.decode(LedgerEntry, self._codec.encode(snapshot)), self._hashes[-1])

    def _read(self, entry: LedgerEntry) -> list["_Change"]:
        """Everything is decoded before anything is changed, so that a corrupt entry leaves no trace."""
        revision = entry.index + 1
        return [
            *((edit.kind, edit.key, self._bytes(edit.value), revision, edit.value) for edit in _level_1_edits(entry)),
            *((each.kind, each.key, each.data, each.revision, self._value(each, entry)) for each in entry.objects),
            *((each.kind, each.key, each.data, revision, self._value(each, entry)) for each in entry.writes),
        ]

    def _value(self, stored: LedgerObject | LedgerWrite, entry: LedgerEntry) -> Any:
        """None if it is deleted, of an unknown kind, or too new."""
        kind = KINDS.get(stored.kind)
        if kind is None or stored.data is None:
            return None
        try:
            value: Any = self._codec.decode(kind.cls, stored.data)
        except ValueError as error:
            if isinstance(error, TooNew) or entry.level > LEVEL:
                return None
            raise
        if kind.key(value) != stored.key:
            raise ValueError(f"a {kind.name} is stored under another's key")
        return None if value.partial else value

    def _apply(self, entry: LedgerEntry, changes: list["_Change"]) -> None:
        self.partial |= bool(entry.unknown)
        for kind, key, data, revision, value in changes:
            if data is None:
                self._data[kind].pop(key, None)
                self._revisions[kind].pop(key, None)
            else:
                self._data[kind][key], self._revisions[kind][key] = data, revision
            if value is None:
                self._values[kind].pop(key, None)
                self.partial |= data is not None and kind in KINDS
            else:
                self._values[kind][key] = value

    def _as_expected(self, writes: Iterable[LedgerWrite]) -> bool:
        return all(write.expected == self.revision(write.kind, write.key) for write in writes)

    def _write_for(self, edit: Edit) -> LedgerWrite:
        expected = self.revision(edit.kind, edit.key) if edit.expected is None else edit.expected
        return LedgerWrite(edit.kind, edit.key, self._bytes(edit.value), expected)

    def _bytes(self, value: object) -> bytes | None:
        return value if value is None or isinstance(value, bytes) else self._codec.encode(value)


_Change = tuple[str, str, bytes | None, int, Any]  # an object's kind, key, bytes, revision and value


def retire(retired: Retired | None, old: Lease | None, new: Lease) -> Retired | None:
    """The switch's retired leases once `new` has replaced `old`, or None if that adds nothing to them."""
    if old is None or all(was in (None, now) for was, now in zip(old.numbers, new.numbers, strict=True)):
        return None
    earlier = (lease for lease in (retired.leases if retired else ()) if lease.numbers != old.numbers)
    return Retired(new.chassis_id, (*earlier, old))


def _copied(by_kind: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return defaultdict(dict, {kind: dict(objects) for kind, objects in by_kind.items()})


def _chain(previous: int, entry: bytes) -> int:
    return int.from_bytes(blake2b(previous.to_bytes(8) + entry, digest_size=8).digest())


def _level_1_edits(entry: LedgerEntry) -> Iterator[Edit]:
    if entry.settings:
        yield put(entry.settings)
    for stone in entry.removed:
        yield from (delete(LEASE, stone.chassis_id), put(stone))
    yield from (delete(TOMBSTONE, chassis_id) for chassis_id in entry.purged)
    for lease in entry.leases:
        yield from (delete(TOMBSTONE, lease.chassis_id), put(lease))


def _with_level_1_edits(entry: LedgerEntry, edits: tuple[Edit, ...]) -> LedgerEntry:
    def values(kind: Kind) -> tuple[Any, ...]:
        return tuple(edit.value for edit in edits if edit.kind == kind.name and edit.value)

    purged = tuple(edit.key for edit in edits if edit.kind == TOMBSTONE.name and edit.value is None)
    settings = next(iter(values(SETTINGS)), None)
    return replace(entry, settings=settings, leases=values(LEASE), removed=values(TOMBSTONE), purged=purged)
