"""The kinds of object in the ledger, and edits to them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .entries import LedgerObject
from .levels import level_of
from .operators import Endorsements, Operator
from .records import Lease, LongOperation, Retired, Tombstone
from .settings import Settings
from .site import Place, Site, Turns


@dataclass(frozen=True)
class Kind:
    name: str
    cls: type
    key: Callable[[Any], str]
    level: int
    backed_up: bool = True


SETTINGS = Kind("settings", Settings, lambda settings: "", 1)
LEASE = Kind("lease", Lease, lambda lease: lease.chassis_id, 1)
TOMBSTONE = Kind("tombstone", Tombstone, lambda tombstone: tombstone.chassis_id, 1)
# The ledger puts these itself, at any level, when a lease changes.
RETIRED = Kind("retired", Retired, lambda retired: retired.chassis_id, 2, backed_up=False)
LONG_OPERATION = Kind("long-operation", LongOperation, lambda operation: "", 2, backed_up=False)
SITE = Kind("site", Site, lambda site: "", 2)
PLACE = Kind("place", Place, lambda place: place.chassis_id, 2)
TURNS = Kind("turns", Turns, lambda turns: "", 2, backed_up=False)
OPERATOR = Kind("operator", Operator, lambda operator: operator.name, 2)
ENDORSEMENTS = Kind("endorsements", Endorsements, lambda endorsements: "", 2)
KINDS = {
    kind.name: kind
    for kind in (SETTINGS, LEASE, TOMBSTONE, RETIRED, LONG_OPERATION, SITE, PLACE, TURNS, OPERATOR, ENDORSEMENTS)
}
OBJECTS_LEVEL = 2  # from which a ledger holds objects of any kind


@dataclass(frozen=True, slots=True)
class Edit:
    kind: str
    key: str
    value: Any  # a dataclass of that kind, the bytes of one, or None to delete it
    expected: int | None = None  # the revision that the edit was worked out from, if not the current one

    @property
    def level(self) -> int:
        return max(kind_level(self.kind), level_of(self.value))


def kind_level(name: str) -> int:
    return KINDS[name].level if name in KINDS else OBJECTS_LEVEL


def put(value: object, expected: int | None = None) -> Edit:
    kind = next(kind for kind in KINDS.values() if isinstance(value, kind.cls))
    return Edit(kind.name, kind.key(value), value, expected)


def delete(kind: Kind, key: str, expected: int | None = None) -> Edit:
    return Edit(kind.name, key, None, expected)


def copy(stored: LedgerObject) -> Edit:
    return Edit(stored.kind, stored.key, stored.data)
