"""The one interface to SONiC's Redis databases."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

Row = Mapping[str, str]  # without SONiC's NULL placeholder, so a bare row is empty
Table = Mapping[str, Row]  # by the key after the table's name, such as "Ethernet0|10.0.0.1/30"
Tables = Mapping[str, Table]


class Db(StrEnum):
    APPL = "APPL_DB"
    ASIC = "ASIC_DB"
    CONFIG = "CONFIG_DB"
    COUNTERS = "COUNTERS_DB"
    STATE = "STATE_DB"


class DatabaseDown(Exception):
    """Redis did not answer. The next call connects afresh."""


@dataclass(frozen=True)
class Write:
    """Set `fields` and drop `unset`, leaving a row's other fields alone; or delete the row if `fields` is None."""

    table: str
    key: str
    fields: Row | None
    unset: tuple[str, ...] = ()


class Database(Protocol):
    def read(self, db: Db, tables: Iterable[str]) -> Tables:
        """Every row of these tables; an absent table is empty. A hash named just like its table has the key ""."""

    def read_rows(self, db: Db, names: Iterable[str]) -> Table:
        """The rows that exist of these, by their whole names. It scans nothing."""

    def config_loaded(self) -> bool:
        """Whether CONFIG_DB_INITIALIZED is "1". It is "0" during boot and absent during a reload."""

    def write(self, db: Db, writes: Sequence[Write]) -> None:
        """Apply the writes in order."""

    def produce(self, table: str, key: str, fields: Row) -> None:
        """Hand fields to the daemon that consumes this table of APPL_DB. It would not notice a plain write."""

    def watch(self, tables: Mapping[Db, Iterable[str]], changed: Callable[[Db, str], None]) -> None:
        """Call `changed(db, table)` from another thread until `close`, and for every table after each reconnection.

        FLUSHDB sends no event, so callers also read on a timer.
        """

    def close(self) -> None: ...
