"""SONiC's Redis: its layout, config_db.json, and tables followed as swsscommon's subscribers follow them."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from redis.asyncio import Redis

from ...core.model.errors import Refused

SOCKET = "/var/run/redis/redis.sock"
SAVED = Path("/etc/sonic/config_db.json")
INITIALIZED = "CONFIG_DB_INITIALIZED"

Row = dict[str, str]


@dataclass(frozen=True)
class Database:
    name: str
    number: int
    separator: str

    def connect(self) -> Any:
        """Use it in `async with`. Like SONiC's connectors, it does not outlive the server."""
        return Redis(
            unix_socket_path=SOCKET,
            db=self.number,
            decode_responses=True,
            encoding_errors="replace",
            socket_timeout=None,  # a busy machine is no reason to restart a unit
            socket_connect_timeout=None,
            retry=None,  # type: ignore[arg-type,unused-ignore]
        )


APPL_DB = Database("APPL_DB", 0, ":")
ASIC_DB = Database("ASIC_DB", 1, ":")
COUNTERS_DB = Database("COUNTERS_DB", 2, ":")
CONFIG_DB = Database("CONFIG_DB", 4, "|")
STATE_DB = Database("STATE_DB", 6, "|")
# SONiC's own programs do not start without these.
FLEX_COUNTER_DB = Database("FLEX_COUNTER_DB", 5, ":")
GB_COUNTERS_DB = Database("GB_COUNTERS_DB", 10, ":")
APPL_STATE_DB = Database("APPL_STATE_DB", 14, ":")
DATABASES = (APPL_DB, ASIC_DB, COUNTERS_DB, CONFIG_DB, FLEX_COUNTER_DB, STATE_DB, GB_COUNTERS_DB, APPL_STATE_DB)

LAYOUT = {
    "INSTANCES": {"redis": {"hostname": "127.0.0.1", "port": 6379, "unix_socket_path": SOCKET}},
    "DATABASES": {
        database.name: {"id": database.number, "separator": database.separator, "instance": "redis"}
        for database in DATABASES
    },
    "VERSION": "1.0",
}


class Change(NamedTuple):
    table: str
    key: str
    row: Row | None  # None once deleted


async def read_table(database: Database, table: str) -> dict[str, Row]:
    async with database.connect() as client:
        names = await client.keys(f"{table}{database.separator}*")
        rows = await _read_rows(client, names)
    return {name[len(table) + 1 :]: _fields(row) for name, row in zip(names, rows, strict=True) if row}


async def follow(tables: Mapping[str, Database]) -> AsyncIterator[list[Change]]:
    """Existing rows first, then changes in bursts. A row is read when its event is, so it may be newer, or repeat."""
    patterns = {f"__keyspace@{db.number}__:{table}{db.separator}*": table for table, db in tables.items()}
    async with CONFIG_DB.connect() as client, aclosing(client.pubsub()) as events:
        await events.psubscribe(*patterns)
        for _ in patterns:
            await events.get_message(timeout=None)
        yield [Change(table, *row) for table, db in tables.items() for row in (await read_table(db, table)).items()]
        while True:
            burst = []
            message = await events.get_message(timeout=None)
            while message:
                table = patterns[message["pattern"]]
                burst.append((table, message["channel"][len(message["pattern"]) - 1 :], message["data"] == "del"))
                message = await events.get_message(timeout=0.005)
            yield await _read_changes(client, tables, burst)


async def _read_changes(
    client: Any, tables: Mapping[str, Database], burst: list[tuple[str, str, bool]]
) -> list[Change]:
    pipeline = client.pipeline(transaction=False)
    for table, key, _ in burst:
        pipeline.execute_command("SELECT", tables[table].number).hgetall(f"{table}{tables[table].separator}{key}")
    rows = (await pipeline.execute())[1::2]
    return [
        Change(table, key, None if deleted else _fields(row))
        for (table, key, deleted), row in zip(burst, rows, strict=True)
        if deleted or row
    ]


def read_saved() -> dict[str, Row]:
    """config_db.json as Redis hashes."""
    try:
        return {
            f"{table}|{key}": dict(_stored(*field) for field in row.items()) or {"NULL": "NULL"}
            for table, rows in json.loads(SAVED.read_bytes()).items()
            for key, row in rows.items()
        }
    except (OSError, ValueError, AttributeError) as error:
        raise Refused(f"{SAVED} cannot be loaded ({error}). It must be JSON: tables, then keys, then fields") from None


async def load(hashes: Mapping[str, Row], booting: bool) -> None:
    """While it loads, CONFIG_DB_INITIALIZED is 0 at boot, and missing in a reload."""
    async with CONFIG_DB.connect() as client:
        await client.flushdb()
        if booting:
            await client.set(INITIALIZED, "0")
        pipeline = client.pipeline(transaction=False)
        for name, row in hashes.items():
            pipeline.hset(name, mapping=row)
        await pipeline.set(INITIALIZED, "1").execute()


async def save() -> None:
    config: dict[str, dict[str, dict[str, object]]] = {}
    async with CONFIG_DB.connect() as client:
        names = sorted(await client.keys("*|*"))
        for name, row in zip(names, await _read_rows(client, names), strict=True):
            table, key = name.split("|", 1)
            config.setdefault(table, {})[key] = {
                field.removesuffix("@"): value.split(",") if field.endswith("@") else value
                for field, value in _fields(row).items()
            }
    SAVED.write_text(json.dumps(config, indent=4) + "\n")


async def _read_rows(client: Any, names: list[str]) -> list[Row]:
    pipeline = client.pipeline(transaction=False)
    for name in names:
        pipeline.hgetall(name)
    return list(await pipeline.execute())


def _fields(row: Row) -> Row:
    return {field: value for field, value in row.items() if field != "NULL"}


def _stored(field: str, value: object) -> tuple[str, str]:
    return (f"{field}@", ",".join(map(str, value))) if isinstance(value, list) else (field, str(value))
