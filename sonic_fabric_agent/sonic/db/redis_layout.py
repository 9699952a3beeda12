"""SONiC's tables as they lie in Redis, over either client library.

Reads and writes are Lua scripts, like those of SONiC's own daemons. That makes a read one consistent snapshot in one
round trip, and keeps others from seeing half a write.
"""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from .interface import DatabaseDown, Db, Row, Table, Tables, Write
from .key_index import KeyIndex

log = logging.getLogger(__name__)

DATABASE_CONFIG = "/var/run/redis/sonic-db/database_config.json"
TIMEOUT = 3.0
POLL = 0.5  # how soon a watcher notices `close`, and how often it tries to reconnect
SMALL_DATABASE = 2000  # keys; up to here a scan costs too little to be worth avoiding

_READ = """
local request, found = cjson.decode(ARGV[1]), {}
local small = redis.call('DBSIZE') <= request.small
for name, wanted in pairs(request.tables) do
  local keys, rows = wanted.keys, {}
  if small or keys == cjson.null then keys = redis.call('KEYS', wanted.pattern) end
  keys[#keys + 1] = name
  for _, key in ipairs(keys) do
    if redis.call('TYPE', key).ok == 'hash' then rows[key] = redis.call('HGETALL', key) end
  end
  found[name] = rows
end
return cjson.encode(found)
"""

# Redis deletes a hash with its last field, and tells SONiC's daemons so. Hence fields are added before any is removed.
_WRITE = """
for _, write in ipairs(cjson.decode(ARGV[1])) do
  local key, fields, unset = unpack(write)
  if fields == cjson.null or redis.call('TYPE', key).ok ~= 'hash' then redis.call('DEL', key) end
  if fields ~= cjson.null then
    if #fields > 0 then redis.call('HSET', key, unpack(fields)) end
    local placeholder = redis.call('HEXISTS', key, 'NULL')
    local left = redis.call('HLEN', key) - placeholder
    for _, field in ipairs(unset) do left = left - redis.call('HEXISTS', key, field) end
    if left > 0 then unset[#unset + 1] = 'NULL' else redis.call('HSET', key, 'NULL', 'NULL') end
    if #unset > 0 then redis.call('HDEL', key, unpack(unset)) end
  end
end
return 'done'
"""

# The protocol of swsscommon's ProducerStateTable. The consumer moves the fields into the table itself.
_PRODUCE = """
local name, key, fields, channel = unpack(cjson.decode(ARGV[1]))
redis.call('HSET', '_' .. name .. ':' .. key, unpack(fields))
if redis.call('SADD', name .. '_KEY_SET', key) > 0 then redis.call('PUBLISH', channel, 'G') end
return 'done'
"""

_LOADED = "return redis.pcall('GET', 'CONFIG_DB_INITIALIZED') == '1' and 'yes' or 'no'"


class Client(Protocol):
    """What is needed of a library. Every failure is DatabaseDown, and bytes that are not UTF-8 come as surrogates."""

    def locate(self, db: Db) -> tuple[int, str]:
        """The database's number, and the separator in its keys."""

    def evaluate(self, db: Db, script: str, argument: str) -> str:
        """Run a script that returns a string, giving up after TIMEOUT."""

    def subscribe(self, db: Db, pattern: str) -> AbstractContextManager[Callable[[], str | None]]:
        """Once subscribed, a function that waits up to POLL for a message and returns its channel."""


