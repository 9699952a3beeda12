"""SONiC's databases in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...sonic.db.interface import DatabaseDown, Db, Row, Table, Tables, Write


class MemoryDatabase:
    def __init__(self, changed: Callable[[Db, str], None], written: Callable[[Write], None] = lambda _: None) -> None:
        self.written = written
        self.tables: dict[Db, dict[str, dict[str, Row]]] = {db: defaultdict(dict) for db in Db}
        self.loaded = False
        self.down = False
        self.agent_writes: list[Write] = []
        self._changed = changed

    @property
    def config(self) -> dict[str, dict[str, Row]]:
        return self.tables[Db.CONFIG]

    def read(self, db: Db, tables: Iterable[str]) -> Tables:
        self._check()
        return {table: dict(self.tables[db][table]) for table in tables}

    def read_rows(self, db: Db, names: Iterable[str]) -> Table:
        self._check()
        places = {name: name.replace("|", ":", 1).partition(":") for name in names}
        rows = {name: self.tables[db][table].get(key) for name, (table, _, key) in places.items()}
        return {name: row for name, row in rows.items() if row is not None}

    def config_loaded(self) -> bool:
        self._check()
        return self.loaded

    def write(self, db: Db, writes: Sequence[Write]) -> None:
        self._check()
        self.agent_writes += writes if db == Db.CONFIG else ()
        for write in writes:
            self.written(write)
            old = self.tables[db][write.table].get(write.key, {})
            kept = {name: value for name, value in old.items() if name not in write.unset}
            self.put(db, write.table, write.key, None if write.fields is None else {**kept, **write.fields})

    def produce(self, table: str, key: str, fields: Row) -> None:
        self.write(Db.APPL, [Write(table, key, fields)])

    def watch(self, tables: Mapping[Db, Iterable[str]], changed: Callable[[Db, str], None]) -> None:
        self._changed = changed

    def close(self) -> None:
        self.down = True

    def put(self, db: Db, table: str, key: str, row: Row | None) -> None:
        """Replace or delete a row, as SONiC or an operator would."""
        rows = self.tables[db][table]
        if rows.get(key) != row:
            if row is None:
                del rows[key]
            else:
                rows[key] = row
            self._changed(db, table)

    def flush(self) -> None:
        """FLUSHDB on CONFIG_DB, which sends no events."""
        self.config.clear()
        self.loaded = False

    def load(self, config: Tables) -> None:
        for table, rows in config.items():
            self.config[table].update(rows)
            self._changed(Db.CONFIG, table)
        self.loaded = True

    def _check(self) -> None:
        if self.down:
            raise DatabaseDown("Redis is down")
