"""The keys of watched tables, so that reading a few LLDP rows does not scan past every route in APPL_DB.

Only names are kept. Rows are always fetched afresh, so a deletion or a FLUSHDB shows in the very next read. A new key
is learnt from its event, before the watcher reports the change.
"""

import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from .interface import Db

RESCAN = 300.0  # seconds; a safety net for keys that come without an event
MAX_KEYS = 100_000  # bounds the names kept for a table that changes but is never read


@dataclass
class _Tracked:
    keys: set[str] = field(default_factory=set)
    scanned: float = -math.inf


@dataclass(frozen=True)
class Loan:
    keys: list[str] | None  # every key that may exist, or None if the table has to be scanned
    tracked: _Tracked
    scanned: float


class KeyIndex:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tables: dict[tuple[Db, str], _Tracked] = {}

    def track(self, db: Db, tables: Iterable[str]) -> None:
        """From now on, every event in these tables is passed to `add`."""
        with self._lock:
            self._tables.update({(db, table): _Tracked() for table in tables})

    def untrack(self, db: Db, tables: Iterable[str]) -> None:
        with self._lock:
            for table in tables:
                self._tables.pop((db, table), None)

    def add(self, db: Db, table: str, key: str) -> None:
        with self._lock:
            if tracked := self._tables.get((db, table)):
                tracked.keys.add(key)
                if len(tracked.keys) > MAX_KEYS:
                    self._tables[db, table] = _Tracked()

    def borrow(self, db: Db, table: str) -> Loan:
        """Take the keys out for a read. If the read fails and they are not given back, the next one scans."""
        now = time.monotonic()
        with self._lock:
            tracked = self._tables.get((db, table)) or _Tracked()
            fresh = now - tracked.scanned < RESCAN
            loan = Loan(list(tracked.keys), tracked, tracked.scanned) if fresh else Loan(None, tracked, now)
            tracked.keys, tracked.scanned = set(), -math.inf
        return loan

    def give_back(self, loan: Loan, found: Iterable[str]) -> None:
        """The keys that turned out to exist join those that arrived during the read."""
        with self._lock:
            loan.tracked.keys.update(found)
            loan.tracked.scanned = loan.scanned