class RedisLayout:
    """A `Database`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._index = KeyIndex()
        self._reading = threading.Lock()
        self._closed = threading.Event()
        self._watchers: list[threading.Thread] = []

    def read(self, db: Db, tables: Iterable[str]) -> Tables:
        separator = self._client.locate(db)[1]
        with self._reading:
            loans = {table: self._index.borrow(db, table) for table in tables}
            wanted = {table: {"pattern": f"{table}{separator}*", "keys": loan.keys} for table, loan in loans.items()}
            reply = self._client.evaluate(db, _READ, _encode({"small": SMALL_DATABASE, "tables": wanted}))
            found = {
                table: {name: fields for name, fields in rows.items() if _is_text(name)}
                for table, rows in json.loads(reply).items()
            }
            for table, loan in loans.items():
                self._index.give_back(loan, found[table])
        return {
            table: {name[len(table + separator) :]: _row(fields) for name, fields in sorted(found[table].items())}
            for table in loans
        }

    def read_rows(self, db: Db, names: Iterable[str]) -> Table:
        request = {"small": -1, "tables": {name: {"keys": []} for name in names}}
        found = json.loads(self._client.evaluate(db, _READ, _encode(request)))
        return {name: _row(rows[name]) for name, rows in found.items() if name in rows}

    def config_loaded(self) -> bool:
        return self._client.evaluate(Db.CONFIG, _LOADED, "") == "yes"

    def write(self, db: Db, writes: Sequence[Write]) -> None:
        if not writes:
            return
        separator = self._client.locate(db)[1]
        names = [write.table + separator + write.key if write.key else write.table for write in writes]
        request = [
            (
                name,
                None if write.fields is None else [text for field in write.fields.items() for text in field],
                sorted(set(write.unset) - {"NULL", *(write.fields or ())}),
            )
            for name, write in zip(names, writes, strict=True)
        ]
        self._client.evaluate(db, _WRITE, _encode(request))
        for name, write in zip(names, writes, strict=True):
            self._index.add(db, write.table, name)

    def produce(self, table: str, key: str, fields: Row) -> None:
        channel = f"{table}_CHANNEL@{self._client.locate(Db.APPL)[0]}"
        flat = [text for field in fields.items() for text in field]
        self._client.evaluate(Db.APPL, _PRODUCE, _encode([table, key, flat, channel]))

    def watch(self, tables: Mapping[Db, Iterable[str]], changed: Callable[[Db, str], None]) -> None:
        for db, names in tables.items():
            if watched := frozenset(names):
                watcher = threading.Thread(target=self._watch, args=(db, watched, changed), name=db, daemon=True)
                self._watchers.append(watcher)
                watcher.start()

    def close(self) -> None:
        self._closed.set()
        for watcher in self._watchers:
            watcher.join(2 * POLL)  # one that is stuck on a hung Redis is left behind, and will call nobody

    def _watch(self, db: Db, tables: frozenset[str], changed: Callable[[Db, str], None]) -> None:
        def report(table: str) -> None:
            try:
                if not self._closed.is_set():
                    changed(db, table)
            except Exception:
                log.exception("Failed to handle a change to %s in %s.", table, db)

        while not self._closed.is_set():
            try:
                self._follow(db, tables, report)
            except DatabaseDown as error:
                log.debug("Not watching %s: %s", db, error)
            finally:
                self._index.untrack(db, tables)
            self._closed.wait(POLL)

    def _follow(self, db: Db, tables: frozenset[str], report: Callable[[str], None]) -> None:
        number, separator = self._client.locate(db)
        prefix = f"__keyspace@{number}__:"
        with self._client.subscribe(db, prefix + _covering_pattern(tables)) as next_channel:
            # An index lags a moment behind Redis. Rows missing from CONFIG_DB get acted on, so it is always scanned.
            if db != Db.CONFIG:
                self._index.track(db, tables)
            for table in sorted(tables):
                report(table)
            while not self._closed.is_set():
                name = (next_channel() or "").removeprefix(prefix)
                if (table := name.partition(separator)[0]) in tables:
                    if _is_text(name):
                        self._index.add(db, table, name)
                    report(table)


def _covering_pattern(tables: Iterable[str]) -> str:
    """One glob for all these tables and few others, such as [LP][LO][DR][PT]*.

    swsscommon takes one pattern for each connection, and a plain * would bring us an event for every route.
    """
    return "".join(f"[{''.join(sorted(set(letters)))}]" for letters in zip(*tables, strict=False)) + "*"


def _encode(request: object) -> str:
    return json.dumps(request, ensure_ascii=False).encode(errors="replace").decode()


def _row(flat: Sequence[str]) -> Row:
    texts = flat if "".join(flat).isascii() else [_as_text(text) for text in flat]
    return {field: value for field, value in zip(texts[::2], texts[1::2], strict=True) if field != "NULL"}


def _as_text(raw: str) -> str:
    return raw if raw.isascii() else raw.encode(errors="surrogateescape").decode(errors="replace")


def _is_text(name: str) -> bool:
    """A key that is not UTF-8 could not be named in a write, so its row is left out."""
    return _as_text(name) == name
